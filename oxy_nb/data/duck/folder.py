"""A folder of data files. Each becomes a view when a query first names it."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from oxy_nb.config.duckdb import DuckDBConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.section import did_you_mean
from oxy_nb.config.storage import stamp
from oxy_nb.data.duck.catalog import simple_table
from oxy_nb.data.duck.engine import Cursor, Engine, Settings
from oxy_nb.data.duck.listing import Bounds, DataFile, Listing, slug, suffix_of
from oxy_nb.data.duck.quoting import exact_path, quoted, text
from oxy_nb.data.duck.references import Reference, references
from oxy_nb.data.schema import Table
from oxy_nb.data.sheets.loader import Loader
from oxy_nb.data.sheets.sheet import Note, Sheet
from oxy_nb.data.tokens import tokenize
from oxy_nb.errors import DataError, QueryError, UnsafeQuery, located
from oxy_nb.run import Run

MAX_NAMES_SHOWN = 20
# The schema of the views that no listing of tables should show.
_UNLISTED = "unlisted"


@dataclass(frozen=True)
class _View:
    name: str
    file: DataFile
    sheet: Sheet
    is_listed: bool = True

    @property
    def sql_name(self) -> str:
        return f"memory.{'main' if self.is_listed else _UNLISTED}.{quoted(self.name)}"

    @property
    def table(self) -> Table:
        return simple_table(self.name, self.sheet.columns, self.sheet.rows)

    def said(self, note: Note) -> str:
        title = f"/{self.sheet.title}" if self.sheet.title else ""
        return located(note.text, self.file.name + title)

    def definition(self) -> str:
        types = {column.name: column.type for column in self.sheet.columns}
        # DuckDB computes only the columns that a query uses, so only those can fail.
        failing = ", ".join(
            f"error({text(self.said(note))})::{types[note.column]} as {quoted(note.column)}"
            for note in self.sheet.notes
            if note.level == "error" and note.column
        )
        return (
            f"create or replace view {self.sql_name} as select * "
            + (f"replace ({failing}) " if failing else "")
            + f"from read_parquet({exact_path(self.sheet.parquet)}, hive_partitioning = false)"
        )


class Folder:
    def __init__(self, path: Path, config: DuckDBConfig, files: ProjectFiles) -> None:
        self._path, self._config, self._files = path, config, files
        self._loader = Loader(config, files)
        self._lock = threading.RLock()
        self._listed: tuple[Hashable, Listing] | None = None
        self._engine: Engine | None = None
        self._defined: dict[str, _View] = {}
        self._tables: tuple[object, tuple[Table, ...]] = (None, ())

    def version(self) -> Hashable:
        return tuple((file.name, stamp(file.path)) for file in self._listing().files)

    def tables(self, run: Run) -> tuple[Table, ...]:
        listing = self._listing()
        files = [file for file in listing.files if not listing.is_shadowed(file)]
        outcomes = self._loader.outcomes(files, run)
        run.warn(*(str(outcome) for outcome in outcomes if isinstance(outcome, DataError)))
        if self._tables[0] != (files, outcomes):
            views = [
                view
                for file, outcome in zip(files, outcomes, strict=True)
                if isinstance(outcome, list)
                for view in _views(listing, file, outcome)
            ]
            tables = tuple(view.table for view in sorted(views, key=lambda view: view.name))
            is_same = tables == self._tables[1]
            self._tables = (files, outcomes), self._tables[1] if is_same else tables
        return self._tables[1]

    def tables_in(self, sql: str, run: Run) -> Sequence[Table]:
        listing = self._listing()
        names = {name for found in references(sql).found for name in found.names}
        views = [view for name in names for view in self._views_named(listing, name, run)]
        return [view.table for view in views]

    def has_table(self, name: str, run: Run) -> bool:
        listing = self._listing()
        return bool(listing.named(name) or self._sheets_named(listing, name, run))

    @contextmanager
    def session(self, sql: str, run: Run) -> Iterator[tuple[Cursor, str]]:
        listing, found = self._listing(), references(sql)
        views: list[_View] = []
        paths: list[str] = []
        prepared = sql
        for reference in reversed(found.found):
            if (rewritten := self._resolve(listing, reference, views, paths, run)) is not None:
                prepared = prepared[: reference.start] + rewritten + prepared[reference.end :]
        notes = _notes_for(sql, views)
        run.warn(*(view.said(note) for view, note in notes if note.level == "warning"))
        if found.lists_tables:
            for table in self.tables(run):
                views += self._views_named(listing, table.name, run)
        try:
            with self._prepared(listing, views, paths).cursor() as cursor:
                yield cursor, prepared
        except QueryError as error:
            raise self._explained(error, listing, notes) from None

    def close(self) -> None:
        with self._lock:
            self._engine = None
            self._loader.close()

    def _listing(self) -> Listing:
        try:
            with os.scandir(self._path) as entries:
                names = {entry.name: entry.inode() for entry in entries}
        except OSError as error:
            fact = f"The folder of the database `{self._config.name}` cannot be read"
            message = f"{fact}: {error.strerror}. Check its `dataset` in config.yml."
            raise DataError(message, self._config.dataset or self._config.path) from None
        with self._lock:
            version = names, self._files.config
            if self._listed is None or self._listed[0] != version:
                self._bounds = Bounds(self._path, self._files)
                had_files = self._listed is not None
                self._listed, self._engine = (version, Listing(self._bounds.listed(names))), None
                if had_files:
                    self._loader.sweep()
            return self._listed[1]

    def _resolve(
        self, listing: Listing, found: Reference, views: list[_View], paths: list[str], run: Run
    ) -> str | None:
        """What to write in place of a reference, if anything. Adds what it needs to the lists."""
        first = found.names[0]
        if found.raw or _is_parquet_glob(found.names):
            files = [file for name in found.names for file in self._files_at(listing, name)]
            paths += [file.path for file in files]
            listed = f"[{', '.join(exact_path(file.path) for file in files)}]"
            if found.raw:
                return listed if len(files) > 1 else exact_path(files[0].path)
            return f"read_parquet({listed}, union_by_name = true)"
        named = [view for name in found.names for view in self._views_named(listing, name, run)]
        if not named and (found.is_file or suffix_of(first)):
            self._files_at(listing, first)
        views += named
        if not named or (named[0].name.lower() == first.lower() and named[0].is_listed):
            return None if not found.is_file else named[0].sql_name
        union = " union all by name ".join(f"from {view.sql_name}" for view in named)
        source = named[0].sql_name if len(named) == 1 else f"({union})"
        if not found.takes_alias:
            return source
        # DuckDB lets a query call a file by its stem.
        alias = first.rpartition("/")[2].partition(".")[0] if suffix_of(first) else first
        return f"{source} as {quoted(alias.removeprefix('main.') or named[0].name)}"

    def _files_at(self, listing: Listing, path: str) -> list[DataFile]:
        file = listing.named(path) if suffix_of(path) else None
        if files := [file] if file else self._bounds.matching(path):
            return files
        hint = did_you_mean(path.rpartition("/")[2], (file.name for file in listing.files))
        is_inside = suffix_of(path) and not re.match(r"[~/\\.]|\w+:", path)
        raise (QueryError if is_inside else UnsafeQuery)(
            f"`{path}` is none of the data files of the database `{self._config.name}`, "
            f"and a query can read nothing else.{hint}"
        )

    def _views_named(self, listing: Listing, name: str, run: Run) -> list[_View]:
        name = re.sub(r"(?i)^(memory\.)?main\.(?!\w+$(?<=csv))", "", name)
        file = listing.named(name)
        files = [file] if file else self._bounds.matching(name) if suffix_of(name) else []
        if not files:
            return self._sheets_named(listing, name, run)
        self._loader.outcomes(files, run)
        views = [_views(listing, file, self._loader.sheets(file, run)) for file in files]
        for first, *others in views:
            if others:
                names = ", ".join(view.name for view in others)
                fact = f"This is only the first sheet, {first.name}. The others are {names}."
                run.warn(located(fact, first.file.name))
        return [first for first, *_ in views]

    def _sheets_named(self, listing: Listing, name: str, run: Run) -> list[_View]:
        """`book_sheet`, or `book.xlsx/Sheet`."""
        path, _, title = name.rpartition("/")
        if path and (suffix_of(path) or "").startswith(".xl"):
            books = self._files_at(listing, path)
        else:
            books = [b for b in listing.workbooks if slug(name).startswith(listing.table_names[b])]
        return [
            view
            for book, sheets in zip(books, self._loader.outcomes(books, run), strict=True)
            if isinstance(sheets, list)
            for view in _views(listing, book, sheets)
            if (view.sheet.title.lower() == title.lower()
            and path)
            or name.lower() in (view.name, f"{slug(book.stem)}_{slug(view.sheet.title)}")
        ]

    def _prepared(self, listing: Listing, views: Sequence[_View], paths: Sequence[str]) -> Engine:
        settings = Settings.of(self._files.defaults)
        needed = {*paths, *(view.file.path for view in views)}
        with self._lock:
            engine = self._engine
            if engine is None or engine.settings != settings or not needed <= engine.paths:
                needed.update(engine.paths if engine else (file.path for file in listing.files))
                engine = Engine(settings).confined(needed, [str(self._loader.cache.folder)])
                engine.connection.execute(f"create schema {_UNLISTED}")
                self._engine, self._defined = engine, {}
            for view in views:
                if self._defined.get(view.sql_name) != view:
                    engine.connection.execute(view.definition())
                    self._defined[view.sql_name] = view
            return engine

    def _explained(
        self, error: QueryError, listing: Listing, notes: Sequence[tuple[_View, Note]]
    ) -> QueryError | DataError:
        for view, note in notes:
            if note.level == "error" and view.said(note) in error.message:
                return DataError(note.text, view.file.name)
        message = error.message.replace(f"{self._path}/", "")
        message = re.sub(rf'memory\.(?:main|{_UNLISTED})\.(?:"[^"]*" as )?', "", message)
        if missing := re.search(r'Table with name "?(.*?)"? does not exist', message):
            names = sorted(listing.table_names.values())
            more = len(names) - MAX_NAMES_SHOWN
            known = ", ".join(names[:MAX_NAMES_SHOWN]) + (f" and {more:,} more" * (more > 0))
            hint = did_you_mean(missing[1], names) or f" The folder holds: {known or 'no table'}."
            message = re.sub(r"\nDid you mean .*", "", message).replace("!", f"!{hint}", 1)
        told = (view.said(note) for view, note in notes if note.column and note.level != "error")
        return type(error)("\n".join([message, *told]))


def _views(listing: Listing, file: DataFile, sheets: Sequence[Sheet]) -> list[_View]:
    is_listed = file in listing.table_names and not listing.is_shadowed(file)
    name = listing.table_names[file] if is_listed else file.name
    if len(sheets) == 1:
        return [_View(name, file, sheets[0], is_listed)]
    views: dict[str, _View] = {}
    for sheet in sheets:
        own = f"{name}_{slug(sheet.title)}"
        if own in views or listing.named(own):
            own = f"{file.name}/{sheet.title}"
        views[own] = _View(own, file, sheet, is_listed)
    return list(views.values())


def _is_parquet_glob(names: Sequence[str]) -> bool:
    """Many Parquet files are read as one, with their partitions, as DuckDB would."""
    is_many = len(names) > 1 or "*" in names[0]
    return is_many and all(name.lower().endswith(".parquet") for name in names)


def _notes_for(sql: str, views: Sequence[_View]) -> list[tuple[_View, Note]]:
    """The notes on the tables, and on the columns that the query may use."""
    notes = [(view, note) for view in views for note in view.sheet.notes]
    if not notes:
        return notes
    tokens = tokenize(sql, "duckdb")
    words = {token.text.lower() for token in tokens}
    takes_all = "select" not in words or any(
        token.key == "*" and tokens.at(index - 1).key in ("select", "distinct", ",", ".")
        for index, token in enumerate(tokens)
    )
    return [
        (view, note)
        for view, note in notes
        if takes_all or note.level == "error" or (note.column or "").lower() in {"", *words}
    ]
