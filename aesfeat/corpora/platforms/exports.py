"""Reads the export of a quiz or a form."""

from collections.abc import Sequence
from dataclasses import replace

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Alternative
from aesfeat.corpora.fields.columns import PROSE_WORDS, choose_id, is_prose
from aesfeat.corpora.fields.given_prompts import GivenPrompts
from aesfeat.corpora.fields.ids import NUMBERED
from aesfeat.corpora.fields.writers import ids_from_names, writer_names
from aesfeat.corpora.formats.cells import parse_mark, whole_id
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.platforms.answers import Answer, tabulate
from aesfeat.corpora.platforms.layouts import Export, Question
from aesfeat.corpora.platforms.questions import essay_questions
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, option, shown

MOST_TRUE_ZEROS = 0.25


def read_export(
    table: Table,
    export: Export,
    id_col: str | None,
    text_col: str | None,
    prompt_col: str | None,
    target: str | None,
) -> tuple[Table, GivenPrompts]:
    """The columns are those that the user named. The table's other columns stay with the essays."""
    questions = _essay_questions(table, export, text_col)
    essay_columns = [table.columns[question.column] for question in questions]
    writers = export.names if any(export.names) else writer_names(table, essay_columns)
    ids: Sequence[str] = list(map(whole_id, export.ids))
    if id_col or not any(ids):
        ids, writers = _own_ids(table, id_col, writers)
    answers, rows, ratings, out_of, repeated = [], [], [], [], []
    for attempts in _attempts(export, len(table)):
        texts = (table.rows[attempts[0]][question.column] for question in questions)
        if not "".join((ids[attempts[0]], writers[attempts[0]], *texts)).strip():
            table.decisions.append(f"Skipped {table.place(attempts[0])}: no student and no text.")
            continue
        for question in questions:
            written = (row for row in attempts if clean_essay(table.rows[row][question.column]))
            row = next(written, attempts[0])
            position, text = table.positions[row], table.rows[row][question.column]
            essay_id = ids[row].strip() or f"{table.unit} {position}"
            name, wording = _cell(export.asked, row) or question.name, _cell(question.wordings, row)
            answers.append(Answer(essay_id, writers[row], text, position, name, wording))
            answers[-1].handed_in = [
                Alternative(f"Attempt {len(attempts) - back}", table.rows[at][question.column])
                for back, at in enumerate(attempts)
            ]
            rows.append(row)
            ratings.append(_cell(question.ratings, row))
            out_of.append(question.out_of)
        if len(attempts) > 1:
            repeated.append(answers[-1])
    if named := dict.fromkeys(map(str, repeated)):
        notice(f"Of several attempts, the last with text is scored: {first_few(named, 30)}.")

    asked = table.find([target]) if target else None
    gone = {*export.spent, *(question.column for question in questions)}
    kept = {at: c for at, c in enumerate(table.columns) if at not in gone or c == asked}
    others = replace(table, columns=list(kept.values()))
    has_prompts = bool(prompt_col or others.find((*names.PROMPT_ID, *names.PROMPT_EITHER)))
    essays, given = tabulate(answers, table.name, has_prompts=has_prompts)
    is_rated = others.find(["rating"])
    if any(question.ratings for question in questions) and not is_rated:
        ratings = _without_unmarked(answers, ratings) if export.unmarked_is_zero else ratings
        essays.add_column("rating", ratings)
        essays.add_column("out_of", out_of, role="out of")
    elif not (target or is_rated) and any(column is not None for column in export.spent):
        notice(
            f"{table.name} has no mark for the essay alone.",
            f"If a column is one, use {option('target')}.",
        )
    for at, column in kept.items():
        if column and not essays.find([column]):
            essays.add_column(column, (table.rows[row][at] for row in rows))
    essays.unit, essays.sources = table.unit, table.sources
    columns = first_few(map(shown, essay_columns))
    layout = f"The layout is that of {export.kind}; essays: {columns}."
    essays.decisions = [*table.decisions, layout]
    return essays, given


def _own_ids(
    table: Table, id_col: str | None, writers: Sequence[str]
) -> tuple[Sequence[str], Sequence[str]]:
    """For a table in which the platform states none. Gives the names that go with them too."""
    if key := choose_id(table, id_col, None):
        return table.column(key), writers
    if ids := ids_from_names(table, writers):
        return ids, ids
    table.decisions.append(NUMBERED)
    return [str(row + 1) for row in range(len(table))], writers


def _cell(cells: Sequence[str], row: int) -> str:
    return cells[row] if cells else ""


def _essay_questions(table: Table, export: Export, text_col: str | None) -> list[Question]:
    if text_col:
        column = table.columns.index(table.resolve(text_col, "text_col"))
        return [next((q for q in export.questions if q.column == column), Question(column))]
    answers = [(table.columns[q.column], table.cells_at(q.column)) for q in export.questions]
    fix = f"To read one of these, name it with {option('text_col')}."
    chosen = [export.questions[at] for at in essay_questions(answers, fix)]
    # A lone question's answers may be short, unless the prose is elsewhere.
    is_lone = len(answers) == 1 and any(answers[0][1])
    if not chosen and (not is_lone or any(is_prose(table, c) for c in table.columns)):
        raise AesfeatError(
            f"{table.name} is from {export.kind}, but no answers have {PROSE_WORDS} words on "
            "average. Export it with the responses.",
            f"Or name the essays' column with {option('text_col')}.",
            option="text_col",
        )
    chosen = chosen or export.questions
    return [replace(q, name=q.name or f"Q{number}") for number, q in enumerate(chosen, 1)]


def _attempts(export: Export, count: int) -> list[list[int]]:
    """Each student's rows, the last attempt first."""
    students = grouped(
        ((_cell(export.asked, row), _cell(export.students, row).casefold() or row), row)
        for row in range(count)
    )
    order = export.order or [0] * count
    return [sorted(rows, key=lambda row: (-order[row], -row)) for rows in students.values()]


def _without_unmarked(answers: Sequence[Answer], ratings: list[str]) -> list[str]:
    """These platforms give 0 to an essay that nobody has marked yet."""
    written = [row for row, answer in enumerate(answers) if answer.text.strip()]
    zeros = {row for row in written if parse_mark(ratings[row]) == 0}
    is_unfinished = len(zeros) > max(1, MOST_TRUE_ZEROS * len(written))
    if zeros:
        done = "are read as not marked yet" if is_unfinished else "are read as true marks"
        notice(
            f"Zeros {done}, for {counted(len(zeros), 'essay')}: "
            f"{first_few(answers[row] for row in sorted(zeros))}. The platform writes 0 for both."
        )
    if not is_unfinished:
        return ratings
    unmarked = ("".join(cell.partition("/")[1:]) for cell in ratings)
    return [blank if row in zeros else ratings[row] for row, blank in enumerate(unmarked)]
