"""Placing raw scores on a prompt's scale."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.models.calibration import intervals, stretch
from aesfeat.models.calibration.anchors import coordinates, place_by_anchors
from aesfeat.models.calibration.cohort import CohortPrior
from aesfeat.models.calibration.consensus import consensus, fit_weight
from aesfeat.models.calibration.stretch import Estimates, Line, PromptRatings, by_prompt
from aesfeat.scorers.assignments import asks_for_a_short_answer
from aesfeat.scorers.base import WITHIN_PROMPT, Examples, Fit, Task
from aesfeat.support.messages import AesfeatError, notice
from aesfeat.support.settings import Component
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State

CHOICES = "Use none, cohort or anchors:N, where N is a number of rated essays, as in anchors:30."


@dataclass(frozen=True)
class Adapt:
    """Nothing but the prompt, also its batch of unrated essays, or also `count` rated ones."""

    level: str = "none"
    """`none`, `cohort` or `anchors`."""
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
        if text in ("none", "cohort"):
            return cls(text)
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
    version = 4
    uses_consensus = True
    undoes_narrowing = True
    passes_over_strays = True
    paper = {"stretch": False}

    class Settings(BaseSettings):
        stretch: bool = True
        """Whether `--adapt none` stretches scores to the ratings' spread, or only rounds them."""

    def fit(self, fit: Fit, task: Task) -> State:
        sources, held_out = by_prompt(task.corpus), by_prompt(fit.held_out.corpus, fit.held_out_raw)
        knows_prompt = task.protocol == WITHIN_PROMPT
        line, prior = Line(), CohortPrior.of(sources)
        if held_out:
            prior = prior.with_agreement(held_out)
            if self.settings.stretch and knows_prompt:
                line = stretch.within_prompt(sources[0], held_out[0])
            elif self.settings.stretch:
                line = stretch.across_prompts(prior.mean, held_out)
            if len(sources) > 1:
                alone = [replace(part, raw=line(part.raw)) for part in held_out]
                prior = prior.with_own_weights(alone)
                if self.undoes_narrowing:
                    prior = prior.with_room_to_stretch(alone)
        radii = {level: _radius(line, prior, held_out, level) for level in ("none", "cohort")}
        state = {"line": asdict(line), "prior": prior.as_state(), "knows_prompt": knows_prompt}
        if knows_prompt:  # A mark beyond these is held.
            state["rated"] = [float(task.corpus.human.min()), float(task.corpus.human.max())]
        if self.uses_consensus and not knows_prompt:
            state["consensus"] = fit_weight(fit.held_out.corpus, fit.held_out_raw)
        return state | {"radii": radii}

    def place(
        self,
        state: State,
        examples: Examples,
        raw: np.ndarray,
        adapt: Adapt,
        anchors: np.ndarray,
        losses: np.ndarray | float = 0.0,
    ) -> Placed:
        """Place one prompt's essays. `anchors` holds the anchors' ratings, and NaN elsewhere.

        `losses` is what credit took off `raw`.
        """
        (prompt,) = examples.corpus.prompts.values()
        scale = prompt.known_scale
        line, prior = Line(**state["line"]), CohortPrior.from_state(state["prior"])
        unit, ratings, rated = scale.to_unit(raw), scale.to_unit(anchors), np.isfinite(anchors)
        # A loss is sized for the ratings, so it must not be stretched with narrow scores.
        lost = losses / scale.span if self.undoes_narrowing and adapt.level != "none" else 0.0
        adapted, extra = unit + lost, np.empty((len(raw), 0))
        if adapt.level != "none" and "consensus" in state:
            beyond = consensus(examples.corpus.texts, adapted)
            weight = state["consensus"] if asks_for_a_short_answer(prompt) else 0.0
            adapted, extra = adapted + weight * adapted.std() * beyond, beyond[:, None]
        if adapt.level == "anchors" and rated.any():
            blocks = examples.blocks
            if state["knows_prompt"]:
                # Its own scores are the best first guess, and it has learnt from the features.
                prior, blocks = replace(prior, own_mean_weight=1.0, own_spread_weight=1.0), {}
            features = np.hstack([coordinates(blocks, len(raw)), extra])
            estimates = place_by_anchors(line(adapted), features, ratings, prior, scale)
            estimates = estimates.less(line.slope * lost)
            reach = intervals.radius(intervals.misses(scale, ratings, estimates)[rated])
        else:
            level = "none" if adapt.level == "none" else "cohort"
            estimates = _estimate(line, prior, scale, adapted, level).less(line.slope * lost)
            radius = state["radii"][level]
            reach = None if radius is None else radius * prior.spread(scale)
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

    def place_without(
        self,
        strays: np.ndarray,
        state: State,
        examples: Examples,
        raw: np.ndarray,
        adapt: Adapt,
        anchors: np.ndarray,
        losses: np.ndarray,
    ) -> Placed:
        """As `place`, but the essays that `strays` marks move no other essay's score."""
        anchors = np.where(strays, np.nan, anchors)
        whole = self.place(state, examples, raw, adapt, anchors, losses)
        if strays.any():
            rows = np.flatnonzero(~strays)
            rest = self.place(
                state, examples.take(rows), raw[rows], adapt, anchors[rows], losses[rows]
            )
            for name, values in vars(rest).items():
                getattr(whole, name)[rows] = values
        return whole


class CalibratorV3(Calibrator):
    version = 3
    passes_over_strays = False


class CalibratorV2(CalibratorV3):
    version = 2
    undoes_narrowing = False


class CalibratorV1(CalibratorV2):
    version = 1
    uses_consensus = False


def _estimate(
    line: Line, prior: CohortPrior, scale: Scale, raw: np.ndarray, level: str
) -> Estimates:
    return Estimates(line(raw), raw) if level == "none" else prior.place(scale, line(raw))


def _radius(
    line: Line, prior: CohortPrior, held_out: Sequence[PromptRatings], level: str
) -> float | None:
    """In units of the spread that is usual on a scale, so that it carries over to others."""
    misses = [
        intervals.misses(p.scale, p.human, _estimate(line, prior, p.scale, p.raw, level))
        / prior.spread(p.scale)
        for p in held_out
    ]
    return intervals.radius(np.concatenate([np.empty(0), *misses]))
