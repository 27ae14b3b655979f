"""What the ratings show about a scale: its levels, their direction, or its step."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from aesfeat.corpora.fields.marks import fits, named_level, ratings_of
from aesfeat.corpora.ladders import CEFR, direction, in_order, spellings
from aesfeat.corpora.scale import Draft, Scale, UnknownDirection, is_unrated, level_scale
from aesfeat.support.messages import counted, notice, shown

FEWEST_FOR_DIRECTION = 8
LEAST_CORRELATION = 0.4
CHANCE_OF_INVERSION = 0.005
"""How often ratings that have nothing to do with length would pass for the wrong direction."""

# A level in brackets belongs to the scale only if a rating uses it.
LADDERS = (
    "(very low), low, medium, high, (very high)",
    "(very low), low, mid, high, (very high)",
    "(very low), low, middle, high, (very high)",
    "F, (E), D, C, B, A, (A*)",
    "F, (E), D-, D, D+, C-, C, C+, B-, B, B+, A-, A, (A+)",
    "U, (G), (F), E, D, C, B, A, (A*)",
    ", ".join(f"{x}.i, {x}.ii" for x in CEFR[:-1]) + ", (C2), (C2.i), (C2.ii), (C2+)",
    ", ".join(f"{x}.1, {x}.2" for x in CEFR[:-1]) + ", (C2), (C2.1), (C2.2)",
    "(A0), (pre-A1), " + ", ".join(f"({x}-), {x}, ({x}.i), ({x}.ii), ({x}+)" for x in CEFR),
    "fail, pass, (merit), (distinction)",
    "(very poor), poor, (fair), (average), (satisfactory), good, (very good), excellent",
    "(beginner), (elementary), intermediate, advanced",
    "below basic, basic, proficient, advanced",
    "no, yes",
    "false, true",
)
MOST_INFERRED_LEVELS = 40


def infer_levels(words: Collection[str]) -> Scale | None:
    """The usual ladder that holds these words, or else they themselves where all are known."""
    keys = {spellings(word)[0] for word in words}
    best: list[str] = []
    covered: set[str] = set()
    for ladder in LADDERS:
        rungs = {rung.strip("()"): rung[0] != "(" for rung in ladder.split(", ")}
        levels = [x for x, is_needed in rungs.items() if is_needed or spellings(x)[0] in keys]
        found = keys & {spellings(level)[0] for level in levels}
        if len(found) > len(covered):
            best, covered = levels, found
    if covered != keys and len(keys) <= MOST_INFERRED_LEVELS:
        own = {spellings(w)[1] or spellings(w)[0]: w.strip().lstrip("'") for w in sorted(words)}
        best = in_order(list(own.values())) or best
    return level_scale(best, inferred=True) if best else None


def chosen_reading(
    draft: Draft, cells: Sequence[str], texts: Sequence[str], prompt_ids: Sequence[str]
) -> Scale:
    """What the scale's text means, given the ratings of the essays on it."""
    if draft.lacks_direction:
        return _directed(draft, cells, texts, prompt_ids)
    marks = [cell for cell in cells if not is_unrated(cell)]

    def misfits(scale: Scale) -> int:
        return sum(x is None or not fits(x, scale) for x in ratings_of(marks, scale)[0].values())

    return min(draft.readings, key=misfits)


def _directed(
    draft: Draft, cells: Sequence[str], texts: Sequence[str], prompt_ids: Sequence[str]
) -> Scale:
    """Better essays are longer. Where that shows too faintly, the user is asked."""
    places = {cell: named_level(cell, draft) for cell in set(cells)}
    rated: dict[str, list[tuple[float, int]]] = {}
    for cell, text, prompt in zip(cells, texts, prompt_ids, strict=True):
        if (place := places[cell]) is not None and text:
            rated.setdefault(prompt, []).append((place, len(text)))
    count = sum(map(len, rated.values()))
    if direction(draft.levels) == 0 or not (way := length_direction(list(rated.values()))):
        raise UnknownDirection.of(draft.levels, is_rated=count > 0)
    scale = draft.readings[0 if way > 0 else 1]
    notice(
        f"{shown(scale.levels[-1])} is taken as the best level, since its end of the scale has "
        f"clearly the longer of {counted(count, 'rated essay')}. If it is the worst, give the "
        f'scale as "{"<".join(scale.levels[::-1])}".'
    )
    return scale


def length_direction(prompts: Collection[Sequence[tuple[float, int]]]) -> int:
    """1 or -1 where ratings clearly rise or fall with length within prompts, and else 0."""
    from scipy import stats

    freedom = sum(len(pairs) - 1 for pairs in prompts) - 1
    if freedom < FEWEST_FOR_DIRECTION - 2:
        return 0
    shares = [(stats.rankdata(pairs, axis=0) - 0.5) / len(pairs) - 0.5 for pairs in prompts]
    places, lengths = np.concatenate(shares).T
    spread = math.sqrt((places @ places) * (lengths @ lengths))
    correlation = float(places @ lengths / spread) if spread else 0.0
    t = stats.t.isf(CHANCE_OF_INVERSION, freedom)
    least = max(LEAST_CORRELATION, t / math.sqrt(freedom + t**2))
    return 0 if abs(correlation) < least else int(math.copysign(1, correlation))
