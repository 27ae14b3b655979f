"""What a mark is worth on a scale: a number, a level, 17/20 or 85%."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from aesfeat.corpora.formats.cells import parse_number
from aesfeat.corpora.ladders import spellings
from aesfeat.corpora.scale import Scale, is_unrated, parse_mark, split_mark

TOLERANCE = 1e-6
PERCENT = 100
RUBRIC_SHARE = 1 / 3
"""Marks that all keep to this share of a platform's points may be a rubric's, and not points."""


def rating_of(cell: str, scale: Scale | None) -> float | None:
    """None where the cell holds no rating, or one that has no sure place on this scale."""
    if scale and scale.levels:
        return _level_of(cell, scale)
    mark, most = split_mark(cell)
    value = parse_number(mark)
    if value is None or most is None or scale is None or most == scale.maximum:
        return value
    if scale.inferred:
        # Its top is only the best rating so far, so there is nothing to convert to.
        return value if most / 2 < scale.maximum < most else None
    # Half the marks of a scale that starts at 1 could be its middle, or half of its top.
    is_proportional = scale.minimum == 0 or scale.maximum == PERCENT
    return round(value * scale.maximum / most, 9) if most and is_proportional else None


def _level_of(cell: str, scale: Scale) -> float | None:
    if (level := named_level(cell, scale)) is not None:
        return level
    mark, most = split_mark(cell)
    numbers = {key for key in _level_keys(scale.levels) if isinstance(key, float)}
    if most in (None, max(numbers, default=scale.maximum)):
        return named_level(mark, scale) if numbers else parse_number(mark)
    return None


def named_level(cell: str, scale: Scale) -> float | None:
    whole, words, number = spellings(cell)
    keys = _level_keys(scale.levels)
    place = keys.get(whole, keys.get(words or number))
    return None if place is None else float(scale.points[place])


@lru_cache(maxsize=64)
def _level_keys(levels: tuple[str, ...]) -> dict[str | float | None, int]:
    """Each level's place by its name, and by those parts of it that no other level has."""
    known = list(map(spellings, levels))
    parts = [
        (part, at) for at, own in enumerate(known) for part in own[1:] if part not in ("", None)
    ]
    counts = Counter(part for part, _ in parts)
    keys: dict[str | float | None, int] = {part: at for part, at in parts if counts[part] == 1}
    return keys | {own[0]: at for at, own in enumerate(known)}


def fits(value: float, scale: Scale) -> bool:
    if not scale.minimum - TOLERANCE <= value <= scale.maximum + TOLERANCE:
        return False
    steps = (value - scale.minimum) / scale.step if scale.step else 0
    return abs(steps - round(steps)) < TOLERANCE


def ratings_of(cells: Sequence[str], scale: Scale | None) -> tuple[dict[str, float | None], str]:
    """The value of each cell of one column, and a sentence where the column as a whole decides."""
    values = {cell: rating_of(cell, scale) for cell in set(cells)}
    if scale is None:
        return values, ""
    if scale.levels:
        counted = (c for c, x in values.items() if x is not None and named_level(c, scale) is None)
        first = f"numbers count the levels from 1 for {scale.levels[0]}"
        return values, f"{first} up to {len(scale.levels)} for {scale.levels[-1]}" * any(counted)
    marks = {cell: x for cell in values if (x := parse_mark(cell)) is not None}
    maxima = {split_mark(cell)[1] for cell in marks}
    others = sorted(most for most in maxima if most and most != scale.maximum)
    if maxima == {None} and _are_shares(marks.values(), scale):
        shares = {cell: round(PERCENT * x, 9) for cell, x in marks.items()}
        if not any(x % 1 for x in marks.values()):
            return values | {cell: None for cell, x in marks.items() if x}, ""  # 1, or 100%?
        return values | shares, "ratings such as 0.85 are read as a spreadsheet's 85%"
    if not others or (scale.inferred and None not in (values[cell] for cell in marks)):
        return values, ""
    out_of = f"ratings out of {' and '.join(f'{most:g}' for most in others[:5])}"
    is_rubric = len(maxima) == 1 and scale.maximum <= RUBRIC_SHARE * others[0]
    written = [cell for cell in cells if cell in marks and "/" in cell]
    if is_rubric and len(written) > 1 and all(fits(x, scale) for x in marks.values()):
        return (
            values | marks,
            f"{out_of} are read as they stand, since all are on the scale {scale}",
        )
    # Beside 17/20, a bare 15 could be out of 20 as well.
    bare = {c: None for c, x in marks.items() if split_mark(c)[1] is None and 0 < x <= others[-1]}
    return values | bare, f"{out_of} are converted to the scale {scale}"


def _are_shares(marks: Collection[float], scale: Scale) -> bool:
    """A spreadsheet shows 85% and stores 0.85."""
    are_small = all(0 <= mark <= 1 for mark in marks) and any(marks)
    return scale.maximum == PERCENT and not scale.inferred and are_small


def rated_rows(cells: Sequence[str], scales: Collection[Scale | None] = ()) -> list[int]:
    """The rows that hold something. A dash or "None" does where it is the name of a level."""
    levels = {spellings(level)[0] for scale in scales if scale for level in scale.levels}
    distinct = set(cells)
    if {"+", "++", "'+", "'++"} & {cell.strip() for cell in distinct}:
        levels |= {"-", "--"}
    blank = {cell for cell in distinct if is_unrated(cell) and spellings(cell)[0] not in levels}
    return [row for row, cell in enumerate(cells) if cell not in blank]
