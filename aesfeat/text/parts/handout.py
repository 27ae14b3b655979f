"""What the students were given, by whose wording a line is known to be the teacher's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from aesfeat.corpora.corpus import Prompt
from aesfeat.text.parts.lines import WORD, words_in

RUN, NEARLY_ALL, PARTLY = 3, 0.8, 0.4
SHORTEST_SHEET = 15
"""A shorter prompt is a title or a question, which honest essays restate whole."""
LONGEST_FILLING, LONGEST_WITH_BLANKS = 6, 40
_BLANK_LABEL = re.compile(r"(?<![^\W_])((?:[^\W_]{1,20} ){0,3}[^\W_]{1,20}:) ?_{3}")
_ENDING = re.compile(r"[.!?:]\S{0,2}\s")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Handout:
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
        return _handout((prompt.text, prompt.handout), prompt.source)

    def has(self, line: str) -> bool:
        return _is_among(line, self.runs)

    def has_line(self, line: str) -> bool:
        return folded(line) in self.lines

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
        found = [run in self.runs for run in runs_of(folded(line))] if self.has_blanks else []
        return 0 < len(found) <= LONGEST_WITH_BLANKS and sum(found) >= PARTLY * len(found)

    def end_in(self, text: str) -> int:
        """Where it ends in a text that begins with all of it, as line breaks may have been lost."""
        for wording in self.wordings:
            if len(wording) < SHORTEST_SHEET or folded(text[:100])[:RUN] != wording[:RUN]:
                continue
            found = list(islice(WORD.finditer(text), len(wording)))
            ending = _ENDING.match(text, found[-1].end())
            if ending and tuple(word[0].lower() for word in found) == wording:
                return ending.end()
        return 0


def folded(text: str) -> Words:
    return tuple(map(str.lower, words_in(text)))


def runs_of(words: Words) -> list[Words]:
    return [words[at : at + RUN] for at in range(len(words) - RUN + 1)]


@lru_cache(64)
def _handout(texts: Sequence[str], passage: str) -> Handout:
    wordings, whole = tuple(map(folded, texts)), "\n".join(texts)
    return Handout(
        wordings,
        frozenset(map(folded, whole.splitlines())) - {()},
        frozenset(run for words in wordings for run in runs_of(words)),
        frozenset(runs_of(folded(passage))),
        tuple(dict.fromkeys(_BLANK_LABEL.findall(whole))),
        "___" in whole,
    )


def _is_among(line: str, known: frozenset[Words]) -> bool:
    """A word or two may differ, but a sentence that the student added may not."""
    if not known or any(known.isdisjoint(runs_of(folded(end))) for end in (line[:50], line[-50:])):
        return False
    found = [run in known for run in runs_of(folded(line))]
    return sum(found) >= NEARLY_ALL * len(found) and any(found[-RUN:]) and any(found[:RUN])
