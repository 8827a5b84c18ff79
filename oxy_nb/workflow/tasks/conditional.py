"""`type: conditional`."""

from __future__ import annotations

from pydantic import Field

from oxy_nb.config.section import Section, Template
from oxy_nb.config.workflows import TaskEntry
from oxy_nb.workflow.scope import Outcome, Scope
from oxy_nb.workflow.tasks.task import Task, is_fixed


class Branch(Section):
    test: str | bool = Field(validation_alias="if")
    tasks: list[TaskEntry]

    def condition(self) -> Template:
        text = str(self.test)
        return self.template("if", "{{ " + text + " }}" if is_fixed(text) else text)


class ConditionalTask(Task):
    conditions: list[Branch]
    otherwise: list[TaskEntry] = Field(default_factory=list, validation_alias="else")

    def children(self) -> list[TaskEntry]:
        return [task for branch in self.conditions for task in branch.tasks] + self.otherwise

    def templates(self) -> list[Template]:
        return [branch.condition() for branch in self.conditions]

    def perform(self, scope: Scope) -> Outcome:
        taken = next((b.tasks for b in self.conditions if _holds(b, scope)), self.otherwise)
        return scope.run_tasks(taken, scope)


def _holds(branch: Branch, scope: Scope) -> bool:
    verdict = scope.render(branch.condition()).strip()
    if verdict not in ("true", "false", ""):
        message = "This condition gave neither `true` nor `false`, so it counts as false."
        scope.run.warn(branch.located(message, "if"))
    return verdict == "true"
