"""A `.sem.yml` or `.schema.yml` file: what one table means."""

from __future__ import annotations

from typing import Any

from pydantic import Field

from oxy_nb.config.section import Document, Section, Strings


class Entity(Section):
    name: str
    description: str | None = None
    sample: list[Any] = Field(default_factory=list)


class Dimension(Entity):
    synonyms: Strings = Field(default_factory=list)
    type: str | None = None
    is_partition_key: bool | None = None


class Measure(Section):
    name: str
    sql: str
    description: str | None = None


class SemanticModel(Document):
    table: str
    database: str
    database_name: str | None = None
    description: str = ""
    entities: list[Entity] = Field(default_factory=list)
    dimensions: list[Dimension] = Field(default_factory=list)
    measures: list[Measure] = Field(default_factory=list)
