"""The outputs of tasks, as templates see them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

import pandas as pd

from oxy_nb.config.templates import show

_FENCED = re.compile(r"```(?:sql)?\s*(.*?)```", re.DOTALL | re.IGNORECASE)
_STATEMENT = re.compile(r"(\s*(--[^\n]*|/\*.*?\*/))*[\s(]*(select|with|from)\b", re.I | re.DOTALL)


class AgentText(str):
    """An agent's answer. Where a statement is expected, it stands for the agent's `sql`."""

    sql: str | None

    def __new__(cls, text: str, sql: str | None = None) -> AgentText:
        answer = super().__new__(cls, text)
        written = fenced[1] if (fenced := _FENCED.search(text)) else text
        # SQL in the reply may hold placeholders that the query which ran could not.
        if _STATEMENT.match(written) and (sql is None or "{{" in written):
            sql = written.strip()
        answer.sql = sql
        return answer


def _also_as_text(compare: Callable[[str, str], bool]) -> Any:
    def method(self: date, other: Any) -> Any:
        if isinstance(other, str):
            return compare(self.isoformat(), other)
        return getattr(date, f"__{compare.__name__}__")(self, other)

    return method


class _Day(date):
    """A date that can also be sliced and compared as the text that it prints as."""

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _also_as_text,
        (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
    )
    __hash__ = date.__hash__

    def __getitem__(self, part: slice) -> str:
        return self.isoformat()[part]


class TableValue:
    """`t.column` is a list, a loop gives rows, and printing gives a Markdown table.

    It has no public attribute, so that a column may have any name.
    """

    def __init__(self, df: pd.DataFrame) -> None:
        self._df = df
        self._columns: dict[str, list[Any]] = {}

    def __len__(self) -> int:
        return len(self._df)

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, slice):
            return TableValue(self._df.iloc[key])
        if isinstance(key, int):
            return {name: self[name][key] for name in self._df.columns}
        if key not in self._columns:
            self._columns[key] = [
                _Day(cell.year, cell.month, cell.day) if type(cell) is date else cell
                for cell in cells(self._df[key])
            ]
        return self._columns[key]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self[row] for row in range(len(self)))

    def __str__(self) -> str:
        header = list(self._df.columns)
        rows = [header, ["---"] * len(header), *(row.values() for row in self)]
        return "\n".join("| " + " | ".join(map(_markdown, row)) + " |" for row in rows)


def _markdown(cell: Any) -> str:
    return "" if cell is None else show(cell).replace("|", "\\|").replace("\n", " ")


def cells(column: pd.Series) -> list[Any]:
    """A column as plain Python values, with `None` for what is missing."""
    if column.dtype.kind == "M" and column.dt.tz is None:
        days = column.dropna()
        if (days == days.dt.normalize()).all():
            column = column.dt.date
    values = column.astype(object).where(column.notna(), None).tolist()
    return [value.tolist() if hasattr(value, "tolist") else value for value in values]


def for_templates(output: Any) -> Any:
    if isinstance(output, pd.DataFrame):
        return TableValue(output)
    if isinstance(output, dict):
        return {key: for_templates(value) for key, value in output.items()}
    if isinstance(output, list):
        return [for_templates(value) for value in output]
    return output
