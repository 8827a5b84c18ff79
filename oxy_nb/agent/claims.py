"""Numbers in a model's prose that nothing it was shown supports."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import permutations
from numbers import Real
from typing import TYPE_CHECKING

from oxy_nb.agent.excerpt import MAX_ROWS

if TYPE_CHECKING:
    import pandas as pd

MAX_NAMED = 5
# Among more values than this, almost any number is the difference or the ratio of some pair.
MAX_COMPARED = 4

_NOT_PROSE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`|(?m:^[ \t#*|]*\d+[.)] )|https?://\S+", re.S)
_CLAIM = re.compile(
    r"(?<![\w.])(?P<digits>\d{1,3}(?:[ \xa0\u202f']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    r"(?:\s?(?P<unit>%|percent\b|thousand\b|million\b|billion\b|bn\b|[kmb]\b))?(?!\w)",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"\d+(?:\.\d+)?(?:e[-+]?\d{1,2})?")
_SCALES = {"k": 1e3, "t": 1e3, "m": 1e6, "b": 1e9, "%": 0.01, "p": 0.01}


def unsupported_numbers(
    prose: str, sources: Iterable[str], tables: Iterable[pd.DataFrame]
) -> list[str]:
    """Those that are not in `sources`, or a count, total, mean, share or change of `tables`."""
    claims = list(_CLAIM.finditer(_NOT_PROSE.sub(" ", prose)))
    if not claims:
        return []
    source = "\n".join(sources)
    known = {float(number) for number in _PLAIN.findall(source)}
    known.update(value for claim in _CLAIM.finditer(source) for value, _ in _readings(claim))
    ratios: set[float] = set()
    for table in tables:
        known.add(len(table))
        for values in _series(table):
            known.update(map(abs, _derived(values)))
            ratios.update(map(abs, _ratios(values)))

    def supported(claim: re.Match[str]) -> bool:
        evidence = known | ratios if claim["unit"] in ("%", "percent") else known
        return any(abs(v - k) <= slack for v, slack in _readings(claim) for k in evidence)

    return list(dict.fromkeys(claim[0] for claim in claims if not supported(claim)))


def warning_about(numbers: list[str]) -> str:
    rest = f" and {len(numbers) - MAX_NAMED} more" if len(numbers) > MAX_NAMED else ""
    return (
        f"No result supports {', '.join(numbers[:MAX_NAMED])}{rest} in the text. "
        "Check it against the table."
    )


def _readings(claim: re.Match[str]) -> Iterator[tuple[float, float]]:
    """Each value that the text may mean, and how far rounding may have moved it."""
    digits = re.sub(r"[^\d.,]", "", claim["digits"])
    scale = _SCALES.get((claim["unit"] or " ")[0].lower(), 1.0)
    for group, point in (",", "."), (".", ","):
        if re.fullmatch(
            rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}})([{point}]\d+)?", digits
        ):
            whole, _, fraction = digits.replace(group, "").partition(point)
            value = float(f"{whole}.{fraction}0")
            slack = 0.5001 * 10.0 ** -len(fraction)
            if not fraction and len(significant := whole.rstrip("0")) >= 2 and value >= 1000:
                slack *= 10.0 ** min(len(whole) - len(significant), 30)
            yield value * scale, slack * scale
            # `m` may be metres, and a column may hold percentages already.
            yield value, slack
    if "," not in digits and digits.count(".") > 1:
        # A date such as 31.01.2024.
        yield float(digits.rpartition(".")[2]), 0.0


def _series(table: pd.DataFrame) -> Iterator[list[float]]:
    """The numbers of each column, and of the row if there is only one."""
    cells = table.head(MAX_ROWS).to_numpy(dtype=object)
    for line in [*cells.T, *(cells if len(cells) == 1 else [])]:
        values = [float(cell) for cell in line if isinstance(cell, Real | Decimal) and cell == cell]
        # A total of the rows that were shown is not the total.
        yield from ([values] if len(table) <= MAX_ROWS else ([value] for value in values))


def _derived(values: list[float]) -> Iterator[float]:
    yield from values
    if values:
        yield from (sum(values), sum(values) / len(values))
    if len(values) <= MAX_COMPARED:
        yield from (a - b for a, b in permutations(values, 2))


def _ratios(values: list[float]) -> Iterator[float]:
    with suppress(ZeroDivisionError):
        total = sum(values)
        yield from (value / total for value in values if len(values) > 1)
    if len(values) <= MAX_COMPARED:
        for a, b in permutations(values, 2):
            yield from (a / b, a / b - 1) if b else ()
