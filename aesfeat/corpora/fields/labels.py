"""Ratings and other columns from a second file, joined to the essays by ID."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.fields.columns import PROSE_WORDS, mean_words
from aesfeat.corpora.fields.ids import IdIndex
from aesfeat.corpora.formats.cells import counted, is_missing, parse_number, shown
from aesfeat.corpora.formats.streams import is_folder
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.formats.tables import TABLE_SUFFIXES, read_table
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
    found = sheet.find([*([preferred] if preferred else []), *names.ID, *names.WRITER_ID])
    if found is None:
        raise AesfeatError(
            f"{sheet.name} needs a column of essay IDs, and has only "
            f"{first_few(map(shown, sheet.columns), 20)}. Name that column id."
        )
    return found


def match_rows(
    sheet: Table, ids: Sequence[str], id_column: str | None
) -> tuple[str, list[int | None]]:
    """The sheet's ID column, and the position in `ids` of each row's essay."""
    key = find_id_column(sheet, id_column)
    index, written = IdIndex(ids), sheet.column(key)
    rows = index.match(written)
    # Files that share a name are known by their prompt's subfolder too.
    if None in rows and (prompt := sheet.find((*names.PROMPT_ID, *names.PROMPT_EITHER))):
        paths = map("/".join, zip(map(str.strip, sheet.column(prompt)), written, strict=True))
        rows = [b if a is None else a for a, b in zip(rows, index.match(paths), strict=True)]
    return key, rows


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
    sheets: Sequence[Table],
    id_column: str | None,
    protected: Collection[str | None],
) -> None:
    """Add the sheets' columns to `table`, leaving its `protected` columns as they are."""
    joined_any = False
    for sheet in sheets:
        key, rows = match_rows(sheet, ids, id_column)
        for column in dict.fromkeys(sheet.columns):
            is_essay = column_key(column) in names.TEXT_KEYS
            is_essay = is_essay and mean_words(sheet, column) >= PROSE_WORDS
            own = table.find([column])
            if column and column != key and not is_essay and not (own and own in protected):
                _join_column(table, sheet, column, rows)
        strays = [shown(i) for i, row in zip(sheet.column(key), rows, strict=True) if row is None]
        joined_any = joined_any or len(strays) < len(sheet)
        table.sources += sheet.sources
        table.decisions += sheet.decisions
        table.decisions.append(
            f"Joined {counted(len(sheet) - len(strays), 'row')} of {sheet.name} by {key!r}."
        )
        if strays:
            notice(f"{sheet.name}: no essay for {counted(len(strays), 'ID')}: {first_few(strays)}.")
    if not joined_any and any(len(sheet) for sheet in sheets):
        raise AesfeatError(
            f"No ID in {first_few(sheet.name for sheet in sheets)} is the ID of an essay, such as "
            f"{first_few(map(shown, ids[:3]))}. Check the file, or choose the IDs with --id-col."
        )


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
