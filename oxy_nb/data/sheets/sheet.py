"""What reading a file gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from oxy_nb.data.schema import Column


@dataclass(frozen=True)
class Note:
    """Something that a user of the table, or of one `column`, must know."""

    text: str
    column: str | None = None
    # A `hint` shows only beside an error. With `error`, reading the column fails.
    level: Literal["hint", "warning", "error"] = "warning"


@dataclass(frozen=True)
class Sheet:
    # The name of a workbook's sheet; empty for other files.
    title: str
    parquet: str
    columns: tuple[Column, ...]
    rows: int
    notes: tuple[Note, ...] = ()


def setting(file: str, *choices: str) -> str:
    """The end of a sentence that says which setting of a file to write, and where."""
    first, *others = choices
    alternatives = "".join(f" (or `{choice}`)" for choice in others)
    return f'set `files: {{"{file}": {{{first}}}}}`{alternatives} on the database in config.yml.'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
