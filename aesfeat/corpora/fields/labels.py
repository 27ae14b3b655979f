"""Ratings and other columns from a second file, joined to the essays by ID."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.corpus import LONE_PROMPT, Corpus, Essay
from aesfeat.corpora.fields.columns import choose_target, is_prose, named_columns
from aesfeat.corpora.fields.ids import match_rows
from aesfeat.corpora.fields.ratings import check_ratings, parse_ratings, rated_rows
from aesfeat.corpora.formats import TABLE_SUFFIXES, read_table
from aesfeat.corpora.formats.cells import parse_mark, parse_number
from aesfeat.corpora.formats.files import is_folder
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import name_key
from aesfeat.corpora.platforms import as_ratings
from aesfeat.corpora.scale import Scale
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, option, shown


def add_labels(
    table: Table, ids: Sequence[str], source: Any, scales: Collection[Scale] = ()
) -> dict[str, set[str]]:
    """Join a sheet or a folder of them. Gives, by column, the IDs that got a value."""
    sheets, own_places = read_sheets(source, ids, table.students), table.cell_places
    table.cell_places = {}
    joined = [join_labels(table, ids, sheet, scales=scales) for sheet in sheets]
    if any(sheets) and not any(joined):
        raise AesfeatError(
            f"No ID in {first_few(sheet.name for sheet in sheets)} is the ID of an essay, such as "
            f"{first_few(map(shown, ids[:3]))}. Check the file.",
            f"Or choose the IDs with {option('id_col')}.",
        )
    if not any(table.cell_places.values()):
        notice(f"{first_few(sheet.name for sheet in sheets)} holds no ratings yet.")
    labelled = {column: {ids[row] for row in rows} for column, rows in table.cell_places.items()}
    for column, places in own_places.items():
        table.cell_places[column] = places | table.cell_places.get(column, {})
    return labelled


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
    sheet = as_ratings(read_table(source), corpus.ids, corpus.students)
    key = find_id_column(sheet)
    scales = {name: prompt.scale for name, prompt in corpus.prompts.items()}
    lone = next(iter(scales.values()), None) if len(set(scales.values())) == 1 else None
    column = column or sheet.find(["score", corpus.target or "score"])
    column = column or choose_target(sheet, None, None, [key], lone, is_sheet=True)
    if column is None:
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


def read_sheets(
    source: Any, ids: Sequence[str] = (), students: Mapping[str, str] | None = None
) -> list[Table]:
    """One table, or those in a folder."""
    if not is_folder(source):
        return [as_ratings(read_table(source), ids, students or {})]
    files = [p for p in sorted(Path(source).iterdir()) if not p.name.startswith((".", "~$"))]
    tables = [path for path in files if path.suffix.lower() in TABLE_SUFFIXES]
    tables = tables or [path for path in files if path.suffix.lower() == ".txt"]
    if not tables:
        raise AesfeatError(
            f"{source} holds no table.", f"Give {option('labels')} a file of IDs and ratings."
        )
    if unread := [path.name for path in files if path not in tables]:
        notice(f"Not read in {source}, since they are not tables: {', '.join(unread)}.")
    return [as_ratings(read_table(path), ids, students or {}) for path in tables]


def find_id_column(sheet: Table, preferred: str | None = None) -> str:
    """The column that names essays. Bare `ID<TAB>score[,score]` lines get a header first."""
    if len(sheet.columns) in (2, 3) and parse_number(sheet.columns[1].split(",")[0]) is not None:
        _name_bare_scores(sheet)
    if (found := sheet.find([*filter(None, [preferred]), *names.ID, *names.WRITER_ID])) is None:
        raise sheet.lacks("a column of essay IDs", "Name that column id.")
    return found


def _name_bare_scores(sheet: Table) -> None:
    sheet.name_columns(["id", "score", "score2"][: len(sheet.columns)])
    if len(sheet.columns) == 2:
        pairs = [cell.partition(",") for cell in sheet.column("score")]
        # 2,5 alone is a decimal comma; 2.5,3 shows that commas part two ratings.
        if any(comma and "." in first + second for first, comma, second in pairs):
            for row, (first, _, _) in zip(sheet.rows, pairs, strict=True):
                row[1] = first
            sheet.add_column("score2", (second.partition(",")[0] for _, _, second in pairs))


def join_labels(
    table: Table,
    ids: Sequence[str],
    sheet: Table,
    key: str | None = None,
    scales: Collection[Scale] = (),
) -> bool:
    """Add the sheet's columns to `table`, but for those that have a role. False if no row fits."""
    prompts = table.playing("prompt") if table.roles.get("prompt") else [LONE_PROMPT] * len(table)
    essays = tuple(map(Essay, ids, prompts, table.playing("essay")))
    corpus = Corpus(essays, {}, None, tuple(table.decisions), tuple(table.sources))
    key = find_id_column(sheet, key or table.roles.get("ID"))
    sheet.roles["essay"] = table.roles.get("essay")
    copies = [c for c in named_columns(sheet, names.TEXT) if is_prose(sheet, c)]
    free = [c for c in sheet.columns if (table.find([c]) or c) not in table.roles.values()]
    columns = [column for column in dict.fromkeys(free) if column not in ("", key, *copies)]
    # A sheet names the prompt of every row, rated or not.
    values = [sheet.column(column) for column in columns if column != "prompt"]
    filled = {row for cells in values for row in rated_rows(cells, scales)}
    rows = match_rows(sheet, key, corpus, filled)
    strays = [shown(i) for i, row in zip(sheet.column(key), rows, strict=True) if row is None]
    if strays:
        notice(f"{sheet.name}: no essay for {counted(len(strays), 'ID')}: {first_few(strays)}.")
    if rows and len(strays) == len(rows):
        return False
    for column in columns:
        _join_column(table, sheet, column, rows, scales)
    count = counted(len(sheet) - len(strays), "row")
    table.sources += sheet.sources
    table.decisions += [*sheet.decisions, f"Joined {count} of {sheet.name} by {key!r}."]
    return True


def _join_column(
    table: Table, sheet: Table, column: str, rows: Sequence[int | None], scales: Collection[Scale]
) -> None:
    if table.find([column]) is None:
        table.add_column(column, [""] * len(table))
    name = table.resolve(column)
    index = table.columns.index(name)
    places = table.cell_places.setdefault(name, {})
    replaced, cells = 0, sheet.column(column)
    were_rated = set(rated_rows([row[index] for row in table.rows], scales))
    for sheet_row in rated_rows(cells, scales):
        if (row := rows[sheet_row]) is None:
            continue
        old, cell = table.rows[row][index], cells[sheet_row]
        if (row in were_rated or row in places) and _value(old) != _value(cell):
            if row in places:
                raise AesfeatError(
                    f"One essay has two values of {name!r}: {shown(old)} in {places[row]} and "
                    f"{shown(cell)} in {sheet.place(sheet_row)}. Keep one."
                )
            replaced += 1
        table.rows[row][index] = cell
        places[row] = sheet.place(sheet_row)
    if replaced:
        notice(f"{sheet.name} replaces {counted(replaced, 'value')} of {name!r} in {table.name}.")


def _value(cell: str) -> float | str:
    return name_key(cell) if (number := parse_mark(cell)) is None else number
