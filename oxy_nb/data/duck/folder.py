"""A folder of data files. Each becomes a view when a query first names it."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from oxy_nb.config.duckdb import DuckDBConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.section import did_you_mean
from oxy_nb.config.storage import stamp
from oxy_nb.data.duck.engine import Cursor, Engine, Settings
from oxy_nb.data.duck.listing import Bounds, Listing
from oxy_nb.data.duck.lookup import Lookup
from oxy_nb.data.duck.references import references
from oxy_nb.data.duck.views import UNLISTED, View, notes_for, views_of
from oxy_nb.data.schema import Table
from oxy_nb.data.sheets.loader import Loader
from oxy_nb.data.sheets.sheet import Note
from oxy_nb.errors import DataError, QueryError
from oxy_nb.run import Run

MAX_NAMES_SHOWN = 20


class Folder:
    def __init__(self, path: Path, config: DuckDBConfig, files: ProjectFiles) -> None:
        self._path, self._config, self._files = path, config, files
        self._loader = Loader(config, files)
        self._lock = threading.Lock()
        self._listed: tuple[object, Listing] | None = None
        self._engine: Engine | None = None
        self._defined: dict[str, View] = {}
        self._views: tuple[object, list[View]] = (None, [])
        self._tables: tuple[Table, ...] = ()

    def version(self) -> Hashable:
        files = {*self._listing().files, *self._loader.files()}
        return frozenset((file.name, stamp(file.path)) for file in files)

    def tables(self, run: Run) -> tuple[Table, ...]:
        self._all_views(run)
        return self._tables

    def tables_in(self, sql: str, run: Run) -> Sequence[Table]:
        lookup = Lookup(self._listing(), self._loader, run)
        names = {name for found in references(sql).found if not found.raw for name in found.names}
        return [view.table for name in names for view in lookup.named(name)]

    def has_table(self, name: str, run: Run) -> bool:
        listing = self._listing()
        return bool(listing.named(name) or Lookup(listing, self._loader, run).sheets_named(name))

    @contextmanager
    def session(self, sql: str, run: Run) -> Iterator[tuple[Cursor, str]]:
        listing = self._listing()
        lookup = Lookup(listing, self._loader, run)
        rewritten = lookup.rewritten(sql)
        notes = notes_for(sql, lookup.views)
        run.warn(*(view.said(note) for view, note in notes if note.level == "warning"))
        if references(sql).lists_tables:
            lookup.views += self._all_views(run)
        try:
            with self._prepared(listing, lookup).cursor() as cursor:
                yield cursor, rewritten
        except QueryError as error:
            # Notes quote cells, and a plan's error may go to a model that must see none.
            told = [] if sql.startswith("explain ") else notes
            raise self._explained(error, listing, told, run) from None

    def close(self) -> None:
        with self._lock:
            self._engine = None
        self._loader.close()

    def _listing(self) -> Listing:
        try:
            with os.scandir(self._path) as entries:
                inodes = {entry.name: entry.inode() for entry in entries}
        except OSError as error:
            fact = f"The folder of the database `{self._config.name}` cannot be read"
            message = f"{fact}: {error.strerror}. Check its `dataset` in config.yml."
            raise DataError(message, self._config.dataset or self._config.path) from None
        with self._lock:
            version = inodes, self._files.config
            if self._listed is None or self._listed[0] != version:
                listing = Listing(Bounds(self._path, self._files), inodes)
                if self._listed is None or listing.files != self._listed[1].files:
                    self._engine = None
                    self._loader.sweep(listing.files)
                self._listed = version, listing
            return self._listed[1]

    def _all_views(self, run: Run) -> list[View]:
        listing = self._listing()
        outcomes = self._loader.outcomes(listing.tables, run)
        run.warn(*(str(outcome) for outcome in outcomes if isinstance(outcome, DataError)))
        with self._lock:
            if self._views[0] != (listing, outcomes):
                views = [
                    view
                    for file, outcome in zip(listing.tables, outcomes, strict=True)
                    if isinstance(outcome, list)
                    for view in views_of(listing, file, outcome)
                ]
                self._views = (listing, outcomes), sorted(views, key=lambda view: view.name)
                if (tables := tuple(view.table for view in self._views[1])) != self._tables:
                    self._tables = tables
            return self._views[1]

    def _prepared(self, listing: Listing, lookup: Lookup) -> Engine:
        """An engine that may read the query's files, and has its views."""
        settings = Settings.of(self._files.defaults)
        needed = {*lookup.paths, *(view.file.path for view in lookup.views)}
        with self._lock:
            engine = self._engine
            # A workbook can lose a sheet and keep its name.
            is_stale = any(name.lower() in self._defined for name in lookup.others)
            if not engine or is_stale or engine.settings != settings or not needed <= engine.paths:
                needed.update(engine.paths if engine else (file.path for file in listing.files))
                engine = Engine(settings).confined(needed, [str(self._loader.cache.folder)])
                engine.connection.execute(f"create schema {UNLISTED}")
                self._engine, self._defined = engine, {}
            for view in lookup.views:
                if self._defined.get(view.name.lower()) != view:
                    engine.define(view.definition(), view.file.name)
                    self._defined[view.name.lower()] = view
            return engine

    def _explained(
        self, error: QueryError, listing: Listing, notes: Sequence[tuple[View, Note]], run: Run
    ) -> QueryError | DataError:
        for view, note in notes:
            if note.level == "error" and view.said(note) in error.message:
                return DataError(note.text, view.file.name)
        message = error.message.replace(f"{self._path}/", "")
        message = re.sub(rf'memory\.(?:main|{UNLISTED})\.(?:"[^"]*" as )?', "", message)
        if missing := re.search(r'Table with name "?(.*?)"? does not exist', message):
            names = [*run.data, *sorted(listing.table_names[file] for file in listing.tables)]
            more = len(names) - MAX_NAMES_SHOWN
            known = ", ".join(names[:MAX_NAMES_SHOWN]) + (f" and {more:,} more" * (more > 0))
            hint = did_you_mean(missing[1], names) or f" The tables are: {known or 'none'}."
            message = re.sub(r"\nDid you mean .*", "", message).replace("!", f"!{hint}", 1)
        told = (view.said(note) for view, note in notes if note.column and note.level != "error")
        return type(error)("\n".join([message, *told]))
