"""Placing raw scores on a prompt's scale."""

import math
from dataclasses import dataclass

import numpy as np

from aesfeat.models.base import WITHIN_PROMPT, Examples, Fit, Task
from aesfeat.models.calibration.adapt import Adapt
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
        """Whether scores are stretched to the human mean and spread."""

    def fit(self, fit: Fit, task: Task) -> State:
        human = np.concatenate([task.train.unit_ratings, task.tune.unit_ratings])
        held, zeros = fit.held_out, np.zeros(len(fit.held_out))
        raw = (fit.held_out_raw - held.from_unit(zeros)) / (
            held.from_unit(zeros + 1) - held.from_unit(zeros)
        )
        slope, shift = 1.0, 0.0
        if self.settings.stretch and task.protocol == WITHIN_PROMPT and len(raw) > 4 and raw.std():
            slope = min(human.std() / raw.std(), 2.0)
            shift = human.mean() - slope * raw.mean()
        errors = np.sort(np.abs(held.unit_ratings - raw))
        rank = math.ceil(0.9 * (len(errors) + 1))
        radius = errors[rank - 1] if rank <= len(errors) else 1.0
        state = {"slope": slope, "shift": shift, "radius": radius}
        return {**state, "mean": human.mean(), "spread": human.std()}

    def place(
        self, state: State, examples: Examples, raw: np.ndarray, adapt: Adapt, anchors: np.ndarray
    ) -> Placed:
        (prompt,) = examples.corpus.rows_by_prompt()
        scale = examples.corpus.prompts[prompt].known_scale
        unit = state["shift"] + state["slope"] * scale.to_unit(raw)
        if adapt.level != "none" and unit.std() > 0:
            unit = state["mean"] + state["spread"] * (unit - unit.mean()) / unit.std()
        if adapt.level == "anchors" and np.isfinite(anchors).any():
            unit = unit + np.nanmean(scale.to_unit(anchors) - unit)
        low, high = (scale.snap(scale.from_unit(unit + s * state["radius"])) for s in (-1, 1))
        return Placed(scale.clip(scale.from_unit(unit)), low, high)
