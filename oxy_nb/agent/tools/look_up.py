"""The tool with which a model finds the tables that a large schema's prompt left out."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from oxy_nb.agent.briefing.brief import LOOK_UP
from oxy_nb.agent.briefing.describe import ddl, notes
from oxy_nb.agent.briefing.source import Source
from oxy_nb.agent.briefing.words import words
from oxy_nb.agent.excerpt import MAX_CHARACTERS, cut
from oxy_nb.agent.tools.tool import Tool, ToolOutput, text_parameter
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.run import Run

MAX_TABLES = 6
DESCRIPTION = "Find tables that the instructions leave out, with their columns and join keys"


def look_up_tool(sources: list[Source]) -> Tool:
    def look_up(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        text = " ".join(map(str, arguments.values()))
        parts = [_found(text, source, len(sources) > 1) for source in sources]
        # The stored values that are listed may change while the SQL should not.
        return ToolOutput("\n\n".join(parts), digest=LOOK_UP)

    parameters = text_parameter("about", "Names of tables or columns, or a topic")
    return Tool(ToolSpec(LOOK_UP, DESCRIPTION, parameters), look_up, LOOK_UP)


def _found(text: str, source: Source, with_name: bool) -> str:
    from oxy_nb.agent.briefing.ranking import ranked_tables

    catalog = source.catalog
    named = filter(None, map(catalog.table, re.findall(r"[\w.]+", text)[:50]))
    tables = list(dict.fromkeys([*named, *ranked_tables(text, source)[:MAX_TABLES]]))[:MAX_TABLES]
    lines = [f"Database {source.database}:"] * with_name
    lines += [ddl(table, catalog, MAX_CHARACTERS // 2, words(text)) for table in tables]
    links = [link for t in tables for link in source.named_links.by_table.get(t.name, [])[:8]]
    lines += [f"-- join: {link.condition(catalog)}" for link in dict.fromkeys(links)]
    lines += [line for table in tables for line in notes(table, source)]
    return cut("\n".join(lines), MAX_CHARACTERS)
