"""Results as text in a terminal. Only results go to standard output."""

from __future__ import annotations

import io
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, redirect_stdout
from typing import TYPE_CHECKING, Any

from oxy_nb.errors import OxyError

if TYPE_CHECKING:
    from oxy_nb.events import Event
    from oxy_nb.project import Project
    from oxy_nb.results import Answer, Decision


class Terminal:
    def __init__(self) -> None:
        self._out = sys.stdout
        if isinstance(self._out, io.TextIOWrapper):
            self._out.reconfigure(errors="replace")
        self._open = ExitStack()
        self._has_status = False

    def close(self) -> None:
        self._clear_status()
        self._open.close()

    def project(self, path: str | None) -> Project:
        from oxy_nb.project import Project

        # A project's Python tools may print, and must not spoil the JSON.
        self._open.enter_context(redirect_stdout(sys.stderr))
        return self._open.enter_context(Project(path or "."))

    def model(self, name: str | None) -> str | None:
        return name

    def event(self, event: Event) -> None:
        from oxy_nb.cli.text import printable
        from oxy_nb.events import Notice, Progress, TaskChanged

        if isinstance(event, Notice):
            self._aside(event.text)
        elif isinstance(event, TaskChanged) and event.state != "running":
            self._aside(f"{event.task}: {event.detail if event.state == 'cached' else event.state}")
        elif isinstance(event, Progress) and sys.stderr.isatty():
            bar = ""
            if event.total:
                share = (event.done or 0) / event.total
                bar = f" [{'#' * round(share * 20):20}] {share:.0%}"
            line = printable(" ".join(event.text.split()))[: 79 - len(bar)] + bar
            sys.stderr.write(f"\r\033[K{line}")
            sys.stderr.flush()
            self._has_status = True

    def answer(self, answer: Answer) -> None:
        from oxy_nb.cli.text import answer_text

        self.text(answer_text(answer))
        for warning in answer.warnings:
            self.warn(warning)

    def decision(self, decision: Decision) -> None:
        from oxy_nb.cli.text import decision_text

        self.text(decision_text(decision))
        for warning in decision.warnings:
            self.warn(warning)

    def table(self, rows: Sequence[Mapping[str, Any]]) -> None:
        from oxy_nb.cli.text import table_text

        self.text(table_text(rows))

    def text(self, text: str) -> None:
        self._write(text, self._out)

    def warn(self, message: str) -> None:
        self._aside(f"Warning: {message}")

    def fail(self, error: OxyError) -> None:
        self._aside(f"Error: {error}")

    def _aside(self, text: str) -> None:
        self._write(text, sys.stderr)

    def _write(self, text: str, stream: Any) -> None:
        from oxy_nb.cli.text import printable

        self._clear_status()
        stream.write(printable(text) + "\n")
        stream.flush()

    def _clear_status(self) -> None:
        if self._has_status:
            sys.stderr.write("\r\033[K")
            self._has_status = False
