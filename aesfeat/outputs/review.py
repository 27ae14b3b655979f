"""`review.xlsx`: the essays that a person should rate, and their ratings taken back."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.labels import find_id_column, ratings_by_name, read_ratings
from aesfeat.corpora.formats import read_table
from aesfeat.corpora.formats.table import Table
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import Score, describe_flags
from aesfeat.outputs.concerns import concerns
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


def write_review(results: Results, path: Path) -> None:
    """An essay is read once, for all its targets."""
    targets = results.parts or {RATING: results}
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
    columns |= passage_column([essays[name] for name in listed], concerns(results))
    rubric = {target: (scales_of(own.corpus), own.overrides) for target, own in targets.items()}
    for target, (scales, _) in rubric.items():
        found = (scores[target].get(name) for name in listed)
        column = f"machine_{target}" if results.parts else "machine_score"
        columns[column] = [shown_score(scales[s.prompt], s.score) if s else None for s in found]
    first = [by_essay[name][0] for name in listed]
    if not results.parts:
        columns["machine_low"] = [None if s.low is None else round(s.low, 2) for s in first]
        columns["machine_high"] = [None if s.high is None else round(s.high, 2) for s in first]
    columns["flags"] = [describe_flags(score.warnings) for score in first]
    chosen = results.corpus.with_essays(essays[name] for name in listed)
    write_rating_sheet(chosen, path, rubric, columns)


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


def with_overrides(results: Results, source: Any, *, by_name: bool = False) -> Results:
    """Take a person's marks from a sheet's `rating`, or its targets. The machine's scores stay.

    `by_name` is for one target of a model that has several: the others' columns are passed over.
    """
    table, targets = read_table(source), results.targets
    by_name = by_name or all(table.find([t]) and table.find([f"machine_{t}"]) for t in targets)
    if results.parts or (by_name and not table.find([RATING])):
        # A target that was asked for and scored on no prompt may have its column all the same.
        asked = results.corpus.targets if results.parts else ()
        scored = dict.fromkeys(asked, results.corpus.with_essays(()))
        scored |= {target: own.corpus for target, own in targets.items()}
        ratings = ratings_by_name(table, scored, results.corpus)
    else:
        ratings = dict.fromkeys(targets, read_ratings(table, results.corpus, _column(table)))
    if not any(ratings.values()):
        notice(f"{table.name} holds no rating, so no score changes.")
    return results.with_targets(
        lambda target, own: replace(own, overrides={**own.overrides, **ratings.get(target, {})})
    )


def _column(table: Table) -> str:
    key = find_id_column(table)
    others = [column for column in table.columns if column != key]
    only = others[0] if len(others) == 1 and others != ["machine_score"] else None
    if (column := table.find([RATING]) or only) is None:
        needed = f"a column named {RATING!r} with a person's scores"
        raise table.lacks(needed, "Fill in review.xlsx, or add that column.")
    return column
