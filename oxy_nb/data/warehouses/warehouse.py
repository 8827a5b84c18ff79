"""A database that is reached through SQLAlchemy."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

import pyarrow as pa

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.warehouses import WarehouseConfig
from oxy_nb.data.guard import inner_query
from oxy_nb.data.limits import within_size
from oxy_nb.data.schema import Schema
from oxy_nb.data.tokens import tokenize
from oxy_nb.data.warehouses.arrow import combine
from oxy_nb.data.warehouses.catalog import matching, tables_of
from oxy_nb.data.warehouses.engine import Engine
from oxy_nb.data.warehouses.registry import choose_engine
from oxy_nb.data.warehouses.session import Session
from oxy_nb.errors import DataError, OxyError, QueryError, Unsupported
from oxy_nb.run import Run

T = TypeVar("T")

# How long we trust what we have read, where the engine cannot say cheaply that it has changed.
SCHEMA_SECONDS = 300
DATA_SECONDS = 60


@dataclass
class _Described:
    schema: Schema
    stamp: object
    expires: float
    # The `steps` of the run that last checked it, which every part of a run shares.
    checked_by: object


class Warehouse:
    """The settings are read at each use, so a corrected variable needs no restart."""

    def __init__(self, config: WarehouseConfig, files: ProjectFiles) -> None:
        self.config = config
        self._files = files
        self._lock = threading.Lock()
        self._engine: Engine | None = None
        self._described: _Described | None = None

    @property
    def dialect(self) -> str:
        kind, url = choose_engine(self.config, self._files)
        return kind.dialects(url)[0]

    @property
    def sqlglot_dialect(self) -> str:
        kind, url = choose_engine(self.config, self._files)
        return kind.dialects(url)[1]

    def schema(self, run: Run) -> Schema:
        engine = self._current_engine()
        known = self._described
        if known is None or known.checked_by is not run.steps:
            try:
                known = self._use(engine, run, lambda s: self._describe(engine, s, known, run))
            except QueryError as error:
                raise DataError(
                    f"The tables of `{self.config.name}` cannot be listed. {error.message} "
                    "`schemas` in config.yml narrows what is listed."
                ) from None
            self._described = known
        for name in self.config.discovery:
            if not matching({table.dataset for table in known.schema.tables}, [name]):
                message = f"No table of `{self.config.name}` fits what is listed for `{name}`."
                run.warn(self.config.located(message))
        return known.schema

    def version(self, run: Run) -> Hashable:
        engine = self._current_engine()
        return engine, engine.data_stamp() or time.monotonic() // DATA_SECONDS

    def fetch(self, sql: str, run: Run) -> pa.Table:
        if self.config.dry_run_limit is not None:
            self.check_cost(sql, self.config.dry_run_limit, run)
        engine = self._current_engine()
        sql = _without_semicolon(sql, engine.dialects(engine.url)[1])

        def read(session: Session) -> pa.Table:
            session.check()
            batches = []
            with closing(engine.batches(session, sql)) as arriving:
                try:
                    for batch in within_size(arriving, self._files.defaults):
                        session.check()
                        batches.append(batch)
                except QueryError:
                    session.stop()
                    raise
            return combine(batches, engine.time_zone)

        return self._use(engine, run, read)

    def explain(self, sql: str, run: Run) -> None:
        engine, dialect = self._current_engine(), self.sqlglot_dialect
        if tokenize(sql, dialect)[0].key in ("show", "describe", "desc"):
            # These cannot be explained, and read no data.
            self.fetch(sql, run)
        else:
            query = inner_query(sql, dialect)
            self._use(engine, run, lambda session: engine.explain(session, query))

    def check_cost(self, sql: str, limit: int, run: Run) -> None:
        """Honour a `dry_run_limit`, in bytes, or refuse to run."""
        engine = self._current_engine()
        scanned = None
        if engine.has_dry_run:
            scanned = self._use(engine, run, lambda session: engine.estimate_bytes(session, sql))
        if scanned is None:
            message = (
                f"`dry_run_limit` cannot be honoured: database `{self.config.name}` does not say "
                "what a query would scan. Remove it, and set `defaults.query_timeout` instead."
            )
            raise self.config.error(message, "dry_run_limit", Unsupported)
        if scanned > limit:
            raise QueryError(
                f"This query would scan {scanned:,} bytes, and `dry_run_limit` is {limit:,}. "
                "Select fewer columns, or filter on the partition column."
            )

    def close(self) -> None:
        if self._engine is not None:
            self._engine.pool.dispose()

    def _current_engine(self) -> Engine:
        if self.config.filters:
            message = (
                f"oxy-nb cannot apply `filters`, so it will not query `{self.config.name}`. "
                "Connect as a user whose row policies do the same, and remove the key."
            )
            raise self.config.error(message, "filters", Unsupported)
        kind, url = choose_engine(self.config, self._files)
        wanted = kind(self.config, self._files, url)
        with self._lock:
            old = self._engine
            if old is not None and (old.url, old.time_zone) == (wanted.url, wanted.time_zone):
                return old
            self.close()
            self._engine, self._described = wanted, None
            return wanted

    def _describe(
        self, engine: Engine, session: Session, known: _Described | None, run: Run
    ) -> _Described:
        stamp, now = engine.catalog_stamp(session), time.monotonic()
        if known and known.stamp == stamp and now < known.expires and not run.fresh:
            return _Described(known.schema, stamp, known.expires, run.steps)
        dialect, sqlglot_dialect = engine.dialects(engine.url)
        tables = tables_of(engine.catalog(session), self.config.discovery, sqlglot_dialect)
        if known and known.schema.tables == tables:
            schema = known.schema
        else:
            schema = Schema(dialect, sqlglot_dialect, tables, engine.local)
        return _Described(schema, stamp, now + SCHEMA_SECONDS, run.steps)

    def _use(self, engine: Engine, run: Run, work: Callable[[Session], T]) -> T:
        session = Session(self._files.defaults.query_timeout, run.warn)
        try:
            return session.supervise(lambda: self._transact(engine, session, work), run)
        except QueryError:
            if session.connection is None:
                raise self._unreachable(engine, TimeoutError("It did not answer.")) from None
            raise

    def _transact(self, engine: Engine, session: Session, work: Callable[[Session], T]) -> T:
        """Errors are raised outside `except`, since a driver's own may hold a password."""
        try:
            pooled = _begin(engine, session)
        except Exception as error:
            failure: Exception = error
        else:
            try:
                result = work(session)
            except Exception as error:
                failure = error
            else:
                _end(engine, session, pooled)
                return result
            if _end(engine, session, pooled) and not isinstance(failure, OxyError):
                failure = QueryError(self._words(engine, failure))
        raise failure if isinstance(failure, OxyError) else self._unreachable(engine, failure)

    def _unreachable(self, engine: Engine, error: Exception) -> DataError:
        return DataError(
            f"Database `{self.config.name}` cannot be reached: {self._words(engine, error)}\n"
            "Check that it is running, and its settings in config.yml."
        )

    def _words(self, engine: Engine, error: Exception) -> str:
        return self._files.secrets.redact(engine.describe(error))


def _without_semicolon(sql: str, dialect: str) -> str:
    """Trino, for one, takes a final semicolon for a syntax error."""
    words = [token for token in tokenize(sql, dialect) if token.key != ";"] if ";" in sql else []
    return sql[words[0].start : words[-1].end] if words else sql


def _begin(engine: Engine, session: Session, *, may_retry: bool = True) -> Any:
    pooled = engine.pool.connect()
    session.connection = pooled.dbapi_connection
    try:
        engine.begin(session)
    except Exception:
        pooled.invalidate()
        if session.stopped or not may_retry:
            raise
        # If one idle connection was dropped, the others probably were too.
        engine.pool.dispose()
        return _begin(engine, session, may_retry=False)
    return pooled


def _end(engine: Engine, session: Session, pooled: Any) -> bool:
    """Give the connection back, and say whether it was still alive."""
    # In this order, so that a late cancellation cannot hit the connection's next query.
    session.cancel = lambda: None
    try:
        engine.end(session)
    except Exception:
        pooled.invalidate()
        return False
    if session.stopped:
        pooled.invalidate()
    else:
        pooled.close()
    return True
