"""Tool routing: the model searches a pool of tools, and is not sent them all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from oxy_nb.agent.tools.arguments import outline
from oxy_nb.agent.tools.names import find_tool, valid_name
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput, text_parameter
from oxy_nb.config.agents import AgentFile
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.section import did_you_mean
from oxy_nb.config.tools import ToolRouting
from oxy_nb.errors import ToolError
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.run import Run

SEARCH = "search_tools"
CALL = "call_tool"
INSTRUCTIONS = f"To use a tool that is not listed, find it with {SEARCH}, then run it with {CALL}."

_SEARCH_SPEC = ToolSpec(
    SEARCH, "Find the tools for a task.", text_parameter("query", "The user's request.")
)
_CALL_SPEC = ToolSpec(
    CALL,
    f"Run a tool that {SEARCH} found.",
    {
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "arguments": {"type": "object", "additionalProperties": True},
        },
        "required": ["name", "arguments"],
    },
)
_NAME_KEYS = ("name", "tool", "tool_name")
_ARGUMENT_KEYS = ("arguments", "args", "parameters")


def routing_for(agent: AgentFile, defaults: Defaults) -> ToolRouting | None:
    own, shared = agent.tool_routing, defaults.tool_routing
    routing = own.over(shared) if own else shared
    return routing if routing and routing.enabled else None


class ToolPool:
    """What one agent may search for, and what it has found while answering one question."""

    def __init__(self, tools: Sequence[Tool], routing: ToolRouting, context: ToolContext) -> None:
        self._routing, self._context = routing, context
        self._found: set[str] = set()
        _check_names(tools, context)
        self._exposed = _listed(tools, routing.expose, context)
        in_pool = tools if routing.pool is None else _listed(tools, routing.pool, context)
        exposed, allowed = ({t.spec.name for t in some} for some in (self._exposed, in_pool))
        self.pooled: list[Tool] = []
        for tool in tools:
            if tool.spec.name in exposed:
                continue
            # A function that came with the question has no entry that `pool` could name.
            if tool.spec.name in allowed or not tool.entry:
                self.pooled.append(tool)
            else:
                message = (
                    f"`{tool.spec.name}` is in neither `pool` nor `expose`, so it is not used."
                )
                context.run.warn(routing.located(message, "pool"))
        self._caller = Tool(_CALL_SPEC, _malformed, CALL)
        helpers = [Tool(_SEARCH_SPEC, self._search, SEARCH), self._caller]
        self.offered = [*helpers, *self._exposed] if self.pooled else self._exposed

    @property
    def found(self) -> list[Tool]:
        return [tool for tool in self.pooled if tool.spec.name in self._found]

    def unwrap(self, given: Any) -> tuple[Tool, Any]:
        """The tool and the arguments inside a `call_tool`."""
        fields = dict(given) if isinstance(given, Mapping) else {}
        name = next((fields.pop(key) for key in _NAME_KEYS if key in fields), None)
        if not isinstance(name, str):
            return self._caller, {}
        tool = find_tool(name, [*self.pooled, *self._exposed])
        if tool is None:
            hint = did_you_mean(name, self._found) or f" Use {SEARCH} to find one."
            raise ToolError(f"There is no tool `{name}`.{hint}")
        # A small model often puts the arguments beside the name.
        return tool, next((fields[key] for key in _ARGUMENT_KEYS if key in fields), fields)

    def admit(self, tool: Tool) -> None:
        name = tool.spec.name
        known = name in self._found or any(tool is offered for offered in self.offered)
        if self._routing.enforce_search_before_call and not known:
            raise ToolError(f"`{name}` was not run. Find it with {SEARCH} first, then use {CALL}.")

    def _search(self, arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        from oxy_nb.search.matcher import Entry

        query = arguments["query"].strip() or self._context.question
        specs = {tool.spec.name: tool.spec for tool in self.pooled}
        entries = [Entry(name, (spec.description,), name) for name, spec in specs.items()]
        config = EmbeddingConfig(embed_model=self._routing.embed_model)
        collection = f"{self._context.agent.name}-tools"
        matcher = self._context.resources.search.matcher(collection, entries, config, run)
        # A tool that is asked for by name is found, whatever the name may mean.
        names = [query] if query in specs else []
        names += [hit.key for hit in matcher.rank(query, self._routing.top_k)]
        names = list(dict.fromkeys(names))[: self._routing.top_k]
        self._found.update(names)
        found = "\n".join(outline(specs[name]) for name in names)
        return ToolOutput(f"{found}\nRun one with {CALL}.")


def _malformed(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
    """Any other `call_tool` is unwrapped, and runs as the tool that it names."""
    raise ToolError(f'{CALL} takes {{"name": "<a tool>", "arguments": {{...}}}}.')


def _listed(tools: Sequence[Tool], names: Sequence[str], context: ToolContext) -> list[Tool]:
    """The tools that are named, or whose entry is, by its name or its type."""
    entries = {c.name for c in context.agent.tools if c.name in names or c.type in names}
    own = set(map(valid_name, names))
    return [tool for tool in tools if tool.entry in entries or tool.spec.name in own]


def _check_names(tools: Sequence[Tool], context: ToolContext) -> None:
    """The project's defaults may name tools that an agent lacks, but the agent itself may not."""
    if (own := context.agent.tool_routing) is None:
        return
    entries = [config.name for config in context.agent.tools]
    for key, names in ("pool", own.pool or []), ("expose", own.expose):
        for name in names:
            if name not in entries and not _listed(tools, [name], context):
                hint = did_you_mean(name, [*entries, *(tool.spec.name for tool in tools)])
                message = f"`{key}` names `{name}`, which is not one of the agent's tools.{hint}"
                context.run.warn(own.located(message, key))
