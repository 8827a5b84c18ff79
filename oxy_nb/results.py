"""What a run returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Usage:
    """Live model calls, their tokens, and their cost in US dollars (`None` if unknown)."""

    model_calls: int = 0
    tokens: int = 0
    cost: float | None = 0.0

    def __add__(self, other: Usage) -> Usage:
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Usage(self.model_calls + other.model_calls, self.tokens + other.tokens, cost)


@dataclass(frozen=True)
class Step:
    """One thing that a run did. For a model call, `input` is what was sent to the model."""

    kind: Literal["model", "sql", "tool", "task"]
    name: str
    input: str = ""
    output: str = ""
    error: str | None = None
    # A repair or a change against the recorded SQL, as a unified diff.
    diff: str | None = None
    seconds: float = 0.0
    replayed: bool = False
    usage: Usage = Usage()


@dataclass(frozen=True)
class Candidate:
    """A route that was considered, and the text of its own that was nearest."""

    route: str
    score: float
    matched: str = ""
    # The words that keep a SQL or workflow route from running unconfirmed.
    unmatched: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Attempt:
    """What one strategy made of the question."""

    strategy: str
    confidence: float
    reason: str
    decided: bool = False


@dataclass(frozen=True)
class Part:
    """One owner's share of a split question."""

    question: str
    route: str


@dataclass(frozen=True)
class Decision:
    """Where a question goes, and why. `route` and `strategy` are `None` if the router abstains."""

    route: str | None
    strategy: str | None
    confidence: float
    candidates: list[Candidate] = field(default_factory=list)
    matched: list[str] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    reason: str = ""
    timestamp: datetime = field(default_factory=lambda: datetime.now(UTC))
    question: str = ""
    router: str | None = None
    # True if the route is a SQL file or workflow that runs without a model's confirmation.
    verified: bool = False
    attempts: list[Attempt] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Answer:
    """The result of a question, a SQL file or a workflow."""

    text: str = ""
    df: pd.DataFrame | None = None
    sql: str | None = None
    # An Altair chart.
    chart: Any = None
    outputs: dict[str, Any] = field(default_factory=dict)
    verified: bool = False
    # True if recorded replies stood in for every model call.
    replayed: bool = False
    warnings: list[str] = field(default_factory=list)
    decision: Decision | None = None
    steps: list[Step] = field(default_factory=list)
    usage: Usage = Usage()
    question: str = ""
    database: str | None = None
    # The values that a SQL file or workflow ran with.
    variables: dict[str, Any] = field(default_factory=dict)
    # What else the answer may rest on: the conversation so far, and the frames that were shared.
    earlier_questions: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    seconds: float = 0.0

    def __repr__(self) -> str:
        shape = None if self.df is None else self.df.shape
        return f"Answer(text={self.text!r}, df={shape}, sql={self.sql!r}, verified={self.verified})"
