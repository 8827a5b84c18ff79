"""What a task can see."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from oxy_nb.config.section import Template
from oxy_nb.config.templates import names_in, render
from oxy_nb.config.workflows import TaskEntry, WorkflowFile
from oxy_nb.data.binding import compose
from oxy_nb.errors import ProjectError
from oxy_nb.resources import Resources
from oxy_nb.results import Answer
from oxy_nb.run import Run


@dataclass(frozen=True)
class Outcome:
    """A task's value, with the last text, table and chart that it made."""

    value: Any
    answer: Answer = field(default_factory=Answer)
    # True if the value holds, or was made from, a query's result.
    from_data: bool = False


def combined(value: Any, outcomes: Sequence[Outcome]) -> Outcome:
    """The outcome of several tasks in a row."""
    answers = [outcome.answer for outcome in reversed(outcomes)]
    query = next((answer for answer in answers if answer.sql), Answer())
    answer = Answer(
        text=next((answer.text for answer in answers if answer.text), ""),
        df=query.df,
        sql=query.sql,
        database=query.database,
        chart=next((answer.chart for answer in answers if answer.chart is not None), None),
    )
    return Outcome(value, answer, any(outcome.from_data for outcome in outcomes))


@dataclass(frozen=True)
class Scope:
    workflow: WorkflowFile
    resources: Resources
    run: Run
    run_tasks: Callable[[Sequence[TaskEntry], Scope], Outcome]
    names: Mapping[str, Any]
    # The names whose values came out of a query.
    from_data: frozenset[str]
    # The workflow's variables and the items of the enclosing loops, as text.
    inputs: Mapping[str, str]
    # The dotted path of the task, such as `each[2].note`.
    task: str = ""

    def defining(self, name: str, value: Any, from_data: bool) -> Scope:
        """The scope with one more name. As in Oxy, the earlier definition wins a clash."""
        if name in self.names:
            return self
        marked = self.from_data | {name} if from_data else self.from_data
        return replace(self, names={**self.names, name: value}, from_data=marked)

    def reads_data(self, *templates: Template) -> bool:
        return any(names_in(template) & self.from_data for template in templates)

    def render(self, template: Template) -> str:
        return render(template, self.names, self.run.warn)

    def compose(self, template: Template) -> str:
        """Like `render`, but values stay values if the text is later used in SQL."""
        return compose(template, self.names, self.run.warn)

    def path(self, template: Template) -> str:
        """A rendered path. A value cannot climb out of the folder that the author named."""
        path = render(template, self.names).strip()
        if ".." in path.replace("\\", "/").split("/") and ".." not in template.text:
            message = f"A value made the path `{path}`, which leaves its folder."
            raise ProjectError(message, template.path, template.line)
        return self.resources.files.relative(path)
