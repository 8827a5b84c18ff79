"""A database file, attached read-only, and only while a query runs."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.storage import stamp
from oxy_nb.data.duck.catalog import tables_of
from oxy_nb.data.duck.engine import Cursor, Engine, Settings
from oxy_nb.data.duck.quoting import quoted, text
from oxy_nb.data.schema import Table, named_in
from oxy_nb.errors import DataError
from oxy_nb.run import Run

# A writer that holds the file for a moment, such as a loading script, is waited for.
LOCK_RETRIES = 10
LOCK_RETRY_SECONDS = 0.1


class AttachedFile:
    def __init__(self, path: Path, shown_as: str, files: ProjectFiles) -> None:
        self._path, self._shown_as, self._files = path, shown_as, files
        # As DuckDB names it, so that `shop.main.orders` works.
        name = path.name.lstrip(".").partition(".")[0]
        reserved = name.lower() in ("main", "memory", "system", "temp")
        self._catalog = quoted(f"{name}_db" if reserved else name)
        self._lock = threading.Lock()
        self._engine: Engine | None = None
        self._users = 0
        self._tables: tuple[Hashable, tuple[Table, ...]] = (None, ())

    def version(self) -> Hashable:
        return stamp(self._path), stamp(f"{self._path}.wal")

    def tables(self, run: Run) -> tuple[Table, ...]:
        if self._tables[0] != (version := self.version()):
            with self.session("", run) as (cursor, _):
                tables = tables_of(cursor)
            self._tables = version, self._tables[1] if tables == self._tables[1] else tables
        return self._tables[1]

    def tables_in(self, sql: str, run: Run) -> Sequence[Table]:
        return named_in(sql, self.tables(run))

    def has_table(self, name: str, run: Run) -> bool:
        return any(table.name.lower() == name.lower() for table in self.tables(run))

    @contextmanager
    def session(self, sql: str, run: Run) -> Iterator[tuple[Cursor, str]]:
        with self._lock:
            engine = self._engine if self._users and self._engine else self._attach(run)
            self._users += 1
        try:
            with engine.cursor() as cursor:
                cursor.execute(f"use {self._catalog}")
                yield cursor, sql
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    engine.connection.execute(f"detach {self._catalog}")

    def close(self) -> None:
        with self._lock:
            if not self._users:
                self._engine = None

    def _attach(self, run: Run) -> Engine:
        if not self._path.is_file():
            message = "There is no such database file. Check its `path` in config.yml."
            raise DataError(message, self._shown_as)
        settings = Settings.of(self._files.defaults)
        if self._engine is None or self._engine.settings != settings:
            logs = ("", ".wal", ".wal.checkpoint", ".wal.recovery")
            self._engine = Engine(settings).confined([f"{self._path}{end}" for end in logs])
        attach = f"attach {text(self._path)} as {self._catalog} (type duckdb, read_only)"
        for _ in range(LOCK_RETRIES):
            try:
                self._engine.connection.execute(attach)
            except duckdb.Error as error:
                if "lock" not in str(error).split() and "handle conflict" not in str(error):
                    message = f"DuckDB cannot open this file. {error}"
                    raise DataError(message, self._shown_as) from None
                run.cancellation.sleep(LOCK_RETRY_SECONDS)
            else:
                return self._engine
        raise DataError(
            "Another connection has this file open for writing. Close it, "
            "or open it with `read_only=True`.",
            self._shown_as,
        )
