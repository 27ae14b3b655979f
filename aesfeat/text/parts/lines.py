"""A text's lines, and the signs that a line is a student's own prose."""

import re

_LINE = re.compile(r"\S[^\n]*")
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[.!?][\"”’)])\s+")
_OPINION = re.compile(
    r"\bI(?: \w+)? (?:think|believe|feel|agree|disagree|chose|choose|argue|remember|was|had)\b"
    r"|\bmy (?:opinion|view|mom|dad|mother|father|family|friends?|teachers?|life|school)\b",
    re.IGNORECASE,
)
GREETING = re.compile(
    r"\W*+(?:dear|hi|hello|hey|greetings|good (?:morning|afternoon|evening|day)|to whom?|"
    r"sirs?|madam)\b",
    re.IGNORECASE,
)
FAREWELL = re.compile(
    r"\W*+(?:sincerely|yours|respectfully|(?:best|kind|warm) (?:regards|wishes)|regards|thanks?)\b",
    re.IGNORECASE,
)
MINOR_WORDS = frozenset(
    _WORD.findall("a an and as at but by da de del der for from in into of on or the to van with")
)
CLAUSE_WORDS = frozenset(
    _WORD.findall(
        "i we you he she it they is are am was were be been has have had do does did can could "
        "will would should must might because that this there so not if says said"
    )
)
"""A sentence seldom goes far without one, and a name or a citation seldom holds one."""


def line_spans(text: str, also_at: int = 0) -> list[tuple[int, int]]:
    """Each line that is not blank, without the space around it. `also_at` divides one in two."""
    found = [*_LINE.finditer(text, 0, also_at), *_LINE.finditer(text, also_at)]
    return [(line.start(), line.start() + len(line[0].rstrip())) for line in found]


def words_in(line: str) -> list[str]:
    return _WORD.findall(line)


def sentences_in(line: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(line) if any(map(str.isalpha, sentence))]


def gives_opinion(line: str) -> bool:
    return bool(_OPINION.search(line))


def is_title_case(line: str) -> bool:
    return not any(w.islower() and len(w) > 2 and w not in MINOR_WORDS for w in words_in(line))


def ends_a_sentence(line: str) -> bool:
    return line.rstrip("\"'”’) ").endswith((".", "!", "?"))
