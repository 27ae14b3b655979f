"""A teacher's own gradebook file, whose cells go back to the platform as they came."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from aesfeat.corpora import limits
from aesfeat.corpora.formats import read_file
from aesfeat.corpora.formats.cells import parse_number, unguarded
from aesfeat.corpora.formats.document import read_text
from aesfeat.corpora.formats.files import File, load
from aesfeat.corpora.formats.table import Table, is_blank
from aesfeat.corpora.names import name_key
from aesfeat.corpora.platforms import find_gradebook
from aesfeat.corpora.platforms.layouts import Gradebook
from aesfeat.corpora.scale import level_scale
from aesfeat.support.files import atomic_file
from aesfeat.support.messages import AesfeatError, first_few, shown, unknown

_THOUSANDS = re.compile(r"[\s.,'](?=\d{3}[.,])")
MOST_DECIMALS = 5
"""Moodle keeps so many."""


@dataclass(frozen=True)
class Column:
    """An assignment's column. A mark is a number of points, or a level's place from 1."""

    at: int
    title: str
    top: float
    levels: tuple[str, ...]
    """From the worst up."""
    decimal_mark: str

    @property
    def out_of(self) -> str:
        return ", ".join(self.levels) or f"{self.top:g}"

    def is_marked(self, cell: str) -> bool:
        """Canvas's EX and N/A are a teacher's decisions too, and a dash may be a level."""
        return unguarded(cell.strip()) not in ("", "-") or self.mark_in(cell) is not None

    def mark_in(self, cell: str) -> float | None:
        if not self.levels:
            return parse_number(_THOUSANDS.sub("", cell))
        keys, key = list(map(name_key, self.levels)), name_key(unguarded(cell.strip()))
        return keys.index(key) + 1 if key in keys else None

    def written(self, mark: float, *, exactly: bool = False) -> str:
        """With the file's own decimal mark, since the platform reads it in the same language."""
        if self.levels:
            return self.levels[int(mark + 0.5) - 1]
        number = min(round(mark, MOST_DECIMALS if exactly else 2), self.top)
        whole, fraction = f"{number:.{MOST_DECIMALS}f}".split(".")
        return f"{whole}{self.decimal_mark}{fraction.rstrip('0'):0<2}"


@dataclass
class GradebookFile:
    table: Table
    layout: Gradebook
    delimiter: str
    encoding: str

    @property
    def assignments(self) -> dict[int, str]:
        return {at: " ".join(self.table.columns[at].split()) for at in self.layout.out_of}

    def column(self, assignment: str | None) -> Column:
        """Of several, one must be named: an empty column may well be another assignment's."""
        if not (titles := self.assignments):
            raise AesfeatError(f"{self.table.name} has no column for marks. Export it again.")
        found = list(titles)
        if assignment is not None:
            # "Essay (501)" goes by that, by "Essay" and by "501".
            spellings = {c: (t, *t.removesuffix(")").rsplit("(", 1)) for c, t in titles.items()}
            found = [c for c in titles if name_key(assignment) in map(name_key, spellings[c])]
            if not found:
                raise unknown("assignment", assignment, titles.values())
        if len(found) > 1:
            raise AesfeatError(
                f"{self.table.name}: the marks could belong in "
                f"{first_few((shown(titles[c]) for c in found), 30)}. "
                "Choose with --gradebook-column."
            )
        return self._described(found[0])

    def _described(self, at: int) -> Column:
        title, stated, levels = self.assignments[at], self.layout.out_of[at], self.layout.levels
        if levels:
            rising = levels[::-1] if level_scale(levels).is_best_first else levels
            return Column(at, title, len(levels), tuple(rising), ".")
        if (points := parse_number(_THOUSANDS.sub("", stated)) or 0) <= 0:
            raise AesfeatError(
                f"{self.table.name}: {shown(title)} is out of {shown(stated)}, which is neither "
                "points nor levels on a line each. Give the assignment its points or its scale on "
                "the platform, and export it again."
            )
        signs = re.findall("[.,]", stated) or ["," if self.delimiter == ";" else "."]
        return Column(at, title, points, (), signs[-1])

    def save(self, path: Path, column: Column, changed: Mapping[int, list[str]]) -> None:
        """Only these rows, since an importer takes any cell that is out of date for a change."""
        rows = [self.table.columns, *(self.table.rows[row] for row in self.layout.headings)]
        rows += [changed[row] for row in sorted(changed)]
        if (identity := self.layout.identity) is not None:
            rows = [[row[at] for at in (*identity, column.at)] for row in rows]
        with (
            atomic_file(path) as partial,
            partial.open("w", encoding=self.encoding, newline="") as file,
        ):
            csv.writer(file, delimiter=self.delimiter).writerows(rows)


def read_gradebook(source: str | Path) -> GradebookFile:
    file = load(source)
    limits.check_limit(len(file.data), limits.MARKUP_BYTES, file.name, "bytes", "Check the file.")
    table = read_file(file)
    if not len(table) or (layout := find_gradebook(table)) is None:
        raise table.lacks(
            "the columns of a Moodle grading worksheet or a Canvas gradebook",
            "Download it again, with the platform's language set to English, and keep its header "
            "and Canvas's row of Points Possible.",
        )
    delimiter = _restore_cells(table, file) if file.kind == "text" else ","
    is_marked = file.data.startswith(b"\xef\xbb\xbf") or not file.data.isascii()
    return GradebookFile(table, layout, delimiter, "utf-8-sig" if is_marked else "utf-8")


def _restore_cells(table: Table, file: File) -> str:
    """Puts back the spaces and line ends that reading tidies away. Gives the separator to write."""
    try:
        text = file.data.decode("utf-8-sig")
    except UnicodeError:
        text = read_text(file, None)[0]
    for delimiter in ",;":
        rows = [
            r
            for r in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
            if not is_blank(r)
        ]
        if len(rows) > len(table) and len(rows[-len(table) - 1]) == len(table.columns):
            for own, stored in zip(
                (table.columns, *table.rows), rows[-len(table) - 1 :], strict=True
            ):
                if list(map(name_key, own)) == list(map(name_key, stored)):
                    own[:] = stored
            return delimiter
    return ","
