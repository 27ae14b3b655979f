"""A quiz's or a form's export: each student's last answer to each essay question is an essay."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from aesfeat.corpora import names
from aesfeat.corpora.fields.columns import PROSE_WORDS, choose_id, mean_words
from aesfeat.corpora.fields.prompt_files import GivenPrompts
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.platforms.essays import Answer, tabulate
from aesfeat.corpora.platforms.layouts import Export, Question, cells_at
from aesfeat.corpora.scale import parse_mark
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, shown

SHARE_OF_LONGEST = 0.25
LONGEST_CHOICE = 40
"""Answers of more words are written, not chosen, even if many are the same."""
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
    ids = export.ids
    if id_col or not any(ids):
        key = choose_id(table, id_col, None)
        ids = table.column(key) if key else [str(row + 1) for row in range(len(table))]
    answers, rows, ratings, out_of, repeated = [], [], [], [], []
    for attempts in _attempts(export, len(table)):
        texts = (table.rows[attempts[0]][question.column] for question in questions)
        if not "".join((ids[attempts[0]], _cell(export.names, attempts[0]), *texts)).strip():
            table.decisions.append(f"Skipped {table.place(attempts[0])}: no student and no text.")
            continue
        for question in questions:
            written = (row for row in attempts if clean_essay(table.rows[row][question.column]))
            row = next(written, attempts[0])
            position, text = table.positions[row], table.rows[row][question.column]
            essay_id = ids[row].strip() or f"{table.unit} {position}"
            student, wording = _cell(export.names, row), _cell(question.wordings, row)
            answers.append(Answer(essay_id, student, text, position, question.name, wording))
            rows.append(row)
            ratings.append(_cell(question.ratings, row))
            out_of.append(question.out_of)
        repeated += [answers[-1]] if len(attempts) > 1 else []
    if repeated:
        notice(f"Of several attempts, the last with text is scored: {first_few(repeated, 30)}.")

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
        essays.add_column("out_of", out_of)
        essays.roles["out of"] = "out_of"
    elif not (target or is_rated) and any(column is not None for column in export.spent):
        notice(f"{table.name} has no mark for the essay alone. If a column is one, use --target.")
    for at, column in kept.items():
        if column and not essays.find([column]):
            essays.add_column(column, (table.rows[row][at] for row in rows))
    essays.unit, essays.sources = table.unit, table.sources
    columns = first_few(shown(table.columns[question.column]) for question in questions)
    essays.decisions = [
        *table.decisions,
        f"The layout is that of {export.kind}; essays: {columns}.",
    ]
    return essays, given


def _cell(cells: Sequence[str], row: int) -> str:
    return cells[row] if cells else ""


def _essay_questions(table: Table, export: Export, text_col: str | None) -> list[Question]:
    """Those whose answers are long, and differ as the choices of a list do not."""
    if text_col:
        column = table.columns.index(table.resolve(text_col))
        return [next((q for q in export.questions if q.column == column), Question(column))]
    words, written = {}, []
    for question in export.questions:
        cells = list(filter(None, cells_at(table, question.column)))
        words[question.column] = length = mean_words(table, question.column)
        if length > LONGEST_CHOICE or 3 * len(set(cells)) > 2 * len(cells):
            written.append(question)
    prose = [q for q in written if words[q.column] >= PROSE_WORDS]
    prose = prose or [q for q in export.questions if words[q.column] >= PROSE_WORDS]
    # A lone question's answers may be short, unless the prose is elsewhere.
    is_lone = len(words) == 1 and any(words.values())
    if not prose and not (
        is_lone and all(mean_words(table, c) < PROSE_WORDS for c in table.columns)
    ):
        raise AesfeatError(
            f"{table.name} is from {export.kind}, but no answers have {PROSE_WORDS} words on "
            "average. Export it with the responses, or name the essays' column with --text-col."
        )
    least = SHARE_OF_LONGEST * max((words[q.column] for q in prose), default=0)
    if short := [shown(table.columns[q.column]) for q in prose if words[q.column] < least]:
        notice(f"Too short beside the essays, so not read: {first_few(short)}. See --text-col.")
    chosen = [q for q in prose if words[q.column] >= least] or export.questions
    return [replace(q, name=q.name or f"Q{number}") for number, q in enumerate(chosen, 1)]


def _attempts(export: Export, count: int) -> list[list[int]]:
    """Each student's rows, the last attempt first."""
    students: dict[str | int, list[int]] = defaultdict(list)
    for row in range(count):
        students[_cell(export.students, row).casefold() or row].append(row)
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
