"""Gradebooks whose headers state each assignment's points: Blackboard's and Brightspace's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from aesfeat.corpora import names
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.platforms.layouts import Gradebook

LONGEST_HEADER = 500


@dataclass(frozen=True)
class Headers:
    assignment: str
    """Its groups are `title` and `points`, and `display` if the cells hold other things."""
    title: str
    """What a teacher is shown, made of those groups."""
    ids: Sequence[str]
    """The first that is filled in serves as the students' ID."""
    closing: Sequence[str] = ()
    """What an importer needs besides."""
    unmarked: str = ""
    comment: Sequence[str] = ()
    comment_format: Sequence[str] = ()


BLACKBOARD = Headers(
    # A calculated column is out of "up to" so many points.
    r"(?!(?:Weighted Total|Total|Overall (?:Grade|Mark)) \[)(?P<title>.*?) ?"
    r"\[[^\]:：]*[:：] ?(?P<points>\d[\d.,]*) ?"
    r"(?:(?P<display>Letter|Percentage|Text|Complete/Incomplete)|[^\]]*)\] ?\|(?P<number>\d+)",
    "{title} ({number})",
    (*names.LOGIN, "Student ID"),
    # Needs Grading in any language, but not Exempt, nor a mark such as B+ or Pass.
    unmarked=r"(?!ex)(?:\D+ \D\D+|[^\x00-\u02ff]{3,})",
    comment=["Feedback to Learner"],
    comment_format=["Feedback Format"],
)
BRIGHTSPACE = Headers(
    r"(?P<title>.*?)(?: Points Grade)? ?<[^<>]*MaxPoints ?: ?(?P<points>\d[\d.,]*)[^<>]*>",
    "{title} (out of {points})",
    (*names.LOGIN, "OrgDefinedId", "Email"),
    closing=["End-of-Line Indicator"],
)


def gradebook(table: Table) -> Gradebook | None:
    return _described(table, BLACKBOARD) or _described(table, BRIGHTSPACE)


def _described(table: Table, headers: Headers) -> Gradebook | None:
    matches = (re.fullmatch(headers.assignment, c[:LONGEST_HEADER], re.I) for c in table.columns)
    found = {at: match.groupdict("") for at, match in enumerate(matches) if match}
    keys = [at for at in map(table.position, headers.ids) if any(table.cells_at(at))]
    if not (found and keys):
        return None
    # Where IDs begin with #, a row without one is the teacher's own, such as a total.
    cells = table.cells_at(keys[0])
    sign = "#" if 2 * sum(cell.startswith("#") for cell in cells) > len(cells) else ""
    ids = enumerate(cell[len(sign) :] if cell.startswith(sign) else "" for cell in cells)
    parts = table.position(*names.FIRST_NAME), table.position(*names.SURNAME)
    writers = [" ".join(own).strip() for own in zip(*map(table.cells_at, parts), strict=True)]
    comment = table.position(*headers.comment) if len(found) == 1 else None
    kept = {*keys, *parts, table.position(*headers.closing)}
    points = {at: re.sub(r",(?=\d{3}\b)", "", own["points"]) for at, own in found.items()}
    return Gradebook(
        {row: student for row, student in ids if student},
        writers,
        {at: own.get("display") or points[at] for at, own in found.items()},
        keys[1:],
        comment,
        identity=None if comment else [at for at in kept if at is not None],
        titles={at: headers.title.format(**own) for at, own in found.items()},
        unmarked=headers.unmarked,
        comment_format=table.position(*headers.comment_format),
    )
