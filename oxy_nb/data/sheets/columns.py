"""Gives each column of text the type that all of its values support."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from oxy_nb.config.duckdb import FileSettings
from oxy_nb.data.duck.engine import Cursor
from oxy_nb.data.duck.quoting import text
from oxy_nb.data.sheets.dates import Moments, is_moment
from oxy_nb.data.sheets.numbers import NIL, Numbers, is_number
from oxy_nb.data.sheets.sheet import Note, counted, setting

# These mean "no value" among numbers and dates. Among words, `NA` is Namibia.
_QUIETLY_MISSING = {"null", "none", "na", "nan", "nat", "<na>", "\\n", "-", "–", "—", "."}
_MISSING = re.compile(r"n/a|n\.a\.|#(n/a|nv|null!|div/[09]!|value!|ref!|name\?|num!|wert!)", re.I)
_BOOLEANS = {"true": True, "false": False, "wahr": True, "falsch": False}
# Matching these is ten times faster than working out their shapes.
_USUAL_SHAPES = {
    r"-?(0|[1-9][0-9]{0,14})": "9",
    r"-?(0|[1-9][0-9]{0,12})\.[0-9]{1,2}": "9.99",
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}": "9999-99-99",
    r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}": "9999-99-99 99:99:99",
}
_WITH_UNIT = re.compile(r"-?[\d.,]+ ?[^\d\s]{1,8}")
_DATE_NAME = re.compile(r"date|datum|day$|_at$|_on$", re.IGNORECASE)
# A spreadsheet's numbers for the days from 1982 to 2064.
_SERIAL_DAY = re.compile(r"[345]\d{4}(\.\d+)?")
# A reading that puts a date further ahead than this is not believed.
_YEARS_AHEAD = 3
# Each takes megabytes, and a file may have thousands of columns.
_AGGREGATES_AT_ONCE = 32


def is_missing(value: str) -> bool:
    is_marker = _MISSING.fullmatch(value) or NIL.fullmatch(value)
    return not value or value.lower() in _QUIETLY_MISSING or bool(is_marker)


def is_data(value: str) -> bool:
    """True for a value that is no word: a number, a date or a truth value."""
    return is_number(value) or is_moment(value) or value.lower() in _BOOLEANS


@dataclass
class Reading:
    """One column: its text as `source`, and its final value as `sql`."""

    name: str
    source: str
    sample: Sequence[str]
    # JSON has numbers of its own, so that its strings can only be dates.
    only_dates: bool = False
    type: str = "VARCHAR"
    sql: str = ""
    shapes: Counter[str] = field(default_factory=Counter)
    missing: Counter[str] = field(default_factory=Counter)

    @property
    def shape(self) -> str:
        """SQL for the text with its digits made 9, so that millions of values give a few shapes.

        A zero stays where it matters: near the start, and as the last digit.
        """
        value = self.source
        middle = f"translate({value}[4:-2], '012345678', '999999999')"
        start, end = (f"translate({value}[{at}], '12345678', '99999999')" for at in (":3", "-1"))
        shape = f"({start} || {middle} || if(length({value}) > 3, {end}, ''))"
        for pattern, usual in _USUAL_SHAPES.items():
            if any(re.fullmatch(pattern, seen) for seen in self.sample[:20]):
                shape = f"if(regexp_full_match({value}, '{pattern}'), '{usual}', {shape})"
        return shape

    @property
    def value(self) -> str:
        """SQL for the text, with NULL for all that stands for no value, and 0 for `$ -`."""
        if not self.missing:
            return self.source
        # Of these shapes only that of `#DIV/0!` has a digit.
        meant = {found: "'0'" if NIL.fullmatch(found) else "null" for found in self.missing}
        cases = (f"when {text(found.replace('9', '0'))} then {meant[found]}" for found in meant)
        return f"(case {self.source} {' '.join(cases)} else {self.source} end)"

    @property
    def is_number(self) -> bool:
        return self.type.startswith(("BIGINT", "DOUBLE", "DECIMAL"))


class Typing:
    """Types the columns of `rows` together, as one column is evidence for another."""

    def __init__(
        self, cursor: Cursor, rows: str, file: str, settings: FileSettings, delimiter: str
    ) -> None:
        self._cursor, self._rows, self._file = cursor, rows, file
        self._settings, self._delimiter = settings, delimiter
        self.notes: list[Note] = []

    def apply(self, readings: Sequence[Reading]) -> None:
        for reading in readings:
            # Text that looks the same must compare equal, from a Mac or a web page too.
            reading.sql = f"replace(nfc_normalize({reading.source}), chr(160), ' ')"
            if any(re.fullmatch('=".*"', value) for value in reading.sample):
                # This is how exports keep a spreadsheet from dropping leading zeros.
                reading.sql = f"""regexp_replace({reading.sql}, '^="(.*)"$', '\\1')"""
        as_text = {name.lower() for name in self._settings.text}
        open_ = [r for r in readings if r.name.lower() not in as_text and self._may_be_data(r)]
        self._count_shapes(open_)
        numbers, moments = [], []
        for reading in (reading for reading in open_ if reading.shapes):
            if when := Moments.of(reading.shapes):
                moments.append((reading, when))
            elif reading.only_dates:
                self._note(reading, "is text, as its values are in quotes. Cast it.", "hint")
            elif all(shape.lower() in _BOOLEANS for shape in reading.shapes):
                true = ", ".join(text(word) for word, truth in _BOOLEANS.items() if truth)
                self._set(reading, "BOOLEAN", f"lower({reading.value}) in ({true})")
            elif found := Numbers.of(reading.shapes):
                numbers.append((reading, found))
            else:
                self._explain_text(reading)
        self._read_numbers(numbers)
        self._read_moments(moments)

    def _select(self, expressions: Sequence[str]) -> list[Any]:
        values: list[Any] = []
        for start in range(0, len(expressions), _AGGREGATES_AT_ONCE):
            selected = ", ".join(expressions[start : start + _AGGREGATES_AT_ONCE])
            values += self._cursor.execute(f"select {selected} from {self._rows}").fetchall()[0]
        return values

    def _example(self, reading: Reading, condition: str) -> str:
        query = f"select {reading.source}, place from {self._rows} where {condition} limit 1"
        value, place = self._cursor.execute(query).fetchall()[0]
        return f"`{value[:40]}` in data row {place:,}"

    def _with_shape(self, reading: Reading, wanted: str) -> str:
        return self._example(reading, f"{reading.shape} = {text(wanted)}")

    def _note(
        self, reading: Reading, fact: str, level: Literal["hint", "warning", "error"] = "warning"
    ) -> None:
        self.notes.append(Note(f"The column `{reading.name}` {fact}", reading.name, level))

    def _may_be_data(self, reading: Reading) -> bool:
        values = [value for value in reading.sample if not is_missing(value)]
        if 2 * sum(map(is_data, values)) >= len(values):
            return True
        if all(map(_WITH_UNIT.fullmatch, values)):
            fact = f"is text, as its numbers have units, such as `{values[0]}`. Remove the units."
            self._note(reading, fact, "hint")
        return False

    def _count_shapes(self, readings: Sequence[Reading]) -> None:
        counts = self._select([f"histogram({reading.shape})" for reading in readings])
        for reading, count in zip(readings, counts, strict=True):
            for found, times in (count or {}).items():
                (reading.missing if is_missing(found) else reading.shapes)[found] = times

    def _set(self, reading: Reading, kind: str, sql: str) -> None:
        reading.type, reading.sql = kind, sql
        if loud := [found for found in reading.missing if _MISSING.fullmatch(found)]:
            cells = counted(sum(reading.missing[found] for found in loud), "cell")
            example = self._with_shape(reading, loud[0])
            self._note(reading, f"has {cells} with no value, read as NULL: {example}.")

    def _explain_text(self, reading: Reading) -> None:
        """Numbers or dates that stay text sort as words, so the user is told what stood out."""
        if any(re.match(r"0\d|\+\d", found) and not is_moment(found) for found in reading.shapes):
            return
        usual = max((is_number, is_moment), key=lambda test: sum(map(test, reading.sample)))
        odd = [found for found in reading.shapes if not usual(found)]
        if not odd and (first := Numbers.of([min(reading.shapes, key=len)])):
            odd = [found for found in reading.shapes if not Numbers.of([first.found[0][0], found])]
        if odd and 2 * sum(reading.shapes[found] for found in odd) <= reading.shapes.total():
            self._stays_text(reading, self._with_shape(reading, odd[0]))

    def _stays_text(self, reading: Reading, example: str) -> None:
        fix = setting(self._file, f'text: ["{reading.name}"]')
        fact = f"is read as text, because {example} is unlike its other values"
        self._note(reading, f"{fact}. Correct that cell, or {fix}")

    def _read_numbers(self, columns: Sequence[tuple[Reading, Numbers]]) -> None:
        evidence = {mark for _, found in columns if len(found.marks) == 1 for mark in found.marks}
        known = self._settings.decimal or (min(evidence) if len(evidence) == 1 else None)
        for reading, found in columns:
            if len(found.marks) == 1 or not found.separators:
                mark = max(found.marks)
            else:
                mark = known or self._assumed_mark(reading, found)
            self._set(reading, found.type(mark), found.cast(reading.value, mark))
            if "%" in found.units:
                self._note(reading, "holds percentages, which are read as fractions: 5% is 0.05.")
            values = [value for value in reading.sample if value]
            if _DATE_NAME.search(reading.name) and all(map(_SERIAL_DAY.fullmatch, values or "x")):
                self._note(
                    reading,
                    f"seems to hold a spreadsheet's serial numbers for dates, such as {values[0]}. "
                    "Save it formatted as dates, or add it to `date '1899-12-30'`.",
                )

    def _assumed_mark(self, reading: Reading, found: Numbers) -> str:
        """The decimal mark of a column such as `12.000`, where no value in the file settles it."""
        usual = {",": ".", ";": ","}.get(self._delimiter)
        sign, is_grouped = max(found.separators), found.has_round_thousands
        if usual == sign == "." and not is_grouped:
            return "."
        example = self._example(reading, f"contains({reading.source}, '{sign}')")
        other = "," if sign == "." else "."
        if len(found.separators) > 1:
            mark = None
        elif is_grouped:
            mark = None if usual == sign else other
        else:
            # Commas part fields where the mark is a point, and semicolons where it is a comma.
            mark = usual if sign == "," else None if usual else "."
        if mark is None:
            fix = setting(self._file, 'decimal: "."', 'decimal: ","')
            fact = f"is ambiguous: in {example}, `{sign}` may mark decimals or thousands"
            self._note(reading, f"{fact}. Say which is the decimal mark: {fix}", "error")
        else:
            fix = setting(self._file, f'decimal: "{"," if mark == "." else "."}"')
            meaning = "decimals" if mark == sign else "thousands"
            fact = f"has {example}, where `{sign}` is taken to mark {meaning}"
            self._note(reading, f"{fact}. If that is wrong, {fix}")
        return mark or "."

    def _read_moments(self, columns: Sequence[tuple[Reading, Moments]]) -> None:
        fitting = [self._fitting_orders(reading, found) for reading, found in columns]
        evidence = {orders[0] for orders in fitting if len(orders) == 1} - {""}
        for (reading, found), orders in zip(columns, fitting, strict=True):
            if not orders:
                cast = found.cast(reading.value, self._orders(found)[0])
                failing = f"{reading.value} is not null and {cast} is null"
                self._stays_text(reading, self._example(reading, failing))
                continue
            if len(evidence) == 1 and evidence <= set(orders):
                orders = list(evidence)
            casts = [found.cast(reading.value, order) for order in orders]
            self._set(reading, found.type, casts[0])
            differ = " or ".join(f"{casts[0]} != {cast}" for cast in casts[1:])
            if differ and self._select([f"bool_or({differ})"])[0]:
                fix = setting(self._file, *(f"date_order: {order}" for order in orders))
                fact = f"is ambiguous: {self._example(reading, differ)} can be more than one date"
                self._note(reading, f"{fact}. Give the order of day and month: {fix}", "error")
            elif found.has_short_years:
                self._doubt_century(reading)

    def _doubt_century(self, reading: Reading) -> None:
        """`31/01/55` is a birthday in one file, and the end of a loan in another."""
        ahead = f"year({reading.sql}) > {date.today().year + _YEARS_AHEAD}"
        if self._select([f"bool_or({ahead})"])[0]:
            fact = f"has {self._example(reading, ahead)}, which is read as a date in the future"
            self._note(reading, f"{fact}. If that is wrong, save the years with four digits.")

    def _orders(self, found: Moments) -> Sequence[str]:
        if not found.orders:
            return [""]
        return [self._settings.date_order] if self._settings.date_order else found.orders

    def _fitting_orders(self, reading: Reading, found: Moments) -> list[str]:
        """The orders in which every value is a date."""
        orders = self._orders(found)
        casts = [found.cast(reading.value, order) for order in orders]
        counts = self._select([f"count({cast})" for cast in casts])
        total = reading.shapes.total()
        fitting = [order for order, count in zip(orders, counts, strict=True) if count == total]
        if "ymd" in fitting and len(fitting) > 1:
            # `31-01-24` could be in 2031, but a table's years are few and mostly past.
            first, other = (f"year({found.cast(reading.value, o)})" for o in ("ymd", fitting[0]))
            latest, years, other_years = self._select(
                [f"max({first})", f"count(distinct {first})", f"count(distinct {other})"]
            )
            if latest > date.today().year + _YEARS_AHEAD or years > other_years:
                fitting.remove("ymd")
        return fitting
