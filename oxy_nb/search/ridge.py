"""Kernel ridge regression of each entry against the rest: it learns what tells them apart.

A fit is cubic in its texts. So a large collection is cut into groups of similar entries, and each
group is fitted against only the other texts that are nearest to it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oxy_nb.cancellation import Cancellation
from oxy_nb.search.embedders import Vectors
from oxy_nb.search.spelling import Spelling

Indices = NDArray[np.intp]

SHARPNESS = 3.0
SPELLING_SHARE = 0.2
REGULARISATION = 0.1
MAX_WHOLE_FIT = 2400
GROUP_FIT = 1000


@dataclass(frozen=True)
class Ridge:
    # For each group, the rows that it was fitted on.
    supports: Indices
    # For each entry, its group, and its weight for each of that group's rows.
    groups: Indices
    coefficients: Vectors

    @classmethod
    def fit(
        cls,
        rows: Indices,
        owners: Indices,
        vectors: Vectors,
        centres: Vectors,
        spelling: Spelling,
        cancellation: Cancellation,
    ) -> Ridge:
        """Fit on `rows`, where `owners` gives the entry of every row."""
        size = len(rows) if len(rows) <= MAX_WHOLE_FIT else GROUP_FIT
        counts = np.bincount(owners[rows], minlength=len(centres))
        everything = np.arange(len(centres))
        most = size if size == len(rows) else size // 2
        groups = np.zeros(len(centres), np.intp)
        coefficients = np.zeros((len(centres), size), np.float32)
        supports, sparse = [], spelling.matrix(len(vectors))
        for number, members in enumerate(_grouped(everything, centres, counts, most)):
            cancellation.check()
            nearness = (vectors @ centres[members].T).max(axis=1)[rows]
            nearness += 2 * np.isin(owners[rows], members)
            support = rows[np.argsort(-nearness, kind="stable")[:size]]
            spelt = (sparse[support] @ sparse[support].T).toarray()
            gram = _kernel(vectors[support] @ vectors[support].T, spelt)
            gram[np.diag_indices(size)] += REGULARISATION
            targets = (owners[support, None] == members).astype(np.float32)
            groups[members], coefficients[members] = number, np.linalg.solve(gram, targets).T
            supports.append(support)
        return cls(np.array(supports), groups, coefficients)

    def scores(self, entries: Indices, meaning: Vectors, spelling: Vectors) -> Vectors:
        """Near 1 for a question that belongs to an entry, given its similarity to every row."""
        kernel = _kernel(meaning, spelling)[self.supports][self.groups[entries]]
        scores: Vectors = np.einsum("ij,ij->i", self.coefficients[entries], kernel)
        return scores


def _kernel(meaning: Vectors, spelling: Vectors) -> Vectors:
    kernel: Vectors = (1 - SPELLING_SHARE) * np.exp(SHARPNESS * (meaning - 1))
    kernel += SPELLING_SHARE * spelling
    return kernel


def _grouped(entries: Indices, centres: Vectors, counts: Indices, most: int) -> Iterator[Indices]:
    """Halve the entries along the direction in which they differ most, until groups are small."""
    if len(entries) == 1 or counts[entries].sum() <= most:
        yield entries
        return
    centred = centres[entries] - centres[entries].mean(axis=0)
    direction = centred[0]
    for _ in range(10):
        direction = centred.T @ (centred @ direction)
        direction /= np.linalg.norm(direction) or 1
    for half in np.array_split(entries[np.argsort(centred @ direction, kind="stable")], 2):
        yield from _grouped(half, centres, counts, most)
