"""What a run reports while it works. A `Step` is an event too."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from oxy_nb.results import Decision, Step

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Progress:
    """What is happening now. A download also gives its bytes `done` and `total`."""

    text: str
    done: int | None = None
    total: int | None = None


@dataclass(frozen=True)
class Notice:
    """Something to show at once and leave in view, such as the size of a coming download."""

    text: str


@dataclass(frozen=True)
class Decided:
    decision: Decision


@dataclass(frozen=True, eq=False)
class TableReady:
    df: pd.DataFrame
    sql: str


@dataclass(frozen=True)
class TextStreamed:
    """More prose. With `restart`, it replaces what has streamed so far."""

    text: str
    restart: bool = False


@dataclass(frozen=True)
class TaskChanged:
    """A workflow task, named by its dotted path, has a new state."""

    task: str
    state: Literal["running", "done", "cached", "skipped", "failed"]
    detail: str = ""


Event = Progress | Notice | Decided | TableReady | TextStreamed | TaskChanged | Step


def progress_only(listener: Callable[[Event], None]) -> Callable[[Event], None]:
    """For work whose inner tables, prose and decisions are not what the person asked for."""
    return lambda event: listener(event) if isinstance(event, Progress | Notice) else None
