"""What a second human reading is expected to change, from one rating and a machine's score.

A rating is the essay's true score plus the reader's error. Some share of what the machine cannot
predict of a rating is that error, and a second reader is expected to take that share back.
"""

from dataclasses import dataclass

import numpy as np

from aesfeat.stats.agreement import Moments, centred, ratio

FEWEST_PAIRS = 20
USUAL_RELIABILITY = 0.7
"""The correlation of two readers, where too few essays have two ratings to tell."""


@dataclass(frozen=True)
class Rereading:
    """One prompt's essays. Each one's `drop` is its first rating less its second."""

    first: np.ndarray
    drop: np.ndarray
    variance: np.ndarray
    """Of `drop`; 0 where the second rating is known."""
    basis: str
    """`assumed`, `estimated` from some second ratings, or `measured` on all."""

    @classmethod
    def of(cls, first: np.ndarray, machine: np.ndarray, second: np.ndarray) -> "Rereading":
        """`second` is NaN where there is none."""
        moments, known = Moments.of(first, machine), np.isfinite(second)
        slope = np.nan_to_num(ratio(moments.covariance, moments.system_variance))
        surprise = centred(first) - slope * centred(machine)
        drop, unexplained = first - second, np.mean(surprise**2)
        share = ratio((1 - USUAL_RELIABILITY) * moments.human_variance, unexplained)
        basis = "assumed"
        if known.sum() >= FEWEST_PAIRS:
            # A regression on the surprise holds even if only the surprising essays were read twice.
            share = ratio(drop[known] @ surprise[known], surprise[known] @ surprise[known])
            basis = "measured" if known.all() else "estimated"
        share = np.clip(np.nan_to_num(share), 0, 1)
        variance = np.where(known, 0, share * (2 - share) * unexplained)
        return cls(first, np.where(known, drop, share * surprise), variance, basis)

    def outcome(self, read: np.ndarray) -> tuple[float, float]:
        """Where the essays `read` get the mean of two ratings, and the others keep their first.

        Gives the QWK with reading every essay twice, and the share of the readers' squared
        differences that lies among those read.
        """
        double, squares = self.first - self.drop / 2, self.drop**2 + self.variance
        final = np.where(read, double, self.first)
        chance = final.var() + double.var() + (final - double).mean() ** 2
        chance += np.mean(self.variance * (1 + read)) / 4
        return 1 - ratio(np.mean(squares * ~read) / 4, chance), ratio(squares @ read, squares.sum())
