"""Dates and periods as people write them. dateutil does the calendar work."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import get_args

from oxy_nb.config.defaults import Defaults, Weekday

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Period:
    """The days from `start` up to, but not including, `end`."""

    start: date
    end: date

    @property
    def last(self) -> date:
        """The last day inside it, for SQL that uses `between`."""
        return self.end - DAY

    @property
    def is_day(self) -> bool:
        return self.end - self.start == DAY

    def __str__(self) -> str:
        """The first and last day, which `parse_period` reads back as this period."""
        return str(self.start) if self.is_day else f"{self.start} to {self.last}"


@dataclass(frozen=True)
class PeriodMention:
    """Where a text names a period. `period` is `None` if it can be read in several ways."""

    start: int
    end: int
    period: Period | None
    # True if it means other days when it is read on another day.
    relative: bool


@dataclass(frozen=True)
class _Calendar:
    today: date
    week_start: int

    def unit(self, unit: str, offset: int = 0, length: int = 1) -> Period:
        """Whole days, weeks, months, quarters or years, counted from the current one."""
        first = self.today
        if unit == "week":
            first -= DAY * ((first.weekday() - self.week_start) % 7)
        elif unit != "day":
            first = date(first.year, first.month - (first.month - 1) % _MONTHS_IN[unit], 1)
        return Period(_shift(first, unit, offset), _shift(first, unit, offset + length))

    def year(self, text: str) -> int:
        return int(text) if text.isdigit() else self.today.year + _OFFSETS[text.split()[0]]


_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}
_OFFSETS = {"this": 0, "current": 0, "last": -1, "previous": -1, "prior": -1, "next": 1}
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_ORDINALS = ("first", "second", "third", "fourth")

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DIGITS = r"(?:19|20)\d\d"
_YEAR = rf"(?P<year>{_DIGITS}|(?:this|last|next) year)"
_OF_YEAR = rf"(?:(?:,? | of | in |[-/]){_YEAR})"
_UNIT = r"(?P<unit>day|week|month|quarter|year)"
_COUNT = r"(?P<count>\d{1,4}|[a-z]+(?:ty[- ][a-z]+)?)"
_RANGE_WORD = re.compile(r" ?(?:-|–|—|\.\.) ?| (?:to|through|thru|(?P<and>and)) ")
_OPENING_WORD = re.compile(r"\b(between|from|since) $")


def _shift(day: date, unit: str, count: int) -> date:
    from dateutil.relativedelta import relativedelta

    if unit in _MONTHS_IN:
        return day + relativedelta(months=count * _MONTHS_IN[unit])
    return day + DAY * count * (7 if unit == "week" else 1)


def _read_date(text: str, year: int, *, dayfirst: bool = False) -> date:
    from dateutil.parser import parse

    return parse(text, default=datetime(year, 1, 1), dayfirst=dayfirst).date()


def _one(unit: str, first: date) -> Period:
    return Period(first, _shift(first, unit, 1))


def _count(text: str) -> int:
    from text_to_num import text2num

    return int(text) if text.isdigit() else 1 if text == "a" else text2num(text, "en")


Fields = dict[str, str]


def _numeric_day(found: Fields, calendar: _Calendar) -> Period | None:
    if len(found["year"]) < 4:
        return None
    readings = {_read_date(found["date"], 1, dayfirst=first) for first in (True, False)}
    return _one("day", readings.pop()) if len(readings) == 1 else None


def _named_day(found: Fields, calendar: _Calendar) -> Period:
    day = int(found["day"].rstrip("stndrh"))
    return _one("day", _named_month(found, calendar).start.replace(day=day))


def _named_month(found: Fields, calendar: _Calendar) -> Period:
    return _one("month", _read_date(found["month"], calendar.year(found["year"])))


def _numbered(found: Fields, calendar: _Calendar) -> Period:
    unit = {"q": "quarter", "h": "half"}[found["unit"][0]]
    nth = found["nth"]
    index = _ORDINALS.index(nth) if nth in _ORDINALS else int(nth[0]) - 1
    return _one(unit, date(calendar.year(found["year"]), index * _MONTHS_IN[unit] + 1, 1))


def _digits(found: Fields, calendar: _Calendar) -> Period:
    unit = next(unit for unit in ("day", "month", "year") if unit in found)
    return _one(unit, date(*(int(found.get(part, 1)) for part in ("year", "month", "day"))))


def _several(found: Fields, calendar: _Calendar) -> Period:
    count, unit = _count(found.get("count", "1")), found["unit"]
    if found["which"] in ("past", "trailing"):
        return Period(_shift(calendar.today, unit, -count), calendar.today)
    return calendar.unit(unit, 1 if found["which"] == "next" else -count, count)


def _to_date(found: Fields, calendar: _Calendar) -> Period:
    unit = next(u for u in ("week", "month", "quarter", "year") if u[0] == found["unit"][0])
    return Period(calendar.unit(unit).start, calendar.today + DAY)


Reader = Callable[[Fields, _Calendar], Period | None]

# At each place in a text, the first form that fits is taken.
_FORMS: list[tuple[str, Reader]] = [
    (r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)", _digits),
    (r"(?P<date>\d\d?[-/.]\d\d?[-/.](?P<year>\d{4}|\d\d))", _numeric_day),
    (rf"(?P<year>{_DIGITS})[-/](?P<month>0\d|1[0-2])", _digits),
    (rf"(?P<month>\d\d?)/(?P<year>{_DIGITS})", _digits),
    (rf"(?P<day>{_DAY})(?: of | |-)(?P<month>{_MONTH}){_OF_YEAR}?", _named_day),
    (rf"(?P<month>{_MONTH}) (?P<day>{_DAY}){_OF_YEAR}?", _named_day),
    (rf"(?P<month>{_MONTH}){_OF_YEAR}?", _named_month),
    (rf"{_YEAR}[- ]?(?P<unit>[qh])(?P<nth>[1-4])", _numbered),
    (rf"(?P<unit>[qh])(?P<nth>[1-4]){_OF_YEAR}?", _numbered),
    (
        rf"(?P<nth>{'|'.join(_ORDINALS)}|1st|2nd|3rd|4th) (?P<unit>quarter|half){_OF_YEAR}?",
        _numbered,
    ),
    (rf"(?:(?:calendar )?year )?(?P<year>{_DIGITS})", _digits),
    (rf"(?:this )?{_UNIT}(?:[- ]to[- ]date| so far)", _to_date),
    (r"(?P<unit>[wmqy])td", _to_date),
    # Some mean the calendar's last month by this, and some the month up to today.
    (r"(?<=\bthe )last (?:day|week|month|year)", lambda *_: None),
    (r"(?:(?<=\bin the )|(?<=over the )|(?<=within the ))last quarter", lambda *_: None),
    (rf"(?P<which>last|previous|prior|past|trailing|next) {_UNIT}", _several),
    (rf"(?P<which>last|previous|prior|past|trailing|next) {_COUNT} {_UNIT}s?", _several),
    (rf"(?:this|current) {_UNIT}", lambda found, calendar: calendar.unit(found["unit"])),
    (
        rf"{_COUNT} days? ago",
        lambda found, calendar: calendar.unit("day", -_count(found["count"])),
    ),
    (
        rf"(?P<day>{'|'.join(_NEAR_DAYS)})",
        lambda found, calendar: calendar.unit("day", _NEAR_DAYS[found["day"]]),
    ),
]


@cache
def _patterns() -> list[tuple[re.Pattern[str], Reader]]:
    # Neither half of "2023/24" is a period of its own.
    before, after = r"(?<![\w$€£#])(?<!\d[.,:/])", r"(?![\w%]|[.,:/]\d)"
    return [(re.compile(before + form + after), read) for form, read in _FORMS]


@dataclass(frozen=True)
class _Match:
    start: int
    end: int
    fields: Fields
    read: Reader

    def period(self, calendar: _Calendar, **inherited: str) -> Period | None:
        try:
            period = self.read(inherited | self.fields, calendar)
        except (KeyError, ValueError, OverflowError):
            # No year was given, or the calendar has no such day.
            return None
        return period if period and period.start < period.end else None

    @property
    def relative(self) -> bool:
        return not self.fields.get("year", "").isdigit()


def _matches(text: str) -> Iterator[_Match]:
    found = [
        _Match(*match.span(), {k: v for k, v in match.groupdict().items() if v}, read)
        for pattern, read in _patterns()
        for match in pattern.finditer(text)
    ]
    reached = 0
    for match in sorted(found, key=lambda match: match.start):
        if match.start >= reached:
            reached = match.end
            yield match


@lru_cache(maxsize=512)
def _mentions(text: str, calendar: _Calendar) -> tuple[PeriodMention, ...]:
    # Character for character, so that positions hold in the text as it was given.
    text = "".join(" " if char.isspace() else char.lower()[0] for char in text)
    matches, mentions = list(_matches(text)), []
    for first, second in zip(matches, [*matches[1:], None], strict=False):
        period = first.period(calendar)
        mentions.append(PeriodMention(first.start, first.end, period, first.relative))
        opening = _OPENING_WORD.search(text, max(first.start - 9, 0), first.start)
        start, word = (opening.start(), opening[1]) if opening else (first.start, "")
        if word == "since":
            since = _spanning(period, calendar.unit("day"))
            mentions.append(PeriodMention(start, first.end, since, True))
        joint = second and _RANGE_WORD.fullmatch(text, first.end, second.start)
        if second and joint and bool(joint["and"]) == (word == "between"):
            # "January to March 2024" gives its year once.
            year = {"year": second.fields["year"]} if "year" in second.fields else {}
            both = _spanning(first.period(calendar, **year), second.period(calendar))
            relative = second.relative or (first.relative and period is not None)
            mentions.append(PeriodMention(start, second.end, both, relative))
    return tuple(mentions)


def _spanning(first: Period | None, last: Period | None) -> Period | None:
    if first and last and first.start <= last.start:
        return Period(first.start, last.end)
    return None


def find_periods(text: str, defaults: Defaults) -> tuple[PeriodMention, ...]:
    """Every period that a text names. A range is listed, and so is each of its ends."""
    week_start = get_args(Weekday).index(defaults.week_start)
    return _mentions(text, _Calendar(defaults.current_date(), week_start))


def parse_period(text: str, defaults: Defaults) -> Period | None:
    """The period that the whole text names, if it has exactly one reading."""
    text = re.sub(r"^(?i:the) ", "", " ".join(text.split()))
    whole = (m for m in find_periods(text, defaults) if (m.start, m.end) == (0, len(text)))
    return next((mention.period for mention in whole), None)
