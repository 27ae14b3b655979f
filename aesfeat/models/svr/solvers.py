"""Solving a design on any of its rows: over its Gram matrix, or in the primal if too big."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from aesfeat.models.gram import gram
from aesfeat.models.svr.design import Design, Weights

# The Gram matrix and LIBSVM's copies of it take 28 bytes a cell: 0.7 GB here.
MOST_GRAM_ROWS = 5000
PRIMAL_PASSES = 300


@dataclass(frozen=True)
class Solution:
    predictions: np.ndarray
    """For every row of the design."""
    bias: float
    weights: Callable[[], Weights]
    """Worked out only for the solution that is kept."""
    effort: float = 0.0
    """LIBSVM's iterations for each training essay."""
    is_final: bool = False
    """No larger C would change the solution."""
    converged: bool = True


Solve = Callable[[float], Solution]


class GramSolver:
    def __init__(self, design: Design, epsilon: float, scratch: Path | None) -> None:
        self.design, self.epsilon = design, epsilon
        self.kernel = np.zeros((len(design.targets),) * 2, dtype=np.float32)
        for name, values in design.blocks.items():
            self.kernel += np.float32(design.gains[name]) * gram(name, values, scratch)

    def on(self, rows: np.ndarray) -> Solve:
        from aesfeat.models.svr.libsvm_solver import GramProblem

        kernel = self.kernel[rows]
        problem = GramProblem(kernel[:, rows], self.design.targets[rows])

        def solve(cost: float) -> Solution:
            dual = problem.solve(cost, self.epsilon)
            return Solution(
                np.einsum("i,ij->j", dual.coefficients, kernel) + dual.bias,
                dual.bias,
                lambda: self._weights(rows, dual.coefficients),
                effort=dual.iterations / len(rows),
                is_final=bool(np.abs(dual.coefficients).max() < cost * (1 - 1e-9)),
            )

        return solve

    def _weights(self, rows: np.ndarray, coefficients: np.ndarray) -> Weights:
        spread = np.zeros(len(self.design.targets))
        spread[rows] = coefficients
        blocks, gains = self.design.blocks, self.design.gains
        return {name: gains[name] * (values.T @ spread) for name, values in blocks.items()}


class PrimalSolver:
    """LIBLINEAR on the columns themselves: the same loss, in memory that grows with the essays."""

    def __init__(self, design: Design, epsilon: float, seed: int) -> None:
        self.design, self.epsilon, self.seed = design, epsilon, seed
        self.factors = {name: float(np.sqrt(gain)) for name, gain in design.gains.items()}

    def on(self, rows: np.ndarray) -> Solve:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVR

        blocks, targets = self.design.blocks, self.design.targets[rows]
        parts = [values[rows] * np.float32(self.factors[n]) for n, values in blocks.items()]
        if any(map(sparse.issparse, parts)):
            columns = sparse.hstack([sparse.csr_matrix(part) for part in parts], "csr", np.float64)
        else:
            columns = np.hstack(parts, dtype=np.float64)
        ends = np.cumsum([values.shape[1] for values in blocks.values()])[:-1]

        def solve(cost: float) -> Solution:
            regressor = LinearSVR(
                C=cost,
                epsilon=self.epsilon,
                tol=1e-2,
                max_iter=PRIMAL_PASSES,
                random_state=self.seed,
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                # LIBLINEAR penalises the bias, so it gets targets that need little.
                regressor.fit(columns, targets - targets.mean())
            pieces = zip(blocks, np.split(regressor.coef_, ends), strict=True)
            weights = {name: self.factors[name] * piece for name, piece in pieces}
            bias = float(regressor.intercept_[0] + targets.mean())
            predictions = bias + sum(blocks[n] @ w.astype(np.float32) for n, w in weights.items())
            converged = regressor.n_iter_ < PRIMAL_PASSES
            return Solution(
                np.asarray(predictions, float), bias, lambda: weights, converged=converged
            )

        return solve


def solver_for(
    design: Design, epsilon: float, seed: int, scratch: Path | None
) -> GramSolver | PrimalSolver:
    if len(design.targets) > MOST_GRAM_ROWS:
        return PrimalSolver(design, epsilon, seed)
    return GramSolver(design, epsilon, scratch)
