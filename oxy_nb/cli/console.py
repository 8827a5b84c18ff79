"""Where a command's results go: a terminal, JSON, or a notebook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from oxy_nb.events import Event
    from oxy_nb.project import Project
    from oxy_nb.results import Answer, Decision


class Console(Protocol):
    def project(self, path: str | None) -> Project:
        """The project at `--project`, or else the current one."""

    def model(self, name: str | None) -> str | None:
        """The model of `--model`, or else the current one."""

    def event(self, event: Event) -> None:
        """Progress, while a command runs."""

    def answer(self, answer: Answer) -> None: ...

    def decision(self, decision: Decision) -> None: ...

    def table(self, rows: Sequence[Mapping[str, Any]]) -> None: ...

    def text(self, text: str) -> None:
        """Plain text whose spacing matters."""

    def warn(self, message: str) -> None: ...
