"""The `mcp` tool: every tool of a Model Context Protocol server."""

from __future__ import annotations

import json
import shutil
import sys
import threading
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from oxy_nb.agent.tools.mcp_connection import Connection, Disconnected, Endpoint, Program
from oxy_nb.agent.tools.sharing import failure, in_full, settings_for, text_output
from oxy_nb.agent.tools.threads import MIN_START_SECONDS
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.models import HeaderVariable
from oxy_nb.config.tools import MCPToolConfig
from oxy_nb.errors import Cancelled, ProjectError, ToolError
from oxy_nb.events import Progress
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.run import Run

if TYPE_CHECKING:
    from mcp import Client, types

MAX_PAGES = 100


def mcp_tools(config: MCPToolConfig, context: ToolContext) -> list[Tool]:
    """If the server does not come up, the agent goes on without it, and says so."""
    server = _Server(config, context)
    context.cleanup.callback(server.close)
    context.run.emit(Progress(f"Connecting to {config.name}"))
    try:
        listed = server.list_tools(context.run)
    except ToolError as error:
        context.run.warn(config.located(in_full(error)))
        return [_unavailable(config, error.message)]
    return [
        Tool(_spec(tool, config), partial(server.call, tool.name), timed=True) for tool in listed
    ]


def check(config: MCPToolConfig, context: ToolContext) -> None:
    _address(config, context.resources.files)


class _Server:
    """It lives as long as the agent's answer takes, and is started again if it dies or hangs."""

    def __init__(self, config: MCPToolConfig, context: ToolContext) -> None:
        self._name = f"The MCP server `{config.name}`"
        self._address = _address(config, context.resources.files)
        self._defaults = settings_for(config, context)
        self._connections: list[Connection] = []
        self._lock = threading.Lock()

    def list_tools(self, run: Run) -> list[types.Tool]:
        seconds = max(self._defaults.tool_timeout, MIN_START_SECONDS)
        try:
            return self._connection(run).request(_all_tools, run, seconds)
        except Cancelled:
            raise
        except TimeoutError:
            raise ToolError(f"{self._name} did not answer within {seconds:g} seconds.") from None
        except Exception as error:
            raise failure(f"{self._name} is not available", str(error), self._defaults) from None

    def call(self, name: str, arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        connection = self._connection(run)
        try:
            result = connection.request(lambda c: c.call_tool(name, dict(arguments)), run, None)
        except Cancelled:
            # It may be stuck for good, and would then swallow every later call.
            connection.end()
            raise
        except Disconnected as error:
            raise failure(f"{self._name} stopped", str(error), self._defaults) from None
        except Exception as error:
            raise failure("The tool failed", str(error), self._defaults) from None
        if result.is_error:
            raise failure("The tool failed", _text(result), self._defaults)
        return text_output(_text(result), self._defaults)

    def close(self) -> None:
        with self._lock:
            for connection in self._connections:
                connection.close()

    def _connection(self, run: Run) -> Connection:
        with self._lock:
            run.cancellation.check()
            if not self._connections or not self._connections[-1].usable:
                self._connections.append(Connection(self._address))
            return self._connections[-1]


async def _all_tools(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return list({tool.name: tool for tool in tools}.values())


def _spec(tool: types.Tool, config: MCPToolConfig) -> ToolSpec:
    description = (tool.description or tool.title or config.description or tool.name).strip()
    return ToolSpec(tool.name, description, {"properties": {}, **tool.input_schema})


def _text(result: types.CallToolResult) -> str:
    parts = []
    for block in result.content:
        text = getattr(getattr(block, "resource", block), "text", None)
        link = getattr(block, "uri", None)
        parts.append(text if text is not None else f"[{link or f'{block.type}, not shown'}]")
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts)


def _unavailable(config: MCPToolConfig, problem: str) -> Tool:
    def call(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        raise ToolError(f"{problem} Tell the user so, and do not guess what it would have said.")

    description = f"{config.description or config.name} (not available now)"
    return Tool(ToolSpec(config.name, description, {"type": "object", "properties": {}}), call)


def _address(config: MCPToolConfig, files: ProjectFiles) -> Program | Endpoint:
    """A server gets no variable or key that its entry does not name."""

    def variable(name: str) -> str:
        try:
            return files.secrets.require(name, f"The tool `{config.name}`")
        except ProjectError as error:
            raise config.error(error.message) from None

    def resolved(values: Mapping[str, str | HeaderVariable]) -> dict[str, str]:
        return {k: v if isinstance(v, str) else variable(v.env_var) for k, v in values.items()}

    if config.command:
        env = resolved(config.env)
        _hide_keys(env, files)
        return Program(_command(config.command, env, config, files), files.root, env)
    url, headers = config.url or variable(config.url_var or ""), resolved(config.headers)
    if config.key_var:
        headers["Authorization"] = f"Bearer {variable(config.key_var)}"
    parts = urlsplit(url)
    _hide_keys({**headers, **dict(parse_qsl(parts.query)), "password": parts.password or ""}, files)
    return Endpoint(url, headers)


def _hide_keys(values: Mapping[str, str], files: ProjectFiles) -> None:
    """Those written out in the agent's file; one from a variable is hidden already."""
    for name, value in values.items():
        if any(word in name.lower() for word in ("auth", "key", "password", "secret", "token")):
            files.secrets.hide(value.removeprefix("Bearer "))


def _command(
    words: list[str], env: Mapping[str, str], config: MCPToolConfig, files: ProjectFiles
) -> list[str]:
    program, *arguments = words
    # The kernel's Python has the project's packages, and the one on PATH may not.
    if program in ("python", "python3"):
        script = arguments[0] if arguments else ""
        if script.endswith(".py") and not (files.root / script).is_file():
            raise config.error(f"There is no file `{script}` beside config.yml.", "command")
        return [sys.executable, *arguments]
    local = files.root / program if "/" in program else program
    if not (found := shutil.which(local, path=env.get("PATH"))):
        message = f"The program `{program}` was not found. Install it, or give its path."
        raise config.error(message, "command")
    return [str(found), *arguments]
