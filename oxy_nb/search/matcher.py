"""Ranking entries, such as routes, tools or passages, against a question."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from oxy_nb.search.embedders import Vectors


@dataclass(frozen=True)
class Entry:
    """Something to find by its `texts`. Its `name` counts as one more."""

    key: str
    texts: Sequence[str]
    name: str = ""
    exclusions: Sequence[str] = ()


@dataclass(frozen=True)
class Hit:
    key: str
    # From 0 to 1.
    score: float
    # The entry's text that is nearest.
    text: str
    similarity: float = 0.0
    confidence: float = 0.0
    excluded_by: str | None = None


@dataclass(frozen=True)
class Matcher:
    rows: list[tuple[str, str]]
    vectors: Vectors
    embed: Callable[[str], Vectors]

    def rank(self, question: str, limit: int) -> list[Hit]:
        if not self.rows:
            return []
        similarities = self.vectors @ self.embed(question)
        hits: dict[str, Hit] = {}
        for row in np.argsort(-similarities):
            key, text = self.rows[row]
            score = float(np.clip(similarities[row], 0, 1))
            hits.setdefault(key, Hit(key, score, text, score, score))
        return list(hits.values())[:limit]

    def confusable(self) -> list[tuple[str, str, float]]:
        return []
