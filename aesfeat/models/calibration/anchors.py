"""Placing a batch by a few rated essays: Bayesian linear regression under the cohort's prior."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.base import Block
from aesfeat.models.calibration.spread import CohortPrior, Estimates, population_moments
from aesfeat.scorers.base import Examples
from aesfeat.stats.spread import standardised, stretch_factor

COMPONENTS = 32
MOST_DEVIATIONS = 3.0
ROUNDING_NOISE = 1e-5
CANDIDATES = 3
"""The essays of a band that compete for its place. With more, odd essays win: intervals widen, and
the essays that are left become easier to score than the batch."""
NOISE = 0.3
"""The variance of a rating that features do not explain, as a share of the whole."""
# Prior standard deviations, in units of the ratings' spread.
SLOPE_PRIOR_SD = 0.15
FEATURE_PRIOR_SD = 0.35
LEAST_NOISE = 0.4

LEAST_SPREAD_RATIO = 0.25
MOST_STRETCH = 2.0


def coordinates(blocks: Mapping[str, Block], count: int) -> np.ndarray:
    """Each block's principal components over `count` essays: centred, with a total variance of 1.

    Blocks weigh the same, and those that do not vary are left out.
    """
    parts = [part for name in sorted(blocks) if (part := _components(blocks[name])) is not None]
    return np.hstack(parts) / np.sqrt(len(parts)) if parts else np.empty((count, 0))


def _components(block: Block) -> np.ndarray | None:
    from sklearn.utils.extmath import randomized_svd

    values = block.values
    if not min(values.shape):
        return None
    if not sparse.issparse(values):
        values = values - values[0]
        values = values - values.mean(axis=0)
        if block.standardize:
            spread = values.std(axis=0)
            values = values / np.where(spread > 0, spread, 1)
            values = values.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
    _, sizes, axes = randomized_svd(values, min(COMPONENTS, *values.shape), random_state=0)
    scores = np.asarray(values @ axes.T, dtype=float)
    scores -= scores.mean(axis=0)
    size = np.linalg.norm(scores)
    return scores * np.sqrt(len(scores)) / size if size > ROUNDING_NOISE * sizes[0] else None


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
    covariance = np.eye(points.shape[1])
    # Ties go by ID, so that the order of the rows does not matter.
    bands = np.array_split(np.lexsort((np.array(examples.corpus.ids), quality)), count)
    random = np.random.default_rng(seed)
    picked: list[int] = []
    seen: set[str] = set()
    for band in random.permutation(count):
        shuffled = random.permutation(bands[band]).tolist()
        rows = ([row for row in shuffled if texts[row] not in seen] or shuffled)[:CANDIDATES]
        # Greedy I-optimal design: the rating that most lowers a linear model's mean variance.
        shifts = points[rows] @ covariance
        variances = np.sum(shifts * points[rows], axis=1) + NOISE
        best = int(np.argmax(np.sum(shifts @ batch * shifts, axis=1) / variances))
        covariance -= np.outer(shifts[best], shifts[best]) / variances[best]
        picked.append(rows[best])
        seen.add(texts[rows[best]])
    return np.sort(picked)


def even_picks(raw: np.ndarray, taken: np.ndarray, count: int) -> list[int]:
    """`count` more rows, which with the `taken` ones stand at even quantiles of the raw scores.

    They come in an order of which every beginning is spread as evenly as it can be.
    """
    from scipy.optimize import linear_sum_assignment

    places = (np.argsort(np.argsort(raw, kind="stable")) + 0.5) / len(raw)
    free, chosen = np.flatnonzero(~taken), places[taken].tolist()
    wanted = _quantiles(len(chosen) + min(count, len(free)))
    _, met = linear_sum_assignment((places[taken, None] - wanted) ** 2)
    _, nearest = linear_sum_assignment((np.delete(wanted, met)[:, None] - places[free]) ** 2)
    left, picks = free[nearest].tolist(), []
    while left:
        goal = _quantiles(len(chosen) + 1)
        gaps = [np.sum((np.sort([*chosen, places[row]]) - goal) ** 2) for row in left]
        picks.append(left.pop(int(np.argmin(gaps))))
        chosen.append(places[picks[-1]])
    return picks


def _quantiles(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / max(count, 1)


def place_by_anchors(
    alone: np.ndarray, features: np.ndarray, anchors: np.ndarray, prior: CohortPrior, scale: Scale
) -> Estimates:
    """`alone` holds the scores under `none`. An anchor's own estimates leave its rating out."""
    rows = np.flatnonzero(np.isfinite(anchors))
    quality = standardised(alone)
    mean, spread = prior.expect(scale, alone)
    spread = _spread(quality[rows], anchors[rows], spread, prior.log_spread_error)
    start = mean + prior.agreement * spread * quality
    # Columns are scaled so that each weight's prior, and the noise, have a variance of 1.
    noise = max(math.sqrt(max(1 - prior.agreement**2, 0)), LEAST_NOISE)
    level = np.full(len(alone), prior.mean_error / spread)
    design = np.column_stack([level, SLOPE_PRIOR_SD * quality, FEATURE_PRIOR_SD * features]) / noise
    known = design[rows]
    gain = np.linalg.solve(known.T @ known + np.eye(design.shape[1]), known.T)
    expected = start + design @ (gain @ (anchors[rows] - start[rows]))
    mean = expected.mean()
    factor = min(stretch_factor(expected.std(), spread), MOST_STRETCH)
    leverage = np.einsum("ij,ji->i", known, gain)
    expected[rows] = anchors[rows] - (anchors[rows] - expected[rows]) / (1 - leverage)
    return Estimates(mean + factor * (expected - mean), expected)


def _spread(quality: np.ndarray, ratings: np.ndarray, expected: float, log_error: float) -> float:
    """The `expected` spread and the anchors', averaged by precision on a log scale."""
    if len(ratings) < 3:
        return expected
    _, seen = population_moments(quality, ratings, 0.0, 1.0)
    ratio = np.clip(seen / expected, LEAST_SPREAD_RATIO, 1 / LEAST_SPREAD_RATIO)
    variance = 1 / (2 * (len(ratings) - 2))
    weight = log_error**2 / (log_error**2 + variance)
    return float(expected * ratio**weight)
