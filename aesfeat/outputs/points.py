"""What each score is worth in a gradebook's column."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.direction import length_direction
from aesfeat.corpora.fields.scales import OUT_OF
from aesfeat.corpora.formats.table import grouped
from aesfeat.corpora.ladders import are_letter_grades, direction
from aesfeat.corpora.names import name_key
from aesfeat.corpora.platforms.gradebooks import Column
from aesfeat.corpora.platforms.moodle import WORKSHEET
from aesfeat.corpora.scale import TOLERANCE, Scale, rating_of
from aesfeat.support.messages import AesfeatError, first_few, option, shown

Points = str | Mapping[Any, str | float]
"""A teacher's table from levels to marks, also as `1=50,2=60`; or `same`."""
SAME = "same"
MOST_LISTED = 15
"""A longer scale's table needs only its ends."""
NEARLY_ALL = 0.85
"""A table whose best mark is this much of a column's points, as 48 is of 50, gives those points."""
FEWEST_ECHOES = 3
"""So many marks that equal their ratings are no chance."""


class Conversion(NamedTuple):
    """The marks of some scores, in the scores' order. Straight lines join them."""

    scores: Sequence[float]
    marks: Sequence[float]

    def mark(self, score: float) -> float | None:
        """None beyond its ends, where a teacher's rating would have to be changed."""
        if not self.scores[0] - TOLERANCE <= score <= self.scores[-1] + TOLERANCE:
            return None
        return float(np.interp(score, self.scores, self.marks))


def listed_scores(scale: Scale) -> list[float]:
    """Those that a table must hold, from the worst up."""
    scores = [scale.minimum, scale.maximum] if _is_long(scale) else scale.points.tolist()
    return scores[::-1] if scale.is_best_first else scores


def _is_long(scale: Scale) -> bool:
    return not scale.levels and scale.point_count > MOST_LISTED


def convert(
    scale: Scale, column: Column, points: Points | None, corpus: Corpus, marks: Mapping[str, float]
) -> Conversion:
    """`corpus` has the ratings, and `marks` are those that the column holds, by essay ID."""
    if isinstance(points, str) and name_key(points) == SAME:
        return _same(scale, column)
    if points is not None:
        return own_table(scale, column, points)
    if named := _by_name(scale, column):
        return named
    if _is_a_tables(scale) and not column.levels:
        return _by_share(scale, column)
    if not (column.levels or scale.levels) and _are_points(scale, column, corpus, marks):
        return _same(scale, column)
    _check_direction(scale, column, corpus)
    return _by_place(scale, column) if column.levels else _by_share(scale, column)


def _check_direction(scale: Scale, column: Column, corpus: Corpus) -> None:
    """In some schools 1 is the best mark. Better essays are longer, so the ratings show that."""
    rated = [e for e in corpus.written().rated() if corpus.prompts[e.prompt].scale == scale]
    pairs = grouped((e.prompt, (e.human or 0, len(e.text))) for e in rated)
    way = length_direction(pairs.values())
    if scale.is_order_stated or way != (1 if scale.is_best_first else -1):
        return
    names = [scale.name_of(score) for score in listed_scores(scale)]
    turned = "" if _is_long(scale) else option("scale", "<".join(names[::-1]))
    raise AesfeatError(
        f"Essays that are rated nearer to {names[0]} are clearly the longer ones, so that may be "
        f"the best mark, and not {names[-1]}.",
        turned and f"If it is, say so with {turned}.",
        f"Otherwise give each one's worth with {option('points', _example(scale, column))}.",
        option="points",
    )


def default_table(scale: Scale, column: Column) -> dict[str, str]:
    """For a teacher to edit. It is blank where the scale doesn't fit the column's levels."""
    scores = {scale.name_of(score): score for score in listed_scores(scale)}
    try:
        by_order = _by_place if column.levels else _by_share
        conversion = _by_name(scale, column) or by_order(scale, column)
    except AesfeatError:
        return dict.fromkeys(scores, "")
    return {name: column.written(conversion.mark(score) or 0) for name, score in scores.items()}


def _is_a_tables(scale: Scale) -> bool:
    """Whether the scores are the marks of a rubric's table, which end at its best mark."""
    return scale.inferred and scale.is_order_stated and not scale.levels


def _by_share(scale: Scale, column: Column) -> Conversion:
    """A score's share of the scale's top is its share of the points: 4 of 6 is 66.67 of 100."""
    if are_letter_grades(scale.levels):  # In even steps, a C would often be a fail.
        raise AesfeatError(
            f"Schools differ in what a letter grade is worth in {_described(column)}.",
            f"Give each one's points with {option('points', _example(scale, column))}.",
            option="points",
        )
    if _is_a_tables(scale) and NEARLY_ALL * column.top <= scale.maximum <= column.top:
        return _same(scale, column)
    floor = min(scale.minimum, 0)
    ends = [column.top * (scale.minimum - floor) / (scale.maximum - floor), column.top]
    return Conversion([scale.minimum, scale.maximum], ends[::-1] if scale.is_best_first else ends)


def _same(scale: Scale, column: Column) -> Conversion:
    if column.levels or scale.levels or scale.minimum < 0 or scale.maximum > column.top:
        raise AesfeatError(
            f"Scores on the scale {scale} cannot go unchanged into {_described(column)}.",
            f"Give each score's mark with {option('points', _example(scale, column))}.",
            option="points",
        )
    return Conversion([0, column.top], [0, column.top])


def _are_points(scale: Scale, column: Column, corpus: Corpus, marks: Mapping[str, float]) -> bool:
    """Whether the ratings are points or a rubric's levels. Where nothing says, it asks."""
    ratings = {e.id: e.human for e in corpus if e.human is not None}
    is_echoed = _are_echoed(ratings, marks)
    # A rubric's levels are often typed where the points belong.
    is_low = bool(ratings) and max(ratings.values()) <= column.top / 2
    if scale.minimum >= 0 and scale.maximum == column.top:
        # A worksheet's maximum says nothing of ratings that were given elsewhere.
        is_apart = corpus.labelled and not is_echoed and _is_decided(corpus, WORKSHEET)
        if not (_is_decided(corpus, OUT_OF) and (is_low or is_apart)):
            return True
    elif is_echoed and not is_low and 0 <= scale.minimum < scale.maximum < column.top:
        # The column shows points, which contradicts a stated rubric.
        if scale.inferred:
            return True
    elif not scale.inferred:
        return False
    seen = list(ratings.values()) or [scale.minimum, scale.maximum]
    raise AesfeatError(
        f"The ratings run from {min(seen):g} to {max(seen):g}, and may be a rubric's levels or "
        f"the points of {_described(column)}.",
        f"If they are points, say so with {option('points', SAME)}.",
        f"If they are levels, give each level's points with {option('points')}.",
        f"Or give the rubric's whole scale, such as {option('scale', '1:6')}.",
        option="points",
    )


def _are_echoed(ratings: Mapping[str, float], marks: Mapping[str, float]) -> bool:
    same = [abs(marks[i] - ratings[i]) < TOLERANCE for i in ratings if i in marks]
    return sum(same) >= min(FEWEST_ECHOES, len(ratings)) and 2 * sum(same) > len(same)


def _is_decided(corpus: Corpus, words: str) -> bool:
    return any(words in decision for decision in corpus.decisions)


def _by_name(scale: Scale, column: Column) -> Conversion | None:
    """In a column of words, the levels of the same names."""
    scores = scale.points.tolist() if column.levels else []
    # A platform writes its minus sign as a hyphen.
    named = [column.mark_in(scale.level_of(score) or f"{score:zg}") for score in scores]
    return Conversion(scores, [mark for mark in named if mark]) if named and all(named) else None


def _by_place(scale: Scale, column: Column) -> Conversion:
    """In a column of words whose best end is known, the levels in the same places."""
    scores = scale.points.tolist()
    is_matched = len(scores) == len(column.levels) and (scale.levels or not scale.inferred)
    if not (is_matched and direction(column.levels)):
        raise AesfeatError(
            f"{shown(column.title)} takes the levels {', '.join(column.levels)}, which the scale "
            f"{scale} doesn't name.",
            f"Give each score's level with {option('points', _example(scale, column))}.",
            f"Or rate with those levels, and give {option('scale', ','.join(column.levels))}.",
            option="points",
        )
    places = list(range(1, len(scores) + 1))
    return Conversion(scores, places[::-1] if scale.is_best_first else places)


def own_table(scale: Scale, column: Column, points: Points) -> Conversion:
    table: dict[float, float] = {}
    for level, cell in _pairs(points, _example(scale, column)):
        score, mark = rating_of(level, scale), _mark_in(cell, column)
        # The ratings that a scale was inferred from may not have reached all of its levels.
        if score is None or not (scale.fits(score) or (scale.inferred and not scale.levels)):
            raise _fault(f"{shown(level)} is not on the scale {scale}.")
        if mark is None or not 0 <= mark <= column.top:
            allowed = ", ".join(column.levels) or f"0 to {column.top:g} points"
            raise _fault(f"{level} gets {shown(cell)}, and {shown(column.title)} takes {allowed}.")
        if table.setdefault(round(score, 9), mark) != mark:
            raise _fault(f"{level} stands twice. Keep one.")
    conversion = Conversion(sorted(table), [table[score] for score in sorted(table)])
    missing = [score for score in listed_scores(scale) if round(score, 9) not in table]
    if table and _is_long(scale):
        missing = [score for score in missing if conversion.mark(score) is None]
    if missing:
        raise _fault(f"no mark is given for {first_few(map(scale.name_of, missing), MOST_LISTED)}.")
    rising = sorted(table, reverse=scale.is_best_first)
    # Of a platform's own words, only this table says which end is the best.
    is_open = column.levels and not direction(column.levels)
    way = -1 if is_open and table[rising[-1]] < table[rising[0]] else 1
    for worse, better in pairwise(rising):
        if way * table[better] < way * table[worse]:
            raise _fault(
                f"{scale.name_of(better)} gets {column.written(table[better])}, which is less than "
                f"the {column.written(table[worse])} of the worse level {scale.name_of(worse)}."
            )
    return conversion


def _fault(problem: str) -> AesfeatError:
    return AesfeatError(f"In {option('points')}, {problem}", option="points")


def _pairs(points: Points, example: str) -> list[tuple[str, str]]:
    if not isinstance(points, str):
        return [(str(level), str(mark)) for level, mark in points.items() if str(mark).strip()]
    entries = [entry for entry in points.split(";" if ";" in points else ",") if entry.strip()]
    if bad := [entry for entry in entries if "=" not in entry]:
        raise _fault(
            f"{shown(bad[0].strip())} is not a level with its mark. Write {SAME}, or a table such "
            f'as "{example}", with semicolons between the levels if numbers have commas.'
        )
    split = (entry.rpartition("=") for entry in entries)
    return [(level.strip(), mark.strip()) for level, _, mark in split]


def _mark_in(cell: str, column: Column) -> float | None:
    if column.levels or not cell.endswith("%"):
        return column.mark_in(cell)
    share = column.mark_in(cell.removesuffix("%"))
    return None if share is None else column.top * share / 100


def _described(column: Column) -> str:
    title = shown(column.title)
    return title if column.levels else f"{title}, which is out of {column.top:g}"


def _example(scale: Scale, column: Column) -> str:
    scores = listed_scores(scale)
    marks = np.linspace(1 if column.levels else column.top / 2, column.top, len(scores))
    cells = [column.written(m) if column.levels else f"{round(m, 1):g}" for m in marks]
    pairs = zip(scores, cells, strict=True)
    return ",".join(f"{scale.name_of(score)}={cell}" for score, cell in pairs)
