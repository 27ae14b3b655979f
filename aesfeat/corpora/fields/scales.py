"""Settles each prompt's scale, and reads the target's ratings on it."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.corpora.fields.direction import Rated, directed
from aesfeat.corpora.fields.ratings import (
    RUBRIC_SHARE,
    Ratings,
    check_ratings,
    clear_misfits,
    misfits,
    parse_ratings,
    rated_rows,
    ratings_of,
    readable_ratings,
    stated_maxima,
)
from aesfeat.corpora.formats.cells import is_absence, is_unrated, parse_mark, split_mark
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.ladders import usual_ladder
from aesfeat.corpora.limits import SCALE_POINTS
from aesfeat.corpora.public import KnownCorpus
from aesfeat.corpora.scale import (
    STEPS,
    Draft,
    Scale,
    Scales,
    as_stored,
    level_scale,
)
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, option, shown

FEWEST_FOR_OWN_SCALE = 10
CHANCE_OF_SHARED_SCALE = 1e-3
FEWEST_FOR_WIDE_STEP = 30
HIGHEST_RUBRIC, FEWEST_POINTS_BESIDE_RUBRIC = 10, 20
_GIVEN, _STATED = "as given", "stated with the prompt"
_REMEMBERED, _INFERRED = "remembered by the model", "inferred from the ratings"
OUT_OF = "what the file's marks are out of"


def _infer_scales(ratings: Mapping[str, Ratings]) -> dict[str, Scale]:
    """A scale for each prompt. Prompts share one unless their ratings show that they do not."""
    arrays = {p: np.array([x for x in own if x is not None], float) for p, own in ratings.items()}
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


def _covering(ratings: np.ndarray, *, wide: bool = True) -> Scale:
    values = np.unique(ratings)
    low, high = float(values[0]), float(values[-1])
    if low == high:
        low, high = (0.0, high) if high > 0 else (low, low + 1)
    step = next((s for s in STEPS if np.abs(values / s - np.round(values / s)).max() < 1e-9), None)
    if wide and step == 1 and len(values) > 3 and len(ratings) >= FEWEST_FOR_WIDE_STEP:
        step = float(math.gcd(*(round(value - low) for value in values)) or 1)
    if step and not 1 <= round((high - low) / step) < SCALE_POINTS:
        step = None
    return Scale(low, high, step, inferred=True)


def settle_scales(
    table: Table,
    prompt_ids: Sequence[str],
    texts: Sequence[str],
    prompts: Mapping[str, Prompt],
    given: Scale | None,
    known: KnownCorpus | None,
    remembered: Scales,
    stored: Collection[Scale],
    *,
    forgiving: bool = False,
) -> tuple[dict[str, Prompt], Ratings]:
    """The prompts with their scales, and each row's rating.

    A saved model has `remembered` for these prompts, among all its `stored` scales.
    """
    target = table.roles["rating"]
    scales: dict[str, Scale | None] = {}
    origins: dict[str, str] = {}
    fitting = _fitting_known_scales(table, prompt_ids, known) if known else {}
    for name, prompt in prompts.items():
        saved = (remembered.get(name), _REMEMBERED)
        published = (fitting.get(name), f"known for {known.name if known else ''}")
        offers = [(given, _GIVEN), (prompt.scale, _STATED)]
        offers += [published, saved] if target else [saved, published]
        scale, origins[name] = next((o for o in offers if o[0]), (None, _INFERRED))
        scales[name] = scale and as_stored(scale, [*filter(None, saved[:1]), *stored])
    _add_maxima(table, scales, prompt_ids)
    # Prompts whose scale is written alike get the same reading of it.
    rated = grouped(zip(prompt_ids, zip(table.playing("rating"), texts, strict=True), strict=True))
    drafts = grouped((scale, name) for name, scale in scales.items() if isinstance(scale, Draft))
    for draft, sharing in drafts.items():
        own = [rated[name] for name in sharing]
        scales |= dict.fromkeys(sharing, _chosen_reading(draft, own, "system" in table.roles))
    ratings: Ratings = [None] * len(table)
    if target:
        marked = _marked_scales(table, target, prompt_ids, scales)
        origins |= dict.fromkeys(marked, OUT_OF)
        scales |= marked
        scales |= _inferred_levels(table.column(target), prompt_ids, scales)
        binding = {name: scale for name, scale in scales.items() if origins[name] != _REMEMBERED}
        _clear_unplaced(table, target, prompt_ids, scales, binding)
        if forgiving:
            clear_misfits(table, target, prompt_ids, scales, all_of_them=given is None)
        ratings = parse_ratings(table, target, prompt_ids, scales)
        check_ratings(table, target, prompt_ids, ratings, binding)
        by_prompt = grouped(zip(prompt_ids, ratings, strict=True))
        scales |= _infer_scales({name: own for name, own in by_prompt.items() if not scales[name]})
        # A saved model can still score essays whose ratings are off its scale.
        if off := misfits(ratings, prompt_ids, scales):
            first = table.place(off[0], target)
            notice(f"Off the model's scale: {counted(len(off), 'rating')}, first in {first}.")
    _announce(table, scales, origins)
    return {name: replace(prompt, scale=scales[name]) for name, prompt in prompts.items()}, ratings


def _add_maxima(table: Table, scales: Scales, prompt_ids: Sequence[str]) -> None:
    """A platform's 17 under a maximum of 20 is 17/20, where the scale is another one."""
    if "out of" not in table.roles or table.roles["rating"] != "rating":
        return
    at, joined = table.columns.index("rating"), table.cell_places.get("rating", {})
    cells = zip(table.rows, prompt_ids, table.playing("out of"), strict=True)
    # A rating from another sheet was given on the scale, whatever the platform's maximum.
    for place, (row, prompt, stated) in enumerate(cells):
        scale, most = scales[prompt], parse_mark(stated)
        is_bare = parse_mark(row[at]) is not None and split_mark(row[at])[1] is None
        if place not in joined and is_bare and scale and most and most != scale.maximum:
            row[at] += f" / {most:g}"


def infer_levels(words: Collection[str]) -> Scale | None:
    levels = usual_ladder(words)
    return level_scale(levels, inferred=True) if levels else None


def _chosen_reading(draft: Draft, prompts: Sequence[Rated], are_places: bool) -> Scale:
    """What the scale's text means, given the ratings of the essays on it."""
    if draft.lacks_direction:
        return directed(draft, prompts)
    marks = [cell for own in prompts for cell, _ in own if not is_unrated(cell)]
    # A 7 is no sign that letters have pluses, unless aesfeat wrote it as a level's place.
    if draft.levels and not are_places:
        marks = [cell for cell in marks if parse_mark(cell) is None]

    def misfits(scale: Scale) -> int:
        return sum(x is None or not scale.fits(x) for x in ratings_of(marks, scale)[0].values())

    return min(draft.readings, key=misfits)


def _clear_unplaced(
    table: Table, target: str, prompt_ids: Sequence[str], scales: Scales, binding: Scales
) -> None:
    """A saved model can still score essays whose marks, such as 7 / 10, do not convert."""
    values, _ = readable_ratings(table, target, prompt_ids, scales)
    rows = [
        row
        for row, (cell, prompt) in enumerate(zip(table.column(target), prompt_ids, strict=True))
        if prompt not in binding and values[row] is None and parse_mark(cell) is not None
    ]
    if rows:
        complaint = f"is not on the model's scale. Left out: {counted(len(rows), 'rating')}."
        notice(str(table.bad_cell(rows[0], target, complaint)))
    for row in rows:
        table.rows[row][table.columns.index(target)] = ""


def _marked_scales(
    table: Table, target: str, prompt_ids: Sequence[str], scales: Scales
) -> dict[str, Scale]:
    """For prompts with no scale: from 0 to the most points, or a platform's levels."""
    found: dict[str, Scale] = {}
    open_prompts = {name for name, scale in scales.items() if scale is None}
    maxima = stated_maxima(table, target, prompt_ids, open_prompts)
    if (column := table.roles.get("out of")) and target == "rating":
        for name, stated in set(zip(prompt_ids, table.column(column), strict=True)):
            if name in open_prompts and "<" in stated:
                scale = level_scale(stated.split("<"))
                found[name] = level_scale(scale.levels[::-1]) if scale.is_best_first else scale
            elif name in open_prompts and (most := parse_mark(stated)):
                maxima[name] = most
    cells = grouped(zip(prompt_ids, table.column(target), strict=True))
    for name, most in maxima.items():
        own = list(filter(None, map(parse_mark, cells[name])))
        are_low = len(own) > 1 and max(own) <= min(HIGHEST_RUBRIC, RUBRIC_SHARE * most)
        if are_low and most >= FEWEST_POINTS_BESIDE_RUBRIC:
            notice(
                f"{table.name}: the marks are out of {most:g}, and none is above {max(own):g}. "
                "They may be points or a rubric's levels.",
                f"If they are points, give {option('scale', f'out of {most:g}')}.",
            )
            continue
        values = np.array([0, most, *(mark for mark in own if 0 < mark < most)])
        found[name] = Scale(0.0, most, _covering(values, wide=False).step)
    return found


def _fitting_known_scales(table: Table, prompt_ids: Sequence[str], known: KnownCorpus) -> Scales:
    """A public corpus's scales, unless this file only borrows its column names."""
    target = table.roles["rating"] or known.target
    scales = {name: known.scale_of(target, name) for name in set(prompt_ids)}
    cells = zip(table.playing("rating"), map(scales.get, prompt_ids), strict=True)
    rated = [(parse_mark(cell), scale) for cell, scale in cells if scale and not is_unrated(cell)]
    off = sum(not scale.levels if x is None else not scale.fits(x) for x, scale in rated)
    # A few misfits are typing mistakes, and are refused by line later.
    if off > max(1, len(rated) / 100):
        notice(f"{table.name} has {known.name}'s columns, but its ratings are on other scales.")
        return {}
    return scales


def _inferred_levels(cells: Sequence[str], prompt_ids: Sequence[str], scales: Scales) -> Scales:
    """A word scale for the prompts without a scale whose ratings are mostly words."""
    balance: Counter[str] = Counter()
    words = set()
    has_signs = any(cell.strip(" '") in ("+", "++") for cell in set(cells))
    counts = Counter((prompt_ids[row], cells[row]) for row in rated_rows(cells))
    for (name, cell), count in counts.items():
        if scales[name] is None:
            is_word = parse_mark(cell) is None or (has_signs and cell.strip() == "0")
            balance[name] += count if is_word else -count
            if is_word:
                words.add(cell)
    # Absent is a rubric's lowest level beside words, but not beside letter grades.
    graded = {word for word in words if not is_absence(word)}
    are_letters = all(len(word.strip()) <= len("A+") for word in graded)
    if (scale := (not are_letters and infer_levels(words)) or infer_levels(graded)) is None:
        return {}
    open_prompts = [name for name, found in scales.items() if found is None]
    return {name: scale for name in open_prompts if balance.get(name, balance.total()) > 0}


def _announce(table: Table, scales: Scales, origins: Mapping[str, str]) -> None:
    sharing = grouped(((scale, origins[name]), name) for name, scale in scales.items() if scale)
    inferred = []
    for (scale, origin), prompts in sharing.items():
        whose = "" if len(prompts) == len(scales) else f" for {first_few(map(shown, prompts))}"
        table.decisions.append(f"Scale {scale}{whose}: {origin}.")
        if origin == _INFERRED:
            inferred.append(f"{scale}{whose}")
    if inferred:
        notice(
            f"The scale was inferred from the ratings: {'; '.join(inferred[:10])}.",
            f"If the rubric's differs, give it with {option('scale')} or in the prompts file.",
        )


def with_covering_scales(corpus: Corpus, scores: np.ndarray) -> Corpus:
    """Scales that nobody stated grow to hold rounded scores, which clipping would flatter."""
    prompts, rows = dict(corpus.prompts), corpus.rows_by_prompt()
    for old, sharing in grouped((prompt.scale, name) for name, prompt in prompts.items()).items():
        values = scores[np.concatenate([rows[name] for name in sharing])]
        values = values[np.isfinite(values)]
        if (scale := old or _infer_scales({"": values.tolist()}).get("")) is None:
            raise AesfeatError(
                f"The prompt {shown(sharing[0])} has no score at all.",
                f"Give {option('scale')}.",
                option="scale",
            )
        steps = (values - scale.minimum) / (scale.step or 1)
        rounded = scale.step is None or np.allclose(steps, steps.round(), atol=1e-6)
        if scale.inferred and rounded and not scale.levels:
            low, high = values.min(initial=scale.minimum), values.max(initial=scale.maximum)
            scale = replace(scale, minimum=float(low), maximum=float(high))
            if old and scale != old:
                notice(f"The inferred scale {old} was widened to {scale} for the system's scores.")
        if outside := int((np.abs(values - scale.clip(values)) > (scale.step or 0) / 2).sum()):
            notice(
                f"{counted(outside, 'system score')} outside the scale {shown(str(scale))} had to "
                "be clipped.",
                f"If that scale is wrong, give {option('scale')}.",
            )
        prompts |= {name: replace(prompts[name], scale=scale) for name in sharing}
    return replace(corpus, prompts=prompts)
