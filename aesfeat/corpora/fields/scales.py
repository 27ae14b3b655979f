"""Settles each prompt's scale, and reads the target's ratings on it."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from aesfeat.corpora.corpus import Prompt
from aesfeat.corpora.fields.ratings import check_ratings, fits, parse_ratings
from aesfeat.corpora.formats.cells import counted, is_missing, parse_number, shown
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.known import KnownCorpus
from aesfeat.corpora.limits import SCALE_POINTS
from aesfeat.corpora.names import name_key
from aesfeat.corpora.scale import Scale, level_scale
from aesfeat.support.console import notice
from aesfeat.support.errors import first_few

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
_GIVEN, _STATED = "given with --scale", "stated with the prompt"
_REMEMBERED, _INFERRED = "remembered by the model", "inferred from the ratings"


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


def settle_scales(
    table: Table,
    target: str | None,
    prompt_ids: Sequence[str],
    prompts: Mapping[str, Prompt],
    given: Scale | None,
    known: KnownCorpus | None,
    remembered: Mapping[str, Prompt],
) -> tuple[dict[str, Prompt], list[float | None]]:
    """The prompts with their scales, and each row's rating."""
    scales: dict[str, Scale | None] = {}
    origins: dict[str, str] = {}
    fitting = _fitting_known_scales(table, target, prompt_ids, known)
    for name, prompt in prompts.items():
        saved = (remembered[name].scale if name in remembered else None, _REMEMBERED)
        published = (fitting.get(name), f"known for {known.name if known else ''}")
        offers = [(given, _GIVEN), (prompt.scale, _STATED)]
        offers += [published, saved] if target else [saved, published]
        scales[name], origins[name] = next((o for o in offers if o[0]), (None, _INFERRED))
    ratings: list[float | None] = [None] * len(table)
    if target:
        scales |= _inferred_levels(table, target, prompt_ids, scales)
        ratings = parse_ratings(table, target, prompt_ids, scales)
        binding = {name: scale for name, scale in scales.items() if origins[name] != _REMEMBERED}
        check_ratings(table, target, prompt_ids, ratings, binding)
        scales |= _inferred_ranges(prompt_ids, ratings, scales)
        _announce_misfits(table, target, prompt_ids, ratings, scales)
    _announce(table, scales, origins)
    return {name: replace(prompt, scale=scales[name]) for name, prompt in prompts.items()}, ratings


def _fitting_known_scales(
    table: Table, target: str | None, prompt_ids: Sequence[str], known: KnownCorpus | None
) -> dict[str, Scale | None]:
    """A public corpus's scales, unless this file only borrows its column names."""
    if known is None:
        return {}
    scales = {name: known.scale_of(target or known.target, name) for name in set(prompt_ids)}
    cells = Counter(zip(prompt_ids, table.column(target), strict=True)) if target else Counter()
    rated = misfits = 0
    for (name, cell), count in cells.items():
        scale, value = scales[name], parse_number(cell)
        if scale and not is_missing(cell):
            rated += count
            fitting = bool(scale.levels) if value is None else fits(value, scale)
            misfits += 0 if fitting else count
    # A few misfits are typing mistakes, and are refused by line later.
    if misfits > max(1, rated / 100):
        notice(f"{table.name} has {known.name}'s columns, but its ratings are on other scales.")
        return {}
    return scales


def _inferred_levels(
    table: Table, target: str, prompt_ids: Sequence[str], scales: Mapping[str, Scale | None]
) -> dict[str, Scale]:
    """A word scale for the prompts without a scale whose ratings are mostly words."""
    balance: Counter[str] = Counter()
    words = set()
    for (name, cell), count in Counter(zip(prompt_ids, table.column(target), strict=True)).items():
        if scales[name] is None and not is_missing(cell):
            is_word = parse_number(cell) is None
            balance[name] += count if is_word else -count
            words |= {cell} if is_word else set()
    scale = infer_levels(words)
    if scale is None:
        return {}
    open_prompts = [name for name, found in scales.items() if found is None]
    return {name: scale for name in open_prompts if balance.get(name, balance.total()) > 0}


def _inferred_ranges(
    prompt_ids: Sequence[str], ratings: Sequence[float | None], scales: Mapping[str, Scale | None]
) -> dict[str, Scale]:
    seen: dict[str, list[float]] = {name: [] for name, scale in scales.items() if scale is None}
    for name, rating in zip(prompt_ids, ratings, strict=True):
        if rating is not None and name in seen:
            seen[name].append(rating)
    return infer_scales(seen)


def _announce_misfits(
    table: Table,
    target: str,
    prompt_ids: Sequence[str],
    ratings: Sequence[float | None],
    scales: Mapping[str, Scale | None],
) -> None:
    """A saved model can still score essays whose ratings are off its scale."""
    places = [
        table.place(row, target)
        for row, (name, rating) in enumerate(zip(prompt_ids, ratings, strict=True))
        if rating is not None and (scale := scales[name]) and not fits(rating, scale)
    ]
    if places:
        notice(f"Off the model's scale: {counted(len(places), 'rating')}, first in {places[0]}.")


def _announce(table: Table, scales: Mapping[str, Scale | None], origins: Mapping[str, str]) -> None:
    sharing: dict[tuple[Scale, str], list[str]] = {}
    for name, scale in scales.items():
        if scale:
            sharing.setdefault((scale, origins[name]), []).append(name)
    inferred = []
    for (scale, origin), prompts in sharing.items():
        whose = "" if len(prompts) == len(scales) else f" for {first_few(map(shown, prompts))}"
        table.decisions.append(f"Scale {scale}{whose}: {origin}.")
        if origin == _INFERRED:
            inferred.append(f"{scale}{whose}")
    if inferred:
        notice(
            f"The scale was inferred from the ratings: {'; '.join(inferred[:10])}. "
            "If the rubric's differs, give it with --scale or in the prompts file."
        )
