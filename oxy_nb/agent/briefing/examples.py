"""The verified queries that are nearest to a question."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from oxy_nb.agent.briefing.words import content_words
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.kinds import kind_of
from oxy_nb.config.queries import QueryFile
from oxy_nb.errors import ProjectError

MAX_EXAMPLES = 2
MAX_CHARACTERS = 2500
# The overlap of words from which a query that no router pointed to is worth showing.
MIN_OVERLAP = 0.4

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)[^}]*\}\}")


@dataclass(frozen=True)
class Example:
    question: str
    sql: str


def nearest_queries(
    question: str,
    hints: Sequence[str],
    paths: Sequence[str],
    databases: Collection[str | None],
    files: ProjectFiles,
) -> list[Example]:
    """A router's `hints` come first, and then any of `paths` that share the question's words."""
    asked = frozenset(content_words(question))
    found = []
    for path in dict.fromkeys([*hints, *paths]):
        query = _query(path, files)
        if query and query.header.database in (None, *databases):
            texts = query.header.examples or [query.header.description]
            overlap, text = max((_overlap(asked, _words(text)), text) for text in texts)
            if path in hints or overlap >= MIN_OVERLAP:
                place = hints.index(path) if path in hints else len(hints)
                found.append((place, -overlap, path, Example(text, query.sql)))
    examples, room = [], MAX_CHARACTERS
    for *_, example in sorted(found):
        if len(example.sql) <= room:
            room -= len(example.sql)
            examples.append(example)
    return examples[:MAX_EXAMPLES]


def _query(path: str, files: ProjectFiles) -> QueryFile | None:
    try:
        return files.query(path) if kind_of(path) == "query" else None
    except ProjectError:
        # The router and `doctor` report a broken query, and an agent does without it.
        return None


@lru_cache(maxsize=2**15)
def _words(text: str) -> frozenset[str]:
    return frozenset(content_words(_PLACEHOLDER.sub(" ", text)))


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
