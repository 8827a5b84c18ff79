"""Trino."""

from __future__ import annotations

from typing import Any

from oxy_nb.data.warehouses.catalog import Catalog, schema_condition
from oxy_nb.data.warehouses.engine import Engine
from oxy_nb.data.warehouses.session import Session

_COLUMNS = """
    SELECT table_schema, table_name, column_name, data_type, comment, NULL, NULL
    FROM information_schema.columns WHERE {} AND table_schema <> 'information_schema'
    ORDER BY ordinal_position
"""


class Trino(Engine):
    dialect = sqlglot_dialect = driver = "trino"
    requires = "trino", "trino"

    def connect_args(self) -> dict[str, Any]:
        return {"timezone": self.time_zone, "source": self.url.query.get("source", "oxy-nb")}

    def begin(self, session: Session) -> None:
        # The driver's own transactions cannot be read-only, and it does not adopt one from SQL.
        request = session.connection._create_request()
        request.transaction_id = "NONE"
        response = request.post("START TRANSACTION READ ONLY")
        while True:
            started = response.headers.get("X-Trino-Started-Transaction-Id")
            request.transaction_id = started or request.transaction_id
            if not (following := request.process(response).next_uri):
                break
            response = request.get(following)

    def end(self, session: Session) -> None:
        session.connection.cursor().execute("ROLLBACK").fetchall()

    def explain(self, session: Session, sql: str) -> None:
        super().explain(session, f"(TYPE VALIDATE) {sql}")

    def catalog(self, session: Session) -> Catalog:
        if not self.url.database:
            message = "Name a catalog in the URL, as in trino://user@host:8080/catalog/schema."
            raise self.config.error(message, "url")
        default = session.connection.schema
        listed = self.config.discovery or ([default] if default else [])
        where = schema_condition("table_schema", listed, "trino", "TRUE")
        cursor = session.connection.cursor()
        session.cancel = cursor.cancel
        return Catalog(default, cursor.execute(_COLUMNS.format(where)).fetchall())

    def describe(self, error: Exception) -> str:
        return getattr(error, "message", None) or super().describe(error)
