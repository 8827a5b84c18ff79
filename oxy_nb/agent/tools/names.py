"""Tool names: valid for every vendor, unique, and recognised as a model misspells them."""

from __future__ import annotations

import difflib
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from oxy_nb.agent.tools.tool import Tool, ToolContext
from oxy_nb.errors import ProjectError, located

MAX_LENGTH = 64
_VALID = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def valid_name(name: str) -> str:
    if _VALID.fullmatch(name):
        return name
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    slug = re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_-")
    if not slug[:1].isalpha():
        slug = f"tool_{slug}".rstrip("_")
    if len(slug) > MAX_LENGTH or not plain.isascii():
        # What is cut or has no Latin spelling may be all that tells two names apart.
        return f"{slug[: MAX_LENGTH - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return slug


def uniquely_named(
    tools: Sequence[Tool], reserved: Collection[str], context: ToolContext
) -> list[Tool]:
    """A clash is an error, unless a server chose the name: then its entry's name goes in front."""
    uses = Counter([*reserved, *(valid_name(tool.spec.name) for tool in tools)])
    named: dict[str, Tool] = {}
    for tool in tools:
        name = valid_name(tool.spec.name)
        if tool.type == "mcp" and uses[name] > 1:
            name = valid_name(f"{tool.entry}_{tool.spec.name}")
            message = f"Several tools are named `{tool.spec.name}`, so this one is `{name}`."
            context.run.warn(_at(tool, context, message))
        if name in named or name in reserved:
            other = f"the {named[name].type} tool" if name in named else "tool routing's own"
            message = f"The {tool.type} tool `{name}` has the same name as {other}. Rename one."
            raise ProjectError(message, context.agent.file, _line(tool, context))
        named[name] = replace(tool, spec=replace(tool.spec, name=name))
    return list(named.values())


def find_tool(name: str, tools: Sequence[Tool]) -> Tool | None:
    """The tool of this name, else the only one that the name can mean."""
    if exact := next((tool for tool in tools if tool.spec.name == name), None):
        return exact
    wanted = _folded(name.removeprefix("functions."))
    for spelling in ("{name}", "{entry}{name}", "{type}"):
        meant = [
            tool
            for tool in tools
            if _folded(spelling.format(name=tool.spec.name, entry=tool.entry, type=tool.type))
            == wanted
        ]
        if len(meant) == 1:
            return meant[0]
    # Only a query is safe to guess: `get_order` is as near to `set_order` as a typo is.
    queries = {_folded(tool.spec.name): tool for tool in tools if tool.type == "execute_sql"}
    near = difflib.get_close_matches(wanted, queries, cutoff=0.75)
    return queries[near[0]] if len(near) == 1 else None


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _line(tool: Tool, context: ToolContext) -> int | None:
    entries = [config for config in context.agent.tools if config.name == tool.entry]
    return entries[-1].line() if entries else None


def _at(tool: Tool, context: ToolContext, message: str) -> str:
    return located(message, context.agent.file, _line(tool, context))
