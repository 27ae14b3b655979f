"""The teacher's sheet: directions, rubric and blanks, known by their wording or by the prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

from aesfeat.corpora.corpus import Prompt
from aesfeat.text.parts import directions
from aesfeat.text.parts.heading import signs_of
from aesfeat.text.parts.lines import GREETING, gives_opinion, words_in

RUN, NEARLY_ALL = 3, 0.8
SHORTEST_SHEET = 15
"""A shorter prompt is a title or a question, which honest essays restate whole."""
SHORTEST_ESSAY, LONGEST_FILLING = 20, 6
_WORD = re.compile(r"[^\W_]+")
_BLANK_LABEL = re.compile(r"(?<![^\W_])((?:[^\W_]{1,20} ){0,3}[^\W_]{1,20}:) ?_{3}")


@dataclass(frozen=True)
class Handout:
    """What the students were given."""

    wordings: tuple[tuple[str, ...], ...]
    """The words of the prompt, in each wording that is known."""
    runs: frozenset[tuple[str, ...]]
    passage_runs: frozenset[tuple[str, ...]]
    labels: tuple[str, ...]
    """What stands before its blanks."""

    @staticmethod
    def of(prompt: Prompt) -> "Handout":
        return _handout((prompt.text, prompt.handout), prompt.source)

    def has(self, line: str) -> bool:
        return _is_among(line, self.runs)

    def begins_with(self, line: str) -> bool:
        words = tuple(words_in(line.lower()))
        return any(wording[: len(words)] == words for wording in self.wordings)

    def has_filled(self, line: str) -> bool:
        """Whether the line is one of its blanks, with a few words written in."""
        if not line.startswith(self.labels):
            return False
        values = re.split("|".join(map(re.escape, self.labels)), line)
        return all(len(words_in(value)) <= LONGEST_FILLING for value in values)

    def end_in(self, text: str) -> int:
        """Where it ends in a text that begins with all of it, as line breaks may have been lost."""
        for wording in (words for words in self.wordings if len(words) >= SHORTEST_SHEET):
            found = list(islice(_WORD.finditer(text), RUN))
            if tuple(word[0].lower() for word in found) != wording[:RUN]:
                continue
            found = list(islice(_WORD.finditer(text), len(wording)))
            ending = re.compile(r"[.!?:]\S{0,2}\s").match(text, found[-1].end())
            if ending and tuple(word[0].lower() for word in found) == wording:
                return ending.end()
        return 0


@lru_cache(64)
def _handout(texts: tuple[str, ...], passage: str) -> Handout:
    wordings = tuple(tuple(words_in(text.lower())) for text in texts)
    runs = frozenset(run for words in wordings for run in _runs(words))
    labels = tuple(label for text in texts for label in _BLANK_LABEL.findall(text))
    return Handout(wordings, runs, frozenset(_runs(words_in(passage.lower()))), labels)


def _runs(words: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(words[at : at + RUN]) for at in range(len(words) - RUN + 1)]


def _is_among(line: str, known: frozenset[tuple[str, ...]]) -> bool:
    """A word or two may differ, but a sentence that the student added may not."""
    for end in (line[:50], line[-50:]):
        if not known or known.isdisjoint(_runs(words_in(end.lower()))):
            return False
    found = [run in known for run in _runs(words_in(line.lower()))]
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
    """A title or a heading's item."""
    PROSE = auto()


_SURE = (Sign.MARKER, Sign.SURE)


def sheet_rows(lines: Sequence[str], handout: Handout) -> list[int]:
    if not any(map(directions.may_be_sheet, lines)) and not any(map(handout.has, lines)):
        return []
    signs = _signs(lines, handout)
    top = _top(lines, signs, handout)
    rows = [*range(top), *range(_bottom(lines, signs, handout, top), len(lines))]
    # Between the essay's paragraphs, a sheet may say what to write next.
    inside = (Sign.MARKER, Sign.SURE) if top else (Sign.MARKER,)
    rows = sorted({*rows, *(row for row, sign in enumerate(signs) if sign in inside)})
    is_copy = all(map(handout.has, lines)) and not any(map(directions.is_marker, lines))
    # The prompt and nothing else is a copy handed in as an essay, and is flagged as one.
    return [] if is_copy and not handout.labels else rows


def _signs(lines: Sequence[str], handout: Handout) -> list[Sign]:
    signs: list[Sign] = []
    seen: set[str] = set()
    section = None
    for line in lines:
        is_announced = bool(signs) and directions.is_label(lines[len(signs) - 1])
        section = directions.section_of(line) or section
        # A sheet that is pasted again is padding.
        is_repeat = line in seen and len(words_in(line)) > SHORTEST_SHEET
        sign = Sign.PROSE if is_repeat else _sign(line, handout, section, is_announced)
        section = None if sign in (Sign.PROSE, Sign.MARKER) else section
        signs.append(sign)
        seen.add(line)
    return signs


def _sign(line: str, handout: Handout, section: str | None, is_announced: bool) -> Sign:
    if directions.is_marker(line):
        return Sign.MARKER
    if handout.has(line):
        return Sign.SURE if directions.instructs(line) else Sign.GIVEN
    if directions.is_sure(line):
        return Sign.SURE
    if handout.has_filled(line) or directions.is_blank(line):
        return Sign.LIKELY
    if signs_of(line):
        return Sign.NEUTRAL
    if directions.is_likely(line, section, is_announced):
        return Sign.SURE if is_announced and section != "note" else Sign.LIKELY
    if _is_among(line, handout.passage_runs):
        return Sign.LIKELY
    return Sign.NEUTRAL if directions.is_caption(line) and not GREETING.match(line) else Sign.PROSE


def _top(lines: Sequence[str], signs: Sequence[Sign], handout: Handout) -> int:
    """How many lines at the top are the sheet's."""
    reach = next((row for row, sign in enumerate(signs) if sign is Sign.PROSE), len(signs))
    if Sign.MARKER in signs:
        marker = signs.index(Sign.MARKER)
        if marker < reach or _is_all_sheet(lines, signs, marker):
            later = range(marker + 1, len(lines))
            return next((row for row in later if not _goes_on(lines[row], signs[row])), len(lines))
    if not _is_sheet(lines[:reach], signs[:reach], handout):
        return 0
    # What follows the sheet's last line may be the student's title, or the question restated.
    last = max(row for row in range(reach) if signs[row] is not Sign.NEUTRAL)
    is_restated = signs[last] is Sign.GIVEN and _size(lines[last : last + 1]) < SHORTEST_SHEET
    return last + (not is_restated or not directions.is_opening(lines[last]))


def _goes_on(line: str, sign: Sign) -> bool:
    return sign in _SURE or not words_in(line)


def _is_all_sheet(lines: Sequence[str], signs: Sequence[Sign], marker: int) -> bool:
    """Whether prose above the line that says where to write is the teacher's, such as a reading."""
    prose = [row for row, sign in enumerate(signs) if sign is Sign.PROSE]
    above = [lines[row] for row in prose if row < marker]
    below = [lines[row] for row in prose if row > marker]
    if Sign.SURE not in signs[:marker] or any(map(gives_opinion, above)):
        return False
    is_framed = Sign.SURE in signs[prose[len(above) - 1] : marker]
    return _size(below) >= SHORTEST_ESSAY and (is_framed or _size(above) <= 2 * _size(below))


def _bottom(lines: Sequence[str], signs: Sequence[Sign], handout: Handout, top: int) -> int:
    """The row at which a sheet below the essay begins."""
    after = max((row + 1 for row, sign in enumerate(signs) if sign is Sign.PROSE), default=top)
    after = max(after, top)
    if not _is_sheet(lines[after:], signs[after:], handout):
        return len(lines)
    first = next(row for row in range(after, len(lines)) if _opens(lines[row], signs[row]))
    # A short line before it may be a signature. The sheet's title stands above its blanks.
    while first > after and _heads_sheet(lines[first - 1], handout):
        first -= 1
    return first


def _heads_sheet(line: str, handout: Handout) -> bool:
    is_field = "field" in signs_of(line) or handout.has_filled(line) or directions.is_blank(line)
    return is_field or handout.begins_with(line) or directions.is_sheet_title(line)


def _opens(line: str, sign: Sign) -> bool:
    return sign in (*_SURE, Sign.GIVEN) or (sign is Sign.LIKELY and directions.is_label(line))


def _is_sheet(lines: Sequence[str], signs: Sequence[Sign], handout: Handout) -> bool:
    given = _size([line for line, sign in zip(lines, signs, strict=True) if sign is Sign.GIVEN])
    sizes = [len(words) for words in handout.wordings if len(words) >= 2 * SHORTEST_SHEET]
    return any(sign in _SURE for sign in signs) or any(given >= NEARLY_ALL * n for n in sizes)


def _size(lines: Sequence[str]) -> int:
    return sum(len(words_in(line)) for line in lines)
