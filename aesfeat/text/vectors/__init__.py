"""Comparing groups of words in any space of word vectors."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Protocol

import numpy as np
from scipy import sparse

Words = Sequence[str]
NON_ZEROS = 4


class Space(Protocol):
    def vectors(self, words: Words) -> np.ndarray:
        """One float32 row for each word, whether the space has seen it or not."""


class WordLookup:
    """The vectors of some words, looked up once: a quick space for groups of those words."""

    def __init__(self, space: Space, groups: Iterable[Words]) -> None:
        self._rows = {word: row for row, word in enumerate(dict.fromkeys(chain(*groups)))}
        self._vectors = space.vectors(list(self._rows))

    def vectors(self, words: Words) -> np.ndarray:
        return self._vectors[[self._rows[word] for word in words]]


def group_vectors(space: Space, groups: Sequence[Words]) -> np.ndarray:
    """Each group's summed word vectors, at unit length. An empty group's vector is zero."""
    words = {word: row for row, word in enumerate(dict.fromkeys(chain(*groups)))}
    columns = np.array([words[word] for word in chain(*groups)], dtype=np.int32)
    starts = np.cumsum([0, *map(len, groups)])
    ones = np.ones(len(columns), dtype=np.float32)
    counts = sparse.csr_matrix((ones, columns, starts), shape=(len(groups), len(words)))
    return unit_rows(counts @ space.vectors(list(words)))


def unit_rows(rows: Any) -> Any:
    """Each row at length 1, or 0 if it has none. A sparse matrix is scaled in place."""
    if sparse.issparse(rows):
        row_of_cell = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
        rows.data /= np.sqrt(np.bincount(row_of_cell, rows.data**2))[row_of_cell]
        return rows
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows / np.where(lengths > 1e-6, lengths, np.inf).astype(rows.dtype)


def index_vectors(words: Words, dimensions: int, seed: int) -> sparse.csr_matrix:
    """Random unit vectors with two positive and two negative cells, set by the word and seed."""
    hashes = b"".join(
        hashlib.sha256(f"{seed} {word}".encode(errors="replace")).digest()[: 4 * NON_ZEROS]
        for word in words
    )
    # One cell in each quarter of the vector, so that a word's cells never fall together.
    quarter = dimensions // NON_ZEROS
    draws = np.frombuffer(hashes, dtype="<u4").reshape(-1, NON_ZEROS).astype(np.int64)
    cells = draws % quarter + quarter * np.arange(NON_ZEROS)
    signs = np.where((draws // quarter).argsort(axis=1, kind="stable") % 2, 0.5, -0.5)
    starts = NON_ZEROS * np.arange(len(words) + 1)
    return sparse.csr_matrix(
        (signs.astype(np.float32).ravel(), cells.ravel(), starts), shape=(len(words), dimensions)
    )
