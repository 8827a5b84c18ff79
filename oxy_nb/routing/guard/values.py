"""The places where a text gives a value that a variable could take."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from typing import Any

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.periods import find_periods
from oxy_nb.config.variables import Variable
from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.tokens import Tokens, plain_keys, tokenize

StoredValues = Callable[[str], Sequence[Any]]

_MAX_VALUE_WORDS = 20
_EQUALS = re.compile(r"(?:\b(?:is|are|was|were|equals|equal to)|=)\s*$")
_SHORT_WORDS = frozenset({"i", "me", "my", "us", "it", "as", "so", "if", "am", "show", "list"})


@dataclass(frozen=True)
class Mention:
    """`value` is `None` if the words can be read in several ways, or the variable refuses them."""

    start: int
    end: int
    value: Any
    # True for "monthly" as the value "month".
    groups: bool = False

    def overlaps(self, other: Mention) -> bool:
        return self.start < other.end and other.start < self.end


def mentions_of(
    text: str, variable: Variable, stored_values: StoredValues, defaults: Defaults
) -> list[Mention]:
    tokens = tokenize(text)
    if variable.enum is not None:
        found = list(_Index(variable.enum).find(text, tokens))
    elif variable.values_from:
        found = list(_index_of(variable.values_from, stored_values).find(text, tokens))
    elif {"period", "date"}.intersection(variable.types):
        found = list(_periods(text, defaults))
    elif {"integer", "number"}.intersection(variable.types):
        found = [Mention(t.start, t.end, _number(t.key)) for t in tokens if t.kind == "number"]
    elif "string" in variable.types or not variable.types:
        found = list(_free_text(text, tokens, variable))
    else:
        found = []
    return [_checked(mention, variable, defaults) for mention in found]


def _checked(mention: Mention, variable: Variable, defaults: Defaults) -> Mention:
    value = None
    with suppress(ValueError):
        value = None if mention.value is None else variable.convert(mention.value, defaults)
    return Mention(mention.start, mention.end, value, mention.groups)


def _number(digits: str) -> int | float:
    return float(digits) if "." in digits else int(digits)


def _periods(text: str, defaults: Defaults) -> Iterator[Mention]:
    for found in find_periods(text, defaults):
        before = text[: found.start].lower()
        # "The cost is 2000" names an amount.
        if text[found.start : found.end].isdigit() and _EQUALS.search(before):
            continue
        yield Mention(found.start, found.end, found.period)
        # "Over the last 30 days" compares nothing, and "from last week" has an end.
        for lead in ("over the ", "within the ", "from the ", "from "):
            if before.endswith(lead) and text[found.start :].lower().startswith(
                ("last", "past", "yest")
            ):
                yield Mention(found.start - len(lead), found.end, found.period)


def relative_years(text: str, defaults: Defaults) -> Iterator[Mention]:
    """ "Last year" as a number."""
    for found in find_periods(text, defaults):
        if found.period and re.fullmatch(
            r"(?i)(?:this|last|previous) year", text[found.start : found.end]
        ):
            yield Mention(found.start, found.end, found.period.start.year)


def _free_text(text: str, tokens: Tokens, variable: Variable) -> Iterator[Mention]:
    """Any words could be a string, so only quotes or the variable's `pattern` mark one out."""
    for quote, inside in groupby(tokens, key=lambda token: token.quote):
        if quote is not None:
            last = list(inside)[-1]
            end = last.end + len(text[last.end :]) - len(text[last.end :].lstrip())
            yield Mention(quote, end + 1, text[quote + 1 : end])
    if isinstance(pattern := variable.keywords.get("pattern"), str):
        for word in re.finditer(r"[^\s,;?!\"']*[^\s,;?!\"'.]", text):
            with suppress(re.error):
                if re.fullmatch(pattern, word[0]):
                    yield Mention(*word.span(), word[0])
    if isinstance(variable.default, str):
        yield from _Index([variable.default]).find(text, tokens)


def _fold(word: str) -> str:
    """Without case, and without the accents of Latin letters."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold())
    return re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", letters)


class _Index:
    """Values by their words, so that a look-up costs the same for ten values as for a million."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._by_words: dict[tuple[str, ...], list[Any]] = defaultdict(list)
        self._lengths: dict[str, int] = {}
        for value in values:
            if isinstance(value, str | int | float | Decimal) and not isinstance(value, bool):
                words = tuple(map(_fold, plain_keys(str(value))))
                if 0 < len(words) <= _MAX_VALUE_WORDS:
                    self._by_words[words].append(value)
                    self._lengths[words[0]] = max(len(words), self._lengths.get(words[0], 0))

    def find(self, text: str, tokens: Tokens) -> Iterator[Mention]:
        spelled = [tuple(map(_fold, token.text.split())) for token in tokens]
        for index, first in enumerate(tokens):
            words: tuple[str, ...] = ()
            for last, more in zip(tokens[index:], spelled[index:], strict=True):
                words += more
                typed = text[first.start : last.end]
                values = self._by_words.get(words) or self._inflected(words)
                if not values and last is first and first.kind == "number":
                    values = self._by_words.get((first.key,), [])
                if values and (first.quote is not None or _is_meant(words, typed, values, index)):
                    yield Mention(first.start, last.end, _choose(values, typed))
                if len(words) >= self._lengths.get(words[0], 0):
                    break
            if grain := self._by_words.get((english.GRAINS.get(first.key, ""),)):
                yield Mention(first.start, first.end, grain[0], groups=True)

    def _inflected(self, words: tuple[str, ...]) -> list[Any]:
        """ "Laptops" for the value "Laptop". Names are left alone: "Adams" is not "Adam"."""
        *front, last = words
        if not english.is_plural(last):
            return []
        singulars = {last[:-1], last.removesuffix("es"), last.removesuffix("ies") + "y"}
        return [
            value
            for singular in singulars
            if english.base(singular) == english.base(last)
            for value in self._by_words.get((*front, singular), [])
            if str(value).islower()
        ]


def _is_meant(words: tuple[str, ...], typed: str, values: list[Any], index: int) -> bool:
    """A value such as `IN`, `US` or `No` counts only if it is typed just so."""
    if all(word in english.FUNCTION_WORDS or word in _SHORT_WORDS for word in words):
        return typed in values and not (index == 0 and typed.istitle())
    return True


def _choose(values: list[Any], typed: str) -> Any:
    if len(set(values)) == 1:
        return values[0]
    return typed if typed in values else None


_MAX_INDEXES = 64
_indexes: dict[str, tuple[list[Any], _Index]] = {}


def _index_of(column: str, stored_values: StoredValues) -> _Index:
    values = stored_values(column)
    values = values if isinstance(values, list) else list(values)
    known = _indexes.get(column)
    if known is None or known[0] != values:
        if len(_indexes) >= _MAX_INDEXES:
            _indexes.clear()
        known = _indexes[column] = list(values), _Index(values)
    return known[1]
