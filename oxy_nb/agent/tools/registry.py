"""Which code makes each type of tool."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from oxy_nb.agent.tools import mcp, provider, python, retrieval, sql, sub_agent, visualize, workflow
from oxy_nb.agent.tools.tool import Tool, ToolContext
from oxy_nb.agent.tools.unsupported import unsupported_tool
from oxy_nb.config.templates import render
from oxy_nb.config.tools import ToolConfig

BUILDERS: dict[str, Callable[[Any, ToolContext], list[Tool]]] = {
    "execute_sql": sql.execute_sql,
    "validate_sql": sql.validate_sql,
    "visualize": visualize.visualize,
    "retrieval": retrieval.retrieval_tool,
    "agent": sub_agent.agent_tool,
    "workflow": workflow.workflow_tool,
    "python": python.python_tool,
    "mcp": mcp.mcp_tools,
    "provider": provider.provider_tool,
}
# For the types where making the tool would start something, or does not show that it can run.
CHECKS: dict[str, Callable[[Any, ToolContext], object]] = {
    "retrieval": retrieval.check,
    "mcp": mcp.check,
    "provider": provider.check,
}
TEMPLATED_FIELDS = ("description", "database", "agent_ref", "workflow_ref")


def build(config: ToolConfig, context: ToolContext) -> list[Tool]:
    """The tools of one entry in an agent's file."""
    if config.type in BUILDERS:
        tools = BUILDERS[config.type](rendered(config, context), context)
    else:
        tools = unsupported_tool(config, context)
    return [replace(tool, type=tool.type or config.type, entry=config.name) for tool in tools]


def rendered(config: ToolConfig, context: ToolContext) -> ToolConfig:
    texts = {}
    for key in TEMPLATED_FIELDS:
        if isinstance(text := getattr(config, key, None), str) and "{" in text:
            template = config.template(key, text)
            texts[key] = render(template, context.names, context.run.warn)
    return config.model_copy(update=texts) if texts else config
