"""Amazon Redshift, which speaks PostgreSQL's protocol."""

from __future__ import annotations

from typing import ClassVar

from oxy_nb.data.warehouses.catalog import Catalog, schema_condition
from oxy_nb.data.warehouses.postgres import Postgres
from oxy_nb.data.warehouses.session import Session

_COLUMNS = """
    SELECT table_schema, table_name, column_name, data_type, remarks, NULL, NULL
    FROM svv_columns
    WHERE {schemas} AND table_schema !~ '^pg_' AND table_schema <> 'information_schema'
    ORDER BY ordinal_position
"""


class Redshift(Postgres):
    sqlglot_dialect = "redshift"
    requires = "psycopg", "redshift"
    login: ClassVar = {"host": "localhost", "port": "5439", "user": "awsuser", "database": "dev"}

    def settings(self, session: Session) -> dict[str, object]:
        # In Redshift a backslash always escapes, and values are bound on that understanding.
        return {"standard_conforming_strings": "off"} if _is_stand_in(session) else {}

    def catalog(self, session: Session) -> Catalog:
        if _is_stand_in(session):
            return super().catalog(session)
        schemas = schema_condition("table_schema", self.config.discovery, "redshift", "TRUE")
        [(default,)] = session.run("SELECT current_schema()")
        return Catalog(default, session.run(_COLUMNS.format(schemas=schemas)))

    def catalog_stamp(self, session: Session) -> object:
        return super().catalog_stamp(session) if _is_stand_in(session) else None


def _is_stand_in(session: Session) -> bool:
    """Whether PostgreSQL takes Redshift's place, as in development. Redshift reports version 8."""
    return bool(session.connection.info.server_version >= 90_000)
