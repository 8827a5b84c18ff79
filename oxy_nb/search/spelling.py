"""How alike texts are in spelling: the cosine of TF-IDF over runs of three to five characters."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

SHORTEST, LONGEST = 3, 5
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Spelling:
    # The hash of every run, sorted, and its weight.
    grams: NDArray[np.uint64]
    idf: NDArray[np.float32]
    # Run `i` occurs in the texts `rows[starts[i]:starts[i + 1]]`, with these `weights`.
    starts: NDArray[np.int64]
    rows: NDArray[np.int32]
    weights: NDArray[np.float32]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Spelling:
        each = [_grams(text) for text in texts]
        found = np.concatenate(each)
        order = np.argsort(found, kind="stable")
        rows = np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, each)))[order]
        grams, starts, counts = np.unique(found[order], return_index=True, return_counts=True)
        idf = _idf(counts, len(texts))
        weights = np.repeat(idf, counts)
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return cls(grams, idf, np.append(starts, len(found)), rows, weights)

    def similarities(self, question: str, count: int) -> NDArray[np.float32]:
        """The question against each of the `count` texts."""
        grams = _grams(question)
        places = np.searchsorted(self.grams, grams)
        inside = places < len(self.grams)
        places = places[inside][self.grams[places[inside]] == grams[inside]]
        if not len(places):
            return np.zeros(count, np.float32)
        idf, starts = self.idf[places], self.starts[places]
        # What no text holds still counts towards the question's length.
        length = np.sqrt(idf @ idf + (len(grams) - len(places)) * _idf(0, count) ** 2)
        sizes = self.starts[places + 1] - starts
        ends = np.cumsum(sizes)
        postings = np.arange(ends[-1]) + np.repeat(starts - ends + sizes, sizes)
        products = self.weights[postings] * np.repeat(idf / length, sizes)
        return np.bincount(self.rows[postings], products, count).astype(np.float32)

    def matrix(self, count: int) -> Any:
        """The texts as sparse unit rows."""
        from scipy.sparse import csc_array

        shape = count, len(self.grams)
        return csc_array((self.weights, self.rows, self.starts), shape).tocsr()


def _idf(occurrences: Any, count: int) -> Any:
    return (np.log((1 + count) / (1 + occurrences)) + 1).astype(np.float32)


def _grams(text: str) -> NDArray[np.uint64]:
    plain = f" {' '.join(_WORD.findall(text.casefold()))} "
    codes = np.frombuffer(plain.encode("utf-32-le"), np.uint32).astype(np.uint64)
    hashes, found = codes, []
    for size in range(2, LONGEST + 1):
        hashes = hashes[:-1] * _MULTIPLIER + codes[size - 1 :]
        if size >= SHORTEST:
            found.append(hashes)
    ordered = np.sort(np.concatenate(found))
    # np.unique would import numpy.ma, which takes longer than many decisions.
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
