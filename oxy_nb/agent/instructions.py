"""The system instructions: the author's template, and then what we add to it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from oxy_nb.agent.briefing.brief import Briefing
from oxy_nb.agent.briefing.source import Sources
from oxy_nb.agent.context import contexts, tools
from oxy_nb.agent.databases import databases
from oxy_nb.agent.tools.registry import rendered
from oxy_nb.agent.tools.sql import SQL_TOOLS, database_of, may_see_rows
from oxy_nb.agent.tools.tool import ToolContext
from oxy_nb.agent.tools.toolbox import routing_instructions
from oxy_nb.config.agents import AgentFile
from oxy_nb.config.templates import clock, render
from oxy_nb.config.tools import ToolConfig
from oxy_nb.config.variables import resolve_variables
from oxy_nb.errors import ProjectError
from oxy_nb.resources import Resources
from oxy_nb.run import Call, Run


@dataclass(frozen=True)
class Instructions:
    text: str
    # The same, less whatever changes with the data or the time: see `Request.identity`.
    identity: str
    # The question and the SQL of each verified query in it.
    examples: list[tuple[str, str]]


def instructions_for(
    file: AgentFile, question: str, resources: Resources, run: Run, hints: tuple[str, ...] = ()
) -> str:
    """The text that `run_agent` sends. A variable with no default is left undefined."""
    call = Call(file.file, question, hints=hints)
    declared = {name: v for name, v in file.variables.items() if v.default is not None}
    variables = resolve_variables(declared, {}, resources.files.defaults, file.file)
    names = variables_and_clock(variables, resources)
    return write_instructions(file, call, names, resources, run).text


def variables_and_clock(variables: Mapping[str, Any], resources: Resources) -> dict[str, Any]:
    return {"now": clock(resources.files.defaults), **variables}


def write_instructions(
    file: AgentFile, call: Call, names: Mapping[str, Any], resources: Resources, run: Run
) -> Instructions:
    files = resources.files
    context = ToolContext(file, call.question, resources, run, names)
    briefing = Briefing(_sql_tools(context), call, Sources(resources, run, may_see_rows(file)))
    names = {
        "context": contexts(file, files, run),
        "databases": databases(files, briefing.describe, run),
        "tools": tools(file, call.question, resources, run),
        **names,
    }
    key = max("system_instructions", "prompt", key=lambda key: file.line(key) or 0)
    template = file.template(key, file.system_instructions)
    own = timeless = render(template, names, run.warn)
    if "now" in template.text and "now" not in file.variables:
        timeless = render(template, names | {"now": _stopped_clock}, run.warn)
    routing = routing_instructions(file, files.defaults)
    added = briefing.additions(own)
    return Instructions(
        "\n\n".join(part for part in (own, routing, added) if part),
        "\n\n".join((timeless, routing, briefing.identity())),
        briefing.shown,
    )


def _sql_tools(context: ToolContext) -> dict[str | None, ToolConfig]:
    """The first SQL tool of each database."""
    found: dict[str | None, ToolConfig] = {}
    for tool in context.agent.tools:
        if tool.type in SQL_TOOLS:
            try:
                found.setdefault(database_of(rendered(tool, context), context), tool)
            except ProjectError as error:
                context.run.warn(str(error))
    return found


def _stopped_clock(utc: bool = False, fmt: str | None = None) -> str:
    moment = datetime(2000, 1, 1, tzinfo=UTC)
    return moment.strftime(fmt) if fmt else moment.isoformat()
