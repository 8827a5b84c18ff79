"""One run: its options, events, usage and cancellation, and the calls between its files."""

from __future__ import annotations

import contextvars
import queue
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from oxy_nb.cancellation import Cancellation
from oxy_nb.errors import ProjectError
from oxy_nb.events import Event
from oxy_nb.results import Answer, Step, Usage

T = TypeVar("T")

# How long Stop waits for the work to wind down before it returns without it.
WIND_DOWN_SECONDS = 0.5


@dataclass(frozen=True)
class Turn:
    """An earlier question of the conversation, and how it was answered."""

    question: str
    text: str = ""
    sql: str | None = None
    route: str | None = None


@dataclass(frozen=True)
class Call:
    """A request to run one project file."""

    path: str
    question: str = ""
    variables: Mapping[str, Any] = field(default_factory=dict)
    # SQL files that came near the question, for an agent to start from.
    hints: tuple[str, ...] = ()
    # The variables whose values came out of a query.
    from_data: frozenset[str] = frozenset()


def _no_dispatcher(call: Call, run: Run) -> Answer:
    raise ProjectError("This run belongs to no project, so it cannot open other files.", call.path)


@dataclass(frozen=True)
class Run:
    """Passed down through every layer. A copy made with `replace` adds to the same record."""

    dispatcher: Callable[[Call, Run], Answer] = _no_dispatcher
    listener: Callable[[Event], None] = lambda event: None
    redact: Callable[[str], str] = str
    session: str | None = None
    history: tuple[Turn, ...] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    tools: tuple[Callable[..., Any], ...] = ()
    model: str | None = None
    # Skip recordings and caches, and overwrite them.
    fresh: bool = False
    # False for a test, which neither reads nor leaves recordings, caches, exports or decisions.
    recording: bool = True
    # Tells apart the recordings of a question that is asked several times on purpose.
    repeat: int = 0
    stack: tuple[str, ...] = ()
    cancellation: Cancellation = field(default_factory=Cancellation)
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Called once the whole run has succeeded, such as the writing of recordings.
    on_success: list[Callable[[], object]] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        return sum((step.usage for step in self.steps), Usage())

    @property
    def replayed(self) -> bool:
        return self.usage.model_calls == 0 and any(step.replayed for step in self.steps)

    def emit(self, event: Event) -> None:
        self.listener(event)

    def record(self, step: Step) -> None:
        step = replace(
            step,
            input=self.redact(step.input),
            output=self.redact(step.output),
            error=step.error and self.redact(step.error),
        )
        self.steps.append(step)
        self.emit(step)

    def warn(self, *messages: str) -> None:
        for message in map(self.redact, messages):
            if message not in self.warnings:
                self.warnings.append(message)

    def call(self, call: Call) -> Answer:
        """Run an agent, router, workflow or SQL file as a part of this run."""
        self.cancellation.check()
        if call.path in self.stack:
            cycle = " -> ".join([*self.stack[self.stack.index(call.path) :], call.path])
            raise ProjectError(
                f"These files call each other without end: {cycle}. Remove one of the references.",
                self.stack[-1],
            )
        return self.dispatcher(call, replace(self, stack=(*self.stack, call.path)))

    @contextmanager
    def branch(self) -> Iterator[Run]:
        """A part of the run that stops with it, and can also be cancelled alone."""
        own = Cancellation()
        with self.cancellation.calling(own.cancel):
            yield replace(self, cancellation=own)

    def execute(self, work: Callable[[Run], T]) -> T:
        """Do `work` in a thread, and deliver its events in this one.

        The caller only ever waits on a queue, so Ctrl-C and Jupyter's Stop arrive at once,
        whichever library the work is blocked in.
        """
        events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        outcome: Future[T] = Future()

        def perform() -> None:
            try:
                outcome.set_result(work(replace(self, listener=events.put)))
            except BaseException as error:
                outcome.set_exception(error)
            events.put(None)

        context = contextvars.copy_context()
        worker = threading.Thread(target=context.run, args=[perform], name="oxy-nb", daemon=True)
        try:
            # Starting waits for the thread, so Stop can arrive here too.
            worker.start()
            while True:
                try:
                    # The time-out lets through an interrupt that does not wake a lock (Windows).
                    event = events.get(timeout=0.1)
                except queue.Empty:
                    self.cancellation.check()
                    continue
                if event is None:
                    break
                self.listener(event)
        except BaseException:
            self.cancellation.cancel()
            if worker.is_alive():
                worker.join(WIND_DOWN_SECONDS)
            raise
        return outcome.result()
