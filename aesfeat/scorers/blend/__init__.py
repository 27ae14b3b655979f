"""The `blend` scorer."""

from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from aesfeat.scorers.base import WITHIN_PROMPT, Examples, Fit, Scorer, Task
from aesfeat.scorers.blend.forest import fit_forest, predict_forest
from aesfeat.scorers.blend.kernel_ridge import fit_kernel_ridge, predict_kernel_ridge
from aesfeat.scorers.scaling import WeightSettings, block_weights, kind_of
from aesfeat.support.messages import notice
from aesfeat.support.state import State

MOST_ESSAYS = 5000
# The trees see the kernel's prediction several times over, so that most splits may use it.
PREDICTION_COPIES = 6
# Trees predict no further than their leaves' means, which few essays pull to the middle.
ESSAYS_FOR_HALF_SHARE = 100


class Blend(Scorer):
    """Kernel ridge regression stacked with randomised trees. Not linear."""

    name = "blend"
    version = 2
    default_features: ClassVar[tuple[str, ...]] = (
        "extent",
        "surface",
        "char-ngrams",
        "neurons",
        "relevance",
    )

    class Settings(WeightSettings):
        penalties: tuple[PositiveFloat, ...] = Field((0.5, 1.0, 2.0), min_length=1)
        """The ridge penalties to try."""
        trees: int = Field(100, ge=1)
        """How many trees to grow."""
        tree_share: float = Field(0.45, ge=0, le=1)
        """The trees' part in the score, given many essays."""

    def fit(self, task: Task) -> Fit:
        everything = task.train + task.tune
        is_tuning = np.arange(len(everything)) >= len(task.train)
        if task.protocol == WITHIN_PROMPT and not task.has_rated_columns:
            # Leaving one essay out is then a fair test, so every essay serves as a tuning essay.
            return self._fit(task, everything, np.ones(len(everything), dtype=bool))
        final = self._fit(task, everything, is_tuning)
        trial = self._fit(task, task.train, np.ones(len(task.train), dtype=bool))
        return Fit(final.state, task.tune, self.predict(trial.state, task.tune), final.chosen)

    def predict(self, state: State, examples: Examples) -> np.ndarray:
        smooth = predict_kernel_ridge(state["kernel"], examples)
        stacked = predict_forest(state["forest"], _tree_columns(examples, smooth))
        return _raw_scores(state, examples, smooth, stacked)

    def _fit(self, task: Task, examples: Examples, judged: np.ndarray) -> Fit:
        if len(examples) > MOST_ESSAYS:
            notice(f"blend learns from a random {MOST_ESSAYS:,} essays; svr takes them all.")
            random = np.random.default_rng(task.seed)
            rows = np.sort(random.permutation(len(examples))[:MOST_ESSAYS])
            examples, judged = examples.take(rows), judged[rows]
        ratings = examples.unit_ratings
        centre, unit = ratings.mean(), ratings.std() or 1.0
        targets, settings = (ratings - centre) / unit, self.settings
        weights = block_weights(self, examples)
        kernel, smooth = fit_kernel_ridge(
            examples, targets, weights, settings.penalties, judged, task.scratch
        )
        columns = _tree_columns(examples, smooth)
        forest, stacked = fit_forest(columns, targets, settings.trees, task.seed)
        share = settings.tree_share * len(examples) / (len(examples) + ESSAYS_FOR_HALF_SHARE)
        state = {"kernel": kernel, "forest": forest, "centre": centre, "unit": unit, "share": share}
        held_out = _raw_scores(state, examples, smooth, stacked)
        return Fit(state, examples, held_out, {"penalty": kernel["penalty"]})


class BlendV1(Blend):
    version = 1
    reads_plugins = False
    default_features = ("surface", "char-ngrams", "bert", "relevance")


def _tree_columns(examples: Examples, smooth: np.ndarray) -> np.ndarray:
    narrow = [b.values for b in examples.blocks.values() if kind_of(b.values) == "narrow"]
    return np.hstack([*narrow, np.tile(smooth[:, None], PREDICTION_COPIES)], dtype=np.float32)


def _raw_scores(
    state: State, examples: Examples, smooth: np.ndarray, stacked: np.ndarray
) -> np.ndarray:
    mixed = (1 - state["share"]) * smooth + state["share"] * stacked
    return examples.from_unit(state["centre"] + state["unit"] * mixed)
