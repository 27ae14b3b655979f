"""Spreadsheets: xlsx, xlsb, xls and ods."""

import io
import re
import zipfile
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from typing import Any

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import cell_text
from aesfeat.corpora.formats.files import CHUNK_BYTES, File, explaining_damage
from aesfeat.corpora.formats.table import NumberedRow, Table, build_table, find_header, is_blank
from aesfeat.corpora.formats.xlsb import ERRORS, filled_cells, with_cells_moved
from aesfeat.corpora.names import TEXT_KEYS, column_key, name_key, usual_name_count
from aesfeat.support.messages import AesfeatError, first_few, notice, option, shown, unknown

EXCEL_CELL_CHARACTERS = 32_767
STRAY_CHARACTERS = 60
LAST_DAY = 2_950_000
"""A larger number is no date, whatever its format."""

FAR = 100
"""More empty rows or columns than this part a stray cell from its table."""
_SHEET = re.compile(r"xl/[a-z]+sheets/[^/]+")
_CELL = re.compile(rb'(<(?:\w+:)?c (?:[^<>]*? )?r=")([A-Z]{1,3})(\d{1,9})("[^<>]*+(?<!/)>)')
_EMPTY_CELL = rb"<table:table-cell\b[^<>]*+(?<=/)>"
_EMPTY_RUN = re.compile(
    rb'(?<=-repeated=")\d{4,}(?="[^<>]*+(?:(?<=/)>|>(?:%b)++</table:table-row>))' % _EMPTY_CELL
)
_ROW_OR_CELL = re.compile(rb'<table:table(-row|-cell|)[ >](?:[^<>]*?-repeated="(\d+)")?([^<>]*)')
_FIX = "Delete stray cells far from the table, or save it as CSV."
Moves = dict[int, int]


class SeveralSheets(AesfeatError):
    """Each of the sheets with these `titles` could be the one that is meant."""

    def __init__(self, name: str, titles: list[str]) -> None:
        super().__init__(
            f"{name} has several sheets that could be meant: {first_few(map(shown, titles), 20)}. "
            "Save the right one as a file of its own.",
            f"Or choose it with {option('sheet')}.",
            option="sheet",
        )
        self.name, self.titles = name, titles


def read_sheets(file: File, sheet: str | None = None) -> dict[str, list[NumberedRow]]:
    """By title, the rows that hold anything."""
    name = file.name
    read = _read_packed if file.data.startswith(b"PK") else _read_xls
    # A panic in the library's Rust code is not an Exception.
    with explaining_damage(name, BaseException):
        grids = {title: rows for title, rows in read(file, sheet).items() if rows}
    if not grids:
        raise AesfeatError(f"{name} is empty. It needs a header, and rows below it.")
    return {title: _without_strays(rows, name) for title, rows in grids.items()}


def read_workbook(file: File, sheet: str | None) -> Table:
    name, grids = file.name, read_sheets(file, sheet)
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

    data, rows, columns = _without_gaps(file)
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
        raise SeveralSheets(name, likely)
    return likely[0]


def _without_gaps(file: File) -> tuple[bytes, Moves, Moves]:
    """The workbook, and the new numbers of its rows and columns, where they are known.

    A sheet is loaded as a full rectangle, so the gaps before far-off cells are first made small.
    """
    if "content.xml" in file.archive.namelist():
        return _narrow_ods(file), {}, {}
    sheets = list(filter(_SHEET.fullmatch, file.archive.namelist()))
    is_binary = "xl/workbook.bin" in file.archive.namelist()
    used = [_used(_places(file, sheet, is_binary), file.name) for sheet in sheets]
    rows = _moves(row for found in used for row in found[0])
    columns = _moves(column for found in used for column in found[1])
    for own_rows, own_columns, filled in (found for found in used if found[2]):
        _check(rows[max(own_rows)] * columns[max(own_columns)], filled, file.name)
    if all(old == new for moves in (rows, columns) for old, new in moves.items()):
        return file.data, rows, columns

    def moved(cell: re.Match[bytes]) -> bytes:
        letters = _column_letters(columns[_column_number(cell[2])])
        return b"%b%b%d%b" % (cell[1], letters, rows[int(cell[3])], cell[4])

    def narrowed(sheet: str) -> Iterator[bytes]:
        if is_binary:
            return with_cells_moved(file.archive.open(sheet), rows, columns)
        return map(partial(_CELL.sub, moved), _chunks(file, sheet))

    return _rewritten(file, {sheet: narrowed(sheet) for sheet in sheets}), rows, columns


def _used(cells: Iterable[tuple[int, int, bool]], name: str) -> tuple[set[int], set[int], int]:
    """The rows and columns that hold anything, and how many cells do.

    Error cells are found here too, since the library gives them as blanks.
    """
    rows, columns, filled, errors = set[int](), set[int](), 0, []
    for row, column, is_error in cells:
        rows.add(row)
        columns.add(column)
        filled += 1
        if is_error:
            errors.append(f"{_column_letters(column).decode()}{row}")
        if len(rows) * len(columns) > limits.SHEET_CELLS:
            _check(len(rows) * len(columns), filled, name)
    if errors:
        places = first_few(errors)
        notice(f"{name}: cells that show an error such as #DIV/0! are read as empty: {places}.")
    return rows, columns, filled


def _places(file: File, sheet: str, is_binary: bool) -> Iterator[tuple[int, int, bool]]:
    """Each filled cell's row and column, and whether it shows an error."""
    if is_binary:
        cells = filled_cells(file.archive.open(sheet))
        return ((cell.row, cell.column, cell.kind in ERRORS) for cell in cells)
    found = (cell for markup in _chunks(file, sheet) for cell in _CELL.findall(markup))
    return ((int(cell[2]), _column_number(cell[1]), b' t="e"' in cell[3]) for cell in found)


def _moves(used: Iterable[int]) -> Moves:
    moves: Moves = {}
    last = 0
    for number in sorted(set(used)):
        moves[number] = moves.get(last, 0) + min(number - last, FAR + 1)
        last = number
    return moves


def _narrow_ods(file: File) -> bytes:
    """Here a run of empty rows or cells is one element with a count, which is cut down."""
    size = file.archive.getinfo("content.xml").file_size
    limits.check_limit(size, limits.ARCHIVE_BYTES // 10, file.name, "bytes unpacked", _FIX)
    markup = _EMPTY_RUN.sub(b"%d" % FAR, file.archive.read("content.xml"))
    row = column = width = filled = 0
    for found in _ROW_OR_CELL.finditer(markup):
        kind, count = found[1], int(found[2] or 1)
        if not kind:
            row = width = filled = 0
        elif kind == b"-row":
            row, column = row + count, 0
        else:
            column += count
            if not found[3].endswith(b"/") or b"value" in found[0]:
                width, filled = max(width, column), filled + 1
                _check(row * width, filled, file.name)
    return _rewritten(file, {"content.xml": [markup]})


def _check(cells: int, filled: int, name: str) -> None:
    what = f"A sheet of {name}"
    limits.check_limit(cells, limits.SHEET_CELLS, what, "cells", _FIX)
    limits.check_limit(cells - filled, limits.EMPTY_CELLS, what, "empty cells", _FIX)


def _chunks(file: File, part: str) -> Iterator[bytes]:
    """Pieces of the markup, none of which ends inside a tag."""
    with file.archive.open(part) as stream:
        rest = b""
        while chunk := stream.read(CHUNK_BYTES):
            whole, end, part_tag = chunk.rpartition(b">")
            yield rest + whole + end
            rest = part_tag
        yield rest


def _rewritten(file: File, changed: Mapping[str, Iterable[bytes]]) -> bytes:
    with zipfile.ZipFile(copy := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for part in file.archive.namelist():
            with book.open(part, "w") as stream:
                stream.writelines(changed.get(part) or _chunks(file, part))
    return copy.getvalue()


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> bytes:
    return _column_letters((number - 1) // 26) + bytes([65 + (number - 1) % 26]) if number else b""
