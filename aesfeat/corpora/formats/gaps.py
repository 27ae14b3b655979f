"""A sheet is loaded as a full rectangle, so the gaps before far-off cells are first made small."""

import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from typing import IO, NamedTuple

from aesfeat.corpora import limits
from aesfeat.corpora.formats.files import CHUNK_BYTES, File
from aesfeat.support.messages import first_few, notice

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

ROW, BLANK, LAST_CELL = 0, 1, 11
ERRORS = 3, 11
SHORT_CELLS = range(12, 19)
"""Kinds 1 to 7 without a column: such a cell follows the one before it."""
SIZE, CELLS_BEGIN, CELLS_END = 148, 145, 146
_NUMBER = struct.Struct("<I")


def without_gaps(file: File) -> tuple[bytes, Moves, Moves]:
    """The workbook, and the new numbers of its rows and columns, where they are known."""
    if "content.xml" in file.archive.namelist():
        return _narrow_ods(file), {}, {}
    sheets = list(filter(_SHEET.fullmatch, file.archive.namelist()))
    is_binary = "xl/workbook.bin" in file.archive.namelist()
    used = [(_used_in_binary if is_binary else _used)(file, sheet) for sheet in sheets]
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
            return _with_cells_moved(file.archive.open(sheet), rows, columns)
        return map(partial(_CELL.sub, moved), _chunks(file, sheet))

    return _rewritten(file, {sheet: narrowed(sheet) for sheet in sheets}), rows, columns


def _used(file: File, sheet: str) -> tuple[set[int], set[int], int]:
    """The rows and columns that hold anything, and how many cells do.

    Error cells are found here too, since the library gives them as blanks.
    """
    rows, columns, filled, errors = set[int](), set[int](), 0, []
    for markup in _chunks(file, sheet):
        cells = _CELL.findall(markup)
        rows.update(int(cell[2]) for cell in cells)
        columns.update(map(_column_number, {cell[1] for cell in cells}))
        errors += [(cell[1] + cell[2]).decode() for cell in cells if b' t="e"' in cell[3]]
        filled += len(cells)
        _check(len(rows) * len(columns), limits.SHEET_CELLS, file.name)
    _notice_errors(errors, file.name)
    return rows, columns, filled


def _used_in_binary(file: File, sheet: str) -> tuple[set[int], set[int], int]:
    rows, columns, filled, errors = set[int](), set[int](), 0, []
    for cell in _filled_cells(file.archive.open(sheet)):
        rows.add(cell.row)
        columns.add(cell.column)
        if cell.kind in ERRORS:
            errors.append(f"{_column_letters(cell.column).decode()}{cell.row}")
        filled += 1
        if len(rows) * len(columns) > limits.SHEET_CELLS:
            _check(len(rows) * len(columns), filled, file.name)
    _notice_errors(errors, file.name)
    return rows, columns, filled


def _notice_errors(cells: list[str], name: str) -> None:
    if cells:
        places = first_few(cells)
        notice(f"{name}: cells that show an error such as #DIV/0! are read as empty: {places}.")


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


class Cell(NamedTuple):
    """Of an .xlsb sheet: a run of records, each a kind, a length and its content (MS-XLSB).

    Rows and columns count from 1.
    """

    row: int
    column: int
    kind: int
    content: bytes
    """Its style and value."""


def _filled_cells(sheet: IO[bytes]) -> Iterator[Cell]:
    stream, row, column = io.BufferedReader(sheet), 1, 0  # type: ignore[type-var]
    while stream.peek(1) and (kind := _read_number(stream)) != CELLS_END:
        content = stream.read(_read_number(stream))
        if kind == ROW:
            row, column = _NUMBER.unpack_from(content)[0] + 1, 0
        elif kind <= LAST_CELL:
            column, content = _NUMBER.unpack_from(content)[0] + 1, content[_NUMBER.size :]
        elif kind in SHORT_CELLS:
            column, kind = column + 1, kind - LAST_CELL
        if BLANK < kind <= LAST_CELL:
            yield Cell(row, column, kind, content)


def _with_cells_moved(
    sheet: IO[bytes], rows: Mapping[int, int], columns: Mapping[int, int]
) -> Iterator[bytes]:
    """The records of a sheet that has these cells and nothing else."""
    yield _record(SIZE, bytes(16)) + _record(CELLS_BEGIN)
    row = None
    for cell in _filled_cells(sheet):
        if cell.row != row:
            row = cell.row
            yield _record(ROW, _NUMBER.pack(rows[row] - 1) + bytes(13))
        yield _record(cell.kind, _NUMBER.pack(columns[cell.column] - 1) + cell.content)
    yield _record(CELLS_END)


def _read_number(stream: IO[bytes]) -> int:
    """Seven bits in each byte, whose eighth says that another follows."""
    number = 0
    for shift in (0, 7, 14, 21):
        if not (byte := stream.read(1)):
            raise EOFError("a sheet is cut short")
        number |= (byte[0] & 127) << shift
        if byte[0] < 128:
            break
    return number


def _written(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _written(number >> 7)


def _record(kind: int, content: bytes = b"") -> bytes:
    return _written(kind) + _written(len(content)) + content
