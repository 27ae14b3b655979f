"""A prompt's score scale."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from aesfeat.support.errors import AesfeatError

CONTINUOUS_BINS = 100


@dataclass(frozen=True)
class Scale:
    """Scores from `minimum` to `maximum` by `step`; no step means a continuous scale.

    `levels` names the points of a word or letter scale, lowest first.
    """

    minimum: float
    maximum: float
    step: float | None = 1.0
    levels: tuple[str, ...] = ()
    inferred: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        if not (math.isfinite(self.span) and self.span > 0):
            raise AesfeatError(f"The scale {self} needs a maximum above its minimum.")
        if self.step is not None:
            steps = self.span / self.step if self.step > 0 else 0
            if round(steps) < 1 or not math.isclose(steps, round(steps), abs_tol=1e-6):
                raise AesfeatError(f"The scale {self} needs a step that divides its range.")

    def __str__(self) -> str:
        if self.levels:
            return " < ".join(self.levels)
        step = {None: " (continuous)", 1: ""}.get(self.step, f":{self.step or 0:g}")  # type: ignore[arg-type]
        return f"{self.minimum:g}:{self.maximum:g}{step}"

    @property
    def span(self) -> float:
        return self.maximum - self.minimum

    @property
    def point_count(self) -> int:
        """The number of score points; a continuous scale counts as 101."""
        return round(self.span / self.step) + 1 if self.step else CONTINUOUS_BINS + 1

    @property
    def points(self) -> np.ndarray:
        return np.linspace(self.minimum, self.maximum, self.point_count).round(9)

    def clip(self, scores: ArrayLike) -> np.ndarray:
        return np.clip(np.asarray(scores, dtype=float), self.minimum, self.maximum)

    def snap(self, scores: ArrayLike) -> np.ndarray:
        """The nearest valid scores, with halves going up."""
        clipped = self.clip(scores)
        if self.step is None:
            return clipped
        steps = np.floor((clipped - self.minimum) / self.step + 0.5)
        return (self.minimum + steps * self.step).round(9)

    def to_unit(self, scores: ArrayLike) -> np.ndarray:
        return (np.asarray(scores, dtype=float) - self.minimum) / self.span

    def from_unit(self, values: ArrayLike) -> np.ndarray:
        return self.minimum + np.asarray(values, dtype=float) * self.span
