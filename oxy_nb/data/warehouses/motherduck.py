"""MotherDuck, through DuckDB's own client."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlencode

import pyarrow as pa
from sqlalchemy import URL

from oxy_nb.data.warehouses.arrow import MAX_BATCH_ROWS
from oxy_nb.data.warehouses.catalog import Catalog, literal, schema_condition
from oxy_nb.data.warehouses.engine import Batches, Engine
from oxy_nb.data.warehouses.session import Session
from oxy_nb.errors import UnsafeQuery

_COLUMNS = """
    SELECT schema_name, table_name, column_name, data_type, c.comment, t.comment, estimated_size
    FROM duckdb_columns() AS c
    LEFT JOIN duckdb_tables() AS t USING (database_name, schema_name, table_name)
    WHERE database_name = current_database() AND NOT c.internal AND {}
    ORDER BY column_index
"""


class MotherDuck(Engine):
    dialect = sqlglot_dialect = "duckdb"
    driver = "motherduck"

    def url_from_fields(self) -> URL:
        variable = self.required("token_var")
        token = self.files.secrets.require(variable, f"Database `{self.config.name}`")
        return URL.create(self.driver, password=token, database=self.config.database)

    def connect(self) -> Any:
        import duckdb

        # `saas_mode` keeps queries from this machine's files and from installing extensions.
        options = urlencode({"motherduck_token": self.url.password, "saas_mode": "true"})
        return duckdb.connect(
            f"md:{self.url.database or ''}?{options}",
            read_only=True,
            config={"python_enable_replacements": False},
        )

    def begin(self, session: Session) -> None:
        import duckdb

        session.cancel = session.connection.interrupt
        try:
            session.connection.execute(f"SET TimeZone = {literal(self.time_zone, 'duckdb')}")
        except duckdb.InvalidInputException:
            # `saas_mode` may have locked the settings.
            session.warn(f"`{self.config.name}` keeps its own time zone, not {self.time_zone}.")
        session.connection.begin()

    def batches(self, session: Session, sql: str) -> Batches:
        if len(session.connection.extract_statements(sql)) != 1:
            raise UnsafeQuery("Only one statement can run at a time.")
        reader = session.connection.sql(sql).to_arrow_reader(MAX_BATCH_ROWS)
        yield reader.schema.empty_table()
        for batch in reader:
            yield pa.Table.from_batches([batch])

    def catalog(self, session: Session) -> Catalog:
        where = schema_condition("schema_name", self.config.discovery, "duckdb", "TRUE")
        return Catalog("main", session.connection.execute(_COLUMNS.format(where)).fetchall())
