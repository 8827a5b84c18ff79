"""Every error that oxy-nb raises on purpose."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oxy_nb.results import Answer, Decision


def located(message: str, path: str | None, line: int | None = None) -> str:
    """Put the file and line, where there are any, in front of a message."""
    if path is None:
        return message
    return f"{path}:{line}: {message}" if line else f"{path}: {message}"


class OxyError(Exception):
    """The root error. Its message says what went wrong, where, and what to do."""

    def __init__(self, message: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.line = line
        # The steps, table and task outputs that a failed run had produced.
        self.partial: Answer | None = None

    def __str__(self) -> str:
        return located(self.message, self.path, self.line)


class ProjectError(OxyError):
    """A project file or an argument is wrong, and a person must fix it."""


class Unsupported(ProjectError):
    """The run needs a part of Oxy that oxy-nb lacks."""


class DataError(OxyError):
    """A database cannot be reached or a data file cannot be read; other SQL would not help."""


class QueryError(OxyError):
    """A query failed, and a model may try another."""


class UnsafeQuery(QueryError):
    """The guard refused a statement."""


class ModelError(OxyError):
    """A model could not be reached, or gave no usable reply."""


class ToolError(OxyError):
    """A tool failed, and the model is told why."""


class Cancelled(OxyError):
    """The run was stopped."""

    def __init__(self, message: str = "Stopped.") -> None:
        super().__init__(message)


class NoRoute(OxyError):
    """The router abstained. `decision` holds the candidates to choose from."""

    def __init__(self, decision: Decision) -> None:
        nearest = ", ".join(candidate.route for candidate in decision.candidates[:3])
        super().__init__(
            f"No route fits this question. {decision.reason} "
            + (f"The nearest are {nearest}. " if nearest else "")
            + "Choose one with `route`, or give the router a `route_fallback`."
        )
        self.decision = decision
