"""CSV, TSV and their kin."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import counted, is_missing, parse_number, shown
from aesfeat.corpora.formats.header import (
    SAMPLED_ROWS,
    NumberedRow,
    build_table,
    find_header,
    is_blank,
    usual_name_count,
)
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError, first_few

_QUOTED = re.compile(r'[^"]*+(?:""[^"]*+)*+')
_SPACES = re.compile(" *")
_OPENS_SPEECH = re.compile(r'[^"]*[\s(\[:]"\S')
ONE_COLUMN = "\n"
"""No line holds this separator."""
SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "pipe", ONE_COLUMN: "none"}
SAMPLED_LINES = 500
_SPELLED_OUT = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=([^"])"?[,;\t]*', re.IGNORECASE)
_END_OF_FILE = "\x1a"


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


@dataclass(frozen=True)
class Layout:
    delimiter: str
    above: list[NumberedRow]
    header: NumberedRow
    header_end: int
    agreement: float
    """The share of the first rows that are as wide as the header."""

    @property
    def merit(self) -> tuple[int, float]:
        if self.delimiter == ONE_COLUMN:
            return usual_name_count(self.header[1]), 0.5
        return (usual_name_count(self.header[1]), self.agreement) if self.width > 1 else (-1, 0)

    @property
    def width(self) -> int:
        return len(self.header[1])


def looks_like_table(lines: Iterable[str]) -> bool:
    """Tells a table saved as .txt from prose."""
    layout = _choose_layout(list(islice(lines, SAMPLED_LINES)), None)
    if layout is None:
        return False
    named, regular = usual_name_count(layout.header[1]), layout.agreement == 1
    if layout.width == 1:
        return bool(named) and layout.header[1][0].islower()
    cells = layout.header[1]
    if layout.delimiter == "\t":
        return named > 1 or (regular and all(cells))
    # Prose puts a space after its commas.
    return named > 1 or (regular and named > 0 and not cells[1].startswith(" "))


def read_delimited(source: Iterator[str], name: str, delimiter: str | None) -> Table:
    if delimiter is not None:
        delimiter = _SPELLED_OUT.get(delimiter.lower(), delimiter)
        if len(delimiter) != 1 or delimiter == '"':
            raise AesfeatError(f"--delimiter takes one character or tab, not {delimiter!r}.")
    sample = list(islice(source, SAMPLED_LINES))
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        delimiter, sample[0] = delimiter or hint[1], ""
    layout = _choose_layout(sample, delimiter)
    if layout is None:
        raise AesfeatError(f"{name} is empty. It needs a header, and rows below it.")
    lines = Lines(chain(sample[layout.header_end :], source))
    lines.taken = layout.header_end
    reader = _RowReader(name, lines, layout)
    table = build_table(name, "line", layout.above, layout.header, reader.rows())
    separator = SEPARATORS.get(layout.delimiter, repr(layout.delimiter))
    table.decisions.insert(0, f"Separator: {separator}.")
    if reader.repaired:
        table.decisions.append(
            f"Stray quotes were read as text on {counted(len(reader.repaired), 'line')}"
            f": {first_few(reader.repaired, 10)}."
        )
    if reader.short:
        table.decisions.append(f"Last cells taken as empty on lines {first_few(reader.short, 10)}.")
    return table


def _choose_layout(sample: list[str], delimiter: str | None) -> Layout | None:
    layouts = (_try_layout(sample, mark) for mark in ([delimiter] if delimiter else SEPARATORS))
    return max(filter(None, layouts), key=lambda layout: layout.merit, default=None)


def _try_layout(sample: list[str], delimiter: str) -> Layout | None:
    lines = Lines(sample)
    rows: list[NumberedRow] = []
    ends = []
    while len(rows) < SAMPLED_ROWS and (line := lines.next()) is not None:
        number = lines.taken
        cells, further = split_strictly(line, delimiter, lines)
        if cells is None:
            lines.put_back(further)
            cells = line.split(delimiter)
        if not is_blank(cells):
            rows.append((number, cells))
            ends.append(lines.taken)
    if not rows:
        return None
    at = find_header([cells for _, cells in rows])
    agreeing = sum(len(cells) == len(rows[at][1]) for _, cells in rows[at + 1 :])
    # Rows passed over count against a layout, or any two lines with a comma would make a table.
    return Layout(delimiter, rows[:at], rows[at], ends[at], agreeing / max(len(rows) - 1, 1))


class _RowReader:
    """Gives rows as wide as the header, or refuses the line that cannot be one."""

    def __init__(self, name: str, lines: Lines, layout: Layout) -> None:
        self.name, self.lines = name, lines
        self.delimiter, self.width = layout.delimiter, layout.width
        self.starts_with_id = column_key(layout.header[1][0]) in ("id", "essayid")
        self.repaired: list[int] = []
        self.short: list[int] = []

    def rows(self) -> Iterator[NumberedRow]:
        previous: NumberedRow | None = None
        while (line := self.lines.next()) is not None:
            number = self.lines.taken
            cells = [""] if line == _END_OF_FILE else self._split(line, number)
            if not is_blank(cells):
                self._check(number, cells, previous)
                previous = number, cells
            yield number, cells[: self.width] + [""] * (self.width - len(cells))

    def _split(self, line: str, number: int) -> list[str]:
        cells, further = split_strictly(line, self.delimiter, self.lines, self.width)
        if cells is not None and not further:
            return cells
        if cells is not None and is_blank(cells[self.width :]):
            evidence = swallowed_rows(cells, [line, *further], self.delimiter)
            if evidence < (1 if self.delimiter == "\t" else 2):
                if evidence:
                    self._warn_of_doubt(number, "one row; if they are several, remove the quote")
                return cells
            self._warn_of_doubt(number, "a row each, whose quotes are part of the text")
        self.lines.put_back(further)
        self.repaired.append(number)
        repaired = split_leniently(line, self.delimiter, self.width)
        if repaired is None:
            raise self._stray_quote(number)
        return repaired

    def _warn_of_doubt(self, number: int, reading: str) -> None:
        notice(
            f"{self.name}: a quote runs from line {number} to {self.lines.taken}, over lines that "
            f"look like rows. They are read as {reading}."
        )

    def _check(self, number: int, cells: list[str], previous: NumberedRow | None) -> None:
        after_repair = previous is not None and self.repaired[-1:] == [previous[0]]
        if self.starts_with_id and previous and _is_prose_after_id(previous[1][0], cells[0]):
            raise AesfeatError(
                f"{self.name}, line {number} starts with {shown(cells[0])}, which is no ID. If it "
                "is part of an essay, put double quotes around the whole essay; if it is a note, "
                "delete it."
            )
        if len(cells) == self.width and not after_repair:
            return
        if not is_blank(cells[self.width :]):
            raise AesfeatError(
                f"{self.name}, line {number} has {len(cells)} cells, but the header has "
                f"{self.width}. Put double quotes around text that holds the separator "
                f"{self.delimiter!r}, name every column, or give the right --delimiter."
            )
        continues = previous is not None and _shape(cells[0]) != _shape(previous[1][0])
        if previous and after_repair and continues and not previous[1][0].startswith('"'):
            raise self._stray_quote(previous[0])
        if len(cells) < self.width:
            if len(cells) == 1 or continues:
                raise AesfeatError(
                    f"{self.name}, line {number} has {counted(len(cells), 'cell')}, but the header "
                    f"has {self.width}: {shown(cells[0])}. If it is part of an essay, put double "
                    "quotes around the whole essay; if it is a note, delete it."
                )
            self.short.append(number)

    def _stray_quote(self, number: int) -> AesfeatError:
        return AesfeatError(
            f"{self.name}, line {number}: cannot tell where the quoted text ends. Close the quote "
            'and double those inside it (""), or check whether the file was cut short.'
        )


def _is_prose_after_id(earlier: str, later: str) -> bool:
    return _shape(later) == "prose" and " " not in earlier and any(map(str.isdigit, earlier))


def _shape(cell: str) -> str:
    """Rows start alike, with an ID or with prose; the rest of a broken essay does not."""
    if parse_number(cell) is not None:
        return "number"
    return "prose" if len(cell.split(maxsplit=3)) > 3 else "name"
