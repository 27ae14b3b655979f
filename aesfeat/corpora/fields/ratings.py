"""Cells become ratings on a prompt's scale."""

import re
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.columns import choose_target
from aesfeat.corpora.fields.ids import match_rows
from aesfeat.corpora.fields.labels import find_id_column
from aesfeat.corpora.fields.marks import PERCENT, fits, rated_rows, ratings_of
from aesfeat.corpora.formats import read_table
from aesfeat.corpora.formats.cells import parse_number
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.platforms import as_ratings
from aesfeat.corpora.scale import Scale, Scales, is_unrated, parse_mark, split_mark
from aesfeat.support.messages import AesfeatError, first_few, notice, shown

Ratings = list[float | None]
_FIX_FOR_WORDS = (
    "Correct it, or leave the cell empty for an unrated essay. If ratings are words, list them "
    'from worst to best: --scale "worst<middle<best".'
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[-. ]+[^\W\d]{3,4}\.?|[^\W\d]{3}-\d\d?")
_FIX_FOR_DATES = (
    "A spreadsheet turns a mark such as 4 / 6 into a date. Give the file as it was downloaded, or "
    "type the marks again."
)


def with_ratings(corpus: Corpus, source: Any) -> tuple[Corpus, list[str]]:
    """The corpus with the ratings of a filled-in sheet, and the IDs of the essays that it rates.

    For several targets, the sheet has a column for each.
    """
    sheet, targets = read_table(source), corpus.targets
    if corpus.others:
        ratings = ratings_by_name(sheet, targets, corpus)
    else:
        ratings = dict.fromkeys(targets, read_ratings(sheet, corpus))
    if not (ids := list(dict.fromkeys(name for own in ratings.values() for name in own))):
        raise AesfeatError(f"{sheet.name} holds no ratings yet. Fill in its rating column.")
    for target, own in ratings.items():
        essays = tuple(replace(e, human=own.get(e.id, e.human)) for e in targets[target])
        targets[target] = replace(targets[target], essays=essays)
    sources = (*corpus.sources, *sheet.sources)
    return replace(Corpus.of(targets), target=corpus.target, sources=sources), ids


def ratings_by_name(
    sheet: Table, targets: Mapping[str, Corpus], essays: Corpus
) -> dict[str, dict[str, float]]:
    """By target and essay ID, the ratings of a sheet with a column for some of the targets.

    Of all the `essays`, a target's corpus holds those whose prompts have it.
    """
    columns = {target: column for target in targets if (column := sheet.find([target]))}
    if not columns:
        needed = f"a column of ratings for any of {first_few(targets, 12)}"
        raise sheet.lacks(needed, "Name each column after its target.")
    for target, column in columns.items():
        prompts = targets[target].prompts
        filled = rated_rows(sheet.column(column), [prompt.scale for prompt in prompts.values()])
        found = match_rows(sheet, find_id_column(sheet), essays, set(filled))
        for row, at in ((row, found[row]) for row in filled):
            if at is not None and (name := essays.essays[at].prompt) not in prompts:
                complaint = f"is for a target that is not scored on the prompt {shown(name)}"
                raise sheet.bad_cell(row, column, f"{complaint}. Leave the cell empty.")
    return {t: read_ratings(deepcopy(sheet), targets[t], column) for t, column in columns.items()}


def read_ratings(source: Any, corpus: Corpus, column: str | None = None) -> dict[str, float]:
    """The ratings of a filled-in sheet by essay ID, checked against each essay's scale."""
    sheet = as_ratings(read_table(source), corpus.students)
    key = find_id_column(sheet)
    scales = {name: prompt.scale for name, prompt in corpus.prompts.items()}
    lone = next(iter(scales.values()), None) if len(set(scales.values())) == 1 else None
    column = column or sheet.find(["score", corpus.target or "score"])
    if (column := column or choose_target(sheet, None, None, [key], lone, is_sheet=True)) is None:
        raise sheet.lacks("a column of ratings", "Name that column score.")
    filled = rated_rows(sheet.column(column), scales.values())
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


def parse_ratings(table: Table, column: str, prompt_ids: Sequence[str], scales: Scales) -> Ratings:
    """The column's ratings; a word, 17/20 or 85% becomes its point on the prompt's scale."""
    values, sentences = readable_ratings(table, column, prompt_ids, scales)
    for row, cell in enumerate(table.column(column)):
        if values[row] is None and not is_unrated(cell):
            raise table.bad_cell(row, column, _why_unread(cell, scales.get(prompt_ids[row])))
    for sentence in sentences:
        notice(f"{table.name}: in {column!r}, {sentence}.")
    table.announce_doubtful_commas(column)
    return values


def readable_ratings(
    table: Table, column: str, prompt_ids: Sequence[str], scales: Scales
) -> tuple[Ratings, list[str]]:
    """None for each cell that cannot be read, and what the user is to be told of the others."""
    cells, by_prompt = table.column(column), dict[str, list[str]]()
    for prompt, cell in zip(prompt_ids, cells, strict=True):
        by_prompt.setdefault(prompt, []).append(cell)
    values, sentences = {}, []
    for prompt, own in by_prompt.items():
        scale = scales.get(prompt)
        values[prompt], sentence = ratings_of(own, scale)
        if scale and scale.levels and "system" in table.roles:
            # A table of scores holds the levels' points, even where a level is called 2.
            values[prompt] |= {c: x for c in set(own) if (x := parse_number(c)) is not None}
        elif sentence:
            sentences.append(sentence)
    ratings = [values[prompt][cell] for prompt, cell in zip(prompt_ids, cells, strict=True)]
    return ratings, list(dict.fromkeys(sentences))


def _why_unread(cell: str, scale: Scale | None) -> str:
    if scale and parse_mark(cell) is not None and (most := split_mark(cell)[1]) is not None:
        return (
            f"is out of {most:g}, and has no sure place on the scale {scale}. Write it as a point "
            f'of that scale, or give the scale that it is on: --scale "out of {most:g}".'
        )
    if scale and parse_mark(cell) is not None and not scale.levels:
        return (
            f"may not be out of {scale.maximum:g}, to judge by its column. Write what it is out "
            f'of, as in "{cell.strip()} out of {scale.maximum:g}".'
        )
    expected = f"on the scale {scale}" if scale and scale.levels else "a number"
    return (
        f"is not {expected}. {_FIX_FOR_DATES if _DATE.fullmatch(cell.strip()) else _FIX_FOR_WORDS}"
    )


def stated_maxima(
    table: Table, column: str, prompt_ids: Sequence[str], open_prompts: Collection[str]
) -> dict[str, float]:
    """For each of the prompts that have no scale yet, what ratings such as 3 / 6 are out of."""
    cells, maxima = table.column(column), dict[str, float]()
    splits = {cell: split_mark(cell)[1] for cell in set(cells)}
    for row, (prompt, most) in enumerate(zip(prompt_ids, map(splits.get, cells), strict=True)):
        if most and prompt in open_prompts and maxima.setdefault(prompt, most) != most:
            complaint = f"is not out of {maxima[prompt]:g}, as the ratings above it are"
            fix = "Put them all on one scale, or have them converted with --scale percent."
            raise table.bad_cell(row, column, f"{complaint}. {fix}")
    return maxima


def misfits(values: Ratings, prompt_ids: Sequence[str], scales: Scales) -> list[int]:
    """The rows whose rating is not on its prompt's scale."""
    rows = enumerate(zip(values, map(scales.get, prompt_ids), strict=True))
    return [row for row, (x, scale) in rows if x is not None and scale and not fits(x, scale)]


def check_ratings(
    table: Table, column: str, prompt_ids: Sequence[str], values: Ratings, scales: Scales
) -> None:
    for row in misfits(values, prompt_ids, scales):
        scale, value = scales[prompt_ids[row]], values[row] or 0
        is_converted = parse_mark(table.column(column)[row]) not in (None, value)
        complaint = f"comes to {value:g}, which " * is_converted + (
            f"is not on the scale {scale} of the prompt {shown(prompt_ids[row])}. Correct it, or "
            "give the right scale: --scale MIN:MAX:STEP or MIN:MAX:continuous."
        )
        if scale and scale.maximum == PERCENT and 0 < value < 1:
            complaint += f" If a spreadsheet shows it as {value:.0%}, type it without the % sign."
        raise table.bad_cell(row, column, complaint)
