"""Which end of a scale is the best, where only the essays' lengths can say."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from aesfeat.corpora.ladders import direction
from aesfeat.corpora.scale import Draft, Scale, named_level, unknown_direction
from aesfeat.support.messages import counted, notice, shown

FEWEST_FOR_DIRECTION = 8
LEAST_CORRELATION = 0.4
CHANCE_OF_INVERSION = 0.005
"""How often ratings that have nothing to do with length would pass for the wrong direction."""
Rated = Sequence[tuple[str, str]]
"""The rating cell and the text of each essay on one prompt."""


def directed(draft: Draft, prompts: Sequence[Rated]) -> Scale:
    """Better essays are longer. Where that shows too faintly, the user is asked."""
    places = {cell: named_level(cell, draft) for cell in {c for own in prompts for c, _ in own}}
    rated = [
        [(place, len(text)) for cell, text in own if text and (place := places[cell]) is not None]
        for own in prompts
    ]
    count = sum(map(len, rated))
    if direction(draft.levels) == 0 or not (way := length_direction(list(filter(None, rated)))):
        raise unknown_direction(draft.levels, is_rated=count > 0)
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
