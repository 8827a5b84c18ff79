"""Google BigQuery."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from sqlalchemy import URL
from sqlglot import exp

from oxy_nb.data.warehouses.arrow import batches_of
from oxy_nb.data.warehouses.catalog import Catalog, matching
from oxy_nb.data.warehouses.engine import Batches, Engine
from oxy_nb.data.warehouses.session import Session
from oxy_nb.errors import UnsafeQuery

_COLUMNS = """
    SELECT table_schema, table_name, column_name, c.data_type, f.description, NULL, NULL
    FROM {place}.INFORMATION_SCHEMA.COLUMNS AS c
    JOIN {place}.INFORMATION_SCHEMA.COLUMN_FIELD_PATHS AS f
      USING (table_schema, table_name, column_name)
    WHERE f.field_path = column_name ORDER BY c.ordinal_position
"""


class BigQuery(Engine):
    dialect = sqlglot_dialect = driver = "bigquery"
    requires = "sqlalchemy_bigquery", "bigquery"
    has_dry_run = True

    def url_from_fields(self) -> URL:
        key = self.files.root / Path(self.required("key_path")).expanduser()
        if not key.is_file():
            message = f"Database `{self.config.name}` has no key file at its `key_path`."
            raise self.config.error(message, "key_path")
        options = {"credentials_path": str(key)}
        return URL.create(self.driver, database=self.config.dataset, query=options)

    def end(self, session: Session) -> None:
        """There are no transactions."""

    def batches(self, session: Session, sql: str) -> Batches:
        self.estimate_bytes(session, sql)
        rows = self._result(session, sql)
        yield from batches_of(map(tuple, rows), lambda: [field.name for field in rows.schema])

    def explain(self, session: Session, sql: str) -> None:
        self.estimate_bytes(session, sql)

    def estimate_bytes(self, session: Session, sql: str) -> int | None:
        """A dry run is free, and with no read-only session it is how the engine vouches for SQL."""
        plan = self._start(session, sql, dry_run=True)
        if plan.statement_type != "SELECT":
            raise UnsafeQuery(f"BigQuery takes this for {plan.statement_type}. Write one SELECT.")
        scanned: int | None = plan.total_bytes_processed
        return scanned

    def catalog(self, session: Session) -> Catalog:
        listed = list(self.config.discovery or filter(None, [self.url.database]))
        if any("*" in pattern for pattern in listed):
            names = [found.dataset_id for found in session.connection._client.list_datasets()]
            places = matching(names, listed)
        else:
            places = listed or ["region-us"]
        columns: list[tuple[Any, ...]] = []
        for place in places:
            quoted = exp.to_identifier(place, quoted=True).sql("bigquery")
            columns += map(tuple, self._result(session, _COLUMNS.format(place=quoted)))
        return Catalog(self.url.database, columns)

    def _result(self, session: Session, sql: str) -> Any:
        job = self._start(session, sql, job_timeout_ms=session.server_timeout_ms)
        session.cancel = job.cancel
        # A retry would start a job that Stop does not know of.
        return job.result(job_retry=None)

    def _start(self, session: Session, sql: str, **options: Any) -> Any:
        from google.cloud.bigquery import ConnectionProperty, QueryJobConfig

        session.check()
        zone = ConnectionProperty("time_zone", self.time_zone)
        config = QueryJobConfig(use_legacy_sql=False, connection_properties=[zone], **options)
        return session.connection._client.query(sql, job_config=config, job_retry=None)
