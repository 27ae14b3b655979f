"""A platform's submissions, or its export of a quiz, become a table that reads like any other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from aesfeat.corpora import names
from aesfeat.corpora.corpus import LONE_PROMPT, Prompt
from aesfeat.corpora.fields.columns import PROSE_WORDS, choose_id, is_prose, mean_words
from aesfeat.corpora.fields.given_prompts import GivenPrompts
from aesfeat.corpora.formats.cells import parse_mark
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES, REFUSED_SUFFIXES, read_essays
from aesfeat.corpora.formats.files import shared_depth
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.names import TEXT_KEYS, column_key
from aesfeat.corpora.platforms.layouts import Export, Question, Submission
from aesfeat.support.messages import AesfeatError, counted, first_few, notice, option, shown

LONGEST_NOTE, SHARE_OF_NOTE = 12, 0.25
"""Beside an unreadable file, fewer words or less of a usual essay only say "see the attachment"."""

SHARE_OF_LONGEST = 0.25
LONGEST_CHOICE = 40
"""Answers of more words are written, not chosen, even if many are the same."""
MOST_TRUE_ZEROS = 0.25


@dataclass
class Answer:
    """What one student wrote for one question."""

    id: str
    student: str
    text: str
    position: int | str
    question: str = ""
    wording: str = ""
    cause: str = ""
    """Why what was handed in gave no text."""
    every_text: Sequence[str] = ()
    """Of all the student's files or attempts, of which `text` is one."""

    @property
    def unscored(self) -> str:
        return "\n\n".join(clean_essay(t) for t in self.every_text if t != self.text).strip()

    def __str__(self) -> str:
        return f"{self.student} ({self.id})" if self.student.strip() else self.id


def _tabulate(
    answers: Sequence[Answer], name: str, *, has_prompts: bool = False
) -> tuple[Table, GivenPrompts]:
    """`has_prompts` says that another column will name the prompts of a lone question."""
    cleaned = {wording: clean_essay(wording) for wording in {a.wording for a in answers}}
    # A question that only says "Essay" sets no task.
    cleaned |= {wording: "" for wording in cleaned if column_key(wording) in TEXT_KEYS}
    wordings = grouped((answer.question, cleaned[answer.wording]) for answer in answers)
    ids = [f"{a.question}/{a.id}" if len(wordings) > 1 else a.id for a in answers]
    rows = [[essay_id, answer.text] for essay_id, answer in zip(ids, answers, strict=True)]
    table = Table(name, ["id", "essay"], rows, [answer.position for answer in answers])
    table.roles |= {"ID": "id", "essay": "essay"}
    table.add_column("cause", (answer.cause for answer in answers), role="cause")
    table.add_column("unscored text", (answer.unscored for answer in answers), role="unscored")
    students = (answer.student.strip() for answer in answers)
    table.students = {i: student for i, student in zip(ids, students, strict=True) if student}
    # A question that is drawn at random is another prompt for each of its wordings.
    drawn = {question for question, found in wordings.items() if len(set(found) - {""}) > 1}
    given = GivenPrompts(name=name)
    if len(wordings) > 1 or drawn:
        prompts = [(a.question in drawn and cleaned[a.wording]) or a.question for a in answers]
        table.add_column("prompt_id", prompts, role="prompt")
    if len(wordings) > 1:
        notice(
            f"{name} has several questions or folders. Each is a prompt: "
            f"{first_few(wordings, 10)}. IDs are such as {ids[0]}.",
            f"{option('only_prompts')} keeps some.",
        )
    if any(cleaned.values()) and (has_prompts or "prompt" in table.roles):
        table.add_column("prompt_text", (cleaned[answer.wording] for answer in answers))
    elif any(cleaned.values()):
        given.prompts.append(Prompt(LONE_PROMPT, max(cleaned.values(), key=len)))
    if silent := [str(a) for a in answers if not (a.cause or clean_essay(a.text))]:
        notice(f"Not scored, since they gave no text: {first_few(dict.fromkeys(silent), 30)}.")
    return table, given


def read_submissions(
    submissions: Sequence[Submission], name: str, encoding: str | None, unread: list[str]
) -> tuple[Table, GivenPrompts]:
    """The longest text that a student handed in is the essay. The other files go to `unread`."""
    shared = shared_depth(submission.folders for submission in submissions)
    questions = ("/".join(filter(None, (*s.folders[shared:], s.question))) for s in submissions)
    handed_in = grouped(((q, s.id), s) for q, s in zip(questions, submissions, strict=True))
    refused = {one.member: cause for one in submissions if (cause := _refusal(one))}
    members = (one.member for one in submissions if one.member not in refused)
    read, unreadable = read_essays(members, encoding)
    refused |= unreadable
    lengths = (max(len(read.get(s.member, "").split()) for s in own) for own in handed_in.values())
    longest_note = max(LONGEST_NOTE, SHARE_OF_NOTE * median(lengths))
    answers, several = [], []
    for (question, student), own in handed_in.items():
        causes = [refused[one.member] for one in own if one.member in refused]
        texts = {s.member: read[s.member] for s in own if read.get(s.member) and not s.is_wording}
        wording = next((read.get(one.member, "") for one in own if one.is_wording), "")
        best = max(texts, key=lambda member: len(texts[member].split()), default=own[0].member)
        answer = Answer(student, own[0].student, texts.get(best, ""), best.name, question, wording)
        answer.every_text = list(texts.values())
        if causes and len(answer.text.split()) < longest_note:
            answer.text, answer.cause = "", " ".join(causes)
            notice(f"Not scored: {answer}. {answer.cause}")
        elif len(texts) + len(causes) > 1:
            several.append(f"{best.path.name} of {answer}")
            unread += [f"{member.path} (not the longest)" for member in texts if member != best]
            unread += [cause.rstrip(".") for cause in causes]
        answers.append(answer)
    if all(answer.cause for answer in answers):
        raise AesfeatError(f"No essay in {name} can be read. {answers[0].cause}")
    if several:
        notice(f"Of a student's several files, the longest is scored: {first_few(several, 30)}.")
    table, given = _tabulate(answers, name)
    table.decisions.append(f"Read {counted(len(answers), 'submission')} in {name}.")
    return table, given


def _refusal(submission: Submission) -> str:
    member = submission.member
    if member.path.suffix.lower() not in (*DOCUMENT_SUFFIXES, *REFUSED_SUFFIXES, ".md", ""):
        return f"{member.name} is not a document. Ask for the essay as .docx or PDF."
    return submission.refusal and f"{member.name} {submission.refusal}"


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
            answers[-1].every_text = [table.rows[at][question.column] for at in attempts]
            rows.append(row)
            ratings.append(_cell(question.ratings, row))
            out_of.append(question.out_of)
        if len(attempts) > 1:
            repeated.append(answers[-1])
    if repeated:
        notice(f"Of several attempts, the last with text is scored: {first_few(repeated, 30)}.")

    asked = table.find([target]) if target else None
    gone = {*export.spent, *(question.column for question in questions)}
    kept = {at: c for at, c in enumerate(table.columns) if at not in gone or c == asked}
    others = replace(table, columns=list(kept.values()))
    has_prompts = bool(prompt_col or others.find((*names.PROMPT_ID, *names.PROMPT_EITHER)))
    essays, given = _tabulate(answers, table.name, has_prompts=has_prompts)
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
    columns = first_few(shown(table.columns[question.column]) for question in questions)
    layout = f"The layout is that of {export.kind}; essays: {columns}."
    essays.decisions = [*table.decisions, layout]
    return essays, given


def _cell(cells: Sequence[str], row: int) -> str:
    return cells[row] if cells else ""


def _essay_questions(table: Table, export: Export, text_col: str | None) -> list[Question]:
    """Those whose answers are long, and differ as the choices of a list do not."""
    if text_col:
        column = table.columns.index(table.resolve(text_col, "text_col"))
        return [next((q for q in export.questions if q.column == column), Question(column))]
    words, written = {}, []
    for question in export.questions:
        cells = list(filter(None, table.cells_at(question.column)))
        words[question.column] = length = mean_words(table, question.column)
        if length > LONGEST_CHOICE or 3 * len(set(cells)) > 2 * len(cells):
            written.append(question)
    prose = [q for q in written if words[q.column] >= PROSE_WORDS]
    prose = prose or [q for q in export.questions if words[q.column] >= PROSE_WORDS]
    # A lone question's answers may be short, unless the prose is elsewhere.
    is_lone = len(words) == 1 and any(words.values())
    if not prose and (not is_lone or any(is_prose(table, c) for c in table.columns)):
        raise AesfeatError(
            f"{table.name} is from {export.kind}, but no answers have {PROSE_WORDS} words on "
            "average. Export it with the responses.",
            f"Or name the essays' column with {option('text_col')}.",
            option="text_col",
        )
    least = SHARE_OF_LONGEST * max((words[q.column] for q in prose), default=0)
    if short := [shown(table.columns[q.column]) for q in prose if words[q.column] < least]:
        notice(
            f"Too short beside the essays, so not read: {first_few(short)}.",
            f"To read one of these, name it with {option('text_col')}.",
        )
    chosen = [q for q in prose if words[q.column] >= least] or export.questions
    return [replace(q, name=q.name or f"Q{number}") for number, q in enumerate(chosen, 1)]


def _attempts(export: Export, count: int) -> list[list[int]]:
    """Each student's rows, the last attempt first."""
    students = grouped((_cell(export.students, row).casefold() or row, row) for row in range(count))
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
