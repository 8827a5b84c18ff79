"""The view through which SQL reads one sheet of a data file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from oxy_nb.data.duck.catalog import simple_table
from oxy_nb.data.duck.listing import DataFile, Listing, slug
from oxy_nb.data.duck.quoting import exact_path, quoted, text
from oxy_nb.data.schema import Table
from oxy_nb.data.sheets.sheet import Note, Sheet
from oxy_nb.data.tokens import tokenize
from oxy_nb.errors import located

# The schema of the views that no listing of tables should show.
UNLISTED = "unlisted"


@dataclass(frozen=True)
class View:
    name: str
    file: DataFile
    sheet: Sheet
    is_listed: bool

    @property
    def sql_name(self) -> str:
        return f"memory.{'main' if self.is_listed else UNLISTED}.{quoted(self.name)}"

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


def views_of(listing: Listing, file: DataFile, sheets: Sequence[Sheet]) -> list[View]:
    is_listed = file in listing.table_names and not listing.is_shadowed(file)
    name = listing.table_names[file] if is_listed else file.name
    if len(sheets) == 1:
        return [View(name, file, sheets[0], is_listed)]
    views: dict[str, View] = {}
    for sheet in sheets:
        own = f"{name}_{slug(sheet.title)}"
        if own in views or listing.named(own):
            own = f"{file.name}/{sheet.title}"
        views[own] = View(own, file, sheet, is_listed)
    return list(views.values())


def notes_for(sql: str, views: Sequence[View]) -> list[tuple[View, Note]]:
    """The notes on the tables, and on the columns that the query may use."""
    notes = [(view, note) for view in views for note in view.sheet.notes]
    if not notes:
        return notes
    tokens = tokenize(sql, "duckdb")
    words = {"", *(token.text.lower() for token in tokens)}
    takes_all = "select" not in words or any(
        token.key == "columns"
        or (token.key == "*" and tokens.at(index - 1).key in ("select", "distinct", ",", "."))
        for index, token in enumerate(tokens)
    )
    return [
        (view, note)
        for view, note in notes
        if takes_all or note.level == "error" or (note.column or "").lower() in words
    ]
