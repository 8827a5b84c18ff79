"""The `tools` and `tool_routing` of an agent."""

from __future__ import annotations

from typing import Any

from pydantic import ConfigDict, Field, PositiveInt, model_validator

from oxy_nb.config.section import Section, Strings


class ToolConfig(Section):
    model_config = ConfigDict(extra="allow")

    name: str
    type: str
    description: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _named_after_type(cls, source: Any) -> Any:
        return {"name": source.get("type"), **source} if isinstance(source, dict) else source


class SQLToolConfig(ToolConfig):
    """`execute_sql` and `validate_sql`."""

    model_config = ConfigDict(extra="ignore")

    database: str | None = None
    dry_run_limit: int | None = None
    variables: dict[str, Any] = Field(default_factory=dict)


class ToolRouting(Section):
    top_k: PositiveInt = 3
    pool: Strings | None = None
    expose: Strings = Field(default_factory=list)
    enforce_search_before_call: bool = True
    embed_model: str | None = None
