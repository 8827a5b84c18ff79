"""What a database holds."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

_LABELS = re.compile(r"\b(enum\d*|set)\('.*?'(?: = -?\d+)?\)(?!')", re.IGNORECASE | re.DOTALL)


def without_labels(text: str) -> str:
    """`ENUM('a', 'b')` as `ENUM`. Its labels are cell values, and types are sent to a model."""
    return _LABELS.sub(r"\1", text)


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "type", without_labels(self.type))


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    # The `name` of the table that is referred to.
    table: str
    referred: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    # `orders` in the default dataset, and `sales.orders` elsewhere.
    name: str
    # The name as SQL must spell it, quoted where it needs to be.
    sql_name: str
    dataset: str
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    comment: str | None = None
    # From metadata, never from a scan; `None` if unknown.
    estimated_rows: int | None = None


@dataclass(frozen=True, eq=False)
class Schema:
    # Oxy's name for the dialect, and sqlglot's.
    dialect: str
    sqlglot_dialect: str
    tables: tuple[Table, ...]
    # True if a query costs only this machine's time, so that we may look at the data unasked.
    local: bool = False

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the names and types, but not with the data."""
        shape = [(t.name, [(c.name, c.type) for c in t.columns]) for t in self.tables]
        return hashlib.sha256(repr((self.dialect, sorted(shape))).encode()).hexdigest()


def named_in(sql: str, tables: Iterable[Table]) -> list[Table]:
    """The tables whose names occur in some SQL."""
    lowered = sql.lower()
    words = set(re.findall(r"\w+", lowered))
    names = ((table, table.name.rpartition(".")[2].lower()) for table in tables)
    return [
        t for t, name in names if name in words or (not name.isidentifier() and name in lowered)
    ]
