"""Placing raw scores on a prompt's scale, each with an interval."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.catalog import OnlyScores
from aesfeat.models.calibration.anchors import coordinates, place_by_anchors
from aesfeat.models.calibration.spread import (
    CohortPrior,
    Estimates,
    Line,
    PromptRatings,
    across_prompts,
    by_prompt,
    within_prompt,
)
from aesfeat.scorers.assignments import asks_for_a_short_answer
from aesfeat.scorers.base import WITHIN_PROMPT, Examples, Fit, Task
from aesfeat.stats.spread import FLAT, correlation, standardised
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.settings import Component
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.lexicon import stop_words

COVERAGE = 0.9
SLACK = 1e-9

STEM_LETTERS = 5
ESSAYS_FOR_HALF_WEIGHT = 30
PRIOR_PROMPTS = 0.5
"""The belief that consensus says nothing counts for about this many source prompts."""
USUAL_VARIANCE = 0.2


@dataclass(frozen=True)
class Adapt:
    """Nothing but the prompt, also its batch of unrated essays, or also `count` rated ones."""

    level: str = "none"
    """`none`, `cohort` or `anchors`."""
    count: int = 0

    def __str__(self) -> str:
        return f"anchors:{self.count}" if self.level == "anchors" else self.level

    @classmethod
    def parse(cls, written: "Adapt | str") -> "Adapt":
        text = str(written).strip().lower()
        if text in ("none", "cohort"):
            return cls(text)
        counted = re.fullmatch(r"anchors\s*:\s*([0-9]{1,9})", text)
        if counted is None or not int(counted[1]):
            raise AesfeatError(
                f"{option('adapt')} cannot be {written!r}. Use none, cohort or anchors:N, where N "
                "is a number of rated essays, as in anchors:30.",
                option="adapt",
            )
        return cls("anchors", int(counted[1]))


@dataclass(frozen=True)
class Placed:
    """Calibrated scores, not yet on the grid, and their intervals, in the scale's units."""

    calibrated: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Calibrator(Component):
    """Turns a scorer's estimates into scores on the prompt's scale, each with a 90% interval."""

    name = "calibration"
    version = 4
    paper = {"stretch": False}
    judges_whole_class = True
    """Whether adapting to anchors leaves out every stray, even where none is an anchor."""
    spares_classes = True
    """Whether `cohort` leaves a batch as small as one class near its scores under `none`."""
    stretches_losses = False
    """What credit takes off is sized for the ratings, so adapting should not stretch it."""

    class Settings(BaseSettings):
        stretch: bool = True
        """Spread the scores out as widely as the human ratings are. Without this, a scorer's
        estimates are only rounded, and few essays get the highest or the lowest score."""

    def fit(self, fit: Fit, task: Task) -> State:
        sources, held_out = by_prompt(task.corpus), by_prompt(fit.held_out.corpus, fit.held_out_raw)
        knows_prompt = task.protocol == WITHIN_PROMPT
        line, prior = Line(), CohortPrior.of(sources)
        if held_out:
            prior = prior.with_agreement(held_out)
            if self.settings.stretch and knows_prompt:
                line = within_prompt(sources[0], held_out[0])
            elif self.settings.stretch:
                line = across_prompts(prior.mean, held_out)
            if len(sources) > 1:
                alone = [replace(part, raw=line(part.raw)) for part in held_out]
                prior = prior.with_own_weights(alone).with_room_to_stretch(alone)
        radii = {level: _radius(line, prior, held_out, level) for level in ("none", "cohort")}
        state = {"line": asdict(line), "prior": prior.as_state(), "knows_prompt": knows_prompt}
        if knows_prompt:  # A mark beyond these is held.
            state["rated"] = [float(task.corpus.human.min()), float(task.corpus.human.max())]
        else:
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
        unit, rated = scale.to_unit(raw), np.isfinite(anchors)
        lost = 0.0 if adapt.level == "none" or self.stretches_losses else losses / scale.span
        adapted, extra = unit + lost, np.empty((len(raw), 0))
        if adapt.level != "none" and "consensus" in state:
            beyond = consensus(examples.corpus.texts, adapted)
            weight = state["consensus"] if asks_for_a_short_answer(prompt) else 0.0
            adapted, extra = adapted + weight * adapted.std() * beyond, beyond[:, None]
        if adapt.level == "anchors" and rated.any():
            blocks, ratings = examples.blocks, scale.to_unit(anchors)
            if state["knows_prompt"]:
                # Its own scores are the best first guess, and it has learnt from the features.
                prior, blocks = replace(prior, own_mean_weight=1.0, own_spread_weight=1.0), {}
            features = np.hstack([coordinates(blocks, len(raw)), extra])
            estimates = place_by_anchors(line(adapted), features, ratings, prior, scale)
            estimates = estimates.less(line.slope * lost)
            reach = interval_radius(interval_misses(scale, ratings, estimates)[rated])
        else:
            level = "none" if adapt.level == "none" else "cohort"
            estimates = _estimate(line, prior, scale, adapted, level, self.spares_classes)
            estimates = estimates.less(line.slope * lost)
            radius = state["radii"][level]
            reach = None if radius is None else radius * prior.spread(scale)
        if reach is None:
            notice(
                "Where fewer than 9 ratings were held out or given as anchors, `low` and `high` "
                "span the whole scale. More ratings will narrow them."
            )
        low, high = interval_bounds(scale, estimates, reach)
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
        """As `place`, but the essays that `strays` picks out move no other essay's score."""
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


class CalibratorV3(OnlyScores, Calibrator):
    version = 3
    judges_whole_class = spares_classes = False


class CalibratorV2(CalibratorV3):
    version = 2
    stretches_losses = True


class CalibratorV1(CalibratorV2):
    version = 1


def _estimate(
    line: Line, prior: CohortPrior, scale: Scale, raw: np.ndarray, level: str, spares: bool = True
) -> Estimates:
    if level == "none":
        return Estimates(line(raw), raw)
    return prior.place(scale, line(raw), may_be_a_class=spares)


def _radius(
    line: Line, prior: CohortPrior, held_out: Sequence[PromptRatings], level: str
) -> float | None:
    """In units of the spread that is usual on a scale, so that it carries over to others."""
    misses = [
        interval_misses(p.scale, p.human, _estimate(line, prior, p.scale, p.raw, level))
        / prior.spread(p.scale)
        for p in held_out
    ]
    return interval_radius(np.concatenate([np.empty(0), *misses]))


def interval_misses(scale: Scale, human: np.ndarray, estimates: Estimates) -> np.ndarray:
    """For each essay, the radius at which its interval comes to hold its rating; NaN if unrated."""
    low, high = (scale.to_unit(ends) for ends in interval_bounds(scale, estimates, 0.0))
    inside = (low - SLACK <= human) & (human <= high + SLACK)
    return np.where(inside, 0.0, np.abs(human - estimates.expected.clip(0, 1)))


def interval_radius(held_out_misses: np.ndarray) -> float | None:
    """The least radius with guaranteed coverage; None where there are too few essays for one."""
    rank = math.ceil(COVERAGE * (len(held_out_misses) + 1) - SLACK)
    return float(np.sort(held_out_misses)[rank - 1]) if rank <= len(held_out_misses) else None


def interval_bounds(
    scale: Scale, estimates: Estimates, reach: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """`low` and `high` in the scale's units: a split-conformal interval, on the scale's grid.

    It holds the score, the grid point nearest to the expected rating, and every grid point within
    `reach` of that rating on the unit scale. No `reach` gives the whole scale.
    """
    centre = estimates.expected.clip(0, 1)
    reach = 1.0 if reach is None else reach
    low, high = centre - reach, centre + reach
    if scale.step is not None:
        # Ratings lie on the grid, so rounding inwards loses none.
        steps = scale.point_count - 1
        low, high = np.ceil(low * steps - SLACK) / steps, np.floor(high * steps + SLACK) / steps
    low, high = np.minimum(low, centre), np.maximum(high, centre)
    low, high = np.minimum(low, estimates.calibrated), np.maximum(high, estimates.calibrated)
    return scale.snap(scale.from_unit(low)), scale.snap(scale.from_unit(high))


def consensus(texts: Sequence[str], raw: np.ndarray) -> np.ndarray:
    """How many of the words that a batch's better essays have in common each essay has.

    It counts only beyond what the essay's raw score would lead one to expect. The mean is 0 and the
    spread at most 1. It fades in a small batch.
    """
    from sklearn.feature_extraction.text import HashingVectorizer

    quality = standardised(raw)
    uses = HashingVectorizer(analyzer=_stems, binary=True, norm=None).transform(texts)
    # An essay has no say in the worth of its own words.
    worth = uses @ (uses.T @ quality) - quality * uses.getnnz(axis=1)
    covered = standardised(np.sqrt(worth.round(6).clip(min=0)))
    beyond = covered - correlation(covered, quality) * quality
    return beyond * len(raw) / (len(raw) + ESSAYS_FOR_HALF_WEIGHT)


def fit_weight(held_out: Corpus, raw: np.ndarray) -> float:
    """The weight of consensus beside a standardised raw score, on held-out short answers.

    Those are rated on the points that they make. On whole essays, it helps one prompt and harms
    the next, so only anchors can show its weight.
    """
    gains, squares = 0.0, PRIOR_PROMPTS * USUAL_VARIANCE
    for name, rows in held_out.rows_by_prompt().items():
        human = standardised(held_out.human[rows])
        agreement = correlation(human, raw[rows])
        if asks_for_a_short_answer(held_out.prompts[name]) and agreement > FLAT:
            beyond = consensus([held_out.essays[row].text for row in rows], raw[rows])
            gains, squares = gains + np.mean(beyond * human), squares + agreement * beyond.var()
    return float(np.clip(gains / squares, 0, 1))


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"[^\W\d_]+", text.lower())) - stop_words()
    return {word[:STEM_LETTERS] for word in words}
