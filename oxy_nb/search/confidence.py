"""How far to trust the best entry.

These are logistic regressions of whether it was the right one, over projects of 1 to 150 routes
and questions that often fit none; benchmarks/routing_calibration.py fits them. They are shifted so
that 0.5, the default threshold, accepts only questions that are right nine times in ten.
"""

from __future__ import annotations

import math
from typing import NamedTuple


class Evidence(NamedTuple):
    score: float
    # The lead over the second entry.
    margin: float
    # Similarity in meaning to the entry's nearest text and to its centre, and in spelling.
    nearest: float
    centre: float
    spelling: float
    # How much of the score was learnt from examples, as opposed to read from descriptions.
    learnt: float
    entries: int

    def features(self) -> list[float]:
        root_margin = math.sqrt(self.margin)
        plain = [self.score, root_margin, self.nearest, self.centre, self.spelling]
        plain += [math.log(min(self.entries, MOST_ENTRIES)), 1 / self.entries, 1]
        return [share * value for share in (self.learnt, 1 - self.learnt) for value in plain]


MOST_ENTRIES = 150
WEIGHTS = [
    *[-4.76, 10.09, -0.5, 5.07, 3.09, -0.11, -0.4, -4.99],
    *[-4.28, 9.27, 3.14, 3.92, 1.67, -0.29, -0.58, -3.67],
]


def confidence(evidence: Evidence) -> float:
    odds = sum(w * x for w, x in zip(WEIGHTS, evidence.features(), strict=True))
    # The data hold no twin routes, between which even a word-for-word match cannot choose.
    return min(1 / (1 + math.exp(-odds)), 0.25 + 10 * evidence.margin)
