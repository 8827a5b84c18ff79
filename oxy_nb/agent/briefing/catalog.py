"""A schema together with what the project's semantic models say about it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from oxy_nb.config.semantics import Entity, Measure, SemanticModel
from oxy_nb.data.schema import Column, Schema, Table

_FILE_SUFFIX = re.compile(r"[._](csv|tsv|parquet|json|jsonl|ndjson|xlsx)$")
_KINDS = {
    "other": re.compile(r"\[|struct|map|array|interval|point|blob|binary|json", re.I),
    "text": re.compile(r"char|text|string|enum|uuid", re.I),
    "integer": re.compile(r"int|serial|number\(\d+, ?0\)", re.I),
    "number": re.compile(r"dec|num|double|float|real|money", re.I),
    "date": re.compile(r"date|timestamp", re.I),
    "boolean": re.compile(r"bool", re.I),
}


@lru_cache(maxsize=1024)
def kind_of_type(sql_type: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(sql_type)), "other")


def short_name(table: Table) -> str:
    return table.name.rpartition(".")[2]


@dataclass
class Notes:
    """What people wrote about one table. Columns are keyed in lower case."""

    description: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    # Synonyms, and a description that is short enough to be one.
    aliases: dict[str, list[str]] = field(default_factory=dict)
    samples: dict[str, list[str]] = field(default_factory=dict)
    measures: list[Measure] = field(default_factory=list)


class Catalog:
    def __init__(self, schema: Schema, models: Sequence[SemanticModel]) -> None:
        self.schema = schema
        self.tables = {table.name: table for table in schema.tables}
        self._columns = {t.name: {c.name.lower(): c for c in t.columns} for t in schema.tables}
        self.notes = {table.name: _comments(table) for table in schema.tables}
        for model in models:
            if table := self.table(model.table):
                _add(self.notes[table.name], model)

    def table(self, written: str) -> Table | None:
        """The table that a query or a semantic model means by this name."""
        name = re.sub(r"[\"'`]", "", written).lower()
        stem = _FILE_SUFFIX.sub("", name)
        parts = stem.split(".")
        tails = [".".join(parts[start:]) for start in range(len(parts))]
        for form in name, *tails, re.sub(r"\W+", "_", stem.rpartition("/")[2]):
            if len(found := self._by_name.get(form, [])) == 1:
                return found[0]
        return None

    def column(self, table: Table, name: str) -> Column | None:
        return self._columns[table.name].get(name.lower())

    def column_names(self, table: Table) -> Set[str]:
        """In lower case."""
        return self._columns[table.name].keys()

    @cached_property
    def _by_name(self) -> dict[str, list[Table]]:
        short = defaultdict(list)
        for table in self.schema.tables:
            short[short_name(table).lower()].append(table)
        return {**short, **{table.name.lower(): [table] for table in self.schema.tables}}

    @cached_property
    def written(self) -> str:
        """All that people wrote, less the samples, which come from the data."""
        return repr(
            [
                (name, notes.description, notes.columns, [_measure(m) for m in notes.measures])
                for name, notes in sorted(self.notes.items())
            ]
        )

    def quoted(self, name: str) -> str:
        return _quoted(name, self.schema.sqlglot_dialect)


@lru_cache(maxsize=2**16)
def _quoted(name: str, dialect: str) -> str:
    from sqlglot import Dialect, exp

    folds_case = dialect in ("postgres", "redshift")
    plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name, 0 if folds_case else re.IGNORECASE)
    reserved = Dialect.get_or_raise("duckdb").generator_class.RESERVED_KEYWORDS
    return exp.to_identifier(name, quoted=not plain or name.lower() in reserved).sql(dialect)


def _measure(measure: Measure) -> tuple[str | None, ...]:
    return measure.name, measure.sql, measure.description


def _comments(table: Table) -> Notes:
    columns = {c.name.lower(): _one_line(c.comment) for c in table.columns if c.comment}
    return Notes(_one_line(table.comment or ""), columns)


def _add(notes: Notes, model: SemanticModel) -> None:
    notes.description = _one_line(model.description) or notes.description
    notes.measures += model.measures
    fields: Iterable[Entity] = (*model.entities, *model.dimensions)
    for item in fields:
        synonyms = ", ".join(getattr(item, "synonyms", []))
        parts = [_one_line(item.description or ""), synonyms and f"also called {synonyms}"]
        if text := "; ".join(filter(None, parts)):
            notes.columns[item.name.lower()] = text
        brief = [item.description] if 0 < len((item.description or "").split()) <= 2 else []
        notes.aliases[item.name.lower()] = [*getattr(item, "synonyms", []), *filter(None, brief)]
        if item.sample:
            notes.samples[item.name.lower()] = item.sample


def _one_line(text: str) -> str:
    return " ".join(text.split())
