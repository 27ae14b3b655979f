"""Reads a corpus from any source."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.corpora.fields.columns import choose_id, choose_prompt, choose_target, choose_text
from aesfeat.corpora.fields.extras import (
    group_columns,
    read_groups,
    read_labels,
    read_raters,
    read_splits,
)
from aesfeat.corpora.fields.ids import merge_repeats, read_ids
from aesfeat.corpora.fields.labels import join_labels, read_label_tables
from aesfeat.corpora.fields.prompt_files import read_prompts
from aesfeat.corpora.fields.prompts import describe_prompts, keep_prompts, name_prompts
from aesfeat.corpora.fields.ratings import with_ratings as with_ratings
from aesfeat.corpora.fields.scales import settle_scales
from aesfeat.corpora.formats.cells import counted
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.known import recognise
from aesfeat.corpora.limits import ESSAY_CHARACTERS, check_essay_length
from aesfeat.corpora.scale import Scale, parse_scale
from aesfeat.corpora.sources import FileOptions, read_essay_source
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError

_TOTALS = re.compile(r"(grand |class )?(totals?|sum|average|mean):?", re.IGNORECASE)


def read_corpus(
    source: Any,
    *,
    id_col: str | None = None,
    text_col: str | None = None,
    prompt_col: str | None = None,
    target: str | None = None,
    prompts: Any = None,
    labels: Any = None,
    scale: Scale | str | Sequence[str] | None = None,
    only_prompts: Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
    second_rater: str | None = None,
    split_col: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    known_prompts: Mapping[str, Prompt] | None = None,
    known_target: str | None = None,
) -> Corpus:
    """Read essays from a file, a folder, a zip, "-" (standard input), a data frame or a list.

    Each keyword is the command-line option of the same name. `known_prompts` are those that a
    saved model remembers: they supply the text, source and scale that the files do not state.
    `known_target` is that model's rating column, which is used if the files have it.
    """
    given_scale = None if scale is None else parse_scale(scale)
    remembered = known_prompts or {}
    options = FileOptions(encoding, delimiter, sheet, is_table=bool(text_col))
    table, given = read_essay_source(source, options)
    if not len(table):
        raise AesfeatError(f"{table.name} holds no essays. It needs a header and a row for each.")
    known = recognise(table)
    text_col = choose_text(table, text_col)
    _drop_totals(table, text_col)
    id_col = choose_id(table, id_col, text_col)
    if known:
        table.decisions.append(f"The columns are those of {known.name}.")
        if known.repeats_essays and id_col:
            essential = (text_col, table.find([known.prompt]), table.find([target or known.target]))
            merge_repeats(table, id_col, filter(None, essential))
    ids = read_ids(table, id_col)

    # A rating sheet lists only some essays, so its prompt column is used only when it is named.
    own_prompt = prompt_col if prompt_col and table.find([prompt_col]) else None
    name_col, wording_col = choose_prompt(table, own_prompt, known, (id_col, text_col))
    own_places = {place for places in table.cell_places.values() for place in places.values()}
    if labels is not None:
        protected = (id_col, text_col, name_col, wording_col)
        join_labels(table, ids, read_label_tables(labels), id_col, protected)
    if prompt_col and not own_prompt:
        name_col, wording_col = choose_prompt(table, prompt_col, known, (id_col, text_col))

    if prompts is not None:
        given = read_prompts(prompts, name_col)
    table.decisions += given.decisions
    prompt_ids = name_prompts(table, name_col, given, remembered)
    if only_prompts:
        ids, prompt_ids = keep_prompts(table, only_prompts, ids, prompt_ids)
    texts = _read_texts(table, text_col)

    group_cols = group_columns(table, groups, known)
    split_col = table.resolve(split_col) if split_col else None
    taken = [id_col, text_col, name_col, wording_col, split_col, *group_cols]
    second_col = table.resolve(second_rater) if second_rater else None
    target = target or (table.find([known_target]) if known_target else None)
    target = choose_target(table, target, known, [*taken, second_col])
    parts = {"ID": id_col, "essay": text_col, "prompt": name_col, "prompt text": wording_col}
    _record_columns(table, parts | {"rating": target, "split": split_col}, group_cols)

    found = describe_prompts(table, prompt_ids, name_col, wording_col, given, remembered)
    found, human = settle_scales(table, target, prompt_ids, found, given_scale, known, remembered)
    raters, found = read_raters(table, target, second_col, known, prompt_ids, found)
    essays = map(
        Essay,
        ids,
        prompt_ids,
        texts,
        human,
        raters,
        read_groups(table, group_cols),
        read_labels(table, [*taken, target]),
        read_splits(table, split_col),
    )
    joined = table.cell_places.get(target or "", {})
    labelled = tuple(ids[row] for row in sorted(joined) if joined[row] not in own_places)
    sources = tuple(dict.fromkeys([*table.sources, *given.sources]))
    return Corpus(tuple(essays), found, target, tuple(table.decisions), sources, labelled)


def _drop_totals(table: Table, text_col: str) -> None:
    """A closing row that sums the ratings up would pass for an empty essay with a rating."""
    texts, end = table.column(text_col), len(table)
    while end > 1 and not texts[end - 1].strip() and isinstance(table.positions[end - 1], int):
        if not any(_TOTALS.fullmatch(cell.strip()) for cell in table.rows[end - 1]):
            break
        end -= 1
        notice(f"{table.place(end)} is skipped, since it is a total and has no essay.")
    if end < len(table):
        table.keep_rows(range(end))


def _read_texts(table: Table, column: str) -> list[str]:
    column_index = table.columns.index(column)
    trimmed = 0
    for index, row in enumerate(table.rows):
        text = row[column_index].strip()
        if len(text) > ESSAY_CHARACTERS:
            check_essay_length(len(text), f"The essay in {table.place(index)}")
        trimmed += len(text) < len(row[column_index])
        # Replacing the cell frees the untrimmed copy at once.
        row[column_index] = text
    if trimmed:
        table.decisions.append(f"Trimmed the spaces around {counted(trimmed, 'essay')}.")
    texts = table.column(column)
    if empty := [row for row, text in enumerate(texts) if not text]:
        notice(f"No text in {counted(len(empty), 'essay')}, the first in {table.place(empty[0])}.")
    return texts


def _record_columns(table: Table, parts: Mapping[str, str | None], groups: Sequence[str]) -> None:
    chosen = [f"{part} {column!r}" for part, column in parts.items() if column is not None]
    chosen += [f"group {column!r}" for column in groups]
    table.decisions.append(f"Columns: {', '.join(chosen)}.")
    absent = {
        "ID": "There is no ID column, so essays are numbered from 1 in their order.",
        "prompt": "There is no prompt column, so all essays answer one prompt.",
        "rating": "No column has a usual name for ratings. If one holds them, use --target.",
    }
    table.decisions += [sentence for part, sentence in absent.items() if parts[part] is None]
