"""One event loop in a thread of its own, so that a kernel's running loop is never touched."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar

from oxy_nb.errors import Cancelled
from oxy_nb.run import Run

T = TypeVar("T")

_lock = threading.Lock()
# By process id, since a forked child inherits the loop but not its thread.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def start(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    """Run a coroutine without waiting for it. Cancelling the future cancels it."""
    with _lock:
        if (loop := _loops.get(os.getpid())) is None:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="oxy-nb-loop", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(coroutine, loop)


def wait(coroutine: Coroutine[Any, Any, T], run: Run, timeout: float | None = None) -> T:
    """The coroutine's result. Raises `Cancelled` or `TimeoutError`, and then cancels it."""
    if run.cancellation.cancelled:
        coroutine.close()
        raise Cancelled
    future = start(coroutine)
    try:
        with run.cancellation.calling(future.cancel):
            return future.result(timeout)
    except CancelledError:
        raise Cancelled from None
    finally:
        future.cancel()
