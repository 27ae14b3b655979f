"""A teacher's own gradebook: its columns, which row is whose, and how it goes back as it came."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping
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
from aesfeat.corpora.ladders import is_level
from aesfeat.corpora.names import name_key, person_key
from aesfeat.corpora.platforms import find_gradebook
from aesfeat.corpora.platforms.layouts import Gradebook
from aesfeat.corpora.platforms.roster import NAMESAKES, match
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
    unmarked: str = ""
    """The pattern of what a platform writes where a mark is awaited."""

    @property
    def out_of(self) -> str:
        return ", ".join(self.levels) or f"{self.top:g}"

    def is_marked(self, cell: str) -> bool:
        """Canvas's EX and N/A are a teacher's decisions too, and a dash may be a level."""
        is_waiting = re.fullmatch(f"-?|{self.unmarked}", unguarded(cell.strip()), re.IGNORECASE)
        is_a_level = " " in cell.strip() and is_level(cell)
        return not is_waiting or self.mark_in(cell) is not None or is_a_level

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
        headers = {at: " ".join(self.table.columns[at].split()) for at in self.layout.out_of}
        return headers | self.layout.titles

    def column(self, assignment: str | None) -> Column:
        """Of several, one must be named: an empty column may well be another assignment's."""
        if not (titles := self.assignments):
            raise AesfeatError(f"{self.table.name} has no column for marks. Export it again.")
        found = list(titles)
        if assignment is not None:
            # "Essay (501)" goes by that, by "Essay" and by "501".
            spellings = {c: (t, *t.removesuffix(")").rsplit("(", 1)) for c, t in titles.items()}
            spellings = {c: (*own, self.table.columns[c]) for c, own in spellings.items()}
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
        return Column(at, title, points, (), signs[-1], self.layout.unmarked)

    def save(self, path: Path, column: Column, changed: Mapping[int, list[str]]) -> None:
        """Only these rows, since an importer takes any cell that is out of date for a change."""
        rows = [self.table.columns, *(self.table.rows[row] for row in self.layout.headings)]
        rows += [changed[row] for row in sorted(changed)]
        if (identity := self.layout.identity) is not None:
            rows = [[row[at] for at in sorted([*identity, column.at])] for row in rows]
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
            "the columns of a gradebook from Moodle, Canvas, Blackboard or Brightspace",
            "Download it again, with the platform's language set to English, and keep its header "
            "and Canvas's row of Points Possible. Brightspace's needs the points grades.",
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


class Student(NamedTuple):
    id: str
    name: str


class Roster(NamedTuple):
    essays: dict[int, str]
    """The essay's ID, by row. A group's essay has the rows of all its members."""
    strays: dict[str, str]
    """By essay ID, why it has no row."""
    names: dict[str, str]
    """By essay ID, the gradebook's name for its writer."""
    missing: list[Student]
    """Those who have handed in nothing."""


def match_students(book: GradebookFile, corpus: Corpus) -> Roster:
    layout = book.layout
    is_numbered = NUMBERED in corpus.decisions
    rows, strays = match(book.table, layout, corpus.ids, corpus.students, is_numbered=is_numbered)
    _check(book, corpus, rows, strays)
    essays = {row: essay_id for essay_id, own in rows.items() for row in own}
    names = {i: ", ".join(filter(None, (layout.names[r] for r in own))) for i, own in rows.items()}
    handed_in = {*corpus.written().ids, *corpus.unread}
    # An essay whose name several students bear may be from any of them.
    doubtful = {person_key(corpus.name_of(i)) for i, why in strays.items() if why == NAMESAKES}
    missing = [
        Student(student, layout.names[row] or student)
        for row, student in layout.students.items()
        if essays.get(row) not in handed_in and person_key(layout.names[row]) not in doubtful
    ]
    return Roster(essays, strays, {i: name for i, name in names.items() if name}, missing)


def _check(
    book: GradebookFile, corpus: Corpus, rows: dict[str, list[int]], strays: dict[str, str]
) -> None:
    name, listed = book.table.name, book.layout.students
    counts = Counter(row for own in rows.values() for row in own)
    writers = {essay_id.rpartition("/")[2] for essay_id in corpus.ids}
    # A few equal numbers may be chance, and would give marks to the wrong students.
    is_few = not counts or 2 * len(counts) < min(len(writers), len(listed))
    causes = [why.partition(": ")[2] for why in strays.values() if ":" in why and why != NAMESAKES]
    if is_few and causes:
        raise AesfeatError(
            f"{name} doesn't say whose work this is: {causes[0]}. Give this assignment's own "
            "worksheet, whose column Group names each student's group, or enter the marks on the "
            "platform."
        )
    if is_few:
        own, theirs = first_few(corpus.ids[:3]), first_few([*listed.values()][:3])
        raise AesfeatError(
            f"The essays' IDs, such as {own}, are not those of the students in {name}, such as "
            f"{theirs}. Give this assignment's own file, exported with the students' names.",
            f"Or choose a column of logins or addresses with {option('id_col')}.",
        )
    if twice := [listed[row] for row, count in counts.items() if count > 1]:
        raise AesfeatError(
            f"{name} takes one mark from each student, and {shown(min(twice))} has several essays.",
            f"Choose one question or folder with {option('only_prompts')}.",
        )
