"""The usual names of columns, and how names are compared."""

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import count

LONGEST_USUAL_NAME = 40
_WORD = re.compile(r"[a-z0-9]+|[^\W\x00-\u02ff]+")
_SEPARATORS = re.compile(r"[\s_\-.\ufeff\u200b]+")
_PARTING = str.maketrans(",.-_()", "      ")
_KIND = re.compile(r"\b(type|kind|genre|category|mode)\b")


def column_key(name: str) -> str:
    """What is left of a column's name without letter case, spaces, hyphens and underscores."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold())


def name_key(name: str) -> str:
    """What is left of a prompt's or a level's name without letter case and spaces."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def person_key(name: str) -> str:
    """A person's name without accents, punctuation, order or a namesake's number."""
    plain = unicodedata.normalize("NFKD", re.sub(r" \(\d\d?\)$", "", name)).casefold()
    return " ".join(sorted(re.sub(r"[\u0300-\u036f'’#]", "", plain).translate(_PARTING).split()))


def unused_name(name: str, taken: Container[str]) -> str:
    return next(own for number in count(2) if (own := f"{name} ({number})") not in taken)


def words_of(text: str) -> str:
    """What is left of a text after any encoding: no case, punctuation or accented letters."""
    return " ".join(_WORD.findall(text.lower()))


def _names(listed: str) -> tuple[str, ...]:
    return tuple(listed.split())


# Where a table has several names of one list, the earliest wins.
ID = _names(
    "essay_id id essay_id_comp text_id text_id_kaggle response_id submission_id doc_id "
    "document_id script_id answer_id file_name file essay_file essay_no essay_number"
)
WRITER_ID = _names("student_id candidate_id participant_id student candidate student_name name")
"""These serve as IDs only where they tell all essays apart."""
FIRST_NAME = ("First name", "Vorname", "Prénom", "Nombre", "Voornaam")
SURNAME: tuple[str, ...] = (
    "Last name",
    "Surname",
    "Nachname",
    "Nom de famille",
    "Nom",
    "Apellido(s)",
)
SURNAME += ("Apellidos", "Apellido", "Achternaam")
LOGIN = ("Username", "Benutzername", "Nom d'utilisateur", "Nombre de usuario", "Gebruikersnaam")
TEXT = _names(
    "essay_text full_text essay text response_text response student_response student_essay "
    "answer_text answer essays texts composition submission writing body content document"
)
PROMPT_ID = _names(
    "prompt_id essay_set prompt_name prompt_no prompt_number question_id task_id topic_id "
    "assignment_id item_id set_id prompt_title"
)
PROMPT_EITHER = _names("prompt question topic assignment essay_prompt essay_topic task")
"""These hold a prompt's name in some files and its full text in others."""
PROMPT_TEXT = _names(
    "prompt_text question_text assignment_text task_text topic_text instructions "
    "assignment prompt question essay_prompt"
)
SOURCE = _names("source_text source_text_1 source_passage passage reading_passage passage_text")
SCALE = _names("scale score_scale score_range")
MINIMUM = _names("min_score score_min minimum_score scale_min lowest_score")
MAXIMUM = _names("max_score score_max maximum_score scale_max highest_score")
STEP = _names("score_step scale_step step")

# Within one tier no name beats another, so two of them are an ambiguity.
SCORE_TIERS = (
    _names("score scores human human_score final_score resolved_score domain1_score essay_score"),
    _names(
        "holistic holistic_score holistic_essay_score overall overall_score total_score rating "
        "human_rating mark marks final_grade final_mark score_level band band_score"
    ),
    _names("grade label target level total points result cefr cefr_level proficiency"),
)
SCORE = tuple(name for tier in SCORE_TIERS for name in tier)
FIRST_RATING = _names("score1 rating1 rater1 rater1_score human1 mark1 sc1 h1 first_score")
SECOND_RATING = _names(
    "score2 rating2 rater2 rater2_score human2 mark2 sc2 h2 second_score second_rating second_rater"
)
RATER = _names("rater marker reader scorer grader assessor examiner")
"""These hold a person's name in some files and their rating in others."""
RATER_ID = (
    *(f"{name}_{ending}" for name in RATER for ending in ("id", "name", "code", "no", "number")),
    *_names("rated_by marked_by scored_by graded_by assessed_by"),
)
FOLD = _names("fold test_fold fold_id cv_fold kfold")

OVERALL_KEYS = tuple(column_key(name) for tier in SCORE_TIERS[:2] for name in tier)
"""Of several targets, the first that has one of these names gives the mark."""
TEXT_KEYS = frozenset(map(column_key, TEXT))
USUAL_KEYS = TEXT_KEYS | frozenset(
    map(column_key, (*ID, *WRITER_ID, *PROMPT_ID, *PROMPT_EITHER, *PROMPT_TEXT, *SCORE, *FOLD))
)
# These play no part, but tell a platform's header from a row with a value such as "Student".
_HEADER_KEYS = USUAL_KEYS | frozenset(
    _names("lastname surname firstname fullname emailaddress timestamp starttime response1 pupil")
)


def spaced(column: str) -> str:
    """A name such as gradeLevel or grade_level as words in lower case."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", column).lower()


def names_a_kind(column: str) -> bool:
    """Whether a column, such as type_of_essay, is named as one of labels."""
    return bool(_KIND.search(spaced(column)))


def usual_name_count(row: Sequence[str]) -> int:
    return len({column_key(cell) for cell in row if len(cell) < LONGEST_USUAL_NAME} & _HEADER_KEYS)


def listed(values: Sequence[str]) -> list[str]:
    """Names given as a list, or as one text with commas."""
    return values.split(",") if isinstance(values, str) else [str(value) for value in values]
