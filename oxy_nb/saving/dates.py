"""Keeps "last week" from being saved as the dates that it happened to mean."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from sqlglot import exp

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.periods import Period, PeriodMention, find_periods
from oxy_nb.errors import ProjectError

PERIOD = "period"
_START, _END, _LAST = (f"'{{{{ {PERIOD}.{end} }}}}'" for end in ("start", "end", "last"))

# 1970, 9999 and the like stand for "always", so only the years around ours count.
_YEAR = r"(?:19[89]\d|20\d\d)"
_DATE = re.compile(
    rf"{_YEAR}[-/]?(?:\d\d?|[QW]\d+|%)?(?:[-/ T%].*|\d\d)?|\d\d?[-/.]\d\d?[-/.]{_YEAR}"
)
_CALENDAR_WORD = re.compile(r"(?i)year|month|quarter|week|day|date|time|epoch|_at\b|\b(?:yr|dt)\b")
_MIDNIGHT = re.compile(r"[ T]00:00(?::00(?:\.0+)?)?$")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Thawed:
    """The question as an example, and the edits that put its period into the SQL."""

    example: str
    edits: list[Edit] = field(default_factory=list)


def thaw_dates(question: str, tree: exp.Expr, defaults: Defaults) -> Thawed:
    """Raises `ProjectError` for dates that the question neither names nor certainly stands for."""
    mentions = _outermost(find_periods(question, defaults))
    moving = [mention for mention in mentions if mention.relative]
    fixed = [literal for literal in tree.find_all(exp.Literal) if _is_date(literal, bool(moving))]
    today = defaults.current_date()
    fixed += [literal for literal in _ages(tree, today) if not any(literal is f for f in fixed)]
    stale = _has_other_years(question, fixed) or _ends_today(fixed, mentions, today)
    if not fixed or not (moving or stale):
        return Thawed(question)
    if len(mentions) == 1 and moving and (period := moving[0].period) and "{{" not in question:
        edits = list(_edits(fixed, period))
        if len(edits) == len(fixed) and _has_both_ends(edits):
            before, after = question[: moving[0].start], question[moving[0].end :]
            return Thawed(f"{before}{{{{ {PERIOD} }}}}{after}", edits)
    words = question[moving[0].start : moving[0].end] if moving else None
    dates = ", ".join(dict.fromkeys(literal.name for literal in fixed))
    reason = f'"{words}" moves with the calendar' if words else "the question does not name them"
    raise ProjectError(
        f"The SQL has fixed dates ({dates}), but {reason}, so the saved query would go stale. "
        "Give a `question` that names the dates, or write the .sql file with a `period` variable."
    )


def _outermost(mentions: tuple[PeriodMention, ...]) -> list[PeriodMention]:
    return [
        mention
        for mention in mentions
        if not any(
            o != mention and o.start <= mention.start and mention.end <= o.end for o in mentions
        )
    ]


def _is_date(literal: exp.Literal, suspect: bool) -> bool:
    """A date, or a part of one that something is compared with, as in `month(day) = 3`."""
    test = literal.find_ancestor(exp.Predicate, exp.DateFromParts)
    if literal.is_string and _DATE.fullmatch(literal.name) and not literal.name.isdigit():
        return True
    if isinstance(test, exp.DateFromParts):
        return bool(re.fullmatch(_YEAR, literal.name))
    if test is None or not _CALENDAR_WORD.search(test.this.sql() if test.this else ""):
        return False
    part = suspect and literal.parent is test and isinstance(test, exp.EQ | exp.In | exp.Between)
    return part or bool(_DATE.fullmatch(literal.name))


def _has_other_years(question: str, fixed: list[exp.Literal]) -> bool:
    """Whether the SQL has a year that is neither in the question nor the end of one that is."""
    named = {int(year) + later for year in re.findall(_YEAR, question) for later in (0, 1)}
    return any(
        int(y) not in named for literal in fixed for y in re.findall(_YEAR, literal.name)[:1]
    )


def _ages(tree: exp.Expr, today: date) -> list[exp.Literal]:
    """This year's number in `2024 - birth_year`."""
    starts = (difference.this for difference in tree.find_all(exp.Sub))
    return [s for s in starts if isinstance(s, exp.Literal) and s.name == str(today.year)]


def _ends_today(fixed: list[exp.Literal], mentions: list[PeriodMention], today: date) -> bool:
    """ "2024 so far" names the year of its last day, and not the day."""
    periods = [mention.period for mention in mentions if mention.period]
    named = {day for period in periods for day in (period.start, period.last, period.end)}
    days = {day for literal in fixed if (day := _day(literal))} - named
    return any(abs((day - today).days) <= 1 for day in days)


def _edits(fixed: list[exp.Literal], period: Period) -> Iterator[Edit]:
    """An edit for each literal that is certainly an end of the period."""
    for literal in fixed:
        node: exp.Expr = literal.parent if isinstance(literal.parent, exp.Cast) else literal
        test, day = node.parent, _day(literal)
        if "start" not in literal.meta or test is None or node is test.this:
            continue
        start, end = literal.meta["start"], literal.meta["end"] + 1
        lower = isinstance(test, exp.GTE) or node is test.args.get("low")
        if lower and day == period.start:
            yield Edit(start, end, _START)
        elif isinstance(test, exp.LT) and day == period.end:
            yield Edit(start, end, _END)
        elif (isinstance(test, exp.LTE) or node is test.args.get("high")) and day == period.last:
            yield Edit(start, end, _LAST)


def _day(literal: exp.Literal) -> date | None:
    try:
        return date.fromisoformat(_MIDNIGHT.sub("", literal.name)) if "-" in literal.name else None
    except ValueError:
        return None


def _has_both_ends(edits: list[Edit]) -> bool:
    return sum(_START in edit.text for edit in edits) * 2 == len(edits)
