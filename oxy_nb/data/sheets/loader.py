"""Reads a data file of any kind into sheets, and remembers them while the file is unchanged."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import duckdb

from oxy_nb.config.duckdb import DuckDBConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.storage import stamp
from oxy_nb.data.duck.engine import Cursor, Engine, Settings
from oxy_nb.data.duck.listing import DataFile
from oxy_nb.data.duck.quoting import exact_path
from oxy_nb.data.limits import watched
from oxy_nb.data.schema import Column
from oxy_nb.data.sheets.cache import Cache, digest
from oxy_nb.data.sheets.grid import Job
from oxy_nb.data.sheets.sheet import Sheet
from oxy_nb.errors import DataError, OxyError
from oxy_nb.events import Progress
from oxy_nb.run import Run

# Reading more takes long enough to be announced.
ANNOUNCED_FILES = 50
ANNOUNCED_BYTES = 5 * 2**20
MAX_READERS = 4

Outcome = list[Sheet] | DataError


class Loader:
    def __init__(self, config: DuckDBConfig, files: ProjectFiles) -> None:
        self._config, self._files = config, files
        self._known: dict[DataFile, tuple[Hashable, Outcome]] = {}
        self._lock = threading.Lock()
        self._scratch: Engine | None = None

    @cached_property
    def cache(self) -> Cache:
        return Cache(self._files.state_dir / "tables" / digest(self._config.name))

    def sheets(self, file: DataFile, run: Run) -> list[Sheet]:
        (outcome,) = self.outcomes([file], run)
        if isinstance(outcome, DataError):
            raise DataError(outcome.message, outcome.path, outcome.line)
        return outcome

    def outcomes(self, files: Collection[DataFile], run: Run) -> list[Outcome]:
        """The sheets of each file, or why it has none."""
        settings = Settings.of(self._files.defaults)
        versions = {file: (stamp(file.path), settings) for file in files}
        changed = [file for file in files if not self._is_known(file, versions[file])]

        def load(file: DataFile) -> None:
            outcome = self._load(file, settings, run)
            self._known[file] = (versions[file], _copies(outcome)), outcome

        if len(changed) > ANNOUNCED_FILES:
            run.emit(Progress(f"Reading {len(changed):,} data files"))
        if len(changed) > 1:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_READERS)) as pool:
                list(pool.map(load, changed))
        elif changed:
            load(changed[0])
        return [self._known[file][1] for file in files]

    def files(self) -> list[DataFile]:
        """Those that have been read."""
        return list(self._known)

    def sweep(self, present: Collection[DataFile]) -> None:
        self.cache.sweep({file.path for file in present})

    def close(self) -> None:
        self._scratch = None

    def _is_known(self, file: DataFile, version: Hashable) -> bool:
        known = self._known.get(file)
        return known is not None and known[0] == (version, _copies(known[1]))

    def _load(self, file: DataFile, settings: Settings, run: Run) -> Outcome:
        run.cancellation.check()
        try:
            if file.kind == "parquet":
                with self._cursor(settings) as cursor:
                    return [_described(cursor, file.path)]
            relevant = self._settings_of(file), settings.time_zone
            entry = self.cache.entry(file.path, (file.name, relevant))
            return self.cache.stored(entry) or self.cache.build(
                entry, file.path, lambda prefix: self._read(file, prefix, settings, run), run
            )
        except DataError as error:
            return error
        except OxyError:
            raise
        except Exception as error:
            # Each reader has its own errors for a damaged file, and none may block other tables.
            return DataError(f"This file cannot be read. {_reason(error, file)}", file.name)

    def _settings_of(self, file: DataFile) -> object:
        """What a copy depends on, so that one file's setting leaves the other copies valid."""
        if file.kind == "excel":
            return self._config.model_dump(include={"files"})
        return self._config.settings_for(file.name).model_dump()

    def _cursor(self, settings: Settings) -> Cursor:
        with self._lock:
            if self._scratch is None or self._scratch.settings != settings:
                self._scratch = Engine(settings)
            return self._scratch.cursor()

    def _read(self, file: DataFile, prefix: str, settings: Settings, run: Run) -> list[Sheet]:
        if not (size := os.path.getsize(file.path)):
            raise DataError("This file is empty.", file.name)
        if size > ANNOUNCED_BYTES:
            run.emit(Progress(f"Reading {file.name}, once"))
        with self._cursor(settings) as cursor, watched(cursor.interrupt, None, run):
            own = self._config.settings_for(file.name)
            job = Job(cursor, Path(file.path), file.name, self._config, own, prefix)
            return _reader(file.kind, run)(job)


def _copies(outcome: Outcome) -> Hashable:
    """Changes if a copy is deleted or damaged while the project is open."""
    return isinstance(outcome, list) and tuple(stamp(sheet.parquet) for sheet in outcome)


def _reader(kind: str, run: Run) -> Callable[[Job], list[Sheet]]:
    from oxy_nb.data.sheets.delimited import read_delimited
    from oxy_nb.data.sheets.records import read_records
    from oxy_nb.data.sheets.workbook import read_workbook

    if kind == "excel":
        return lambda job: read_workbook(job, run)
    return read_records if kind == "json" else read_delimited


def _described(cursor: Cursor, path: str) -> Sheet:
    """A Parquet file is its own clean copy, and its footer holds all that we need."""
    table = cursor.sql(f"from read_parquet({exact_path(path)}, hive_partitioning = false)")
    columns = zip(table.columns, table.types, strict=True)
    (rows,) = table.count("*").fetchall()[0]
    return Sheet("", path, tuple(Column(name, str(kind)) for name, kind in columns), rows)


def _reason(error: Exception, file: DataFile) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    reason = str(error).strip().partition("\n")[0] or type(error).__name__
    if isinstance(error, duckdb.Error):
        reason = re.sub(r"^[\w ]+ Error: ", "", reason)
    return re.sub(r'(?<=")[^"]*\.draft.table\.txt', file.path, reason).replace(file.path, file.name)
