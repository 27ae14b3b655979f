"""A heading: the writer's name, teacher, class and date, with the title and word count."""

import re
from collections.abc import Container, Sequence

from aesfeat.text.parts.lines import (
    CLAUSE_WORDS,
    GREETING,
    MINOR_WORDS,
    ends_a_sentence,
    gives_opinion,
    is_title_case,
    words_in,
)

MOST_LINES = 16
LONGEST_LINE = 200
LONGEST_TITLE = 18
LONGEST_PLAIN_TITLE = 10
MOST_TITLES = 3
LONGEST_VALUE = 6
LONGEST_ITEM = 8
STEM = 4

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_ORDINAL = r"(?:\d\d?(?:st|nd|rd|th)|first|second|third|\w+th)"
_SUBJECT = (
    r"(?:english|eng|engl|ela|esl|ell|esol|language arts|lang|literature|lit|composition|comp|"
    r"writing|rhetoric|history|social studies|civics|government|science|biology|humanities)"
)
_LEVEL = r"(?:ap|ib|gcse|honou?rs|advanced|pre-ap|college|american|british|world|u\.?s\.?)"
_ITEMS = {
    "count": r"(?:total |final )?(?:word ?count|words|wc)\W{0,3}\d[\d,]*(?: words)?|\d[\d,]* words",
    "date": rf"(?:due:? )?(?:\w+day,? )?(?:(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})"
    rf"(?:,? ?\d{{4}})?|\d{{1,4}}[/.-]\d\d?[/.-]\d{{1,4}}|\d\d?/\d\d?|"
    rf"(?:{_MONTH}|fall|autumn|spring|summer|winter) \d{{4}})",
    "class": rf"(?:period|per|pd|p|block|hour|section|grade|year|class|room)\W{{0,2}}"
    rf"(?:\d{{1,3}}[a-z]?|(?<= )[a-h]\d?)|(?:{_ORDINAL}|[a-h]) (?:period|block|hour|grade)|"
    rf"(?:{_LEVEL} ){{0,2}}{_SUBJECT}[ -]?(?:\d{{1,4}}[a-z]?|(?<= )(?:i{{1,3}}|iv|honou?rs|class))"
    rf"|(?:{_LEVEL} ){{1,2}}{_SUBJECT}|(?-i:[A-Z]{{3,4}} ?\d{{3,4}}[A-Z]?|^\d\d?[A-Z]$)",
    "teacher": r"(?:mrs?|ms|mx|miss|dr|prof|professor|coach|instructor)\b\.? ?[^\W\d][\w'’.-]*"
    r"(?: (?-i:[A-Z][\w'’-]+))?",
    "byline": r"^(?:written |submitted )?by:? (?-i:[A-Z][\w'’.-]*(?: [A-Z][\w'’.-]*){0,3})",
    "school": r"(?:department|school|college|university|faculty) of \w+|"
    r"(?:high|middle|secondary|elementary) school$|(?:university|academy)$",
    "detail": rf"\S+@\S+\.\w+|{_SUBJECT}$|(?:final|rough|first|second) draft|^(?:page )?\d{{1,9}}$",
}
_ITEM = {kind: re.compile(rf"(?<!\w)(?:{p})(?!\w)", re.IGNORECASE) for kind, p in _ITEMS.items()}
_LABEL = re.compile(
    r"(?<!\w)(?:(?:student|full|first|last|your|teacher|course|class|due|essay)(?:['’]?s)? )?"
    r"(?:name|student|author|teacher|instructor|professor|tutor|class|course|subject|period|block|"
    r"hour|section|date|due|grade|year|school|id|number|score|word count|submitted (?:to|by)|"
    r"(title|topic|assignment|running head))(?: ?[:=#]| ?(?=__)| [-–] )",
    re.IGNORECASE,
)
_IN_NAMES = {"al", "bin", "da", "de", "del", "der", "la", "van", "von"}
_NEVER_NAMES = (CLAUSE_WORDS | MINOR_WORDS) - _IN_NAMES - {"will", "he", "an", "do", "so"}
_NO_PERSON = re.compile(r"(?i)[\d/]| - |-$|\w{3}ing\b|\b(?:sir|madam|senator|principal)\b")
_MEMO = re.compile(r"(?:to|from|re) ?[:.]", re.IGNORECASE)
_OF_SCHOOL_WORK = {"field", "class", "count", "byline"}
"""The rest may also stand at the top of a letter, where they are the student's writing."""


def heading_rows(lines: Sequence[str], taken: Container[int]) -> list[int]:
    """`taken` are the rows of other parts."""
    rows = [row for row in range(len(lines)) if row not in taken]
    signs: list[set[str]] = []
    for row, following in zip(rows[:MOST_LINES], [*rows[1:], None], strict=False):
        found = signs_of(lines[row])
        runs_on = following is not None and lines[following][0].islower()
        if not found and _is_title(lines[row], runs_on):
            found = {"title"}
        if not found or (found == {"title"} and signs.count(found) == MOST_TITLES):
            break
        signs.append(found)
    # Below its last detail a heading has one title. What follows that is a subheading, or prose.
    details = [at for at, found in enumerate(signs) if found != {"title"}]
    count = min(len(signs), max(details, default=-1) + 2)
    is_letter = any(_opens_letter(lines[row]) for row in rows[count : count + 4])
    follows_sheet = bool(rows) and rows[0] > 0
    runs_on = count < len(rows) and lines[rows[count]][0].islower()
    is_broken_sentence = runs_on and set().union(*signs) <= {"name", "title"}
    is_signed = signs[:count] == [{"name"}] and not is_letter and _is_stranger(lines, rows[0])
    if is_broken_sentence or not (
        is_signed or _is_heading(signs[:count], is_letter, follows_sheet)
    ):
        count = 0
    return rows[:count] + [row for row in rows[count:] if _is_footer(lines[row], row in rows[-3:])]


def signs_of(line: str) -> set[str]:
    """Which of a heading's items the line holds, if it holds nothing else."""
    if len(line) > LONGEST_LINE:
        return set()
    if _is_fields(line):
        return {"field"}
    if _opens_letter(line) or line.count(" ") > LONGEST_TITLE:
        return set()
    signs, rest = set(), line
    for kind, item in _ITEM.items():
        rest, count = item.subn("|", rest)
        if count:
            signs.add(kind)
    words = words_in(rest)
    if not words:
        return signs
    is_clause = not CLAUSE_WORDS.isdisjoint(map(str.lower, words))
    if is_clause and not _is_name(rest):
        return set()
    if not signs:
        return {"name"} if _is_name(rest) else set()
    if len(words) > LONGEST_ITEM:
        return set()
    if is_title_case(rest) and words[0].lower() not in MINOR_WORDS - {"the"}:
        return signs | {"name"} if _is_name(rest) else signs
    return signs if len(words) <= 3 and "class" in signs and not ends_a_sentence(line) else set()


def _opens_letter(line: str) -> bool:
    return bool(GREETING.match(line) or _MEMO.match(line) or (len(line) < 40 and line[-1] == ","))


def _is_fields(line: str) -> bool:
    """Such as `Name: Ada  Period: ___`."""
    before, *rest = _LABEL.split(line)
    return bool(rest and not words_in(before)) and all(
        len(words_in(value)) <= (LONGEST_TITLE if is_long else LONGEST_VALUE)
        and not gives_opinion(value)
        for is_long, value in zip(rest[::2], rest[1::2], strict=True)
    )


def _is_name(line: str) -> bool:
    """Two to four capitalised words, or a surname and a page's number. So are some titles."""
    words = [word for word in re.findall(r"[^\W\d_][\w'’-]*", line) if word not in _IN_NAMES]
    if not 2 <= len(words) + line[-1].isdigit() <= 4 or re.search(r"^[-–—]|[?!,:]$|\w\w\.$", line):
        return False
    return all(w[0].isupper() and (len(w) == 1 or w.lower() not in _NEVER_NAMES) for w in words)


def _is_stranger(lines: Sequence[str], row: int) -> bool:
    """A title's words come back in the essay, and the writer's name does not."""
    if _NO_PERSON.search(lines[row]):
        return False
    rest = " ".join(lines[row + 1 :]).lower()
    stems = [word[:STEM].lower() for word in words_in(lines[row]) if len(word) > 1]
    return bool(rest) and not any(re.search(rf"\b{stem}", rest) for stem in stems)


def _is_title(line: str, runs_on: bool) -> bool:
    if len(line) > LONGEST_LINE or _opens_letter(line) or line.endswith(":"):
        return False
    size = len(words_in(line))
    if not size:
        return len(line) > 2  # A rule.
    if not ends_a_sentence(line) and size <= LONGEST_PLAIN_TITLE and not runs_on:
        return is_title_case(line) or not gives_opinion(line)
    could_be_sentence = ends_a_sentence(line) and (size < 3 or line.isupper()) and line[-1] != "?"
    return size <= LONGEST_TITLE and is_title_case(line) and not could_be_sentence


def _is_heading(signs: Sequence[set[str]], is_letter: bool, follows_sheet: bool) -> bool:
    """A title alone is the student's writing, and so is a letter's date and address."""
    found = set().union(*signs)
    if found & _OF_SCHOOL_WORK:
        # A course's name alone may be the essay's subject.
        return found != {"class"} or len(signs) > 1 or follows_sheet
    if is_letter:
        return len(signs) > 2 and signs[:2] == [{"name"}, {"teacher"}]
    if found <= {"name", "title"}:
        return len(signs) > 1 and "name" in signs[0] | signs[1]
    return len(found - {"title"}) > 1 or (len(signs) > 2 and bool(found & {"date", "teacher"}))


def _is_footer(line: str, is_at_end: bool) -> bool:
    """A word count may stand anywhere. A bare name at the end is a signature."""
    if len(line) > LONGEST_LINE:
        return False
    is_count = bool(_ITEM["count"].fullmatch(line.strip("()[]*-. ")))
    return is_count or (is_at_end and _is_fields(line))
