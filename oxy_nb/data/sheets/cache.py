"""The clean copies of a folder's files, shared between processes.

An entry is a folder named `FILE-STAMP-SETTINGS`, three hashes. It is written under another name
and then renamed, so it is whole or absent.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from oxy_nb.config.storage import stamp
from oxy_nb.data.schema import Column
from oxy_nb.data.sheets.sheet import Note, Sheet
from oxy_nb.run import Run

# Raise this whenever a file would be read differently; other versions' entries are then rebuilt.
FORMAT = 2
_INDEX = "entry.json"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def _written(sheets: list[Sheet]) -> str:
    """Changes if a copy is deleted, cut short or overwritten."""
    return digest([stamp(sheet.parquet) for sheet in sheets])


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def entry(self, source: str, settings: object) -> str:
        return f"{self.folder}/{digest(source)}-{digest(stamp(source))}-{digest(FORMAT, settings)}"

    def stored(self, entry: str) -> list[Sheet] | None:
        """The sheets of an entry, unless it is missing or damaged."""
        try:
            with open(f"{entry}/{_INDEX}", "rb") as file:
                index = json.load(file)
            sheets = [_sheet(entry, **fields) for fields in index["sheets"]]
            return sheets if _written(sheets) == index["written"] else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def build(
        self, entry: str, source: str, read: Callable[[str], list[Sheet]], run: Run
    ) -> list[Sheet]:
        """Store what `read(prefix)` writes, unless another process has done so meanwhile."""
        draft = Path(f"{self.folder}/{digest(source)}.draft")
        with self._locked(digest(source), run):
            if stored := self.stored(entry):
                return stored
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                sheets = read(f"{draft}/table")
                _finish(draft, source, sheets)
                shutil.rmtree(entry, ignore_errors=True)
                draft.rename(entry)
                self._keep_newest(entry)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        return [replace(s, parquet=f"{entry}/{Path(s.parquet).name}") for s in sheets]

    def sweep(self, sources: Collection[str]) -> None:
        """Remove the copies of files that have changed or gone, and what a killed process left.

        `sources` are known to exist, which saves opening their entries.
        """
        current = {self.entry(source, None).rpartition("-")[0] for source in sources}
        with suppress(OSError):
            for found in list(os.scandir(self.folder)):
                if found.name.endswith(".draft"):
                    lock = FileLock(found.path.removesuffix("draft") + "lock", timeout=0)
                    with suppress(Timeout), lock:
                        shutil.rmtree(found.path, ignore_errors=True)
                elif found.is_dir() and found.path.rpartition("-")[0] not in current:
                    _remove_if_stale(found.path)

    def _keep_newest(self, entry: str) -> None:
        """Remove a file's other copies, but for the last one under other settings."""
        source, version, _ = Path(entry).name.split("-")
        others = [path for path in self.folder.glob(f"{source}-*") if path != Path(entry)]
        # A second kernel may have another time zone, and the two must not evict each other.
        same_data = [path for path in others if path.name.split("-")[1] == version]
        spared = max(same_data, key=os.path.getmtime, default=None)
        for path in others:
            if path != spared:
                shutil.rmtree(path, ignore_errors=True)

    @contextmanager
    def _locked(self, name: str, run: Run) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / f"{name}.lock")
        while not lock.is_locked:
            run.cancellation.check()
            with suppress(Timeout):
                lock.acquire(timeout=0.1)
        try:
            yield
        finally:
            lock.release()


def _sheet(
    entry: str,
    title: str,
    parquet: str,
    columns: list[dict[str, str]],
    rows: int,
    notes: list[dict[str, object]],
) -> Sheet:
    return Sheet(
        title,
        f"{entry}/{os.path.basename(parquet)}",
        tuple(Column(**column) for column in columns),
        rows,
        tuple(Note(**note) for note in notes),  # type: ignore[arg-type]
    )


def _finish(draft: Path, source: str, sheets: list[Sheet]) -> None:
    for scratch in draft.glob("*.txt"):
        scratch.unlink()
    index = {
        "format": FORMAT,
        "source": source,
        "sheets": [asdict(replace(s, parquet=Path(s.parquet).name)) for s in sheets],
        "written": _written(sheets),
    }
    (draft / _INDEX).write_text(json.dumps(index))


def _remove_if_stale(entry: str) -> None:
    try:
        source = json.loads(Path(entry, _INDEX).read_bytes())["source"]
        is_current = f"-{digest(stamp(source))}-" in Path(entry).name
    except (OSError, ValueError, KeyError, TypeError):
        is_current = False
    if not is_current:
        shutil.rmtree(entry, ignore_errors=True)
