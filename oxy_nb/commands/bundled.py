"""Folders that ship with the package."""

from __future__ import annotations

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def bundled(folder: str) -> Path:
    """A folder of the repository, such as `examples/shop`, in a wheel or in a checkout."""
    in_wheel = _PACKAGE / "bundled" / Path(folder).name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / folder
