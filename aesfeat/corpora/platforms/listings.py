"""Exports with a row for each answer: Blackboard's tests, Brightspace's quizzes and Open edX's."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from aesfeat.corpora import limits, names
from aesfeat.corpora.formats.cells import mark_out_of, parse_number
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.platforms.layouts import Export, Question
from aesfeat.corpora.platforms.moments import moment
from aesfeat.corpora.platforms.questions import essay_questions
from aesfeat.support.messages import shorten

_NUMBERED = re.compile(r"(.+) (\d+)")


@dataclass(frozen=True)
class Listing:
    """The names of its columns. Of several names, the first that is most filled in counts."""

    kind: str
    answer: str
    score: str
    out_of: str
    question: Sequence[str]
    """What tells questions apart, though each student may get them in another order."""
    ids: Sequence[str]
    wording: str = ""
    title: str = ""
    order: str = ""
    """The attempt's number or time."""
    spent: Sequence[str] = ()
    """Other columns that would pass for a prompt or a rating."""
    text_of: Callable[[str], str] = str
    unmarked_is_zero: bool = False


def _response_parts(cell: str) -> str:
    """Open edX writes a response as JSON, or as Python prints it."""
    for parse in (json.loads, ast.literal_eval) if len(cell) < limits.CELL_CHARACTERS else ():
        with suppress(ValueError, SyntaxError, TypeError, AttributeError, RecursionError):
            response = parse(cell)
            return "\n\n".join(part.get("text") or "" for part in response.get("parts", [response]))
    return cell


LISTINGS = (
    Listing(
        "a Blackboard test",
        *("Answer", "Manual Score", "Possible Points"),
        question=["Question", "Question ID"],
        ids=names.LOGIN,
        wording="Question",
        spent=["Auto Score"],
        text_of=lambda cell: "" if cell.strip() == "<Unanswered>" else cell,
    ),
    Listing(
        "a Brightspace quiz",
        *("Answer", "Score", "Out Of"),
        question=["Q Text", "Q #"],
        ids=["Org Defined ID", *names.LOGIN],
        wording="Q Text",
        order="Attempt #",
        spent=["Section #", "Difficulty", "Bonus?", "Answer Match"],
        unmarked_is_zero=True,
    ),
    Listing(
        "Open edX's open responses",
        *("Response", "Final Score Points Earned", "Final Score Points Possible"),
        question=["Location", "Item ID"],
        ids=["Username", "Anonymized Student ID"],
        title="Problem Name",
        order="Date/Time Response Submitted",
        spent=["Assessment Scores", "Date/Time Final Score Given"],
        text_of=_response_parts,
    ),
)


def export(table: Table, text_col: str | None) -> Export | None:
    for listing in LISTINGS:
        needed = [listing.answer], [listing.score], [listing.out_of], listing.question
        if not table.find(listing.ids):
            continue
        if not text_col and all(table.find(f"{name} 1" for name in own) for own in needed):
            _stack(table)
        is_asked_for = not text_col or table.position(text_col) == table.position(listing.answer)
        if is_asked_for and all(map(table.find, needed)):
            return _described(table, listing)
    return None


def _stack(table: Table) -> None:
    """Columns such as Answer 1 and Answer 2 become one, with a row for each question."""
    found = {at: _NUMBERED.fullmatch(column) for at, column in enumerate(table.columns)}
    shared = [at for at, match in found.items() if not match]
    numbered = grouped((match[2], (match[1], at)) for at, match in found.items() if match)
    first, parts = dict(numbered["1"]), list(map(dict, numbered.values()))
    layouts = [[*shared, *(p[name] for name in first)] for p in parts if p.keys() >= first.keys()]
    table.columns = [*(table.columns[at] for at in shared), *first]
    table.rows = [[row[at] for at in layout] for row in table.rows for layout in layouts]
    table.positions = [position for position in table.positions for _ in layouts]


def _fullest(table: Table, columns: Sequence[str]) -> list[str]:
    return max(map(table.cells_of, columns), key=lambda cells: sum(map(bool, cells)))


def _described(table: Table, listing: Listing) -> Export:
    column = table.position(listing.answer) or 0
    for row in table.rows:
        row[column] = listing.text_of(row[column])
    cells = _fullest(table, listing.question)
    keys = {cell: " ".join(clean_essay(cell).split()) for cell in set(cells)}
    asked = grouped((keys[cell], row) for row, cell in enumerate(cells))
    answers = [(key, [table.rows[row][column] for row in own]) for key, own in asked.items()]
    chosen = [answers[at][0] for at in essay_questions(answers)] or list(asked)
    table.keep_rows(kept := sorted(row for key in chosen for row in asked[key]))

    def own(name: str) -> list[str]:
        return table.cells_of(name) if name else [""] * len(table)

    questions = [keys[cells[row]] for row in kept]
    titles = dict(zip(questions, map(shorten, own(listing.title)), strict=True))
    if len(set(titles.values()) - {""}) < len(titles):
        titles = {key: f"Q{number}" for number, key in enumerate(chosen, 1)}
    ratings = list(map(mark_out_of, own(listing.score), own(listing.out_of)))
    ids = _fullest(table, listing.ids)
    spent = listing.score, listing.out_of, listing.order, *listing.question, *listing.spent
    return Export(
        listing.kind,
        [Question(column, own(listing.wording), ratings=ratings)],
        ids,
        students=ids,
        order=[parse_number(cell) or moment(cell) or 0 for cell in own(listing.order)],
        spent=[table.position(name) for name in spent if name],
        unmarked_is_zero=listing.unmarked_is_zero,
        asked=[titles[key] for key in questions],
    )
