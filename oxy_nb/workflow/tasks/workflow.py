"""`type: workflow`."""

from __future__ import annotations

import re
from typing import Any

from pydantic import Field

from oxy_nb.config.section import Template
from oxy_nb.config.templates import evaluate
from oxy_nb.config.variables import without_undeclared
from oxy_nb.data.binding import Authored
from oxy_nb.run import Call
from oxy_nb.workflow.scope import Outcome, Scope
from oxy_nb.workflow.tasks.task import Task, is_fixed

_ONE_EXPRESSION = re.compile(r"\s*\{\{((?!\}\}).)*\}\}\s*", re.DOTALL)
_LITERAL = re.compile(r"""\[.*\]|'[^']*'|"[^"]*"|-?(0|[1-9]\d*)(\.\d+)?|true|false""", re.DOTALL)
_REFERENCE = re.compile(r"(\w+)\s*($|[.\[|~+*/-].*)", re.DOTALL)


class WorkflowTask(Task):
    src: str
    variables: dict[str, Any] = Field(default_factory=dict)

    def templates(self) -> list[Template]:
        texts = [value for value in self.variables.values() if isinstance(value, str)]
        return [self.template("variables", text) for text in texts]

    def perform(self, scope: Scope) -> Outcome:
        values, from_data = dict(self.variables), set()
        for name, text in self.variables.items():
            if isinstance(text, str):
                template = self.template("variables", _braced(text, scope))
                values[name] = _value(template, text, scope)
                if scope.reads_data(template):
                    from_data.add(name)
        path = scope.path(self.template("src", self.src))
        values = without_undeclared(
            scope.resources.files.workflow(path).variables,
            values,
            lambda problem: scope.run.warn(self.located(f"{path} {problem}", "variables")),
        )
        child = scope.run.call(Call(path, variables=values, from_data=frozenset(from_data)))
        value = child.outputs | child.variables
        return Outcome(value, child, bool(from_data) or child.df is not None)

    def check(self, scope: Scope) -> None:
        if is_fixed(self.src):
            scope.resources.files.workflow(scope.resources.files.relative(self.src))


def _braced(text: str, scope: Scope) -> str:
    """Braces are optional, but text such as 2024-10-15 or `road bike` is no expression."""
    reference = _REFERENCE.fullmatch(text)
    if is_fixed(text) and (_LITERAL.fullmatch(text) or (reference and reference[1] in scope.names)):
        return "{{ " + text + " }}"
    return text


def _value(template: Template, written: str, scope: Scope) -> Any:
    if not _ONE_EXPRESSION.fullmatch(template.text):
        return scope.compose(template)
    value = evaluate(template, scope.names)
    return Authored(written) if value is None and is_fixed(written) else value
