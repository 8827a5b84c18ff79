"""What every kind of database provides."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Protocol

from oxy_nb.data.schema import Schema
from oxy_nb.run import Run

if TYPE_CHECKING:
    import pyarrow as pa


class Database(Protocol):
    """It is given only SQL that has passed the guard, and enforces read-only again itself."""

    @property
    def dialect(self) -> str: ...

    @property
    def sqlglot_dialect(self) -> str: ...

    def schema(self, run: Run) -> Schema:
        """The tables. The same object is returned for as long as they are unchanged."""

    def version(self, run: Run) -> Hashable:
        """A cheap value that changes when the data may have."""

    def fetch(self, sql: str, run: Run) -> pa.Table:
        """Run a query within the project's limits, and stop it if the run is cancelled."""

    def explain(self, sql: str, run: Run) -> None:
        """Raise `QueryError` if the query would not run, without running it."""

    def close(self) -> None: ...
