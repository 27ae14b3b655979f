"""Which raters are harsh or lenient, with a machine's scores as the common yardstick."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from aesfeat.stats.agreement import ratio
from aesfeat.stats.bootstrap import CONFIDENCE, FEWEST_FOR_AN_INTERVAL
from aesfeat.stats.verdicts import TOO_FEW, UNDEFINED

HARSH, LENIENT, UNCLEAR = "harsh", "lenient", "no clear difference"


@dataclass(frozen=True)
class Severity:
    """How far above the other raters this one marks. Undefined figures are NaN."""

    difference: float
    margin: float
    """Half the width of an interval. The raters' intervals hold all together, 95% of the time."""
    verdict: str


def severities(
    gaps: np.ndarray,
    raters: Mapping[str, np.ndarray],
    prompts: Collection[np.ndarray],
    least: float,
) -> dict[str, Severity]:
    """`gaps` are the ratings less the machine's scores, and the others hold rows of them.

    A difference under `least` gets no verdict, however many essays show it.
    """
    cells = _Cells(gaps, raters.values(), prompts)
    everyone = np.ones(len(raters), dtype=bool)
    found = [cells.contrast(at, everyone) for at in range(len(raters))]

    def leaning(difference: float, margin: float) -> float:
        return np.sign(difference) if abs(difference) > max(least, margin) else 0

    verdicts = [UNDEFINED if np.isnan(d) else TOO_FEW if np.isnan(m) else UNCLEAR for d, m in found]
    # Beside one harsh rater all the others look lenient. So the clearest is judged first, and each
    # later one must also differ from those who have not been singled out.
    clear = [at for at, own in enumerate(found) if verdicts[at] == UNCLEAR and leaning(*own)]
    usual = everyone.copy()
    for at in sorted(clear, key=lambda at: found[at][1] / abs(found[at][0])):
        again = cells.contrast(at, usual)
        if np.isnan(again[0]) or leaning(*again) == leaning(*found[at]):
            verdicts[at] = LENIENT if found[at][0] > 0 else HARSH
            usual[at] = False
    return {name: Severity(*found[at], verdicts[at]) for at, name in enumerate(raters)}


class _Cells:
    """The gaps by rater and prompt. The machine's own bias differs from prompt to prompt."""

    def __init__(
        self, gaps: np.ndarray, raters: Collection[np.ndarray], prompts: Collection[np.ndarray]
    ) -> None:
        prompt_of = np.zeros(len(gaps), dtype=int)
        for at, rows in enumerate(prompts):
            prompt_of[rows] = at
        self.counts, self.sums, squares = (
            np.array([np.bincount(prompt_of[rows], own[rows], len(prompts)) for rows in raters])
            for own in (np.ones(len(gaps)), gaps, gaps**2)
        )
        scatter = np.maximum(squares - self.sums**2 / np.maximum(self.counts, 1), 0).sum(axis=1)
        freedom = np.maximum(self.counts - 1, 0).sum(axis=1)
        self.freedom = freedom.sum()
        self.variance = ratio(scatter.sum(), self.freedom)
        # An erratic rater's mean is less sure. A steady one's few essays earn no such credit.
        self.own_variances = np.fmax(ratio(scatter, freedom), self.variance)

    def contrast(self, rater: int, among: np.ndarray) -> tuple[float, float]:
        """The difference from the others `among` these on the same prompts, and its margin."""
        from scipy.special import stdtrit

        others = among & (np.arange(len(among)) != rater)
        own, rest = self.counts[rater], self.counts[others].sum(axis=0)
        if not (shared := own * rest > 0).any():
            return np.nan, np.nan
        own, rest = own[shared], rest[shared]
        gaps = self.sums[rater, shared] / own - self.sums[others].sum(axis=0)[shared] / rest
        weights = own * rest / (own + rest)
        weights /= weights.sum()
        difference = float(weights @ gaps)
        if min(own.sum(), rest.sum()) < FEWEST_FOR_AN_INTERVAL:
            return difference, np.nan
        error = np.sqrt(weights**2 @ (self.own_variances[rater] / own + self.variance / rest))
        tests = 1 if len(among) == 2 else len(among)  # Bonferroni. Two raters are one comparison.
        return difference, float(error * stdtrit(self.freedom, 1 - (1 - CONFIDENCE) / 2 / tests))
