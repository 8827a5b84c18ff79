"""The end of a prompt: what the question itself points to in a database."""

from __future__ import annotations

import re
from collections.abc import Sequence

from oxy_nb.agent.briefing.describe import categories, literal
from oxy_nb.agent.briefing.examples import Example
from oxy_nb.agent.briefing.focus import focus_of
from oxy_nb.agent.briefing.outline import Outline
from oxy_nb.agent.briefing.source import Source
from oxy_nb.agent.briefing.values import mentions
from oxy_nb.data.schema import Table

MAX_CATEGORIES = 8


class Clues:
    def __init__(self, question: str, tables: Sequence[Table], source: Source) -> None:
        self._source = source
        links = source.links(tables)
        # Where a frame and a table fit the question alike, the frame is meant.
        frames = [table for table in tables if table.name in source.run.data]
        tables = list(dict.fromkeys([*frames, *tables]))
        self._values = [] if source.private else mentions(question, tables, source)
        focus = focus_of(question, tables, links, self._values, source.catalog)
        self._tables, self._outline = focus.tables, None
        if focus.tables and (not frames or set(frames) & set(focus.tables)):
            self._outline = Outline(question, focus, links, self._values, source.catalog)

    def misleads(self, example: Example) -> bool:
        """A small model copies an example, even one that measures another column than was asked."""
        column = self._outline.measured if self._outline else None
        return bool(column) and not re.search(
            rf"\b{re.escape(column or '')}\b", example.query.sql, re.I
        )

    def text(self, has_examples: bool) -> str:
        source, outline = self._source, self._outline
        lines = [line for table in self._tables for line in categories(table, source)]
        covered = {mention.said for mention in self._values if mention.table in self._tables}
        stored = [
            f"{m.table.sql_name}.{source.catalog.quoted(m.column)} = {literal(m.value)}"
            for m in self._values
            if m.table in self._tables or m.said not in covered
        ]
        lines = lines[:MAX_CATEGORIES] + [f"Stored values: {', '.join(stored)}"] * bool(stored)
        # The last turn, or a verified query that defines the measure, is a better start.
        if outline and (outline.measure or not (source.run.history or has_examples)):
            lines += [
                "Start from this draft, and fix or add what the question needs:",
                outline.sql(),
            ]
        return "\n".join(lines)
