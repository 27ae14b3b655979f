"""The linear path: a ridge regression on contrasts between essays of one prompt."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

PENALTIES = (1.0, 4.0, 16.0, 64.0, 256.0)
PROMPT_VARIANCE = 1.0
"""The prior variance of a prompt's offset, in units of an essay's residual variance."""


def fit_linear(
    columns: np.ndarray, target: np.ndarray, prompt: np.ndarray, held_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Random-intercept regressions, one a member, with the penalty best on held-out essays.

    A large prompt's mean says almost nothing, and a prompt with one essay still counts.
    Gives weights (members, columns), the offsets that put prompts' targets on one footing
    (members, prompts), and the penalty.
    """
    sizes = np.bincount(prompt)
    table = np.column_stack([columns, target.astype(np.float32)])
    table -= table.mean(0)
    means = np.array([table[prompt == number].mean(0) for number in range(len(sizes))])
    kept = 1 / (1 + PROMPT_VARIANCE * sizes)
    table -= ((1 - np.sqrt(kept))[:, None] * means).astype(np.float32)[prompt]

    whole = (table.T @ table).astype(float)
    weights = np.zeros((len(PENALTIES), len(held_out), columns.shape[1]))
    errors = np.zeros(len(PENALTIES))
    for member, held in enumerate(held_out):
        rows = table[held]
        products = whole - rows.T @ rows
        for index, penalty in enumerate(PENALTIES if columns.shape[1] else ()):
            system = products[:-1, :-1].copy()
            system.flat[:: len(system) + 1] += penalty
            factors = cho_factor(system.T, overwrite_a=True, check_finite=False)
            weights[index, member] = cho_solve(factors, products[:-1, -1], check_finite=False)
        errors += np.square(weights[:, member] @ rows[:, :-1].T - rows[:, -1]).sum(1)
    best = int(errors.argmin())
    offsets = (weights[best] @ means[:, :-1].T - means[:, -1]) * (1 - kept)
    return weights[best], offsets, PENALTIES[best]
