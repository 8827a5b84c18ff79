"""Tab completion of agents, flags, and the values that flags take."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher

from oxy_nb.errors import OxyError
from oxy_nb.notebook.lines import quoted
from oxy_nb.notebook.workspace import Workspace

if TYPE_CHECKING:
    from oxy_nb.config.kinds import Kind

_MAGIC = re.compile(r"\s*(%%agent|%%oxy|%oxy|%route)\s")
_OPEN_PLACEHOLDER = re.compile(r"\{\{\s*(\w*)$")
_FLAGS = {
    "%%agent": ["-o", "-d", "-t", "--model", "--route", "--new", "--fresh"],
    "%%oxy": ["-o", "-d"],
    "%route": ["-a"],
}


class Completer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def matcher(self) -> Any:
        @context_matcher(identifier="oxy_nb")
        def match(context: CompletionContext) -> Any:
            typed, options = self.complete(context.full_text, context.text_until_cursor)
            found = [SimpleCompletion(o, type="value") for o in options if o.startswith(typed)]
            return {"completions": found, "matched_fragment": typed, "suppress": bool(found)}

        return match

    def complete(self, cell: str, line: str) -> tuple[str, list[str]]:
        """The word being typed, and what could stand there."""
        ours = re.search(r"^\s*%%?(agent|route|oxy)\b", cell, re.MULTILINE)
        if ours and (placeholder := _OPEN_PLACEHOLDER.search(line)):
            return placeholder[1], self._variables(lambda value: not callable(value))
        if not _MAGIC.match(line):
            return "", []
        *before, typed = re.split(r"\s+", line.lstrip())
        try:
            return typed, [quoted(option) for option in self._options(before, typed)]
        except OxyError:
            # Running the cell says what is wrong with the project.
            return typed, []

    def _options(self, before: list[str], typed: str) -> Iterable[str]:
        magic, previous = before[0], before[-1]
        values: dict[str, Callable[[], Iterable[str]]] = {
            "-o": list,
            "-d": lambda: self._variables(_is_frame),
            "-t": lambda: self._variables(callable),
            "-a": self._agents,
            "--agent": self._agents,
            "--model": self._models,
            "--route": lambda: self._files("query", "workflow", "agent"),
        }
        if previous in values:
            return values[previous]()
        if magic == "%oxy":
            return self._command_options(before[1:], typed)
        if magic == "%route":
            return _FLAGS[magic] if len(before) == 1 else []
        if magic == "%%agent":
            return [*([] if typed.startswith("-") else self._agents()), *_FLAGS[magic]]
        if len(before) == 1:
            return ["sql"]
        databases = self._workspace.project.files.config.databases
        return [*(database.name for database in databases), *_FLAGS[magic]]

    def _command_options(self, before: list[str], typed: str) -> Iterable[str]:
        from oxy_nb.cli import commands

        if not before:
            return sorted([*commands.commands, "model", "use"])
        if typed.startswith("-") and (command := commands.commands.get(before[0])):
            return [flag for parameter in command.params for flag in parameter.opts]
        if before == ["run"]:
            return self._files("query", "workflow")
        if before == ["prompt"]:
            return self._agents()
        return self._models() if before == ["model"] else []

    def _files(self, *kinds: Kind) -> list[str]:
        return self._workspace.project.files.discover(*kinds)

    def _agents(self) -> list[str]:
        paths = self._files("agent")
        names = [path.rpartition("/")[2].removesuffix(".agent.yml") for path in paths]
        return [*(name for name in names if names.count(name) == 1), *paths]

    def _models(self) -> list[str]:
        return [model.name for model in self._workspace.project.files.config.models]

    def _variables(self, wanted: Callable[[Any], bool]) -> list[str]:
        shell = self._workspace.shell
        return [
            name
            for name, value in shell.user_ns.items()
            if not name.startswith("_") and name not in shell.user_ns_hidden and wanted(value)
        ]


def _is_frame(value: Any) -> bool:
    return type(value).__name__ in {"DataFrame", "LazyFrame", "Table", "Answer"}
