"""Placing raw scores on a prompt's scale."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.models.base import WITHIN_PROMPT, Examples, Fit, Task
from aesfeat.models.calibration import intervals, stretch
from aesfeat.models.calibration.anchors import coordinates, place_by_anchors
from aesfeat.models.calibration.cohort import CohortPrior
from aesfeat.models.calibration.stretch import (
    Estimates,
    Line,
    Scored,
    rated_prompts,
    scored_prompts,
)
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError
from aesfeat.support.settings import Component
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State

CHOICES = "Use none, cohort or anchors:N, where N is a number of rated essays, as in anchors:30."


@dataclass(frozen=True)
class Adapt:
    """Nothing but the prompt, also its batch of unrated essays, or also `count` rated ones."""

    level: Literal["none", "cohort", "anchors"] = "none"
    count: int = 0

    def __post_init__(self) -> None:
        counted = self.level == "anchors" and self.count > 0
        if not (counted or (self.level in ("none", "cohort") and self.count == 0)):
            raise AesfeatError(f"--adapt cannot be '{self.level}:{self.count}'. {CHOICES}")

    def __str__(self) -> str:
        return f"anchors:{self.count}" if self.level == "anchors" else self.level

    @classmethod
    def parse(cls, written: "Adapt | str") -> "Adapt":
        text = str(written).strip().lower()
        if text == "none":
            return cls("none")
        if text == "cohort":
            return cls("cohort")
        counted = re.fullmatch(r"anchors\s*:\s*([0-9]{1,9})", text)
        if counted is None:
            raise AesfeatError(f"--adapt cannot be {written!r}. {CHOICES}")
        return cls("anchors", int(counted[1]))


@dataclass(frozen=True)
class Placed:
    """Calibrated scores, not yet on the grid, and their intervals, in the scale's units."""

    calibrated: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Calibrator(Component):
    """Places raw scores on a prompt's scale, and gives each an interval."""

    name = "calibration"
    paper = {"stretch": False}

    class Settings(BaseSettings):
        stretch: bool = True
        """Whether `--adapt none` stretches scores to the ratings' spread, or only rounds them."""

    def fit(self, fit: Fit, task: Task) -> State:
        sources = rated_prompts(task.train.corpus, task.tune.corpus)
        held_out = scored_prompts(fit.held_out.corpus, fit.held_out_raw)
        knows_prompt = task.protocol == WITHIN_PROMPT
        line, prior = Line(), CohortPrior.of(sources)
        if held_out:
            prior = prior.with_agreement(held_out)
            if self.settings.stretch and knows_prompt:
                line = stretch.within_prompt(sources[0], held_out[0])
            elif self.settings.stretch:
                line = stretch.across_prompts(prior.mean, held_out)
            if len(sources) > 1:
                prior = prior.with_own_weights([replace(p, raw=line(p.raw)) for p in held_out])
        learnt = _Learnt(line, prior, knows_prompt)
        radii = {level: learnt.radius(held_out, level) for level in ("none", "cohort")}
        return {**asdict(learnt), "radii": radii}

    def place(
        self, state: State, examples: Examples, raw: np.ndarray, adapt: Adapt, anchors: np.ndarray
    ) -> Placed:
        """Place one prompt's essays. `anchors` holds the anchors' ratings, and NaN elsewhere."""
        (prompt,) = examples.corpus.prompts.values()
        scale = prompt.known_scale
        learnt = _Learnt(
            Line(**state["line"]), CohortPrior(**state["prior"]), state["knows_prompt"]
        )
        unit, ratings, rated = scale.to_unit(raw), scale.to_unit(anchors), np.isfinite(anchors)
        if adapt.level == "anchors" and rated.any():
            estimates = learnt.by_anchors(scale, unit, examples, ratings)
            reach = intervals.radius(intervals.misses(scale, ratings, estimates)[rated])
        else:
            level = "none" if adapt.level == "none" else "cohort"
            estimates, radius = learnt.estimate(scale, unit, level), state["radii"][level]
            reach = None if radius is None else radius * learnt.prior.spread(scale)
        if reach is None:
            notice(
                "Where fewer than 9 ratings were held out or given as anchors, `low` and `high` "
                "span the whole scale. More ratings will narrow them."
            )
        low, high = intervals.bounds(scale, estimates, reach)
        # Adding the change leaves an unchanged raw score exact, so halves round as they should.
        calibrated = scale.clip(raw + scale.span * (estimates.calibrated - unit))
        score = scale.snap(calibrated)
        return Placed(calibrated, np.minimum(low, score), np.maximum(high, score))


@dataclass(frozen=True)
class _Learnt:
    """The fitted state, at work on the unit scale."""

    line: Line
    prior: CohortPrior
    knows_prompt: bool

    def estimate(self, scale: Scale, raw: np.ndarray, level: str) -> Estimates:
        alone = self.line(raw)
        return Estimates(alone, raw) if level == "none" else self.prior.place(scale, alone)

    def by_anchors(
        self, scale: Scale, raw: np.ndarray, examples: Examples, ratings: np.ndarray
    ) -> Estimates:
        alone, prior, blocks = self.line(raw), self.prior, examples.blocks
        if self.knows_prompt:
            # Its own scores are the best first guess, and it has already learnt from the features.
            prior, blocks = replace(prior, own_mean_weight=1.0, own_spread_weight=1.0), {}
        features = coordinates(blocks, len(raw))
        return place_by_anchors(
            alone, features, ratings, prior.expect(scale, alone), prior.agreement
        )

    def radius(self, held_out: Sequence[Scored], level: str) -> float | None:
        """In units of the spread that is usual on a scale, so that it carries over to others."""
        misses = [
            intervals.misses(part.scale, part.human, self.estimate(part.scale, part.raw, level))
            / self.prior.spread(part.scale)
            for part in held_out
        ]
        return intervals.radius(np.concatenate([np.empty(0), *misses]))
