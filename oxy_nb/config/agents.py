"""An `.agent.yml` file that is not a router."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, PositiveInt

from oxy_nb.config.embedding import Retrieval
from oxy_nb.config.models import Reasoning
from oxy_nb.config.section import Document, Section, Strings
from oxy_nb.config.tools import ToolConfig, ToolRouting
from oxy_nb.config.variables import Variable

AGENT_SUFFIX = ".agent.yml"


class ContextConfig(Section):
    name: str
    type: str
    src: Strings


class AgentBase(Document):
    """What agents and routers have in common."""

    inert = frozenset({"public", "max_iterations", "output_format", "agent_type", "type"})

    given_name: str | None = Field(None, alias="name")
    model: str | None = None
    description: str = ""
    reasoning: Reasoning | None = None
    # Older files hold a stale string here.
    retrieval: Annotated[
        Retrieval, BeforeValidator(lambda value: {} if isinstance(value, str) else value)
    ] = Field(default_factory=Retrieval)
    # Typed when tests run, so that a faulty test does not stop the agent.
    tests: list[Any] = Field(default_factory=list)
    anonymize: Any = None

    @property
    def name(self) -> str:
        return self.given_name or PurePosixPath(self.file).name.removesuffix(AGENT_SUFFIX)


class AgentFile(AgentBase):
    system_instructions: str = Field(validation_alias=AliasChoices("system_instructions", "prompt"))
    context: list[ContextConfig] = Field(default_factory=list)
    tools: list[ToolConfig] = Field(default_factory=list)
    tool_routing: ToolRouting | None = None
    database: str | None = None
    variables: dict[str, Variable] = Field(default_factory=dict)
    max_tool_calls: PositiveInt = 10
    max_tool_concurrency: PositiveInt = 10
