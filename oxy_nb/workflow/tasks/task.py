"""What every type of task provides."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import Field

from oxy_nb.config.section import Section, Template
from oxy_nb.config.workflows import TaskEntry
from oxy_nb.workflow.cache import Cache
from oxy_nb.workflow.export import Export
from oxy_nb.workflow.scope import Outcome, Scope


class Task(Section):
    name: str
    type: str
    description: str | None = None
    cache: Cache = Field(default_factory=Cache)
    export: Export | None = None

    def perform(self, scope: Scope) -> Outcome:
        raise NotImplementedError

    def children(self) -> Sequence[TaskEntry]:
        return ()

    def templates(self) -> Sequence[Template]:
        return ()

    def check(self, scope: Scope) -> None:
        """Raise what would stop the task, without running it. `scope` has sample variables."""


def is_fixed(text: str) -> bool:
    return "{{" not in text and "{%" not in text
