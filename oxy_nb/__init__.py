"""Data agents inside Jupyter: `%load_ext oxy_nb`, or `oxy_nb.Project()`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oxy_nb.errors import NoRoute, OxyError

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from oxy_nb.project import Project
    from oxy_nb.results import Answer, Decision, Step

__version__ = "0.1.0"
__all__ = ["Answer", "Decision", "NoRoute", "OxyError", "Project", "Step"]

# Imported on first use, so that `%load_ext` and `--help` do not pay for them.
_LAZY = {"Project": "project", "Answer": "results", "Decision": "results", "Step": "results"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'oxy_nb' has no attribute {name!r}")
    return getattr(import_module(f"oxy_nb.{_LAZY[name]}"), name)


def load_ipython_extension(shell: InteractiveShell) -> None:
    import_module("oxy_nb.notebook").load(shell)
