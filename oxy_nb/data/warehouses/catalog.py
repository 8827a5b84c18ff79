"""From the rows of a warehouse's own catalog to the tables of a `Schema`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy.sql.compiler import RESERVED_WORDS
from sqlglot import exp
from sqlglot.dialects.dialect import Dialect

from oxy_nb.data.schema import Column, ForeignKey, Table

Discovery = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Catalog:
    # The schema whose tables need no prefix.
    default_schema: str | None
    # In column order: schema, table, column, type, comment, table's comment, estimated rows.
    columns: Iterable[Sequence[Any]]
    # In key order: schema, table, key's name, column, and for a foreign key the schema, table
    # and column that it refers to.
    keys: Iterable[Sequence[Any]] = ()


def literal(text: str, dialect: str) -> str:
    return exp.Literal.string(text).sql(dialect)


def schema_condition(column: str, schemas: Iterable[str], dialect: str, otherwise: str) -> str:
    """SQL that spares the server the schemas that are not listed; `otherwise` if none is."""
    if not (schemas := list(schemas)):
        return otherwise
    if any(re.search(r"[*?\[]", name) for name in schemas):
        return "1 = 1"
    # Spelled out, since a function of the column would make the server list every schema.
    spellings = sorted({form for name in schemas for form in (name, name.lower(), name.upper())})
    return f"{column} IN ({', '.join(literal(name, dialect) for name in spellings)})"


def matching(names: Iterable[str], patterns: Collection[str]) -> list[str]:
    return [name for name in names if any(fnmatchcase(name.lower(), p.lower()) for p in patterns)]


def tables_of(catalog: Catalog, discovery: Discovery, sqlglot_dialect: str) -> tuple[Table, ...]:
    dialect = Dialect.get_or_raise(sqlglot_dialect)
    columns, keys = _by_table(catalog.columns), _by_table(catalog.keys)

    def parts(schema: str, table: str) -> list[str]:
        return [table] if schema == catalog.default_schema else [schema, table]

    tables = []
    for (schema, table), rows in sorted(columns.items()):
        if not _is_discovered(discovery, schema, table):
            continue
        primary, foreign = [], defaultdict(list)
        for key, column, to_schema, to_table, to_column in keys[schema, table]:
            if to_table:
                foreign[key, ".".join(parts(to_schema, to_table))].append((column, to_column))
            else:
                primary.append(column)
        *_, comment, size = rows[0]
        tables.append(
            Table(
                name=".".join(parts(schema, table)),
                sql_name=".".join(_spelled(part, dialect) for part in parts(schema, table)),
                dataset=schema,
                columns=tuple(Column(name, kind, note or None) for name, kind, note, *_ in rows),
                primary_key=tuple(primary),
                foreign_keys=tuple(
                    ForeignKey(tuple(own for own, _ in pairs), target, tuple(to for _, to in pairs))
                    for (_, target), pairs in foreign.items()
                ),
                comment=comment or None,
                estimated_rows=int(size) if size and size > 0 else None,
            )
        )
    return tuple(tables)


def _is_discovered(discovery: Discovery, schema: str, table: str) -> bool:
    return not discovery or any(
        matching([schema], [name]) and matching([table], patterns)
        for name, patterns in discovery.items()
    )


def _by_table(rows: Iterable[Sequence[Any]]) -> defaultdict[tuple[str, str], list[list[Any]]]:
    grouped = defaultdict(list)
    for schema, table, *rest in rows:
        grouped[schema, table].append(rest)
    return grouped


def _spelled(name: str, dialect: Dialect) -> str:
    plain = (
        re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)
        and name.lower() not in RESERVED_WORDS
        and name.lower() not in dialect.generator_class.RESERVED_KEYWORDS
        and not dialect.case_sensitive(name)
    )
    return name if plain else exp.to_identifier(name, quoted=True).sql(dialect)
