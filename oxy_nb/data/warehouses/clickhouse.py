"""ClickHouse, over HTTP through clickhouse-connect."""

from __future__ import annotations

import uuid
from typing import Any, ClassVar
from urllib.parse import urlsplit

from sqlalchemy import URL

from oxy_nb.data.warehouses.arrow import batches_of
from oxy_nb.data.warehouses.catalog import Catalog, schema_condition
from oxy_nb.data.warehouses.engine import Batches, Engine
from oxy_nb.data.warehouses.session import Session

_COLUMNS = """
    SELECT database, table, name, type, comment, NULL, NULL FROM system.columns
    WHERE {} AND lower(database) NOT IN ('system', 'information_schema')
"""
# Any of these, set to `break` in the user's profile, would cut a result in silence.
_OVERFLOW_MODES = "read result timeout group_by sort distinct set join transfer"
# Long enough for any query; `query_timeout` is what ends one.
_READ_SECONDS = 7 * 24 * 3600


class ClickHouse(Engine):
    dialect = sqlglot_dialect = "clickhouse"
    driver = "clickhousedb"
    requires = "clickhouse_connect", "clickhouse"
    login: ClassVar = {"host": "localhost", "user": "default"}

    def url_from_fields(self) -> URL:
        host = self.required("host")
        address = urlsplit(host if "://" in host else f"//{host}")
        try:
            # A URL without a port means its scheme's, and a bare name ClickHouse's own.
            port = address.port or self.port() or {"http": 80, "https": 443}.get(address.scheme)
        except ValueError:
            raise self.config.error("Write `host` as https://name:8443.", "host") from None
        options = {"interface": address.scheme, "proxy_path": address.path.strip("/")}
        return URL.create(
            self.driver,
            self.field("user"),
            self.secret("password"),
            address.hostname,
            port,
            self.field("database"),
            {key: value for key, value in options.items() if value},
        )

    def connect_args(self) -> dict[str, Any]:
        return {
            # A session would take one statement at a time, and so hold back KILL QUERY.
            "autogenerate_session_id": False,
            "query_limit": 0,
            "send_receive_timeout": _READ_SECONDS,
        }

    def begin(self, session: Session) -> None:
        # A server that cannot take the role, or the read-only setting, is refused here.
        session.connection.client.command("SELECT 1", settings=self._settings(session))

    def end(self, session: Session) -> None:
        """There are no transactions."""

    def batches(self, session: Session, sql: str) -> Batches:
        client, query_id = session.connection.client, str(uuid.uuid4())
        settings = self._settings(session)
        session.cancel = lambda: client.command(f"KILL QUERY WHERE query_id = '{query_id}' ASYNC")

        def names_without_rows() -> list[str]:
            return [
                row[0] for row in client.query(f"DESCRIBE ({sql}\n)", settings=settings).result_rows
            ]

        with client.query_rows_stream(sql, settings=settings | {"query_id": query_id}) as rows:
            yield from batches_of(rows, lambda: rows.source.column_names or names_without_rows())

    def catalog(self, session: Session) -> Catalog:
        client = session.connection.client
        listed = self.config.discovery or ([self.url.database] if self.url.database else [])
        sql = _COLUMNS.format(schema_condition("database", listed, "clickhouse", "1"))
        columns = client.query(sql, settings=self._settings(session)).result_rows
        return Catalog(self.url.database or client.command("SELECT currentDatabase()"), columns)

    def _settings(self, session: Session) -> dict[str, Any]:
        known = session.connection.client.server_settings
        wanted: dict[str, Any] = {
            "max_execution_time": session.server_timeout_ms // 1000 + 1,
            "cancel_http_readonly_queries_on_client_close": 1,
            "session_timezone": self.time_zone,
            **{f"{mode}_overflow_mode": "throw" for mode in _OVERFLOW_MODES.split()},
        }
        # An old server lacks some of these, and a read-only user may change none.
        settings = {k: v for k, v in wanted.items() if k in known and not known[k].readonly}
        if known["readonly"].value == "0":
            settings["readonly"] = 1
        if self.config.role:
            settings["role"] = self.config.role
        return settings
