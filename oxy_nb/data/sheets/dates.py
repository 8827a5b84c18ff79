"""Dates and times as spreadsheets write them, recognised by their shapes."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from oxy_nb.data.duck.quoting import text

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?P<long>[a-z]*)"
_TIME = (
    r"(?:(?P<gap>,? +|T)\d\d?:\d\d(?P<seconds>:\d\d)?(?P<fraction>\.\d+)?(?P<half> ?[AP]M)?"
    r"(?P<zone>Z| ?UTC| ?[-+]\d\d(?::?\d\d)?)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = {
    "year first": rf"\d{{4}}(?P<sign>[-/.])\d\d?(?P=sign)\d\d?{_TIME}",
    "numeric": rf"\d\d?(?P<sign>[-/.])\d\d?(?P=sign){_YEAR}{_TIME}",
    "day and name": rf"\d\d?(?P<sign>[- /]){_MONTH}(?P=sign){_YEAR}{_TIME}",
    "name and day": rf"{_MONTH} \d\d?(?P<sign>,? )(?P<year>\d{{4}}){_TIME}",
}
_PATTERNS = {form: re.compile(pattern, re.I | re.A) for form, pattern in _FORMS.items()}
_TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d(\.\d+)?", re.ASCII)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?(Z|[-+]\d\d(:?\d\d)?)?)?)?")


def _recognised(value: str) -> tuple[str, re.Match[str]] | None:
    for form, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(value):
            return form, found
    return None


def is_moment(value: str) -> bool:
    return bool(_recognised(value) or _TIME_OF_DAY.fullmatch(value))


@dataclass(frozen=True)
class Moments:
    """A column in which every value has the shape of a date, or every value that of a time."""

    found: tuple[tuple[str, re.Match[str]], ...]

    @classmethod
    def of(cls, shapes: Collection[str]) -> Moments | None:
        if all(map(_TIME_OF_DAY.fullmatch, shapes)):
            return cls(())
        found = tuple(filter(None, map(_recognised, shapes)))
        # `1.2.10` is a version.
        is_version = any(re.fullmatch(r"\d\.\d\.\d\d", shape) for shape in shapes)
        return cls(found) if len(found) == len(shapes) and not is_version else None

    @property
    def type(self) -> str:
        if not self.found:
            return "TIME"
        if any(match["zone"] for _, match in self.found):
            return "TIMESTAMP WITH TIME ZONE"
        return "TIMESTAMP" if any(match["gap"] for _, match in self.found) else "DATE"

    @property
    def has_short_years(self) -> bool:
        return any(len(match.groupdict().get("year") or "") == 2 for _, match in self.found)

    @property
    def orders(self) -> tuple[str, ...]:
        """The orders of day, month and year that the shapes allow; empty if none is in doubt."""
        numeric = [match for form, match in self.found if form == "numeric"]
        if not numeric:
            return ()
        if all(match["sign"] == "." for match in numeric):
            return ("dmy",)
        if all(len(match["year"]) == 2 and match[0][2] == match["sign"] for match in numeric):
            return "dmy", "mdy", "ymd"
        return "dmy", "mdy"

    def cast(self, value: str, order: str) -> str:
        """SQL that turns the text `value` into this type, or into NULL."""
        if all(_ISO.fullmatch(match[0]) for _, match in self.found):
            return f"try_cast({value} as {self.type})"
        branches: dict[str, set[str]] = {}
        for form, match in self.found:
            # DuckDB's %Y would also take the first two digits of `31-01-24`.
            test = r"^\d{4}" if form == "year first" else r"^\d{0,2}\D"
            test += ".*" + (r":\d\d.*(Z|UTC|[-+][\d:]+)$" if match["zone"] else "")
            branches.setdefault(test, set()).add(_format(form, match, order))
        readings = [
            f"if(regexp_matches({value}, {text(test)}), cast(try_strptime({value}, "
            f"[{', '.join(map(text, sorted(formats, key=str.swapcase)))}]) as {self.type}), null)"
            for test, formats in sorted(branches.items(), reverse=True)
        ]
        return f"coalesce({', '.join(readings)})"


def _format(form: str, match: re.Match[str], order: str) -> str:
    parts = match.groupdict()
    year = "%y" if len(parts.get("year") or "") == 2 else "%Y"
    month = "%B" if parts.get("long") else "%b"
    if form == "name and day":
        day = f"{month} %d{parts['sign']}{year}"
    elif form == "day and name":
        day = parts["sign"].join(["%d", month, year])
    else:
        letters = "ymd" if form == "year first" else order
        day = parts["sign"].join(year if letter == "y" else f"%{letter}" for letter in letters)
    if not parts["gap"]:
        return day
    zone = parts["zone"] or ""
    return "".join(
        [
            day + parts["gap"] + ("%I:%M" if parts["half"] else "%H:%M"),
            ":%S" if parts["seconds"] else "",
            ".%f" if parts["fraction"] else "",
            re.sub(r"\w+", "%p", parts["half"] or ""),
            re.sub(r"\S+", "%Z" if "UTC" in zone else "%z", zone),
        ]
    )
