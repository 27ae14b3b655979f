"""Canvas: an assignment's submissions, a quiz's student analysis, and the gradebook."""

import re
from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import pairwise

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import parse_number
from aesfeat.corpora.formats.files import Member
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key
from aesfeat.corpora.platforms.layouts import Download, Export, Gradebook, Question, Submission

MOST_FILES_EACH, LAST_YEAR = 3, 2100
_HANDED_IN = r"_(?:(?P<file>[1-9]\d*)_[^/]+|(?P<page>text|link)\.html?)$"
_FILES = [
    rf"(?:LATE_)?(?P<name>anon)_(?:LATE_)?(?P<id>[A-Za-z\d]+){_HANDED_IN}",
    # Not a student's own name for a file, such as Unit_3_question_2_1_final.
    rf"(?P<name>(?:(?!_\d+_\d+_)[\w-])*?)_?(?P<id>[1-9]\d*)_question_(?P<question>\d+){_HANDED_IN}",
    rf"(?P<name>[^/]*?)(?i:_late)?_(?P<id>[1-9]\d*){_HANDED_IN}",
]
_LINK = "is a link to a web page, not an essay. Ask for the essay as a file."
_HEADING = re.compile(rb"\A((?:(?!<div|<p\b).){0,5000}?)<h1\b.*?</h1>", re.DOTALL)
_QUESTION = re.compile(r"(\d+): ?(.*)")
_ASSIGNMENT = re.compile(r".*\(\d+\)")
_IDENTITY = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)


def _checked(found: list[Submission]) -> list[Submission]:
    students = {(one.folders, one.id) for one in found}
    named = {(one.folders, one.id, one.student) for one in found}
    files = [n for one in found if 0 < (n := int(one.parts["file"] or 0)) <= LAST_YEAR]
    # Names such as essay_1_2024_final.txt fit the pattern too, but not as a whole.
    is_one_each = len(named) == len(students) and len(set(files)) == len(files)
    is_alike = len({name for *_, name in named} - {"anon"}) == 1 and len(found) > len(students)
    most = MOST_FILES_EACH * len({(one.id, one.question) for one in found})
    if not is_one_each or (is_alike and len(found) > most):
        return []
    return [_as_page(one) if one.parts["page"] else one for one in found]


def _as_page(one: Submission) -> Submission:
    member = replace(one.member, open=partial(_typed_text, one.member))
    return replace(one, member=member, refusal=_LINK if one.parts["page"] == "link" else "")


DOWNLOAD = Download("Canvas", _FILES, _checked)


def _typed_text(page: Member) -> BytesIO:
    """Without the heading above it, which names the assignment and the student."""
    return BytesIO(_HEADING.sub(rb"\1", page.load(limits.MARKUP_BYTES).data, count=1))


def export(table: Table) -> Export | None:
    """A classic quiz heads each question's points with their maximum. New Quizzes state none."""
    questions, is_classic = [], table.find(["n correct"])
    for column, (header, after) in enumerate(pairwise(table.columns)):
        asked = _QUESTION.fullmatch(header)
        if asked and (is_classic or parse_number(after) is not None):
            name, wording, out_of = asked[1], asked[2], after
        elif column_key(after) == "earnedpoints" and table.find(["ItemID"]):
            name, wording, out_of = "", header, ""
        else:
            continue
        points = table.cells_at(column + 1)
        questions.append(Question(column, [wording] * len(table), name, points, out_of))
    if not questions:
        return None
    ids = table.cells_of("id")
    totals = ("score", "n correct", "n incorrect", "OverallScore", "section_id", "attempt")
    # A question's own number would pass for the prompt, whichever question it is.
    items = (at for at, header in enumerate(table.columns) if column_key(header) == "itemid")
    return Export(
        "a Canvas quiz",
        questions,
        ids,
        table.cells_of("name"),
        students=ids,
        order=[parse_number(cell) or 0 for cell in table.cells_of("attempt")],
        spent=[*(q.column + 1 for q in questions), *map(table.position, totals), *items],
        unmarked_is_zero=True,
    )


def gradebook(table: Table) -> Gradebook | None:
    labels = [column_key(row[0]) for row in table.rows[:3]]
    if "pointspossible" not in labels or table.position("ID") is None:
        return None
    heading = labels.index("pointspossible")
    points = [cell.strip() for cell in table.rows[heading]]
    # Totals, whose names may end in a year, have "(read only)" there.
    out_of = {
        column: points[column]
        for column, header in enumerate(table.columns)
        if _ASSIGNMENT.fullmatch(header) and not points[column].startswith("(")
    }
    students = {row: cell for row, cell in enumerate(table.cells_of("ID")) if cell}
    others = [table.position(name) for name in ("SIS User ID", "SIS Login ID", "Student")]
    identity = sorted({table.position(name) or 0 for name in _IDENTITY} | {0})
    names = table.cells_at(0)
    return Gradebook(students, names, out_of, others, identity=identity, headings=[heading])


def without_totals(table: Table) -> Table:
    """A gradebook ends in such columns as Final Score, which would pass for an essay's rating."""
    if (book := gradebook(table)) and book.out_of:
        table = replace(table)
        table.keep_columns(range(max(book.out_of) + 1))
    return table
