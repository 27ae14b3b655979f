"""`review.xlsx`: the essays that a person should rate, and their ratings taken back."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from aesfeat.corpora.fields.labels import find_id_column
from aesfeat.corpora.fields.ratings import read_ratings
from aesfeat.corpora.formats import read_table
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import Score, describe_flags
from aesfeat.outputs.sheets import RATING, Cell, shown_score, write_rating_sheet
from aesfeat.support.messages import notice

MOST_FLAGGED = 5000
MOST_UNCERTAIN = 200
UNCERTAIN_SHARE = 0.05


def write_review(results: Results, path: Path) -> None:
    """List the flagged essays, then the least certain, then any that a person already rated."""
    scores, corpus = results.scores, results.corpus
    waiting = [r for r, s in enumerate(scores) if not s.is_anchor and s.id not in results.overrides]
    flagged = [row for row in waiting if scores[row].warnings]
    if len(flagged) > MOST_FLAGGED:
        notice(
            f"{path.name} lists {MOST_FLAGGED:,} of the {len(flagged):,} flagged essays that await "
            "a rating. scores.csv has every flag."
        )
    reasons = {row: describe_flags(scores[row].flags) for row in flagged[:MOST_FLAGGED]}
    unflagged = [row for row in waiting if not scores[row].flags and scores[row].score is not None]
    reasons |= dict.fromkeys(_least_certain(scores, unflagged), "least certain")
    # Carried over, so that the newest sheet always holds all of a person's work.
    reasons |= {r: "already rated" for r, s in enumerate(scores) if s.id in results.overrides}
    listed = [scores[row] for row in reasons]
    columns: dict[str, list[Cell]] = {
        "reason": list(reasons.values()),
        "machine_score": [shown_score(corpus.prompts[s.prompt].scale, s.score) for s in listed],
        "machine_low": [None if s.low is None else round(s.low, 2) for s in listed],
        "machine_high": [None if s.high is None else round(s.high, 2) for s in listed],
    }
    chosen = corpus.take(reasons)
    write_rating_sheet(chosen, path, columns=columns, ratings=results.overrides)


def _least_certain(scores: tuple[Score, ...], rows: list[int]) -> list[int]:
    """The same share of each prompt, since widths on different scales cannot be compared."""
    unrated = [row for row in rows if scores[row].human is None]
    by_prompt: dict[str, list[int]] = {}
    for row in sorted(unrated or rows, key=lambda row: _doubt(scores[row]), reverse=True):
        by_prompt.setdefault(scores[row].prompt, []).append(row)
    ranked = sorted(
        (rank / len(found), -len(found), row)
        for found in by_prompt.values()
        for rank, row in enumerate(found)
    )
    wanted = min(MOST_UNCERTAIN, max(1, round(UNCERTAIN_SHARE * len(ranked))))
    return [row for *_, row in ranked[:wanted]]


def _doubt(score: Score) -> tuple[float, float]:
    """The interval's width, and then how nearly the score was rounded the other way."""
    width = 0 if score.low is None or score.high is None else round(score.high - score.low, 6)
    unrounded = score.raw_score if score.calibrated is None else score.calibrated
    return width, 0 if unrounded is None or score.score is None else abs(unrounded - score.score)


def with_overrides(results: Results, source: Any) -> Results:
    """Take a person's ratings from the `rating` column of a sheet. The machine's scores stay."""
    table = read_table(source)
    key = find_id_column(table)
    others = [column for column in table.columns if column != key]
    only = others[0] if len(others) == 1 and others != ["machine_score"] else None
    column = table.find([RATING]) or only
    if column is None:
        needed = f"a column named {RATING!r} with a person's scores"
        raise table.lacks(needed, "Fill in review.xlsx, or add that column.")
    ratings = read_ratings(table, results.corpus, column)
    if not ratings:
        notice(f"{table.name} holds no rating, so no score changes.")
    return replace(results, overrides={**results.overrides, **ratings})
