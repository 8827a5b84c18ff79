"""As much of a schema as the budget allows."""

from __future__ import annotations

import re
from dataclasses import dataclass

from oxy_nb.agent.briefing.catalog import short_name
from oxy_nb.agent.briefing.describe import ddl
from oxy_nb.agent.briefing.source import Source
from oxy_nb.agent.briefing.words import words
from oxy_nb.data.schema import Table

# The rest of the budget is for join keys and descriptions.
TABLES_SHARE = 0.75
MAX_MISFITS = 5


@dataclass(frozen=True)
class Selection:
    # Each table's DDL.
    tables: dict[Table, str]
    was_cut: bool


def fits_whole(source: Source) -> bool:
    return _whole(source)[1] <= source.resources.files.defaults.schema_budget * TABLES_SHARE


def select_tables(question: str, sql: str, source: Source) -> Selection:
    """A small schema goes in whole. Otherwise frames and the tables of `sql` come first."""
    if fits_whole(source):
        return Selection(_whole(source)[0], was_cut=False)
    from oxy_nb.agent.briefing.ranking import ranked_tables

    used = set(re.findall(r"(?:from|join)\s+(?:\S+\.)?\W?(\w+)", sql.lower()))
    ranked = ranked_tables(question, source)
    ranked.sort(key=lambda t: (t.name not in source.run.data, short_name(t).lower() not in used))
    room = int(source.resources.files.defaults.schema_budget * TABLES_SHARE)
    widest, asked = room // min(len(ranked), 3), set(words(question))
    chosen, misfits = {}, 0
    for table in ranked:
        statement = ddl(table, source.catalog, widest - 1, asked)
        if len(statement) < room:
            chosen[table], room = statement, room - len(statement) - 1
        elif (misfits := misfits + 1) == MAX_MISFITS:
            break
    return Selection(chosen, was_cut=True)


def _whole(source: Source) -> tuple[dict[Table, str], int]:
    if _whole not in source.derived:
        tables = {table: ddl(table, source.catalog) for table in source.catalog.schema.tables}
        source.derived[_whole] = tables, sum(len(text) + 1 for text in tables.values())
    whole: tuple[dict[Table, str], int] = source.derived[_whole]
    return whole
