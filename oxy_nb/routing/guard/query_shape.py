"""What a route's SQL shows about words that its examples leave unsaid."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Shape:
    """Of the outermost `select`. Where the SQL cannot be read, nothing is claimed."""

    known: bool = False
    # In lower case: sum, count, avg and so on.
    aggregates: frozenset[str] = frozenset()
    counts_distinct: bool = False
    grouped: bool = False
    distinct_rows: bool = False
    shows_name: bool = False


@lru_cache(maxsize=4096)
def shape_of(sql: str | None) -> Shape:
    if not sql or "{%" in sql:
        return Shape()
    import sqlglot
    from sqlglot import exp

    try:
        # Straight to the parser, which `sqlglot.parse` would let log about other statements.
        if not re.match(r"(?is)(?:\s|--[^\n]*\n|/\*.*?\*/)*+(?:select|with|from|\()", sql):
            return Shape()
        query = sqlglot.parse_one(re.sub(r"\{\{.*?\}\}", "0", sql), read="duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return Shape()
    if not isinstance(query, exp.Query):
        return Shape()
    calls = [call for column in query.selects for call in column.find_all(exp.AggFunc)]
    counts = [call for call in calls if isinstance(call, exp.Count)]
    grouped = bool(query.args.get("group"))
    return Shape(
        known=True,
        aggregates=frozenset(call.key for call in calls),
        counts_distinct=bool(counts) and all(call.find(exp.Distinct) for call in counts),
        grouped=grouped,
        distinct_rows=grouped or bool(query.args.get("distinct")),
        shows_name=any("name" in column.output_name.lower() for column in query.selects),
    )
