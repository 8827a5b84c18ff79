"""The `agent` tool: a question for another agent."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oxy_nb.agent.excerpt import for_model
from oxy_nb.agent.tools.delegation import delegate, referenced
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput, text_parameter
from oxy_nb.config.tools import AgentToolConfig
from oxy_nb.config.variables import Variable, without_undeclared
from oxy_nb.errors import ToolError
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.run import Call, Run


def agent_tool(config: AgentToolConfig, context: ToolContext) -> list[Tool]:
    files = context.resources.files
    path = referenced(config, "agent_ref", "agent", context)
    description = config.description or files.agent(path).description or f"Ask {config.name}."
    declared = {name: Variable.model_validate(v) for name, v in config.variables.items()}
    defaults = {name: v.default for name, v in declared.items() if v.default is not None}
    variables = defaults and without_undeclared(
        getattr(files.agent(path), "variables", {}),
        defaults,
        lambda problem: context.run.warn(config.located(f"{path} {problem}", "variables")),
    )

    def call(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        if not (prompt := arguments["prompt"].strip()):
            raise ToolError("`prompt` is empty. Write the question for the agent.")
        return for_model(delegate(Call(path, prompt, variables), context, run), files.defaults)

    parameters = text_parameter("prompt", "The whole question; the agent sees nothing else.")
    return [Tool(ToolSpec(config.name, description, parameters), call)]
