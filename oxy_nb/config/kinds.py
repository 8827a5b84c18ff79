"""What a file is, by its suffix."""

from __future__ import annotations

from typing import Literal

Kind = Literal["agent", "query", "workflow", "semantic model", "test", "view", "topic", "app"]

SUFFIXES: dict[str, Kind] = {
    ".agent.yml": "agent",
    ".sql": "query",
    ".workflow.yml": "workflow",
    ".procedure.yml": "workflow",
    ".automation.yml": "workflow",
    ".sem.yml": "semantic model",
    ".schema.yml": "semantic model",
    ".test.yml": "test",
    ".view.yml": "view",
    ".topic.yml": "topic",
    ".app.yml": "app",
    ".aw.yml": "app",
    ".agentic.yml": "app",
}
UNSUPPORTED: frozenset[Kind] = frozenset({"view", "topic", "app"})


def kind_of(path: str) -> Kind | None:
    lowered = path.lower()
    return next((kind for suffix, kind in SUFFIXES.items() if lowered.endswith(suffix)), None)
