"""Cells become ratings on a prompt's scale."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.columns import choose_target
from aesfeat.corpora.fields.ids import IdIndex
from aesfeat.corpora.fields.labels import find_id_column
from aesfeat.corpora.formats.cells import is_missing, parse_number, shown
from aesfeat.corpora.formats.streams import is_path
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.formats.tables import read_table
from aesfeat.corpora.names import name_key
from aesfeat.corpora.scale import Scale
from aesfeat.support.errors import AesfeatError, first_few

TOLERANCE = 1e-6


def with_ratings(corpus: Corpus, source: Any) -> tuple[Corpus, list[str]]:
    """The corpus with the ratings of a filled-in sheet, and the IDs of the essays that it rates."""
    ratings = read_ratings(source, corpus)
    if not ratings:
        name = source if is_path(source) else "The sheet"
        raise AesfeatError(f"{name} holds no ratings yet. Fill in its rating column.")
    essays = tuple(replace(essay, human=ratings.get(essay.id, essay.human)) for essay in corpus)
    sources = (*corpus.sources, Path(source)) if is_path(source) else corpus.sources
    return replace(corpus, essays=essays, sources=sources), list(ratings)


def read_ratings(source: Any, corpus: Corpus) -> dict[str, float]:
    """The ratings of a filled-in sheet by essay ID, checked against each essay's scale."""
    sheet = read_table(source)
    key = find_id_column(sheet)
    column = sheet.find(names.SCORE_TIERS[0][:1]) or sheet.find([corpus.target or "score"])
    column = column or choose_target(sheet, None, None, [key])
    if column is None:
        raise AesfeatError(
            f"{sheet.name} needs a column of ratings, and has only "
            f"{first_few(map(shown, sheet.columns), 20)}. Name that column score."
        )
    sheet.keep_rows([row for row, cell in enumerate(sheet.column(column)) if not is_missing(cell)])
    essays = []
    for row, found in enumerate(IdIndex(corpus.ids).match(sheet.column(key))):
        if found is None:
            raise AesfeatError(
                f"{sheet.place(row)}: no essay has the ID {shown(sheet.column(key)[row])}. "
                "Correct it, or give the corpus that this sheet was made for."
            )
        essays.append(corpus.essays[found])
    prompt_ids = [essay.prompt for essay in essays]
    scales = {name: prompt.scale for name, prompt in corpus.prompts.items()}
    values = parse_ratings(sheet, column, prompt_ids, scales)
    check_ratings(sheet, column, prompt_ids, values, scales)
    rated: dict[str, tuple[int, float]] = {}
    for row, (essay, value) in enumerate(zip(essays, values, strict=True)):
        if value is not None and rated.setdefault(essay.id, (row, value))[1] != value:
            raise AesfeatError(
                f"The essay {shown(essay.id)} has two ratings: {sheet.place(rated[essay.id][0])} "
                f"and {sheet.place(row)}. Keep one."
            )
    return {essay_id: value for essay_id, (_, value) in rated.items()}


def parse_ratings(
    table: Table, column: str, prompt_ids: Sequence[str], scales: Mapping[str, Scale | None]
) -> list[float | None]:
    """The column's ratings; a word or a letter becomes its point on the prompt's scale."""
    cells = table.column(column)
    values: dict[tuple[str, str], float | None] = {}
    for row, (prompt, cell) in enumerate(zip(prompt_ids, cells, strict=True)):
        if (prompt, cell) in values:
            continue
        scale = scales.get(prompt)
        value = _level_points(scale).get(name_key(cell), parse_number(cell))
        if value is None and not is_missing(cell):
            expected = f"on the scale {scale}" if scale and scale.levels else "a number"
            raise AesfeatError(
                f"{table.place(row, column)}: the rating {shown(cell)} in the column {column!r} is "
                f"not {expected}. Correct it, or leave the cell empty for an unrated essay. If "
                "ratings are words, list them from lowest to highest: --scale low,medium,high."
            )
        values[prompt, cell] = value
    table.announce_doubtful_commas(column)
    return [values[pair] for pair in zip(prompt_ids, cells, strict=True)]


@lru_cache(maxsize=64)
def _level_points(scale: Scale | None) -> dict[str, float]:
    if scale is None:
        return {}
    return {name_key(level): float(x) for level, x in zip(scale.levels, scale.points, strict=False)}


def fits(value: float, scale: Scale) -> bool:
    if not scale.minimum - TOLERANCE <= value <= scale.maximum + TOLERANCE:
        return False
    steps = (value - scale.minimum) / scale.step if scale.step else 0
    return abs(steps - round(steps)) < TOLERANCE


def check_ratings(
    table: Table,
    column: str,
    prompt_ids: Sequence[str],
    values: Sequence[float | None],
    scales: Mapping[str, Scale | None],
) -> None:
    for row, (prompt, value) in enumerate(zip(prompt_ids, values, strict=True)):
        scale = scales.get(prompt)
        if value is not None and scale is not None and not fits(value, scale):
            raise AesfeatError(
                f"{table.place(row, column)}: the rating {shown(table.column(column)[row])} in the "
                f"column {column!r} is not on the scale {scale} of the prompt {shown(prompt)}. "
                "Correct it, or give the right scale: --scale MIN:MAX:STEP or MIN:MAX:continuous."
            )
