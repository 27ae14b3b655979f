"""Puts a table's fields together as a corpus of one target."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.corpora.fields import extras
from aesfeat.corpora.fields.columns import choose_id, choose_prompt, choose_target, choose_text
from aesfeat.corpora.fields.ids import merge_repeats, read_ids
from aesfeat.corpora.fields.labels import add_labels
from aesfeat.corpora.fields.prompt_files import read_prompts
from aesfeat.corpora.fields.prompts import describe_prompts, keep_prompts, name_prompts
from aesfeat.corpora.fields.scales import settle_scales
from aesfeat.corpora.fields.years import holds_years
from aesfeat.corpora.formats import FileOptions
from aesfeat.corpora.formats.cleaning import clean_essays
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.limits import ESSAY_CHARACTERS, check_essay_length
from aesfeat.corpora.platforms import find_export, find_gradebook
from aesfeat.corpora.platforms.quizzes import read_export
from aesfeat.corpora.public import recognise
from aesfeat.corpora.scale import Scale, draft_scale
from aesfeat.corpora.sources import read_source
from aesfeat.support.messages import AesfeatError, counted, notice

_TOTALS = re.compile(r"(grand |class |overall |group )?(totals?|sum|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """The keywords of `read_corpus`, for one target."""

    id_col: str | None
    text_col: str | None
    prompt_col: str | None
    prompts: Any
    labels: Any
    only_prompts: Sequence[str] | None
    groups: Sequence[str] | None
    second_rater: str | None
    split_col: str | None
    file: FileOptions
    known_prompts: Mapping[str, Prompt]
    scale: Scale | str | Sequence[str] | None = None


def assemble(
    source: Any, asked: Reading, target: str | None, known_target: str | None = None
) -> Corpus:
    """`known_target` is a saved model's rating column, which is used if the files have it."""
    id_col, text_col, prompt_col = asked.id_col, asked.text_col, asked.prompt_col
    given_scale = None if asked.scale is None else draft_scale(asked.scale)
    table, given = read_source(source, asked.file, is_table=bool(text_col))
    export = find_export(table) if len(table) and not table.roles else None
    if not len(table):
        raise AesfeatError(f"{table.name} holds no essays. It needs a header and a row for each.")
    if export:
        table, questions = read_export(table, export, id_col, text_col, prompt_col, target)
        given, id_col, text_col = given if given.prompts else questions, None, "essay"
    elif not (text_col or table.roles or table.find(names.TEXT)) and find_gradebook(table):
        raise AesfeatError(
            f"{table.name} is a gradebook, and holds no essays. Give the assignment's download of "
            "submissions instead, and this file as --gradebook."
        )
    known, roles = recognise(table), table.roles
    # A table of a system's scores needs no essays.
    if text_col or "system" not in roles:
        text_col = choose_text(table, text_col)
        _drop_totals(table, text_col)
    id_col = choose_id(table, id_col or roles.get("ID"), text_col)
    if known:
        table.decisions.append(f"The columns are those of {known.name}.")
        if known.repeats_essays and id_col:
            essential = (text_col, table.find([known.prompt]), table.find([target or known.target]))
            merge_repeats(table, id_col, filter(None, essential))
    ids = read_ids(table, id_col)
    roles |= {"ID": id_col, "essay": text_col}

    # A rating sheet lists only some essays, so its prompt column is used only when it is named.
    own_prompt = prompt_col if prompt_col and table.find([prompt_col]) else None
    choose_prompt(table, own_prompt, known)
    if asked.prompts is not None:
        given = read_prompts(
            asked.prompts, roles["prompt"] if own_prompt else prompt_col or roles["prompt"]
        )
    stored = list(dict.fromkeys(p.scale for p in asked.known_prompts.values() if p.scale))
    stated = [given_scale] if given_scale else [p.scale for p in given.prompts if p.scale] or stored
    labelled = {} if asked.labels is None else add_labels(table, ids, asked.labels, stated)
    if not own_prompt and (prompt_col or "system" in roles):
        choose_prompt(table, prompt_col, known)

    table.decisions += given.decisions
    prompt_ids = name_prompts(table, roles["prompt"], given, asked.known_prompts)
    if asked.only_prompts:
        ids, prompt_ids = keep_prompts(table, asked.only_prompts, ids, prompt_ids)
    texts = _read_texts(table, text_col) if text_col else [""] * len(table)

    group_cols = extras.group_columns(table, asked.groups, known)
    for role, column in (("split", asked.split_col), ("second rating", asked.second_rater)):
        roles[role] = table.resolve(column) if column else None
    lone_scale, taken = stated[0] if len(set(stated)) == 1 else None, [*roles.values(), *group_cols]
    if not target and known_target and (column := table.find([known_target])):
        target = None if holds_years(table, column, lone_scale) else column
        taken.append(column)
    target = roles["rating"] = choose_target(table, target, known, taken, lone_scale)
    _record_columns(table, group_cols)

    found, saved_scales = describe_prompts(table, prompt_ids, given, asked.known_prompts)
    found, human = settle_scales(
        table, prompt_ids, texts, found, given_scale, known, saved_scales, stored
    )
    raters, found = extras.read_raters(table, known, prompt_ids, found)
    taken = [column for role, column in roles.items() if role != "second rating"]
    others = extras.read_groups(table, group_cols), extras.read_labels(table, taken + group_cols)
    splits = extras.read_splits(table, roles["split"])
    essays = tuple(map(Essay, ids, prompt_ids, texts, human, raters, *others, splits))
    rated = tuple(essay_id for essay_id in ids if essay_id in labelled.get(target or "", ()))
    sources = tuple(dict.fromkeys([*table.sources, *given.sources]))
    causes = zip(ids, table.column("cause") if "cause" in roles else (), strict=False)
    unread = {essay_id: cause for essay_id, cause in causes if cause}
    students = {
        essay_id: table.students[essay_id] for essay_id in ids if essay_id in table.students
    }
    return Corpus(essays, found, target, tuple(table.decisions), sources, rated, unread, students)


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
    texts, repairs = clean_essays(table.column(column))
    table.decisions += repairs
    for row in (row for row, text in enumerate(texts) if len(text) > ESSAY_CHARACTERS):
        check_essay_length(len(texts[row]), f"The essay in {table.place(row)}")
    # Where causes are kept, each of these students has been named already.
    if "cause" not in table.roles and (empty := [row for row, x in enumerate(texts) if not x]):
        notice(f"No text in {counted(len(empty), 'essay')}, the first in {table.place(empty[0])}.")
    return texts


def _record_columns(table: Table, groups: Sequence[str]) -> None:
    roles = {role: c for role, c in table.roles.items() if role not in ("cause", "out of")}
    chosen = [f"{role} {column!r}" for role, column in roles.items() if column is not None]
    chosen += [f"group {column!r}" for column in groups]
    table.decisions.append(f"Columns: {', '.join(chosen)}.")
    absent = {
        "prompt": "There is no prompt column, so all essays answer one prompt.",
        "rating": "No column has a usual name for ratings. If one holds them, use --target.",
    }
    table.decisions += [sentence for role, sentence in absent.items() if table.roles[role] is None]
