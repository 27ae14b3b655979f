"""Which of a gradebook's students wrote which essay."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.ids import NUMBERED
from aesfeat.corpora.names import name_key
from aesfeat.corpora.platforms.gradebooks import GradebookFile
from aesfeat.corpora.platforms.groups import rows_despite_number
from aesfeat.corpora.platforms.layouts import cells_at
from aesfeat.support.messages import AesfeatError, first_few, shown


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
    others = (dict(enumerate(cells_at(book.table, at))) for at in book.layout.other_ids)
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
            f"{theirs}. Give this assignment's own file, or choose a column of logins or addresses "
            "with --id-col."
        )
    if twice := [listed[row] for row, count in counts.items() if count > 1]:
        raise AesfeatError(
            f"{name} takes one mark from each student, and {shown(min(twice))} has several essays. "
            "Choose one question or folder with --only-prompts."
        )
