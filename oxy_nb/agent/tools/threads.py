"""Running tools side by side, and leaving behind one that does not come back."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from oxy_nb.errors import ToolError
from oxy_nb.run import Run

T = TypeVar("T")

# A short `tool_timeout` is meant for calls; a server or a module needs longer to load.
MIN_START_SECONDS = 30.0


def within(seconds: float, work: Callable[[Run], T], run: Run) -> T:
    """Do `work` in a thread of its own, which is cancelled and abandoned if it takes too long."""
    outcome: Future[T] = Future()
    woken = threading.Event()
    with run.branch() as branch, run.cancellation.calling(woken.set):

        def perform() -> None:
            try:
                outcome.set_result(work(branch))
            except BaseException as error:
                outcome.set_exception(error)
            woken.set()

        context = contextvars.copy_context()
        threading.Thread(
            target=context.run, args=[perform], name="oxy-nb-tool", daemon=True
        ).start()
        if not woken.wait(seconds):
            branch.cancellation.cancel()
            raise ToolError(
                f"It timed out after {seconds:g} seconds (`defaults.tool_timeout`) and was stopped."
            )
    run.cancellation.check()
    return outcome.result()


def side_by_side(jobs: Sequence[Callable[[Run], T]], limit: int, run: Run) -> list[T]:
    """The jobs' results, in order. The first error stops the other jobs, and is raised."""
    if len(jobs) == 1 or limit == 1:
        return [job(run) for job in jobs]
    with run.branch() as branch, ThreadPoolExecutor(limit, "oxy-nb-tools") as pool:
        futures = [pool.submit(contextvars.copy_context().run, job, branch) for job in jobs]
        done, _ = wait(futures, return_when=FIRST_EXCEPTION)
        for future in futures:
            if future in done and (error := future.exception()):
                branch.cancellation.cancel()
                raise error
        return [future.result() for future in futures]
