"""From a table of text cells, `cells`, to typed Parquet: the part that CSV and Excel share."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oxy_nb.config.duckdb import DuckDBConfig, FileSettings
from oxy_nb.data.dataframe import unique_names
from oxy_nb.data.duck.engine import Cursor
from oxy_nb.data.duck.quoting import quoted, text
from oxy_nb.data.schema import Column
from oxy_nb.data.sheets.columns import Reading, Typing, is_data
from oxy_nb.data.sheets.layout import Layout, Row, cell, used
from oxy_nb.data.sheets.sheet import Note, Sheet, counted, setting
from oxy_nb.errors import DataError

MAX_FOOTER_ROWS = 12
_TOTAL_WORDS = (
    "(grand |sub-? ?)?totals?|sum|overall|summe|gesamt(summe|ergebnis)?|insgesamt|zwischensumme"
    "|totaal|totale|totalt|total général|somme|suma|summa|razem|итого|всего|合計|合计|总计|합계"
)
_TOTAL = rf"(?i)({_TOTAL_WORDS}):?"
_LIKE_TOTAL = re.compile(rf"(?i).*(?<!\w)({_TOTAL_WORDS}|all)(?!\w).*")
_REMARK = re.compile(r"(?i)#.*|\w+:\s.*|(generated|exported|printed|end of|page \d)\b.*|```")


@dataclass(frozen=True)
class Job:
    """One file to read, and a scratch database to read it in."""

    cursor: Cursor
    path: Path
    # The name that messages and settings use.
    file: str
    config: DuckDBConfig
    settings: FileSettings
    # New files get names that start with this.
    prefix: str


def trimmed(column: str) -> str:
    # `trim` also takes no-break spaces, but not tabs.
    return f"nullif(trim({column}), '')"


class Grid:
    """`cells` has the columns c0, c1, ..., which hold NULL where a cell is empty."""

    def __init__(self, job: Job, layout: Layout, width: int, delimiter: str) -> None:
        self._job, self._layout, self._width, self._delimiter = job, layout, width, delimiter
        self._cells = [f"c{column}" for column in range(width)]
        self.notes = list(layout.notes)

    def write(self, title: str, parquet: str) -> Sheet:
        count, present = self._survey()
        if not present:
            raise DataError("There is no table in this file.", self._job.file)
        tail = self._tail(count)
        if self._job.settings.footer_rows is None:
            end = self._without_remarks(tail, count)
            readings, end = self._without_totals(present, tail, end)
        else:
            end = self._before_footer(self._job.settings.footer_rows)
            readings = self._typed(present, end)
        selected = ", ".join(f"{reading.sql} as {quoted(reading.name)}" for reading in readings)
        copy = (
            f"copy (select {selected} from {self._rows(end)}) to {text(parquet)} (format parquet)"
        )
        (rows,) = self._job.cursor.execute(copy).fetchall()[0]
        columns = tuple(Column(reading.name, reading.type) for reading in readings)
        if self._job.settings.footer_rows is None:
            self._point_out_totals(readings, end)
        return Sheet(title, parquet, columns, rows, tuple(self.notes))

    def _rows(self, end: int) -> str:
        """The data above row `end`, without blank rows and repeats of the header."""
        kept = f"rowid < {end} and coalesce({', '.join(self._cells)}) is not null"
        names = [(self._cells[column], self._layout.header[column]) for column in self._named()]
        if len(names) > 1 and self._layout.typed and not any(is_data(name) for _, name in names):
            same = (f"{column} is not distinct from {text(name)}" for column, name in names[:8])
            kept += f" and not ({' and '.join(same)})"
        return f"(select *, rowid + 1 as place from cells where {kept})"

    def _named(self) -> list[int]:
        return sorted(column for column in used(self._layout.header) if column < self._width)

    def _survey(self) -> tuple[int, list[int]]:
        """The number of rows, and the columns that have a name or a value."""
        unnamed = sorted(set(range(self._width)) - set(self._named()))
        counts = "".join(f", count(c{column})" for column in unnamed)
        end, *values = self._job.cursor.execute(
            f"select coalesce(max(rowid) + 1, 0){counts} from cells"
        ).fetchall()[0]
        holding = [column for column, count in zip(unnamed, values, strict=True) if count]
        return end, sorted([*self._named(), *holding])

    def _tail(self, count: int) -> dict[int, Row]:
        """The last rows that hold anything, by their place."""
        rows = self._job.cursor.execute(
            f"select rowid, {', '.join(self._cells)} from cells "
            f"where rowid < {count} and coalesce({', '.join(self._cells)}) is not null "
            f"order by rowid desc limit {MAX_FOOTER_ROWS + 1}"
        ).fetchall()
        return {place: [value or "" for value in row] for place, *row in reversed(rows)}

    def _before_footer(self, rows: int) -> int:
        query = f"select place from {self._rows(2**62)} order by place desc limit 1 offset {rows}"
        return next((place for (place,) in self._job.cursor.execute(query).fetchall()), 0)

    def _left_out(self, what: str, row: Row) -> None:
        shown = " | ".join(filter(None, row))[:60]
        fix = setting(self._job.file, "footer_rows: 0")
        self.notes.append(Note(f"{what} at the end, `{shown}`, is left out. To keep it, {fix}"))

    def _without_remarks(self, tail: dict[int, Row], end: int) -> int:
        """Cut the lone texts below the table, such as `Source: finance`."""
        if len(self._layout.filled) < 2:
            return end
        lone: list[int] = []
        for place, row in reversed(tail.items()):
            texts = [value for value in row if value]
            is_detail = len(texts) == 2 < len(self._layout.filled) and texts[0].endswith(":")
            if _LIKE_TOTAL.fullmatch(texts[0]) and len(texts) > 1:
                break
            if not is_detail and (len(texts) > 1 or is_data(texts[0])):
                break
            lone.insert(0, place)
        for place in lone:
            column = min(used(tail[place]))
            value, above = tail[place][column], tail.get(place - 1, ())
            stands_apart = not above or any(re.fullmatch(_TOTAL, other) for other in above)
            is_sentence = column in self._layout.typed and not value.isalnum()
            if stands_apart or is_sentence or _REMARK.fullmatch(value):
                below = counted(len(lone) - lone.index(place), "line")
                self._left_out(f"A footer of {below}", tail[place])
                return place
        return end

    def _without_totals(
        self, present: Sequence[int], tail: dict[int, Row], end: int
    ) -> tuple[list[Reading], int]:
        last = max((place for place in tail if place < end), default=0)
        row = tail.get(last, ())
        words = [value for value in row if value and not is_data(value)]
        is_sparse = bool(self._layout.filled - used(row))
        is_plain = len(words) == 1 and re.fullmatch(_TOTAL, words[0]) is not None
        # A pivot table may repeat its label: `All,All,3`.
        is_labelled = len(set(words)) == 1 and _LIKE_TOTAL.fullmatch(words[0])
        if last and (is_labelled or (not words and is_sparse and not cell(row, min(present)))):
            notes = list(self.notes)
            readings = self._typed(present, last)
            if (is_plain and is_sparse) or self._adds_up(readings, last, everywhere=not is_plain):
                self._left_out("A totals row", row)
                return readings, last
            self.notes = notes
        return self._typed(present, end), end

    def _adds_up(self, readings: Sequence[Reading], last: int, everywhere: bool) -> bool:
        """True if the row at `last` holds the sums of the rows above it."""
        numbers = [reading for reading in readings if reading.is_number]
        if not numbers or last < 2:
            return False
        sums = ", ".join(f"sum({reading.sql})::double" for reading in numbers)
        claims = ", ".join(f"try({reading.sql})::double" for reading in numbers)
        actual = self._job.cursor.execute(f"select {sums} from {self._rows(last)}").fetchall()[0]
        query = f"select {claims} from cells where rowid = {last}"
        claimed = self._job.cursor.execute(query).fetchall()[0]
        # The cells may be rounded, and their total not.
        equal = [
            math.isclose(one, other, rel_tol=1e-4, abs_tol=0.02)
            for one, other in zip(actual, claimed, strict=True)
            if one and other
        ]
        return bool(equal) and (all(equal) if everywhere else any(equal))

    def _typed(self, present: Sequence[int], end: int) -> list[Reading]:
        header, sample = self._layout.header, self._layout.sample[:end]
        names = [re.sub(r"\s+", " ", cell(header, c)) or f"column{c}" for c in present]
        readings = [
            Reading(name, f"c{column}", [cell(row, column) for row in sample])
            for name, column in zip(unique_names(names, fold=True), present, strict=True)
        ]
        job = self._job
        typing = Typing(job.cursor, self._rows(end), job.file, job.settings, self._delimiter)
        typing.apply(readings)
        self.notes += typing.notes
        return readings

    def _leading_total(self, label: str, number: str, end: int) -> str:
        """SQL for the label of the first row, if that row is the sum of the others."""
        query = (
            f"select min(place), count(*), first({number} order by place)::double, "
            f"sum({number}::double) from {self._rows(end)}"
        )
        place, count, first, total = self._job.cursor.execute(query).fetchall()[0]
        is_total = count > 3 and first and math.isclose(2 * first, total, abs_tol=0.02)
        return f"if(place = {place}, coalesce({label}, ''), null)" if is_total else "null"

    def _point_out_totals(self, readings: Sequence[Reading], end: int) -> None:
        """Subtotals among the data cannot be told from a category, so they stay."""
        labels = [reading.source for reading in readings[:4] if reading.type == "VARCHAR"]
        numbers = [reading.sql for reading in readings if reading.is_number]
        if not labels or not numbers:
            return
        pattern = text(rf"{_TOTAL}|.* (sub-?)?totals?|(grand |sub-? ?)?totals?[ :].*")
        found = [f"if(regexp_full_match({label}, {pattern}), {label}, null)" for label in labels]
        # Whatever its label, a first row that is as much as all the others is their total.
        found += [self._leading_total(labels[0], numbers[-1], end)]
        query = (
            f"select count(*), min(place), arg_min(label, place) from (select place, "
            f"coalesce({', '.join(found)}) as label from {self._rows(end)}) where label is not null"
        )
        count, place, label = self._job.cursor.execute(query).fetchall()[0]
        if count:
            self.notes.append(
                Note(
                    f"{counted(count, 'row')} may hold totals, such as `{label}` in data row "
                    f"{place:,}, which a sum would count twice. Filter them out; or, if they are "
                    f"data, {setting(self._job.file, 'footer_rows: 0')}"
                )
            )
