"""A reply's text, shown to the person while it arrives."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from oxy_nb.errors import ModelError
from oxy_nb.events import TextStreamed
from oxy_nb.run import Run

# Up to the last character that no key holds: a space, or one outside ASCII.
_SAFE_TO_SHOW = re.compile(r".*[^!-~]", re.DOTALL)
_LONGEST_HELD = 400


class Prose:
    """Holds back an unfinished word, so that a key that arrives in pieces is still hidden."""

    def __init__(self, run: Run, shown: bool) -> None:
        self._run = run
        self._shown = shown
        self._emitted = ""
        self._held = ""
        self._received = 0

    def add(self, text: str) -> None:
        self._received += len(text)
        held = self._run.redact(self._held + text)
        ready = _SAFE_TO_SHOW.match(held)
        end = max(ready.end() if ready else 0, len(held) - _LONGEST_HELD)
        self._held = held[end:]
        self._emit(held[:end])

    def show(self, text: str) -> None:
        """Like `add`, but given all the text so far."""
        self.add(text[self._received :])

    def finish(self, text: str) -> None:
        """Leave exactly this text in view."""
        text = self._run.redact(text)
        if not text.startswith(self._emitted):
            self.restart()
        self._emit(text[len(self._emitted) :])

    def restart(self) -> None:
        if self._emitted:
            self._run.emit(TextStreamed("", restart=True))
        self._emitted, self._held, self._received = "", "", 0

    @contextmanager
    def taken_back_on_failure(self) -> Iterator[None]:
        try:
            yield
        except ModelError:
            self.restart()
            raise

    def _emit(self, text: str) -> None:
        if text and self._shown:
            text = text.encode(errors="replace").decode()
            self._emitted += text
            self._run.emit(TextStreamed(text))
