"""The words of questions, names and values, in a form in which they can be compared."""

from __future__ import annotations

import re
from functools import lru_cache

_CAMEL = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")
_STOP_WORDS = """a about above after all also an and any are as at be been before below between both
but by can did do does each every for from get give had has have how i if in into is it its list
many me more most much my no not of on only or other our out over per return s show than that the
their them there these they this those to under was we were what when where which who whose with
without yes you"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses")):
        return word[:-2]
    plural = len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return word[:-1] if plural else word


def words(text: str) -> list[str]:
    return [singular(word) for word in _WORD.findall(text.casefold())]


@lru_cache(maxsize=2**16)
def name_words(name: str) -> tuple[str, ...]:
    """`OrderItems`, `order_items` and `order item` all give the same words."""
    return tuple(words(_CAMEL.sub(" ", name)))


def content_words(text: str) -> list[str]:
    return [singular(w) for w in _WORD.findall(text.casefold()) if w not in STOP_WORDS]


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    """Enough that `admitted` finds `admit`, and `offered` finds `offering`."""
    for suffix in "ation", "ment", "ing", "ed", "er", "e":
        if word.endswith(suffix) and len(word) - len(suffix) >= 4:
            word = word.removesuffix(suffix)
            break
    return word[:-1] if len(word) > 4 and word[-1] == word[-2] else word
