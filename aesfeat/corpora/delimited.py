"""CSV, TSV and their kin."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from aesfeat.corpora.cells import counted, parse_number, shown
from aesfeat.corpora.header import (
    SAMPLED_ROWS,
    NumberedRow,
    build_table,
    find_header,
    is_blank,
    usual_name_count,
)
from aesfeat.corpora.names import column_key
from aesfeat.corpora.quoting import Lines, split_leniently, split_strictly, swallowed_rows
from aesfeat.corpora.table import Table
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError, some

ONE_COLUMN = "\n"
"""No line holds this separator."""
SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "pipe", ONE_COLUMN: "none"}
SAMPLED_LINES = 500
_SPELLED_OUT = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=([^"])"?[,;\t]*', re.IGNORECASE)
_END_OF_FILE = "\x1a"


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
            f": {some(reader.repaired, 10)}."
        )
    if reader.short:
        table.decisions.append(f"Last cells taken as empty on lines {some(reader.short, 10)}.")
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
