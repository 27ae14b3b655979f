"""Rows of text under a header, whatever kind of file they came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from aesfeat.corpora.formats.cells import is_missing, parse_number, shown
from aesfeat.corpora.names import column_key
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError, unknown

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

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"Table({self.name!r}, {len(self):,} rows, {len(self.columns):,} columns)"

    def place(self, row: int, column: str | None = None) -> str:
        """Where a row, or one cell of it, stands: "file, line N"."""
        if joined := self.cell_places.get(column or "", {}).get(row):
            return joined
        position = self.positions[row]
        return position if isinstance(position, str) else f"{self.name}, {self.unit} {position}"

    def find(self, usual_names: Iterable[str]) -> str | None:
        """The column that bears the earliest of these names, ignoring case and spaces."""
        by_key = {column_key(column): column for column in reversed(self.columns)}
        for name in usual_names:
            if name in self.columns:
                return name
            if column_key(name) in by_key:
                return by_key[column_key(name)]
        return None

    def resolve(self, name: str) -> str:
        """The column's name as the header spells it."""
        found = self.find([name])
        if found is None:
            raise AesfeatError(
                f"{self.name}: {unknown('column', name, filter(None, self.columns))}"
            )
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

    def numbers(self, name: str) -> list[float | None]:
        """The column's numbers, with None for blanks and markers such as N/A."""
        found = self.resolve(name)
        cells = self.column(found)
        numbers = {cell: parse_number(cell) for cell in set(cells)}
        for row, cell in enumerate(cells):
            if numbers[cell] is None and not is_missing(cell):
                raise AesfeatError(
                    f"{self.place(row, found)}: {shown(cell)} in the column {found!r} is not a "
                    "number. Correct it, or leave the cell empty."
                )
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

    def add_column(self, name: str, cells: Iterable[str]) -> None:
        self.columns.append(name)
        for row, cell in zip(self.rows, cells, strict=True):
            row.append(cell)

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
