"""Spreadsheets: xlsx, xls and ods."""

import io
import re
import zipfile
from typing import Any

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import cell_text
from aesfeat.corpora.formats.files import CHUNK_BYTES, File, explaining_damage
from aesfeat.corpora.formats.table import NumberedRow, Table, build_table, find_header, is_blank
from aesfeat.corpora.names import TEXT_KEYS, column_key, name_key, usual_name_count
from aesfeat.support.messages import AesfeatError, first_few, notice, shown, unknown

EXCEL_CELL_CHARACTERS = 32_767
_ERROR_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3}\d{1,9})"[^<>]{0,80} t="e"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')


def read_workbook(file: File, sheet: str | None) -> Table:
    name = file.name
    # A panic in the library's Rust code is not an Exception.
    with explaining_damage(name, BaseException):
        if file.data.startswith(b"PK"):
            _check_cells(file.archive, name)
        grids = {title: rows for title, rows in _read_grids(file, sheet).items() if rows}
    if not grids:
        raise AesfeatError(f"{name} is empty. It needs a header, and rows below it.")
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


def _check_cells(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust the memory.

    Error cells are found here too, since the library gives them as blanks.
    """
    for part in (part for part in archive.namelist() if part.startswith("xl/worksheets/")):
        rows = columns = 0
        errors: list[bytes] = []
        with archive.open(part) as markup:
            while chunk := markup.read(CHUNK_BYTES):
                errors += _ERROR_CELL.findall(chunk)
                cells = _FILLED_CELL.findall(chunk)
                rows = max([rows, *(int(row) for _, row in cells)])
                columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
        fix = "Delete stray cells far from the table, or save it as CSV."
        limits.check_limit(rows * columns, limits.SHEET_CELLS, f"A sheet of {name}", "cells", fix)
        if errors:
            places = first_few(cell.decode() for cell in errors)
            notice(f"{name}: cells that show an error such as #DIV/0! are read as empty: {places}.")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _read_grids(file: File, wanted: str | None) -> dict[str, list[NumberedRow]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
    titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        by_key = {str(number): title for number, title in enumerate(book.sheet_names, 1)}
        by_key |= {name_key(title): title for title in book.sheet_names}
        if (key := name_key(str(wanted))) not in by_key:
            raise unknown("sheet", str(wanted), book.sheet_names)
        titles = [by_key[key]]
    return {title: _filled_rows(book.get_sheet_by_name(title)) for title in titles}


def _filled_rows(sheet: Any) -> list[NumberedRow]:
    grid = sheet.to_python(skip_empty_area=False)
    for row in grid:
        row[:] = map(cell_text, row)
    filled = [(number, row) for number, row in enumerate(grid, 1) if not is_blank(row)]
    # A cell that is merged downwards, such as a prompt's name, holds for each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    return filled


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
