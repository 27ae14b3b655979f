"""`review.xlsx`: the essays that a person should rate, and their ratings taken back."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.labels import find_id_column
from aesfeat.corpora.fields.ratings import read_ratings
from aesfeat.corpora.formats import read_table
from aesfeat.corpora.traits import read_trait_ratings
from aesfeat.evaluation.results import Results, TraitResults
from aesfeat.models.scores import Score, describe_flags
from aesfeat.outputs.concerns import concerns_of
from aesfeat.outputs.sheets import (
    RATING,
    Cell,
    passage_column,
    scales_of,
    shown_score,
    write_rating_sheet,
)
from aesfeat.support.messages import notice

MOST_LISTED = 15_000
ALREADY_RATED = "You have marked it."

AnyResults = TypeVar("AnyResults", Results, TraitResults)


def write_review(results: Results | TraitResults, path: Path) -> None:
    """An essay is read once, for all its traits."""
    targets = {RATING: results} if isinstance(results, Results) else results
    scores = {target: {s.id: s for s in own.scores} for target, own in targets.items()}
    why: dict[str, dict[str, list[str]]] = {}
    for target, own in targets.items():
        for name, reason in review_reasons(own).items():
            why.setdefault(name, {}).setdefault(reason, []).append(target)
    by_essay = {name: [own[name] for own in scores.values() if name in own] for name in why}
    done = [name for name in why if list(why[name]) == [ALREADY_RATED]]
    waiting = sorted(why.keys() - done, key=_urgency(by_essay, results.corpus))
    if len(waiting) > MOST_LISTED:
        notice(
            f"The review lists {MOST_LISTED:,} of the {len(waiting):,} essays that await a "
            "rating. scores.csv has every flag, and says which marks are held."
        )
    listed, essays = waiting[:MOST_LISTED] + done, {essay.id: essay for essay in results.corpus}

    def reasons(name: str) -> str:
        return " ".join(
            sentence if len(among) == len(by_essay[name]) else f"{', '.join(among)}: {sentence}"
            for sentence, among in why[name].items()
        )

    columns: dict[str, list[Cell]] = {"reason": list(map(reasons, listed))}
    columns |= passage_column([essays[name] for name in listed], concerns_of(results))
    rubric = {target: (scales_of(own.corpus), own.overrides) for target, own in targets.items()}
    for target, (scales, _) in rubric.items():
        found = (scores[target].get(name) for name in listed)
        column = "machine_score" if isinstance(results, Results) else f"machine_{target}"
        columns[column] = [shown_score(scales[s.prompt], s.score) if s else None for s in found]
    first = [by_essay[name][0] for name in listed]
    if isinstance(results, Results):
        columns["machine_low"] = [None if s.low is None else round(s.low, 2) for s in first]
        columns["machine_high"] = [None if s.high is None else round(s.high, 2) for s in first]
    columns["flags"] = [describe_flags(score.warnings) for score in first]
    chosen = results.corpus.with_essays(essays[name] for name in listed)
    write_rating_sheet(chosen, path, columns=columns, rubric=rubric)


def review_reasons(results: Results) -> dict[str, str]:
    """By essay ID: every held mark, flagged essays, and those that a reviewer has marked.

    Where every essay has a rating and nothing is held, the machine's doubts are listed instead.
    """
    is_all_rated = all(s.human is not None for s in results.scores if s.score is not None)
    reasons = {}
    for score in results.scores:
        final = results.final[score.id]
        is_listed_anyway = (score.warnings or is_all_rated) and not score.is_anchor
        if score.id in results.overrides and not score.passages:
            reasons[score.id] = ALREADY_RATED  # So the newest sheet holds all of a person's work.
        elif final.held or score.passages or (final.doubt and is_listed_anyway):
            reasons[score.id] = final.doubt
    return reasons


def _urgency(scores: Mapping[str, list[Score]], corpus: Corpus) -> Callable[[str], Any]:
    """A writer in danger, then flagged essays, then the rest, each in input order."""
    rows = {name: row for row, name in enumerate(corpus.ids)}
    return lambda name: (
        not any(score.passages for score in scores[name]),
        not any(score.warnings for score in scores[name]),
        rows[name],
    )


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
