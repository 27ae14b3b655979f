"""A column's cells become ratings on their prompts' scales."""

import re
from collections.abc import Collection, Sequence

from aesfeat.corpora.formats.cells import (
    is_absence,
    is_unrated,
    parse_mark,
    parse_number,
    split_mark,
)
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.ladders import spellings
from aesfeat.corpora.scale import PERCENT, Scale, Scales, named_level, rating_of
from aesfeat.support.messages import counted, first_few, notice, option, shown

Ratings = list[float | None]

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[-. ]+[^\W\d]{3,4}\.?|[^\W\d]{3}-\d\d?")
_FIX_FOR_DATES = (
    "A spreadsheet turns a mark such as 4 / 6 into a date. Give the file as it was downloaded, or "
    "type the marks again."
)
MOST_SLIPS = 0.1
RUBRIC_SHARE = 1 / 3
"""Marks that all keep to this share of a platform's points may be a rubric's, and not points."""


def parse_ratings(table: Table, column: str, prompt_ids: Sequence[str], scales: Scales) -> Ratings:
    """The column's ratings; a word, 17/20 or 85% becomes its point on the prompt's scale."""
    values, sentences = readable_ratings(table, column, prompt_ids, scales)
    cells = table.column(column)
    absent = [row for row, cell in enumerate(cells) if values[row] is None and not is_unrated(cell)]
    for row in (row for row in absent if not is_absence(cells[row])):
        raise table.bad_cell(row, column, *_why_unread(cells[row], scales.get(prompt_ids[row])))
    if absent:
        unrated = counted(len(absent), "essay")
        sentences.append(f"{shown(cells[absent[0]].strip())} and the like leave {unrated} unrated")
    for sentence in sentences:
        notice(f"{table.name}: in {column!r}, {sentence}.")
    table.announce_doubtful_commas(column)
    return values


def are_slips(misfits: int, marks: int) -> bool:
    """Whether so few of a column's marks are off the scale that the others are surely on it."""
    return misfits <= max(1, MOST_SLIPS * marks) and 2 * misfits < marks


def clear_misfits(
    table: Table, column: str, prompt_ids: Sequence[str], scales: Scales, *, all_of_them: bool
) -> None:
    """Empties the cells that are no rating. Many are left to be refused, unless `all_of_them`."""
    cells, (values, _) = table.column(column), readable_ratings(table, column, prompt_ids, scales)
    filled = [
        r for r in rated_rows(cells, scales.values()) if values[r] or not is_absence(cells[r])
    ]
    off = sorted({*misfits(values, prompt_ids, scales), *(r for r in filled if values[r] is None)})
    if not off or not (all_of_them or are_slips(len(off), len(filled))):
        return
    if 2 * len(off) < len(filled):
        listed = (f"{shown(cells[row])} ({table.whose(row, column)})" for row in off)
        notice(f"Not used, since they are not on the scale: {first_few(listed, 30)}.")
    else:
        notice(f"The column {shown(column)} is not used, since most of it is not on a known scale.")
        off = filled
    for row in off:
        table.rows[row][table.columns.index(column)] = ""


def readable_ratings(
    table: Table, column: str, prompt_ids: Sequence[str], scales: Scales
) -> tuple[Ratings, list[str]]:
    """None for each cell that cannot be read, and what the user is to be told of the others."""
    cells = table.column(column)
    values, sentences = {}, []
    for prompt, own in grouped(zip(prompt_ids, cells, strict=True)).items():
        scale = scales.get(prompt)
        values[prompt], sentence = ratings_of(own, scale)
        if scale and scale.levels and "system" in table.roles:
            # A table of scores holds the levels' points, even where a level is called 2.
            values[prompt] |= {c: x for c in set(own) if (x := parse_number(c)) is not None}
        elif sentence:
            sentences.append(sentence)
    ratings = [values[prompt][cell] for prompt, cell in zip(prompt_ids, cells, strict=True)]
    return ratings, list(dict.fromkeys(sentences))


def _why_unread(cell: str, scale: Scale | None) -> list[str]:
    """What is wrong with the cell, and the fixes."""
    if scale and parse_mark(cell) is not None and (most := split_mark(cell)[1]) is not None:
        return [
            f"is out of {most:g}, and has no sure place on the scale {scale}.",
            "Write it as a point of that scale.",
            f"Or give the scale that it is on: {option('scale', f'out of {most:g}')}.",
        ]
    if scale and parse_mark(cell) is not None and not scale.levels:
        return [
            f"may not be out of {scale.maximum:g}, to judge by its column.",
            f'Write what it is out of, as in "{cell.strip()} out of {scale.maximum:g}".',
        ]
    problem = f"is not on the scale {scale}." if scale and scale.levels else "is not a number."
    if _DATE.fullmatch(cell.strip()):
        return [problem, _FIX_FOR_DATES]
    levels = option("scale", "worst<middle<best")
    return [
        problem,
        "Correct it, or leave the cell empty for an unrated essay.",
        f"If ratings are words, list them from worst to best: {levels}.",
    ]


def stated_maxima(
    table: Table, column: str, prompt_ids: Sequence[str], open_prompts: Collection[str]
) -> dict[str, float]:
    """For each of the prompts that have no scale yet, what ratings such as 3 / 6 are out of."""
    cells, maxima = table.column(column), dict[str, float]()
    splits = {cell: split_mark(cell)[1] for cell in set(cells)}
    for row, (prompt, most) in enumerate(zip(prompt_ids, map(splits.get, cells), strict=True)):
        if most and prompt in open_prompts and maxima.setdefault(prompt, most) != most:
            complaint = f"is not out of {maxima[prompt]:g}, as the ratings above it are."
            fix = f"Or have them converted with {option('scale', 'percent')}."
            raise table.bad_cell(row, column, complaint, "Put them all on one scale.", fix)
    return maxima


def misfits(values: Ratings, prompt_ids: Sequence[str], scales: Scales) -> list[int]:
    """The rows whose rating is not on its prompt's scale."""
    rows = enumerate(zip(values, map(scales.get, prompt_ids), strict=True))
    return [row for row, (x, scale) in rows if x is not None and scale and not scale.fits(x)]


def check_ratings(
    table: Table, column: str, prompt_ids: Sequence[str], values: Ratings, scales: Scales
) -> None:
    for row in misfits(values, prompt_ids, scales):
        scale, value = scales[prompt_ids[row]], values[row] or 0
        complaint = f"is not on the scale {scale} of the prompt {shown(prompt_ids[row])}."
        if parse_mark(table.column(column)[row]) not in (None, value):
            complaint = f"comes to {value:g}, which {complaint}"
        right = option("scale", "MIN:MAX:STEP")
        fixes = ["Correct it.", f"Or give the right scale: {right} or MIN:MAX:continuous."]
        if scale and scale.maximum == PERCENT and 0 < value < 1:
            fixes.append(f"If a spreadsheet shows it as {value:.0%}, type it without the % sign.")
        raise table.bad_cell(row, column, complaint, *fixes, option="scale")


def ratings_of(cells: Sequence[str], scale: Scale | None) -> tuple[dict[str, float | None], str]:
    """The value of each cell of one column, and a sentence where the column as a whole decides."""
    values = {cell: rating_of(cell, scale) for cell in set(cells)}
    if scale is None:
        return values, ""
    if scale.levels:
        if all(x is None or named_level(cell, scale) is not None for cell, x in values.items()):
            return values, ""
        first = f"numbers count the levels from 1 for {scale.levels[0]}"
        return values, f"{first} up to {len(scale.levels)} for {scale.levels[-1]}"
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
    if is_rubric and len(written) > 1 and all(scale.fits(x) for x in marks.values()):
        sentence = f"{out_of} are read as they stand, since all are on the scale {scale}"
        return values | marks, sentence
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
