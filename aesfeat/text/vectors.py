"""Comparing groups of words in any space of word vectors, such as the encoder's."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.loaded import ENCODERS_KEPT

Words = Sequence[str]
NON_ZEROS = 4

HALF_WEIGHT_FREQUENCY = 1e-3
"""A word that makes up this share of English counts half as much as a rare one."""
VECTORS_KEPT = 30_000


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


class EncoderSpace:
    """A word's centred token embeddings, summed, at a length that falls with its frequency."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.embeddings = encoder.word_vectors
        self.centre = self.embeddings.mean(0)
        self._vector = lru_cache(VECTORS_KEPT)(self._new_vector)

    def vectors(self, words: Words) -> np.ndarray:
        rows = [self._vector(word) for word in words]
        return np.array(rows, dtype=np.float32).reshape(len(words), len(self.centre))

    def _new_vector(self, word: str) -> np.ndarray:
        from wordfreq import word_frequency

        # With the space before it, byte-level tokenizers see the word as it stands in a sentence.
        ids = self.encoder.token_ids(" " + word.encode(errors="replace").decode())
        total = (self.embeddings[ids] - self.centre).sum(0, keepdims=True)
        weight = HALF_WEIGHT_FREQUENCY / (HALF_WEIGHT_FREQUENCY + word_frequency(word, "en"))
        return unit_rows(total)[0] * weight


def encoder_space(encoder: Encoder) -> EncoderSpace:
    return _space(encoder, encoder.fingerprint)


_space = lru_cache(ENCODERS_KEPT)(lambda encoder, fingerprint: EncoderSpace(encoder))
