"""The limits on time and size that every database's queries run under."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from oxy_nb.config.defaults import Defaults
from oxy_nb.errors import Cancelled, QueryError
from oxy_nb.run import Run

if TYPE_CHECKING:
    import pyarrow as pa

# An interrupt that lands between two statements is lost, so it is sent again this often.
REPEAT_SECONDS = 0.05


@contextmanager
def watched(
    interrupt: Callable[[], object],
    seconds: float | None,
    run: Run,
    repeat: float = REPEAT_SECONDS,
) -> Iterator[None]:
    """Call `interrupt` on Stop, or after `seconds`, until the block ends; then say which it was."""
    ended, stopping = threading.Event(), threading.Event()
    # Held while interrupting, so that no interrupt reaches a connection's next query.
    lock = threading.Lock()

    def stop() -> None:
        stopping.set()
        while True:
            with lock:
                if ended.is_set():
                    return
                interrupt()
            ended.wait(repeat)

    timer = threading.Timer(min(seconds or 0, threading.TIMEOUT_MAX), stop)
    timer.daemon = True
    try:
        with run.cancellation.calling(stop):
            if seconds:
                timer.start()
            yield
    except Exception:
        if run.cancellation.cancelled:
            raise Cancelled from None
        if stopping.is_set():
            raise QueryError(
                f"The query was stopped after {seconds:g} seconds. Make it cheaper, "
                "or raise `defaults.query_timeout` in config.yml."
            ) from None
        raise
    finally:
        timer.cancel()
        with lock:
            ended.set()


def within_size(batches: Iterable[pa.RecordBatch], defaults: Defaults) -> Iterator[pa.RecordBatch]:
    """The batches of a result. One that is too large is an error, and is never cut."""
    rows = size = 0
    for batch in batches:
        rows += batch.num_rows
        size += batch.get_total_buffer_size()
        if rows > defaults.max_rows:
            raise _too_large(f"has more than {defaults.max_rows:,} rows", "max_rows")
        if size > defaults.max_result_size:
            limit = defaults.max_result_size.human_readable()
            raise _too_large(f"is larger than {limit}", "max_result_size")
        yield batch


def _too_large(fact: str, setting: str) -> QueryError:
    return QueryError(
        f"The result {fact}. Aggregate, filter or add a LIMIT, "
        f"or raise `defaults.{setting}` in config.yml."
    )
