"""Settles each prompt's scale, and reads the target's ratings on it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from aesfeat.corpora.cells import counted, is_missing, parse_number, shown
from aesfeat.corpora.corpus import Prompt
from aesfeat.corpora.known import KnownCorpus
from aesfeat.corpora.ratings import check_ratings, fits, parse_ratings
from aesfeat.corpora.scale import Scale
from aesfeat.corpora.scale_inference import infer_levels, infer_scales
from aesfeat.corpora.table import Table
from aesfeat.support.console import notice
from aesfeat.support.errors import some

_GIVEN, _STATED = "given with --scale", "stated with the prompt"
_REMEMBERED, _INFERRED = "remembered by the model", "inferred from the ratings"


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
        whose = "" if len(prompts) == len(scales) else f" for {some(map(shown, prompts))}"
        table.decisions.append(f"Scale {scale}{whose}: {origin}.")
        if origin == _INFERRED:
            inferred.append(f"{scale}{whose}")
    if inferred:
        notice(
            f"The scale was inferred from the ratings: {'; '.join(inferred[:10])}. "
            "If the rubric's differs, give it with --scale or in the prompts file."
        )
