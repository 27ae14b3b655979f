"""`review.xlsx`: the essays that a person should rate, and their ratings taken back."""

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtr

from aesfeat.corpora.fields.labels import find_id_column
from aesfeat.corpora.fields.ratings import read_ratings
from aesfeat.corpora.formats import read_table
from aesfeat.corpora.scale import Scale
from aesfeat.corpora.traits import read_trait_ratings
from aesfeat.evaluation.results import Results, TraitResults
from aesfeat.models.scores import Score, describe_flags
from aesfeat.outputs.sheets import RATING, Cell, scales_of, shown_score, write_rating_sheet
from aesfeat.support.messages import notice

MOST_FLAGGED = 5000
MOST_UNCERTAIN = 200
UNCERTAIN_SHARE = 0.05
STRONG_EVIDENCE = 0.7
"""The chance of being right that lets a top or bottom mark skip review."""
MUCH_DISCOUNTED = 0.25
"""The share of an essay's text from which a person should see what was not measured."""
INTERVAL_DEVIATIONS = 1.645
# As shares of the scale: the error of a score that has no interval, and the least of any score.
USUAL_ERROR, LEAST_ERROR = 0.12, 0.02

AnyResults = TypeVar("AnyResults", Results, TraitResults)


def write_review(results: Results | TraitResults, path: Path) -> None:
    if isinstance(results, TraitResults):
        _write_trait_review(results, path)
        return
    scores, corpus, reasons = results.scores, results.corpus, review_reasons(results)
    listed = [scores[row] for row in reasons]
    columns: dict[str, list[Cell]] = {
        "reason": list(reasons.values()),
        "machine_score": [shown_score(corpus.prompts[s.prompt].scale, s.score) for s in listed],
        "machine_low": [None if s.low is None else round(s.low, 2) for s in listed],
        "machine_high": [None if s.high is None else round(s.high, 2) for s in listed],
    }
    rubric = {RATING: (scales_of(corpus), results.overrides)}
    write_rating_sheet(corpus.take(reasons), path, columns=columns, rubric=rubric)


def _write_trait_review(results: TraitResults, path: Path) -> None:
    """An essay is read once for all its traits, so they divide the share of least certain ones."""
    why: dict[str, dict[str, list[str]]] = {}
    for target, own in results.items():
        for row, reason in review_reasons(own, UNCERTAIN_SHARE / len(results)).items():
            why.setdefault(own.scores[row].id, {}).setdefault(reason, []).append(target)
    scores, essays = results.by_essay(), {essay.id: essay for essay in results.corpus}
    listed = sorted(why, key=lambda i: not any(score.warnings for score in scores[i].values()))
    columns: dict[str, list[Cell]] = {
        "reason": [
            "; ".join(
                reason if len(targets) == len(scores[i]) else f"{', '.join(targets)}: {reason}"
                for reason, targets in why[i].items()
            )
            for i in listed
        ]
    }
    rubric = {target: (scales_of(own.corpus), own.overrides) for target, own in results.items()}
    for target, (scales, _) in rubric.items():
        found = (scores[i].get(target) for i in listed)
        columns[f"machine_{target}"] = [
            shown_score(scales[s.prompt], s.score) if s else None for s in found
        ]
    chosen = results.corpus.with_essays(essays[i] for i in listed)
    write_rating_sheet(chosen, path, columns=columns, rubric=rubric)


def review_reasons(results: Results, uncertain: float = UNCERTAIN_SHARE) -> dict[int, str]:
    """By row: flagged and much discounted essays, doubtful marks, and any already rated."""
    scores = results.scores
    waiting = [r for r, s in enumerate(scores) if not s.is_anchor and s.id not in results.overrides]
    flagged = [row for row in waiting if scores[row].warnings]
    if len(flagged) > MOST_FLAGGED:
        notice(
            f"The review lists {MOST_FLAGGED:,} of the {len(flagged):,} flagged essays that await "
            "a rating. scores.csv has every flag."
        )
    reasons = {row: describe_flags(scores[row].flags) for row in flagged[:MOST_FLAGGED]}
    unflagged = [row for row in waiting if not scores[row].flags and scores[row].score is not None]
    unrated = [row for row in unflagged if scores[row].human is None]
    rest = unrated or unflagged
    reasons |= _doubtful(results, rest, uncertain) | _discounted(results, rest)
    # Carried over, so that the newest sheet always holds all of a person's work.
    reasons |= {r: "already rated" for r, s in enumerate(scores) if s.id in results.overrides}
    return reasons


def _discounted(results: Results, rows: list[int]) -> dict[int, str]:
    texts, scores = results.corpus.texts, results.scores
    cut = {row: sum(found.stop - found.start for found in scores[row].discounted) for row in rows}
    shares = {row: length / len(texts[row]) for row, length in cut.items() if length}
    most = sorted(shares, key=lambda row: -shares[row])[:MOST_FLAGGED]
    return {r: f"{shares[r]:.0%} discounted" for r in most if shares[r] >= MUCH_DISCOUNTED}


def _doubtful(results: Results, rows: list[int], share: float) -> dict[int, str]:
    """Each chosen row's reason. Every prompt gives the same share to the least certain."""
    by_prompt: dict[str, list[int]] = {}
    for row in rows:
        by_prompt.setdefault(results.scores[row].prompt, []).append(row)
    ends, others = [], []
    for name, own in by_prompt.items():
        scale, scores = results.corpus.prompts[name].known_scale, [results.scores[r] for r in own]
        mark, expected, error = _forecast(scores, scale, is_adapted=results.adapt != "none")
        half_step = (scale.step or 0) / scale.span / 2
        # The chance that the rating rounds to that end. A rater's rounding is part of the error.
        spread = max(error**2 - half_step**2 / 3, LEAST_ERROR**2) ** 0.5
        right = ndtr((half_step - np.where(mark < 0.5, expected, 1 - expected)) / spread)
        is_doubtful_end = np.isin(mark, (0, 1)) & (right < STRONG_EVIDENCE)
        for at in np.flatnonzero(is_doubtful_end):
            ends.append((right[at], own[at], "top mark" if mark[at] else "bottom mark"))
        # An error harms by its square, whose mean grows with the mark's distance from the forecast.
        ranked = np.argsort(-np.abs(mark - expected.clip(0, 1)), kind="stable")
        ranked = ranked[~is_doubtful_end[ranked]]
        others += [(rank / len(own), -len(own), own[at]) for rank, at in enumerate(ranked)]
    if len(ends) > MOST_FLAGGED:
        notice(f"The review lists {MOST_FLAGGED:,} of {len(ends):,} doubtful top and bottom marks.")
    wanted = max(1, round(share * min(len(rows), MOST_UNCERTAIN / UNCERTAIN_SHARE)))
    reasons = {row: f"{end} on weak evidence" for _, row, end in sorted(ends)[:MOST_FLAGGED]}
    return reasons | {row: "least certain" for *_, row in sorted(others)[:wanted]}


def _forecast(
    scores: list[Score], scale: Scale, *, is_adapted: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    """On the unit scale: one prompt's marks, the ratings to expect, and their standard error."""
    numbers = [
        (s.score, s.calibrated if is_adapted else s.raw_score, s.low, s.high) for s in scores
    ]
    mark, centre, low, high = scale.to_unit(np.array(numbers, dtype=float)).round(9).T
    centre[np.isnan(centre)] = mark[np.isnan(centre)]
    # Intervals are rounded inwards and clipped, so the longest reach shows their radius.
    middle = (low + high) / 2 if is_adapted else centre.clip(0, 1)
    reach = np.fmax.reduce(np.r_[high - middle, middle - low])
    error = USUAL_ERROR if np.isnan(reach) else float(reach) / INTERVAL_DEVIATIONS
    if is_adapted:
        # These scores were stretched to the ratings' spread, of which the error is a part.
        agreement = max(1 - error**2 / max(centre.var(), LEAST_ERROR**2), 0.25) ** 0.5
        centre = centre.mean() + agreement * (centre - centre.mean())
    return mark, centre, error


def with_overrides(results: AnyResults, source: Any) -> AnyResults:
    """Take a person's ratings from a sheet's `rating`, or its traits. The machine's scores stay."""
    table = read_table(source)
    if isinstance(results, TraitResults):
        if len(results.asked or results) > 1 or table.find([f"machine_{t}" for t in results]):
            return with_trait_overrides(results, table)
        return replace(results, targets={t: with_overrides(r, table) for t, r in results.items()})
    key = find_id_column(table)
    others = [column for column in table.columns if column != key]
    only = others[0] if len(others) == 1 and others != ["machine_score"] else None
    column = table.find([RATING]) or only
    if results.corpus.target and table.find([f"machine_{results.corpus.target}"]):
        column = column or table.find([results.corpus.target])  # The sheet has several traits.
    if column is None:
        needed = f"a column named {RATING!r} with a person's scores"
        raise table.lacks(needed, "Fill in review.xlsx, or add that column.")
    ratings = read_ratings(table, results.corpus, column)
    if not ratings:
        notice(f"{table.name} holds no rating, so no score changes.")
    return replace(results, overrides={**results.overrides, **ratings})


def with_trait_overrides(results: TraitResults, source: Any) -> TraitResults:
    """From the columns that are named after the targets. A lone one's may be `rating`."""
    table, nothing = read_table(source), results.corpus.with_essays(())
    if len(results.asked or results) == 1 and table.find([RATING]):
        return replace(results, targets={t: with_overrides(r, table) for t, r in results.items()})
    scored = dict.fromkeys(results.asked, nothing) | {t: own.corpus for t, own in results.items()}
    ratings = read_trait_ratings(table, scored, results.corpus)
    if not any(ratings.values()):
        notice(f"{table.name} holds no rating, so no score changes.")
    merged = {t: {**own.overrides, **ratings.get(t, {})} for t, own in results.items()}
    return replace(results, targets={t: replace(results[t], overrides=merged[t]) for t in results})
