"""A text as words, numbers and symbols, each with its place."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from text_to_num import text2num

PLACEHOLDER = re.compile(r"\{\{-?\s*([A-Za-z_]\w*)[^{}]*\}\}")

_TOKEN = re.compile(
    r"""
      (?P<number>(?:(?<![\w)])-)?(?<![\w.,])(?:(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,30}|0)(?:\.\d+)?
        |\.\d+)(?!\w|[.,:/]\d))
    | (?P<word>\d+(?:[.,:/]\d+)+|n't\b|'(?<=\w')(?:s|re|ve|d|m)\b|\w+?(?=n't\b)
        |[^\W_](?:[^\W_]|[\u0300-\u036f])*)
    | (?P<joint>_|(?<=[^\W\d])-(?=\w)|(?<=\d)-(?=[^\W\d]))
    | (?P<symbol>[<>!=]=|<>|\S)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_QUOTED = re.compile(r""""[^"]{1,200}"|`[^`]{1,200}`|(?<!\w)'[^']{1,200}'(?!\w)""")
_FULL_WIDTH = {0xFF01 + offset: 0x21 + offset for offset in range(94)}
_PLAIN_MARKS = _FULL_WIDTH | str.maketrans("‘’“”„«»−\u200b\ufeff", '\'\'"""""-  ')
# A thousand in much of the world, and one in the rest.
_EITHER_SEPARATOR = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_MAX_NUMBER_WORDS = 12


class Token(NamedTuple):
    # Without case; a number's digits; a variable's name.
    key: str
    text: str
    start: int
    end: int
    # A `slot` stands for a variable's value; an `amount` or a `when` for a number or a time.
    kind: Literal["word", "number", "symbol", "slot", "amount", "when"]
    # The position of the opening mark, if the token is inside quotes.
    quote: int | None = None

    @property
    def is_slot(self) -> bool:
        return self.kind in ("slot", "amount", "when")


Tokens = tuple[Token, ...]


@lru_cache(maxsize=4096)
def tokenize(text: str) -> Tokens:
    return tuple(_with_numbers(list(_scan(text.translate(_PLAIN_MARKS)))))


def plain_keys(text: str) -> list[str]:
    """The words and symbols of a stored value: cheap, and blind to quotes and numbers."""
    found = _TOKEN.finditer(text.translate(_PLAIN_MARKS))
    return [match[0] for match in found if match.lastgroup != "joint"]


@lru_cache(maxsize=1024)
def name_words(name: str) -> frozenset[str]:
    """The words of `start_date` or `startDate`."""
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name))


def replace(tokens: Tokens, start: int, end: int, *others: Token) -> Tokens:
    """The tokens, with `others` in place of those between two positions of the text."""
    before = [token for token in tokens if token.start < start]
    return (*before, *others, *(token for token in tokens if token.start >= end))


def _scan(text: str) -> Iterator[Token]:
    quotes = {
        position: found.span()
        for found in _QUOTED.finditer(text)
        for position in range(*found.span())
    }
    for found in _TOKEN.finditer(text):
        start, end = found.span()
        opening, closing = quotes.get(start, (None, None))
        if found.lastgroup == "joint" or start == opening or end == closing:
            continue
        key = unicodedata.normalize("NFKC", found[0]).casefold()
        if found.lastgroup == "number" and not _EITHER_SEPARATOR.fullmatch(key):
            yield Token(
                _digits(Decimal(key.replace(",", ""))), found[0], start, end, "number", opening
            )
        else:
            yield Token(key, found[0], start, end, "symbol" if found["symbol"] else "word", opening)


def _digits(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


@lru_cache(maxsize=8192)
def _spelled(words: str) -> int | None:
    with suppress(ValueError):
        # The library reads "o" and "hundreds" as numbers too.
        if len(words) > 1 and not words.endswith("s"):
            return int(text2num(words, "en"))
    return None


def _with_numbers(tokens: list[Token]) -> Iterator[Token]:
    """Join "twenty five" and "2 million" into one number each."""
    index = 0
    while index < len(tokens):
        first, value, length = tokens[index], None, 1
        ahead = tokens[index : index + _MAX_NUMBER_WORDS]
        if first.kind == "number" and ahead[1:] and ahead[1].key in _SCALES:
            value, length = Decimal(first.key) * _SCALES[ahead[1].key], 2
        elif first.kind == "word" and first.quote is None and _spelled(first.key) is not None:
            for count, last in enumerate(ahead, 1):
                whole = _spelled(" ".join(token.key for token in ahead[:count]))
                if whole is not None and last.key != "and":
                    value, length = Decimal(whole), count
        if value is not None:
            text = " ".join(token.text for token in ahead[:length])
            first = Token(_digits(value), text, first.start, ahead[length - 1].end, "number")
        yield first
        index += length
