"""Every decision, with its outcome and any correction, in SQLite."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from oxy_nb.config.files import ProjectFiles
from oxy_nb.errors import ProjectError
from oxy_nb.results import Decision
from oxy_nb.routing.teaching import key
from oxy_nb.run import Run

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
Outcome = Literal["routed", "abstained", "running", "answered", "failed", "stopped"]

FILE = "ledger.sqlite"
BUSY_SECONDS = 10
# Step n takes the schema from version n to n + 1. Add steps; never change one.
MIGRATIONS = [
    [
        """create table decisions (
            id text not null unique, timestamp text not null, router text, question text not null,
            question_key text not null, session text, model text, route text, strategy text,
            confidence real not null, verified integer not null, reason text not null,
            candidates text not null, matched text not null, variables text not null,
            parts text not null, attempts text not null, outcome text not null, correction text
        )""",
        "create index decisions_by_question on decisions (question_key)",
        "create table turns (router text primary key, taken integer not null)",
    ],
]
_JSON_COLUMNS = ["candidates", "matched", "variables", "parts", "attempts"]
_COLUMNS = [
    *["timestamp", "question", "route", "strategy", "confidence", "verified", "outcome"],
    *["correction", "reason", "router", "session", "model", *_JSON_COLUMNS],
]


class Ledger:
    """A fault here is reported, and never keeps a question from being answered."""

    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    def add(self, decision: Decision, model: str | None, outcome: Outcome, run: Run) -> str:
        """Record a decision, and give its id."""
        row: dict[str, Any] = {
            "id": uuid.uuid4().hex,
            "timestamp": decision.timestamp.isoformat(),
            "router": decision.router,
            "question": run.redact(decision.question),
            "question_key": key(run.redact(decision.question)),
            "session": run.session and run.redact(str(run.session)),
            "model": model,
            "route": decision.route,
            "strategy": decision.strategy,
            "confidence": decision.confidence,
            "verified": decision.verified,
            "reason": run.redact(decision.reason),
            "outcome": outcome,
        }
        for name in _JSON_COLUMNS:
            row[name] = run.redact(json.dumps(getattr(decision, name), default=_plain))
        sql = f"insert into decisions ({', '.join(row)}) values ({', '.join('?' * len(row))})"
        self._write(sql, list(row.values()), run)
        return str(row["id"])

    def finish(self, entry: str, outcome: Outcome, run: Run) -> None:
        self._write("update decisions set outcome = ? where id = ?", [outcome, entry], run)

    def correct(self, router: str | None, question: str, route: str, run: Run) -> None:
        """Note that a person wanted `route` for the router's last decision on this question."""
        self._write(
            """update decisions set correction = nullif(:route, route) where rowid = (
                select max(rowid) from decisions where question_key = :key and router is :router
                and strategy is not 'manual')""",
            {"route": route, "key": key(run.redact(question)), "router": router},
            run,
        )

    def turn(self, router: str, run: Run, *, take: bool) -> int:
        """How many turns a round robin has handed out, in any process, before this one."""
        rows = self._write(
            "insert into turns values (:router, :step) on conflict do update "
            "set taken = taken + :step returning taken - :step",
            {"router": router, "step": int(take)},
            run,
        )
        return int(rows[0][0]) if rows else 0

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        rows = self._read(f"select {', '.join(_COLUMNS)} from decisions order by rowid")
        # Object columns, so that a missing route is `None`, as it is in a `Decision`.
        frame = pd.DataFrame(rows, columns=_COLUMNS, dtype=object)
        frame["timestamp"] = pd.to_datetime(frame["timestamp"], utc=True, format="ISO8601")
        for name in _JSON_COLUMNS:
            frame[name] = frame[name].map(json.loads)
        return frame.astype({"confidence": float, "verified": bool})

    def frequent_unverified(self, limit: int) -> pd.DataFrame:
        """The questions asked most often whose latest answer was no verified query."""
        import pandas as pd

        # With one max(), SQLite takes the other columns from the row that has it.
        rows = self._read(
            """select question, asked, route, timestamp from (
                select question, count(*) as asked, route, timestamp, verified, max(rowid) as last
                from decisions group by question_key
            ) where not verified order by asked desc, last desc limit ?""",
            limit,
        )
        frame = pd.DataFrame(rows, columns=["question", "count", "route", "last_asked"])
        frame["last_asked"] = pd.to_datetime(frame["last_asked"], utc=True, format="ISO8601")
        return frame

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _write(self, sql: str, values: Any, run: Run) -> list[Any]:
        if not run.recording:
            return []
        try:
            return self._use(lambda db: db.execute(sql, values).fetchall(), run.warn)
        except ProjectError as error:
            run.warn(f"{error} This decision was not recorded.")
            return []

    def _read(self, sql: str, *values: Any) -> list[Any]:
        def report(message: str) -> None:
            raise ProjectError(message)

        return self._use(lambda db: db.execute(sql, values).fetchall(), report)

    def _use(self, work: Callable[[sqlite3.Connection], T], report: Callable[[str], None]) -> T:
        with self._lock:
            try:
                try:
                    return work(self._connect())
                except sqlite3.DatabaseError as error:
                    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                    if code not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                        raise
                report(self._set_aside())
                return work(self._connect())
            except (sqlite3.Error, OSError) as error:
                self._disconnect()
                raise ProjectError(f"The ledger cannot be used: {error}.", FILE) from None

    def _connect(self) -> sqlite3.Connection:
        path = self._files.state_dir / FILE
        # Someone may have deleted the file, or set it aside, since it was opened.
        if self._connection is None or self._inode != _inode(path):
            self._disconnect()
            self._inode = _inode(path)
            with self._exclusively():
                db = sqlite3.connect(
                    path, BUSY_SECONDS, isolation_level=None, check_same_thread=False
                )
                try:
                    _prepare(db)
                except BaseException:
                    db.close()
                    raise
                self._connection, self._inode = db, _inode(path)
        return self._connection

    def _exclusively(self) -> Any:
        """SQLite does not wait for another process while it sets a file up."""
        from filelock import FileLock

        return FileLock(self._files.state_dir / "ledger.lock", timeout=BUSY_SECONDS)

    def _set_aside(self) -> str:
        path = self._files.state_dir / FILE
        kept = path.with_name(f"ledger.damaged-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.sqlite")
        with self._exclusively():
            if self._inode == _inode(path):
                for suffix in "-wal", "-shm", "":
                    with suppress(FileNotFoundError):
                        os.rename(f"{path}{suffix}", f"{kept}{suffix}")
        self._disconnect()
        return f"The ledger was damaged. It is kept as {kept.name}, beside a new one."

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def _prepare(db: sqlite3.Connection) -> None:
    (version,) = db.execute("pragma user_version").fetchone()
    if version > len(MIGRATIONS):
        raise ProjectError("A later oxy-nb wrote the ledger. Upgrade oxy-nb.", FILE)
    # With a write-ahead log, a kill loses no commit even though none waits for the disk.
    db.execute("pragma journal_mode = wal")
    db.execute("pragma synchronous = normal")
    for step, statements in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(f"begin; {'; '.join(statements)}; pragma user_version = {step}; commit")


def _inode(path: os.PathLike[str]) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None


def _plain(value: Any) -> Any:
    return vars(value) if hasattr(value, "__dataclass_fields__") else str(value)
