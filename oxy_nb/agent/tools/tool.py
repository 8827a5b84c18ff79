"""What every tool provides."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from oxy_nb.config.agents import AgentFile
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.resources import Resources
from oxy_nb.results import Answer
from oxy_nb.run import Run


@dataclass(frozen=True)
class ToolOutput:
    # What the model is told.
    text: str
    # The table, SQL or chart that the person gets.
    answer: Answer | None = None
    digest: str | None = None


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    # Raises `ToolError` or `QueryError` for a failure that the model may put right.
    call: Callable[[Mapping[str, Any], Run], ToolOutput]
    # The `type` and `name` in the agent's file; one MCP entry gives many tools.
    type: str = ""
    entry: str = ""
    # Whether `defaults.tool_timeout` ends it; SQL, agents and workflows have limits of their own.
    timed: bool = False


def text_parameter(name: str, description: str) -> dict[str, Any]:
    """The schema of a tool whose one argument is a text."""
    properties = {name: {"type": "string", "description": description}}
    return {"type": "object", "properties": properties, "required": [name]}


@dataclass(frozen=True)
class ToolContext:
    """One agent answering one question."""

    agent: AgentFile
    question: str
    resources: Resources
    run: Run
    # The agent's variables and the other names that its templates see.
    names: Mapping[str, Any] = field(default_factory=dict)
    # The answers that its tools have given so far, oldest first.
    answers: list[Answer] = field(default_factory=list)
    # Closed when the agent ends, however it ends.
    cleanup: ExitStack = field(default_factory=ExitStack)
