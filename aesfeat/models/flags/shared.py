"""Passages that essays of one batch share: the only flag that depends on the other essays."""

import math
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus
from aesfeat.models.scores import Flag
from aesfeat.text.repeats import plain_letters

RUN = 8
# Classmates who quote one reading seldom share this many runs, unless more of them do.
LONG_PASSAGE, MOST_HOLDERS = 60, 4
NEARLY_ALL, FEWEST_RUNS = 0.8, 8
MOST_NAMED = 3
MOST_CHARACTERS = 30_000_000
"""A larger batch is searched by a sample of its runs, which bounds memory."""
_WORD = re.compile(r"\w+")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def shared_passages(corpus: Corpus) -> dict[str, Flag]:
    """By ID, for both essays of each pair: the text cannot tell who copied."""
    given = [text for prompt in corpus.prompts.values() for text in (prompt.text, prompt.source)]
    quoted = np.unique(np.concatenate([_runs(text) for text in ("", *given)]))
    # Ties go by ID, so that the order of the rows does not matter.
    essays = sorted(corpus, key=lambda essay: (len(essay.text), essay.id))
    if len(essays) < 2:
        return {}

    @lru_cache(1024)
    def own_runs(row: int) -> np.ndarray:
        runs = _runs(essays[row].text)
        return runs[np.searchsorted(quoted, runs) == np.searchsorted(quoted, runs, "right")]

    one_in = 1 + sum(len(essay.text) for essay in essays) // MOST_CHARACTERS
    sampled = [runs[(runs >> 32) % one_in == 0] for runs in map(own_runs, range(len(essays)))]
    found: dict[int, list[tuple[int, int, str]]] = {}
    for longer, shorter, rare in _candidates(sampled, one_in):
        limit = max(math.ceil(NEARLY_ALL * len(own_runs(shorter))), FEWEST_RUNS)
        limit = min(limit, LONG_PASSAGE) if rare >= LONG_PASSAGE else limit
        count = len(np.intersect1d(own_runs(longer), own_runs(shorter), assume_unique=True))
        if count >= limit:
            for row, other in ((longer, shorter), (shorter, longer)):
                found.setdefault(row, []).append((-count, limit, essays[other].id))
    flags = {}
    for row, pairs in found.items():
        counts, limits, others = zip(*sorted(pairs)[:MOST_NAMED], strict=True)
        flags[essays[row].id] = Flag("shared-passage", -float(counts[0]), float(limits[0]), others)
    return flags


def _runs(text: str) -> np.ndarray:
    """The distinct hashes of every `RUN` words in a row, whatever their case and punctuation."""
    words = _WORD.findall(plain_letters(text))
    codes = np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint64, len(words))
    runs = np.zeros(max(len(words) - RUN + 1, 0), dtype=np.uint64)
    for offset in range(RUN):
        runs = (runs + codes[offset : offset + len(runs)]) * _MIXER
    return np.unique(runs)


def _candidates(runs: list[np.ndarray], one_in: int) -> Iterator[tuple[int, int, int]]:
    """Pairs worth comparing, with about how many runs they share that few others hold.

    `runs` has the shortest essay first. A common run pairs its holders with the shortest alone,
    so the work stays linear, and an essay that many have copied is still found.
    """
    sizes = np.array([len(own) for own in runs])
    every = np.concatenate(runs)
    order = np.argsort(every, kind="stable")
    every, holder = every[order], np.repeat(np.arange(len(runs), dtype=np.int32), sizes)[order]
    later = np.flatnonzero(every[1:] == every[:-1]) + 1
    first = np.searchsorted(every, every[later])
    is_rare = np.searchsorted(every, every[later], "right") - first <= MOST_HOLDERS

    def tally(longer: np.ndarray, shorter: np.ndarray) -> sparse.csr_matrix:
        cells = np.ones(len(longer), np.int32), (holder[longer], holder[shorter])
        return sparse.csr_matrix(cells, shape=(len(runs), len(runs)))

    apart = {gap: later[is_rare & (later - first >= gap)] for gap in range(1, MOST_HOLDERS)}
    rare = one_in * tally(*np.hstack([(places, places - gap) for gap, places in apart.items()]))
    votes = (rare + one_in * tally(later[~is_rare], first[~is_rare])).tocoo()
    # Generous, since the votes for a passage that both quote go to a still shorter essay.
    likely = votes.data >= np.minimum(one_in * sizes[votes.col] / 5, LONG_PASSAGE)
    for longer, shorter in zip(votes.row[likely].tolist(), votes.col[likely].tolist(), strict=True):
        yield longer, shorter, rare[longer, shorter]
