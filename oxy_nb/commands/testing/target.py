"""Running the agent or workflow that a test is about."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from oxy_nb.config.kinds import kind_of
from oxy_nb.errors import ProjectError
from oxy_nb.project import Project
from oxy_nb.results import Answer
from oxy_nb.run import Call, Run
from oxy_nb.workflow.judge import Judge, submission

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Score:
    """The share of a test that came out right, and what did not."""

    value: float
    detail: str = ""
    # The score that it must exceed, where a metric sets its own.
    threshold: float | None = None


@dataclass(frozen=True)
class Target:
    path: str
    project: Project
    run: Run

    @property
    def is_workflow(self) -> bool:
        return kind_of(self.path) == "workflow"

    def answer(self, question: str = "", variables: Mapping[str, Any] | None = None) -> Answer:
        run = replace(self.run, steps=[], warnings=[], on_success=[])
        answer = run.call(Call(self.path, question, variables or {}))
        return replace(answer, question=question, steps=run.steps)

    def judge(self, model: str | None, prompt: str | None = None) -> Judge:
        # `--model` is the model under test, and must not mark its own work.
        run = replace(self.run, model=None) if self.project.files.config.models else self.run
        return Judge(self.project.resources, run, model, prompt)

    def submissions(self, answer: Answer, task_ref: str | None = None) -> list[tuple[str, str]]:
        """What a judge sees, as (question, text): one for an agent, one per item of a loop."""
        defaults = self.project.files.defaults
        if defaults.share_with_model == "schema":
            raise ProjectError(
                "A judge would see the output, which `share_with_model: schema` forbids. "
                "Use `expected_sql`, which needs no judge, or share rows.",
                self.path,
            )
        if not self.is_workflow:
            return [(answer.question, submission(answer, defaults))]
        from oxy_nb.workflow.values import for_templates

        workflow = self.project.files.workflow(self.path)
        task_ref = task_ref or list(answer.outputs)[-1]
        prompts = {step.name: step.input for step in answer.steps if step.kind == "task"}
        found = dict(_outputs_at(answer.outputs, task_ref.split("."), ""))
        if not found:
            raise ProjectError(f"`task_ref: {task_ref}` names no task that ran.", self.path)
        return [
            (prompts.get(task) or workflow.description, str(for_templates(output)))
            for task, output in found.items()
        ]


def _outputs_at(output: Any, keys: list[str], task: str) -> Iterable[tuple[str, Any]]:
    if not keys:
        yield task, output
    elif isinstance(output, list):
        for position, item in enumerate(output):
            yield from _outputs_at(item, keys, f"{task}[{position}]")
    elif isinstance(output, dict) and keys[0] in output:
        yield from _outputs_at(output[keys[0]], keys[1:], f"{task}.{keys[0]}".lstrip("."))


def each(work: Callable[[T], R], items: Iterable[T], concurrency: int) -> list[R]:
    pool = ThreadPoolExecutor(concurrency)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def brief(text: str) -> str:
    line = re.sub(r"\s+", " ", text).strip()
    return line if len(line) <= 100 else f"{line[:99]}…"
