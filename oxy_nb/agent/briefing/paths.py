"""Ways from one table to another, along their links."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise

from oxy_nb.agent.briefing.joins import Link

MAX_HOPS = 4
MAX_PATHS = 50

Path = tuple[Link, ...]


def shortest_paths(links: Sequence[Link], start: Collection[str], goal: str) -> list[Path]:
    """Every shortest way from any of the `start` tables, or none. The straightest come first."""
    seen = set(start)
    reached: list[tuple[str, Path]] = [(table, ()) for table in start]
    for _ in range(MAX_HOPS):
        reached = [
            (other, (*path, link))
            for table, path in reached
            for link in links
            if table in (link.table, link.parent)
            and (other := link.parent if link.table == table else link.table) not in seen
        ]
        if found := [path for table, path in reached if table == goal]:
            return sorted(found, key=_siblings)
        seen.update(table for table, _ in reached)
        del reached[MAX_PATHS:]
    return []


def only_path(links: Sequence[Link], start: Collection[str], goal: str) -> Path | None:
    paths = shortest_paths(links, start, goal)
    return paths[0] if len(paths) == 1 else None


def _siblings(path: Path) -> int:
    """Two tables that only share a parent pair rows that have little to do with each other."""
    return sum(one.parent == other.parent for one, other in pairwise(path))
