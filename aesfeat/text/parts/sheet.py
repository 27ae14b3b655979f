"""The teacher's sheet: directions, rubric and blanks, known by their wording or by the prompt."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

from aesfeat.corpora.corpus import Prompt
from aesfeat.support.context import current
from aesfeat.text.parts import directions
from aesfeat.text.parts.heading import signs_of
from aesfeat.text.parts.lines import GREETING, WORD, gives_opinion, words_in
from aesfeat.text.repeats import runs

RUN = 3
NEARLY_ALL = 0.8
PARTLY = 0.4
SHORTEST_SHEET = 15
"""A shorter prompt is a title or a question, which honest essays restate whole."""
LONGEST_FILLING = 6
LONGEST_WITH_BLANKS = 40
_BLANK_LABEL = re.compile(r"(?<![^\W_])((?:[^\W_]{1,20} ){0,3}[^\W_]{1,20}:) ?_{3}")
_ENDING = re.compile(r"[.!?:]\S{0,2}\s")

Words = tuple[str, ...]

SHORTEST_ESSAY = 20
_ANSWERED = re.compile(r"[\w '’]{2,30}:.{0,250}")
"""A blank for planning, such as `My thesis:`, with what the student wrote in it."""
_SECTION = re.compile("introduction|conclusion|body", re.IGNORECASE)


@dataclass(frozen=True)
class Handout:
    """What the students were given, by whose wording a line is known to be the teacher's."""

    wordings: tuple[Words, ...]
    """The prompt, in each wording that is known."""
    lines: frozenset[Words]
    runs: frozenset[Words]
    passage_runs: frozenset[Words]
    labels: tuple[str, ...]
    """What stands before its blanks."""
    has_blanks: bool

    @staticmethod
    def of(prompt: Prompt) -> "Handout":
        # A handout may have been found in the essays, so it goes with the run.
        remembering = current().remembered("handouts", lambda: lru_cache(64)(_handout))
        return remembering((prompt.text, prompt.handout), prompt.source)

    def has(self, line: str) -> bool:
        return _is_among(line, self.runs)

    def has_line(self, line: str) -> bool:
        return _folded(line) in self.lines

    def has_in_passage(self, line: str) -> bool:
        return _is_among(line, self.passage_runs)

    def has_filled(self, line: str) -> bool:
        """Whether the line is its labelled blanks, with a few words written in each."""
        if not line.startswith(self.labels):
            return False
        values = re.split("|".join(map(re.escape, self.labels)), line)
        return all(len(words_in(value)) <= LONGEST_FILLING for value in values)

    def has_partly(self, line: str) -> bool:
        """Whether the line may be one of its sentences with a blank filled in."""
        found = [run in self.runs for run in _runs_in(line)] if self.has_blanks else []
        return 0 < len(found) <= LONGEST_WITH_BLANKS and sum(found) >= PARTLY * len(found)

    def end_in(self, text: str) -> int:
        """Where it ends in a text that begins with all of it, as line breaks may have been lost."""
        for wording in self.wordings:
            if len(wording) < SHORTEST_SHEET or _folded(text[:100])[:RUN] != wording[:RUN]:
                continue
            found = list(islice(WORD.finditer(text), len(wording)))
            ending = _ENDING.match(text, found[-1].end())
            if ending and tuple(word[0].lower() for word in found) == wording:
                return ending.end()
        return 0


def _folded(text: str) -> Words:
    return tuple(map(str.lower, words_in(text)))


def _runs_in(text: str) -> list[Words]:
    return runs(_folded(text), RUN)


def _handout(texts: Sequence[str], passage: str) -> Handout:
    wordings, whole = tuple(map(_folded, texts)), "\n".join(texts)
    return Handout(
        wordings,
        frozenset(map(_folded, whole.splitlines())) - {()},
        frozenset(run for words in wordings for run in runs(words, RUN)),
        frozenset(_runs_in(passage)),
        tuple(dict.fromkeys(_BLANK_LABEL.findall(whole))),
        "___" in whole,
    )


def _is_among(line: str, known: frozenset[Words]) -> bool:
    """A word or two may differ, but a sentence that the student added may not."""
    if not known or any(known.isdisjoint(_runs_in(end)) for end in (line[:50], line[-50:])):
        return False
    found = [run in known for run in _runs_in(line)]
    return sum(found) >= NEARLY_ALL * len(found) and any(found[-RUN:]) and any(found[:RUN])


class Sign(Enum):
    MARKER = auto()
    """Says where to write."""
    SURE = auto()
    GIVEN = auto()
    """The prompt's wording, which a student may also have quoted."""
    LIKELY = auto()
    """The sheet's if it stands beside a sure line."""
    NEUTRAL = auto()
    """The sheet's only if more of the sheet follows: a title, or a heading's item."""
    PROSE = auto()


_SURE = (Sign.MARKER, Sign.SURE)


def sheet_rows(lines: Sequence[str], handout: Handout) -> list[int]:
    if not any(map(directions.may_be_sheet, lines)) and not any(map(handout.has, lines)):
        return []
    # The prompt and nothing else is a copy handed in as an essay, and is flagged as one.
    if all(map(handout.has, lines)) and not handout.has_blanks:
        return []
    signs = list(_signs(lines, handout))
    top = _top(lines, signs, handout)
    bottom = _bottom(lines, signs, handout, top)
    between = _between(lines, signs, handout, range(top, bottom))
    return [*range(top), *between, *range(bottom, len(lines))]


def _signs(lines: Sequence[str], handout: Handout) -> Iterator[Sign]:
    seen: set[Words] = set()
    section, is_announced = None, False
    for line in lines:
        own = _runs_in(line)
        section = directions.section_of(line) or section
        sign = _sign(line, handout, section, is_announced)
        # Said again, the prompt's wording is the question restated, or padding.
        is_repeat = sign in (Sign.SURE, Sign.GIVEN) and bool(own) and seen.issuperset(own)
        if is_repeat and (len(own) > SHORTEST_SHEET or not handout.has_line(line)):
            sign = Sign.PROSE
        yield sign
        section = None if sign in (Sign.PROSE, Sign.MARKER) else section
        is_announced = directions.is_label(line)
        seen.update(own)


def _sign(line: str, handout: Handout, section: str | None, is_announced: bool) -> Sign:
    if directions.is_marker(line):
        return Sign.MARKER
    if handout.has(line) or handout.has_line(line) or handout.has_filled(line):
        return Sign.SURE if directions.instructs(line) else Sign.GIVEN
    if directions.is_sure(line):
        return Sign.SURE
    if GREETING.match(line):
        return Sign.PROSE
    if signs_of(line) and not directions.is_blank(line):
        return Sign.NEUTRAL
    if directions.is_blank(line) or directions.is_likely(line, section, is_announced):
        return Sign.SURE if is_announced and section != "note" else Sign.LIKELY
    if handout.has_in_passage(line):
        return Sign.LIKELY
    return Sign.NEUTRAL if directions.is_caption(line) or handout.has_partly(line) else Sign.PROSE


def _top(lines: Sequence[str], signs: Sequence[Sign], handout: Handout) -> int:
    """How many lines at the top are the sheet's."""
    reach = next((row for row, sign in enumerate(signs) if sign is Sign.PROSE), len(signs))
    if Sign.MARKER in signs:
        marker = signs.index(Sign.MARKER)
        if marker < reach or _is_all_sheet(lines, signs, marker):
            later = range(marker + 1, len(lines))
            ends = (r for r in later if signs[r] not in _SURE and words_in(lines[r]))
            return next(ends, len(lines))
    if not _is_sheet(lines[:reach], signs[:reach], handout):
        return 0
    rows = [row for row in range(reach) if signs[row] is not Sign.NEUTRAL]
    # Below a sheet that is not the prompt, a sentence from the prompt is the question restated.
    *earlier, last = rows
    if signs[last] is Sign.GIVEN and earlier and not any(handout.has(lines[r]) for r in earlier):
        rows = rows if handout.has_line(lines[last]) else earlier
    return rows[-1] + 1


def _is_all_sheet(lines: Sequence[str], signs: Sequence[Sign], marker: int) -> bool:
    """Whether prose above the line that says where to write is the teacher's, such as a reading."""
    prose = [row for row, sign in enumerate(signs) if sign is Sign.PROSE]
    above = [lines[row] for row in prose if row < marker]
    below = _size(lines[row] for row in prose if row > marker)
    if Sign.SURE not in signs[:marker] or below < SHORTEST_ESSAY or _SECTION.search(lines[marker]):
        return False
    if any(gives_opinion(line) and not _ANSWERED.fullmatch(line) for line in above):
        return False
    is_framed = Sign.SURE in signs[prose[len(above) - 1] : marker]
    return is_framed or _size(above) <= 2 * below


def _bottom(lines: Sequence[str], signs: Sequence[Sign], handout: Handout, top: int) -> int:
    """The row at which a sheet below the essay begins."""
    after = max([top, *(row + 1 for row, sign in enumerate(signs) if sign is Sign.PROSE)])
    if not _is_sheet(lines[after:], signs[after:], handout):
        return len(lines)
    first = next(row for row in range(after, len(lines)) if _opens(lines[row], signs[row]))
    # A short line before it may be a signature, or the sheet's title and blanks.
    while first > after and _heads_sheet(lines[first - 1]):
        first -= 1
    return first


def _between(
    lines: Sequence[str], signs: Sequence[Sign], handout: Handout, rows: range
) -> Iterator[int]:
    """Among the essay's paragraphs, a sheet may say what to write next."""
    has_top, goes_on = rows.start > 0, False
    for row in rows:
        line, sign = lines[row], signs[row]
        is_known = sign is Sign.SURE or (sign is Sign.GIVEN and handout.has_line(line))
        is_cell = sign is Sign.NEUTRAL and Sign.LIKELY in signs[row + 1 : row + 3]
        goes_on = (
            (has_top and is_known)
            or (goes_on and (is_known or is_cell or sign is Sign.LIKELY))
            or (directions.section_of(line) == "rubric" and Sign.SURE in signs[row : row + 2])
        )
        if goes_on or sign is Sign.MARKER:
            yield row


def _heads_sheet(line: str) -> bool:
    return "field" in signs_of(line) or directions.is_blank(line) or directions.is_sheet_title(line)


def _opens(line: str, sign: Sign) -> bool:
    return sign in (*_SURE, Sign.GIVEN) or (sign is Sign.LIKELY and directions.is_label(line))


def _is_sheet(lines: Sequence[str], signs: Sequence[Sign], handout: Handout) -> bool:
    """It has a sure line, or nearly all of a prompt that is more than a question."""
    given = [line for line, sign in zip(lines, signs, strict=True) if sign is Sign.GIVEN]
    shortest = SHORTEST_SHEET * (1 if len(given) > 1 else 2)
    sizes = [len(words) for words in handout.wordings if len(words) >= shortest]
    is_whole = any(_size(given) >= NEARLY_ALL * size for size in sizes)
    return is_whole or any(sign in _SURE for sign in signs)


def _size(lines: Iterable[str]) -> int:
    return sum(len(words_in(line)) for line in lines)
