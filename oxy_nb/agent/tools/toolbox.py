"""The tools of one agent for one question, and the one place that calls them."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from oxy_nb.agent.tools import registry
from oxy_nb.agent.tools.arguments import checked
from oxy_nb.agent.tools.names import find_tool, uniquely_named
from oxy_nb.agent.tools.python import function_tools
from oxy_nb.agent.tools.routing import CALL, INSTRUCTIONS, SEARCH, ToolPool, routing_for
from oxy_nb.agent.tools.sharing import in_full
from oxy_nb.agent.tools.threads import side_by_side, within
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput
from oxy_nb.agent.tools.unsupported import refusal
from oxy_nb.config.agents import AgentFile
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.tools import ToolConfig
from oxy_nb.errors import OxyError, QueryError, ToolError
from oxy_nb.events import Progress
from oxy_nb.llm.messages import ToolCall, ToolResult
from oxy_nb.resources import Resources
from oxy_nb.results import Step
from oxy_nb.run import Run

MAX_RESULT_CHARACTERS = 16_000
MAX_NAMES_LISTED = 30
# Within a turn, a search comes before what it finds, and a chart after the table that it draws.
_STAGES = {SEARCH: -1, "visualize": 1}

Outcome = tuple[ToolResult, ToolOutput | None]


class Toolbox:
    def __init__(self, context: ToolContext) -> None:
        self._context = context
        agent = context.agent
        routing = routing_for(agent, context.resources.files.defaults)
        # A server takes seconds to start, so several start at once.
        servers = sum(config.type == "mcp" for config in agent.tools)
        jobs = [partial(_build, config, context) for config in agent.tools]
        tools = [*chain(*side_by_side(jobs, servers or 1, context.run)), *function_tools(context)]
        self.tools = uniquely_named(tools, (SEARCH, CALL) if routing else (), context)
        self._pool = ToolPool(self.tools, routing, context) if routing else None
        self.offered = self._pool.offered if self._pool else self.tools

    @property
    def found(self) -> list[Tool]:
        """The pooled tools that a search has returned, which may be called by their own names."""
        return self._pool.found if self._pool else []

    def resolve(self, call: ToolCall) -> Tool | None:
        """The tool that a call reaches, directly or through `call_tool`."""
        try:
            return self._target(call)[0]
        except ToolError:
            return None

    def call_all(self, calls: Sequence[ToolCall], run: Run) -> list[Outcome]:
        """Run one turn's calls. What the model may put right comes back as a failed result."""
        stages = [_STAGES.get(tool.type, 0) if (tool := self.resolve(c)) else 0 for c in calls]
        outcomes: dict[int, Outcome] = {}
        for stage in sorted(set(stages)):
            places = [place for place, own in enumerate(stages) if own == stage]
            jobs = [partial(self._call, calls[place]) for place in places]
            done = side_by_side(jobs, self._context.agent.max_tool_concurrency, run)
            outcomes.update(zip(places, done, strict=True))
            self._context.answers.extend(out.answer for _, out in done if out and out.answer)
        return [outcomes[place] for place in range(len(calls))]

    def _target(self, call: ToolCall) -> tuple[Tool, Any]:
        tool = find_tool(call.name, [*self.offered, *(self._pool.pooled if self._pool else ())])
        if tool is None:
            names = ", ".join(tool.spec.name for tool in self.offered[:MAX_NAMES_LISTED])
            advice = f"The tools are: {names}." if names else "Answer without one."
            raise ToolError(f"There is no tool `{call.name}`. {advice}")
        if self._pool and tool.type == CALL:
            return self._pool.unwrap(call.arguments)
        return tool, call.arguments

    def _call(self, call: ToolCall, run: Run) -> Outcome:
        run.cancellation.check()
        start = time.perf_counter()
        tool, given = None, call.arguments

        def record(output: str = "", error: str | None = None) -> None:
            name = tool.spec.name if tool else call.name
            text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
            run.record(Step("tool", name, text, output, error, seconds=time.perf_counter() - start))

        try:
            tool, given = self._target(call)
            output = _fit_to_send(self._run(tool, given, run), run)
        except (ToolError, QueryError) as error:
            # A query is recorded where it runs.
            if isinstance(error, ToolError):
                record(error=_limited(run.redact(in_full(error))))
            return ToolResult(call, _limited(run.redact(str(error))), failed=True), None
        except OxyError as error:
            record(error=str(error))
            raise
        if tool.type != "execute_sql":
            record(output.text)
        return ToolResult(call, output.text, digest=output.digest), output

    def _run(self, tool: Tool, given: Any, run: Run) -> ToolOutput:
        if self._pool:
            self._pool.admit(tool)
        arguments = checked(tool, given)
        if not tool.timed:
            return tool.call(arguments, run)
        run.emit(Progress(f"Calling {tool.spec.name}"))
        seconds = self._context.resources.files.defaults.tool_timeout
        return within(seconds, partial(tool.call, arguments), run)


def _build(config: ToolConfig, context: ToolContext, run: Run) -> list[Tool]:
    return registry.build(config, replace(context, run=run))


def routing_instructions(agent: AgentFile, defaults: Defaults) -> str:
    """What tool routing adds to the agent's instructions, found without starting any tool."""
    routing = routing_for(agent, defaults)
    pooled = routing and any({t.name, t.type}.isdisjoint(routing.expose) for t in agent.tools)
    return INSTRUCTIONS if pooled else ""


def check(config: ToolConfig, agent: AgentFile, resources: Resources, run: Run) -> None:
    """Raise what would stop this tool. No server is started, and no model is called."""
    if config.type not in registry.BUILDERS:
        raise refusal(config)
    names = {name: variable.default for name, variable in agent.variables.items()}
    context = ToolContext(agent, "", resources, run, names)
    verify = registry.CHECKS.get(config.type, registry.BUILDERS[config.type])
    with context.cleanup:
        verify(registry.rendered(config, context), context)


def _fit_to_send(output: ToolOutput, run: Run) -> ToolOutput:
    whole = run.redact(output.text)
    if (text := _limited(whole)) == whole:
        return replace(output, text=text)
    # Replay must notice a change in the part that was cut.
    digest = output.digest or hashlib.sha256(whole.encode(errors="replace")).hexdigest()
    return replace(output, text=text, digest=digest)


def _limited(text: str) -> str:
    # A lone surrogate could be neither sent nor recorded.
    kept = text[:MAX_RESULT_CHARACTERS].encode(errors="replace").decode()
    if len(text) <= MAX_RESULT_CHARACTERS:
        return kept
    return f"{kept}\n[Cut: these are the first {len(kept):,} of {len(text):,} characters.]"
