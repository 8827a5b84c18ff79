"""Where a card is drawn. Its content is plain HTML, which outlives the kernel; controls do not."""

from __future__ import annotations

import sys
import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from oxy_nb.cli.text import printable

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from oxy_nb.notebook.controls.kit import Kit
    from oxy_nb.notebook.render.card import Card

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
REDRAW_SECONDS = 0.08


class Output(ABC):
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._closed = False

    def draw(self, card: Card) -> None:
        with self._lock:
            self._cancel_timer()
            if not self._closed:
                self._publish(card)

    def draw_soon(self, card: Card) -> None:
        """Draw a card that is still changing, with whatever else has changed by then."""
        with self._lock:
            if self._timer is None:
                self._timer = threading.Timer(REDRAW_SECONDS, self._redraw, [card])
                self._timer.daemon = True
                self._timer.start()

    def kit(self) -> Kit | None:
        """What makes this output's controls, if it can have any."""
        return None

    def offer(self, *controls: Any) -> None:  # noqa: B027
        """Put these controls under the card, in place of those that were there."""

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._cancel_timer()

    @abstractmethod
    def _publish(self, card: Card) -> None: ...

    def _redraw(self, card: Card) -> None:
        with self._lock:
            if self._timer is threading.current_thread():
                self.draw(card)

    def _cancel_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None


class FinalOutput(Output):
    """For a front end that cannot change what it has shown, such as a terminal."""

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__()
        self._shell = shell
        self._tenths: int | None = None

    def draw_soon(self, card: Card) -> None:
        """Only what must not wait for the answer: a download, and its notice."""
        said, card.notices = card.notices, []
        if (progress := card.progress) and progress.total:
            tenths = 10 * (progress.done or 0) // progress.total
            if tenths != self._tenths:
                self._tenths = tenths
                said.append(f"{progress.text}: {10 * tenths}%")
        sys.stderr.writelines(f"{printable(line)}\n" for line in said)

    def _publish(self, card: Card) -> None:
        if not (card.progress or card.blank):
            self._shell.display_pub.publish(card.bundle())


class CellOutput(Output):
    """An HTML output that is updated in place, and a widget beneath it."""

    def __init__(self, shell: InteractiveShell, name: str, page: Callable[[], object]) -> None:
        super().__init__()
        self._shell, self._name = shell, name
        self._page, self._first_page = page, page()
        self._display_id: str | None = None
        self._kit: Kit | None = None
        self._root: Any = None
        self._copy: Any = None

    def kit(self) -> Kit | None:
        from oxy_nb.notebook.controls.kit import Kit

        if self._kit is None and not self._closed:
            self._kit = Kit(self._name)
        return self._kit

    def offer(self, *controls: Any) -> None:
        if not (kit := self.kit()):
            return
        if self._root is not None:
            self._root.children = [self._copy, *controls] if self._copy else controls
            return
        self._root = kit.box(controls, "oxy-controls")
        # With empty stand-ins, a viewer that has no widgets shows nothing instead of a repr.
        view = {WIDGET_VIEW: self._root.get_view_spec(), "text/html": "", "text/plain": ""}
        self._shell.display_pub.publish(view)

    def close(self) -> None:
        super().close()
        if self._kit:
            self._kit.close()
        self._kit = self._root = self._copy = None

    def _publish(self, card: Card) -> None:
        bundle, update = card.bundle(), self._display_id is not None
        self._display_id = self._display_id or uuid.uuid4().hex
        transient = {"display_id": self._display_id}
        self._shell.display_pub.publish(bundle, transient=transient, update=update)
        # A reloaded page finds its widgets again, but no longer hears of updates to HTML.
        if self._kit and self._root and not self._copy and self._page() != self._first_page:
            self._copy = self._kit.html(None, "oxy-replaces-card")
            self._root.children = [self._copy, *self._root.children]
        if self._copy:
            self._copy.value = bundle["text/html"]


class WidgetOutput(Output):
    """A card inside other controls, which a saved notebook does not keep."""

    def __init__(self, kit: Kit) -> None:
        super().__init__()
        self._kit, self._card = kit, kit.html(None, "oxy-embedded")
        self.widget = kit.box([self._card], "oxy-controls")
        kit.on_close(self.close)

    def kit(self) -> Kit | None:
        return None if self._closed else self._kit

    def offer(self, *controls: Any) -> None:
        self.widget.children = [self._card, *controls]

    def _publish(self, card: Card) -> None:
        self._card.value = card.bundle()["text/html"]
