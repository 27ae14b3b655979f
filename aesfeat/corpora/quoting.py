"""Splits lines into cells by the CSV standard, and survives the stray quotes that break it.

A parser that trusts every quote lets one that is never closed swallow the rows after it.
"""

import re
from collections import deque
from collections.abc import Iterable

from aesfeat.corpora import limits
from aesfeat.corpora.cells import is_missing, parse_number

_QUOTED = re.compile(r'[^"]*+(?:""[^"]*+)*+')
_SPACES = re.compile(" *")
_OPENS_SPEECH = re.compile(r'[^"]*[\s(\[:]"\S')


class Lines:
    """Lines that can be looked at before they are taken."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._source = iter(lines)
        self._ahead: deque[str] = deque()
        self.taken = 0

    def next(self) -> str | None:
        line = self._ahead.popleft() if self._ahead else next(self._source, None)
        self.taken += line is not None
        return line

    def put_back(self, lines: list[str]) -> None:
        self._ahead.extendleft(reversed(lines))
        self.taken -= len(lines)


def split_strictly(
    line: str, delimiter: str, lines: Lines, width: int = limits.COLUMNS
) -> tuple[list[str] | None, list[str]]:
    """The record's cells (None if its quotes break the standard) and the further lines taken."""
    cells: list[str] = []
    further: list[str] = []
    position = 0
    while (quote := line.find('"', position)) >= 0:
        start = max(line.rfind(delimiter, position, quote) + 1, position)
        if start > position:
            cells += line[position : start - 1].split(delimiter)
        if line[start:quote].strip(" "):
            end = line.find(delimiter, quote)
            if end < 0:
                return [*cells, line[start:]], further
            cells.append(line[start:end])
        else:
            pieces, size, start = [], 0, quote + 1
            while (end := _end(_QUOTED, line, start)) == len(line):
                pieces.append(line[start:])
                size += len(line) + 1
                too_far = size > limits.CELL_CHARACTERS or len(cells) >= width
                if too_far or (following := lines.next()) is None:
                    return None, further
                further.append(following)
                line, start = following, 0
            cells.append("\n".join([*pieces, line[start:end]]).replace('""', '"'))
            end = end + 1 if delimiter == " " else _end(_SPACES, line, end + 1)
            if end == len(line):
                return cells, further
            if line[end] != delimiter:
                return None, further
        position = end + 1
    return cells + line[position:].split(delimiter), further


def _end(pattern: re.Pattern[str], line: str, start: int) -> int:
    match = pattern.match(line, start)
    return match.end() if match else start


def split_leniently(line: str, delimiter: str, width: int) -> list[str] | None:
    """One line with stray quotes as `width` cells, or None if it has too few.

    Sound cells are taken from both ends, and what is left between them is the broken one.
    """
    pieces = line.split(delimiter)
    if len(pieces) == width:
        return [_unwrap(piece) for piece in pieces]
    mark = re.escape(delimiter)
    # The standard's quoting reads the same backwards.
    sound = re.compile(rf'(?: *+"{_QUOTED.pattern}" *+|(?! *")[^{mark}]*+)(?={mark})')
    left = _sound_cells(line, sound, width - 1)
    rest = line[sum(len(cell) + 1 for cell in left) :]
    right = [cell[::-1] for cell in _sound_cells(rest[::-1], sound, width - 1 - len(left))]
    if len(left) + len(right) < width - 1:
        return None
    broken = rest[: len(rest) - sum(len(cell) + 1 for cell in right)]
    return [_unwrap(cell) for cell in (*left, broken, *reversed(right))]


def _sound_cells(line: str, sound: re.Pattern[str], most: int) -> list[str]:
    cells: list[str] = []
    position = 0
    while len(cells) < most and (match := sound.match(line, position)):
        cells.append(match[0])
        position = match.end() + 1
    return cells


def _unwrap(cell: str) -> str:
    """Takes off the quotes that a program put around a cell, and leaves those of the writer."""
    bare = cell.strip(" ")
    if len(bare) < 2 or bare[0] != '"' or bare[-1] != '"':
        return cell
    inner = bare[1:-1]
    if _QUOTED.fullmatch(inner):
        return inner.replace('""', '"')
    if inner.count('"') == inner.count('\\"'):
        return inner.replace('\\"', '"')
    # In `"Stop," she said, "now"` the first inner quote closes speech, so the outer one is text.
    is_wrapped = inner.count('"') % 2 or inner[0] == '"' or _OPENS_SPEECH.match(inner)
    return inner if is_wrapped else cell


def swallowed_rows(cells: list[str], lines: list[str], delimiter: str) -> int:
    """How many number columns say that a record's lines are each a row; 0 if one says not."""
    numeric = [index for index, cell in enumerate(cells) if parse_number(cell) is not None]
    rows = (line for line in lines if line.strip())
    if not numeric:
        return 0
    for position, line in enumerate(rows):
        row = line.split(delimiter) if position else split_leniently(line, delimiter, len(cells))
        if row is None or len(row) != len(cells) or (cells[0].strip() and not row[0].strip()):
            return 0
        if any(parse_number(row[i]) is None and not is_missing(row[i]) for i in numeric):
            return 0
    return len(numeric)
