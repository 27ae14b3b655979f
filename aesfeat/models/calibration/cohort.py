"""The mean and spread to expect of a new prompt's ratings, learnt from the source prompts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.models.calibration import stretch
from aesfeat.models.calibration.stretch import Estimates, PromptRatings
from aesfeat.stats.spread import (
    FLAT,
    MOST_STRETCH,
    STEPS_EXPONENT,
    log_steps,
    standardised,
    stretch_factor,
    trust_in,
)
from aesfeat.support.state import State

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
STRETCH_LIMITS = (MOST_STRETCH, 30.0)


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
        agreement = max(stretch.correlation(human, raw), 0.0)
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

    def expect(self, scale: Scale, alone: np.ndarray) -> tuple[float, float]:
        """The mean and spread of a batch that scores `alone` under `none`; near those if small."""
        batch = (len(alone) - 1) / (len(alone) - 1 + ESSAYS_FOR_HALF_WEIGHT)
        mean = alone.mean() + batch * (1 - self.own_mean_weight) * (self.mean - alone.mean())
        log_spread = math.log(self.spread(scale))
        if alone.std() > FLAT:
            own = 1 - batch * (1 - self.own_spread_weight)
            log_spread += own * (math.log(alone.std()) - log_spread)
        return float(mean), math.exp(log_spread)

    def place(self, scale: Scale, alone: np.ndarray) -> Estimates:
        """Move and stretch the batch to its expected mean and spread, keeping its order."""
        mean, spread = self.expect(scale, alone)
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
