"""The map from raw scores to calibrated ones that needs nothing from the batch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.stats.agreement import qwk
from aesfeat.stats.spread import FLAT, MOST_STRETCH, correlation, stretch_factor, trust_in

ESSAYS_FOR_HALF_TRUST = 4
PROMPTS_FOR_HALF_TRUST = 1


@dataclass(frozen=True)
class PromptRatings:
    """One prompt's ratings on the unit scale, and any raw scores that were made without them."""

    scale: Scale
    human: np.ndarray
    raw: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.human)


@dataclass(frozen=True)
class Estimates:
    calibrated: np.ndarray
    """Scores with the spread of the ratings."""
    expected: np.ndarray
    """Scores with the least squared error, which intervals are centred on."""

    def less(self, amount: np.ndarray | float) -> "Estimates":
        return Estimates(self.calibrated - amount, self.expected - amount)


def by_prompt(corpus: Corpus, raw: np.ndarray | None = None) -> list[PromptRatings]:
    columns = [corpus.human] if raw is None else [corpus.human, raw]
    scales = {name: prompt.known_scale for name, prompt in corpus.prompts.items()}
    return [
        PromptRatings(scales[name], *(scales[name].to_unit(column[rows]) for column in columns))
        for name, rows in corpus.rows_by_prompt().items()
    ]


@dataclass(frozen=True)
class Line:
    """`shift + slope * raw` on the unit scale. The slope is never negative."""

    shift: float = 0.0
    slope: float = 1.0

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return self.shift + self.slope * raw


def population_moments(
    known: np.ndarray, wanted: np.ndarray, mean: float, spread: float
) -> tuple[float, float]:
    """The mean and spread of `wanted` in a population where `known` has this mean and spread.

    This is the regression estimator, with Pearson's correction for a sample's range.
    """
    if len(known) < 3 or known.std() <= FLAT:
        return float(wanted.mean()), float(wanted.std())
    slope = correlation(known, wanted) * wanted.std() / known.std()
    unexplained = np.var(wanted - slope * known, ddof=2)
    estimate = wanted.mean() + slope * (mean - known.mean())
    return float(estimate), math.sqrt((slope * spread) ** 2 + unexplained)


def within_prompt(rated: PromptRatings, held_out: PromptRatings) -> Line:
    """The line that gives raw scores the mean and spread of the prompt's ratings."""
    mean, spread = float(rated.human.mean()), float(rated.human.std())
    raw_mean, raw_spread = population_moments(held_out.human, held_out.raw, mean, spread)
    # A regressor's mean is about the ratings' own, and a few essays say little against that.
    weight = len(held_out) / (len(held_out) + ESSAYS_FOR_HALF_TRUST)
    centre = mean + weight * (raw_mean - mean)
    slope = stretch_factor(raw_spread, spread, trust_in(held_out.human, held_out.raw))
    return Line(mean - slope * centre, slope)


def across_prompts(mean: float, held_out: Sequence[PromptRatings]) -> Line:
    """The stretch about the sources' `mean` that gives held-out prompts their best mean QWK.

    No shift is learnt: how far off one prompt was says nothing about the next.
    """
    trust = trust_in(*np.hstack([(part.human, part.raw) for part in held_out]))
    slopes = np.linspace(1, MOST_STRETCH, 41)
    agreement = sum(
        np.nan_to_num(qwk(part.human, mean + np.outer(slopes, part.raw - mean)))
        for part in held_out
    )
    weight = len(held_out) / (len(held_out) + PROMPTS_FOR_HALF_TRUST)
    slope = float(1 + trust * weight * (slopes[np.argmax(agreement)] - 1))
    return Line(mean - slope * mean, slope)
