"""What in a prompt or a query comes from the clock."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from oxy_nb.llm.replay.literals import Literal

_TIME = r"[Tt ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?"
_DATE = re.compile(r"(?<!\d)(?P<year>(?:19|20)\d\d)(?:-?(?P<rest>[01]\d(?:-?[0-3]\d)?))?(?!\d)")
_RELATIVE = re.compile(
    r"\b(today|tonight|yesterday|tomorrow|now|ago|last|past|next|this|current\w*|recent\w*"
    r"|since|so far|to date|[ymq]td)\b",
    re.IGNORECASE,
)
_CALENDAR_PART = re.compile(
    r"""
      (?:month|quarter|week|day|dow|%[mdW])(?:(?!\b(?:and|or|where|when)\b)[^=<>]){0,40}?
        (?:=|\bin\s*\(|\bbetween)\s*'?(?P<number>\d\d?)(?![\w.-])
    | '(?P<text>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)
        (?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?(?:[- ]\d+)?
        |(?:mon|tues|wednes|thurs|fri|satur|sun)day|q[1-4](?:[- ]\d+)?
        |(?:\d\d?[-/.]){1,2}20\d\d)'
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A bare number is taken for a year only this close to today's.
YEARS_BACK = 10


def without_clock(text: str, today: date, *, keep_date: bool) -> str:
    """The text, less the time of day at which `now()` printed it, and perhaps the date too."""
    days = "|".join(map(str, {today, date.today(), datetime.now(UTC).date()}))
    return re.sub(rf"({days})(?:{_TIME})?", r"\1" if keep_date else "<today>", text)


def follows_the_day(literals: Iterable[Literal], given: str, question: str, today: date) -> bool:
    """Whether a date among the literals may have been worked out from today's.

    `given` is what the person wrote. A date in a year that they named, or on the first day after
    it, is theirs, unless their question also speaks of the present.
    """
    years = {int(match["year"]) for match in _DATE.finditer(given)}
    present = _RELATIVE.search(question)
    near = {str(today + timedelta(days)) for days in (-1, 0, 1)}
    for literal in literals:
        if not (match := _DATE.match(str(literal))) or _is_named(match, given):
            continue
        year, rest = int(match["year"]), (match["rest"] or "").replace("-", "")
        if not rest and not today.year - YEARS_BACK <= year <= today.year + 1:
            continue
        named = year in years or (year - 1 in years and rest == "0101")
        if present or not named or match[0] in near:
            return True
    return False


def follows_the_calendar(sql: str, question: str) -> bool:
    """Whether "last month" became `month(day) = 5` or 'May', with no year to show it."""
    return bool(_RELATIVE.search(question)) and any(
        not re.search(rf"(?i)(?<!\w){re.escape(part['number'] or part['text'])}(?!\w)", question)
        for part in _CALENDAR_PART.finditer(sql)
    )


def follows_the_hour(literals: Iterable[Literal], question: str, today: date) -> bool:
    """Whether a literal is a time of about now, as in "the last two hours"."""
    days = "|".join(str(today + timedelta(days)) for days in (-1, 0, 1))
    moment = re.compile(rf"(?:{days})[t ](?!00:00|23:59)(\d\d:\d\d)")
    times = (moment.match(str(literal)) for literal in literals)
    return any(time and time[1].lstrip("0") not in question for time in times)


def _is_named(match: re.Match[str], given: str) -> bool:
    return re.search(rf"(?<!\d){match[0]}(?!\d)", given) is not None
