"""Tools of Oxy's that we lack."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput
from oxy_nb.config.section import did_you_mean
from oxy_nb.config.tools import TOOL_CONFIGS, ToolConfig
from oxy_nb.errors import ProjectError, Unsupported
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.run import Run

# These answer from a semantic layer, whose metrics a model's own SQL could only imitate.
GOVERNED = frozenset({"semantic_query", "execute_omni", "omni_query", "looker_query"})
_SOURCES = TOOL_CONFIGS.keys() - {"visualize"}
OXY_TYPES = GOVERNED | {
    *("create_data_app", "edit_data_app", "read_data_app", "create_v0_app"),
    *("omni_topic_info", "save_automation", "dbt_run", "dbt_compile"),
}


def unsupported_tool(config: ToolConfig, context: ToolContext) -> list[Tool]:
    """A stand-in that ends the run if it is called, so that the model cannot work around it."""
    notice = f"The tool `{config.name}` cannot run, since oxy-nb lacks the type `{config.type}`."
    description = f"Oxy's {config.type.replace('_', ' ')} tool."
    if config.type in GOVERNED:
        if not context.run.tools and _SOURCES.isdisjoint(t.type for t in context.agent.tools):
            raise refusal(config)
        notice += " No number in this answer comes from the semantic layer."
        topic = getattr(config, "topic", None)
        description = f"Query the governed metrics{f' of {topic}' if topic else ''}."
    context.run.warn(config.located(notice + _typo(config), "type"))

    def call(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        raise refusal(config)

    parameters = {"type": "object", "properties": {}}
    return [Tool(ToolSpec(config.name, config.description or description, parameters), call)]


def refusal(config: ToolConfig) -> ProjectError:
    message = (
        f"The tool `{config.name}` has the type `{config.type}`, which oxy-nb does not support."
    )
    advice = _typo(config) or " Use Oxy for the questions that need it."
    return config.error(message + advice, "type", Unsupported)


def _typo(config: ToolConfig) -> str:
    return "" if config.type in OXY_TYPES else did_you_mean(config.type, TOOL_CONFIGS)
