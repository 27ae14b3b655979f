"""A teacher's own gradebook file, kept cell for cell so that the platform takes it back."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from aesfeat.corpora import limits
from aesfeat.corpora.formats import read_file
from aesfeat.corpora.formats.cells import guarded, parse_number
from aesfeat.corpora.formats.document import read_text
from aesfeat.corpora.formats.files import File, load
from aesfeat.corpora.formats.table import Table, is_blank
from aesfeat.corpora.names import name_key
from aesfeat.corpora.platforms import find_gradebook
from aesfeat.corpora.platforms.layouts import Gradebook, cells_at
from aesfeat.support.files import atomic_file
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, shown, unknown

_THOUSANDS = re.compile(r"[\s.,'](?=\d{3}[.,])")


@dataclass
class GradebookFile:
    table: Table
    layout: Gradebook
    delimiter: str
    encoding: str

    def rows_of(self, ids: Collection[str]) -> dict[str, int]:
        """By the platform's number, or by the login, address or name that fits more of the IDs."""
        others = (dict(enumerate(cells_at(self.table, at))) for at in self.layout.other_ids)
        matches = []
        for cells in (self.layout.students, *others):
            keys = {row: name_key(cells[row]) for row in self.layout.students}
            counts = Counter(keys.values())
            rows = {key: row for row, key in keys.items() if counts[key] == 1}
            matches.append({i: rows[name_key(i)] for i in ids if name_key(i) in rows})
        return max(matches, key=len)

    def is_marked(self, row: int, column: int) -> bool:
        """Canvas's EX and N/A are a teacher's decisions too."""
        return self.table.rows[row][column].strip() not in ("", "-")

    def column_for(self, rows: Collection[int], assignment: str | None) -> int:
        """The named assignment's column, or else the only one that lacks these students' marks."""
        titles = {column: self.table.columns[column] for column in self.layout.out_of}
        if not titles:
            raise AesfeatError(f"{self.table.name} has no column for marks. Export it again.")
        if assignment is None:
            found = [c for c in titles if not all(self.is_marked(row, c) for row in rows)]
        else:
            # "Essay (501)" goes by that, by "Essay" and by "501".
            spellings = {c: (t, *t.removesuffix(")").rsplit("(", 1)) for c, t in titles.items()}
            found = [c for c in titles if name_key(assignment) in map(name_key, spellings[c])]
            if not found:
                raise unknown("assignment", assignment, titles.values())
        if len(found := found or list(titles)) > 1:
            raise AesfeatError(
                f"{self.table.name}: the marks could belong in "
                f"{first_few((shown(titles[c]) for c in found), 30)}. "
                "Choose with --gradebook-column."
            )
        return found[0]

    def points(self, column: int) -> float:
        stated = self.layout.out_of[column]
        if (points := parse_number(_THOUSANDS.sub("", stated)) or 0) <= 0:
            raise AesfeatError(
                f"{self.table.name}: {shown(self.table.columns[column])} is out of {shown(stated)} "
                "points. Give the assignment its points on the platform, and export it again."
            )
        return points

    def written(self, points: float, column: int) -> str:
        """With the file's own decimal mark, since the platform reads it in the same language."""
        signs = re.findall("[.,]", self.layout.out_of[column]) or [{";": ","}.get(self.delimiter)]
        return f"{points:.2f}".replace(".", signs[-1] or ".")

    def save(self, path: Path) -> None:
        rows = [self.table.columns, *self.table.rows]
        risky = {c for row in rows for c in row if guarded(c) != c and c != "-" and c[0] != "'"}
        if risky:
            notice(
                f"{self.table.name} has {counted(len(risky), 'cell')} that a spreadsheet would "
                f"run, now behind an apostrophe: {first_few(map(shown, sorted(risky)))}."
            )
        with (
            atomic_file(path) as partial,
            partial.open("w", encoding=self.encoding, newline="") as file,
        ):
            safe = ([guarded(cell) if cell in risky else cell for cell in row] for row in rows)
            csv.writer(file, delimiter=self.delimiter).writerows(safe)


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
