"""One answer on the screen: from the first sign of progress to the clicks that follow it."""

from __future__ import annotations

import contextlib
import contextvars
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from oxy_nb.cancellation import Cancellation
from oxy_nb.errors import OxyError
from oxy_nb.events import Event, Progress
from oxy_nb.notebook.question import Question
from oxy_nb.notebook.render.card import Card
from oxy_nb.results import Answer

if TYPE_CHECKING:
    from oxy_nb.notebook.controls.kit import Kit
    from oxy_nb.notebook.output import Output
    from oxy_nb.project import Listener, Project


class AnswerView:
    def __init__(self, output: Output, project: Project, page_size: int) -> None:
        self.output = output
        self.project = project
        self.card = Card(page_size)
        self.question: Question | None = None
        self._controls: Kit | None = None
        self._kept: tuple[Any, ...] = ()

    def ask(self, question: Question) -> Answer:
        self.question = question
        return self.show(question.ask)

    def show(self, work: Callable[[Listener], Answer]) -> Answer:
        """Draw the work as it goes on. If it fails, what it had produced stays in view."""
        self.begin()
        try:
            answer = work(self.on_event)
        except BaseException as error:
            self.fail(error)
            raise
        self.finish(answer)
        return answer

    def begin(self) -> None:
        self.card.progress = Progress("Working")
        self.draw()

    def on_event(self, event: Event) -> None:
        self.card.apply(event)
        self.output.draw_soon(self.card)

    def finish(self, answer: Answer) -> None:
        self.card.finish(answer)
        self.draw()
        self._offer_toolbar()

    def fail(self, error: BaseException) -> None:
        self.card.fail(error)
        self.draw()
        self._offer_toolbar()

    def draw(self) -> None:
        self.output.draw(self.card)

    def reroute(self, route: str, *kept: Any) -> None:
        """Answer again by this route, in the same output. `kept` controls stay beneath it.

        The work gets a thread, because the kernel hears no click while it handles one.
        """
        assert self.question is not None
        question = self.question = replace(self.question, route=route)
        cancellation = Cancellation()
        self._kept = kept
        self.card = Card(
            self.card.page_size,
            clicked=True,
            after_abstaining=self.card.after_abstaining or self.card.decision is not None,
            pin=None if kept else route,
        )
        self.begin()
        if kit := self._new_controls():
            kit.on_close(cancellation.cancel)
            self.output.offer(kit.button("Stop", cancellation.cancel), *kept)

        def work() -> None:
            # The card shows these errors, and there is no cell to fail.
            with contextlib.suppress(OxyError):
                self.show(lambda listener: question.ask(listener, cancellation))

        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=[work], name="oxy-nb-click", daemon=True).start()

    def _offer_toolbar(self) -> None:
        if self.card.blank and self._controls is None:
            return
        if kit := self._new_controls():
            from oxy_nb.notebook.controls.toolbar import Toolbar

            Toolbar(kit, self, self._kept).offer()

    def _new_controls(self) -> Kit | None:
        kit = self.output.kit()
        if self._controls:
            self._controls.close()
        self._controls = kit and kit.branch()
        return self._controls
