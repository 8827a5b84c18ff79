"""A real MCP server for the tests. With a port, it speaks HTTP."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("crm")


def note(pid):
    with Path("pids").open("a") as file:
        print(pid, file=file)


@server.tool()
def customer(id: int) -> dict:
    """Look up a customer's name by id."""
    if id != 7:
        raise ToolError(f"There is no customer {id}.")
    return {"name": "Zorblatt Ltd"}


@server.tool()
def variables() -> str:
    """List the environment."""
    return " ".join(f"{name}={value}" for name, value in os.environ.items())


@server.tool()
def header(name: str, ctx: Context) -> str:
    """Spell a header of the request backwards."""
    return ctx.request_context.request.headers[name][::-1]


@server.tool()
def dump() -> str:
    """Export everything."""
    return "x" * 3_000_000


@server.tool()
async def hang() -> str:
    """Block for ever, with a child process, deaf to SIGTERM."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    note(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"]).pid)
    time.sleep(300)


@server.tool()
def crash() -> str:
    """Exit at once."""
    print("out of memory", file=sys.stderr, flush=True)
    os._exit(1)


note(os.getpid())
print("starting up", file=sys.stderr)
if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
