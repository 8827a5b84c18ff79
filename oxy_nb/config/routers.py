"""An `.agent.yml` file with `type: routing`."""

from __future__ import annotations

from typing import Any

from pydantic import AliasChoices, Field, field_validator, model_validator

from oxy_nb.config.agents import AgentBase, AgentFile
from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.section import Section, Strings, did_you_mean
from oxy_nb.config.yaml_source import parse_yaml

STRATEGIES = ("paths", "keywords", "semantic", "intent", "round_robin")


class RouteConfig(Section):
    src: str
    role: str | None = None
    keywords: Strings = Field(default_factory=list)
    patterns: Strings = Field(default_factory=list)
    paths: Strings = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _bare_glob(cls, source: Any) -> Any:
        return {"src": source} if isinstance(source, str) else source


class RouterFile(AgentBase, EmbeddingConfig):
    inert = AgentBase.inert | {"context", "tools", "max_tool_calls", "max_tool_concurrency"}

    routes: list[RouteConfig]
    route_fallback: str | None = None
    system_instructions: str | None = Field(
        None, validation_alias=AliasChoices("system_instructions", "prompt")
    )
    synthesize_results: bool = True
    strategies: Strings = Field(default_factory=lambda: ["paths", "keywords", "semantic", "intent"])
    threshold: float = Field(0.5, ge=0, le=1)
    intent_model: str | None = None
    intents: dict[str, Strings] = Field(default_factory=dict)
    sticky_session: bool = False

    @field_validator("strategies")
    @classmethod
    def _known_strategies(cls, names: list[str]) -> list[str]:
        names = [name.lower().replace("-", "_") for name in names]
        for name in names:
            if name not in STRATEGIES:
                advice = did_you_mean(name, STRATEGIES) or f" Use {', '.join(STRATEGIES)}."
                raise ValueError(f"There is no strategy `{name}`.{advice}")
        return list(dict.fromkeys(names))


def parse_agent(text: str, path: str) -> AgentFile | RouterFile:
    source = parse_yaml(text, path)
    if isinstance(source, dict) and (source.get("type") == "routing" or "routes" in source):
        return RouterFile.from_source(source, path)
    return AgentFile.from_source(source, path)
