"""Numbers as spreadsheets write them, recognised by their shapes (see `Reading.shape`)."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from oxy_nb.data.dataframe import FLOAT_DIGITS

_CURRENCY = r"(?:[A-Z]{1,2}\$|[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|INR|kr\.?|zł)"
_DRESSED = re.compile(
    rf"(?P<open>[-+−–(]?)\s?(?P<before>{_CURRENCY})?\s?(?P<sign>[-−–(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<minus>[-)]?)\s?(?P<after>{_CURRENCY}|%)?(?P<close>\)?)"
)
# The accounting format shows zero as `$ -`.
NIL = re.compile(rf"{_CURRENCY}\s*[-–]|[-–]\s*{_CURRENCY}")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_PLAIN = re.compile(r"-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?")
_MAX_DIGITS = 38
# Programs print floats with up to 17 digits; that many with few places is money or an id.
_PRINTED_DIGITS, _MONEY_PLACES = 17, 4


def _digits(mark: str, groups: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{groups}'’\s][0-9]{{3}})+"
    indian = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    return re.compile(rf"(0|[1-9][0-9]*|{grouped}|{indian})?(?:[{mark}]([0-9]*))?")


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}


def is_number(text: str) -> bool:
    found = _DRESSED.fullmatch(text)
    if found is None:
        return _INFINITY.fullmatch(text) is not None
    digits, is_closed = found["digits"], ("(" in text) == (")" in text)
    return is_closed and any(pattern.fullmatch(digits) for pattern in _DIGITS.values())


@dataclass(frozen=True)
class Numbers:
    """A column in which every value is a number, by at least one of the decimal `marks`."""

    found: tuple[re.Match[str], ...]
    marks: frozenset[str]
    has_infinity: bool

    @classmethod
    def of(cls, shapes: Collection[str]) -> Numbers | None:
        found = tuple(match for shape in shapes if (match := _DRESSED.fullmatch(shape)))
        marks = frozenset(
            mark
            for mark, pattern in _DIGITS.items()
            if all(pattern.fullmatch(match["digits"]) for match in found)
        )
        numbers = cls(found, marks, len(found) < len(shapes))
        fits = found and marks and all(map(is_number, shapes)) and not numbers._are_codes()
        return numbers if fits and len(numbers.units) <= 1 else None

    @property
    def units(self) -> set[str]:
        units = {match["before"] or match["after"] for match in self.found}
        # A column of 5% and 0.3 has two units, and one of $5 and 0 has one.
        return units if "%" in units else units - {None}

    @property
    def separators(self) -> set[str]:
        return {sign for match in self.found for sign in ".," if sign in match["digits"]}

    @property
    def has_round_thousands(self) -> bool:
        """True for `12.000` beside `850`: no way of writing decimals gives both."""
        digits = [match["digits"] for match in self.found]
        return any(map(str.isdigit, digits)) and any(re.search(r"\D..0$", d) for d in digits)

    def _are_codes(self) -> bool:
        """Telephone numbers, and product codes such as `12E4`."""
        texts = [match[0] for match in self.found]
        if any(re.fullmatch(r"\+[0-9 ]{9,}|[0-9]{39,}|[0-9]+E[0-9]+", text) for text in texts):
            return True
        return all(re.fullmatch(r"[0-9]{3}( [0-9]{3}){2,}|\([0-9]+\)", text) for text in texts)

    def type(self, mark: str) -> str:
        parts = [_DIGITS[mark].fullmatch(match["digits"]) for match in self.found]
        whole = max(sum(map(str.isdigit, part[1] or "")) for part in parts if part)
        places = max(len(part[2] or "") for part in parts if part)
        if self.has_infinity or "%" in self.units or any(m["exponent"] for m in self.found):
            return "DOUBLE"
        if mark not in self.separators and whole <= 18:
            return "BIGINT"
        longest = max(sum(map(str.isdigit, match["digits"])) for match in self.found)
        loses_digits = longest > (FLOAT_DIGITS if places <= _MONEY_PLACES else _PRINTED_DIGITS + 4)
        is_decimal = loses_digits and whole + places <= _MAX_DIGITS
        return f"DECIMAL({_MAX_DIGITS},{places})" if is_decimal else "DOUBLE"

    def cast(self, value: str, mark: str) -> str:
        """SQL that turns the text `value` into a number."""
        kind = self.type(mark)
        is_plain = all(_PLAIN.fullmatch(match[0]) for match in self.found)
        if is_plain and (mark == "." or not self.separators):
            return f"cast({value} as {kind})"
        core = (
            rf"regexp_extract({value}, '[{mark}]?[0-9]([0-9.,''’\s\p{{Zs}}]*[0-9])?([eE].?\d+)?')"
        )
        digits = f"replace(regexp_replace({core}, '[^-+0-9eE{mark}]', '', 'g'), ',', '.')"
        if "%" in self.units:
            digits = f"cast({digits} as decimal(38, 18)) || 'e-2'"
        negative = f"regexp_matches({value}, '^[^0-9]*[-−–(]|-[^0-9]*$')"
        signed = f"if({negative}, '-', '') || {digits}"
        return f"cast(if({value} ilike '%inf%', {value}, {signed}) as {kind})"
