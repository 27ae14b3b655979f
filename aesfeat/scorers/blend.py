"""The `blend` scorer: ridge regression over linear and Gaussian kernels, then randomised trees."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import Field, PositiveFloat

from aesfeat.featurizers.catalog import OnlyScores
from aesfeat.scorers.base import WITHIN_PROMPT, Examples, Fit, Scorer, Task
from aesfeat.scorers.scaling import (
    USUAL_FEATURES,
    Scaler,
    WeightSettings,
    block_weights,
    gram,
    kind_of,
)
from aesfeat.support.messages import notice
from aesfeat.support.state import State

MOST_ESSAYS = 5000
# The trees see the kernel's prediction several times over, so that most splits may use it.
PREDICTION_COPIES = 6
# Trees predict no further than their leaves' means, which few essays pull to the middle.
ESSAYS_FOR_HALF_SHARE = 100

# Shares of a block's weight. A wide block holds an essay's direction and not its size, so it also
# enters scaled by length; a wide dense one does best through a Gaussian kernel.
LINEAR = {"narrow": 0.4, "wide": 0.12, "sparse": 0.5}
BY_LENGTH = {"narrow": 0.0, "wide": 0.25, "sparse": 0.2}
GAUSSIAN = {"narrow": 0.2, "wide": 1.7, "sparse": 0.0}
GAMMA = 0.5

SMALLEST_LEAF = 4
COLUMNS_TRIED = 0.3


class Blend(Scorer):
    """Kernel ridge regression mixed with decision trees, which can learn curves that svr cannot."""

    name = "blend"
    version = 2
    default_features = USUAL_FEATURES

    class Settings(WeightSettings):
        penalties: tuple[PositiveFloat, ...] = Field((0.5, 1.0, 2.0), min_length=1)
        """The ridge penalties to try. A larger one fits the training essays less closely. The one
        that best predicts left-out essays is used."""
        trees: int = Field(100, ge=1)
        """How many decision trees to grow. More give steadier scores, and take longer."""
        tree_share: float = Field(0.45, ge=0, le=1)
        """The share of a score that comes from the trees, from 0 to 1. The regression gives the
        rest. With few rated essays the trees get less than this."""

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


class BlendV1(OnlyScores, Blend):
    version = 1


def _tree_columns(examples: Examples, smooth: np.ndarray) -> np.ndarray:
    narrow = [b.values for b in examples.blocks.values() if kind_of(b.values) == "narrow"]
    return np.hstack([*narrow, np.tile(smooth[:, None], PREDICTION_COPIES)], dtype=np.float32)


def _raw_scores(
    state: State, examples: Examples, smooth: np.ndarray, stacked: np.ndarray
) -> np.ndarray:
    mixed = (1 - state["share"]) * smooth + state["share"] * stacked
    return examples.from_unit(state["centre"] + state["unit"] * mixed)


def fit_kernel_ridge(
    examples: Examples,
    targets: np.ndarray,
    weights: Mapping[str, float],
    penalties: Sequence[float],
    judged: np.ndarray,
    scratch: Path | None,
) -> tuple[State, np.ndarray]:
    """The state, and each essay's leave-one-out prediction, by which the `judged` rows choose."""
    lengths = _lengths(examples)
    sizes = lengths / lengths.mean()
    kernel = np.ones((len(targets), len(targets)), dtype=np.float32)  # The intercept.
    scalers = {name: Scaler.fit(block) for name, block in examples.blocks.items()}
    scaled = {n: s.transform(examples.blocks[n].values, np.float32) for n, s in scalers.items()}
    for name, values in scaled.items():
        products = gram(name, values, scratch) * np.float32(scalers[name].gain(1.0))
        kernel += np.float32(weights[name]) * _block_kernel(products, kind_of(values), sizes)
    trials = [_solve(kernel, targets, penalty) for penalty in penalties]
    best = int(np.argmin([np.square(left_out - targets)[judged].mean() for _, left_out in trials]))
    duals, left_out = trials[best]
    blocks = {}
    for name, values in scaled.items():
        kind, gain = kind_of(values), scalers[name].gain(weights[name])
        both = np.column_stack([LINEAR[kind] * duals, BY_LENGTH[kind] * sizes * duals])
        linear = values.T @ both
        if kind == "sparse":
            linear -= np.outer(scalers[name].mean, both.sum(axis=0))
        blocks[name] = {
            "scaler": vars(scalers[name]),
            "linear": gain * linear,
            "gaussian": GAUSSIAN[kind] * weights[name],
            "gamma": GAMMA * scalers[name].gain(1.0),
            "support": values if GAUSSIAN[kind] else None,
        }
    state = {"duals": duals, "length": lengths.mean(), "penalty": penalties[best], "blocks": blocks}
    return state, left_out


def predict_kernel_ridge(state: State, examples: Examples) -> np.ndarray:
    sizes, duals = _lengths(examples) / state["length"], state["duals"]
    predictions = np.full(len(examples), duals.sum())
    for name, learned in state["blocks"].items():
        scaler = Scaler(**learned["scaler"])
        values = scaler.transform(examples.blocks[name].values)
        plain, by_length = (values @ w - scaler.offset(values, w) for w in learned["linear"].T)
        predictions += plain + sizes * by_length
        if learned["support"] is not None:
            support = learned["support"].astype(float)
            own, theirs = (np.einsum("ij,ij->i", rows, rows) for rows in (values, support))
            distances = own[:, None] + theirs - 2 * values @ support.T
            predictions += learned["gaussian"] * np.exp(-learned["gamma"] * distances) @ duals
    return predictions


def _lengths(examples: Examples) -> np.ndarray:
    """Each distinct word counts once, so that padding by repetition gains nothing."""
    return np.sqrt([len(set(text.casefold().split())) for text in examples.corpus.texts])


def _block_kernel(products: np.ndarray, kind: str, sizes: np.ndarray) -> np.ndarray:
    if kind == "sparse":
        means = products.mean(axis=0)
        products = products - means - means[:, None] + means.mean()
    single = sizes.astype(np.float32)
    kernel = products * (LINEAR[kind] + BY_LENGTH[kind] * np.outer(single, single))
    if GAUSSIAN[kind]:
        squares = products.diagonal()
        kernel += GAUSSIAN[kind] * np.exp(-GAMMA * (squares[:, None] + squares - 2 * products))
    return kernel


def _solve(
    kernel: np.ndarray, targets: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Dual coefficients, and the leave-one-out predictions that the inverse gives for free."""
    from scipy.linalg import cholesky, lapack

    penalised = kernel.astype(float, order="F")
    penalised[np.diag_indices(len(targets))] += penalty
    lower = cholesky(penalised, lower=True, overwrite_a=True, check_finite=False)
    root, _ = lapack.dtrtri(lower, lower=True, overwrite_c=True)
    duals = root.T @ (root @ targets)
    return duals, targets - duals / np.einsum("ij,ij->j", root, root)


def fit_forest(
    columns: np.ndarray, targets: np.ndarray, trees: int, seed: int
) -> tuple[State, np.ndarray]:
    """The state, and each essay's prediction by the trees that did not see it."""
    from sklearn.ensemble import ExtraTreesRegressor

    forest = ExtraTreesRegressor(
        trees,
        min_samples_leaf=SMALLEST_LEAF,
        max_features=COLUMNS_TRIED,
        bootstrap=True,
        random_state=seed,
    ).fit(columns, targets)
    grown = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
    children = []
    for tree, root in zip(grown, roots, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        # A leaf leads to itself, so every tree can be walked for the same number of steps.
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
    state = {
        "roots": roots,
        "depth": max(tree.max_depth for tree in grown),
        "children": np.concatenate(children).astype(np.int32),
        "column": np.concatenate([tree.feature.clip(0) for tree in grown]).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in grown]),
        "value": np.concatenate([tree.value.ravel() for tree in grown]),
    }
    unseen = np.ones((len(targets), trees), dtype=bool)
    for tree, rows in enumerate(forest.estimators_samples_):
        unseen[rows, tree] = False
    # An essay that every tree saw gets the mean target.
    prior = ~unseen.any(axis=1)
    totals = (_leaves(state, columns) * unseen).sum(axis=1) + prior * targets.mean()
    return state, totals / (unseen.sum(axis=1) + prior)


def predict_forest(state: State, columns: np.ndarray) -> np.ndarray:
    return _leaves(state, columns).mean(axis=1)


def _leaves(state: State, columns: np.ndarray) -> np.ndarray:
    """Each tree's value for each essay."""
    nodes = np.tile(state["roots"], (len(columns), 1))
    for _ in range(state["depth"]):
        values = np.take_along_axis(columns, state["column"][nodes], axis=1)
        nodes = state["children"][nodes, (values > state["threshold"][nodes]).astype(int)]
    return state["value"][nodes]
