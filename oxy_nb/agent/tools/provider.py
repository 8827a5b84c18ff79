"""The `provider` tool: one that the model's vendor runs, such as web search."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput, text_parameter
from oxy_nb.config.section import did_you_mean
from oxy_nb.config.tools import ProviderToolConfig
from oxy_nb.errors import ModelError, ToolError
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.run import Run

DESCRIPTIONS = {
    "web_search": "Search the web for current information, news and facts.",
    "web_fetch": "Read a web page, given its URL.",
    "code_execution": "Write and run code in a sandbox, for calculations.",
}


def provider_tool(config: ProviderToolConfig, context: ToolContext) -> list[Tool]:
    def call(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        model = config.model or context.agent.model
        try:
            text = context.resources.models.provider_tool(
                model, config.tool, arguments["query"], run
            )
        except ModelError as error:
            raise ToolError(str(error)) from None
        return ToolOutput(text or "The tool gave no result.")

    description = _description(config)
    parameters = text_parameter("query", "What to look up or do, in full.")
    return [Tool(ToolSpec(config.name, description, parameters), call, timed=True)]


def check(config: ProviderToolConfig, context: ToolContext) -> None:
    _description(config)
    context.resources.models.resolve(config.model or context.agent.model, context.run)


def _description(config: ProviderToolConfig) -> str:
    if config.tool not in DESCRIPTIONS:
        advice = did_you_mean(config.tool, DESCRIPTIONS) or f" Use {', '.join(DESCRIPTIONS)}."
        raise config.error(f"There is no provider tool `{config.tool}`.{advice}", "tool")
    return config.description or DESCRIPTIONS[config.tool]
