"""Ratings and other columns from a second file, joined to the essays by ID."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.corpus import LONE_PROMPT, Corpus, Essay
from aesfeat.corpora.fields.columns import PROSE_WORDS, mean_words, named_columns
from aesfeat.corpora.fields.ids import match_rows
from aesfeat.corpora.fields.marks import rated_rows
from aesfeat.corpora.formats import TABLE_SUFFIXES, read_table
from aesfeat.corpora.formats.cells import parse_number
from aesfeat.corpora.formats.files import is_folder
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import name_key
from aesfeat.corpora.platforms import as_ratings
from aesfeat.corpora.scale import Scale, parse_mark
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, shown


def add_labels(
    table: Table, ids: Sequence[str], source: Any, scales: Collection[Scale] = ()
) -> dict[str, set[str]]:
    """Join what --labels gives. Gives the IDs of the essays that got a value, for each column."""
    sheets, own_places = read_sheets(source, table.students), table.cell_places
    table.cell_places = {}
    joined = [join_labels(table, ids, sheet, scales=scales) for sheet in sheets]
    if any(sheets) and not any(joined):
        raise AesfeatError(
            f"No ID in {first_few(sheet.name for sheet in sheets)} is the ID of an essay, such as "
            f"{first_few(map(shown, ids[:3]))}. Check the file, or choose the IDs with --id-col."
        )
    labelled = {column: {ids[row] for row in rows} for column, rows in table.cell_places.items()}
    for column, places in own_places.items():
        table.cell_places[column] = places | table.cell_places.get(column, {})
    return labelled


def read_sheets(source: Any, students: Mapping[str, str] | None = None) -> list[Table]:
    """One table, or those in a folder."""
    if not is_folder(source):
        return [as_ratings(read_table(source), students)]
    files = [p for p in sorted(Path(source).iterdir()) if not p.name.startswith((".", "~$"))]
    tables = [path for path in files if path.suffix.lower() in TABLE_SUFFIXES]
    tables = tables or [path for path in files if path.suffix.lower() == ".txt"]
    if not tables:
        raise AesfeatError(f"{source} holds no table. Give --labels a file of IDs and ratings.")
    if unread := [path.name for path in files if path not in tables]:
        notice(f"Not read in {source}, since they are not tables: {', '.join(unread)}.")
    return [as_ratings(read_table(path), students) for path in tables]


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
    text, prompt = table.roles.get("essay"), table.roles.get("prompt")
    texts = table.column(text) if text else [""] * len(table)
    prompts = table.column(prompt) if prompt else [LONE_PROMPT] * len(table)
    essays = tuple(map(Essay, ids, prompts, texts))
    corpus = Corpus(essays, {}, None, tuple(table.decisions), tuple(table.sources))
    key, sheet.roles["essay"] = find_id_column(sheet, key or table.roles.get("ID")), text
    copies = [c for c in named_columns(sheet, names.TEXT) if mean_words(sheet, c) >= PROSE_WORDS]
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
