"""A list of sources, with or without its heading. Prose among the entries is still the essay."""

import re
from collections.abc import Container, Sequence

from aesfeat.text.parts.lines import (
    CLAUSE_WORDS,
    FAREWELL,
    MINOR_WORDS,
    ends_a_sentence,
    gives_opinion,
    words_in,
)

# These two are in characters, and the other lengths are in words.
LONGEST_LINE = 700
LONGEST_LIST = 5000

LONGEST_ENTRY = 60
LONGEST_NOTE = 12
LONGEST_TITLE = 20
# The words in lower case that an entry may have. APA's titles are written like sentences.
PLAIN_WORDS = 3
PLAIN_WORDS_IN_LIST = 12
PLAIN_WORDS_IN_APA = 25

_HEADING = re.compile(
    r"[\W_]{0,4}(?:(?:my|list of|mla|apa) )?(?:(works? [cs]ited|works consulted|"
    r"(?:annotated )?bibliography)|references?|sources?|citations?|resources|links|"
    r"(?:web)?sites|(?:end|foot)?notes)(?: (?:list|page|cited|consulted|(?:i )?used))?"
    r"(?:[\W_]{0,4}$|\s?[:–-]\s*|(?(1) (?=www|http|\W|(?-i:[A-Z]))|(?!)))",
    re.IGNORECASE,
)
_BULLET = re.compile(r"(?:[-–•*·●]|\[\d{1,3}\]|\d{1,3}[.)])\s*")
# Exports put a space after the dots of a link.
_LINK = re.compile(
    r"(?:https?://|www\.|doi: ?)(?:\S|(?<=[.?]) (?=(?-i:[a-z])))+|"
    r"(?<![\w.-])[\w-]++(?:\.[\w-]+){0,3}?\. ?(?-i:com|org|net|edu|gov)\b(?:/\S*)?",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"[\"“][^\"“”]{3,200}[\"”]|(?<!\w)['‘][^'‘’]{3,200}['’](?!\w)")
_YEAR = r"(?:1[5-9]|20)\d\d"
_AUTHOR = re.compile(
    r"(?:[a-z]{2,3} )?[^\W\da-z][\w'’-]+(?: [A-Z][\w'’-]+)?, [^\W\da-z][^.]{0,60}\."
)
_APA = re.compile(
    rf"([^()]{{3,200}})\((?:{_YEAR}[a-z]?|n\.d\.)(?:, [\w ]{{3,15}})?\)[.,]? \W?[A-Z]"
)
_DETAIL = re.compile(
    rf"\b(?:vol|no|pp?|eds?)\. ?\w|\bet al\b|\bn\.[dp]\.|\b(?:Accessed|Retrieved|Available at)\b|"
    r"\b(?:Ibid|Press|Publishing|Publishers|Journal|ISBN)\b|\b(?:Print|Web)\.|"
    rf"[,.(] ?{_YEAR}(?:[.,;)]|$)|\d\(\d+\)"
)
_PUBLISHER = re.compile(r"(?:,| [-–|]| by) (?:[A-Z][\w.'’&-]* ?){1,4}(?<![. ])$")
"""A title may read like a sentence, but a name then closes it in place of a stop."""
_CUE = re.compile(r"[\d/]|\.[a-z]|www|\.[\"”] [A-Z]|Print\.|Web\.")
_ENTRY_WORDS = MINOR_WORDS | set(
    words_in("vol no pp ed eds et al edited translated retrieved accessed online available")
)


def source_rows(lines: Sequence[str], taken: Container[int]) -> list[int]:
    """Entries under their heading, at the end of the text, or in a block of several."""
    rows = [row for row in range(len(lines)) if row not in taken]
    found: list[int] = []
    block: list[int] = []
    is_headed = was_headed = False
    for row in [*rows, None]:
        line = "" if row is None else lines[row]
        heading = _HEADING.match(line)
        entry = line[heading.end() :] if heading else line
        is_listed = is_headed or bool(heading)
        if row is not None and (
            not entry or _is_citation(entry) or (is_listed and _could_be_entry(entry))
        ):
            block.append(row)
            is_headed = is_listed
        elif block:
            own = [lines[at] for at in block]
            if _is_list(own, is_last=row is None or was_headed, is_first=block[0] == rows[0]):
                found += block
                was_headed |= is_headed
            block, is_headed = [], False
    return found


def _is_list(block: Sequence[str], *, is_last: bool, is_first: bool) -> bool:
    heading = _HEADING.fullmatch(block[0])
    if heading and heading[1]:
        return True
    if len(block) == 1 and heading:
        return is_last
    # An essay on energy may have a section called Sources, with short points below.
    cited = sum(bool(_LINK.search(line) or _is_citation(line)) for line in block)
    return is_last or cited > 1 or (cited == 1 and not is_first and bool(_LINK.search(block[-1])))


def _is_citation(line: str) -> bool:
    """Whether it is an entry wherever it stands."""
    if len(line) > LONGEST_LINE or line.count(" ") > LONGEST_ENTRY or not _CUE.search(line):
        return False
    has_link, details = bool(_LINK.search(line)), len(_DETAIL.findall(line))
    line = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
    apa, has_author = _APA.match(line), bool(_AUTHOR.match(line))
    if not (has_link or details or apa or has_author):
        return False
    size, plain, clause = _counts(line)
    if size > LONGEST_ENTRY:
        return False
    if apa and (has_author or apa[1].endswith(". ")) and _counts(apa[1])[1:] == (0, 0):
        return plain <= PLAIN_WORDS_IN_APA and clause <= 4
    signs = has_link + has_author + bool(_QUOTED.search(line)) + min(details, 2)
    if signs >= 2:
        most_clause_words = 1 if plain else 2
        return plain <= PLAIN_WORDS * (signs - 1) and clause <= (
            most_clause_words if signs > 2 else 0
        )
    return has_link and not (plain or clause)


def _could_be_entry(line: str) -> bool:
    """Under the list's heading, a home-made entry is any line that is no sentence."""
    if len(line) > LONGEST_LIST or FAREWELL.match(line) or gives_opinion(_QUOTED.sub("", line)):
        return False
    size, plain, clause = _counts(line)
    if size <= LONGEST_TITLE and line[:1].isupper() and _PUBLISHER.search(line):
        return True
    details = len(_LINK.findall(line) + _DETAIL.findall(line))
    if details >= max(3, size / 20) and plain <= size / 2.5 and clause <= size / 30:
        return True  # Several entries whose line breaks were lost.
    if _AUTHOR.match(line) and plain <= PLAIN_WORDS and clause <= 4 - 2 * plain:
        return size <= LONGEST_ENTRY / 2
    if details or _APA.match(line):
        is_terse = plain <= PLAIN_WORDS_IN_LIST and clause <= (1 if plain > 4 else 2)
        return size <= LONGEST_ENTRY and is_terse
    if not plain or (_QUOTED.search(line) and plain <= PLAIN_WORDS and not clause):
        return size <= LONGEST_ENTRY / 2 and clause <= 2
    is_name = plain <= size / 4 or (size <= 4 and not clause)
    is_note = is_name or _BULLET.match(line) or not ends_a_sentence(line)
    return bool(is_note) and size <= LONGEST_NOTE and clause <= 1


def _counts(line: str) -> tuple[int, int, int]:
    """Its words, and outside quoted titles, those in lower case and those that make clauses."""
    line = _LINK.sub(" ", line)
    own = [word for word in words_in(_QUOTED.sub(" ", line)) if word.isalpha() and len(word) > 1]
    plain = sum(word.islower() and word not in _ENTRY_WORDS for word in own)
    return len(words_in(line)), plain, sum(word.lower() in CLAUSE_WORDS for word in own)
