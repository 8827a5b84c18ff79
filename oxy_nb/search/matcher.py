"""Ranking entries, such as routes, tools or passages, against a question."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from oxy_nb.search.embedders import Vectors
from oxy_nb.search.entries import Entry
from oxy_nb.search.scorer import Hit, Scorer

__all__ = ["Entry", "Hit", "Matcher"]


@dataclass(frozen=True)
class Matcher:
    """For use within one run. A collection with no texts has no `scorer`."""

    scorer: Scorer | None
    embed: Callable[[str], Vectors]
    # Indexes everything again, for a model whose vectors have changed size under the same name.
    rebuild: Callable[[], Scorer | None]

    def rank(self, question: str, limit: int) -> list[Hit]:
        """The best entries, best first."""
        if (scorer := self.scorer) is None:
            return []
        vector = self.embed(question)
        if len(vector) != scorer.dimensions:
            scorer = self.rebuild()
        return scorer.rank(question, vector, limit)[0] if scorer else []

    def confusable(self) -> list[tuple[str, str, float]]:
        return self.scorer.confusable() if self.scorer else []
