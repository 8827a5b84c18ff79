"""An in-memory DuckDB that can reach only the given files, and runs only queries."""

from __future__ import annotations

import re
import shutil
import tempfile
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import duckdb
import pyarrow as pa

from oxy_nb.config.defaults import Defaults
from oxy_nb.data.duck.quoting import exact_path, text
from oxy_nb.data.guard import inner_query
from oxy_nb.data.limits import watched, within_size
from oxy_nb.errors import DataError, OxyError, QueryError, UnsafeQuery
from oxy_nb.run import Run

Cursor = duckdb.DuckDBPyConnection

# A query may spill this many times `memory_limit` to disk, and never half of what is free.
SPILL_FACTOR = 8
BATCH_ROWS = 8192

_OFFLINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    # Else SQL could read any DataFrame in the caller's variables. A SET would miss cursors.
    "python_enable_replacements": False,
}
# PIVOT expands to several statements.
_READING = {"SELECT", "EXPLAIN", "MULTI"}


@dataclass(frozen=True)
class Settings:
    memory_limit: int
    time_zone: str

    @classmethod
    def of(cls, defaults: Defaults) -> Settings:
        return cls(int(defaults.memory_limit), defaults.time_zone)


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.paths = settings, frozenset[str]()
        # DuckDB makes the folder when it first spills, and removes it when it closes.
        temporary = tempfile.gettempdir()
        spill = f"{temporary}/oxy-nb-spill-{uuid.uuid4().hex}"
        room = min(SPILL_FACTOR * settings.memory_limit, shutil.disk_usage(temporary).free // 2)
        limits = {"memory_limit": f"{settings.memory_limit}B", "temp_directory": spill}
        self.connection = duckdb.connect(":memory:", config=_OFFLINE | limits)
        self.connection.execute(
            f"set max_temp_directory_size = '{room}B';"
            f"set global TimeZone = {text(settings.time_zone)};"
            "set global lambda_syntax = 'ENABLE_SINGLE_ARROW'"
        )

    def confined(self, paths: Collection[str] = (), folders: Collection[str] = ()) -> Self:
        """Allow only these files, for good: other files or settings take a new engine."""
        self.paths = frozenset(paths)
        spellings = {*map(text, paths), *map(exact_path, paths)}
        self.connection.execute(
            f"set allowed_paths = [{', '.join(spellings)}];"
            f"set allowed_directories = [{', '.join(map(text, folders))}];"
            "set enable_external_access = false;"
            "set lock_configuration = true"
        )
        return self

    def define(self, view: str, file: str) -> None:
        try:
            self.connection.execute(view)
        except duckdb.Error:
            raise DataError("This file changed while it was being read. Try again.", file) from None

    def cursor(self) -> Cursor:
        """A connection of its own for one query, so that what it registers dies with it."""
        return self.connection.cursor()


def fetch(cursor: Cursor, sql: str, defaults: Defaults, run: Run) -> pa.Table:
    try:
        with watched(cursor.interrupt, defaults.query_timeout, run):
            _begin_reading(cursor, sql)
            reader = _bound(cursor, sql).to_arrow_reader(BATCH_ROWS)
            return pa.Table.from_batches(list(within_size(reader, defaults)), reader.schema)
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise _explained(error, defaults) from None


def _begin_reading(cursor: Cursor, sql: str) -> None:
    statements = cursor.extract_statements(sql)
    if len(statements) != 1 or statements[0].type.name not in _READING:
        raise UnsafeQuery("DuckDB does not read this as one read-only statement, so it is refused.")
    cursor.execute("begin transaction read only")
    if "copy" in sql.lower():
        # COPY writes even in a read-only transaction, but DuckDB refuses it within a subquery.
        cursor.execute(f"explain from ({inner_query(sql, 'duckdb')}\n)")


def _bound(cursor: Cursor, sql: str) -> duckdb.DuckDBPyRelation:
    try:
        return cursor.sql(sql)
    except (duckdb.BinderException, duckdb.CatalogException):
        # Only `execute` points at the place of the mistake.
        cursor.execute("rollback; begin transaction read only")
        cursor.execute(sql)
        raise


def _explained(error: Exception, defaults: Defaults) -> OxyError:
    message = str(error).strip()
    if "Permission Error" in message:
        first = message.partition(" - ")[0].removeprefix("Permission Error: ")
        return UnsafeQuery(f"{first}: a query can read only its own database's data files.")
    if "Out of Memory Error" in message:
        return QueryError(
            f"The query needs more than {defaults.memory_limit.human_readable()} of memory, or "
            f"{SPILL_FACTOR} times that of disk. Make it cheaper, "
            "or raise `defaults.memory_limit` in config.yml."
        )
    if re.search("read-only mode|must be at the top level", message):
        return UnsafeQuery("DuckDB refused this statement, because it writes.")
    return QueryError(message)
