"""Which row of a gradebook is whose."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aesfeat.corpora.formats.cells import whole_id
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.names import name_key, person_key
from aesfeat.corpora.platforms.layouts import Gradebook
from aesfeat.corpora.platforms.moodle import rows_despite_number
from aesfeat.support.messages import shown

UNLISTED = "not in the gradebook"
NAMESAKES = f"{UNLISTED}: several students or essays bear this name"


class Matches(NamedTuple):
    rows: dict[str, list[int]]
    """By essay ID. A group's essay has the rows of all its members."""
    strays: dict[str, str]
    """By essay ID, why it has no row."""


def match(
    table: Table,
    book: Gradebook,
    ids: Sequence[str],
    names: Mapping[str, str],
    *,
    is_numbered: bool = False,
) -> Matches:
    """By the platform's number, or by the login, address or name that fits more of the essays.

    In an ID such as Q1/101, the student is the last part. `names` are by essay ID.
    IDs that only number the essays match nothing.
    """
    students = {essay_id: essay_id.rpartition("/")[2] for essay_id in ids}
    logins = [table.cells_at(at) for at in book.other_ids]
    keys = [book.students, *(dict(enumerate(cells)) for cells in logins)]
    tries = [_by_key(book, cells, {} if is_numbered else students) for cells in keys]
    # Where numbers hold for one assignment, names would also fit another assignment's file.
    known = names if book.groups is None or is_numbered else {}
    writers = {i: known.get(i, student) for i, student in students.items()}
    named = _by_name(book, logins, writers)
    # One system's numbers may by chance be those of other students in another.
    likely = [own for own in tries if not _contradicts(own, named)]
    rows, strays = best = max([*likely, named], key=lambda own: len(own.rows))
    others = rows_despite_number(book, names) if best is tries[0] and not is_numbered else {}
    for essay_id in others.keys() & students.keys():
        rows[essay_id] = others[essay_id]
        strays[essay_id] = (
            f"{UNLISTED}: {shown(names[essay_id])} is not the name of participant "
            f"{students[essay_id]}, nor a group that the worksheet lists"
        )
    rows = {essay_id: own for essay_id, own in rows.items() if own}
    return Matches(rows, {i: strays.get(i, UNLISTED) for i in ids if i not in rows})


def _contradicts(found: Matches, named: Matches) -> bool:
    differing = sum(named.rows.get(essay, own) != own for essay, own in found.rows.items())
    return 2 * differing > len(found.rows)


def _by_key(book: Gradebook, cells: Mapping[int, str], students: Mapping[str, str]) -> Matches:
    rows = grouped((name_key(whole_id(cells[row])).removeprefix("#"), row) for row in book.students)
    found = {essay_id: rows[name_key(student)] for essay_id, student in students.items()}
    return Matches({essay_id: own for essay_id, own in found.items() if len(own) == 1}, {})


def _by_name(
    book: Gradebook, logins: Sequence[Sequence[str]], writers: Mapping[str, str]
) -> Matches:
    """In any order of its parts, and with or without a login beside it. Namesakes get no row."""
    rows = grouped(
        (key, row)
        for row, student in book.students.items()
        if book.names[row].strip()
        for beside in [("", student, *(cells[row] for cells in logins))]
        for key in {person_key(f"{book.names[row]} {login}") for login in beside}
    )
    bearers = grouped((person_key(name), i.rpartition("/")[2]) for i, name in writers.items())
    found = Matches({}, {})
    for essay_id, name in writers.items():
        if len(own := rows[key := person_key(name)]) == len(set(bearers[key])) == 1:
            found.rows[essay_id] = own
        elif own:
            found.strays[essay_id] = NAMESAKES
    return found
