"""MySQL and MariaDB, through PyMySQL."""

from __future__ import annotations

from contextlib import closing
from datetime import datetime
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from oxy_nb.data.warehouses.arrow import batches_of
from oxy_nb.data.warehouses.catalog import Catalog, literal, matching
from oxy_nb.data.warehouses.engine import CONNECT_SECONDS, Batches, Engine, column_names
from oxy_nb.data.warehouses.session import Session
from oxy_nb.errors import QueryError, UnsafeQuery

UNKNOWN_TIME_ZONE = 1298
# Warnings that mean a part of the result is missing.
RESULT_WAS_CUT = {1260, 1301, 1931}

_SYSTEM = {"information_schema", "mysql", "performance_schema", "sys"}
# Three queries and no join, which MariaDB would answer by opening each table again and again.
_COLUMNS = """
    SELECT table_schema, table_name, column_name, column_type, column_comment
    FROM information_schema.columns WHERE {} ORDER BY ordinal_position
"""
_TABLES = """
    SELECT table_schema, table_name, IF(table_type = 'VIEW', '', table_comment), table_rows
    FROM information_schema.tables WHERE {}
"""
_KEYS = """
    SELECT table_schema, table_name, constraint_name, column_name,
           referenced_table_schema, referenced_table_name, referenced_column_name
    FROM information_schema.key_column_usage
    WHERE {} AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)
    ORDER BY constraint_name, ordinal_position
"""
_STAMP = """
    SHOW GLOBAL STATUS WHERE variable_name REGEXP '^Com_(create|alter|drop|rename)_(table|view|db)$'
"""


class MySQL(Engine):
    dialect = sqlglot_dialect = "mysql"
    driver = "mysql+pymysql"
    requires = "pymysql", "mysql"
    login: ClassVar = {"host": "localhost", "port": "3306", "user": "root", "database": "mysql"}

    def connect_args(self) -> dict[str, Any]:
        return {
            "connect_timeout": int(str(self.url.query.get("connect_timeout", CONNECT_SECONDS))),
            # PyMySQL would send it as Latin-1.
            "password": (self.url.password or str(self.url.query.get("password", ""))).encode(),
            # One statement at a time, no local file, and strings that end where the guard thinks.
            "client_flag": 0,
            "local_infile": False,
            "charset": "utf8mb4",
        }

    def begin(self, session: Session) -> None:
        import pymysql

        connection = session.connection
        session.cancel = lambda: self._kill(connection.thread_id())
        if "MariaDB" in connection.get_server_info():
            timer = f"max_statement_time = {session.server_timeout_ms / 1000}"
        else:
            timer = f"max_execution_time = {session.server_timeout_ms}"
        # A server's own limits on rows and on GROUP_CONCAT would cut a result in silence.
        session.run(
            f"SET SESSION {timer}, sql_select_limit = {2**64 - 1}, group_concat_max_len = {2**30},"
            " sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), time_zone = '+00:00'"
        )
        if self.time_zone != "UTC":
            try:
                session.run(f"SET time_zone = {literal(self.time_zone, 'mysql')}")
            except pymysql.OperationalError as error:
                if error.args[0] != UNKNOWN_TIME_ZONE:
                    raise
                self._use_offset(session)
        # The first also holds for a statement that commits the transaction, as DDL does.
        session.run("SET SESSION TRANSACTION READ ONLY")
        session.run("START TRANSACTION READ ONLY")

    def batches(self, session: Session, sql: str) -> Batches:
        import pymysql

        if '\\"' in sql and "ANSI_QUOTES" in session.run("SELECT @@sql_mode")[0][0]:
            raise UnsafeQuery('With ANSI_QUOTES, \\" may or may not end a name. Leave out the \\.')
        cursor = session.connection.cursor(pymysql.cursors.SSCursor)
        try:
            cursor.execute(sql)
            yield from batches_of(cursor.fetchall_unbuffered(), lambda: column_names(cursor))
        except BaseException:
            # Closing a cursor reads all the rows that are left, which may never end.
            if cursor._result is not None and cursor._result.unbuffered_active:
                cursor._result.unbuffered_active = False
                session.connection._force_close()
            cursor.connection = None
            raise
        cursor.close()
        if cursor.warning_count:
            self._report_warnings(session)

    def catalog(self, session: Session) -> Catalog:
        default = self.url.database
        # `mysql` is Oxy's default database, and holds nobody's data.
        listed = self.config.discovery or ["*" if default in (None, "mysql") else str(default)]
        # Spelled as the server does, since it looks for a folder of each name.
        names = [name for (name,) in session.run("SHOW DATABASES") if name not in _SYSTEM]
        if not (wanted := [literal(name, "mysql") for name in matching(names, listed)]):
            return Catalog(default, [])
        where = f"table_schema IN ({', '.join(wanted)})"
        tables = {row[:2]: row[2:] for row in session.run(_TABLES.format(where))}
        columns = session.run(_COLUMNS.format(where))
        described = [(*row, *tables.get(row[:2], (None, None))) for row in columns]
        return Catalog(default, described, session.run(_KEYS.format(where)))

    def catalog_stamp(self, session: Session) -> object:
        return session.run(_STAMP)

    def describe(self, error: Exception) -> str:
        return str(error.args[1]) if len(error.args) == 2 else super().describe(error)

    def _kill(self, thread: int) -> None:
        with closing(self.connect()) as other:
            other.cursor().execute(f"KILL CONNECTION {thread}")

    def _use_offset(self, session: Session) -> None:
        offset = datetime.now(ZoneInfo(self.time_zone)).isoformat()[-6:]
        session.run(f"SET time_zone = '{offset}'")
        session.warn(
            f"The server of `{self.config.name}` does not know the zone {self.time_zone}, so "
            f"TIMESTAMP columns are read at {offset} all year. Load its time zone tables."
        )

    def _report_warnings(self, session: Session) -> None:
        warnings = [row for row in session.run("SHOW WARNINGS") if row[0] != "Note"]
        for _, code, message in warnings:
            if code in RESULT_WAS_CUT:
                raise QueryError(f"The server cut this result short: {message}")
        if warnings:
            session.warn(f"Database `{self.config.name}` warns: {warnings[0][2]}")
