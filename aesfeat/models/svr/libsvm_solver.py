"""LIBSVM's epsilon-SVR over a precomputed Gram matrix."""

import re
from ctypes import POINTER, c_double, cast
from dataclasses import dataclass

import numpy as np
from libsvm import svm

NODE = np.dtype(svm.svm_node)
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Dual:
    coefficients: np.ndarray
    """One for each training essay; zero unless it is a support vector."""
    bias: float
    iterations: int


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

    def solve(self, cost: float, epsilon: float) -> Dual:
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
        return Dual(coefficients, -model.rho[0], sum(map(int, iterations)))
