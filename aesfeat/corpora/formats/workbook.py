"""Spreadsheets: xlsx, xls and ods."""

import io
from bisect import bisect
from typing import Any

from aesfeat.corpora.formats.cells import cell_text
from aesfeat.corpora.formats.files import File, explaining_damage
from aesfeat.corpora.formats.gaps import FAR, Moves, without_gaps
from aesfeat.corpora.formats.table import NumberedRow, Table, build_table, find_header, is_blank
from aesfeat.corpora.names import TEXT_KEYS, column_key, name_key, usual_name_count
from aesfeat.support.messages import AesfeatError, first_few, notice, shown, unknown

EXCEL_CELL_CHARACTERS = 32_767
STRAY_CHARACTERS = 60


def read_workbook(file: File, sheet: str | None) -> Table:
    name = file.name
    # A panic in the library's Rust code is not an Exception.
    with explaining_damage(name, BaseException):
        grids = {title: rows for title, rows in _read_grids(file, sheet).items() if rows}
    if not grids:
        raise AesfeatError(f"{name} is empty. It needs a header, and rows below it.")
    grids = {title: _without_strays(rows, name) for title, rows in grids.items()}
    headers = {t: find_header(rows) for t, rows in grids.items()}
    title = _choose_sheet({t: grids[t][at][1] for t, at in headers.items()}, name)
    table = build_table(name, "row", grids[title], headers[title])
    table.decisions.insert(0, f"Sheet: {title!r}.")
    if others := [shown(other) for other in grids if other != title]:
        notice(f"{name}: read the sheet {title!r}, and not {first_few(others, 20)}.")
    for index, row in enumerate(table.rows):
        if any(len(cell) == EXCEL_CELL_CHARACTERS for cell in row):
            notice(f"{table.place(index)} fills a spreadsheet cell, so its end may have been lost.")
    return table


def _read_grids(file: File, wanted: str | None) -> dict[str, list[NumberedRow]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    data, *moves = without_gaps(file)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        by_key = {str(number): title for number, title in enumerate(book.sheet_names, 1)}
        by_key |= {name_key(title): title for title in book.sheet_names}
        if (key := name_key(str(wanted))) not in by_key:
            raise unknown("sheet", str(wanted), book.sheet_names)
        titles = [by_key[key]]
    return {title: _filled_rows(book.get_sheet_by_name(title), *moves) for title in titles}


def _filled_rows(sheet: Any, rows: Moves, columns: Moves) -> list[NumberedRow]:
    """Numbered as they were before the gaps were closed."""
    numbers = {new: old for old, new in rows.items()}
    filled = []
    for number, row in enumerate(sheet.to_python(skip_empty_area=False), 1):
        if row.count("") < len(row):
            row[:] = map(cell_text, row)
            filled += [] if is_blank(row) else [(numbers.get(number, number), row)]
    # A cell that is merged downwards, such as a prompt's name, holds for each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        first, end = (bisect(filled, n, key=lambda row: row[0]) for n in (top, bottom + 1))
        column = columns.get(left + 1, left + 1) - 1
        is_filled = first < end and filled[first][0] == top + 1 and column < len(filled[0][1])
        for _, row in filled[first + 1 : end] if left == right and is_filled else ():
            row[column] = filled[first][1][column]
    return filled


def _without_strays(rows: list[NumberedRow], name: str) -> list[NumberedRow]:
    """A short cell alone in its row, far below the table, is no part of it."""
    while len(rows) > 1 and rows[-1][0] - rows[-2][0] > FAR:
        cells = [cell for cell in rows[-1][1] if cell.strip()]
        if len(cells) > 1 or len(cells[0]) > STRAY_CHARACTERS:
            break
        notice(f"{name}: {shown(cells[0])} stands alone far below the table, and is skipped.")
        rows.pop()
    return rows


def _choose_sheet(headers: dict[str, list[str]], name: str) -> str:
    with_essays = [t for t, row in headers.items() if TEXT_KEYS & set(map(column_key, row))]
    with_essays = [t for t in with_essays if usual_name_count(headers[t]) > 1] or with_essays
    with_essays = [t for t in with_essays if name_key(t) != "prompts"] or with_essays
    most = max(map(usual_name_count, headers.values()))
    likely = with_essays or [t for t, row in headers.items() if usual_name_count(row) == most]
    if len(likely) > 1:
        raise AesfeatError(
            f"{name} has several sheets that could be meant: {first_few(map(shown, likely), 20)}. "
            "Choose one with --sheet, or save it as a file of its own."
        )
    return likely[0]
