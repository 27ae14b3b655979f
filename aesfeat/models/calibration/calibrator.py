"""Placing raw scores on a prompt's scale."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.models.base import WITHIN_PROMPT, Examples, Fit, Task
from aesfeat.models.calibration import intervals, stretch
from aesfeat.models.calibration.adapt import Adapt
from aesfeat.models.calibration.anchored import place_by_anchors
from aesfeat.models.calibration.cohort import CohortPrior
from aesfeat.models.calibration.coordinates import coordinates
from aesfeat.models.calibration.samples import Scored, rated_prompts, scored_prompts
from aesfeat.models.calibration.stretch import Line
from aesfeat.support.settings import Component
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State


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
        line, prior = Line(), CohortPrior.of(sources)
        if held_out:
            prior = prior.with_agreement(held_out)
            if self.settings.stretch and task.protocol == WITHIN_PROMPT:
                line = stretch.within_prompt(sources[0], held_out[0])
            elif self.settings.stretch:
                line = stretch.across_prompts(prior.mean, held_out)
            if len(sources) > 1:
                prior = prior.with_own_weights([replace(p, raw=line(p.raw)) for p in held_out])
        radii = {level: _radius(line, prior, held_out, level) for level in ("none", "cohort")}
        return {"line": asdict(line), "prior": asdict(prior), "radii": radii}

    def place(
        self, state: State, examples: Examples, raw: np.ndarray, adapt: Adapt, anchors: np.ndarray
    ) -> Placed:
        (prompt,) = examples.corpus.rows_by_prompt()
        scale = examples.corpus.prompts[prompt].known_scale
        line, prior = Line(**state["line"]), CohortPrior(**state["prior"])
        unit, rated = scale.to_unit(raw), np.isfinite(anchors)
        if adapt.level == "anchors" and rated.any():
            alone, ratings = line(unit), scale.to_unit(anchors)
            features = coordinates(examples.blocks, len(examples))
            a = place_by_anchors(
                alone, features, ratings, prior.expect(scale, alone), prior.agreement
            )
            calibrated, expected = a.calibrated, a.expected
            misses = intervals.misses(scale, ratings[rated], calibrated[rated], expected[rated])
            reach = intervals.radius(misses)
        else:
            level = "none" if adapt.level == "none" else "cohort"
            calibrated, expected = _estimate(line, prior, scale, unit, level)
            radius = state["radii"][level]
            reach = None if radius is None else radius * prior.spread(scale)
        low, high = intervals.bounds(scale, calibrated, expected, reach)
        # Adding the change leaves an unchanged raw score exact, so halves round as they should.
        scores = scale.clip(raw + scale.span * (calibrated - unit))
        snapped = scale.snap(scores)
        return Placed(scores, np.minimum(low, snapped), np.maximum(high, snapped))


def _estimate(
    line: Line, prior: CohortPrior, scale: Scale, raw: np.ndarray, level: str
) -> tuple[np.ndarray, np.ndarray]:
    """Calibrated scores, and the expected ratings that intervals are centred on."""
    alone = line(raw)
    if level == "none":
        return alone, raw
    batch = prior.expect(scale, alone)
    trust = min(prior.agreement / stretch.FULL_STRETCH_CORRELATION, 1.0)
    offsets = stretch.stretch_factor(alone.std(), batch.spread, trust) * (alone - alone.mean())
    return batch.mean + offsets, batch.mean + prior.agreement * offsets


def _radius(line: Line, prior: CohortPrior, held_out: Sequence[Scored], level: str) -> float | None:
    """In units of the spread that is usual on a scale, so that it carries over to other scales."""
    misses = [np.empty(0)]
    for part in held_out:
        estimates = _estimate(line, prior, part.scale, part.raw, level)
        misses.append(
            intervals.misses(part.scale, part.human, *estimates) / prior.spread(part.scale)
        )
    return intervals.radius(np.concatenate(misses))
