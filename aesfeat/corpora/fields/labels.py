"""Ratings and other columns from a second file, joined to the essays by ID."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.corpus import LONE_PROMPT, Corpus, Essay
from aesfeat.corpora.fields.columns import PROSE_WORDS, mean_words
from aesfeat.corpora.fields.ids import match_rows
from aesfeat.corpora.formats import TABLE_SUFFIXES, read_table
from aesfeat.corpora.formats.cells import counted, is_missing, parse_number, shown
from aesfeat.corpora.formats.streams import is_folder
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key, name_key
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError, first_few


def read_label_tables(source: Any) -> list[Table]:
    """One table, or those in a folder."""
    if not is_folder(source):
        return [read_table(source)]
    files = [p for p in sorted(Path(source).iterdir()) if not p.name.startswith((".", "~$"))]
    tables = [path for path in files if path.suffix.lower() in TABLE_SUFFIXES]
    tables = tables or [path for path in files if path.suffix.lower() == ".txt"]
    if not tables:
        raise AesfeatError(f"{source} holds no table. Give --labels a file of IDs and ratings.")
    if unread := [path.name for path in files if path not in tables]:
        notice(f"Not read in {source}, since they are not tables: {', '.join(unread)}.")
    return [read_table(path) for path in tables]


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


def join_labels(table: Table, ids: Sequence[str], sheets: Sequence[Table]) -> bool:
    """Add the sheets' columns to `table`, but for those that have a role. False if no row fits."""
    text, prompt = table.roles.get("essay"), table.roles.get("prompt")
    texts = table.column(text) if text else [""] * len(table)
    prompts = table.column(prompt) if prompt else [LONE_PROMPT] * len(table)
    essays = Corpus(tuple(map(Essay, ids, prompts, texts)), {}, None, tuple(table.decisions))
    joined = False
    for sheet in sheets:
        key = find_id_column(sheet, table.roles.get("ID"))
        sheet.roles["essay"] = text
        rows = match_rows(sheet, key, essays, range(len(sheet)))
        strays = [shown(i) for i, row in zip(sheet.column(key), rows, strict=True) if row is None]
        for column in dict.fromkeys(sheet.columns) if len(strays) < len(sheet) or not rows else ():
            is_essay = column_key(column) in names.TEXT_KEYS
            is_essay = is_essay and mean_words(sheet, column) >= PROSE_WORDS
            is_taken = (own := table.find([column])) and own in table.roles.values()
            if column and column != key and not is_essay and not is_taken:
                _join_column(table, sheet, column, rows)
        joined = joined or len(strays) < len(sheet)
        table.sources += sheet.sources
        table.decisions += sheet.decisions
        table.decisions.append(
            f"Joined {counted(len(sheet) - len(strays), 'row')} of {sheet.name} by {key!r}."
        )
        if strays:
            notice(f"{sheet.name}: no essay for {counted(len(strays), 'ID')}: {first_few(strays)}.")
    return joined


def _join_column(table: Table, sheet: Table, column: str, rows: Sequence[int | None]) -> None:
    if table.find([column]) is None:
        table.add_column(column, [""] * len(table))
    name = table.resolve(column)
    index = table.columns.index(name)
    places = table.cell_places.setdefault(name, {})
    replaced = 0
    for sheet_row, (row, cell) in enumerate(zip(rows, sheet.column(column), strict=True)):
        if row is None or is_missing(cell):
            continue
        old = table.rows[row][index]
        if old and not is_missing(old) and not _same(old, cell):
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


def _same(first: str, second: str) -> bool:
    number = parse_number(first)
    return name_key(first) == name_key(second) or (
        number is not None and number == parse_number(second)
    )
