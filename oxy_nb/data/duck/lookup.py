"""Finds the files behind the names in a query, and points the query at their views."""

from __future__ import annotations

import re

from oxy_nb.config.section import did_you_mean
from oxy_nb.data.duck.listing import KINDS, DataFile, Listing, slug, suffix_of
from oxy_nb.data.duck.quoting import exact_path, quoted
from oxy_nb.data.duck.references import Reference, references
from oxy_nb.data.duck.views import View, views_of
from oxy_nb.data.sheets.loader import Loader
from oxy_nb.errors import QueryError, UnsafeQuery, located
from oxy_nb.run import Run


class Lookup:
    """For one query. It gathers the `views` and the `paths` that the query needs."""

    def __init__(self, listing: Listing, loader: Loader, run: Run) -> None:
        self._listing, self._loader, self._run = listing, loader, run
        self.views: list[View] = []
        self.paths: list[str] = []
        # Names that are no file's: frames, CTEs and mistakes.
        self.others: list[str] = []

    def rewritten(self, sql: str) -> str:
        for found in reversed(references(sql).found):
            if (replacement := self._replacement(found)) is not None:
                sql = sql[: found.start] + replacement + sql[found.end :]
        return sql

    def named(self, name: str) -> list[View]:
        """The view with this name or path, or those of a glob."""
        file = self._listing.named(name) or self._listing.named(_unqualified(name))
        files = [file] if file else self._listing.bounds.matching(name) if suffix_of(name) else []
        if not files:
            return self.sheets_named(_unqualified(name))
        return [self._main_view(file) for file in files]

    def sheets_named(self, name: str) -> list[View]:
        """`book_sheet`, or `book.xlsx/Sheet`."""
        path, _, title = name.rpartition("/")
        if KINDS.get(suffix_of(path) or "") == "excel":
            views = [view for book in self._files_at(path) for view in self._views(book)]
            return [view for view in views if view.sheet.title.lower() == title.lower()]
        listing, wanted = self._listing, slug(name)
        books = [b for b in listing.workbooks if wanted.startswith(f"{listing.table_names[b]}_")]
        return [
            view
            for book, sheets in zip(books, self._loader.outcomes(books, self._run), strict=True)
            if isinstance(sheets, list)
            for view in views_of(listing, book, sheets)
            if wanted == f"{listing.table_names[book]}_{slug(view.sheet.title)}"
        ][:1]

    def _replacement(self, found: Reference) -> str | None:
        first = found.names[0]
        if found.raw or _is_parquet_glob(found.names):
            files = [file for name in found.names for file in self._files_at(name)]
            self.paths += [file.path for file in files]
            listed = ", ".join(exact_path(file.path) for file in files)
            if found.raw:
                return f"[{listed}]" if len(files) > 1 else listed
            return f"read_parquet([{listed}], union_by_name = true)"
        views = [view for name in found.names for view in self._required(name, found.is_file)]
        self.views += views
        if not views:
            self.others.append(first)
            return None
        if (
            not found.is_file
            and views[0].is_listed
            and views[0].name == _unqualified(first).lower()
        ):
            return None
        union = " union all by name ".join(f"from {view.sql_name}" for view in views)
        source = views[0].sql_name if len(views) == 1 else f"({union})"
        # DuckDB lets a query call a file by its stem.
        alias = first.rpartition("/")[2].partition(".")[0] if suffix_of(first) else first
        return f"{source} as {quoted(_unqualified(alias) or 't')}" if found.takes_alias else source

    def _required(self, name: str, is_file: bool) -> list[View]:
        views = self.named(name)
        if not views and (is_file or suffix_of(name) or "/" in name):
            return [self._main_view(file) for file in self._files_at(name)]
        return views

    def _files_at(self, path: str) -> list[DataFile]:
        file = self._listing.named(path) if suffix_of(path) else None
        if files := [file] if file else self._listing.bounds.matching(path):
            return files
        hint = did_you_mean(path.rpartition("/")[2], (file.name for file in self._listing.files))
        is_inside = suffix_of(path) and not re.match(r"[~/\\.]|\w+:", path)
        raise (QueryError if is_inside else UnsafeQuery)(
            f"`{path}` is none of this database's data files, and a query can read no other.{hint}"
        )

    def _views(self, file: DataFile) -> list[View]:
        return views_of(self._listing, file, self._loader.sheets(file, self._run))

    def _main_view(self, file: DataFile) -> View:
        views = self._views(file)
        # A cover sheet has one column of remarks.
        main = next((view for view in views if len(view.sheet.columns) > 1), views[0])
        if others := ", ".join(view.name for view in views if view is not main):
            fact = f"Only the sheet `{main.sheet.title}` was read. The others are the tables"
            self._run.warn(located(f"{fact} {others}.", file.name))
        return main


def _unqualified(name: str) -> str:
    return re.sub(r"(?i)^(memory\.)?(main\.)?", "", name)


def _is_parquet_glob(names: tuple[str, ...]) -> bool:
    """Many Parquet files are read as one, with their partitions, as DuckDB would."""
    is_many = len(names) > 1 or "*" in names[0]
    return is_many and all(name.lower().endswith(".parquet") for name in names)
