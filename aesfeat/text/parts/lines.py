"""A text's lines, and the signs that a line is a student's own prose."""

import re
from itertools import pairwise

_LINE = re.compile(r"\S[^\n]*")
_LOST_BREAKS = re.compile(
    r"[.!?] {1,3}((?:Works Cited|References|Bibliography):?(?= [A-Z\"“]| www|\s*\n)|"
    r"(?:Type|Write|Paste) your (?:essay|response|answer) (?:here|below)[a-z ]{0,20}[.:])"
)
WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[.!?][\"”’)])\s+")
_OPINION = re.compile(
    r"\bI(?: \w+)? (?:think|believe|feel|agree|disagree|chose|choose|argue|remember|was|had)\b"
    r"|\bmy (?:opinion|view|mom|dad|mother|father|family|friends?|teachers?|life|school)\b",
    re.IGNORECASE,
)
GREETING = re.compile(
    r"\W*+(?:dear|dearest|hi|hello|hey|greetings|good (?:morning|afternoon|evening|day)|to whom?|"
    r"sirs?|madam)\b",
    re.IGNORECASE,
)
FAREWELL = re.compile(
    r"\W*+(?:sincerely|yours|respectfully|(?:best|kind|warm) (?:regards|wishes)|regards|thanks?)\b",
    re.IGNORECASE,
)
MINOR_WORDS = frozenset(
    WORD.findall("a an and as at but by da de del der for from in into of on or the to van with")
)
CLAUSE_WORDS = frozenset(
    WORD.findall(
        "i we you he she it they is are am was were be been has have had do does did can could "
        "will would should must might because that this there so not if says said"
    )
)
"""A sentence seldom goes far without one, and a name or a citation seldom holds one."""


def line_spans(text: str, break_at: int) -> list[tuple[int, int]]:
    """Each line that is not blank, without the space around it.

    Exports may lose line breaks, so one is assumed at `break_at` and around a part's usual words.
    """
    lost = (edge for found in _LOST_BREAKS.finditer(text) for edge in found.span(1))
    stretches = pairwise(sorted({0, break_at, *lost, len(text)}))
    found = (line for start, stop in stretches for line in _LINE.finditer(text, start, stop))
    return [(line.start(), line.start() + len(line[0].rstrip())) for line in found]


def words_in(line: str) -> list[str]:
    return WORD.findall(line)


def sentences_in(line: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(line) if any(map(str.isalpha, sentence))]


def gives_opinion(line: str) -> bool:
    return bool(_OPINION.search(line))


def is_title_case(line: str) -> bool:
    return not any(w.islower() and len(w) > 2 and w not in MINOR_WORDS for w in words_in(line))


def ends_a_sentence(line: str) -> bool:
    return line.rstrip("\"'”’) ").endswith((".", "!", "?"))
