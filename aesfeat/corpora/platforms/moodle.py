"""Moodle: an assignment's submissions and grading worksheet, and a quiz's responses."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from statistics import mode

from aesfeat.corpora.formats.cells import unguarded
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.names import FIRST_NAME, ID, SURNAME, name_key
from aesfeat.corpora.platforms.layouts import Download, Export, Gradebook, Question, Submission
from aesfeat.corpora.platforms.moments import moment
from aesfeat.support.messages import first_few, notice

WORKSHEET = "a Moodle worksheet"
_SUBMITTED = r"(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:[_/]|$)"
_ATTEMPT = r"(?P<name>[^/]+?)_(?P<id>\d+)_\d{8}_\d{6}"
_ASKED = r"Q(?:uestion)?_(?P<question>\d+)_-_[^/]*?"
_PART = r"[/_](?:(?P<part>response|questiontext)\.\w+|attachments/.+)$"
_QUIZ_FILES = [f"{_ATTEMPT}/{_ASKED}{_PART}", f"{_ASKED}/{_ATTEMPT}{_PART}"]

# Headers are in the teacher's language: English, German, French or Spanish.
_RESPONSE = re.compile(r"(?:response|antwort|réponse|respuesta) (\d+)", re.IGNORECASE)
_QUESTION = ("Question", "Frage", "Pregunta")
_POINTS = re.compile(r"(?:\w\. ?(\d+) ?|[^\W\d]+ ?)/ ?(\d+(?:[.,]\d+)?)")
_EMAIL = ("Email address", "E-Mail-Adresse", "Adresse de courriel", "Dirección de correo")
_IDENTIFIER = ("Identifier", "Identifiant", "Identificador", "ID")
_FULL_NAME = ("Full name", "Vollständiger Name", "Nom complet", "Nombre completo")
_GRADE = ("Grade", "Bewertung", "Note", "Calificación")
_MAXIMUM = ("Maximum Grade", "Bestwertung", "Note maximale", "Calificación máxima")
_SCALE = ("Scale", "Skala", "Barème", "Escala")
_TEXT = ("Online text", "Texteingabe online", "Texte en ligne", "Texto en línea")
_CHANGEABLE = (
    *("Grade can be changed", "Bewertung kann geändert werden"),
    *("La note peut être modifiée", "La calificación puede ser cambiada"),
)
_COMMENTS = (
    *("Feedback comments", "Feedback als Kommentar"),
    *("Feedback par commentaires", "Comentarios de retroalimentación"),
)
_GROUP = ("Group", "Gruppe", "Groupe", "Grupo")
_STATUS = ("Status", "Statut", "Estado", "Estatus")
_GRADED_AT = (
    *("Last modified (grade)", "Zuletzt geändert (Bewertung)"),
    *("Dernière modification (note)", "Última modificación (calificación)"),
)
# A reopened attempt is a draft too, until it is handed in again.
_DRAFT = re.compile(
    r"draft|entwurf|brouillon|borrador|reopened|erneut geöffnet|r(é)?ouvert|re-?abierto",
    re.IGNORECASE,
)
_BETWEEN_LEVELS = re.compile(r"\s{2,}|[\r\n]")
_PARTICIPANT = re.compile(r"(\D+)(\d+)")
_ATTACHMENTS = re.compile(r"\s*^Attachments: .*\d\s*(?:bytes|[KM]B)\)\s*\Z", re.MULTILINE)

LONGEST_NAME = 200
ALIKE = 0.8
"""Two spellings of a name share so much of their letters, though an archive has garbled some."""
_ANONYMOUS = {"participant", "participante", "teilnehmerin"}
_GROUP_WORDS = {"group", "team", "gruppe", "groupe", "equipe", "grupo", "equipo"}


def _with_questions(found: list[Submission]) -> list[Submission]:
    found = [_of_a_quiz(one) if one.question else one for one in found]
    attempts = Counter(name for name, _ in {(s.student, s.id) for s in found if s.question})
    if repeated := sorted(name for name, count in attempts.items() if count > 1):
        notice(
            "This download numbers attempts, not students, so every attempt is scored. "
            f"Several bear the name {first_few(repeated, 30)}."
        )
    if any(s.is_wording and s.member.path.suffix == ".pdf" for s in found):
        notice("Moodle heads each PDF with the student's name. To leave it out, download as TXT.")
    return found


def _of_a_quiz(one: Submission) -> Submission:
    return replace(one, question=f"Q{one.question}", is_wording=one.parts["part"] == "questiontext")


DOWNLOAD = Download("Moodle", [_SUBMITTED, *_QUIZ_FILES], _with_questions)


def export(table: Table) -> Export | None:
    if (book := gradebook(table)) is None:
        return _quiz(table)
    if (text := table.position(*_TEXT)) is None:
        return None
    written = enumerate(table.cells_at(text))
    if _keep(table, [row in book.students or bool(cell) for row, cell in written]):
        return export(table)
    grade, out_of = next(iter(book.out_of.items()), (None, ""))
    question = Question(text, ratings=table.cells_at(grade), out_of=out_of)
    ids = [book.students.get(row, "") for row in range(len(table))]
    spent = range(text if grade is None else grade, max(text, book.comment or 0) + 1)
    spent_too = table.position(*_GRADED_AT)
    return Export(WORKSHEET, [question], ids, book.names, spent=[*spent, spent_too])


def _keep(table: Table, is_kept: list[bool]) -> bool:
    """True if any row had to go."""
    for row in (row for row, kept in enumerate(is_kept) if not kept):
        table.decisions.append(f"Skipped {table.place(row)}: no student and no text.")
    table.keep_rows([row for row, kept in enumerate(is_kept) if kept])
    return not all(is_kept)


def _quiz(table: Table) -> Export | None:
    headers = list(enumerate(table.columns))
    numbers = {at: found[1] for at, header in headers if (found := _RESPONSE.fullmatch(header))}
    # By question, and under "" the whole quiz's.
    points = {m[1] or "": (at, m[2]) for at, header in headers if (m := _POINTS.fullmatch(header))}
    if not numbers or not (points or (table.find(SURNAME) and table.find(FIRST_NAME))):
        return None
    # Rows of averages have no first name, and lack even the dash that stands for no response.
    if (first_name := table.position(*FIRST_NAME)) is not None:
        columns = map(table.cells_at, (first_name, *numbers))
        _keep(table, list(map(any, zip(*columns, strict=True))))
    questions, spent = [], [at for at, _ in points.values()]
    for column, number in numbers.items():
        for row in table.rows:
            row[column] = "" if row[column].strip() == "-" else _ATTACHMENTS.sub("", row[column])
        asked = table.cells_of(*(f"{word} {number}" for word in _QUESTION))
        own = points.get(number) or (points.get("") if len(numbers) == 1 else None)
        marks = (table.cells_at(own[0]), own[1]) if own else ((), "")
        wordings = ["" if cell == "-" else cell for cell in asked]
        questions.append(Question(column, wordings, f"Q{number}", *marks))
    names = zip(table.cells_of(*FIRST_NAME), table.cells_of(*SURNAME), strict=True)
    keys = [table.cells_of(*name) for name in (ID, ["ID number"], _EMAIL, ["Username"])]
    ids = max(keys, key=lambda cells: sum(map(bool, cells)))
    order = list(map(_time, table.cells_of("Completed")))
    return Export("a Moodle quiz", questions, ids, list(map(" ".join, names)), ids, order, spent)


def _time(cell: str) -> float:
    """An attempt that is still in progress has none, so it comes before those that are finished."""
    return moment(cell) or float(cell not in ("", "-"))


def gradebook(table: Table) -> Gradebook | None:
    if not (table.find(_IDENTIFIER) and table.find((*_MAXIMUM, *_CHANGEABLE, *_TEXT))):
        return None
    cells = map(_PARTICIPANT.fullmatch, table.cells_of(*_IDENTIFIER))
    numbered = {row: (name_key(found[1]), found[2]) for row, found in enumerate(cells) if found}
    if not numbered or 2 * len(numbered) < len(table):
        return None
    # A teacher's own row, such as "Class 8", names no participant.
    usual = mode(word for word, _ in numbered.values())
    students = {row: number for row, (word, number) in numbered.items() if word == usual}
    # A scale in words has a line for each level, or several spaces between them.
    stated = unguarded(table.cells_of(*_MAXIMUM, *_SCALE)[min(students)])
    levels, grade = _BETWEEN_LEVELS.split(stated), table.position(*_GRADE)
    dates = enumerate(table.cells_of(*_GRADED_AT))
    return Gradebook(
        students,
        table.cells_of(*_FULL_NAME),
        {} if grade is None else {grade: "<".join(levels)},
        [table.position(*names) for names in (_EMAIL, ["ID number"], ["Username"], _FULL_NAME)],
        table.position(*_COMMENTS),
        _closed(table),
        levels=levels if len(levels) > 1 else (),
        groups=table.cells_of(*_GROUP),
        essay=table.position(*_TEXT),
        undated={row for row, date in dates if not any(map(str.isdigit, date))},
    )


def _closed(table: Table) -> dict[int, str]:
    statuses = enumerate(table.cells_of(*_STATUS))
    changeable = enumerate(table.cells_of(*_CHANGEABLE))
    drafts = {row: "a draft that was not submitted" for row, s in statuses if _DRAFT.match(s)}
    locked = {row: "the grade is locked" for row, cell in changeable if cell[:1] in ("n", "N")}
    return drafts | locked


def rows_despite_number(book: Gradebook, names: Mapping[str, str]) -> dict[str, list[int]]:
    """For essays that are not their number's: the rows of the group's members, if they are known.

    Moodle numbers a group's folder as it does a student's, so only the name tells them apart.
    `names` are the folders', by essay ID.
    """
    if book.groups is None:
        return {}
    members, numbered = _members(book), {number: row for row, number in book.students.items()}
    found = {}
    for essay_id, name in names.items():
        number = essay_id.rpartition("/")[2]
        row = numbered.get(number)
        # The folder Team_3 may also be that of the group Team 3.
        if group := members.get(_letters(name)) or members.get(_letters(name + number)):
            found[essay_id] = group
        elif row is not None and not _is_one_person(name, book.names[row], bool(members)):
            found[essay_id] = []
    return found


def _members(book: Gradebook) -> dict[str, list[int]]:
    """Each group's rows. Two groups whose folders would bear one name have none."""
    rows = grouped((book.groups[row], row) for row in book.students) if book.groups else {}
    alike = grouped((_letters(group), own) for group, own in rows.items())
    return {letters: own[0] for letters, own in alike.items() if letters and len(own) == 1}


def _letters(name: str) -> str:
    """A folder's name lacks the accents and punctuation that a file system might refuse."""
    plain = unicodedata.normalize("NFKD", name[:LONGEST_NAME]).casefold()
    return "".join(filter(str.isalnum, plain))


def _is_one_person(folder: str, listed: str, has_groups: bool) -> bool:
    """Either name may be the fuller, and anonymous marking hides either."""
    own, theirs = (
        {word for word in map(_letters, re.split(r"[\s,\d-]+", name[:LONGEST_NAME])) if word}
        for name in (folder, listed)
    )
    if not theirs or theirs <= _ANONYMOUS:
        return bool(own & _ANONYMOUS) if has_groups else own.isdisjoint(_GROUP_WORDS)
    if own and (own <= theirs or theirs <= own or own <= {*_ANONYMOUS, "student"}):
        return True
    return SequenceMatcher(None, "".join(sorted(own)), "".join(sorted(theirs))).ratio() >= ALIKE
