"""PostgreSQL, through psycopg."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, date, datetime
from typing import Any, ClassVar

import pyarrow as pa

from oxy_nb.data.warehouses.arrow import batches_of
from oxy_nb.data.warehouses.catalog import Catalog, literal, schema_condition
from oxy_nb.data.warehouses.engine import CONNECT_SECONDS, Batches, Engine, column_names
from oxy_nb.data.warehouses.session import Session

ROWS_PER_CHUNK = 64

Load = Callable[[bytes], Any]

_MONTHS = re.compile(rb"([+-]?\d+) (year|mon)s? ?")
_COLUMNS = """
    SELECT n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
           on_column.description, on_table.description, c.reltuples
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    LEFT JOIN pg_description on_column ON (on_column.objoid, on_column.classoid,
        on_column.objsubid) = (c.oid, c.tableoid, a.attnum)
    LEFT JOIN pg_description on_table ON (on_table.objoid, on_table.classoid,
        on_table.objsubid) = (c.oid, c.tableoid, 0)
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND {schemas}
      AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
      AND has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY c.oid, a.attnum
"""
_KEYS = """
    SELECT n.nspname, c.relname, k.conname, a.attname, tn.nspname, tc.relname, ta.attname
    FROM pg_constraint k
    CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY AS pair(own, target, position)
    JOIN pg_class c ON c.oid = k.conrelid
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, pair.own)
    LEFT JOIN pg_class tc ON tc.oid = k.confrelid
    LEFT JOIN pg_namespace tn ON tn.oid = tc.relnamespace
    LEFT JOIN pg_attribute ta ON (ta.attrelid, ta.attnum) = (tc.oid, pair.target)
    WHERE k.contype IN ('p', 'f') AND tc.relispartition IS NOT TRUE AND {schemas}
    ORDER BY k.conname, pair.position
"""
# A catalog row's `xmin` is the transaction that last wrote it.
_STAMP = " UNION ALL ".join(
    f"SELECT count(*), sum(xmin::text::bigint) FROM {table}"
    for table in ("pg_namespace", "pg_class", "pg_attribute", "pg_constraint", "pg_description")
)


class Postgres(Engine):
    dialect = sqlglot_dialect = "postgres"
    driver = "postgresql+psycopg"
    requires = "psycopg", "postgres"
    login: ClassVar = {
        "host": "localhost",
        "port": "5432",
        "user": "postgres",
        "database": "postgres",
    }

    def connect_args(self) -> dict[str, Any]:
        preferred = {"connect_timeout": CONNECT_SECONDS, "application_name": "oxy-nb"}
        return {key: value for key, value in preferred.items() if key not in self.url.query} | {
            "autocommit": True,
            "client_encoding": "utf8",
            # Prepared statements do not survive a pooler such as PgBouncer.
            "prepare_threshold": None,
        }

    def connect(self) -> Any:
        connection = super().connect()
        _keep_values_exact(connection.adapters)
        return connection

    def settings(self, session: Session) -> dict[str, object]:
        # The guard and the binder take a backslash in a string for an ordinary character.
        return {"standard_conforming_strings": "on", "intervalstyle": "postgres"}

    def begin(self, session: Session) -> None:
        session.cancel = session.connection.cancel_safe
        settings = self.settings(session) | {
            "statement_timeout": session.server_timeout_ms,
            "timezone": literal(self.time_zone, "postgres"),
            "datestyle": "ISO",
        }
        changes = "".join(f"; SET LOCAL {name} TO {value}" for name, value in settings.items())
        session.run(f"BEGIN READ ONLY{changes}")

    def batches(self, session: Session, sql: str) -> Batches:
        import psycopg

        # Unlike a server-side cursor, this keeps parallel plans. It takes only one statement.
        size = ROWS_PER_CHUNK if psycopg.capabilities.has_stream_chunked() else 1
        cursor = session.connection.cursor()
        with closing(cursor.stream(sql, size=size)) as rows:
            yield from batches_of(rows, lambda: column_names(cursor) or _names(session, sql))

    def catalog(self, session: Session) -> Catalog:
        schemas = schema_condition("n.nspname", self.config.discovery, "postgres", "TRUE")
        [(default,)] = session.run("SELECT current_schema()")
        columns, keys = (session.run(sql.format(schemas=schemas)) for sql in (_COLUMNS, _KEYS))
        return Catalog(default, columns, keys)

    def catalog_stamp(self, session: Session) -> object:
        return session.run(_STAMP)


def _names(session: Session, sql: str) -> list[str]:
    """The columns of a result with no rows, which a stream does not report."""
    server = session.connection.pgconn
    server.prepare(b"", sql.encode())
    result = server.describe_prepared(b"")
    return [result.fname(index).decode() for index in range(result.nfields)]


def _keep_values_exact(adapters: Any) -> None:
    from psycopg.adapt import Loader
    from psycopg.pq import Format
    from psycopg.types.string import TextLoader

    def register(name: str, read: Callable[[bytes, Load], Any]) -> None:
        usual = adapters.get_loader(adapters.types[name].oid, Format.TEXT)

        class Exact(Loader):
            def __init__(self, oid: int, context: Any = None) -> None:
                self._usual = usual(oid, context).load

            def load(self, data: Any) -> Any:
                return read(bytes(data), self._usual)

        adapters.register_loader(name, Exact)

    for name in "json", "jsonb", "uuid", "inet", "cidr":
        adapters.register_loader(name, TextLoader)
    register("interval", _interval)
    first, last = datetime(1, 1, 2), datetime(9999, 12, 31)
    register("date", _with_infinity(first.date(), last.date()))
    register("timestamp", _with_infinity(first, last))
    register("timestamptz", _with_infinity(first.replace(tzinfo=UTC), last.replace(tzinfo=UTC)))


def _with_infinity(first: date, last: date) -> Callable[[bytes, Load], Any]:
    ends = {b"-infinity": first, b"infinity": last}
    return lambda data, usual: ends.get(data) or usual(data)


def _interval(data: bytes, usual: Load) -> Any:
    """psycopg would count every month as 30 days."""
    months = sum(int(n) * (12 if unit == b"year" else 1) for n, unit in _MONTHS.findall(data))
    rest = usual(_MONTHS.sub(b"", data) or b"00:00:00")
    return pa.MonthDayNano([months, rest.days, (rest.seconds * 10**6 + rest.microseconds) * 1000])
