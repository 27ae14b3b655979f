"""Ridge regression over a sum of linear and Gaussian kernels, one of each for a block."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from aesfeat.scorers.base import Examples
from aesfeat.scorers.gram import gram
from aesfeat.scorers.scaling import Scaler, kind_of
from aesfeat.support.state import State

# Shares of a block's weight. A wide block holds an essay's direction and not its size, so it also
# enters scaled by length; a wide dense one does best through a Gaussian kernel.
LINEAR = {"narrow": 0.4, "wide": 0.12, "sparse": 0.5}
BY_LENGTH = {"narrow": 0.0, "wide": 0.25, "sparse": 0.2}
GAUSSIAN = {"narrow": 0.2, "wide": 1.7, "sparse": 0.0}
GAMMA = 0.5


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
