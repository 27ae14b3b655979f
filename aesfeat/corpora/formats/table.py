"""Rows of text under a header, whatever kind of file they came from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import is_missing, parse_number
from aesfeat.corpora.names import column_key, usual_name_count
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, shown, unknown

if TYPE_CHECKING:
    from aesfeat.corpora.corpus import Alternative

Key = TypeVar("Key")
Value = TypeVar("Value")
NumberedRow = tuple[int, list[str]]
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass
class Table:
    name: str
    """What messages call the file."""
    columns: list[str]
    rows: list[list[str]]
    positions: Sequence[int | str]
    """Each row's line or row number, or the name of the file that it came from."""
    unit: str = "line"
    decisions: list[str] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)
    header_position: int = 0
    cell_places: dict[str, dict[int, str]] = field(default_factory=dict)
    """Where cells that were joined from another file came from, by column and row."""
    roles: dict[str, str | None] = field(default_factory=dict)
    """The column that plays each part, as far as that is decided."""
    students: dict[str, str] = field(default_factory=dict)
    """Names by ID."""
    alternatives: dict[str, tuple["Alternative", ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, row: int, column: str | None = None) -> str:
        """Where a row, or one cell of it, stands: "file, line N"."""
        if joined := self.cell_places.get(column or "", {}).get(row):
            return joined
        position = self.positions[row]
        return position if isinstance(position, str) else f"{self.name}, {self.unit} {position}"

    def whose(self, row: int, column: str) -> str:
        """The student of a row, or else the cell's place."""
        key = self.rows[row][self.columns.index(own)] if (own := self.roles.get("ID")) else ""
        return self.students.get(key, key) or self.place(row, column)

    def bad_cell(
        self, row: int, column: str, complaint: str, *fixes: str, option: str | None = None
    ) -> AesfeatError:
        place, cell = self.place(row, column), shown(self.column(column)[row])
        return AesfeatError(
            f"{place}: {cell} in the column {column!r} {complaint}", *fixes, option=option
        )

    def lacks(self, needed: str, *fixes: str) -> AesfeatError:
        found = first_few(map(shown, self.columns), 20)
        return AesfeatError(f"{self.name} needs {needed}, and has {found}.", *fixes)

    def find(self, usual_names: Iterable[str]) -> str | None:
        """The column that bears the earliest of these names, ignoring case and spaces."""
        by_key = {column_key(column): column for column in reversed(self.columns)}
        for name in usual_names:
            if name in self.columns:
                return name
            if column_key(name) in by_key:
                return by_key[column_key(name)]
        return None

    def resolve(self, name: str, option: str | None = None) -> str:
        """The column's name as the header spells it. `option` is the one that named it."""
        if (found := self.find([name])) is None:
            mistake = unknown("column", name, filter(None, self.columns))
            raise AesfeatError(f"{self.name}: {mistake}", option=option)
        return found

    def column(self, name: str) -> list[str]:
        found = self.resolve(name)
        first, *others = (index for index, column in enumerate(self.columns) if column == found)
        if any(row[first] != row[other] for other in others for row in self.rows):
            raise AesfeatError(
                f"{self.name} has {len(others) + 1} columns named {found!r}, and they differ. "
                "Rename or delete all but one."
            )
        return [row[first] for row in self.rows]

    def position(self, *names: str) -> int | None:
        """That of the column with the earliest of these names."""
        keys = list(map(column_key, self.columns))
        return next((keys.index(key) for key in map(column_key, names) if key in keys), None)

    def cells_at(self, position: int | None) -> list[str]:
        """By position, since exports repeat their headers. A missing column is blank."""
        return ["" if position is None else row[position].strip() for row in self.rows]

    def cells_of(self, *names: str) -> list[str]:
        return self.cells_at(self.position(*names))

    def playing(self, role: str) -> list[str]:
        """The cells of the column that has this role, or blanks if none has."""
        return self.column(name) if (name := self.roles.get(role)) else [""] * len(self)

    def numbers(self, name: str) -> list[float | None]:
        """The column's numbers, with None for blanks and markers such as N/A."""
        found = self.resolve(name)
        cells = self.column(found)
        numbers = {cell: parse_number(cell) for cell in set(cells)}
        for row, cell in enumerate(cells):
            if numbers[cell] is None and not is_missing(cell):
                raise self.bad_cell(row, found, "is not a number. Correct it, or leave it empty.")
        self.announce_doubtful_commas(found)
        return [numbers[cell] for cell in cells]

    def announce_doubtful_commas(self, name: str) -> None:
        """1,234 could be a thousand and more, unless a cell such as 2,5 shows otherwise."""
        commas = {cell: row for row, cell in enumerate(self.column(name)) if "," in cell}
        if commas and all(_THOUSANDS.fullmatch(cell.strip()) for cell in commas):
            cell, row = next(iter(commas.items()))
            notice(
                f"{self.place(row, name)}: {cell!r} in {name!r} is read with a decimal comma. "
                "If the commas mark thousands, remove them."
            )

    def add_column(self, name: str, cells: Iterable[str], role: str = "") -> None:
        self.columns.append(name)
        self.roles |= {role: name} if role else {}
        for row, cell in zip(self.rows, cells, strict=True):
            row.append(cell)

    def keep_columns(self, kept: Sequence[int]) -> None:
        self.columns, *self.rows = ([row[at] for at in kept] for row in (self.columns, *self.rows))

    def keep_rows(self, kept: Sequence[int]) -> None:
        self.rows = [self.rows[row] for row in kept]
        self.positions = [self.positions[row] for row in kept]
        self.cell_places = {
            column: {new: places[old] for new, old in enumerate(kept) if old in places}
            for column, places in self.cell_places.items()
        }

    def name_columns(self, names: Sequence[str]) -> None:
        """For a file without a header: what was taken for one becomes the first row."""
        self.rows.insert(0, self.columns)
        self.positions = [self.header_position, *self.positions]
        self.columns = list(names)
        self.decisions.append(f"{self.name} has no header, so its columns are {', '.join(names)}.")


def grouped(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    """Each key's values, both in their order. Any other key has none."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def is_blank(row: Sequence[str]) -> bool:
    return not any(cell and not cell.isspace() for cell in row)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_number(row: Sequence[str]) -> bool:
    return any(parse_number(cell) is not None for cell in row)


def find_header(filled: Sequence[NumberedRow]) -> int:
    """The row with the most usual column names, or else the first that is not a title."""
    rows = [cells for _, cells in filled[: limits.HEADER_ROWS]]
    # Below Qualtrics's header stand its questions, which may be "Name" and "Essay".
    if "ResponseId" in rows[0] and _filled(rows[0]) > 1:
        return 0
    widths = Counter(_filled(row) for row in rows)
    typical = max(widths, key=lambda width: (widths[width], width))

    def merit(index: int) -> tuple[int, bool]:
        row, below = rows[index], rows[index + 1 :]
        count = usual_name_count(row)
        # One usual word proves little: it may be a title such as "Essays", or a value.
        if count == 1 and _filled(row) == 1:
            is_grid = len(below) > 1 and min(map(_filled, below)) > 1 and _has_number(below[-1])
            return 0 if index or is_grid else 1, False
        if count == 1 and index and (_has_number(row) or _filled(row) < typical):
            return 0, False
        return count, _filled(row) > 1

    best = max(range(len(rows)), key=merit)
    if merit(best)[0]:
        return best
    first = next(i for i, row in enumerate(rows) if _filled(row) >= min(typical, 2))
    full = next(i for i, row in enumerate(rows) if _filled(row) >= typical)
    return first if _has_number(rows[full]) else full


def build_table(name: str, unit: str, rows: Sequence[NumberedRow], at: int) -> Table:
    """The rows below the header, which is `rows[at]`. They are as wide as it."""
    above, header = rows[:at], rows[at]
    columns = [" ".join(cell.split()) for cell in header[1]]
    limits.check_limit(len(columns), limits.COLUMNS, name, "columns", "Check its separator.")
    positions: list[int] = []
    table = Table(name, columns, [], positions, unit, header_position=header[0])
    skipped: dict[str, list[int]] = {"Empty": [], "Repeated header": []}
    is_named = usual_name_count(columns) > 1
    # Equal cells, such as a prompt's text on every row, share one string.
    shared: dict[str, str] = {}
    for number, cells in rows[at + 1 :]:
        if is_blank(cells):
            skipped["Empty"].append(number)
        elif is_named and cells == header[1]:
            skipped["Repeated header"].append(number)
        else:
            table.rows.append(list(map(shared.setdefault, cells, cells)))
            positions.append(number)
    table.decisions.append(f"The header is {unit} {header[0]}, with {counted(len(table), 'row')}.")
    if above:
        titles = first_few(shown(" ".join(filter(None, cells))) for _, cells in above)
        table.decisions.append(f"Skipped above the header: {titles}.")
        if len(columns) > 2 and any(_filled(cells) >= _filled(columns) for _, cells in above):
            notice(f"{name}: the header is {unit} {header[0]}, so these are skipped: {titles}.")
    for kind, numbers in skipped.items():
        if numbers:
            table.decisions.append(f"{kind} {unit}s skipped: {first_few(numbers, 10)}.")
    return table
