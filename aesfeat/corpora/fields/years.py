"""Tells a column called Grade that holds the school year from one that holds marks."""

import re
from collections.abc import Sequence

from aesfeat.corpora.fields.marks import fits
from aesfeat.corpora.formats.cells import parse_number
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.scale import Scale, is_unrated
from aesfeat.support.messages import first_few, notice, shown

LAST_YEAR = 13
SECONDARY_FROM = 6
"""Marks seldom keep to this and above, and the years of those who write essays mostly do."""
FEWEST_ALIKE, FEWEST_FOR_SPREAD = 3, 8
_EITHER = {"grade", "grades", "level", "year", "class"}
_BESIDE = (
    "student students pupil s school current your what which is are you in and or section group"
)
"""With any other word, as in "Essay grade" or "Grade / 10", the name is one of marks."""
_YEAR = re.compile(
    r"(?:years?|yr|y|grade|gr|g|class|form|klasse)[ .]{0,2}\d\d?[a-z]?|"
    r"\d\d?(?:st|nd|rd|th)(?: grade)?|"
    r"(?:[6-9]|1[0-3])[ -]?[a-z]|k|kindergarten|freshman|sophomore|junior|senior|"
    r"(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th(?: grade)?"
)


def holds_years(table: Table, column: str, scale: Scale | None, *, is_sheet: bool = False) -> bool:
    """Whether the column is, or may well be, the writers' school year. A notice then says so.

    In a sheet of ratings, and in a column that is partly empty, marks are the likelier.
    """
    words = set(re.findall(r"[^\W\d_]+|/ ?\d", re.sub("(?<=[a-z])(?=[A-Z])", " ", column).lower()))
    if not words & _EITHER or words - _EITHER - set(_BESIDE.split()):
        return False
    cells = table.column(column)
    prompts = table.column(name) if (name := table.roles.get("prompt")) else [""] * len(cells)
    filled = [(c.strip(), p) for c, p in zip(cells, prompts, strict=True) if not is_unrated(c)]
    values = list(dict.fromkeys(cell for cell, _ in filled))
    if not filled or (
        scale and {v.casefold() for v in values} <= set(map(str.casefold, scale.levels))
    ):
        return False
    is_partial = is_sheet or column in table.cell_places or 3 * len(filled) <= 2 * len(cells)
    is_worded = 2 * sum(bool(_YEAR.fullmatch(cell.casefold())) for cell, _ in filled) > len(filled)
    if not (is_worded or _may_be_years(filled, scale, is_partial=is_partial)):
        return False
    notice(
        f"{table.name}: {column!r} is not taken for ratings, since {first_few(map(shown, values))} "
        f"may be the school year. If these are marks, name the column with --target."
    )
    return True


def _may_be_years(
    filled: Sequence[tuple[str, str]], scale: Scale | None, *, is_partial: bool
) -> bool:
    numbers = [parse_number(cell) for cell, _ in filled]
    years = {number for number in numbers if number in range(1, LAST_YEAR + 1) and number}
    if not set(numbers) <= years:
        return False
    prompts = {prompt for _, prompt in filled}
    is_constant = len(set(filled)) == len(prompts) and len(filled) >= FEWEST_ALIKE * len(prompts)
    is_high = min(years) >= SECONDARY_FROM
    is_on_scale = bool(scale and not scale.levels and all(fits(year, scale) for year in years))
    if is_constant or (is_high and scale and not is_on_scale):
        return True
    if is_partial:
        return min(years) >= 9 and len(filled) >= FEWEST_FOR_SPREAD and not is_on_scale
    if scale and is_on_scale and scale.maximum < LAST_YEAR:
        return is_high and len(years) <= 3 and scale.maximum > SECONDARY_FROM
    is_narrow = min(years) >= 5 or (min(years) >= 3 and len(years) <= 3)
    return is_high or (is_narrow and len(filled) >= FEWEST_FOR_SPREAD)
