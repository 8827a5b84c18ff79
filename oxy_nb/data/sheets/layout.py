"""Where the table is among a file's first rows: below a title, a blank row or export details."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from oxy_nb.config.duckdb import FileSettings
from oxy_nb.data.sheets.columns import is_data, is_missing
from oxy_nb.data.sheets.dates import is_moment
from oxy_nb.data.sheets.sheet import Note, setting

Row = Sequence[str]

SAMPLE_ROWS = 200
_YEAR = re.compile(r"(19|20)\d\d")
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d\s]{1,10}")


@dataclass(frozen=True)
class Layout:
    # Empty if there is none.
    header: Row
    # How many rows stand above the data.
    skipped: int
    sample: Sequence[Row]
    # The columns that most rows fill, and those that mostly hold numbers or dates.
    filled: frozenset[int]
    typed: frozenset[int]
    notes: tuple[Note, ...]


def cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def used(row: Row) -> set[int]:
    return {column for column, value in enumerate(row) if value}


def find_layout(head: Sequence[Row], file: str, settings: FileSettings) -> Layout:
    rows = [[unicodedata.normalize("NFC", value).strip() for value in row] for row in head]
    filled, typed = _column_kinds(rows)
    notes = []
    if settings.header_row is None:
        top = _top(rows, filled, typed)
        has_header = _is_header(rows[top], rows[top + 1 :], typed)
        if not has_header:
            fix = setting(file, f"header_row: {top + 1}")
            fact = "No header was found, so the columns are named column0, column1 and so on"
            notes.append(Note(f"{fact}. If row {top + 1} is the header, {fix}"))
        if any(len(used(row)) > 1 for row in rows[:top]):
            fact = f"The table starts in row {top + 1}, and the rows above it are left out"
            notes.append(Note(f"{fact}. If that is wrong, {setting(file, 'header_row: 1')}"))
    else:
        top, has_header = max(settings.header_row - 1, 0), settings.header_row > 0
    header = rows[top] if has_header and top < len(rows) else []
    skipped = top + has_header
    if settings.header_row is None and header and _is_units(rows[skipped:], typed):
        fix = setting(file, f"header_row: {top + 1}")
        fact = f"Row {skipped + 1} seems to hold units or more names, and is left out"
        notes.append(Note(f"{fact}. To keep it, {fix}"))
        skipped += 1
    return Layout(header, skipped, rows[skipped:], filled, typed, tuple(notes))


def _column_kinds(rows: Sequence[Row]) -> tuple[frozenset[int], frozenset[int]]:
    # The fuller rows are the table, whatever stands around it.
    widest = sorted(len(used(row)) for row in rows)[-2:][0]
    body = [row for row in rows if used(row) and 2 * len(used(row)) > widest][-30:]
    filled, typed = set(), set()
    for column in range(max(map(len, body), default=0)):
        values = [cell(row, column) for row in body]
        if 2 * sum(map(bool, values)) > len(values):
            filled.add(column)
        known = [value for value in values if not is_missing(value)]
        # The header is among them.
        if 2 * sum(map(is_data, known)) >= max(len(known) - 1, 1):
            typed.add(column)
    return frozenset(filled), frozenset(typed)


def _top(rows: Sequence[Row], filled: frozenset[int], typed: frozenset[int]) -> int:
    """The first row that is as wide as the table, unless a better header follows it closely."""
    # pandas leaves the name of its index empty.
    needed = (filled - {0}) or filled
    wide = [i for i, row in enumerate(rows) if 2 * len(used(row) & needed) > len(needed)]
    if not wide:
        return next((index for index, row in enumerate(rows) if used(row)), 0)
    top = wide[0]
    for index in wide[1:12]:
        row, is_apart = rows[index], not used(rows[index - 1])
        is_names = used(row) >= needed and all(map(_is_name, filter(None, row)))
        is_preamble = (
            _is_detail(rows[top])
            or len(used(row)) > len(used(rows[top]))
            or (is_apart and any(map(is_data, rows[top])))
        )
        if is_names and is_preamble and not _is_detail(row) and (typed or is_apart):
            return index
        if not is_preamble and not any(map(is_data, rows[top])):
            break
    return top


def _is_name(value: str) -> bool:
    return not is_data(value) and not is_missing(value)


def _is_detail(row: Row) -> bool:
    """True for `Exported:, Monday` and for a comment."""
    return re.match(r"[\w ]+:( |$)|# ", cell(row, 0)) is not None


def _is_header(row: Row, below: Sequence[Row], typed: frozenset[int]) -> bool:
    data = [column for column, value in enumerate(row) if is_data(value)]
    if not data or any(_is_name(cell(row, c)) for c in typed):
        return True
    # Years, months or a count, `region,2023,2024`, over values that are something else.
    values = [row[column] for column in data]
    under = [cell(other, column) for other in below for column in data if cell(other, column)]
    if len(values) > 1 and all(map(_YEAR.fullmatch, values)):
        return sorted(set(values)) in (values, values[::-1])
    for is_label in _YEAR.fullmatch, is_moment:
        if all(map(is_label, values)) and len(set(values)) == len(values):
            return 2 * sum(map(bool, map(is_label, under))) <= len(under)
    counts = len(values) > 2 or values == ["0", "1"]
    return counts and all(a.isdecimal() and b == str(int(a) + 1) for a, b in pairwise(values))


def _is_units(rows: Sequence[Row], typed: frozenset[int]) -> bool:
    if len(rows) < 2 or not typed:
        return False
    labels = {column: value for column, value in enumerate(rows[0]) if not is_missing(value)}
    is_words = all(_UNIT.fullmatch(value) and not is_data(value) for value in labels.values())
    over_text = [value for column, value in labels.items() if column not in typed]
    is_alone = len(labels) == len(rows[0]) == 1
    return (
        is_words
        and not is_alone
        and bool(labels.keys() & typed)
        and all(value.startswith(("(", "[")) for value in over_text)
    )
