"""The fewest tables that account for a question's words, and how they join."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from oxy_nb.agent.briefing.catalog import Catalog, kind_of_type
from oxy_nb.agent.briefing.joins import Link, table_words
from oxy_nb.agent.briefing.paths import shortest_paths
from oxy_nb.agent.briefing.values import Mention
from oxy_nb.agent.briefing.words import STOP_WORDS, content_words, name_words, stem
from oxy_nb.data.schema import Table

MAX_TABLES = 4
# These say what to do with a column, or occur in any table, and so point to none.
_PLAIN_WORDS = "id key name num number count total average sum ratio amount type result value"
_PLAIN = frozenset(map(stem, [*_PLAIN_WORDS.split(), *STOP_WORDS]))


@dataclass
class Focus:
    tables: list[Table] = field(default_factory=list)
    # The link by which each table after the first joins those before it.
    links: list[Link] = field(default_factory=list)

    def from_clause(self, catalog: Catalog) -> str:
        joins = zip(self.tables[1:], self.links, strict=True)
        return f"FROM {self.tables[0].sql_name}" + "".join(
            f" JOIN {table.sql_name} ON {link.condition(catalog)}" for table, link in joins
        )


def focus_of(
    question: str,
    tables: Sequence[Table],
    links: Sequence[Link],
    values: Sequence[Mention],
    catalog: Catalog,
) -> Focus:
    asked = set(map(stem, content_words(question)))
    covers = {table.name: _cover(table, asked, values) for table in tables}
    focus, covered = Focus(), dict[str, float]()

    def gain(table: Table) -> float:
        paths = shortest_paths(links, [t.name for t in focus.tables], table.name)
        if focus.tables and not paths:
            return 0
        new = sum(max(w - covered.get(word, 0), 0) for word, w in covers[table.name].items())
        return new - 0.15 * (len(paths[0]) if paths else 0)

    for _ in range(MAX_TABLES):
        useful = [table for table in tables if covers[table.name] and table not in focus.tables]
        if not useful or gain(best := max(useful, key=gain)) < 0.5:
            break
        if not focus.tables:
            focus.tables.append(best)
        for link in next(
            iter(shortest_paths(links, [t.name for t in focus.tables], best.name)), ()
        ):
            joined = {table.name for table in focus.tables}
            focus.tables.append(catalog.tables[link.parent if link.table in joined else link.table])
            focus.links.append(link)
        for word, weight in (pair for table in focus.tables for pair in covers[table.name].items()):
            covered[word] = max(weight, covered.get(word, 0))
    return focus


def _cover(table: Table, asked: set[str], values: Sequence[Mention]) -> dict[str, float]:
    """How well the table accounts for each word of the question."""
    own = {stem(word) for word in table_words(table)}
    cover = {stem(word): 1 / len(m.said) for m in values if m.table is table for word in m.said}
    for column in table.columns:
        words = set(map(stem, name_words(column.name)))
        # A number that refers to another table does not name what it refers to.
        if "id" in words - asked and kind_of_type(column.type) == "integer":
            continue
        telling = words - _PLAIN - (own if own <= asked else set())
        for word in telling & asked:
            cover[word] = max(cover.get(word, 0), 0.9 * len(telling & asked) / len(telling))
    if own <= asked:
        cover |= dict.fromkeys(own, 1.1 / len(own) ** 1.2)
    return cover
