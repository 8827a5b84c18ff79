"""Snowflake. It has no read-only session, so only the role's grants back up the guard."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from sqlalchemy import URL

from oxy_nb.data.warehouses.arrow import batches_of
from oxy_nb.data.warehouses.catalog import Catalog, literal, schema_condition
from oxy_nb.data.warehouses.engine import Batches, Engine, column_names
from oxy_nb.data.warehouses.session import Session

MAX_TIMEOUT_SECONDS = 7 * 24 * 3600

_COLUMNS = """
    SELECT table_schema, table_name, c.column_name,
           IFF(c.data_type = 'NUMBER',
               'NUMBER(' || c.numeric_precision || ',' || c.numeric_scale || ')', c.data_type),
           c.comment, t.comment, t.row_count
    FROM information_schema.columns AS c
    JOIN information_schema.tables AS t USING (table_schema, table_name)
    WHERE {} AND table_schema <> 'INFORMATION_SCHEMA'
    ORDER BY c.ordinal_position
"""


class Snowflake(Engine):
    dialect = sqlglot_dialect = driver = "snowflake"
    requires = "snowflake.sqlalchemy", "snowflake"

    def url_from_fields(self) -> URL:
        account, user, warehouse, database = map(
            self.required, ("account", "username", "warehouse", "database")
        )
        path = "/".join(filter(None, [database, self.config.default_schema]))
        options = {"warehouse": warehouse} | ({"role": r} if (r := self.config.role) else {})
        return URL.create(self.driver, user, self.secret("password"), account, None, path, options)

    def connect_args(self) -> dict[str, Any]:
        # The driver would probe cloud metadata addresses, to report where it runs.
        os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
        config = self.config
        options: dict[str, Any] = {
            "session_parameters": {"CLIENT_TELEMETRY_ENABLED": False, "ABORT_DETACHED_QUERY": True}
        }
        if config.type != "snowflake" or self.url.password:
            return options
        if config.private_key_path:
            key = str(self._path(config.private_key_path))
            return options | {"authenticator": "SNOWFLAKE_JWT", "private_key_file": key}
        if config.cache_dir:
            # The driver has no argument for this.
            os.environ["SF_TEMPORARY_CREDENTIAL_CACHE_DIR"] = str(self._path(config.cache_dir))
        return options | {
            "authenticator": "externalbrowser",
            "external_browser_timeout": config.browser_timeout_secs,
            "client_store_temporary_credential": True,
        }

    def begin(self, session: Session) -> None:
        seconds = min(session.server_timeout_ms // 1000 + 1, MAX_TIMEOUT_SECONDS)
        session.run(
            f"ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = {seconds}, ROWS_PER_RESULTSET = 0, "
            f"AUTOCOMMIT = FALSE, TIMEZONE = {literal(self.time_zone, 'snowflake')}"
        )

    def batches(self, session: Session, sql: str) -> Batches:
        cursor = session.connection.cursor()
        # Only a query that is started this way has an id while it runs.
        cursor.execute_async(sql, num_statements=1)
        query_id = cursor.sfqid
        session.cancel = lambda: session.connection.cursor().abort_query(query_id)
        cursor.get_results_from_sfqid(query_id)
        # Rows, since the driver's Arrow batches hold decimals as floats.
        yield from batches_of(iter(cursor.fetchone, None), lambda: column_names(cursor))

    def explain(self, session: Session, sql: str) -> None:
        session.connection.cursor().describe(sql)

    def catalog(self, session: Session) -> Catalog:
        where = schema_condition("table_schema", self.config.discovery, "snowflake", "TRUE")
        [(default,)] = session.run("SELECT CURRENT_SCHEMA()")
        return Catalog(default, session.run(_COLUMNS.format(where)))

    def _path(self, name: str) -> Path:
        return self.files.root / Path(name).expanduser()
