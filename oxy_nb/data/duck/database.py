"""A DuckDB database: the tables of its source, and the run's frames beside them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol
from weakref import WeakKeyDictionary

import pyarrow as pa

from oxy_nb.config.duckdb import DuckDBConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.data.duck import engine
from oxy_nb.data.duck.attached import AttachedFile
from oxy_nb.data.duck.catalog import columns_of, simple_table
from oxy_nb.data.duck.engine import Cursor, Engine, Settings
from oxy_nb.data.duck.folder import Folder
from oxy_nb.data.duck.frames import Frames, frames_of
from oxy_nb.data.duck.quoting import quoted
from oxy_nb.data.guard import inner_query
from oxy_nb.data.schema import Schema, Table, named_in
from oxy_nb.data.tokens import tokenize
from oxy_nb.errors import ProjectError, Unsupported
from oxy_nb.run import Run

_CALENDAR = re.compile(r"year|quarter|month|week|day|hour|date|strftime|'\d{4}-", re.IGNORECASE)


class Source(Protocol):
    def tables(self, run: Run) -> tuple[Table, ...]:
        """The same object for as long as the tables are unchanged."""

    def tables_in(self, sql: str, run: Run) -> Sequence[Table]:
        """The tables that some SQL names, found without reading the others."""

    def has_table(self, name: str, run: Run) -> bool: ...

    def version(self) -> Hashable: ...

    def session(self, sql: str, run: Run) -> AbstractContextManager[tuple[Cursor, str]]:
        """A cursor on which the SQL's tables exist, and the SQL as it must be run there."""

    def close(self) -> None: ...


class _Nothing:
    """The source of a database that holds only frames."""

    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._engine: Engine | None = None

    def tables(self, run: Run) -> tuple[Table, ...]:
        return ()

    def tables_in(self, sql: str, run: Run) -> Sequence[Table]:
        return ()

    def has_table(self, name: str, run: Run) -> bool:
        return False

    def version(self) -> Hashable:
        return None

    @contextmanager
    def session(self, sql: str, run: Run) -> Iterator[tuple[Cursor, str]]:
        settings, current = Settings.of(self._files.defaults), self._engine
        if current is None or current.settings != settings:
            current = self._engine = Engine(settings).confined()
        with current.cursor() as cursor:
            yield cursor, sql

    def close(self) -> None:
        self._engine = None


class DuckDatabase:
    dialect = sqlglot_dialect = "duckdb"

    def __init__(self, config: DuckDBConfig | None, files: ProjectFiles) -> None:
        """Without a `config`, the database holds nothing but frames."""
        self._files = files
        self._source = _source(config, files)
        self._schemas: WeakKeyDictionary[Frames, tuple[object, Schema]] = WeakKeyDictionary()

    def schema(self, run: Run) -> Schema:
        tables, frames = self._source.tables(run), frames_of(run)
        known = self._schemas.get(frames)
        if known is None or known[0] is not tables:
            schema = Schema("duckdb", "duckdb", tables + self._frame_tables(run), local=True)
            known = self._schemas[frames] = tables, schema
        return known[1]

    def tables_in(self, sql: str, run: Run) -> Sequence[Table]:
        return [*self._source.tables_in(sql, run), *named_in(sql, self._frame_tables(run))]

    def version(self, run: Run) -> Hashable:
        return self._source.version(), self._files.defaults.time_zone

    def fetch(self, sql: str, run: Run) -> pa.Table:
        defaults = self._files.defaults
        with self._session(sql, run) as (cursor, prepared):
            result = engine.fetch(cursor, prepared, defaults, run)
        if "time_zone" not in defaults.model_fields_set and _CALENDAR.search(sql):
            self._state_time_zone(sql, run)
        return result

    def explain(self, sql: str, run: Run) -> None:
        self.fetch(f"explain {inner_query(sql, 'duckdb')}", run)

    def close(self) -> None:
        self._source.close()

    def _state_time_zone(self, sql: str, run: Run) -> None:
        """Half past midnight in Berlin is the day before in UTC, which nobody has chosen."""
        words = {token.text.lower() for token in tokenize(sql, "duckdb")}
        for column in (c for table in self.tables_in(sql, run) for c in table.columns):
            if column.type == "TIMESTAMP WITH TIME ZONE" and column.name.lower() in words:
                run.warn(
                    f"The days and months of `{column.name}` are counted in UTC. "
                    "Set `defaults.time_zone` in config.yml to choose the time zone."
                )

    @contextmanager
    def _session(self, sql: str, run: Run) -> Iterator[tuple[Cursor, str]]:
        frames = frames_of(run).tables
        for name in frames:
            if self._source.has_table(name, run):
                raise ProjectError(
                    f"The frame `{name}` has the name of a table in the database. "
                    "Give the frame another name."
                )
        with self._source.session(sql, run) as (cursor, prepared):
            for name, table in frames.items():
                cursor.register(name, table)
            yield cursor, prepared

    def _frame_tables(self, run: Run) -> tuple[Table, ...]:
        if not run.data:
            return ()
        with self._session("", run) as (cursor, _):
            return tuple(
                simple_table(name, columns_of(cursor, f"from {quoted(name)}"), table.num_rows)
                for name, table in frames_of(run).tables.items()
            )


def _source(config: DuckDBConfig | None, files: ProjectFiles) -> Source:
    if config is None:
        return _Nothing(files)
    for key in "filters", "dry_run_limit":
        if getattr(config, key) not in (None, {}, []):
            message = f"DuckDB cannot enforce `{key}`, so `{config.name}` is refused. Remove it."
            raise config.error(message, key, Unsupported)
    location = config.dataset if config.dataset is not None else config.path
    if (location is None and (config.data_path or config.schema_name)) or (
        location and location.startswith(("ducklake:", "md:"))
    ):
        message = f"`{config.name}` is a DuckLake, which oxy-nb cannot open. Use Oxy for it."
        raise config.error(message, kind=Unsupported)
    if location is None or location == ":memory:":
        return _Nothing(files)
    path = (files.root / Path(location.replace("\\", "/")).expanduser()).resolve()
    if path.suffix.lower() in (".duckdb", ".ddb", ".db") and not path.is_dir():
        return AttachedFile(path, location, files)
    if config.dataset is None and not path.is_dir():
        return AttachedFile(path, location, files)
    return Folder(path, config, files)
