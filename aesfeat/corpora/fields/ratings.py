"""Cells become ratings on a prompt's scale."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.columns import choose_target
from aesfeat.corpora.fields.ids import match_rows
from aesfeat.corpora.fields.labels import find_id_column
from aesfeat.corpora.formats import read_table
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import name_key
from aesfeat.corpora.platforms import as_ratings
from aesfeat.corpora.scale import Scale, Scales, is_unrated, parse_mark, split_mark
from aesfeat.support.messages import AesfeatError, notice, shown

Ratings = list[float | None]
TOLERANCE = 1e-6
_FIX_FOR_WORDS = (
    "Correct it, or leave the cell empty for an unrated essay. If ratings are words, list them "
    "from lowest to highest: --scale low,medium,high."
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[-. ]+[^\W\d]{3,4}\.?|[^\W\d]{3}-\d\d?")
_FIX_FOR_DATES = (
    "A spreadsheet turns a mark such as 4 / 6 into a date. Give the file as it was downloaded, or "
    "type the marks again."
)


def with_ratings(corpus: Corpus, source: Any) -> tuple[Corpus, list[str]]:
    """The corpus with the ratings of a filled-in sheet, and the IDs of the essays that it rates."""
    sheet = read_table(source)
    if not (ratings := read_ratings(sheet, corpus)):
        raise AesfeatError(f"{sheet.name} holds no ratings yet. Fill in its rating column.")
    essays = tuple(replace(essay, human=ratings.get(essay.id, essay.human)) for essay in corpus)
    return replace(corpus, essays=essays, sources=(*corpus.sources, *sheet.sources)), list(ratings)


def read_ratings(source: Any, corpus: Corpus, column: str | None = None) -> dict[str, float]:
    """The ratings of a filled-in sheet by essay ID, checked against each essay's scale."""
    sheet = as_ratings(read_table(source))
    key = find_id_column(sheet)
    column = column or sheet.find(["score", corpus.target or "score"])
    if (column := column or choose_target(sheet, None, None, [key])) is None:
        raise sheet.lacks("a column of ratings", "Name that column score.")
    filled = [row for row, cell in enumerate(sheet.column(column)) if not is_unrated(cell)]
    found = match_rows(sheet, key, corpus, set(filled))
    essays = []
    for row in filled:
        if (position := found[row]) is None:
            raise AesfeatError(
                f"{sheet.place(row)}: no essay has the ID {shown(sheet.column(key)[row])} and fits "
                "this row. Correct it, or give the corpus that this sheet was made for."
            )
        essays.append(corpus.essays[position])
    sheet.keep_rows(filled)
    prompt_ids = [essay.prompt for essay in essays]
    scales = {name: prompt.scale for name, prompt in corpus.prompts.items()}
    values = parse_ratings(sheet, column, prompt_ids, scales)
    check_ratings(sheet, column, prompt_ids, values, scales)
    announce_other_maxima(sheet, stated_maxima(sheet, column, prompt_ids), scales)
    rated: dict[str, tuple[int, float]] = {}
    for row, (essay, value) in enumerate(zip(essays, values, strict=True)):
        if value is not None and rated.setdefault(essay.id, (row, value))[1] != value:
            raise AesfeatError(
                f"The essay {shown(essay.id)} has two ratings: {sheet.place(rated[essay.id][0])} "
                f"and {sheet.place(row)}. Keep one."
            )
    return {essay_id: value for essay_id, (_, value) in rated.items()}


def parse_ratings(table: Table, column: str, prompt_ids: Sequence[str], scales: Scales) -> Ratings:
    """The column's ratings; a word or a letter becomes its point on the prompt's scale."""
    cells = table.column(column)
    values = [rating_of(cell, scales.get(p)) for p, cell in zip(prompt_ids, cells, strict=True)]
    for row, value in enumerate(values):
        if value is None and not is_unrated(cells[row]):
            scale = scales.get(prompt_ids[row])
            expected = f"on the scale {scale}" if scale and scale.levels else "a number"
            fix = _FIX_FOR_DATES if _DATE.fullmatch(cells[row].strip()) else _FIX_FOR_WORDS
            raise table.bad_cell(row, column, f"is not {expected}. {fix}")
    table.announce_doubtful_commas(column)
    return values


def stated_maxima(table: Table, column: str, prompt_ids: Sequence[str]) -> dict[str, float]:
    """For each prompt, what ratings such as 3 / 6 are out of."""
    cells, maxima = table.column(column), dict[str, float]()
    splits = {cell: split_mark(cell)[1] for cell in set(cells)}
    for row, (prompt, most) in enumerate(zip(prompt_ids, map(splits.get, cells), strict=True)):
        if most and maxima.setdefault(prompt, most) != most:
            complaint = f"is not out of {maxima[prompt]:g}, as the ratings above it are"
            raise table.bad_cell(row, column, f"{complaint}. Put them all on one scale.")
    return maxima


def announce_other_maxima(table: Table, maxima: Mapping[str, float], scales: Scales) -> None:
    for most, scale in dict.fromkeys((most, scales.get(p)) for p, most in maxima.items()):
        if scale and scale.maximum != most:
            notice(
                f"{table.name}: ratings out of {most:g} are read as they stand on the scale "
                f"{scale}, and are not converted. Check that this is their scale."
            )


@lru_cache(maxsize=4096)
def rating_of(cell: str, scale: Scale | None) -> float | None:
    if scale and name_key(cell) in (levels := list(map(name_key, scale.levels))):
        return float(scale.points[levels.index(name_key(cell))])
    return parse_mark(cell)


def fits(value: float, scale: Scale) -> bool:
    if not scale.minimum - TOLERANCE <= value <= scale.maximum + TOLERANCE:
        return False
    steps = (value - scale.minimum) / scale.step if scale.step else 0
    return abs(steps - round(steps)) < TOLERANCE


def misfits(values: Ratings, prompt_ids: Sequence[str], scales: Scales) -> list[int]:
    """The rows whose rating is not on its prompt's scale."""
    rows = enumerate(zip(values, map(scales.get, prompt_ids), strict=True))
    return [row for row, (x, scale) in rows if x is not None and scale and not fits(x, scale)]


def check_ratings(
    table: Table, column: str, prompt_ids: Sequence[str], values: Ratings, scales: Scales
) -> None:
    for row in misfits(values, prompt_ids, scales):
        complaint = (
            f"is not on the scale {scales[prompt_ids[row]]} of the prompt "
            f"{shown(prompt_ids[row])}. Correct it, or give the right scale: --scale MIN:MAX:STEP "
            "or MIN:MAX:continuous."
        )
        raise table.bad_cell(row, column, complaint)
