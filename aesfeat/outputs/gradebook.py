"""`gradebook.csv`: the rows of a platform's gradebook that get a new mark."""

import html
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple, TypeVar

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.corpora.names import OVERALL_KEYS, column_key
from aesfeat.corpora.platforms.gradebooks import (
    Column,
    GradebookFile,
    Roster,
    match_students,
    read_gradebook,
)
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.models.final import FinalScore
from aesfeat.models.scores import WELLBEING
from aesfeat.outputs.points import SAME, Conversion, Points, convert, listed_scores
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, option, shown

Part = TypeVar("Part", Corpus, Results, Scale)
MARKED, HELD, DIFFERS = "already marked", "held", "differs from your latest mark"
ROUNDING = 0.0051
"""Marks this close are the same to two decimals."""


class LeftOut(NamedTuple):
    """A student or an essay that got no mark in the gradebook."""

    id: str
    name: str
    reason: str

    @property
    def kind(self) -> str:
        return self.reason.partition(":")[0]


class Filled(NamedTuple):
    marks: int
    """How many are new."""
    left_out: list[LeftOut]
    written: dict[str, str]
    """The new marks as they stand in the file, by essay ID."""


class Destination(NamedTuple):
    """Where these essays' marks go, and what their scores are worth there."""

    book: GradebookFile
    roster: Roster
    column: Column
    conversions: dict[Scale, Conversion]


def check_gradebook(
    corpus: Corpus,
    gradebook: str | Path,
    *,
    assignment: str | None = None,
    points: Points | None = None,
) -> None:
    """Refuse early a file that cannot take these essays' marks."""
    book = read_gradebook(gradebook, "gradebook_column")
    _destination(book, counting(corpus.targets), assignment, points)


def _destination(
    book: GradebookFile, parts: Sequence[Corpus], assignment: str | None, points: Points | None
) -> Destination:
    essays = {essay.id: essay for part in parts for essay in part}
    roster = match_students(book, parts[0].with_essays(essays.values()))
    # Ratings that were taken from an assignment's column have named it.
    if assignment is None and parts[0].target in book.assignments.values():
        assignment = parts[0].target
    column = book.column(assignment)
    cells = {essay: book.table.rows[row][column.at] for row, essay in roster.essays.items()}
    marks = {i: mark for i, cell in cells.items() if (mark := column.mark_in(cell)) is not None}
    scales = {p.scale: part for part in parts for p in part.prompts.values() if p.scale}
    if len(scales) > 1 and points not in (None, SAME):
        raise AesfeatError(
            f"A table of points is for one scale, and the scores have {first_few(scales)}.",
            f"Leave out {option('points')}.",
            option="points",
        )
    conversions = {s: convert(s, column, points, part, marks) for s, part in scales.items()}
    return Destination(book, roster, column, conversions)


def write_gradebook(
    results: Results,
    gradebook: str | Path,
    path: str | Path,
    *,
    assignment: str | None = None,
    comments: Mapping[str, str] | None = None,
    points: Points | None = None,
) -> list[LeftOut]:
    """Write the rows of `gradebook` that get a new mark, and give the students who got none.

    `assignment` names one of several columns. `comments` are plain text by essay ID.
    `points` gives each level's mark, as in `{1: 50, 2: 60}`, or is "same" for ratings in points.
    """
    if Path(path).resolve() == Path(gradebook).expanduser().resolve():
        raise AesfeatError(f"Writing to {path} would replace your own gradebook. Choose another.")
    book = read_gradebook(gradebook)
    return fill_gradebook(results, book, Path(path), assignment, comments or {}, points).left_out


def fill_gradebook(
    results: Results,
    book: GradebookFile,
    path: Path,
    assignment: str | None,
    comments: Mapping[str, str],
    points: Points | None,
    sent: Mapping[str, str] | None = None,
) -> Filled:
    """A teacher's new mark replaces an old one only if an earlier file `sent` that."""
    layout, parts = book.layout, counting(results.targets)
    destination = _destination(book, [part.corpus for part in parts], assignment, points)
    roster, column = destination.roster, destination.column
    finals = defaultdict(list)
    for part in parts:
        for essay_id, final in part.final.items():
            finals[essay_id].append(final)
    urgent = {s.id for p in parts for s in p.scores if any(f.name == WELLBEING for f in s.flags)}
    changed, left, written, filled = {}, [], {}, 0
    for row, student in layout.students.items():
        essay, cells = roster.essays.get(row, ""), list(book.table.rows[row])
        earlier = (sent or {}).get(essay, "")
        mark, reason = _decide(destination, row, finals.get(essay, []), essay in urgent, earlier)
        if reason.startswith(HELD) and (cause := parts[0].corpus.unread.get(essay)):
            reason += f" {cause}"
        if reason:
            left.append((essay, LeftOut(student, layout.names[row], reason)))
        else:
            cells[column.at] = written[essay] = mark
            filled += 1
            comment = essay not in urgent and comments.get(essay)
            if comment and layout.comment is not None and not cells[layout.comment].strip():
                cells[layout.comment] = _as_html(comment)
                if layout.comment_format is not None:
                    cells[layout.comment_format] = "HTML"
        if essay in urgent and layout.essay is not None:
            cells[layout.essay] = ""
        # A mark that the teacher typed into the file has yet to reach the platform.
        if not reason or (reason == MARKED and row in layout.undated):
            changed[row] = cells
    for essay, why in roster.strays.items():
        reason = (essay in urgent and _held(finals[essay])) or why
        left.append((essay, LeftOut(essay, parts[0].corpus.students.get(essay, ""), reason)))
    book.save(path, column, changed)
    if len(results.targets) > 1:
        targets = ", ".join(str(part.corpus.target) for part in parts)
        notice(f"The gradebook's marks are {'the mean of ' if parts[1:] else ''}{targets}.")
    if filled:
        _announce(destination, filled)
    left.sort(key=lambda pair: pair[0] not in urgent)
    return Filled(filled, [one for _, one in left], written)


def _decide(
    destination: Destination, row: int, finals: Sequence[FinalScore], is_urgent: bool, sent: str
) -> tuple[str, str]:
    """The row's new mark, or else the reason why it gets none."""
    book, _, column, conversions = destination
    cell, held = book.table.rows[row][column.at].strip(), _held(finals)
    if is_urgent and held:
        return "", held
    marks = [None if f.value is None else conversions[f.scale].mark(f.value) for f in finals]
    mark, is_teachers = "", all(final.by_person for final in finals)
    if finals and not held and None not in marks:
        worth = mean(one for one in marks if one is not None)
        is_in_points = is_teachers and abs(worth - (finals[0].value or 0)) < 1e-9
        mark = column.written(worth, exactly=is_in_points)
    if column.is_marked(cell):
        old, new = column.mark_in(cell), column.mark_in(mark)
        if not is_teachers or old is None or new is None or abs(old - new) <= ROUNDING:
            return "", MARKED
        if (ours := column.mark_in(sent)) is None or abs(old - ours) > ROUNDING:
            return "", f"{DIFFERS}: the file has {cell}, and yours gives {mark}"
    if not finals:
        return "", "no essay"
    if reason := book.layout.closed.get(row) or held:
        return "", reason
    return mark, "" if mark else f"off the scale: your rating is not on {finals[0].scale}"


def _held(finals: Sequence[FinalScore]) -> str:
    return next((f"{HELD}: {final.held}" for final in finals if final.held), "")


def write_left_out(left: Sequence[LeftOut], path: Path) -> None:
    """List them in a file, and name in notices those who need a person."""
    write_csv(path, ["\ufeffid", "name", "reason"], left)
    by_kind = defaultdict(list)
    for one in left:
        by_kind[one.kind].append(f"{one.name} ({one.id})" if one.name else one.id)
    for kind, named in by_kind.items():
        who = counted(len(named), "student") if kind == MARKED else first_few(named, 30)
        notice(f"No new mark in the gradebook ({kind}): {who}.")


def counting(by_target: Mapping[str, Part]) -> list[Part]:
    """Of several targets, the overall one gives the mark. Without one, all do."""
    overall = [target for key in OVERALL_KEYS for target in by_target if column_key(target) == key]
    return [by_target[target] for target in overall[:1] or by_target]


def _as_html(comment: str) -> str:
    """Behind its opening tag, no comment can be a formula."""
    paragraphs = (html.escape(part, quote=False) for part in comment.strip().split("\n\n"))
    return "".join(f"<p>{'<br>'.join(part.strip().splitlines())}</p>" for part in paragraphs)


def _announce(destination: Destination, filled: int) -> None:
    column, (scale, conversion) = destination.column, next(iter(destination.conversions.items()))
    worst, *_, best = (
        f"{scale.name_of(score)} gives {column.written(conversion.mark(score) or 0)}"
        for score in listed_scores(scale)
    )
    notice(f"{counted(filled, 'mark')} went into {shown(column.title)}, where {worst} and {best}.")
