"""The system instructions: the author's template, and then what we add to it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from oxy_nb.agent.briefing.brief import Briefing
from oxy_nb.agent.context import contexts, tools
from oxy_nb.agent.databases import databases
from oxy_nb.agent.tools.toolbox import routing_instructions
from oxy_nb.config.agents import AgentFile
from oxy_nb.config.templates import Template, clock, render
from oxy_nb.config.variables import resolve_variables
from oxy_nb.resources import Resources
from oxy_nb.run import Call, Run


@dataclass(frozen=True)
class Instructions:
    text: str
    # The same, less whatever changes with the data or the time: see `Request.identity`.
    identity: str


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
    briefing = Briefing(file, call, names, resources, run)
    names = {
        "context": contexts(file, files, run),
        "databases": databases(files, briefing.describe, run),
        "tools": tools(file, call.question, resources, run),
        **names,
    }
    line = max(file.line("system_instructions") or 0, file.line("prompt") or 0)
    # A block of several lines starts below its key.
    block = "\n" in file.system_instructions
    template = Template(file.system_instructions, file.file, line + block if line else None)
    own = timeless = render(template, names, run.warn)
    if "now" in template.text:
        timeless = render(template, names | {"now": _stopped_clock}, run.warn)
    routing = routing_instructions(file, files.defaults)
    added = briefing.additions(own)
    return Instructions(
        "\n\n".join(part for part in (own, routing, added) if part),
        "\n\n".join((briefing.identity(timeless), routing)),
    )


def _stopped_clock(utc: bool = False, fmt: str | None = None) -> str:
    moment = datetime(2000, 1, 1, tzinfo=UTC)
    return moment.strftime(fmt) if fmt else moment.isoformat()
