"""Stopping work that runs in other threads."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from oxy_nb.errors import Cancelled


class Cancellation:
    """A flag that any thread can raise, and the callbacks that stop blocking work."""

    def __init__(self) -> None:
        self._raised = threading.Event()
        self._lock = threading.Lock()
        self._callbacks: list[Callable[[], object]] = []

    @property
    def cancelled(self) -> bool:
        return self._raised.is_set()

    def cancel(self) -> None:
        with self._lock:
            self._raised.set()
            callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            # A callback may wait for a server, and Stop must not.
            threading.Thread(target=callback, name="oxy-nb-cancel", daemon=True).start()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        if self._raised.wait(seconds):
            raise Cancelled

    @contextmanager
    def calling(self, callback: Callable[[], object]) -> Iterator[None]:
        """Call `callback`, in a thread of its own, if the run is cancelled inside this block."""
        with self._lock:
            self.check()
            self._callbacks.append(callback)
        try:
            yield
        finally:
            with self._lock:
                if callback in self._callbacks:
                    self._callbacks.remove(callback)
