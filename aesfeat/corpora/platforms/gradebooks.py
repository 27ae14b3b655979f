"""A teacher's own gradebook: its columns, which row is whose, and how it goes back as it came."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from aesfeat.corpora import limits
from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.ids import NUMBERED
from aesfeat.corpora.formats import read_file
from aesfeat.corpora.formats.cells import parse_number, unguarded
from aesfeat.corpora.formats.files import File, decode, load
from aesfeat.corpora.formats.table import Table, is_blank
from aesfeat.corpora.names import name_key
from aesfeat.corpora.platforms import find_gradebook
from aesfeat.corpora.platforms.layouts import Gradebook
from aesfeat.corpora.platforms.moodle import rows_despite_number
from aesfeat.corpora.scale import level_scale
from aesfeat.support.files import atomic_file
from aesfeat.support.messages import AesfeatError, first_few, option, shown, unknown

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
        written = (unguarded(cell.strip()), *self.levels)
        key, *keys = (name_key(name).replace("−", "-") for name in written)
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
    chosen_by: str
    """The option by which this caller names an assignment."""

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
                mistake = unknown("assignment", assignment, titles.values())
                raise AesfeatError(str(mistake), option=self.chosen_by)
        if len(found) > 1:
            raise AesfeatError(
                f"{self.table.name}: the marks could belong in "
                f"{first_few((shown(titles[c]) for c in found), 30)}.",
                f"Choose with {option(self.chosen_by)}.",
                option=self.chosen_by,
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


def read_gradebook(source: str | Path, chosen_by: str = "assignment") -> GradebookFile:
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
    return GradebookFile(table, layout, delimiter, "utf-8-sig" if is_marked else "utf-8", chosen_by)


def _restore_cells(table: Table, file: File) -> str:
    """Puts back the spaces and line ends that reading tidies away. Gives the separator to write."""
    text, _ = decode(file)
    for delimiter in ",;":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        rows = [row for row in reader if not is_blank(row)][-len(table) - 1 :]
        if len(rows) > len(table) and len(rows[0]) == len(table.columns):
            for own, stored in zip((table.columns, *table.rows), rows, strict=True):
                if list(map(name_key, own)) == list(map(name_key, stored)):
                    own[:] = stored
            return delimiter
    return ","


class Roster(NamedTuple):
    essays: dict[int, str]
    """The essay's ID, by row. A group's essay has the rows of all its members."""
    strays: dict[str, str]
    """By essay ID, why it has no row."""


def match_students(book: GradebookFile, corpus: Corpus) -> Roster:
    """In an ID such as Q1/101, the student is the last part."""
    students = {essay_id: essay_id.rpartition("/")[2] for essay_id in corpus.ids}
    found, is_by_number = _rows_of(book, set(students.values()))
    rows = {i: [found[student]] for i, student in students.items() if student in found}
    strays = dict.fromkeys(corpus.ids, "not in the gradebook")
    others = rows_despite_number(book.layout, corpus.students) if is_by_number else {}
    for essay_id in others.keys() & students.keys():
        rows[essay_id] = others[essay_id]
        strays[essay_id] = (
            f"not in the gradebook: {shown(corpus.name_of(essay_id))} is not the name of "
            f"participant {students[essay_id]}, nor a group that the worksheet lists"
        )
    strays = {essay_id: why for essay_id, why in strays.items() if not rows.get(essay_id)}
    _check(book, corpus, rows, strays)
    return Roster({row: essay_id for essay_id, own in rows.items() for row in own}, strays)


def _rows_of(book: GradebookFile, ids: Collection[str]) -> tuple[dict[str, int], bool]:
    """By the platform's number, or by the login, address or name that fits more of the IDs."""
    others = (dict(enumerate(book.table.cells_at(at))) for at in book.layout.other_ids)
    matches = []
    for cells in (book.layout.students, *others):
        keys = {row: name_key(cells[row]) for row in book.layout.students}
        counts = Counter(keys.values())
        rows = {key: row for row, key in keys.items() if counts[key] == 1}
        matches.append({i: rows[name_key(i)] for i in ids if name_key(i) in rows})
    best = max(matches, key=len)
    return best, best is matches[0]


def _check(
    book: GradebookFile, corpus: Corpus, rows: dict[str, list[int]], strays: dict[str, str]
) -> None:
    name, listed = book.table.name, book.layout.students
    counts = Counter(row for own in rows.values() for row in own)
    writers = {essay_id.rpartition("/")[2] for essay_id in corpus.ids}
    # A few equal numbers may be chance, and would give marks to the wrong students.
    is_few = not counts or 2 * len(counts) < min(len(writers), len(listed))
    if is_few and (causes := [why.partition(": ")[2] for why in strays.values() if ":" in why]):
        raise AesfeatError(
            f"{name} doesn't say whose work this is: {causes[0]}. Give this assignment's own "
            "worksheet, whose column Group names each student's group, or enter the marks on the "
            "platform."
        )
    if is_few or NUMBERED in corpus.decisions:
        own, theirs = first_few(corpus.ids[:3]), first_few([*listed.values()][:3])
        raise AesfeatError(
            f"The essays' IDs, such as {own}, are not those of the students in {name}, such as "
            f"{theirs}. Give this assignment's own file.",
            f"Or choose a column of logins or addresses with {option('id_col')}.",
        )
    if twice := [listed[row] for row, count in counts.items() if count > 1]:
        raise AesfeatError(
            f"{name} takes one mark from each student, and {shown(min(twice))} has several essays.",
            f"Choose one question or folder with {option('only_prompts')}.",
        )
