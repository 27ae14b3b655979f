"""Google Forms and Microsoft Forms, where each question heads its own column."""

import re
from functools import partial

from aesfeat.corpora import names
from aesfeat.corpora.fields.columns import is_prose
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.platforms.layouts import Export, Question

_form = partial(Export, unmarked_is_zero=True)
_TIMESTAMP = ("Timestamp", "Zeitstempel", "Horodateur", "Marca temporal", "Carimbo de data/hora")
_WHOLE_QUIZ = ("Total points", "Quiz feedback", "Grade posted time")
_BESIDE_ANSWER = ("Points - ", "Feedback - ")
_ADDRESS, _OUT_OF = re.compile(r"[^\s@]+@[^\s@]+"), re.compile(r"[\d.,]+ / [\d.,]+")
_ABOUT_THE_WRITER = re.compile(
    r"(\S+ ){0,5}(\w*name|e-?mail|address|id|number|class|period|section|group|teacher)\W*",
    re.IGNORECASE,
)


def export(table: Table) -> Export | None:
    return _microsoft(table) or _google(table)


def _microsoft(table: Table) -> Export | None:
    is_timed = table.find(["Start time"]) and table.find(["Completion time"])
    if not is_timed or (table.find(names.TEXT) and not table.find(["Email", "Total points"])):
        return None
    spent = [table.position(name) for name in _WHOLE_QUIZ]
    spent += [at for at, column in enumerate(table.columns) if column.startswith(_BESIDE_ANSWER)]
    questions = _questions(table, spent, "Points - {}")
    emails = [cell if "@" in cell else "" for cell in table.cells_of("Email")]
    return _form("Microsoft Forms", questions, table.cells_of("ID"), students=emails, spent=spent)


def _google(table: Table) -> Export | None:
    spent = [at for at, c in enumerate(table.columns) if c.endswith((" [Score]", " [Feedback]"))]
    if (stamp := table.position(*_TIMESTAMP)) is None:
        return None
    # Google puts these next. Their cells show them in any language.
    address, out_of = (None if stamp else _leading(table, form) for form in (_ADDRESS, _OUT_OF))
    # Any table may have a timestamp, and one with the usual names needs no help.
    is_usual = table.find((*names.ID, *names.PROMPT_ID, *names.PROMPT_TEXT))
    if (is_usual or (table.find(names.TEXT) and not address)) and not (spent or out_of):
        return None
    total = out_of or table.position("Total score", "Score")
    email = table.position("Email Address", "Username", "Email") or address
    questions = _questions(table, [stamp, total, email, *spent], "{} [Score]")
    asked = [question for question in questions if not _is_a_detail(table, question.column)]
    if len(asked) == 1 and total is not None and not spent:
        questions = [Question(asked[0].column, asked[0].wordings, "", table.cells_at(total))]
    emails = table.cells_at(email)
    return _form("Google Forms", questions, emails, students=emails, spent=[*spent, total])


def _leading(table: Table, form: re.Pattern[str]) -> int | None:
    for column in range(1, min(3, len(table.columns))):
        cells = list(filter(None, table.cells_at(column)))
        if cells and all(map(form.fullmatch, cells)):
            return column
    return None


def _is_a_detail(table: Table, column: int) -> bool:
    """Such as the writer's name, which earns no points."""
    is_named_so = _ABOUT_THE_WRITER.fullmatch(table.columns[column]) or not table.columns[column]
    return bool(is_named_so) and not is_prose(table, column)


def _questions(table: Table, spent: list[int | None], points: str) -> list[Question]:
    questions = []
    for column, header in enumerate(table.columns):
        if column not in spent:
            marked = table.position(points.format(header))
            ratings = () if marked is None else table.cells_at(marked)
            questions.append(Question(column, [header] * len(table), "", ratings))
    return questions
