"""A case: one question, and the route, the result or the statement that is expected."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal
from typing import Any

import pandas as pd

from oxy_nb.commands.testing.target import Score, Target, brief, each
from oxy_nb.config.tests import Case, SuiteSettings
from oxy_nb.results import Answer
from oxy_nb.workflow.values import cells

NO_ROUTE = "none"
# Sums of floats differ in their last digits with the order in which rows are added.
_DIGITS = 11


def score_case(case: Case, target: Target, settings: SuiteSettings) -> Score:
    if target.is_workflow:
        raise case.error("A case asks a question, so its target must be an agent or a router.")
    if case.expected_route and (fault := _route_fault(case, target)):
        return Score(0, fault)
    if not (case.expected or case.expected_sql):
        return Score(1)
    faults = each(
        lambda _: _answer_fault(case, target, settings), range(settings.runs), settings.concurrency
    )
    return Score(faults.count("") / len(faults), next(filter(None, faults), ""))


def expected_route(case: Case, target: Target) -> str | None:
    if not case.expected_route or case.expected_route == NO_ROUTE:
        return None
    files = target.project.files
    if not files.path(case.expected_route).is_file():
        raise case.error(f"There is no file {case.expected_route}.", "expected_route")
    return files.relative(case.expected_route)


def _route_fault(case: Case, target: Target) -> str:
    project, expected = target.project, expected_route(case, target)
    decision = project.routers.decide(project.find_router(target.path), case.question, target.run)
    if decision.route == expected:
        return ""
    return f"It went to {decision.route or 'no route'}, not {expected or 'no route'}."


def _answer_fault(case: Case, target: Target, settings: SuiteSettings) -> str:
    answer = target.answer(case.question)
    if case.expected_sql and (fault := _result_fault(case.expected_sql, case, answer, target)):
        return fault
    if case.expected:
        [(question, text)] = target.submissions(answer)
        if not target.judge(settings.judge_model).is_correct(question, case.expected, text):
            return f"The judge failed: {brief(text)}"
    return ""


def _result_fault(sql: str, case: Case, answer: Answer, target: Target) -> str:
    if answer.df is None:
        return "The answer has no table."
    databases = target.project.resources.databases
    expected = databases.query(sql, case.database or answer.database, target.run).df
    assert expected is not None
    if len(expected) != len(answer.df):
        return f"{len(answer.df)} rows, not {len(expected)}, from: {brief(answer.sql or '')}"
    return "" if holds(answer.df, expected) else f"Other values, from: {brief(answer.sql or '')}"


def holds(actual: pd.DataFrame, expected: pd.DataFrame) -> bool:
    """True if some of `actual`'s columns have exactly `expected`'s rows, in any order."""
    offered, wanted = _columns(actual), _columns(expected)

    def extends(chosen: list[int]) -> bool:
        rows = Counter(zip(*(offered[i] for i in chosen), strict=True))
        if rows != Counter(zip(*wanted[: len(chosen)], strict=True)):
            return False
        others = {offered[i]: i for i in range(len(offered)) if i not in chosen}
        return len(chosen) == len(wanted) or any(extends([*chosen, i]) for i in others.values())

    return extends([])


def _columns(df: pd.DataFrame) -> list[tuple[Any, ...]]:
    return [tuple(map(_comparable, cells(column))) for _, column in df.items()]


def _comparable(cell: Any) -> Any:
    if isinstance(cell, float | Decimal):
        return int(cell) if cell % 1 == 0 else float(f"{cell:.{_DIGITS}g}")
    return cell if isinstance(cell, int | None) else str(cell)
