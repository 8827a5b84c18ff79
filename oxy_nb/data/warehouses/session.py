"""One use of a connection: begun read-only, rolled back, and stopped from outside."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from oxy_nb.data.limits import watched
from oxy_nb.errors import Cancelled
from oxy_nb.run import Run

T = TypeVar("T")

# How long a stopped query is waited for, and for how long the server is then asked again.
WIND_DOWN_SECONDS = 0.5
INSIST_SECONDS = 30


@dataclass
class Session:
    timeout: float
    warn: Callable[[str], None]
    # The driver's own connection.
    connection: Any = None
    # Ends the running statement on the server. Any thread may call it, and more than once.
    cancel: Callable[[], object] = lambda: None
    stopped: bool = field(default=False, init=False)

    @property
    def server_timeout_ms(self) -> int:
        """For the server's own timer, which ends a query even if this process is killed."""
        return int(min((self.timeout + 1) * 1000, 2**31 - 1))

    def check(self) -> None:
        if self.stopped:
            raise Cancelled

    def run(self, sql: str) -> list[Any]:
        """The rows of one of our own statements."""
        self.check()
        cursor = self.connection.cursor()
        cursor.execute(sql)
        return list(cursor.fetchall()) if cursor.description else []

    def stop(self) -> None:
        self.stopped = True
        # The query may be over, or the server gone.
        with suppress(Exception):
            self.cancel()

    def supervise(self, work: Callable[[], T], run: Run) -> T:
        """Do `work` in a thread, so that a silent server cannot outlast Stop or the time limit."""
        outcome: Future[T] = Future()
        woken, finished = threading.Event(), threading.Event()

        def perform() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)
            finished.set()
            woken.set()

        def insist() -> None:
            # A request that reaches the server ahead of the statement has no effect.
            deadline = time.monotonic() + INSIST_SECONDS
            self.stop()
            while not finished.wait(0.2) and time.monotonic() < deadline:
                self.stop()

        with watched(woken.set, self.timeout, run):
            threading.Thread(target=perform, name="oxy-nb-warehouse", daemon=True).start()
            woken.wait()
            if not finished.is_set():
                threading.Thread(target=insist, name="oxy-nb-cancel", daemon=True).start()
                finished.wait(WIND_DOWN_SECONDS)
                raise Cancelled
        return outcome.result()
