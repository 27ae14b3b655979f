"""The statistics that tuning, ablation and comparison can optimise."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from aesfeat.stats.agreement import pearson, qwk, s1, s2, s3
from aesfeat.stats.moments import Figure


@dataclass(frozen=True)
class Criterion:
    function: Callable[[ArrayLike, ArrayLike], Figure]
    """Takes the ratings and the system's scores."""
    higher_is_better: bool
    uses_grid: bool
    """Whether it takes `score`; otherwise it takes `raw_score`, clipped to the scale."""


CRITERIA: dict[str, Criterion] = {
    "qwk": Criterion(qwk, higher_is_better=True, uses_grid=True),
    "s1": Criterion(s1, higher_is_better=False, uses_grid=True),
    "s2": Criterion(s2, higher_is_better=False, uses_grid=False),
    "s3": Criterion(s3, higher_is_better=False, uses_grid=False),
    "pc": Criterion(pearson, higher_is_better=True, uses_grid=False),
}
