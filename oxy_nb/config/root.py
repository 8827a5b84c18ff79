"""`config.yml`, the file that marks a project's root."""

from __future__ import annotations

from collections import Counter
from typing import Self

from pydantic import Field, model_validator

from oxy_nb.config.databases import DatabaseConfig
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.models import ModelConfig
from oxy_nb.config.section import Document, did_you_mean
from oxy_nb.errors import ProjectError

CONFIG_FILE = "config.yml"


class Config(Document):
    inert = frozenset(
        {"builder_agent", "authentication", "retrievals", "integrations", "mcp", "a2a", "slack"}
        | {"repositories", "data_repos", "protected_branches", "base_branch", "admins"}
    )

    defaults: Defaults = Field(default_factory=Defaults)
    databases: list[DatabaseConfig] = Field(default_factory=list)
    models: list[ModelConfig] = Field(default_factory=list)

    @model_validator(mode="after")
    def _unique_names(self) -> Self:
        for kind, entries in ("databases", self.databases), ("models", self.models):
            for name, count in Counter(entry.name for entry in entries).items():
                if count > 1:
                    raise ValueError(f"{count} {kind} are named `{name}`; rename all but one")
        return self

    def database(self, name: str) -> DatabaseConfig:
        for database in self.databases:
            if database.name == name:
                return database
        hint = did_you_mean(name, (database.name for database in self.databases))
        advice = hint or f" Add it to `databases` in {CONFIG_FILE}."
        raise ProjectError(f"There is no database `{name}`.{advice}")
