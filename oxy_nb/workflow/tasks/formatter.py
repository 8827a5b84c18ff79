"""`type: formatter`."""

from __future__ import annotations

from pydantic import Field

from oxy_nb.config.section import Template
from oxy_nb.results import Answer
from oxy_nb.workflow.scope import Outcome, Scope
from oxy_nb.workflow.tasks.task import Task


class FormatterTask(Task):
    text: str = Field(validation_alias="template")

    def templates(self) -> list[Template]:
        return [self.template("template", self.text)]

    def perform(self, scope: Scope) -> Outcome:
        [template] = self.templates()
        text = scope.compose(template)
        return Outcome(text, Answer(str(text)), scope.reads_data(template))
