"""Solving a regression on any of its rows: over the Gram matrix, or in the primal if too big."""

import re
import warnings
from collections.abc import Callable, Hashable, Mapping
from ctypes import POINTER, c_double, cast
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from libsvm import svm
from scipy import sparse

from aesfeat.featurizers.base import Matrix
from aesfeat.scorers.scaling import gram
from aesfeat.scorers.sharing import shared

NODE = np.dtype(svm.svm_node)
TOLERANCE = 1e-3
# The Gram matrix and LIBSVM's copies of it take 28 bytes a cell: 0.7 GB here.
MOST_GRAM_ROWS = 5000
PRIMAL_PASSES = 300


@dataclass(frozen=True)
class Solution:
    predictions: np.ndarray
    """For every row, trained on or not."""
    bias: float
    weights: Callable[[], dict[str, np.ndarray]]
    """Of each block's columns, a row for each wave. Worked out only for the solution kept."""
    effort: float = 0.0
    """LIBSVM's iterations for each training essay."""
    is_final: bool = False
    """No larger C would change the solution."""
    converged: bool = True


Solve = Callable[[float], Solution]


@dataclass
class Solver:
    blocks: Mapping[str, Matrix]
    gains: Mapping[str, float]
    """The kernel is the sum of the blocks' Gram matrices, each times its gain."""
    targets: np.ndarray
    epsilon: float
    seed: int
    scratch: Path | None
    waves: np.ndarray | None = None
    """(rows, waves), for the Gram matrix alone: dense columns enter once times each wave."""
    key: Hashable = None
    """The same for targets that have the same kernel."""

    def on(self, rows: np.ndarray) -> Solve:
        return self._primal(rows) if len(self.targets) > MOST_GRAM_ROWS else self._dual(rows)

    @cached_property
    def _kernel(self) -> np.ndarray:
        return shared(("kernel", self.key), self._summed_grams)

    def _summed_grams(self) -> np.ndarray:
        kernel = np.zeros((len(self.targets),) * 2, dtype=np.float32)
        for name, values in self.blocks.items():
            products = np.float32(self.gains[name]) * gram(name, values, self.scratch)
            if self.waves is not None and not sparse.issparse(values):
                products *= self.waves @ self.waves.T
            kernel += products
        return kernel

    def _weights(self, name: str, coefficients: np.ndarray) -> np.ndarray:
        values = self.blocks[name]
        if self.waves is not None and not sparse.issparse(values):
            coefficients = coefficients[:, None] * self.waves
        return self.gains[name] * (values.T @ coefficients).T

    def _dual(self, rows: np.ndarray) -> Solve:
        kernel = self._kernel[rows]
        problem = GramProblem(kernel[:, rows], self.targets[rows])

        def solve(cost: float) -> Solution:
            coefficients, bias, iterations = problem.solve(cost, self.epsilon)
            spread = np.bincount(rows, coefficients, len(self.targets))
            return Solution(
                np.einsum("i,ij->j", coefficients, kernel) + bias,
                bias,
                lambda: {name: self._weights(name, spread) for name in self.blocks},
                effort=iterations / len(rows),
                is_final=bool(np.abs(coefficients).max() < cost * (1 - 1e-9)),
            )

        return solve

    def _primal(self, rows: np.ndarray) -> Solve:
        """LIBLINEAR on the columns: the same loss, in memory that grows with the essays."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVR

        blocks, targets = self.blocks, self.targets[rows]
        factors = {name: float(np.sqrt(gain)) for name, gain in self.gains.items()}
        parts = [values[rows] * np.float32(factors[name]) for name, values in blocks.items()]
        if any(map(sparse.issparse, parts)):
            columns = sparse.hstack([sparse.csr_matrix(part) for part in parts], "csr", np.float64)
        else:
            columns = np.hstack(parts, dtype=np.float64)
        ends = np.cumsum([values.shape[1] for values in blocks.values()])[:-1]
        regressor = LinearSVR(
            epsilon=self.epsilon, tol=1e-2, max_iter=PRIMAL_PASSES, random_state=self.seed
        )

        def solve(cost: float) -> Solution:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                # LIBLINEAR penalises the bias, so it gets targets that need little.
                regressor.set_params(C=cost).fit(columns, targets - targets.mean())
            pieces = zip(blocks, np.split(regressor.coef_, ends), strict=True)
            weights = {name: factors[name] * piece for name, piece in pieces}
            bias = float(regressor.intercept_[0] + targets.mean())
            predictions = bias + sum(blocks[n] @ w.astype(np.float32) for n, w in weights.items())
            converged = regressor.n_iter_ < PRIMAL_PASSES
            return Solution(
                np.asarray(predictions, float), bias, lambda: weights, converged=converged
            )

        return solve


class GramProblem:
    """One training set, laid out once for LIBSVM and then solved for any C."""

    def __init__(self, gram: np.ndarray, targets: np.ndarray) -> None:
        count = len(targets)
        # A row is its serial number, every kernel value (zeros too) and an end mark. Laying the
        # nodes out here is far quicker than the package's conversion, and drops no zero.
        self._nodes = np.empty((count, count + 2), dtype=NODE)
        self._nodes["index"] = np.append(np.arange(count + 1), -1)
        self._nodes["value"][:, 0] = np.arange(1, count + 1)
        self._nodes["value"][:, 1:-1] = gram
        self._rows = self._nodes.ctypes.data + np.arange(count, dtype=np.uintp) * np.uintp(
            self._nodes.strides[0]
        )
        self._targets = np.ascontiguousarray(targets, dtype=np.float64)
        self._problem = svm.svm_problem.__new__(svm.svm_problem)
        self._problem.l = count
        self._problem.y = self._targets.ctypes.data_as(POINTER(c_double))
        self._problem.x = cast(self._rows.ctypes.data, POINTER(POINTER(svm.svm_node)))

    def solve(self, cost: float, epsilon: float) -> tuple[np.ndarray, float, int]:
        """Each essay's dual coefficient, the bias, and the number of iterations."""
        count = len(self._targets)
        megabytes = max(10, 4 * count * count // 2**20 + 10)
        options = f"-s 3 -t 4 -c {cost} -p {epsilon} -e {TOLERANCE} -m {megabytes}"
        parameter = svm.svm_parameter(options)  # This resets the listener, so it comes first.
        messages: list[bytes] = []
        listener = svm.PRINT_STRING_FUN(messages.append)
        svm.libsvm.svm_set_print_string_function(listener)
        try:
            model = svm.toPyModel(svm.libsvm.svm_train(self._problem, parameter))
        finally:
            svm.libsvm.svm_set_print_string_function(svm.ctypes_print_null)
        coefficients = np.zeros(count)
        if model.l:  # Constant ratings leave no support vectors.
            support = np.ctypeslib.as_array(model.sv_indices, (model.l,)) - 1
            coefficients[support] = np.ctypeslib.as_array(model.sv_coef[0], (model.l,))
        iterations = re.findall(rb"#iter = (\d+)", b"".join(messages))
        return coefficients, -model.rho[0], sum(map(int, iterations))
