"""One page of a table. The rest stays in the kernel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from decimal import Decimal
from functools import cached_property
from numbers import Number
from typing import TYPE_CHECKING, Any

from oxy_nb.cli.text import printable
from oxy_nb.notebook.render.markup import Content, Html, clip, count, tag

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS = 60
MAX_CELL_LENGTH = 400
DECIMALS = 4
MISSING = "—"


@dataclass(frozen=True)
class _Column:
    name: str
    cells: list[str]
    numeric: bool


@dataclass(frozen=True, eq=False)
class Page:
    df: pd.DataFrame
    size: int
    start: int = 0
    # The position of the sorted column, whether it descends, and the rows in that order.
    sort: tuple[int, bool, Any] | None = None

    @property
    def is_last(self) -> bool:
        return self.start + self.size >= len(self.df)

    @property
    def names(self) -> list[str]:
        return [clip(str(name), MAX_CELL_LENGTH) for name in self.df.columns[:MAX_COLUMNS]]

    def turned(self, pages: int) -> Page:
        start = self.start + pages * self.size
        return replace(self, start=start) if 0 <= start < len(self.df) else self

    def sorted_by(self, position: int, descending: bool) -> Page:
        def order(column: pd.Series) -> Any:
            return column.sort_values(ascending=not descending, kind="stable").index.to_numpy()

        column = self.df.iloc[:, position].reset_index(drop=True)
        try:
            rows = order(column)
        except (TypeError, ValueError, NotImplementedError):
            # Lists, structs and mixed values have no order of their own.
            rows = order(column.map(str))
        return Page(self.df, self.size, sort=(position, descending, rows))

    def html(self) -> Html:
        cells = [
            [tag("td.num" if column.numeric else "td", cell) for cell in column.cells]
            for column in self._columns
        ]
        head = [tag("th.num" if c.numeric else "th", c.name, scope="col") for c in self._columns]
        rows = [tag("tr", row) for row in zip(*cells, strict=True)]
        table = tag("table", tag("thead", tag("tr", head)), tag("tbody", rows))
        return tag("div.table", tag("div.scroll", table), tag("p.caption", self._caption()))

    def text(self) -> str:
        columns = []
        for column in self._columns:
            cells = [
                " ".join(printable(cell).splitlines()) for cell in [column.name, *column.cells]
            ]
            width = max(map(len, cells))
            columns.append([c.rjust(width) if column.numeric else c.ljust(width) for c in cells])
        rows = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        return "\n".join([*rows, f"({self._caption()})"])

    def _caption(self) -> str:
        rows, columns = self.df.shape
        caption = count(rows, "row")
        if rows > self.size:
            caption = f"Rows {self.start + 1:,}–{min(self.start + self.size, rows):,} of {rows:,}"
        if columns > MAX_COLUMNS:
            caption += f", and the first {MAX_COLUMNS} of {columns:,} columns"
        return caption

    @cached_property
    def _columns(self) -> list[_Column]:
        rows = slice(self.start, self.start + self.size)
        shown = self.df.iloc[rows if self.sort is None else self.sort[2][rows]]
        names = self.names
        if self.sort is not None:
            names[self.sort[0]] += " ↓" if self.sort[1] else " ↑"
        return [
            _column(name, series.tolist())
            for name, (_, series) in zip(names, shown.items(), strict=False)
        ]


def grid(head: Sequence[str], rows: Iterable[Sequence[Content]]) -> Html:
    """A table of our own, whose cells may hold markup."""
    header = tag("thead", tag("tr", [tag("th", name, scope="col") for name in head]))
    body = tag("tbody", [tag("tr", [tag("td", cell) for cell in row]) for row in rows])
    return tag("div.scroll", tag("table.grid", header, body))


def _column(name: str, values: list[Any]) -> _Column:
    import pandas as pd

    values = [None if pd.api.types.is_scalar(v) and pd.isna(v) else v for v in values]
    present = [value for value in values if value is not None]
    floats = [value for value in present if isinstance(value, float)]
    decimals = max(
        (len(f"{v:.{DECIMALS}f}".rstrip("0").partition(".")[2]) for v in floats), default=0
    )
    days = all(isinstance(v, datetime) and v.time() == time() and not v.tzinfo for v in present)
    numeric = all(isinstance(v, Number) and not isinstance(v, bool) for v in present)
    return _Column(name, [_cell(value, decimals, days) for value in values], numeric)


def _cell(value: Any, decimals: int, days: bool) -> str:
    if value is None:
        return MISSING
    if isinstance(value, float):
        # Fixed decimals would show a tiny number as zero, and invent digits for a huge one.
        return f"{value:.{decimals}f}" if 0.01 <= abs(value or 1) < 1e15 else f"{value:.6g}"
    if isinstance(value, Decimal):
        return f"{value:f}"
    return clip(str(value.date() if days else value), MAX_CELL_LENGTH)
