"""The stored spelling of the values that a question mentions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from oxy_nb.agent.briefing.catalog import short_name
from oxy_nb.agent.briefing.samples import ColumnSample
from oxy_nb.agent.briefing.source import Source
from oxy_nb.agent.briefing.words import STOP_WORDS, content_words, name_words, words
from oxy_nb.data.schema import Table

MAX_MENTIONS = 10
MAX_WORDS = 60
# A word that is in more of a column's values than this names none of them.
MAX_CANDIDATES = 200
MAX_PARTIAL = 2

_NAMED = re.compile(r"""["'‘“]([^"'’”]{2,60})["'’”]|(?<=[^.?!]\s)((?:[A-Z][\w-]+ ?)+)""")


@dataclass(frozen=True)
class Mention:
    table: Table
    column: str
    value: str
    # The question's words that stand for it.
    said: tuple[str, ...]


def mentions(question: str, tables: Sequence[Table], source: Source) -> list[Mention]:
    asked = words(question)
    in_schema = {
        word
        for table in tables
        for name in (short_name(table), *(column.name for column in table.columns))
        for word in name_words(name)
    }
    names = [tuple(content_words(a or b)) for a, b in _NAMED.findall(question)]
    names = [name for name in names if not in_schema.issuperset(name)]
    needles = list(dict.fromkeys(content_words(question)))[:MAX_WORDS]
    whole, partial = [], []
    for table in tables:
        for column, sample in _known_values(table, source):
            in_part = []
            for value in _holding(needles, sample):
                stored = tuple(words(value))
                if _within(stored, asked) and _is_meant(value, stored, question, in_schema):
                    whole.append(Mention(table, column, value, stored))
                elif name := next((name for name in names if _within(name, stored)), None):
                    in_part.append(Mention(table, column, value, name))
            partial += in_part if len(in_part) <= MAX_PARTIAL else []
    said = {mention.said for mention in whole}
    whole = [m for m in whole if not any(m.said != s and _within(m.said, s) for s in said)]
    partial = [m for m in partial if not any(set(m.said) & set(s) for s in said)]
    return [*whole, *partial][:MAX_MENTIONS]


def _known_values(table: Table, source: Source) -> Iterable[tuple[str, ColumnSample]]:
    if sample := source.sample(table):
        return sample.items()
    written = source.catalog.notes[table.name].samples
    return [
        (column.name, ColumnSample(tuple(values), len(values), complete=False))
        for column in table.columns
        if (values := written.get(column.name.lower()))
    ]


def _holding(needles: Iterable[str], sample: ColumnSample) -> Iterator[str]:
    found: set[int] = set()
    for needle in needles:
        # `city` is also to be found in `cities`.
        needle = needle.removesuffix("y") if len(needle) > 3 else needle
        if 0 < sample.lines.count(needle) <= MAX_CANDIDATES:
            line, start = 0, 0
            for hit in re.finditer(re.escape(needle), sample.lines):
                line, start = line + sample.lines.count("\n", start, hit.start()), hit.start()
                found.add(line)
    return (sample.texts[line] for line in sorted(found))


def _within(part: Sequence[str], whole: Sequence[str]) -> bool:
    return bool(part) and f" {' '.join(part)} " in f" {' '.join(whole)} "


def _is_meant(value: str, stored: tuple[str, ...], question: str, in_schema: set[str]) -> bool:
    """A short value, or one that is also a word of the schema, must be typed just as stored."""
    if value.isdigit() and len(value) < 3:
        return False
    if len(value) < 3 or in_schema.issuperset(stored) or value.lower() in STOP_WORDS:
        return not value.islower() and bool(re.search(rf"\W{re.escape(value)}\b", question))
    return True
