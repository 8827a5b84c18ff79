"""All that is worked out from a collection's vectors, so that a question is scored in memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oxy_nb.cancellation import Cancellation
from oxy_nb.search.confidence import Evidence, confidence
from oxy_nb.search.embedders import Vectors, unit
from oxy_nb.search.entries import Entry, Row
from oxy_nb.search.ridge import Ridge
from oxy_nb.search.spelling import Spelling

# What each kind of row adds to its entry's centre.
CENTRE_WEIGHTS = {"example": 1.0, "text": 1.0, "request": 1.0, "name": 0.4}
# The direct score: similarity to the centre, to the nearest text and word, and in spelling.
DIRECT_WEIGHTS = np.array([0.36, 0.16, 0.23, 0.25], np.float32)
# The regression's share of the score of an entry that has examples. It harms the others.
LEARNT_SHARE = 0.9
# Only the entries with the best direct scores are worth the regression.
SHORTLIST = 24
# What an unrelated entry scores, which stands in for the second where there is none.
UNRELATED_SCORE = 0.05
MAX_UNRELATED_SIMILARITY = 0.9
MIN_EXCLUSION_SIMILARITY = 0.35
EXCLUDED_SHARE = 0.2
CONFUSABLE_SIMILARITY = 0.8
MAX_CONFUSABLE = 50
NEARLY = 0.15


@dataclass(frozen=True)
class Hit:
    key: str
    # From 0 to 1.
    score: float
    # The entry's text that is nearest in meaning, any that are nearly as near, and how near.
    texts: list[str]
    similarity: float
    # For the best hit, how far to trust that it is the right one.
    confidence: float
    # The entry's exclusion that is nearer than any of its texts.
    excluded_by: str | None

    @property
    def text(self) -> str:
        return self.texts[0]


def fit(rows: Sequence[Row], vectors: Vectors, cancellation: Cancellation) -> dict[str, Any]:
    """The arrays from which a `Scorer` is made. Any vectors past the rows' are of anchors."""
    common = _common(vectors[len(rows) :])
    vectors = unit(vectors[: len(rows)] - common)
    owners = np.unique([row.entry for row in rows], return_inverse=True)[1]
    weights = np.array([CENTRE_WEIGHTS.get(row.role, 0) for row in rows], np.float32)
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    centres = unit(np.add.reduceat(vectors * weights[:, None], starts))
    spelling = Spelling.of(["" if row.role == "word" else row.text for row in rows])
    arrays = {"vectors": vectors, "centres": centres, "common": common, **vars(spelling)}
    if any(row.role == "example" for row in rows):
        taught = np.flatnonzero([row.role in ("example", "text", "name") for row in rows])
        arrays |= vars(Ridge.fit(taught, owners, vectors, centres, spelling, cancellation))
    return arrays


def _common(anchors: Vectors) -> Vectors:
    """The part that a model puts in every vector, beyond what the default model does.

    Some models score unrelated texts 0.7. Without that part, one threshold suits them all.
    """
    common = np.zeros(anchors.shape[1], np.float32)
    if len(anchors):
        alike = float((anchors @ anchors.T)[np.triu_indices(len(anchors), 1)].mean())
        if UNRELATED_SCORE < alike < MAX_UNRELATED_SIMILARITY:
            # The anchors' mean is the common part, and some noise of their own.
            mean = anchors.mean(axis=0)
            common += mean * (alike - UNRELATED_SCORE) / float(mean @ mean)
    return common


def _only(counted: Any) -> Vectors:
    """Added to similarities, this hides the rows that do not count from a maximum."""
    return np.where(counted, 0, -4).astype(np.float32)


class Scorer:
    def __init__(
        self, entries: Sequence[Entry], rows: Sequence[Row], arrays: Mapping[str, Any]
    ) -> None:
        self._rows = rows
        self._vectors, self._centres = arrays["vectors"], arrays["centres"]
        self._common = arrays["common"]
        self._spelling = Spelling(*(arrays[name] for name in Spelling.__dataclass_fields__))
        self._ridge = None
        if "coefficients" in arrays:
            self._ridge = Ridge(*(arrays[name] for name in Ridge.__dataclass_fields__))
        owners = np.array([row.entry for row in rows])
        self._starts = np.flatnonzero(np.diff(owners, prepend=-1))
        self._bounds = [*self._starts.tolist(), len(rows)]
        self._keys = [entries[index].key for index in owners[self._starts]]
        roles = np.array([row.role for row in rows])
        self._for = _only((roles != "exclusion") & (roles != "word"))
        self._shown = self._for - (roles == "name")
        self._words = _only(roles == "word")
        self._against = _only(roles == "exclusion")
        taught = np.maximum.reduceat(roles == "example", self._starts)
        self._learnt = LEARNT_SHARE * taught

    @property
    def dimensions(self) -> int:
        return int(self._vectors.shape[1])

    def rank(self, question: str, vector: Vectors, limit: int) -> tuple[list[Hit], Evidence]:
        vector = unit(vector - self._common)
        meaning, centre = self._vectors @ vector, self._centres @ vector
        spelling = self._spelling.similarities(question, len(meaning))
        nearest, spelt = self._best(meaning + self._for), self._best(spelling + self._for)
        word = self._best(meaning + self._words)
        direct = DIRECT_WEIGHTS @ [centre, nearest, np.where(word < -1, centre, word), spelt]
        shortlist = np.argsort(-direct, kind="stable")[: max(limit, SHORTLIST)]
        scores = direct[shortlist]
        if self._ridge:
            learnt = self._ridge.scores(shortlist, meaning, spelling)
            scores += self._learnt[shortlist] * (learnt - scores)
        against = meaning + self._against
        excluded = self._best(against) >= np.maximum(nearest, MIN_EXCLUSION_SIMILARITY)
        scores = np.where(excluded[shortlist], np.minimum(scores * EXCLUDED_SHARE, scores), scores)
        order = np.argsort(-scores, kind="stable")
        ranked, scores = shortlist[order].tolist(), scores[order].tolist()
        best, margin = ranked[0], max(scores[0] - max([*scores[1:2], UNRELATED_SCORE]), 0)
        similarities = float(nearest[best]), float(centre[best]), float(spelt[best])
        evidence = Evidence(scores[0], margin, *similarities, self._learnt[best], len(self._keys))
        shown = meaning + self._shown
        hits = [
            Hit(
                self._keys[entry],
                min(max(score, 0.0), 1.0),
                self._sources(entry, shown),
                float(nearest[entry]),
                confidence(evidence) if entry == best and not excluded[entry] else 0.0,
                self._sources(entry, against)[0] if excluded[entry] else None,
            )
            for entry, score in zip(ranked[:limit], scores, strict=False)
        ]
        return hits, evidence

    def confusable(self) -> list[tuple[str, str, float]]:
        """Pairs of entries with a text each that are much alike, the most alike first."""
        own = _only([row.role in ("example", "text") for row in self._rows])
        pairs = []
        for entry, key in enumerate(self._keys[:-1]):
            start, end = self._bounds[entry : entry + 2]
            alike = self._vectors[start:end] @ self._vectors[end:].T + own[start:end, None]
            later = np.maximum.reduceat(alike.max(0) + own[end:], self._starts[entry + 1 :] - end)
            for other in np.flatnonzero(later >= CONFUSABLE_SIMILARITY):
                pairs.append((key, self._keys[entry + 1 + other], min(float(later[other]), 1.0)))
        return sorted(pairs, key=lambda pair: -pair[2])[:MAX_CONFUSABLE]

    def _best(self, similarities: Vectors) -> Vectors:
        """The highest of each entry's rows."""
        return np.maximum.reduceat(similarities, self._starts)

    def _sources(self, entry: int, similarities: Vectors) -> list[str]:
        start, end = self._bounds[entry : entry + 2]
        near = sorted(zip((-similarities[start:end]).tolist(), range(start, end), strict=True))
        return [self._rows[row].source for far, row in near[:3] if far < near[0][0] + NEARLY]
