"""A project's databases. All SQL is bound, guarded and run here."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any
from weakref import WeakKeyDictionary

from sqlglot import exp

from oxy_nb.config.databases import DatabaseConfig
from oxy_nb.config.duckdb import DuckDBConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.templates import Template, clock
from oxy_nb.config.variables import resolve_variables
from oxy_nb.data import guard
from oxy_nb.data.binding import marked
from oxy_nb.data.binding.template import bind
from oxy_nb.data.database import Database
from oxy_nb.data.dataframe import to_dataframe
from oxy_nb.data.duck.database import DuckDatabase
from oxy_nb.data.schema import Schema, named_in, without_labels
from oxy_nb.errors import OxyError, ProjectError, QueryError, Unsupported
from oxy_nb.events import TableReady
from oxy_nb.results import Answer, Step
from oxy_nb.run import Run

MAX_STORED_VALUES = 50_000
MAX_PROBES_KEPT = 4096

Rows = list[tuple[Any, ...]]


@dataclass
class _Open:
    config: DatabaseConfig | None
    database: Database
    # What probes have returned, and the version of the data that they saw.
    probes: tuple[Hashable, dict[str, Rows]] = field(default_factory=lambda: (None, {}))


class Databases:
    """`database=None` means `defaults.database`, else the only one, else an empty DuckDB."""

    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._open: dict[str | None, _Open] = {}
        self._frame_probes: WeakKeyDictionary[object, dict[Hashable, Rows]] = WeakKeyDictionary()

    def name(self, database: str | None) -> str | None:
        """The name that `database` stands for; `None` for the empty DuckDB."""
        if name := database or self._files.defaults.database:
            return name
        names = [config.name for config in self._files.config.databases]
        if len(names) > 1:
            raise ProjectError(
                f"Several databases could be meant: {', '.join(names)}. "
                "Name one, or set `defaults.database` in config.yml."
            )
        return names[0] if names else None

    def get(self, name: str | None, run: Run) -> Database:
        return self._opened(name).database

    def schema(self, name: str | None, run: Run) -> Schema:
        return self.get(name, run).schema(run)

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].database.close()

    def query(
        self, sql: str, database: str | None, run: Run, *, dry_run_limit: int | None = None
    ) -> Answer:
        """Guard and run a statement, and record it as a step whether or not it succeeds."""
        sql, name = _plain(sql), self.name(database)
        step, start = Step("sql", name or "duckdb", sql), time.perf_counter()
        try:
            target = self._guarded(sql, name, run)
            if dry_run_limit is not None:
                _check_cost(target, sql, dry_run_limit, run)
            df = to_dataframe(target.fetch(sql, run))
        except OxyError as error:
            run.record(replace(step, error=str(error), seconds=time.perf_counter() - start))
            raise
        size = f"{len(df):,} row{'s' * (len(df) != 1)}"
        run.record(replace(step, output=size, seconds=time.perf_counter() - start))
        run.emit(TableReady(df, sql))
        return Answer(df=df, sql=sql, database=name)

    def validate(self, sql: str, database: str | None, run: Run) -> None:
        """Raise what `query` would for SQL that is unsafe or does not fit the schema."""
        try:
            self._guarded(_plain(sql), database, run).explain(_plain(sql), run)
        except QueryError as error:
            raise type(error)(without_labels(error.message), error.path, error.line) from None

    def probe(self, sql: str, database: str | None, run: Run) -> Rows:
        """Rows for our own use: no step, event or warning, and kept until the data changes."""
        opened = self._opened(database)
        version = opened.database.version(run)
        if opened.probes[0] != version or len(opened.probes[1]) > MAX_PROBES_KEPT:
            opened.probes = version, {}
        kept: dict[Any, Rows] = opened.probes[1]
        key: Hashable = sql
        if run.data:
            kept = self._frame_probes.setdefault(run.cancellation, {})
            key = sql, database, version, id(run.data)
        if key not in kept:
            table = self._guarded(sql, database, run).fetch(sql, replace(run, warnings=[]))
            kept[key] = list(zip(*(column.to_pylist() for column in table.columns), strict=True))
        return kept[key]

    def values(
        self, column_ref: str, database: str | None, run: Run, limit: int = MAX_STORED_VALUES
    ) -> list[Any]:
        """The distinct values of `table.column`, in order."""
        table, _, column = column_ref.strip().rpartition(".")
        if not table:
            raise ProjectError(f"`{column_ref}` names no table. Write it as `table.column`.")
        dialect = self.get(database, run).sqlglot_dialect
        try:
            rows = self.probe(_distinct(table, column, limit + 1, dialect), database, run)
        except QueryError as error:
            raise ProjectError(f"The values of `{column_ref}` cannot be read. {error}") from None
        if len(rows) > limit:
            raise ProjectError(
                f"`{column_ref}` has more than {limit:,} different values, too many to look for "
                "in a question. Use a column with fewer."
            )
        return [value for (value,) in rows]

    def run_file(self, path: str, variables: Mapping[str, Any], run: Run) -> Answer:
        file = self._files.query(path)
        run.warn(*file.header.warnings)
        declared, database = file.header.variables, file.header.database
        values = resolve_variables(declared, variables, self._files.defaults, path)
        try:
            names = {**variables, **marked(declared, values, variables)}
            sql = self.bind(Template(file.sql, path, file.first_line), names, database, run)
            return replace(self.query(sql, database, run), variables=values)
        except OxyError as error:
            if error.path is None:
                line = re.search(r"^LINE (\d+):", error.message, re.MULTILINE)
                error.path, error.line = path, file.first_line + (int(line[1]) - 1 if line else 0)
            raise

    def bind(
        self, template: Template | str, names: Mapping[str, Any], database: str | None, run: Run
    ) -> str:
        """Render a SQL template, in which a value stays a value."""
        target = self.get(database, run)
        return bind(
            Template(template) if isinstance(template, str) else template,
            {"now": clock(self._files.defaults), **names},
            target.sqlglot_dialect,
            partial(_column_types, target, run),
        )

    def _guarded(self, sql: str, database: str | None, run: Run) -> Database:
        target = self.get(database, run)
        guard.check(sql, target.sqlglot_dialect)
        return target

    def _opened(self, database: str | None) -> _Open:
        name = self.name(database)
        config = None if name is None else self._files.config.database(name)
        with self._lock:
            known = self._open.get(name)
            if known is None or (known.config is not config and not _same(known.config, config)):
                if known:
                    self._open.pop(name).database.close()
                known = self._open[name] = _Open(config, _connect(config, self._files))
            known.config = config
            return known


def _connect(config: DatabaseConfig | None, files: ProjectFiles) -> Database:
    if config is None or isinstance(config, DuckDBConfig):
        return DuckDatabase(config, files)
    from oxy_nb.data.warehouses.warehouse import Warehouse

    return Warehouse(config, files)


def _same(one: DatabaseConfig | None, other: DatabaseConfig | None) -> bool:
    return one is not None and other is not None and one.model_dump() == other.model_dump()


def _plain(sql: str) -> str:
    """Without marks, a byte order mark, or a lone surrogate from a broken paste."""
    return sql.encode(errors="replace").decode().removeprefix("\ufeff")


def _check_cost(database: Database, sql: str, limit: int, run: Run) -> None:
    if not hasattr(database, "check_cost"):
        raise Unsupported("DuckDB cannot enforce `dry_run_limit`, so nothing was run. Remove it.")
    database.check_cost(sql, limit, run)


def _column_types(database: Database, run: Run, sql: str) -> dict[str, str]:
    if isinstance(database, DuckDatabase):
        tables = database.tables_in(sql, run)
    else:
        tables = named_in(sql, database.schema(run).tables)
    return {column.name.lower(): column.type for table in tables for column in table.columns}


@lru_cache(maxsize=256)
def _distinct(table: str, column: str, limit: int, dialect: str) -> str:
    name = exp.column(exp.to_identifier(column.strip('"`')))
    parts = [exp.to_identifier(part.strip("\"`'")) for part in table.split(".")]
    source = exp.Table(**dict(zip(("this", "db", "catalog"), reversed(parts), strict=False)))
    query = exp.select(name).distinct().from_(source).where(name.is_(exp.null()).not_())
    return query.order_by("1").limit(limit).sql(dialect or None)
