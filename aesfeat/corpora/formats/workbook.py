"""Spreadsheets: xlsx, xlsb, xls and ods."""

import io
from bisect import bisect
from collections.abc import Iterable
from typing import Any

from aesfeat.corpora.formats.cells import cell_text
from aesfeat.corpora.formats.files import File, explaining_damage
from aesfeat.corpora.formats.gaps import FAR, Moves, without_gaps
from aesfeat.corpora.formats.table import NumberedRow, Table, build_table, find_header, is_blank
from aesfeat.corpora.names import TEXT_KEYS, column_key, name_key, usual_name_count
from aesfeat.support.messages import AesfeatError, first_few, notice, option, shown, unknown

EXCEL_CELL_CHARACTERS = 32_767
STRAY_CHARACTERS = 60
LAST_DAY = 2_950_000
"""A larger number is no date, whatever its format."""


def read_workbook(file: File, sheet: str | None) -> Table:
    name = file.name
    read = _read_packed if file.data.startswith(b"PK") else _read_xls
    # A panic in the library's Rust code is not an Exception.
    with explaining_damage(name, BaseException):
        grids = {title: rows for title, rows in read(file, sheet).items() if rows}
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


def _read_packed(file: File, wanted: str | None) -> dict[str, list[NumberedRow]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    data, rows, columns = without_gaps(file)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    visible = {s.name: s.visible == SheetVisibleEnum.Visible for s in book.sheets_metadata}
    # Rows are numbered as they were before the gaps were closed.
    grids, numbers = {}, {new: old for old, new in rows.items()}
    for sheet in map(book.get_sheet_by_name, _titles(visible, wanted)):
        cells = enumerate(sheet.to_python(skip_empty_area=False), 1)
        filled = _filled_rows((numbers.get(number, number), row) for number, row in cells)
        grids[sheet.name] = _unmerged(filled, sheet.merged_cell_ranges or (), columns)
    return grids


def _read_xls(file: File, wanted: str | None) -> dict[str, list[NumberedRow]]:
    """With another library, since these files' gaps cannot be closed, and it needs no rectangle."""
    import xlrd

    book = xlrd.open_workbook(
        file_contents=file.data,
        logfile=io.StringIO(),
        formatting_info=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
    )

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < LAST_DAY:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if cell.value < 1 else moment
        others = {xlrd.XL_CELL_BOOLEAN: bool(cell.value), xlrd.XL_CELL_ERROR: ""}
        return others.get(cell.ctype, cell.value)

    grids, visible = {}, {sheet.name: not sheet.visibility for sheet in book.sheets()}
    for sheet in map(book.sheet_by_name, _titles(visible, wanted)):
        cells = ((n, row) for n, row in enumerate(sheet.get_rows(), 1) if row)
        filled = _filled_rows(
            (n, [*map(value, row), *[""] * (sheet.ncols - len(row))]) for n, row in cells
        )
        merged = [((top, a), (end - 1, b - 1)) for top, end, a, b in sheet.merged_cells]
        grids[sheet.name] = _unmerged(filled, merged, {})
    return grids


def _titles(visible: dict[str, bool], wanted: str | None) -> list[str]:
    """The sheet of that name or number, or else all that are not hidden."""
    if wanted is None:
        return [title for title in visible if visible[title]]
    by_key = {str(number): title for number, title in enumerate(visible, 1)}
    by_key |= {name_key(title): title for title in visible}
    if (key := name_key(str(wanted))) not in by_key:
        raise unknown("sheet", str(wanted), visible)
    return [by_key[key]]


def _filled_rows(rows: Iterable[tuple[int, list[Any]]]) -> list[NumberedRow]:
    filled = []
    for number, row in rows:
        if row.count("") < len(row):
            row[:] = map(cell_text, row)
            if not is_blank(row):
                filled.append((number, row))
    return filled


def _unmerged(
    filled: list[NumberedRow], merged: Iterable[Any], columns: Moves
) -> list[NumberedRow]:
    """A cell that is merged downwards, such as a prompt's name, holds for each of its rows."""
    for (top, left), (bottom, right) in merged:
        first, end = (bisect(filled, n, key=lambda row: row[0]) for n in (top, bottom + 1))
        column = columns.get(left + 1, left + 1) - 1
        is_filled = first < end and filled[first][0] == top + 1 and column < len(filled[0][1])
        if left == right and is_filled:
            for _, row in filled[first + 1 : end]:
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
            "Save the right one as a file of its own.",
            f"Or choose it with {option('sheet')}.",
            option="sheet",
        )
    return likely[0]
