"""Recordings on disk: one JSON file for each question, model and prompt. None is trusted."""

from __future__ import annotations

import json
import os
import stat
from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.storage import write_atomically

MAX_RECORDING_BYTES = 4 * 2**20


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class RecordedCall(_Stored):
    name: str
    arguments: dict[str, Any] | str


class RecordedReply(_Stored):
    text: str
    calls: list[RecordedCall]
    # A hash of the calls that came before it in its turn, and of which of them failed.
    trail: str
    # A hash of every result that the model had seen.
    evidence: str
    # Hashes of the results that its calls took a literal from.
    rests_on: list[str]
    # The only day on which it holds, if it took a date from that day's.
    day: date | None


class Recording(_Stored):
    version: Literal[1] = 1
    # The file's name, so that a copy under another name answers nothing.
    key: str
    model: str
    recorded: AwareDatetime
    # Oldest first.
    replies: list[RecordedReply]


class Store:
    def __init__(self, files: ProjectFiles) -> None:
        chosen = files.defaults.recordings
        self.folder = files.path(chosen) if chosen else files.state_dir / "recordings"

    def read(self, key: str) -> Recording | None:
        path = self._path(key)
        try:
            status = path.lstat()
            if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_RECORDING_BYTES:
                return None
            recording = Recording.model_validate_json(
                path.read_bytes().removeprefix(b"\xef\xbb\xbf")
            )
        except (OSError, ValueError):
            return None
        return recording if recording.key == key else None

    def latest(self, prefix: str) -> Recording | None:
        """The newest recording whose key starts like this."""
        try:
            names = [name for name in os.listdir(self.folder) if name.startswith(prefix)]
        except OSError:
            return None
        found = filter(None, (self.read(name.removesuffix(".json")) for name in names))
        return max(found, key=lambda recording: recording.recorded, default=None)

    def write(self, recording: Recording) -> None:
        text = json.dumps(recording.model_dump(mode="json"), indent=2)
        write_atomically(self._path(recording.key), f"{text}\n")

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.json"
