"""What is added to the instructions of an agent that writes SQL."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from oxy_nb.agent.briefing.catalog import short_name
from oxy_nb.agent.briefing.clues import Clues
from oxy_nb.agent.briefing.describe import notes
from oxy_nb.agent.briefing.examples import Example, nearest_queries
from oxy_nb.agent.briefing.selection import Selection, select_tables
from oxy_nb.agent.briefing.source import Source, Sources
from oxy_nb.agent.briefing.words import content_words
from oxy_nb.config.tools import ToolConfig
from oxy_nb.data.schema import Table
from oxy_nb.errors import DataError, ProjectError
from oxy_nb.run import Call

LOOK_UP = "look_up_tables"
_DIALECTS = {"duckdb": "DuckDB", "postgres": "PostgreSQL", "mysql": "MySQL"}
_RELATIVE_TIME = re.compile(
    r"\b(today|yesterday|tomorrow|ago|ytd|mtd|now|so far|to date|recent\w*|"
    r"(last|this|next|past|previous|current)\s+(\w+\s+)?(day|week|month|quarter|year)s?)\b",
    re.IGNORECASE,
)


class Briefing:
    """What never changes comes first and what depends on the question last, for prefix caches."""

    def __init__(self, tools: Mapping[str | None, ToolConfig], call: Call, sources: Sources):
        """`tools` holds an agent's first SQL tool for each database."""
        self._tools, self._call, self._sources = tools, call, sources
        self._run, self._files = sources.run, sources.resources.files
        # The question and the SQL of each verified query that `additions` showed.
        self.shown: list[tuple[str, str]] = []
        self._selections: dict[Source, Selection] = {}

    def describe(self, database: str) -> tuple[str, Mapping[Table, str]]:
        source = self._sources.get(database)
        return source.catalog.schema.dialect, self._selection(source).tables

    def additions(self, own: str) -> str:
        """`own` is the rendered template, whose contents are not repeated."""
        printed = " ".join(own.replace("\\n", " ").split())
        parts = [part for source in self._reachable for part in self._about(source, printed)]
        if self._reachable:
            question = self._call.question
            clues = [Clues(question, list(self._selection(s).tables), s) for s in self._reachable]
            examples = [e for e in self._examples if not all(c.misleads(e) for c in clues)]
            parts += [self._verified(examples, printed), self._today()]
            parts += [clue.text(bool(examples)) for clue in clues]
        return "\n\n".join(filter(None, parts))

    def identity(self) -> str:
        catalogs = (source.catalog for source in self._reachable)
        return "\n".join(f"{c.schema.fingerprint} {c.written}" for c in catalogs)

    @cached_property
    def _reachable(self) -> list[Source]:
        found = []
        for database, tool in self._tools.items():
            try:
                found.append(self._sources.get(database))
            except (DataError, ProjectError) as error:
                message = f"The schema for tool `{tool.name}` is left out. {error}"
                self._run.warn(tool.located(message, "database"))
        return found

    @cached_property
    def _examples(self) -> list[Example]:
        paths, call = self._sources.paths("query"), self._call
        return nearest_queries(call.question, call.hints, paths, self._tools, self._files)

    def _selection(self, source: Source) -> Selection:
        if source not in self._selections:
            recent = self._run.history[-2:]
            text = " ".join([self._call.question, *(turn.question for turn in recent)])
            used = [*(turn.sql or "" for turn in recent), *(e.query.sql for e in self._examples)]
            self._selections[source] = select_tables(text, " ".join(used), source)
        return self._selections[source]

    def _about(self, source: Source, printed: str) -> Iterator[str]:
        selection, catalog = self._selection(source), source.catalog
        links = [link.condition(catalog) for link in source.links(list(selection.tables))]
        room = self._files.defaults.schema_budget - sum(map(len, selection.tables.values()))
        links = _that_fit([link for link in links if link not in printed], room)
        room -= sum(len(link) + 1 for link in links)
        known = {table: list(notes(table, source, printed)) for table in selection.tables}
        kept = self._most_useful([line for lines in known.values() for line in lines], room)
        names = set(re.findall(r"\w+", printed.lower()))
        lines = []
        for table, statement in selection.tables.items():
            lines += [] if _is_printed(table, statement, printed, names) else [statement]
            lines += [line for line in known[table] if line in kept]
        if lines:
            dialect = _DIALECTS.get(catalog.schema.dialect, catalog.schema.dialect)
            tool = f" of {self._tools[source.database].name}" if len(self._tools) > 1 else ""
            yield "\n".join([f"The {dialect} tables{tool}:", *lines])
        if selection.was_cut:
            count = len(catalog.schema.tables)
            yield (
                f"The schema was cut to fit: these are {len(selection.tables)} of {count:,} tables."
                f" To find other tables or columns, call {LOOK_UP}."
            )
        if links:
            yield "\n".join(["Join keys:", *links])
        if frames := [table.sql_name for table in selection.tables if table.name in self._run.data]:
            yield f"The user has shared these tables, and is asking about them: {', '.join(frames)}"

    def _most_useful(self, lines: list[str], room: int) -> set[str]:
        if sum(len(line) + 1 for line in lines) > room:
            asked = set(content_words(self._call.question))
            lines = sorted(lines, key=lambda line: -len(asked.intersection(content_words(line))))
        return set(_that_fit(lines, room))

    def _verified(self, examples: list[Example], printed: str) -> str:
        self.shown = [example.filled(self._sources.resources, self._run) for example in examples]
        blocks = [
            f"-- {question}\n{sql}"
            for example, (question, sql) in zip(examples, self.shown, strict=True)
            if " ".join(example.query.sql.split()) not in printed
        ]
        heading = "Verified queries for similar questions. Change what differs:"
        return "\n".join([heading, *blocks]) if blocks else ""

    def _today(self) -> str:
        if not _RELATIVE_TIME.search(self._call.question):
            return ""
        return f"Today is {self._files.defaults.current_date():%A, %Y-%m-%d}."


def _is_printed(table: Table, statement: str, printed: str, names: set[str]) -> bool:
    """In any form: our DDL, a semantic model, or the author's own list."""
    wanted = [short_name(table), *(column.name for column in table.columns)]
    return statement in printed or all(
        names.issuperset(re.findall(r"\w+", name.lower())) for name in wanted
    )


def _that_fit(lines: list[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if len(line) < room:
            room -= len(line) + 1
            kept.append(line)
    return kept
