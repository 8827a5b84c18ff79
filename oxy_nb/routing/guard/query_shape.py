"""What a route's SQL shows about words that its examples leave unsaid."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING

from oxy_nb.routing.guard.english import base
from oxy_nb.routing.guard.terms import slot_key
from oxy_nb.routing.guard.tokens import PLACEHOLDER, name_words, plain_keys

if TYPE_CHECKING:
    from sqlglot import exp

_QUERY = re.compile(r"(?is)(?:\s|--[^\n]*\n|/\*.*?\*/)*+(?:select|with|from|\()")
_QUOTED_PLACEHOLDER = re.compile(f"'?{PLACEHOLDER.pattern}'?")


@dataclass(frozen=True)
class Shape:
    """Where the SQL cannot be read, nothing is claimed. Words are in their base form."""

    known: bool = False
    # Of the outermost `select`: sum, count, avg and so on.
    aggregates: frozenset[str] = frozenset()
    counts_distinct: bool = False
    grouped: bool = False
    distinct_rows: bool = False
    descending: bool = False
    # The count that a group must reach, if that is its only comparison of sizes.
    least_count: int | None = None
    outputs: frozenset[str] = frozenset()
    # The words of its table's name, if it reads only one.
    only_table: frozenset[str] = frozenset()
    # A table with the words of its name and columns, and a value with the words of its column.
    owners: frozenset[tuple[str, str]] = frozenset()
    labels: Mapping[str, frozenset[str]] = field(default_factory=dict)


@lru_cache(maxsize=4096)
def shape_of(sql: str | None) -> Shape:
    if not sql or "{%" in sql or not _QUERY.match(sql):
        return Shape()
    import sqlglot
    from sqlglot import exp

    try:
        plain = _QUOTED_PLACEHOLDER.sub(lambda found: f"'{slot_key(found[1])}'", sql)
        query = sqlglot.parse_one(plain, read="duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return Shape()
    if not isinstance(query, exp.Query):
        return Shape()
    calls = [call for column in query.selects for call in column.find_all(exp.AggFunc)]
    counts = [call for call in calls if isinstance(call, exp.Count)]
    grouped = bool(query.args.get("group"))
    merged = isinstance(query, exp.SetOperation)
    tables = {table.alias_or_name.lower(): table.name for table in query.find_all(exp.Table)}
    only = next(iter(tables.values())) if len(set(tables.values())) == 1 else ""
    return Shape(
        known=True,
        aggregates=frozenset(call.key for call in calls),
        counts_distinct=bool(counts) and all(call.find(exp.Distinct) for call in counts),
        grouped=grouped and not merged,
        distinct_rows=grouped or bool(query.args.get("distinct")),
        descending=any(order.args.get("desc") for order in query.find_all(exp.Ordered)),
        least_count=_least_count(query),
        outputs=frozenset(word for column in query.selects for word in _words(column.output_name)),
        only_table=frozenset(_words(only)),
        owners=_owners(query, tables, only),
        labels=_labels(query),
    )


def _words(name: str) -> list[str]:
    return [base(word) for word in name_words(name)]


def _least_count(query: exp.Query) -> int | None:
    from sqlglot import exp

    tests = list(query.find_all(exp.GT, exp.GTE))
    if len(tests) != 1 or not (isinstance(tests[0].left, exp.Count) and tests[0].right.is_int):
        return None
    return int(tests[0].right.to_py()) + isinstance(tests[0], exp.GT)


def _owners(query: exp.Query, tables: dict[str, str], only: str) -> frozenset[tuple[str, str]]:
    from sqlglot import exp

    owned = [(tables.get(c.table.lower(), only), c.name) for c in query.find_all(exp.Column)]
    owned += [(table, table) for table in tables.values()]
    return frozenset(pair for table, name in owned for pair in product(_words(table), _words(name)))


def _is_constant(value: exp.Expr) -> bool:
    from sqlglot import exp

    # Some dialects put strings in double quotes.
    quoted = isinstance(value, exp.Column) and not value.table and value.this.args.get("quoted")
    return isinstance(value, exp.Literal) or bool(quoted)


def _value_keys(text: str) -> list[str]:
    return [text] if text.startswith("{") else [base(key.casefold()) for key in plain_keys(text)]


def _labels(query: exp.Query) -> dict[str, frozenset[str]]:
    from sqlglot import exp

    return {
        key: frozenset(_words(test.left.name))
        for test in query.find_all(exp.EQ, exp.NEQ)
        if isinstance(test.left, exp.Column) and _is_constant(test.right)
        for key in _value_keys(test.right.name)[:1]
    }
