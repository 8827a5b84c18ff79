"""Any other engine that has a SQLAlchemy dialect, through standard SQL and standard calls."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import sqlalchemy
from sqlalchemy import URL
from sqlalchemy.engine.reflection import Inspector, ObjectKind
from sqlalchemy.exc import NoSuchModuleError
from sqlalchemy.pool import Pool
from sqlglot import exp, parse_one
from sqlglot.dialects.dialect import Dialect

from oxy_nb.data.warehouses.catalog import Catalog, matching
from oxy_nb.data.warehouses.engine import Engine
from oxy_nb.data.warehouses.session import Session
from oxy_nb.errors import Unsupported

# Where sqlglot's name for a dialect is not SQLAlchemy's.
_SQLGLOT_NAMES = {"mssql": "tsql", "awsathena": "athena", "cockroachdb": "postgres"}


class Other(Engine):
    @classmethod
    def dialects(cls, url: URL | None) -> tuple[str, str]:
        name = url.get_backend_name() if url else ""
        known = _SQLGLOT_NAMES.get(name, name)
        return name, known if Dialect.get(known) else ""

    def url_as_given(self, url: URL) -> URL:
        try:
            url.get_dialect().import_dbapi()
        except (NoSuchModuleError, ImportError) as error:
            message = (
                f"Database `{self.config.name}` needs a SQLAlchemy dialect and driver for "
                f"`{url.drivername}`. Check the URL, or install them with pip. ({error})"
            )
            raise self.config.error(message, "url", Unsupported) from None
        return url

    @cached_property
    def _alchemy(self) -> sqlalchemy.Engine:
        return sqlalchemy.create_engine(self.url, pool_pre_ping=True)

    @cached_property
    def pool(self) -> Pool:
        return self._alchemy.pool

    def begin(self, session: Session) -> None:
        for name in "cancel", "interrupt":
            session.cancel = getattr(session.connection, name, session.cancel)
        try:
            session.run("SET TRANSACTION READ ONLY")
        except self._alchemy.dialect.loaded_dbapi.Error:
            self.end(session)
            session.warn(
                f"Database `{self.config.name}` has no read-only transactions, so only the guard "
                "stops a write. Connect as a user who can only read."
            )

    def end(self, session: Session) -> None:
        self._alchemy.dialect.do_rollback(session.connection)

    def explain(self, session: Session, sql: str) -> None:
        # EXPLAIN is not standard, but every engine can be asked for no rows.
        dialect = self.dialects(self.url)[1]
        query = parse_one(sql, dialect)
        if isinstance(query, exp.Query):
            empty = exp.select("*").from_(query.subquery("checked")).where("1 = 0")
            session.run(empty.sql(dialect))

    def catalog(self, session: Session) -> Catalog:
        inspector = sqlalchemy.inspect(self._alchemy)
        default, listed = inspector.default_schema_name or "default", self.config.discovery
        schemas = matching(inspector.get_schema_names(), listed) if listed else [default]
        columns: list[tuple[Any, ...]] = []
        keys: list[tuple[Any, ...]] = []
        for schema in schemas:
            asked = None if schema == default else schema
            found = inspector.get_multi_columns(asked, kind=ObjectKind.ANY)
            columns += [
                (schema, table, c["name"], str(c["type"]), c.get("comment"), None, None)
                for (_, table), described in found.items()
                for c in described
            ]
            keys += [(schema, *key) for key in _keys(inspector, asked, default)]
        return Catalog(default, columns, keys)


def _keys(inspector: Inspector, schema: str | None, default: str) -> Iterator[tuple[Any, ...]]:
    try:
        primary = inspector.get_multi_pk_constraint(schema)
        foreign = inspector.get_multi_foreign_keys(schema)
    except NotImplementedError:
        return
    for (_, table), key in primary.items():
        for column in key["constrained_columns"]:
            yield table, "primary", column, None, None, None
    for (_, table), references in foreign.items():
        for index, to in enumerate(references):
            target = to["referred_schema"] or default, to["referred_table"]
            for own, referred in zip(
                to["constrained_columns"], to["referred_columns"], strict=False
            ):
                yield table, index, own, *target, referred
