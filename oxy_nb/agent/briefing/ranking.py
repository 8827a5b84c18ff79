"""The tables that matter to a question, when there are too many to show."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from heapq import nlargest

from oxy_nb.agent.briefing.catalog import Catalog
from oxy_nb.agent.briefing.joins import table_words
from oxy_nb.agent.briefing.source import Source
from oxy_nb.agent.briefing.words import content_words, name_words, stem
from oxy_nb.data.schema import Table
from oxy_nb.errors import Cancelled, OxyError
from oxy_nb.search.matcher import Entry

SHORTLIST = 200
# The best tables, which pass a share of their score on to those that they join.
SEEDS = 12
NEIGHBOUR_SHARE = 0.55
COLUMN_WEIGHT, NOTE_WEIGHT = 0.45, 0.25
MAX_COLUMNS_EMBEDDED = 20


class _Index:
    def __init__(self, catalog: Catalog) -> None:
        # For each word, how much it says of each table that has it.
        self.postings: dict[str, dict[str, float]] = defaultdict(dict)
        self.entries = []
        for table in catalog.schema.tables:
            notes = catalog.notes[table.name]
            name = table_words(table)
            columns = [name_words(column.name) for column in table.columns]
            written = content_words(" ".join([notes.description, *notes.columns.values()]))
            for words, weight in (
                ([*written, *name_words(table.dataset)], NOTE_WEIGHT),
                ([word for column in columns for word in column], COLUMN_WEIGHT),
                (name, max(len(name) ** -0.7 if name else 0, COLUMN_WEIGHT)),
            ):
                for word in words:
                    self.postings[stem(word)][table.name] = weight
            listed = ", ".join(" ".join(column) for column in columns[:MAX_COLUMNS_EMBEDDED])
            text = f"{' '.join(name)}: {notes.description[:200]} {listed}"
            self.entries.append(Entry(table.name, (text,)))

    def scores(self, text: str) -> dict[str, float]:
        scores: dict[str, float] = defaultdict(float)
        for word in sorted(set(map(stem, content_words(text.replace("_", " "))))):
            tables = self.postings.get(word, {})
            for table, weight in tables.items():
                scores[table] += weight * math.log(1 + len(self.entries) / len(tables))
        return scores


def ranked_tables(text: str, source: Source) -> list[Table]:
    """All tables, best first: by shared words, by meaning, and by what the best ones join."""
    if _Index not in source.derived:
        source.derived[_Index] = _Index(source.catalog)
    index: _Index = source.derived[_Index]
    scores: dict[str, float] = defaultdict(float)
    for found in index.scores(text), _by_meaning(text, index, source):
        best = max(found.values(), default=0) or 1
        for table, score in found.items():
            scores[table] += score / best
    for table, gain in _passed_on(scores, source).items():
        scores[table] += gain
    return sorted(source.catalog.schema.tables, key=lambda t: (-scores.get(t.name, 0), t.name))


def _by_meaning(text: str, index: _Index, source: Source) -> dict[str, float]:
    if not text.strip():
        return {}
    try:
        collection = f"{source.database}-tables"
        matcher = source.resources.search.matcher(collection, index.entries, None, source.run)
        hits = matcher.rank(text, SHORTLIST)
    except Cancelled:
        raise
    except OxyError as error:
        source.run.warn(f"Tables are chosen by their words alone. {error}")
        return {}
    return {hit.key: hit.score - hits[-1].score * 0.9 for hit in hits}


def _passed_on(scores: Mapping[str, float], source: Source) -> dict[str, float]:
    """A table between two good ones gains from both, which is how linking tables get in."""
    gains: dict[str, list[float]] = defaultdict(list)
    for seed in nlargest(SEEDS, scores, key=scores.__getitem__):
        links = source.named_links.by_table.get(seed, [])
        others = {name for link in links for name in (link.table, link.parent)} - {seed}
        for other in others:
            # A table that everything refers to says little about any one of them.
            gains[other].append(scores[seed] * NEIGHBOUR_SHARE * min(1, 8 / len(others)))
    return {table: sum(nlargest(2, shares)) for table, shares in gains.items()}
