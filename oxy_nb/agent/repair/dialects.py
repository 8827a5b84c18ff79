"""A query that was written for another engine."""

from __future__ import annotations

import sqlglot
from sqlglot import exp

from oxy_nb.agent.repair.draft import parsed

OTHER_DIALECTS = ("mysql", "tsql", "sqlite", "postgres", "bigquery", "snowflake", "oracle")


def translations(sql: str, dialect: str) -> list[str]:
    """Only functions and syntax are translated. Sorting and division stay the engine's own."""
    own = parsed(sql, dialect)
    found: dict[str, None] = {}
    for other in OTHER_DIALECTS:
        # These read `"a"` as a string, and MySQL reads `||` as OR.
        misreads = other in ("mysql", "bigquery") and ('"' in sql or "||" in sql)
        if other != dialect and not misreads and (tree := _read(sql, other)):
            _without_habits(tree, dialect)
            try:
                found[tree.sql(dialect or None, unsupported_level=sqlglot.ErrorLevel.RAISE)] = None
            except sqlglot.errors.SqlglotError:
                continue
    return [text for text in found if own is None or text != own.sql(dialect or None)]


def _read(sql: str, dialect: str) -> exp.Query | None:
    try:
        return parsed(sql, dialect)
    except (AttributeError, IndexError, TypeError, ValueError):
        # A dialect's function builder may trip over arguments that were meant for another.
        return None


def _without_habits(tree: exp.Query, dialect: str) -> None:
    target = sqlglot.Dialect.get_or_raise(dialect or None)
    for node in tree.find_all(exp.Div):
        node.set("typed", target.TYPED_DIVISION)
        node.set("safe", target.SAFE_DIVISION)
    for key in tree.find_all(exp.Ordered):
        nulls_first = "nulls_are_large" if key.args.get("desc") else "nulls_are_small"
        key.set("nulls_first", nulls_first == target.NULL_ORDERING)
