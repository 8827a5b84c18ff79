"""Reading and writing whole files."""

from __future__ import annotations

import os
import uuid
from pathlib import Path

from oxy_nb.errors import ProjectError

MAX_FILE_BYTES = 20 * 2**20
_ENCODINGS = ["utf-8", "windows-1252"]

Stamp = tuple[int, int, int, int]


def stamp(path: str | Path) -> Stamp | None:
    """A value that changes when the file does; `None` if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def user_cache() -> Path:
    """Where we keep what belongs to no project's folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("OXY_NB_CACHE") or user_cache_path("oxy-nb"))


def decode(data: bytes) -> str:
    """Text in UTF-8, UTF-16 with a byte order mark, or Windows-1252."""
    from bs4 import UnicodeDammit

    # The library logs a warning for empty text.
    return (data and UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup) or ""


def read_text(path: Path, shown_as: str) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            limit = MAX_FILE_BYTES // 2**20
            raise ProjectError(f"A project file may hold at most {limit} MB. Split it.", shown_as)
        return decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
    except FileNotFoundError:
        message = "There is no such file. Paths are relative to the folder that holds config.yml."
        raise ProjectError(message, shown_as) from None
    except OSError as error:
        raise ProjectError(f"This file cannot be read: {error.strerror}.", shown_as) from None


def write_atomically(path: Path, content: str | bytes, *, overwrite: bool = True) -> None:
    """Leave the old file or the whole new one, even if the process is killed.

    Raises `FileExistsError` for an existing file unless `overwrite` is set.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            os.replace(draft, path)
        else:
            os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)
