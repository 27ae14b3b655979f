"""Every statistic of one set of essays, with its interval or the reason it is undefined."""

from dataclasses import dataclass

import numpy as np

from aesfeat.stats import agreement
from aesfeat.stats.agreement import TOLERANCE
from aesfeat.stats.bootstrap import Resampler
from aesfeat.stats.moments import Moments, mean
from aesfeat.stats.sample import Sample
from aesfeat.stats.true_score import true_score_fit

ON_THE_GRID = ("s1", "exact", "adjacent", "kappa", "human_exact", "human_adjacent", "human_kappa")
OF_INTERVALS = ("coverage", "interval_width")
OF_RATERS = (
    "human_qwk",
    "human_pearson",
    "human_smd",
    "human_exact",
    "human_adjacent",
    "human_kappa",
    "qwk_with_first_rater",
    "degradation",
    "prmse",
)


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
    moments = Moments.of(human, unrounded)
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
        "smd_rounded": agreement.smd(human, score),
        "qwk_unrounded": moments.qwk,
        "pearson": moments.pearson,
        "rmse": agreement.rmse(human, unrounded),
        "r2": agreement.r2(human, unrounded),
        "smd": moments.smd,
        "human_mean": mean(human),
        "human_sd": agreement.standard_deviation(human),
        "score_mean": mean(score),
        "score_sd": agreement.standard_deviation(score),
        "unrounded_mean": mean(unrounded),
        "unrounded_sd": agreement.standard_deviation(unrounded),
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
    return draws | {
        "rmse": np.sqrt(draws["rmse"]),
        "qwk": resampler.moments(human, sample.score).qwk,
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
