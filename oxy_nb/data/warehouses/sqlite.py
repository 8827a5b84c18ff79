"""A SQLite file."""

from __future__ import annotations

import sqlite3
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import URL
from sqlalchemy.pool import NullPool, Pool

from oxy_nb.config.storage import stamp
from oxy_nb.data.warehouses.catalog import Catalog, literal
from oxy_nb.data.warehouses.engine import Engine
from oxy_nb.data.warehouses.session import Session

_TABLES = r"""
    SELECT name FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
"""
# A foreign key that names no column refers to the primary key.
_FOREIGN_KEYS = """
    SELECT k.id, k."from", 'main', k."table",
           coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))
    FROM pragma_foreign_key_list({}) AS k ORDER BY k.id, k.seq
"""


class SQLite(Engine):
    dialect = sqlglot_dialect = driver = "sqlite"
    local = True

    def url_as_given(self, url: URL) -> URL:
        name = (url.database or ":memory:").removeprefix("file:")
        if name == ":memory:":
            return URL.create(self.driver)
        path = self.files.root / Path(name).expanduser()
        if not path.is_file():
            message = (
                f"There is no file {name}. The path in sqlite:///PATH is relative to the folder "
                "that holds config.yml."
            )
            raise self.config.error(message, "url")
        return URL.create(self.driver, database=str(path.resolve()))

    @cached_property
    def pool(self) -> Pool:
        # The file is not held between queries, so it can be replaced.
        return NullPool(self.connect, reset_on_return=None)

    def connect(self) -> Any:
        path = self.url.database
        target = f"{Path(path).as_uri()}?mode=ro" if path else ":memory:"
        connection = sqlite3.connect(target, uri=True, check_same_thread=False)
        # Even a read-only connection would write another file, by ATTACH or VACUUM INTO.
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        return connection

    def begin(self, session: Session) -> None:
        session.cancel = session.connection.interrupt
        session.run("PRAGMA query_only = ON")
        # Fails here, and not as a fault of the query, if the file is no database.
        session.run("PRAGMA schema_version")

    def catalog(self, session: Session) -> Catalog:
        columns: list[tuple[Any, ...]] = []
        keys: list[tuple[Any, ...]] = []
        for (table,) in session.run(_TABLES):
            # A view of a dropped table must not hide the other tables.
            with suppress(sqlite3.OperationalError):
                name = literal(table, "sqlite")
                found = session.run(
                    f"SELECT name, type, pk FROM pragma_table_xinfo({name}) WHERE hidden <> 1"
                )
                columns += [("main", table, *row[:2], None, None, None) for row in found]
                keys += [("main", table, *key) for key in _primary_key(found)]
                keys += [("main", table, *key) for key in session.run(_FOREIGN_KEYS.format(name))]
        return Catalog("main", columns, keys)

    def catalog_stamp(self, session: Session) -> object:
        return self.data_stamp()

    def data_stamp(self) -> Hashable:
        path = self.url.database
        return path and (stamp(path), stamp(f"{path}-wal"))


def _primary_key(columns: list[Any]) -> Iterator[tuple[Any, ...]]:
    for name, _, position in sorted(columns, key=lambda column: column[2]):
        if position:
            yield "primary", name, None, None, None
