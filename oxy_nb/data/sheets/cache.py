"""The clean copies of a folder's files, shared between processes.

An entry is a folder named `FILE-STAMP-SETTINGS`, three hashes. It is written under another name
and then renamed, so it is whole or absent.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from oxy_nb.config.storage import stamp
from oxy_nb.data.schema import Column
from oxy_nb.data.sheets.sheet import Note, Sheet
from oxy_nb.run import Run

# Raise this whenever a file would be read differently; other versions' entries are then rebuilt.
FORMAT = 1
# Copies made under settings that nobody has used for this long are removed.
UNUSED_SECONDS = 7 * 24 * 3600
_INDEX = "entry.json"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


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
            sizes = [os.path.getsize(sheet.parquet) for sheet in sheets]
            return sheets if sizes == index["sizes"] else None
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
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        return [replace(s, parquet=f"{entry}/{Path(s.parquet).name}") for s in sheets]

    def sweep(self, current: set[str]) -> None:
        """Remove the copies of files that have changed or gone, and what a killed process left."""
        with suppress(OSError):
            for found in list(os.scandir(self.folder)):
                if found.name.endswith(".draft"):
                    lock = FileLock(found.path.removesuffix("draft") + "lock", timeout=0)
                    with suppress(Timeout), lock:
                        shutil.rmtree(found.path, ignore_errors=True)
                elif found.path not in current and found.is_dir() and _is_stale(found):
                    shutil.rmtree(found.path, ignore_errors=True)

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
        "sizes": [os.path.getsize(sheet.parquet) for sheet in sheets],
    }
    (draft / _INDEX).write_text(json.dumps(index))


def _is_stale(entry: os.DirEntry[str]) -> bool:
    try:
        source = json.loads(Path(entry.path, _INDEX).read_bytes())["source"]
    except (OSError, ValueError, KeyError, TypeError):
        return True
    is_old = time.time() - entry.stat().st_mtime > UNUSED_SECONDS
    return is_old or entry.name.split("-")[1:2] != [digest(stamp(source))]
