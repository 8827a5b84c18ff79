"""Tables as DuckDB's catalog describes them, without reading a row."""

from __future__ import annotations

from collections import defaultdict

from oxy_nb.data.duck.engine import Cursor
from oxy_nb.data.duck.quoting import spelled
from oxy_nb.data.schema import Column, ForeignKey, Table

MAIN = "main"
_HERE = "where database_name = current_database()"


def columns_of(cursor: Cursor, query: str) -> tuple[Column, ...]:
    described = cursor.execute(f"describe {query}").fetchall()
    return tuple(Column(name, kind) for name, kind, *_ in described)


def simple_table(name: str, columns: tuple[Column, ...], rows: int | None) -> Table:
    return Table(name, spelled(name), MAIN, columns, estimated_rows=rows)


def tables_of(cursor: Cursor) -> tuple[Table, ...]:
    """The tables and views of the cursor's current database."""
    columns: dict[tuple[str, str], list[Column]] = defaultdict(list)
    for dataset, table, *column in cursor.execute(
        "select schema_name, table_name, column_name, data_type, comment from duckdb_columns() "
        f"{_HERE} and not internal order by column_index"
    ).fetchall():
        columns[dataset, table].append(Column(*column))

    primary: dict[tuple[str, str], tuple[str, ...]] = {}
    foreign: dict[tuple[str, str], list[ForeignKey]] = defaultdict(list)
    for dataset, table, own, other, referred in cursor.execute(
        "select schema_name, table_name, constraint_column_names, referenced_table, "
        f"referenced_column_names from duckdb_constraints() {_HERE} "
        "and constraint_type in ('PRIMARY KEY', 'FOREIGN KEY')"
    ).fetchall():
        if other:
            key = ForeignKey(tuple(own), _name(dataset, other), tuple(referred))
            foreign[dataset, table].append(key)
        else:
            primary[dataset, table] = tuple(own)

    listed = cursor.execute(
        f"select schema_name, table_name, comment, estimated_size from duckdb_tables() {_HERE} "
        f"union all select schema_name, view_name, comment, null from duckdb_views() {_HERE} "
        "and not internal order by 1, 2"
    ).fetchall()
    return tuple(
        Table(
            name=_name(dataset, table),
            sql_name=spelled(table) if dataset == MAIN else f"{spelled(dataset)}.{spelled(table)}",
            dataset=dataset,
            columns=tuple(columns[dataset, table]),
            primary_key=primary.get((dataset, table), ()),
            foreign_keys=tuple(foreign[dataset, table]),
            comment=comment,
            estimated_rows=rows,
        )
        for dataset, table, comment, rows in listed
    )


def _name(dataset: str, table: str) -> str:
    return table if dataset == MAIN else f"{dataset}.{table}"
