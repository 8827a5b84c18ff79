"""Runs a workflow's tasks in order."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from oxy_nb.config.section import did_you_mean
from oxy_nb.config.templates import clock, show
from oxy_nb.config.variables import resolve_variables
from oxy_nb.config.workflows import TaskEntry
from oxy_nb.data.binding import marked
from oxy_nb.errors import Cancelled, OxyError, ProjectError, Unsupported
from oxy_nb.events import Decided, Event, TaskChanged, TextStreamed
from oxy_nb.resources import Resources
from oxy_nb.results import Answer, Step
from oxy_nb.run import Call, Run
from oxy_nb.workflow.scope import Outcome, Scope, combined
from oxy_nb.workflow.tasks.agent import AgentTask
from oxy_nb.workflow.tasks.conditional import ConditionalTask
from oxy_nb.workflow.tasks.execute_sql import SQLTask
from oxy_nb.workflow.tasks.formatter import FormatterTask
from oxy_nb.workflow.tasks.loop_sequential import LoopTask
from oxy_nb.workflow.tasks.task import Task
from oxy_nb.workflow.tasks.workflow import WorkflowTask
from oxy_nb.workflow.values import for_templates

TASK_TYPES: dict[str, type[Task]] = {
    "agent": AgentTask,
    "conditional": ConditionalTask,
    "execute_sql": SQLTask,
    "formatter": FormatterTask,
    "loop_sequential": LoopTask,
    "workflow": WorkflowTask,
}


def run_workflow(call: Call, resources: Resources, run: Run) -> Answer:
    workflow, defaults = resources.files.workflow(call.path), resources.files.defaults
    values = resolve_variables(workflow.variables, call.variables, defaults, call.path)
    outcome = _run_tasks(workflow.tasks, opening_scope(call, values, resources, run))
    return replace(outcome.answer, outputs=outcome.value, variables=values)


def opening_scope(call: Call, values: Mapping[str, Any], resources: Resources, run: Run) -> Scope:
    """What the first task sees."""
    workflow = resources.files.workflow(call.path)
    # Walking types every task, so a mistake in the last is found before the first has run.
    task_names = {entry.name for entry in walk(workflow.tasks)}
    run.warn(*workflow.warnings)

    def forward(event: Event) -> None:
        # An inner agent's prose and route are not the workflow's.
        if not isinstance(event, TextStreamed | Decided):
            run.emit(event)

    scope = Scope(
        workflow,
        resources,
        replace(run, history=(), session=None, listener=forward),
        _run_tasks,
        names=marked(workflow.variables, values, call.variables),
        from_data=call.from_data,
        inputs={name: show(value) for name, value in values.items()},
    )
    if "now" in task_names:
        return scope
    return scope.defining("now", clock(resources.files.defaults), from_data=False)


def typed(entry: TaskEntry) -> Task:
    if entry.type not in TASK_TYPES:
        advice = did_you_mean(entry.type, TASK_TYPES) or f" It has {', '.join(TASK_TYPES)}."
        raise entry.error(f"oxy-nb has no task type `{entry.type}`.{advice}", "type", Unsupported)
    return entry.narrowed(TASK_TYPES[entry.type])


def walk(entries: Sequence[TaskEntry]) -> Iterator[TaskEntry]:
    """These tasks, and those inside them."""
    for entry in entries:
        yield entry
        if entry.type in TASK_TYPES:
            yield from walk(typed(entry).children())


def _run_tasks(entries: Sequence[TaskEntry], scope: Scope) -> Outcome:
    outputs: dict[str, object] = {}
    outcomes: list[Outcome] = []
    for entry in entries:
        if entry.name in scope.names:
            message = f"`{entry.name}` is defined already, and templates see the earlier one."
            scope.run.warn(entry.located(message))
        try:
            outcome = _run_task(entry, replace(scope, task=f"{scope.task}.{entry.name}".strip(".")))
        except OxyError as error:
            if error.partial and error.partial.outputs:
                inner = error.partial.outputs
                outputs[entry.name] = (
                    inner[entry.name] if entry.type == "loop_sequential" else inner
                )
            error.partial = replace(combined(outputs, outcomes).answer, outputs=outputs)
            raise
        outcomes.append(outcome)
        outputs.setdefault(entry.name, outcome.value)
        scope = scope.defining(entry.name, for_templates(outcome.value), outcome.from_data)
    return combined(outputs, outcomes)


def _run_task(entry: TaskEntry, scope: Scope) -> Outcome:
    run, start = scope.run, time.perf_counter()
    run.cancellation.check()
    run.emit(TaskChanged(scope.task, "running"))
    try:
        outcome, age = _perform(typed(entry), scope)
    except Cancelled:
        raise
    except OxyError as error:
        run.emit(TaskChanged(scope.task, "failed", run.redact(error.message)))
        _name_task(error, entry, scope)
        raise
    detail = f"cached {age} ago" if age else ""
    prompt = outcome.answer.question
    run.record(Step("task", scope.task, prompt, detail, seconds=time.perf_counter() - start))
    run.emit(TaskChanged(scope.task, "cached" if age else "done", detail))
    return outcome


def _perform(task: Task, scope: Scope) -> tuple[Outcome, str | None]:
    """The task's outcome, and its age if it came from the cache."""
    cache = task.cache.file(scope, task.question if isinstance(task, AgentTask) else None)
    if cache and not scope.run.fresh and (outcome := cache.load()):
        age = cache.age()
        scope.run.warn(f"`{scope.task}` was cached {age} ago in {cache.path}; --fresh runs it.")
        return outcome, age
    outcome = task.perform(scope)
    if cache:
        cache.save(outcome)
    if task.export and scope.run.recording:
        task.export.write(outcome, scope)
    return outcome, None


def _name_task(error: OxyError, entry: TaskEntry, scope: Scope) -> None:
    own_file = scope.workflow.file
    if error.path == own_file and error.message.startswith("Task `"):
        return
    cause = error.message if error.path == own_file else str(error)
    if error.path != own_file or not isinstance(error, ProjectError):
        error.path, error.line = own_file, entry.line()
    error.message = f"Task `{scope.task}` failed: {cause}"
