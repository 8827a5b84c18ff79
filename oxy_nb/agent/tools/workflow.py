"""The `workflow` tool: a workflow whose variables the model fills in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from oxy_nb.agent.excerpt import for_model
from oxy_nb.agent.tools.delegation import delegate, referenced
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput
from oxy_nb.config.section import did_you_mean
from oxy_nb.config.tools import WorkflowToolConfig
from oxy_nb.config.variables import resolve_variables
from oxy_nb.errors import ProjectError, ToolError
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.results import Answer
from oxy_nb.run import Call, Run


def workflow_tool(config: WorkflowToolConfig, context: ToolContext) -> list[Tool]:
    files = context.resources.files
    path = referenced(config, "workflow_ref", "workflow", context)
    workflow = files.workflow(path)
    declared = workflow.variables

    def call(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        try:
            resolve_variables(declared, arguments, files.defaults, path)
        except ProjectError as error:
            raise ToolError(f"`{config.name}` was not run. {error.message}") from None
        answer = delegate(Call(path, variables=arguments), context, run)
        if config.output_task_ref:
            answer = _narrowed(answer, config.output_task_ref, config)
        return for_model(answer, files.defaults)

    parameters = {
        "type": "object",
        "properties": {name: variable.json_schema() for name, variable in declared.items()},
        "required": [name for name, variable in declared.items() if variable.default is None],
        "additionalProperties": False,
    }
    description = config.description or workflow.description or f"Run {config.name}."
    return [Tool(ToolSpec(config.name, description, parameters), call)]


def _narrowed(answer: Answer, reference: str, config: WorkflowToolConfig) -> Answer:
    """The answer with only the output at this dotted path."""
    output = _select(answer.outputs, reference.split("."), config)
    if hasattr(output, "columns") and output is not answer.df:
        answer = replace(answer, df=output, sql=None)
    return replace(answer, outputs={reference: output})


def _select(output: Any, keys: list[str], config: WorkflowToolConfig) -> Any:
    if not keys:
        return output
    if isinstance(output, list):
        # Over a loop, each round's item tells the model what its output is about.
        return [
            {"value": item.get("value"), keys[-1]: _select(item, keys, config)} for item in output
        ]
    if isinstance(output, Mapping) and keys[0] in output:
        return _select(output[keys[0]], keys[1:], config)
    hint = did_you_mean(keys[0], output if isinstance(output, Mapping) else ())
    message = f"{config.workflow_ref} has no output `{config.output_task_ref}`.{hint}"
    raise config.error(message, "output_task_ref")
