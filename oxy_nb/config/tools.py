"""The `tools` and `tool_routing` of an agent."""

from __future__ import annotations

import copy
import shlex
from typing import Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.models import HeaderVariable
from oxy_nb.config.section import Section, Strings

OXY_EMBED_MODEL, OXY_DIMENSIONS = "text-embedding-3-small", 512


class ToolConfig(Section):
    """An entry of `tools`. It is read as the subclass for its `type`, if we have that type."""

    model_config = ConfigDict(extra="allow")

    type: str
    name: str = ""
    description: str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _by_type(cls, source: Any, validate: Any, info: ValidationInfo) -> Any:
        if not isinstance(source, dict):
            return validate(source)
        if cls is ToolConfig and (typed := TOOL_CONFIGS.get(str(source.get("type")))):
            return typed.model_validate(source, context=info.context)
        # A copy keeps the line numbers.
        named = copy.copy(source)
        named["name"] = source.get("name") or source.get("type")
        return validate(named)


class SupportedToolConfig(ToolConfig):
    """We know every key of this type, so another one warns."""

    model_config = ConfigDict(extra="ignore")


class SQLToolConfig(SupportedToolConfig):
    """`execute_sql` and `validate_sql`."""

    database: str | None = None
    dry_run_limit: int | None = None
    variables: dict[str, Any] = Field(default_factory=dict)


class RetrievalToolConfig(SupportedToolConfig, EmbeddingConfig):
    model_config = ConfigDict(extra="ignore")

    src: Strings

    @property
    def embedding(self) -> EmbeddingConfig:
        """Oxy's default model is ours, unless the entry says where to call it or with what key."""
        if self.embed_model not in (None, OXY_EMBED_MODEL):
            return self
        if not (self.api_url or self.key_var or self.api_key):
            return self.model_copy(update={"embed_model": None})
        size = self.n_dims or OXY_DIMENSIONS
        return self.model_copy(update={"embed_model": OXY_EMBED_MODEL, "n_dims": size})


class AgentToolConfig(SupportedToolConfig):
    agent_ref: str
    variables: dict[str, Any] = Field(default_factory=dict)


class WorkflowToolConfig(SupportedToolConfig):
    inert = frozenset({"variables"})

    workflow_ref: str
    output_task_ref: str | None = None


class ForeignToolConfig(SupportedToolConfig):
    """A tool whose results we cannot see into. They count as data unless the author says not."""

    share_with_model: Literal["rows", "schema"] | None = None


class PythonToolConfig(ForeignToolConfig):
    function: str

    @field_validator("function")
    @classmethod
    def _module_and_name(cls, function: str) -> str:
        module, _, name = (part.strip() for part in function.partition(":"))
        module = module.removesuffix(".py").replace("\\", "/").removeprefix("./").replace("/", ".")
        if not name or not all(module.split(".")):
            raise ValueError("write it as `module:function`, with the module inside the project")
        return f"{module}:{name}"


class MCPToolConfig(ForeignToolConfig):
    command: list[str] | None = Field(None, min_length=1)
    env: dict[str, str | HeaderVariable] = Field(default_factory=dict, repr=False)
    url: str | None = Field(None, pattern="^https?://", repr=False)
    url_var: str | None = None
    headers: dict[str, str | HeaderVariable] = Field(default_factory=dict, repr=False)
    key_var: str | None = None

    @field_validator("command", mode="before")
    @classmethod
    def _words(cls, command: Any) -> Any:
        return shlex.split(command) if isinstance(command, str) else command

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if sum(map(bool, (self.command, self.url, self.url_var))) != 1:
            raise ValueError("an MCP tool needs exactly one of `command`, `url` and `url_var`")
        return self


class ProviderToolConfig(SupportedToolConfig):
    tool: str
    # Default: the agent's.
    model: str | None = None


TOOL_CONFIGS: dict[str, type[ToolConfig]] = {
    "execute_sql": SQLToolConfig,
    "validate_sql": SQLToolConfig,
    "visualize": SupportedToolConfig,
    "retrieval": RetrievalToolConfig,
    "agent": AgentToolConfig,
    "workflow": WorkflowToolConfig,
    "python": PythonToolConfig,
    "mcp": MCPToolConfig,
    "provider": ProviderToolConfig,
}


class ToolRouting(Section):
    enabled: bool = True
    top_k: PositiveInt = 3
    pool: Strings | None = None
    expose: Strings = Field(default_factory=list)
    enforce_search_before_call: bool = True
    embed_model: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _switch(cls, source: Any) -> Any:
        return {"enabled": source} if isinstance(source, bool) else source

    def over(self, defaults: ToolRouting | None) -> ToolRouting:
        """These settings, with the project's for whichever are not given."""
        if defaults is None:
            return self
        missing = defaults.model_fields_set - self.model_fields_set - {"enabled"}
        return self.model_copy(update={key: getattr(defaults, key) for key in missing})
