"""What can be searched for, and the texts by which each is found."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

# Past these, restating descriptions would cost more indexing time than it is worth.
MAX_RESTATED_ENTRIES = 500
MAX_RESTATED_CHARACTERS = 600
ENOUGH_EXAMPLES = 3
_CLAUSE_END = re.compile(r"[.,;:!?]\s|\band\b|\n")
_WORD = re.compile(r"[^\W\d_]{3,}")
_FILLER = re.compile(
    "about|all|also|and|any|are|can|for|from|has|have|how|into|its|just|like|more|not|other|our|"
    "such|than|that|the|their|them|then|these|they|this|use|using|was|what|when|which|who|will|"
    "with|you|your"
)


@dataclass(frozen=True)
class Entry:
    """A route, tool, table or passage. `texts` say what it is; `examples` are questions for it."""

    key: str
    texts: Sequence[str]
    name: str = ""
    exclusions: Sequence[str] = ()
    examples: Sequence[str] = ()


class Row(NamedTuple):
    """One text to embed, for the entry at an index."""

    entry: int
    role: Literal["example", "text", "name", "request", "clause", "word", "exclusion"]
    text: str
    # The author's text that this was made from.
    source: str


def rows_of(entries: Sequence[Entry], restate: bool) -> list[Row]:
    """Rows in the order of their entries. `restate` needs an English model that runs here."""
    restate = restate and len(entries) <= MAX_RESTATED_ENTRIES
    rows = (row for index, entry in enumerate(entries) for row in _rows(index, entry, restate))
    return list(dict.fromkeys(row for row in rows if row.text.strip()))


def _rows(index: int, entry: Entry, restate: bool) -> Iterator[Row]:
    yield from (Row(index, "example", text, text) for text in entry.examples)
    yield from (Row(index, "text", text, text) for text in entry.texts)
    name = re.sub(r"[_\-./]+|(?<=[a-z])(?=[A-Z][a-z])", " ", entry.name).strip()
    yield Row(index, "name", name, name)
    if restate and name and len(entry.examples) < ENOUGH_EXAMPLES:
        for text in entry.texts:
            if text.strip() and len(text) <= MAX_RESTATED_CHARACTERS:
                # A question is put as a request, and is about one of the things described.
                yield Row(index, "request", f"Can you help me? {text}", text)
                clauses = (clause.strip() for clause in _CLAUSE_END.split(text))
                yield from (Row(index, "clause", c, text) for c in clauses if len(c) > 2)
                for word in _WORD.findall(f"{text} {name}".lower()):
                    if not _FILLER.fullmatch(word):
                        yield Row(index, "word", f"Can you help me with {word}?", text)
    yield from (Row(index, "exclusion", text, text) for text in entry.exclusions)
