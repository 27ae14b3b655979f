"""CSV, TSV and their kin."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import guarded, is_missing, parse_number
from aesfeat.corpora.formats.table import NumberedRow, Table, build_table, find_header, is_blank
from aesfeat.corpora.names import column_key, usual_name_count
from aesfeat.support.files import atomic_file
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, option, shown

ONE_COLUMN = "\uffff"
"""No text holds this separator."""
SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "pipe", ONE_COLUMN: "none"}
_SPELLED_OUT = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=([^"])"?[,;\t]*', re.IGNORECASE)
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_OPENS_SPEECH = re.compile(r'[^"]*[\s(\[:]"\S')
_FIX = "If it is part of an essay, put double quotes around the essay; if it is a note, delete it."

csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula is written behind an apostrophe."""
    safe = ([guarded(c) if isinstance(c, str) else c for c in row] for row in chain([header], rows))
    with (
        atomic_file(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerows(safe)


class _Opening(NamedTuple):
    """A file's first rows down to its header, as one separator splits them."""

    delimiter: str
    rows: list[NumberedRow]
    lines: int
    agreement: float
    """The share of the first rows that are as wide as the header."""

    def merit(self) -> tuple[int, float]:
        header = self.rows[-1][1]
        if self.delimiter == ONE_COLUMN:
            return usual_name_count(header), 0.5
        return (usual_name_count(header), self.agreement) if len(header) > 1 else (-1, 0)


def looks_like_table(text: str) -> bool:
    """Tells a table saved as .txt from prose."""
    if not (opening := _best_opening(text.split("\n"), None)):
        return False
    cells = opening.rows[-1][1]
    named, regular = usual_name_count(cells), opening.agreement == 1
    if len(cells) == 1:
        return bool(named) and cells[0].islower()
    if opening.delimiter == "\t":
        return named > 1 or (regular and all(cells))
    # Prose puts a space after its commas.
    is_spaced = f"{cells[0]}{opening.delimiter} " in text
    return named > 1 or (regular and named > 0 and not is_spaced)


def read_delimited(text: str, name: str, delimiter: str | None) -> Table:
    if delimiter is not None:
        delimiter = _SPELLED_OUT.get(delimiter.lower(), delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise AesfeatError(
                f"{option('delimiter')} takes one character or tab, not {delimiter!r}.",
                option="delimiter",
            )
    lines = [line.lstrip("\ufeff") for line in text.removesuffix("\x1a").rstrip("\n").split("\n")]
    longest, fix = max(map(len, lines)), "Save it with one essay a line."
    limits.check_limit(longest, limits.LINE_CHARACTERS, f"A line of {name}", "characters", fix)
    if hint := _EXCEL_HINT.fullmatch(lines[0]):
        delimiter, lines[0] = delimiter or hint[1], ""
    if not (opening := _best_opening(lines, delimiter)):
        raise AesfeatError(f"{name} is empty. It needs a header, and rows below it.")
    rows, mended = _read_rows(lines, name, opening)
    short = _fit_rows(rows, name, opening, set(mended))
    table = build_table(name, "line", [*opening.rows, *rows], len(opening.rows) - 1)
    separator = SEPARATORS.get(opening.delimiter, repr(opening.delimiter))
    table.decisions.insert(0, f"Separator: {separator}.")
    for done, numbers in (("Stray quotes read as text", mended), ("Last cells left empty", short)):
        if numbers:
            table.decisions.append(f"{done} on lines: {first_few(numbers, 10)}.")
    return table


def _record(lines: list[str], start: int, delimiter: str) -> tuple[list[str] | None, int]:
    """The cells that begin on a line (None if their quotes are broken), and where they end."""
    rest = (f"{lines[index]}\n" for index in range(start, len(lines)))
    reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=delimiter != " ")
    try:
        return next(reader) or [""], start + reader.line_num
    except csv.Error:
        return None, start + 1


def _best_opening(lines: list[str], delimiter: str | None) -> _Opening | None:
    openings = []
    for mark in [delimiter] if delimiter else SEPARATORS:
        rows: list[NumberedRow] = []
        ends, start = [], 0
        while len(rows) < limits.HEADER_ROWS and start < len(lines):
            cells, end = _record(lines, start, mark)
            cells = cells or list(map(_unwrap, lines[start].split(mark)))
            if not is_blank(cells):
                rows.append((start + 1, cells))
                ends.append(end)
            start = end
        if rows:
            at = find_header(rows)
            agreeing = sum(len(cells) == len(rows[at][1]) for _, cells in rows[at + 1 :])
            # Rows passed over count against it, or any two lines with a comma would make a table.
            share = agreeing / max(len(rows) - 1, 1)
            openings.append(_Opening(mark, rows[: at + 1], ends[at], share))
    return max(openings, key=_Opening.merit, default=None)


def _read_rows(
    lines: list[str], name: str, opening: _Opening
) -> tuple[list[NumberedRow], list[int]]:
    """The rows, and the numbers of the lines whose quote was never closed: each is one row."""
    delimiter, width, start = opening.delimiter, len(opening.rows[-1][1]), opening.lines
    rows, mended = [], []
    while start < len(lines):
        cells, end = _record(lines, start, delimiter)
        if cells and end > start + 1:
            evidence = _swallowed_rows(cells, lines[start:end], delimiter)
            is_one = evidence < (1 if delimiter == "\t" else 2) and is_blank(cells[width:])
            if evidence:
                notice(
                    f"{name}: a quote runs from line {start + 1} to {end}, over lines that look "
                    f"like rows. They are read as {'one row' if is_one else 'a row each'}; if that "
                    "is wrong, correct the quotes."
                )
            cells = cells if is_one else None
        if cells is None:
            cells, end = _mend(lines[start], delimiter, width), start + 1
            mended.append(start + 1)
        if cells is None:
            raise _unclosed(name, start + 1)
        rows.append((start + 1, cells))
        start = end
    return rows, mended


def _swallowed_rows(cells: list[str], lines: list[str], delimiter: str) -> int:
    """How many number columns say that a record's lines are each a row; 0 if one says not."""
    numeric = [index for index, cell in enumerate(cells) if parse_number(cell) is not None]
    for position, line in enumerate(filter(str.strip, lines)):
        row = line.split(delimiter) if position else _mend(line, delimiter, len(cells))
        if row is None or len(row) != len(cells) or (cells[0].strip() and not row[0].strip()):
            return 0
        if any(parse_number(row[i]) is None and not is_missing(row[i]) for i in numeric):
            return 0
    return len(numeric)


def _mend(line: str, delimiter: str, width: int) -> list[str] | None:
    """Sound cells are taken from both ends, and what is left between them is the broken one."""
    if len(pieces := line.split(delimiter)) == width:
        return list(map(_unwrap, pieces))
    mark = re.escape(delimiter)
    # The standard's quoting reads the same backwards.
    sound = re.compile(rf'( *+{_QUOTED} *+|(?! *")[^{mark}]*+){mark}')
    ends: tuple[list[str], list[str]] = [], []
    for found in ends:
        while sum(map(len, ends)) < width - 1 and (cell := sound.match(line)):
            found.append(cell[1])
            line = line[cell.end() :]
        line = line[::-1]
    cells = [*ends[0], line, *(cell[::-1] for cell in reversed(ends[1]))]
    is_one_cell = '"' in line or delimiter not in line
    return list(map(_unwrap, cells)) if len(cells) == width and is_one_cell else None


def _unwrap(cell: str) -> str:
    """Takes off the quotes that a program put around a cell, and leaves those of the writer."""
    bare = cell.strip(" ")
    if len(bare) < 2 or bare[0] != '"' or bare[-1] != '"':
        return cell
    inner = bare[1:-1]
    if re.fullmatch(_QUOTED, bare):
        return inner.replace('""', '"')
    if inner.count('"') == inner.count('\\"'):
        return inner.replace('\\"', '"')
    # In `"Stop," she said, "now"` the first inner quote closes speech, so the outer one is text.
    is_wrapped = inner.count('"') % 2 or inner[0] == '"' or _OPENS_SPEECH.match(inner)
    return inner if is_wrapped else cell


def _fit_rows(rows: list[NumberedRow], name: str, opening: _Opening, mended: set[int]) -> list[int]:
    """Make each row as wide as the header, or refuse it. Gives the lines that were too short."""
    header = opening.rows[-1][1]
    width, has_ids = len(header), column_key(header[0]) in ("id", "essayid")
    short, earlier_number, earlier = [], 0, None
    for number, cells in (row for row in rows if not is_blank(row[1])):
        place, shape = f"{name}, line {number}", _shape(cells[0])
        continues = earlier is not None and shape != _shape(earlier)
        if has_ids and shape == "prose" and re.fullmatch(r"\S*\d\S*", (earlier or "")[:100]):
            raise AesfeatError(f"{place} starts with {shown(cells[0])}, which is no ID. {_FIX}")
        sizes = f"{place} has {counted(len(cells), 'cell')}, but the header has {width}"
        if not is_blank(cells[width:]):
            raise AesfeatError(
                f"{sizes}. Put double quotes around text that holds the separator "
                f"{opening.delimiter!r}, or name every column.",
                f"If that is not the separator, give the right {option('delimiter')}.",
            )
        if continues and earlier_number in mended and not (earlier or "").startswith('"'):
            raise _unclosed(name, earlier_number)
        if len(cells) < width:
            if len(cells) == 1 or continues:
                raise AesfeatError(f"{sizes}: {shown(cells[0])}. {_FIX}")
            short.append(number)
        cells[:] = cells[:width] + [""] * (width - len(cells))
        earlier_number, earlier = number, cells[0]
    return short


def _unclosed(name: str, line: int) -> AesfeatError:
    return AesfeatError(
        f"{name}, line {line}: cannot tell where the quoted text ends. Close the quote and double "
        'those inside it (""), or check whether the file was cut short.'
    )


def _shape(cell: str) -> str:
    """Rows start alike, with an ID or with prose; the rest of a broken essay does not."""
    if parse_number(cell) is not None:
        return "number"
    return "prose" if len(cell.split(maxsplit=3)) > 3 else "name"
