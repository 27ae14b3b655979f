"""The usual thresholds for putting machine scores to use (Williamson, Xi & Breyer, 2012)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

PASS, FAIL, TOO_FEW, UNDEFINED = "pass", "fail", "too few essays", "undefined"
FEWEST_FOR_ANY_VERDICT = 30
WEAK_QWK = 0.5
"""Below it a teacher is warned, however few essays it rests on."""
ENOUGH_ESSAYS = 100
"""With fewer, a verdict needs the whole bootstrap interval on one side of the threshold."""


@dataclass(frozen=True)
class Threshold:
    least: float = -math.inf
    most: float = math.inf

    def verdict(self, value: float, interval: tuple[float, float], n: int) -> str:
        if n and n < FEWEST_FOR_ANY_VERDICT:
            return TOO_FEW
        if math.isnan(value):
            return UNDEFINED
        low, high = (value, value) if n >= ENOUGH_ESSAYS else interval
        # Rounded, so that a figure exactly on the threshold is not failed by its last bit.
        low, high = round(low, 12), round(high, 12)
        if self.least <= low and high <= self.most:
            return PASS
        return FAIL if high < self.least or low > self.most else TOO_FEW


THRESHOLDS = {
    "qwk": Threshold(least=0.70),
    "degradation": Threshold(most=0.10),
    "smd": Threshold(least=-0.15, most=0.15),
    "dsm": Threshold(least=-0.10, most=0.10),
    # They set none for spread. At 1.2, twice as many essays land two deviations from the mean as
    # people put there. A scorer that gives each essay its expected rating is narrower by its
    # correlation with the raters, which they allow to be as low as .70.
    "sd_ratio": Threshold(least=0.70, most=1.20),
}


def worst(verdicts: Iterable[str]) -> str:
    """One verdict for several: any failure fails, and otherwise those that were judged decide."""
    found = set(verdicts)
    return next((verdict for verdict in (FAIL, PASS, TOO_FEW) if verdict in found), UNDEFINED)
