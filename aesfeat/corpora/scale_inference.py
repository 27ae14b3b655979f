"""The likeliest scale for ratings that came without one."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from aesfeat.corpora.limits import SCALE_POINTS
from aesfeat.corpora.names import name_key
from aesfeat.corpora.scale import Scale
from aesfeat.corpora.scale_text import level_scale

STEPS = (1.0, 0.5, 0.25, 0.2, 0.1)
FEWEST_FOR_OWN_SCALE = 10
CHANCE_OF_SHARED_SCALE = 1e-3
FEWEST_FOR_WIDE_STEP = 30

# A level in brackets belongs to the scale only if a rating uses it.
LADDERS = (
    "(very low), low, medium, high, (very high)",
    "(very low), low, mid, high, (very high)",
    "(very low), low, middle, high, (very high)",
    "F, (E), D, C, B, A, (A*)",
    "F, (E), D-, D, D+, C-, C, C+, B-, B, B+, A-, A, (A+)",
    "A1, (A1+), A2, (A2+), B1, (B1+), B2, (B2+), C1, (C1+), C2",
    "fail, pass, (merit), (distinction)",
    "(very poor), poor, (fair), (average), (satisfactory), good, (very good), excellent",
    "(beginner), (elementary), intermediate, advanced",
    "below basic, basic, proficient, advanced",
    "no, yes",
    "false, true",
)


def infer_levels(words: Collection[str]) -> Scale | None:
    """The usual word or letter scale that covers most of these words."""
    keys = {name_key(word) for word in words}
    best: list[str] = []
    covered: set[str] = set()
    for ladder in LADDERS:
        rungs = ladder.split(", ")
        levels = [r.strip("()") for r in rungs if r[0] != "(" or name_key(r.strip("()")) in keys]
        found = keys & {name_key(level) for level in levels}
        if len(found) > len(covered):
            best, covered = levels, found
    return level_scale(best, inferred=True) if best else None


def infer_scales(ratings: Mapping[str, Sequence[float]]) -> dict[str, Scale]:
    """A scale for each prompt. Prompts share one unless their ratings show that they do not."""
    arrays = {prompt: np.asarray(values, dtype=float) for prompt, values in ratings.items()}
    pooled = np.sort(np.concatenate([np.empty(0), *arrays.values()]))
    if not len(pooled):
        return {}
    chance = CHANCE_OF_SHARED_SCALE / len(arrays)
    own = {p: _covering(v) for p, v in arrays.items() if _stands_apart(v, pooled, chance)}
    rest = np.concatenate([np.empty(0), *(v for p, v in arrays.items() if p not in own)])
    shared = _covering(rest if len(rest) and np.ptp(rest) else pooled)
    return {prompt: own.get(prompt, shared) for prompt in arrays}


def _stands_apart(own: np.ndarray, pooled: np.ndarray, chance: float) -> bool:
    """Whether so many ratings would hardly keep to so narrow a range on the others' scale."""
    others = len(pooled) - len(own)
    if min(len(own), others) < FEWEST_FOR_OWN_SCALE or not np.ptp(own):
        return False
    inside = np.searchsorted(pooled, own.max(), "right") - np.searchsorted(pooled, own.min())
    return bool(((inside - len(own)) / others) ** len(own) < chance)


def _covering(ratings: np.ndarray) -> Scale:
    values = np.unique(ratings)
    low, high = float(values[0]), float(values[-1])
    if low == high:
        low, high = (0.0, high) if high > 0 else (low, low + 1)
    step = next((s for s in STEPS if np.abs(values / s - np.round(values / s)).max() < 1e-9), None)
    if step == 1 and len(values) > 3 and len(ratings) >= FEWEST_FOR_WIDE_STEP:
        step = float(math.gcd(*(round(value - low) for value in values)) or 1)
    if step and not 1 <= round((high - low) / step) < SCALE_POINTS:
        step = None
    return Scale(low, high, step, inferred=True)
