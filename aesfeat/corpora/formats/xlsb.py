"""The cells of Excel's binary workbook, which are moved to close the gaps between them."""

import io
import struct
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

ROW, BLANK, LAST_CELL = 0, 1, 11
ERRORS = 3, 11
SHORT_CELLS = range(12, 19)
"""Kinds 1 to 7 without a column: such a cell follows the one before it."""
SIZE, CELLS_BEGIN, CELLS_END = 148, 145, 146
_NUMBER = struct.Struct("<I")


class Cell(NamedTuple):
    """Of an .xlsb sheet: a run of records, each a kind, a length and its content (MS-XLSB).

    Rows and columns count from 1.
    """

    row: int
    column: int
    kind: int
    content: bytes
    """Its style and value."""


def filled_cells(sheet: IO[bytes]) -> Iterator[Cell]:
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


def with_cells_moved(
    sheet: IO[bytes], rows: Mapping[int, int], columns: Mapping[int, int]
) -> Iterator[bytes]:
    """The records of a sheet that has these cells and nothing else."""
    yield _record(SIZE, bytes(16)) + _record(CELLS_BEGIN)
    row = None
    for cell in filled_cells(sheet):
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
