"""A request to a model and its reply, in the same form for every vendor."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    # A JSON Schema of the arguments.
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    # The model's text if it was not a JSON object.
    arguments: Mapping[str, Any] | str


@dataclass(frozen=True)
class UserMessage:
    text: str


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    # The vendor's own form of a live reply, with the reasoning that it needs to be sent back.
    native: Any = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str
    failed: bool = False
    # A hash of the whole result that ignores row order that the query did not ask for.
    # Without one, replay hashes `text`.
    digest: str | None = None


Message = UserMessage | Reply | ToolResult


@dataclass(frozen=True)
class Request:
    # A name from config.yml, `vendor:model_ref`, or `None` for the project's default.
    model: str | None
    instructions: str
    # The conversation's earlier turns, and then this one: its question, replies and results.
    history: tuple[Message, ...] = ()
    messages: tuple[Message, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    # Names the step: `agent`, `intent`, `summary`, `judge`.
    purpose: str = "agent"
    effort: str | None = None
    max_tokens: int | None = None
    # Whether prose is shown to the person as it arrives.
    stream: bool = False
    # What a recording depends on in place of `instructions`: the same, less whatever comes from
    # the data (stored values) and with the schema's fingerprint.
    identity: str | None = None
    # Where the first message also quotes a result: the question alone, and that result's digest.
    question: str | None = None
    digest: str | None = None
    # The tool that every answer starts from, if there is one. The local model is started on it.
    first_tool: str | None = None

    def without_oldest_turn(self) -> Request:
        starts = [i for i, m in enumerate(self.history) if i and isinstance(m, UserMessage)]
        return replace(self, history=self.history[starts[0] :] if starts else ())


@dataclass(frozen=True)
class Completion:
    """A live reply, and what it took."""

    reply: Reply
    tokens: int = 0
    cost: float | None = None
    # True if the model ran into its limit of tokens.
    cut_off: bool = False
