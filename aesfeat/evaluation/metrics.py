"""The content of `metrics.json`."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.in_use import second_reading
from aesfeat.evaluation.levels import by_level
from aesfeat.evaluation.results import Evaluated, Results, positions
from aesfeat.stats.agreement import (
    CRITERIA,
    centred,
    mean,
    pearson,
    standard_deviation,
    standardised_differences,
)
from aesfeat.stats.bootstrap import FEWEST_FOR_AN_INTERVAL, Resampler, interval
from aesfeat.stats.severity import severities
from aesfeat.stats.summary import Sample, Summary, summarise
from aesfeat.stats.verdicts import (
    FAIL,
    FEWEST_FOR_ANY_VERDICT,
    PASS,
    THRESHOLDS,
    TOO_FEW,
    UNDEFINED,
)

FORMAT_VERSION = 1
GROUP_CHECKS = ("dsm",)
FIGURE_CHECKS = ("qwk", "degradation", "smd", "sd_ratio")
PROMPT_CHECKS = (*FIGURE_CHECKS, "levels")

Json = dict[str, Any]

ADDS, ADDS_NOTHING = "adds", "adds nothing"
LEAST_CORRELATION = 0.1
"""Below this, the scores explain under 1% of what sets the target apart."""
WORTHWHILE_CORRELATION = 0.3
"""An interval that reaches this high cannot show that a target adds nothing."""
FEWEST_ON_A_PROMPT = 5
MOST_ESSAYS = 0.9
"""The share of its essays on which a target must repeat another."""

Standard = dict[str, dict[str, np.ndarray]]
"""By prompt and essay ID, the rating and the raw score, each standardised within the prompt."""


def metrics(results: Results) -> Json:
    """Every statistic of the run, as strict JSON: an undefined figure is None, never NaN."""
    if results.parts:
        return _by_target(results)
    evaluated, scales = results.evaluated, results.scales
    summaries = {
        prompt: summarise(evaluated.sample.take(rows), _generator(prompt))
        for prompt, rows in evaluated.by_prompt.items()
    }
    judged = sum(summary.n >= FEWEST_FOR_ANY_VERDICT for summary in summaries.values()) or 1
    prompts = {
        name: _with_levels(summaries[name], evaluated.sample.take(rows), scales[name], judged)
        for name, rows in evaluated.by_prompt.items()
    }
    pooled = None
    if evaluated.shared_scale is not None:
        rated = [summary for summary in summaries.values() if summary.n]
        whole = rated[0] if len(rated) == 1 else summarise(evaluated.sample, _generator())
        pooled = _with_levels(whole, evaluated.sample, evaluated.shared_scale, 1)
    groups, seeds = _groups(evaluated), map(metrics, results.runs)
    values = [entry for column in groups.values() for entry in column.values()]
    return {
        **_heading(results),
        "scales_from_test_ratings": list(results.record.get("scales_from_test_ratings", ())),
        "counts": _counts(results),
        "mean": _mean(list(summaries.values())),
        "pooled": pooled,
        "pooled_unit_pc": defined(pearson(*evaluated.on_unit_scales(scales))),
        "verdicts": _tally(prompts.values(), PROMPT_CHECKS) | _tally(values, GROUP_CHECKS),
        "undefined": _undefined(list(summaries.values())),
        "seeds": [{name: run["mean"][name] for name in CRITERIA} for run in seeds],
        "prompts": prompts,
        "groups": groups,
        "raters": _raters(evaluated),
        **_in_use(results),
    }


def _heading(results: Results) -> Json:
    adapt = results.adapt if results.protocol else None
    return {"format_version": FORMAT_VERSION, "protocol": results.protocol, "adapt": adapt}


def _in_use(results: Results) -> Json:
    if results.batch_check is None:
        return {}
    reading = second_reading(results).summary if results.evaluated.essays else None
    model = results.record.get("deployed")
    return {"model": model, "batch_check": results.batch_check, "second_reader": reading}


def _by_target(results: Results) -> Json:
    """The mean has no intervals, since the targets' figures come from the same essays."""
    parts = results.targets
    targets = {t: metrics(parts[t]) | {"difference": d} for t, d in _differences(parts).items()}
    means = [own["mean"] for own in targets.values()]
    figures = {
        name: defined(mean(np.array([own[name] for own in means if own[name] is not None])))
        for name in means[0]
        if name not in ("n", "n_double_rated", "intervals")
    }
    counts = {
        "essays": len(results.corpus),
        "flagged": len({score.id for score in results.scores if score.warnings}),
        "held": len({i for own in parts.values() for i in own.final if own.final[i].held}),
        "overridden": len({essay for own in parts.values() for essay in own.overrides}),
    }
    judged = {essay.id for own in parts.values() for essay in own.evaluated.essays}
    return {
        **_heading(results),
        "counts": counts,
        "mean": {"n": len(judged), **figures},
        "targets": targets,
    }


def _generator(*names: str) -> np.random.Generator:
    """Seeded by name, so that an interval doesn't depend on what else is in the run."""
    return np.random.default_rng([0, *(zlib.crc32(ascii(name).encode()) for name in names)])


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _intervals(bounds: dict[str, tuple[float, float]]) -> Json:
    return {name: list(ends) for name, ends in bounds.items() if math.isfinite(ends[0])}


def _entry(summary: Summary, checks: tuple[str, ...]) -> Json:
    bounds = {
        name: interval(draws)
        for name, draws in summary.draws.items()
        if summary.essays_behind(name) >= FEWEST_FOR_AN_INTERVAL
    }
    verdicts = {
        name: THRESHOLDS[name].verdict(
            summary.figures[name],
            bounds.get(name, (math.nan, math.nan)),
            summary.essays_behind(name),
        )
        for name in checks
    }
    return {
        "n": summary.n,
        **{name: defined(value) for name, value in summary.figures.items()},
        "n_double_rated": summary.n_double_rated,
        "intervals": _intervals(bounds),
        "verdicts": verdicts,
        "undefined": summary.reasons,
    }


def _with_levels(summary: Summary, sample: Sample, scale: Scale, prompts: int) -> Json:
    entry = _entry(summary, FIGURE_CHECKS)
    levels, entry["verdicts"]["levels"] = by_level(sample.human, sample.score, scale, prompts)
    return entry | levels


def _mean(summaries: list[Summary]) -> Json:
    """Each figure's mean over the prompts that have it, with each prompt resampled on its own."""
    figures, bounds = {}, {}
    for name in summaries[0].figures if summaries else ():
        having = [summary for summary in summaries if name not in summary.reasons]
        figures[name] = mean(np.array([summary.figures[name] for summary in having]))
        draws = [summary.draws[name] for summary in having if name in summary.draws]
        if draws and sum(s.essays_behind(name) for s in having) >= FEWEST_FOR_AN_INTERVAL:
            bounds[name] = interval(_draws_of_mean(figures[name], np.array(draws)))
    return {
        "n": sum(summary.n for summary in summaries),
        **{name: defined(value) for name, value in figures.items()},
        "n_double_rated": sum(summary.n_double_rated for summary in summaries),
        "intervals": _intervals(bounds),
    }


def _draws_of_mean(value: float, draws: np.ndarray) -> np.ndarray:
    if len(draws) == 1:
        return draws[0]
    # Centred, since a small prompt's resamples are biased and a mean would keep all of the bias.
    defined = np.ma.masked_invalid(draws)
    deviations = (defined - defined.mean(axis=1, keepdims=True)).filled(0)
    return np.clip(value + deviations.mean(axis=0), defined.min(), defined.max())


def _groups(evaluated: Evaluated) -> dict[str, Json]:
    if not evaluated.by_group:
        return {}
    sample, differ = evaluated.sample, evaluated.shared_scale is None
    parts = list(evaluated.by_prompt.values()) if differ else [np.arange(len(sample))]
    gaps = np.full((2, len(sample)), np.nan)
    for rows in parts:
        systems = [sample.unrounded[rows], sample.score[rows]]
        gaps[:, rows] = standardised_differences(sample.human[rows], systems)
    usable = np.isfinite(gaps[0]) if differ else np.ones(len(sample), dtype=bool)
    if differ:
        sample = sample.standardised_within(parts)

    def entry(rows: np.ndarray, rng: np.random.Generator) -> Json:
        kept = rows[usable[rows]]
        found = summarise(sample.take(kept), rng, differences=gaps[:, kept], standardised=differ)
        return _entry(found, GROUP_CHECKS)

    return {
        column: {value: entry(rows, _generator(column, value)) for value, rows in values.items()}
        for column, values in evaluated.by_group.items()
    }


def _raters(evaluated: Evaluated) -> Json:
    """In points of the scale or, where scales differ, in deviations of each prompt's ratings."""
    sample, prompts = evaluated.sample, list(evaluated.by_prompt.values())
    named = positions(essay.rated_by for essay in evaluated.essays)
    if not (raters := {name: rows for name, rows in sorted(named.items()) if name}):
        return {}
    if evaluated.shared_scale is None:
        sample = sample.standardised_within(prompts)
    gaps = sample.human - sample.unrounded
    is_known = np.isfinite(gaps)
    raters = {name: rows[is_known[rows]] for name, rows in raters.items()}
    # A rater is allowed as much as the machine is.
    least = THRESHOLDS["smd"].most * standard_deviation(sample.human[is_known])
    return {
        name: {
            "n": len(raters[name]),
            "above_machine": defined(mean(gaps[raters[name]])),
            "difference": defined(own.difference),
            "interval": None
            if math.isnan(own.margin)
            else [own.difference - own.margin, own.difference + own.margin],
            "verdict": own.verdict,
        }
        for name, own in severities(gaps, raters, prompts, least).items()
    }


def _counts(results: Results) -> dict[str, int]:
    scores = results.scores
    return {
        "essays": len(scores),
        "scored": sum(score.score is not None for score in scores),
        "rated": sum(score.human is not None for score in scores),
        "evaluated": len(results.evaluated.essays),
        "anchors": sum(score.is_anchor for score in scores),
        "flagged": sum(bool(score.warnings) for score in scores),
        "held": sum(bool(final.held) for final in results.final.values()),
        "overridden": len(results.overrides),
    }


def _tally(entries: Iterable[Json], checks: tuple[str, ...]) -> dict[str, dict[str, int]]:
    found = Counter((name, entry["verdicts"][name]) for entry in entries for name in checks)
    verdicts = (PASS, FAIL, TOO_FEW, UNDEFINED)
    return {name: {verdict: found[name, verdict] for verdict in verdicts} for name in checks}


def _undefined(summaries: list[Summary]) -> dict[str, dict[str, int]]:
    """For each figure, how many prompts lack it for each reason."""
    counted: dict[str, Counter[str]] = {}
    for summary in summaries:
        for name, reason in summary.reasons.items():
            counted.setdefault(name, Counter())[reason] += 1
    return {name: dict(reasons) for name, reasons in counted.items()}


def _differences(results: Mapping[str, Results]) -> dict[str, dict[str, Any]]:
    """For each target, how well its difference from the essay's other targets is predicted."""
    standard = {target: _standard_scores(own) for target, own in results.items()}
    found: dict[str, dict[str, Any]] = {}
    for target, own in standard.items():
        judged = _judged(target, own, [other for t, other in standard.items() if t != target])
        # Twins both differ from the rest, and yet the second adds nothing.
        earlier = [t for t in found if found[t]["verdict"] == ADDS == judged["verdict"]]
        twin = next((t for t in earlier if _repeats(target, own, standard[t], judged["n"])), None)
        found[target] = judged | {"repeats": twin} | ({"verdict": ADDS_NOTHING} if twin else {})
    return found


def _repeats(target: str, own: Standard, other: Standard, essays: int) -> bool:
    pair = _judged(target, own, [other])
    return pair["verdict"] == ADDS_NOTHING and pair["n"] >= MOST_ESSAYS * essays


def _standardised(values: np.ndarray) -> np.ndarray:
    values = centred(values)
    return values / values.std() if values.std() > 1e-5 else np.zeros(len(values))


def _standard_scores(results: Results) -> Standard:
    evaluated, found = results.evaluated, {}
    for prompt, rows in evaluated.by_prompt.items():
        if scores := [evaluated.scores[row] for row in rows]:
            pairs = np.array([(s.human, s.raw_score) for s in scores], dtype=float).T
            table = np.column_stack([_standardised(np.nan_to_num(column)) for column in pairs])
            found[prompt] = {score.id: row for score, row in zip(scores, table, strict=True)}
    return found


def _beyond(values: np.ndarray, level: np.ndarray) -> np.ndarray:
    """What a straight line in `level` leaves of the values."""
    level = _standardised(level)
    return _standardised(values - level * (values @ level) / len(values))


def _judged(target: str, own: Standard, others: list[Standard]) -> dict[str, Any]:
    """Both sides lose what the other targets' machine scores predict, so that a copy earns 0."""
    parts = [np.empty((5, 0))]
    for prompt, essays in own.items():
        beside = [other[prompt] for other in others if prompt in other]
        rests = {i: rest for i in essays if (rest := [o[i] for o in beside if i in o])}
        if len(rests) >= FEWEST_ON_A_PROMPT:
            human, machine = np.array([essays[essay_id] for essay_id in rests]).T
            rest, copied = np.array([sum(rest) / len(rest) for rest in rests.values()]).T
            gaps = _beyond(human - rest, copied), _beyond(machine, copied)
            parts.append(np.array([*gaps, *map(_standardised, (human, machine, copied))]))
    rated_gap, scored_gap, human, machine, copied = np.hstack(parts)
    if len(human) < FEWEST_FOR_ANY_VERDICT:
        figures = dict.fromkeys(("pearson", "interval", "own_pearson", "copy_pearson"))
        return {"n": len(human), **figures, "verdict": TOO_FEW}
    resampler = Resampler(len(human), np.random.default_rng(zlib.crc32(ascii(target).encode())))
    ends = interval(resampler.moments(rated_gap, scored_gap).pearson)
    found = pearson(rated_gap, scored_gap), pearson(human, machine), pearson(human, copied), *ends
    value, own_value, copy_value, low, high = np.nan_to_num(found).tolist()
    verdict = TOO_FEW if high >= WORTHWHILE_CORRELATION else ADDS_NOTHING
    return {
        "n": len(human),
        "pearson": value,
        "interval": [low, high],
        "own_pearson": own_value,
        "copy_pearson": copy_value,
        "verdict": ADDS if low > 0 and value >= LEAST_CORRELATION else verdict,
    }
