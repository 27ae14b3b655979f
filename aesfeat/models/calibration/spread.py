"""Giving scores the mean and spread to expect of ratings: each essay alone, or a batch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.stats.agreement import qwk
from aesfeat.stats.spread import (
    FLAT,
    MOST_STRETCH,
    STEPS_EXPONENT,
    correlation,
    log_steps,
    standardised,
    stretch_factor,
    trust_in,
)
from aesfeat.support.state import State

ESSAYS_FOR_HALF_TRUST = 4
PROMPTS_FOR_HALF_TRUST = 1

# Prior standard deviations, on the unit scale. Each counts for about one source prompt.
MEAN_PRIOR_SD = 0.08
LOG_SPREAD_PRIOR_SD = 0.25
# Spread falls with the number of steps: as its root if steps were coin flips, not at all if they
# only cut one quantity finer.
EXPONENT_PRIOR_SD = 0.25
WEIGHT_PRIOR_SD = 0.25
LEAST_SPREAD = 0.01
FEWEST_FOR_SPREAD = 5
ESSAYS_FOR_HALF_WEIGHT = 3
ESSAYS_FOR_HALF_A_CURVE = 60
"""One class may be all strong or all weak. Only several together are like other prompts' essays."""
STRETCH_LIMITS = (MOST_STRETCH, 30.0)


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


@dataclass(frozen=True)
class CohortPrior:
    """What source prompts say of a new one, and how far a batch's own scores may overrule it."""

    mean: float
    mean_error: float
    """The standard error of `mean` as a guess for a new prompt."""
    log_spread: float
    """On a scale of one step."""
    steps_exponent: float
    log_spread_error: float
    own_mean_weight: float = 0.0
    own_spread_weight: float = 0.0
    agreement: float = 0.0
    """The correlation of raw scores and ratings inside a held-out prompt."""
    trust: float = 0.0
    """How sure it is that this correlation is not noise."""
    most_stretch: float = MOST_STRETCH

    @classmethod
    def of(cls, sources: Sequence[PromptRatings]) -> "CohortPrior":
        sizes = np.array([len(part) for part in sources])
        means = np.array([part.human.mean() for part in sources])
        mean = float(np.average(means, weights=_weights(sizes)))
        pooled = np.concatenate([part.human for part in sources])
        varied = [part for part in sources if _has_spread(part.human)]
        varied = varied or [replace(sources[0], human=pooled)]
        weights = _weights(np.array([len(part) for part in varied]))
        steps = np.array([log_steps(part.scale.point_count) for part in varied])
        spreads = np.array([_log_spread(part.human) for part in varied])
        offsets = steps - np.average(steps, weights=weights)
        penalty = (LOG_SPREAD_PRIOR_SD / EXPONENT_PRIOR_SD) ** 2
        exponent = ((weights * offsets) @ spreads + penalty * STEPS_EXPONENT) / (
            weights @ offsets**2 + penalty
        )
        log_spreads = spreads - exponent * steps
        log_spread = float(np.average(log_spreads, weights=weights))
        return cls(
            mean,
            _standard_error(means - mean, MEAN_PRIOR_SD),
            log_spread,
            float(exponent),
            _standard_error(log_spreads - log_spread, LOG_SPREAD_PRIOR_SD),
        )

    @classmethod
    def from_state(cls, state: State) -> "CohortPrior":
        return cls(**{key.replace("_doubt", "_error"): value for key, value in state.items()})

    def as_state(self) -> State:
        """Saved models spell a standard error `_doubt`."""
        return {key.replace("_error", "_doubt"): value for key, value in vars(self).items()}

    def spread(self, scale: Scale) -> float:
        return min(
            math.exp(self.log_spread + self.steps_exponent * log_steps(scale.point_count)), 0.5
        )

    def with_agreement(self, held_out: Sequence[PromptRatings]) -> "CohortPrior":
        human = np.concatenate([standardised(part.human) for part in held_out])
        raw = np.concatenate([standardised(part.raw) for part in held_out])
        agreement = max(correlation(human, raw), 0.0)
        return replace(self, agreement=agreement, trust=trust_in(human, raw))

    def with_own_weights(self, held_out: Sequence[PromptRatings]) -> "CohortPrior":
        """Learn from held-out prompts, scored under `none`, how well that already places them."""
        own = np.array([part.raw.mean() for part in held_out]) - self.mean
        true = np.array([part.human.mean() for part in held_out]) - self.mean
        varied = [part for part in held_out if _has_spread(part.human) and _has_spread(part.raw)]
        usual = np.log([self.spread(part.scale) for part in varied])
        own_spreads = np.array([_log_spread(part.raw) for part in varied]) - usual
        true_spreads = np.array([_log_spread(part.human) for part in varied]) - usual
        return replace(
            self,
            own_mean_weight=_own_weight(own, true, self.mean_error),
            own_spread_weight=_own_weight(own_spreads, true_spreads, self.log_spread_error),
        )

    def with_room_to_stretch(self, held_out: Sequence[PromptRatings]) -> "CohortPrior":
        """A scorer that doubts its placing narrows every batch: allow what undoes that, no more."""
        needed = [self.spread(p.scale) / p.raw.std() for p in held_out if _has_spread(p.raw)]
        return replace(self, most_stretch=float(np.clip(np.median(needed or [1]), *STRETCH_LIMITS)))

    def expect(
        self, scale: Scale, alone: np.ndarray, *, may_be_a_class: bool = False
    ) -> tuple[float, float]:
        """The mean and spread of a batch that scores `alone` under `none`; near those if small."""
        batch = (len(alone) - 1) / (len(alone) - 1 + ESSAYS_FOR_HALF_WEIGHT)
        if may_be_a_class:
            batch *= 1 / (1 + (ESSAYS_FOR_HALF_A_CURVE / len(alone)) ** 3)
        mean = alone.mean() + batch * (1 - self.own_mean_weight) * (self.mean - alone.mean())
        log_spread = math.log(self.spread(scale))
        if alone.std() > FLAT:
            own = 1 - batch * (1 - self.own_spread_weight)
            log_spread += own * (math.log(alone.std()) - log_spread)
        return float(mean), math.exp(log_spread)

    def place(self, scale: Scale, alone: np.ndarray, *, may_be_a_class: bool = False) -> Estimates:
        """Move and stretch the batch to its expected mean and spread, keeping its order."""
        mean, spread = self.expect(scale, alone, may_be_a_class=may_be_a_class)
        factor = stretch_factor(alone.std(), spread, self.trust, self.most_stretch)
        offsets = factor * (alone - alone.mean())
        return Estimates(mean + offsets, mean + self.agreement * offsets)


def _weights(sizes: np.ndarray) -> np.ndarray:
    """Prompts weigh the same, unless they have very few essays."""
    return sizes / (sizes + FEWEST_FOR_SPREAD)


def _has_spread(values: np.ndarray) -> bool:
    return len(values) >= FEWEST_FOR_SPREAD and values.std() > FLAT


def _log_spread(values: np.ndarray) -> float:
    return math.log(max(values.std(), LEAST_SPREAD))


def _standard_error(deviations: np.ndarray, prior: float) -> float:
    return math.sqrt((deviations @ deviations + prior**2) / len(deviations))


def _own_weight(own: np.ndarray, true: np.ndarray, prior_sd: float) -> float:
    """How much of a prompt's `own` departure from the sources is true, from 0 to 1."""
    if not len(own):
        return 0.0
    # One or two prompts give a wild slope, so it starts from the two guesses' precisions.
    error = (np.sum((own - true) ** 2) + prior_sd**2) / (len(own) + 1)
    start = prior_sd**2 / (prior_sd**2 + error)
    penalty = start * error / WEIGHT_PRIOR_SD**2
    return float(np.clip((own @ true + penalty * start) / (own @ own + penalty), 0, 1))
