"""A table's first rows: enough to check a join and to learn spellings, without a scan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from oxy_nb.agent.briefing.catalog import Catalog, kind_of_type
from oxy_nb.data.schema import Column, Table

SAMPLE_ROWS = 2000
MAX_COLUMNS = 100
# Longer text is prose, which nobody compares or joins on.
MAX_VALUE_CHARACTERS = 80


@dataclass(frozen=True)
class ColumnSample:
    # Without nulls, sorted so that a prompt does not depend on the order of the rows.
    values: tuple[Any, ...]
    # The cells that were not null.
    count: int
    # True if the sample is the whole table.
    complete: bool

    @property
    def unique(self) -> bool:
        return len(self.values) == self.count

    @cached_property
    def as_set(self) -> frozenset[Any]:
        return frozenset(self.values)

    @cached_property
    def texts(self) -> list[str]:
        return [
            value
            for value in self.values
            if isinstance(value, str) and len(value) <= MAX_VALUE_CHARACTERS and value.isprintable()
        ]

    @cached_property
    def lines(self) -> str:
        """`texts` in lower case, one on each line, to be searched at the speed of `str.find`."""
        return "\n".join(self.texts).casefold()


Sample = dict[str, ColumnSample]


def sampled_columns(table: Table) -> list[Column]:
    return [c for c in table.columns if kind_of_type(c.type) in ("text", "integer")][:MAX_COLUMNS]


def sample_query(table: Table, catalog: Catalog) -> str:
    cells = [
        f"substr(CAST({name} AS VARCHAR), 1, {MAX_VALUE_CHARACTERS + 1})"
        if kind_of_type(column.type) == "text"
        else name
        for column in sampled_columns(table)
        for name in [catalog.quoted(column.name)]
    ]
    return f"SELECT {', '.join(cells)} FROM {table.sql_name} LIMIT {SAMPLE_ROWS}"


def as_sample(table: Table, rows: Sequence[Sequence[Any]]) -> Sample:
    sample = {}
    for column, cells in zip(sampled_columns(table), zip(*rows, strict=True), strict=False):
        values = tuple(sorted(set(cells) - {None}, key=str))
        count = len(cells) - cells.count(None)
        sample[column.name] = ColumnSample(values, count, len(rows) < SAMPLE_ROWS)
    return sample
