"""Names and text as DuckDB's SQL spells them."""

from __future__ import annotations

import re
from functools import cache


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def text(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def exact_path(path: object) -> str:
    """A path for a reader function, which would take `[`, `*` and `?` for a pattern."""
    return text(re.sub(r"[\[*?]", r"[\g<0>]", str(path)))


def spelled(name: str) -> str:
    """The name, in quotes only if it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _keywords()
    return name if is_plain else quoted(name)


@cache
def _keywords() -> frozenset[str]:
    import duckdb

    with duckdb.connect() as connection:
        rows = connection.execute(
            "select keyword_name from duckdb_keywords() "
            "where keyword_category in ('reserved', 'type_function')"
        )
        return frozenset(name for (name,) in rows.fetchall())
