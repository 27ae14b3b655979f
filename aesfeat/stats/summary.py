"""Every statistic of one set of essays, with its interval or the reason it is undefined."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from aesfeat.stats import agreement
from aesfeat.stats.agreement import TOLERANCE, Moments, mean, ratio, standard_deviation
from aesfeat.stats.bootstrap import Resampler

ON_THE_GRID = ("s1", "exact", "adjacent", "kappa", "human_exact", "human_adjacent", "human_kappa")
OF_INTERVALS = ("coverage", "interval_width")
_HUMAN = ("qwk", "pearson", "smd", "exact", "adjacent", "kappa")
OF_RATERS = (*(f"human_{n}" for n in _HUMAN), "qwk_with_first_rater", "degradation", "prmse")


@dataclass(frozen=True)
class TrueScoreFit:
    """All are NaN unless some essay was rated twice."""

    error_variance: float
    true_variance: float
    true_mse: float

    @property
    def prmse(self) -> float:
        """The share of true-score variance explained; NaN where raters show none to explain."""
        return 1 - ratio(self.true_mse, self.true_variance)


def true_score_fit(ratings: ArrayLike, system: ArrayLike) -> TrueScoreFit:
    """`ratings` has a row for each essay and a column for each rater, with NaN for no rating."""
    table = np.asarray(ratings, dtype=float)
    counts = np.isfinite(table).sum(axis=1)
    rated = counts > 0
    table, scores, counts = table[rated], np.asarray(system, dtype=float)[rated], counts[rated]
    essays, total = len(counts), counts.sum()
    if total == essays:
        return TrueScoreFit(np.nan, np.nan, np.nan)
    origin = np.nanmin(table)  # so that constant ratings have a variance of exactly zero
    table, scores = table - origin, scores - origin
    averages = np.nansum(table, axis=1) / counts
    error = float(np.nansum((table - averages[:, None]) ** 2) / (total - essays))
    between = counts @ (averages - np.nansum(table) / total) ** 2
    return TrueScoreFit(
        error_variance=error,
        true_variance=ratio(between - (essays - 1) * error, total - counts @ counts / total),
        true_mse=ratio(counts @ (averages - scores) ** 2 - essays * error, total),
    )


@dataclass(frozen=True)
class Sample:
    """Every column has a value for each essay, in the scale's units, and NaN where it has none."""

    human: np.ndarray
    score: np.ndarray
    """The reported score, on the scale's grid."""
    raw: np.ndarray
    """The scorer's own output, clipped to the scale."""
    unrounded: np.ndarray
    """The reported score before rounding, trimmed as RSMTool trims it."""
    low: np.ndarray
    high: np.ndarray
    first: np.ndarray
    second: np.ndarray
    """With `first`, the independent ratings, stretched to the scale where ratings are added."""
    step: np.ndarray
    rater_step: np.ndarray
    """One step of a single rater's scale, stretched likewise."""

    def __len__(self) -> int:
        return len(self.human)

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(*(getattr(self, column.name)[rows] for column in fields(self)))

    def double_rated(self) -> "Sample":
        return self.take(np.isfinite(self.first) & np.isfinite(self.second))

    def standardised_within(self, parts: list[np.ndarray]) -> "Sample":
        """In standard deviations of each part's ratings; NaN where those don't vary."""
        centre, spread = np.full((2, len(self)), np.nan)
        for rows in parts:
            centre[rows] = mean(self.human[rows])
            spread[rows] = standard_deviation(self.human[rows]) or np.nan
        moved = Sample(*((getattr(self, column.name) - centre) / spread for column in fields(self)))
        return replace(moved, step=self.step / spread, rater_step=self.rater_step / spread)


@dataclass(frozen=True)
class Summary:
    n: int
    n_double_rated: int
    figures: dict[str, float]
    """NaN where undefined."""
    reasons: dict[str, str]
    """Why each undefined figure is so."""
    draws: dict[str, np.ndarray]
    """The main figures' values in each bootstrap resample."""

    def essays_behind(self, figure: str) -> int:
        return self.n_double_rated if figure in OF_RATERS else self.n


def summarise(
    sample: Sample,
    rng: np.random.Generator,
    *,
    differences: np.ndarray | None = None,
    standardised: bool = False,
) -> Summary:
    """`differences` are the essays' standardised differences, unrounded and rounded, for DSM.

    `standardised` says that the essays come from different scales, so no two share a grid.
    """
    twice = sample.double_rated()
    figures = _machine_figures(sample, standardised) | _rater_figures(sample, twice, standardised)
    if differences is not None:
        figures["dsm"], figures["dsm_rounded"] = map(mean, differences)
    if np.isnan(sample.step).any():
        figures |= dict.fromkeys(ON_THE_GRID, np.nan)
    undefined = [name for name, value in figures.items() if not np.isfinite(value)]
    draws = _machine_draws(sample, differences, rng) | _rater_draws(twice, rng)
    return Summary(
        n=len(sample),
        n_double_rated=len(twice),
        figures=figures,
        reasons={name: _reason(name, sample, twice, standardised) for name in undefined},
        draws={name: values for name, values in draws.items() if name not in undefined},
    )


def _kappa(first: np.ndarray, second: np.ndarray, step: np.ndarray, standardised: bool) -> float:
    return np.nan if standardised or np.isnan(step).any() else agreement.kappa(first, second)


def _machine_figures(sample: Sample, standardised: bool) -> dict[str, float]:
    human, score, unrounded = sample.human, sample.score, sample.unrounded
    moments, squared_error = Moments.of(human, unrounded), agreement.s3(human, unrounded)
    bounded = np.isfinite(sample.low) & np.isfinite(sample.high)
    covered = (sample.low - TOLERANCE <= human) & (human <= sample.high + TOLERANCE)
    return {
        "qwk": agreement.qwk(human, score),
        "s1": agreement.s1(human, score),
        "s2": agreement.s2(human, sample.raw),
        "s3": agreement.s3(human, sample.raw),
        "pc": agreement.pearson(human, sample.raw),
        "exact": agreement.exact_agreement(human, score),
        "adjacent": agreement.adjacent_agreement(human, score, sample.step),
        "kappa": _kappa(human, score, sample.step, standardised),
        "smd_rounded": Moments.of(human, score).smd,
        "qwk_unrounded": moments.qwk,
        "pearson": moments.pearson,
        "rmse": squared_error**0.5,
        "r2": 1 - ratio(squared_error, moments.human_variance),
        "smd": moments.smd,
        "human_mean": mean(human),
        "human_sd": standard_deviation(human),
        "score_mean": mean(score),
        "score_sd": standard_deviation(score),
        "sd_ratio": Moments.of(human, score).sd_ratio,
        "unrounded_mean": mean(unrounded),
        "unrounded_sd": standard_deviation(unrounded),
        "coverage": mean(covered[bounded]),
        "interval_width": mean((sample.high - sample.low)[bounded]),
    }


def _rater_figures(sample: Sample, twice: Sample, standardised: bool) -> dict[str, float]:
    if not len(twice):
        return dict.fromkeys(OF_RATERS, np.nan)
    first, second = twice.first, twice.second
    humans, machine = Moments.of(first, second), agreement.qwk(first, twice.score)
    ratings = np.column_stack([sample.first, sample.second])
    return {
        "human_qwk": humans.qwk,
        "human_pearson": humans.pearson,
        "human_smd": humans.pooled_smd,
        "human_exact": agreement.exact_agreement(first, second),
        "human_adjacent": agreement.adjacent_agreement(first, second, twice.rater_step),
        "human_kappa": _kappa(first, second, twice.step, standardised),
        # Like with like: a resolved score is easier to agree with than a single rater is.
        "qwk_with_first_rater": machine,
        "degradation": humans.qwk - machine,
        "prmse": true_score_fit(ratings, sample.unrounded).prmse,
    }


def _machine_draws(
    sample: Sample, differences: np.ndarray | None, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    if not len(sample):
        return {}
    resampler, human = Resampler(len(sample), rng), sample.human
    missed, error = np.abs(sample.score - human), np.abs(sample.raw - human)
    terms = {
        "s1": missed > TOLERANCE,
        "s2": error,
        "s3": error**2,
        "exact": missed <= TOLERANCE,
        "adjacent": missed <= sample.step + TOLERANCE,
        "rmse": (sample.unrounded - human) ** 2,
    } | ({} if differences is None else {"dsm": differences[0]})
    draws = dict(zip(terms, resampler.means(*terms.values()), strict=True))
    unrounded = resampler.moments(human, sample.unrounded)
    rounded = resampler.moments(human, sample.score)
    return draws | {
        "rmse": np.sqrt(draws["rmse"]),
        "qwk": rounded.qwk,
        "sd_ratio": rounded.sd_ratio,
        "pc": resampler.moments(human, sample.raw).pearson,
        "qwk_unrounded": unrounded.qwk,
        "pearson": unrounded.pearson,
        "smd": unrounded.smd,
    }


def _rater_draws(twice: Sample, rng: np.random.Generator) -> dict[str, np.ndarray]:
    if not len(twice):
        return {}
    resampler = Resampler(len(twice), rng)
    humans = resampler.moments(twice.first, twice.second).qwk
    machine = resampler.moments(twice.first, twice.score).qwk
    return {"human_qwk": humans, "degradation": humans - machine}


def _reason(name: str, sample: Sample, twice: Sample, standardised: bool) -> str:
    if not len(sample):
        return "no essay has both a rating and a score"
    if name in OF_INTERVALS:
        return "the scores have no intervals"
    if name in OF_RATERS and not len(twice):
        return "no essay has a second rating"
    if name in ON_THE_GRID and np.isnan(sample.step).any():
        return "the scale is continuous"
    if name.endswith("kappa") and standardised:
        return "the prompts' scales differ"
    if name in OF_RATERS:
        if len(twice) == 1:
            return "only one essay has a second rating"
        if np.ptp(twice.first) == 0 or np.ptp(twice.second) == 0:
            return "a rater gave every essay the same rating"
        return "the raters agree too little to estimate a true score"
    if len(sample) == 1:
        return "there is only one essay"
    if np.ptp(sample.human) == 0:
        return "every essay has the same rating"
    return "every essay has the same score"
