"""What is known of one database, kept between questions for as long as it holds."""

from __future__ import annotations

import glob
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from oxy_nb.agent.briefing.catalog import Catalog
from oxy_nb.agent.briefing.joins import Link, NamedLinks, checked_links
from oxy_nb.agent.briefing.samples import Sample, as_sample, sample_query, sampled_columns
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.kinds import Kind, kind_of
from oxy_nb.config.semantics import SemanticModel
from oxy_nb.data.schema import Schema, Table
from oxy_nb.errors import DataError, ProjectError, QueryError
from oxy_nb.resources import Resources
from oxy_nb.run import Run

SNAPSHOTS = ".databases"


@dataclass
class _Known:
    models: list[SemanticModel]
    catalog: Catalog
    named_links: NamedLinks
    # Whatever else is worked out from the catalog alone, under the name of its maker.
    derived: dict[Hashable, Any] = field(default_factory=dict)
    version: Hashable = None
    samples: dict[str, tuple[list[tuple[Any, ...]], Sample]] = field(default_factory=dict)
    links: dict[tuple[str, ...], list[Link]] = field(default_factory=dict)


def _known_by_database(resources: Resources) -> dict[str | None, _Known]:
    return {}


def _paths_by_run(resources: Resources) -> WeakKeyDictionary[object, dict[Kind | None, list[str]]]:
    return WeakKeyDictionary()


class Sources:
    """The databases as one agent sees them while it answers one question."""

    def __init__(self, resources: Resources, run: Run, may_see_rows: bool = True) -> None:
        self.resources, self.run = resources, run
        self.private = not may_see_rows or resources.files.defaults.share_with_model == "schema"
        self._sources: dict[str | None, Source] = {}

    def get(self, database: str | None) -> Source:
        """Raises `DataError` or `ProjectError` if the database is not there."""
        if (name := self.resources.databases.name(database)) not in self._sources:
            self._sources[name] = Source(name, self)
        return self._sources[name]

    def paths(self, kind: Kind) -> list[str]:
        """The project's folders are walked once for a whole run."""
        by_run = self.resources.shared(_paths_by_run)
        if (found := by_run.get(self.run.cancellation)) is None:
            found = defaultdict(list)
            for path in self.resources.files.discover("semantic model", "query"):
                found[kind_of(path)].append(path)
            by_run[self.run.cancellation] = found
        return found[kind]


class Source:
    def __init__(self, database: str | None, sources: Sources) -> None:
        resources, run = sources.resources, sources.run
        self.database, self.resources, self.run = database, resources, run
        # If so, no value from the data may be put into anything that a model reads.
        self.private = sources.private
        schema = resources.databases.schema(database, run)
        found = _semantic_models(database, sources.paths("semantic model"), resources.files, run)
        cache = resources.shared(_known_by_database)
        known = cache.get(database)
        if known is None or not _still_holds(known, schema, found):
            catalog = Catalog(schema, found)
            known = cache[database] = _Known(found, catalog, NamedLinks(catalog))
        self._known, self.catalog, self.named_links = known, known.catalog, known.named_links
        self.derived = known.derived
        self._frames_read: set[str] = set()

    def sample(self, table: Table) -> Sample:
        """Empty for a warehouse, where a look at the data costs money and nobody asked for it."""
        if not self.catalog.schema.local or not sampled_columns(table):
            return {}
        known = self._current.samples.get(table.name)
        # A frame has no version, so its rows are compared.
        if known is None or (table.name in self.run.data and table.name not in self._frames_read):
            self._frames_read.add(table.name)
            rows = self.probe(sample_query(table, self.catalog))
            if known is None or known[0] != rows:
                known = self._current.samples[table.name] = rows, as_sample(table, rows)
                self._current.links.clear()
        return known[1]

    def links(self, tables: Sequence[Table]) -> list[Link]:
        for table in tables:
            self.sample(table)
        key = tuple(table.name for table in tables)
        if (links := self._current.links.get(key)) is None:
            links = checked_links(tables, self.named_links, self.sample)
            self._current.links = {**dict(list(self._current.links.items())[-20:]), key: links}
        return links

    def probe(self, sql: str) -> list[tuple[Any, ...]]:
        """A query of our own. If it fails, we merely know less."""
        try:
            return self.resources.databases.probe(sql, self.database, self.run)
        except (QueryError, DataError):
            return []

    @cached_property
    def _current(self) -> _Known:
        known = self._known
        if self.catalog.schema.local:
            version = self.resources.databases.get(self.database, self.run).version(self.run)
            if version != known.version:
                known.version, known.samples, known.links = version, {}, {}
        return known


def _still_holds(known: _Known, schema: Schema, models: list[SemanticModel]) -> bool:
    old = known.catalog.schema
    same_models = list(map(id, known.models)) == list(map(id, models))
    return same_models and (old is schema or old.tables == schema.tables)


def _semantic_models(
    database: str | None, paths: Sequence[str], files: ProjectFiles, run: Run
) -> list[SemanticModel]:
    """Snapshots come first, so that what a person wrote in the project wins."""
    names = {config.name for config in files.config.databases}
    snapshots = files.glob(f"{SNAPSHOTS}/{glob.escape(database)}/*/models/*") if database else []
    models = []
    for path in [*snapshots, *paths]:
        try:
            model = files.semantic_model(path) if kind_of(path) == "semantic model" else None
        except ProjectError as error:
            run.warn(f"A semantic model is left out. {error}")
            continue
        # Oxy's own models often name a dataset or a type as their `database`.
        named = {model.database, model.database_name} & names if model else set()
        if model and (path not in paths or not named or database in named):
            models.append(model)
    return models
