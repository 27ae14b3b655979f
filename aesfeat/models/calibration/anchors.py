"""Picking the essays that are most worth rating."""

import numpy as np

from aesfeat.models.base import Examples
from aesfeat.models.calibration.coordinates import coordinates
from aesfeat.models.calibration.samples import standardised

CANDIDATES = 3
"""The essays of a band that compete for its place. With more, odd essays win: intervals widen, and
the essays that are left become easier to score than the batch."""
NOISE = 0.3
"""The variance of a rating that features do not explain, as a share of the whole."""


def pick_anchors(examples: Examples, raw: np.ndarray | None, count: int, seed: int) -> np.ndarray:
    """The rows of `count` of one prompt's essays, in order; all rows if it has no more.

    The essays are cut into `count` equal bands by raw score, or by length without a model, so that
    the picks' ratings have about the batch's mean and spread. Of a few drawn from each band, the
    one that says most about the other essays is picked. Ratings are never read.
    """
    if count >= len(examples):
        return np.arange(len(examples))
    texts = [" ".join(text.casefold().split()) for text in examples.corpus.texts]
    quality = np.log1p([len(text) for text in texts]) if raw is None else raw
    points = np.column_stack([standardised(quality), coordinates(examples.blocks, len(examples))])
    batch = points.T @ points / len(points)
    doubt = np.eye(points.shape[1])
    # Ties go by ID, so that the order of the rows does not matter.
    bands = np.array_split(np.lexsort((np.array(examples.corpus.ids), quality)), count)
    random = np.random.default_rng(seed)
    picked: list[int] = []
    seen: set[str] = set()
    for band in random.permutation(count):
        shuffled = random.permutation(bands[band]).tolist()
        rows = ([row for row in shuffled if texts[row] not in seen] or shuffled)[:CANDIDATES]
        # Greedy I-optimal design: the rating that most lowers a linear model's mean variance.
        shifts = points[rows] @ doubt
        variances = np.sum(shifts * points[rows], axis=1) + NOISE
        best = int(np.argmax(np.sum(shifts @ batch * shifts, axis=1) / variances))
        doubt -= np.outer(shifts[best], shifts[best]) / variances[best]
        picked.append(rows[best])
        seen.add(texts[rows[best]])
    return np.sort(picked)
