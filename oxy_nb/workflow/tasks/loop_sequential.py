"""`type: loop_sequential`."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

from pydantic import Field, PositiveInt

from oxy_nb.config.section import Template
from oxy_nb.config.templates import evaluate, show
from oxy_nb.config.workflows import TaskEntry
from oxy_nb.data.binding import Authored
from oxy_nb.errors import Cancelled, OxyError
from oxy_nb.events import Progress
from oxy_nb.workflow.scope import Outcome, Scope, combined
from oxy_nb.workflow.tasks.task import Task, is_fixed
from oxy_nb.workflow.values import TableValue

MAX_ITEMS = 10_000
MAX_THREADS = 32


class LoopTask(Task):
    values: str | list[Any]
    tasks: list[TaskEntry]
    concurrency: PositiveInt = Field(1)

    def children(self) -> list[TaskEntry]:
        return self.tasks

    def templates(self) -> list[Template]:
        if isinstance(self.values, list):
            return [self.template("values", v) for v in self.values if isinstance(v, str)]
        braced = "{{ " + self.values + " }}" if is_fixed(self.values) else self.values
        return [self.template("values", braced)]

    def perform(self, scope: Scope) -> Outcome:
        items, from_data = self._items(scope), scope.reads_data(*self.templates())
        threads = min(self.concurrency, MAX_THREADS)
        with scope.run.branch() as run, ThreadPoolExecutor(threads) as pool:

            def visit(position: int, item: Any) -> Outcome:
                run.cancellation.check()
                run.emit(Progress(f"{scope.task}: {position + 1} of {len(items)}"))
                inner = replace(
                    scope,
                    run=run,
                    task=f"{scope.task}[{position}]",
                    inputs={**scope.inputs, f"{self.name}.value": show(item)},
                )
                inner = inner.defining(self.name, {"value": item}, from_data)
                try:
                    outcome = scope.run_tasks(self.tasks, inner.defining("value", item, from_data))
                except BaseException:
                    run.cancellation.cancel()
                    raise
                return replace(outcome, value={"value": item, **outcome.value})

            futures = [pool.submit(visit, *numbered) for numbered in enumerate(items)]
            wait(futures, return_when=FIRST_EXCEPTION)
        done = [future.result() for future in futures if not future.exception()]
        outcome = combined([item.value for item in done], done)
        if errors := [error for future in futures if (error := future.exception())]:
            error = next((e for e in errors if not isinstance(e, Cancelled)), errors[0])
            if isinstance(error, OxyError):
                error.partial = replace(outcome.answer, outputs={self.name: outcome.value})
            raise error
        return replace(outcome, from_data=outcome.from_data or from_data)

    def _items(self, scope: Scope) -> list[Any]:
        if isinstance(self.values, list):
            items = [
                scope.compose(self.template("values", item)) if isinstance(item, str) else item
                for item in self.values
            ]
            items = [Authored(show(i)) if isinstance(i, int | float) else i for i in items]
        else:
            items = evaluate(self.templates()[0], scope.names)
            if not isinstance(items, list | tuple | TableValue):
                raise self.error(
                    f"`values` must give a list, such as a column, but `{self.values}` gives "
                    f"{'nothing' if items is None else 'a single value'}.",
                    "values",
                )
        if len(items) > MAX_ITEMS:
            raise self.error(
                f"A loop may have {MAX_ITEMS:,} items, and this has {len(items):,}. "
                "Do the work in one query, with GROUP BY.",
                "values",
            )
        # As in Oxy an item is text, except that a row, a list and a missing value stay themselves.
        return [i if isinstance(i, str | Mapping | list | None) else show(i) for i in items]
