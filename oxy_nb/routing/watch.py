"""Knowing cheaply whether any of the files and folders behind a router has changed."""

from __future__ import annotations

import glob
import posixpath
import time

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.storage import Stamp, stamp

# A second edit within one tick of the file system's clock would leave the same stamp.
SETTLING_NANOSECONDS = 20_000_000


class Watch:
    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._stamps: dict[str, Stamp | None] = {}
        self._settled = True

    def file(self, path: str) -> None:
        """Call this before reading, so that an edit made in between is not missed."""
        location = f"{self._files.root}/{path}"
        current = self._stamps.setdefault(location, stamp(location))
        if current and abs(time.time_ns() - current[0]) < SETTLING_NANOSECONDS:
            self._settled = False

    def glob(self, pattern: str) -> list[str]:
        """The matching files. Each folder in which one could appear is watched."""
        parts = self._files.relative(pattern).split("/")
        self.file(".")
        for depth in range(1, len(parts) + (parts[-1] == "**")):
            folders = posixpath.join(*parts[:depth], "")
            self.file(folders)
            for folder in glob.glob(folders, root_dir=self._files.root, recursive=True):
                self.file(folder)
        return self._files.glob(pattern)

    def unchanged(self) -> bool:
        return self._settled and list(map(stamp, self._stamps)) == list(self._stamps.values())
