"""A `.sem.yml` or `.schema.yml` file: what one table means."""

from __future__ import annotations

from typing import Any

from pydantic import Field, field_validator

from oxy_nb.config.section import Document, Section, Strings
from oxy_nb.config.templates import show


class Entity(Section):
    name: str
    description: str | None = None
    sample: list[str] = Field(default_factory=list)

    @field_validator("sample", mode="before")
    @classmethod
    def _as_text(cls, sample: Any) -> list[str]:
        return [show(item) for item in (sample if isinstance(sample, list) else [sample])]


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
