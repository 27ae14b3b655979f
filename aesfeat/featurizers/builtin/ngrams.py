"""Lemma n-grams chosen by information gain (Persing & Ng 2014, feature type 2)."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Literal

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.special import xlogy

from aesfeat.featurizers.base import WORDING, Batch, Featurizer
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.grams import GramCounts, GramIndex, Symbols
from aesfeat.text.lexicon import WORDS_KEPT
from aesfeat.text.vectors import unit_rows


class Ngrams(Featurizer):
    """How often the essay uses the words and short phrases that best tell the ratings apart."""

    name = "ngrams"
    writing_aspect = WORDING
    learns_from = "ratings"
    per_prompt = True
    reads_prompt = False
    block_weight = 0.3
    paper = {"weighting": "presence"}

    class Settings(BaseSettings):
        size: int = Field(10_000, ge=1)
        """How many different words and phrases to count, one in each column."""
        longest: int = Field(3, ge=1, le=8)
        """The most words in a phrase, up to 8. A punctuation mark counts as a word."""
        weighting: Literal["log", "presence", "count"] = "log"
        """How repeated uses of a phrase count: with `count` each adds as much as the first, with
        `log` each adds less, and with `presence` they add nothing."""

    def fit(self, batch: Batch) -> State:
        texts = [analysis.lemmas for analysis in batch.analyses]
        counted = GramCounts.of(_symbols(texts), 1, self.settings.longest)
        classes = np.unique(batch.corpus.human, return_inverse=True)[1]
        # Rounded, so that ties go to the commoner n-gram and not to a rounding error.
        gain = information_gain(counted.presence, classes).round(12)
        best = np.lexsort((-counted.text_counts, -gain))[: self.settings.size]
        lemmas = list(chain.from_iterable((*text, "") for text in texts))
        return {"ngrams": [" ".join(lemmas[span]) for span in counted.spans(best)]}

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return state["ngrams"]

    def measure(self, batch: Batch, state: State) -> sparse.csr_matrix:
        index = batch.fitted[self.name].derive(_index)
        counts = index.count(_symbols([analysis.lemmas for analysis in batch.analyses]))
        if self.settings.weighting == "presence":
            counts.data[:] = 1
        elif self.settings.weighting == "log":
            counts.data = 1 + np.log(counts.data)
        return unit_rows(counts)


def information_gain(presence: sparse.csr_matrix, classes: np.ndarray) -> np.ndarray:
    """For each row, the mutual information in nats of its presence in an essay and the class."""
    essays = len(classes)
    members = sparse.csr_matrix((np.ones(essays), (np.arange(essays), classes)))
    joint = presence @ members
    sizes, holders = np.bincount(classes), np.diff(presence.indptr)
    x_log_x = xlogy(np.arange(essays + 1), np.arange(essays + 1))
    # A class that never holds the n-gram adds nothing, so only stored cells are visited.
    held, size = joint.data.astype(int), sizes[joint.indices]
    joint.data = x_log_x[held] + x_log_x[size - held] - x_log_x[size]
    within = np.asarray(joint.sum(axis=1)).ravel()
    return (within + x_log_x[essays] - x_log_x[holders] - x_log_x[essays - holders]) / essays


def _index(state: State) -> GramIndex:
    return GramIndex(_symbols([ngram.split(" ") for ngram in state["ngrams"]]))


def _symbols(texts: Sequence[Sequence[str]]) -> Symbols:
    numbers = chain.from_iterable(chain(map(_number, text), (0,)) for text in texts)
    return Symbols.of(np.fromiter(numbers, dtype=np.uint64), list(map(len, texts)))


@lru_cache(WORDS_KEPT)
def _number(lemma: str) -> int:
    """The same in every process, unlike `hash`, and never zero."""
    return int.from_bytes(hashlib.blake2b(lemma.encode(), digest_size=8).digest()) | 1
