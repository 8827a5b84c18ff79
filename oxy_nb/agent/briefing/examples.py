"""The verified queries that are nearest to a question."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from oxy_nb.agent.briefing.words import content_words
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.kinds import kind_of
from oxy_nb.config.queries import QueryFile
from oxy_nb.config.variables import Variable, resolve_variables
from oxy_nb.data.binding import marked
from oxy_nb.errors import ProjectError
from oxy_nb.resources import Resources
from oxy_nb.run import Run

MAX_EXAMPLES = 2
MAX_CHARACTERS = 2500
# The overlap of words from which a query that no router pointed to is worth showing.
MIN_OVERLAP = 0.55

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)[^}]*\}\}")


@dataclass(frozen=True)
class Example:
    question: str
    query: QueryFile

    def filled(self, resources: Resources, run: Run) -> tuple[str, str]:
        """The question and the SQL with values in place, since a model would copy `{{ n }}`."""
        query, defaults = self.query, resources.files.defaults
        declared = query.header.variables
        shown = {name: _illustration(name, v, defaults) for name, v in declared.items()}
        try:
            values = marked(declared, resolve_variables(declared, shown, defaults, query.file), {})
            sql = (
                resources.databases.bind(query.sql, values, query.header.database, run)
                if declared
                else query.sql
            )
        except ProjectError:
            return self.question, query.sql
        return _PLACEHOLDER.sub(lambda m: str(shown.get(m[1], m[0])), self.question), sql


def _illustration(name: str, variable: Variable, defaults: Defaults) -> Any:
    year = defaults.current_date().year - 1
    by_type = {"period": f"March {year}", "date": f"{year}-03-01", "integer": 5, "number": 5}
    if variable.default is not None or variable.enum:
        return variable.default if variable.default is not None else (variable.enum or [])[0]
    return next((by_type[kind] for kind in variable.types if kind in by_type), f"<{name}>")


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
                found.append((place, -overlap, path, Example(text, query)))
    examples, room = [], MAX_CHARACTERS
    for *_, example in sorted(found):
        if len(example.query.sql) <= room:
            room -= len(example.query.sql)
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
