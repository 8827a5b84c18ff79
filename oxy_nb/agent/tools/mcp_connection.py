"""A connection to an MCP server, held on the background event loop."""

from __future__ import annotations

import asyncio
import logging
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent import futures
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from oxy_nb.llm import background
from oxy_nb.run import Run

if TYPE_CHECKING:
    from mcp import Client

T = TypeVar("T")

LOG_TAIL_BYTES = 600
MAX_MESSAGE_BYTES = 64 * 2**20
CLOSING_SECONDS = 8
KEEPER = Path(__file__).with_name("mcp_keeper.py")

# Without a handler, Python would print the SDK's tracebacks into the notebook.
logging.getLogger("mcp").addHandler(logging.NullHandler())


@dataclass(frozen=True, repr=False)
class Program:
    command: list[str]
    folder: Path
    env: dict[str, str]


@dataclass(frozen=True, repr=False)
class Endpoint:
    url: str
    headers: dict[str, str]


class Disconnected(Exception):
    """The server could not be reached, or went away."""


class Connection:
    """One life of a server. The SDK wants the task that opened a client to be the one to end it."""

    def __init__(self, server: Program | Endpoint) -> None:
        # Imported here, so that the loop is not held up by it.
        import mcp  # noqa: F401

        self._server = server
        self._client: futures.Future[Client] = futures.Future()
        self._ending: futures.Future[None] = futures.Future()
        self._ended = background.start(self._hold())

    @property
    def usable(self) -> bool:
        return not (self._ending.done() or self._ended.done())

    def request(self, send: Callable[[Client], Awaitable[T]], run: Run, seconds: float | None) -> T:
        """Raises `Disconnected`, `TimeoutError`, `Cancelled`, or the SDK's error."""
        return background.wait(self._request(send), run, seconds)

    def end(self) -> None:
        """Start to shut the server down."""
        self._ending.cancel()

    def close(self) -> None:
        self.end()
        futures.wait([self._ended], CLOSING_SECONDS)

    async def _request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        from mcp.shared.exceptions import ConnectionClosedError

        ended: asyncio.Future[Any] = asyncio.shield(asyncio.wrap_future(self._ended))
        opened: asyncio.Future[Any] = asyncio.shield(asyncio.wrap_future(self._client))
        await asyncio.wait([opened, ended], return_when=asyncio.FIRST_COMPLETED)
        if self.usable:
            try:
                return await send(self._client.result())
            except ConnectionClosedError:
                self.end()
        raise Disconnected(await ended)

    async def _hold(self) -> str:
        """Keep the client open until `end`, and return what is known of why it closed."""
        import anyio
        from mcp import Client

        loop, problem = asyncio.get_running_loop(), ""
        # A kernel's stderr has no file behind it, and a server's log is not part of the answer.
        with tempfile.TemporaryFile("w+b") as log:
            try:
                with anyio.CancelScope() as scope:
                    self._ending.add_done_callback(
                        lambda _: loop.call_soon_threadsafe(scope.cancel)
                    )
                    async with Client(_transport(self._server, log), cache=None) as client:
                        self._client.set_result(client)
                        await anyio.sleep_forever()
            except Exception as error:
                problem = _innermost(error)
            log.seek(max(log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES, 0))
            return log.read().decode(errors="replace").strip() or problem


@asynccontextmanager
async def _transport(server: Program | Endpoint, log: Any) -> AsyncIterator[Any]:
    import httpx2
    from mcp.client.sse import sse_client
    from mcp.client.stdio import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if isinstance(server, Program):
        # On Windows the SDK puts the server in a job, which ends with us.
        keeper = [sys.executable, "-I", "-S", str(KEEPER)] if os.name == "posix" else []
        program, *args = [*keeper, *server.command]
        launch = StdioServerParameters(
            command=program, args=args, env=server.env, cwd=server.folder
        )
        async with stdio_client(launch, log) as streams:
            yield streams
    elif httpx2.URL(server.url).path.rstrip("/").endswith("/sse"):
        async with sse_client(server.url, server.headers) as streams:
            yield streams
    else:
        # `tool_timeout` is the one limit on waiting for a reply.
        async with (
            httpx2.AsyncClient(
                headers=server.headers, timeout=httpx2.Timeout(None, connect=10)
            ) as http,
            streamable_http_client(
                server.url, http_client=http, max_sse_event_size=MAX_MESSAGE_BYTES
            ) as streams,
        ):
            yield streams


def _innermost(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
