"""The fewest tables that account for a question's words, and how they join."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from oxy_nb.agent.briefing.catalog import Catalog, kind_of_type
from oxy_nb.agent.briefing.joins import Link, table_words
from oxy_nb.agent.briefing.paths import shortest_paths
from oxy_nb.agent.briefing.values import Mention
from oxy_nb.agent.briefing.words import STOP_WORDS, content_words, name_words, stem
from oxy_nb.data.schema import Column, Table

MAX_TABLES = 4
# These say what to do with a column, or occur in any table, and so point to none.
_PLAIN_WORDS = "id key name num number count total average sum ratio amount type result value"
_PLAIN = frozenset(map(stem, [*_PLAIN_WORDS.split(), *STOP_WORDS]))


@dataclass
class Focus:
    tables: list[Table] = field(default_factory=list)
    # The link by which each table after the first joins those before it.
    links: list[Link] = field(default_factory=list)

    def narrowed(self, needed: Sequence[Table]) -> Focus:
        """Without the tables that are neither needed nor on the way between two that are."""
        focus = Focus(list(needed[:1]))
        for table in needed:
            focus.join(table, self.links, {table.name: table for table in self.tables})
        return focus

    def join(self, goal: Table, links: Sequence[Link], tables: Mapping[str, Table]) -> None:
        joined = [table.name for table in self.tables]
        for link in next(iter(shortest_paths(links, joined, goal.name)), ()):
            joined.append(link.parent if link.table in joined else link.table)
            self.tables.append(tables[joined[-1]])
            self.links.append(link)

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
    covers = {table.name: _cover(table, asked, values, catalog) for table in tables}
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
        focus.join(best, links, catalog.tables)
        for word, weight in (pair for table in focus.tables for pair in covers[table.name].items()):
            covered[word] = max(weight, covered.get(word, 0))
    return focus


def _cover(
    table: Table, asked: set[str], values: Sequence[Mention], catalog: Catalog
) -> dict[str, float]:
    """How well the table accounts for each word of the question."""
    own = {stem(word) for word in table_words(table)}
    cover = {stem(word): 1 / len(m.said) for m in values if m.table is table for word in m.said}
    for column in table.columns:
        telling = telling_words(table, column, asked, catalog)
        for word in telling & asked:
            cover[word] = max(cover.get(word, 0), 0.9 * len(telling & asked) / len(telling))
    if own <= asked:
        cover |= dict.fromkeys(own, 1.1 / len(own) ** 1.2)
    return cover


def telling_words(table: Table, column: Column, asked: set[str], catalog: Catalog) -> set[str]:
    """The words of a column's name by which a question could mean it."""
    words, own = (set(map(stem, w)) for w in (name_words(column.name), table_words(table)))
    # A number that refers to another table does not name what it refers to.
    if "id" in words - asked and kind_of_type(column.type) == "integer":
        return set()
    for alias in catalog.notes[table.name].aliases.get(column.name.lower(), []):
        if (other := set(map(stem, content_words(alias))) - _PLAIN - own) and other <= asked:
            return other
    return words - _PLAIN - own or (set() if own <= asked else words - _PLAIN)
