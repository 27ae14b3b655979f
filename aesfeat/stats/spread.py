"""How far scores may be stretched towards the spread of the ratings."""

import math

import numpy as np

FLAT = 1e-9
"""A spread below this, on the unit scale, is rounding error."""
MOST_STRETCH = 3.0
FULL_STRETCH_CORRELATION = 0.4
STEPS_EXPONENT, MOST_STEPS = -0.25, 100
"""On the unit scale, ratings spread in proportion to this power of the number of steps."""


def standardised(values: np.ndarray) -> np.ndarray:
    """Mean 0 and spread 1, or all 0 where the values do not vary."""
    spread = values.std()
    return (values - values.mean()) / spread if spread > FLAT else np.zeros(len(values))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's r, and 0 where either side is constant."""
    return float(np.mean(standardised(first) * standardised(second)))


def stretch_factor(
    spread: float, wanted: float, trust: float = 1.0, most: float = MOST_STRETCH
) -> float:
    """What to multiply by to get the `wanted` spread. Widening needs trust; narrowing does not."""
    if spread <= FLAT:
        return 1.0
    factor = min(wanted / spread, most)
    return factor if factor < 1 else 1 + trust * (factor - 1)


def trust_in(human: np.ndarray, raw: np.ndarray) -> float:
    """From 0 where raw scores may be noise, to 1 where they clearly follow the ratings."""
    agreement = correlation(human, raw)
    if agreement <= 0 or len(raw) < 4:
        return 0.0
    fisher_z = math.atanh(min(agreement, 0.999)) * math.sqrt(len(raw) - 3)
    return min(agreement / FULL_STRETCH_CORRELATION, 1.0) * math.erf(fisher_z / math.sqrt(2))


def log_steps(points: float) -> float:
    return math.log(min(points - 1, MOST_STEPS))
