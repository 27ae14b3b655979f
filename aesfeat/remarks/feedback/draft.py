"""A student's text as feedback reads it, and the places in it that feedback points to."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from aesfeat.corpora.corpus import Prompt
from aesfeat.models.scores import Discounted
from aesfeat.text.analysis import analyse, plain
from aesfeat.text.encoder import Encoder

MOST_CHARACTERS = 50_000
"""Counted from the first word. What follows is printed and not annotated."""
WORD = re.compile(r"@?\w+(?:['-]\w+)*")
_QUOTATION = re.compile(
    r"""(?:“|"(?=\w)|(?<!\S)")[^“”"]{1,500}[”"]|(?<!\S)['‘](?=\w).{1,300}?\S['’](?!\w)"""
)
_GREETING = re.compile(r"\s*+(?:dear|to whom)\b[^\n,:]{0,60}[\n,:]\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Annotation:
    """A place to work on, in code points of the essay's text."""

    kind: str
    start: int
    end: int
    message: str
    fix: str = ""
    """What to write there, where that is a word or two."""

    @property
    def is_on_a_sentence(self) -> bool:
        return not self.fix and self.kind != "overused"


@dataclass(frozen=True)
class Remark:
    """A strength or a next step. Only one about a part of the prompt has no place."""

    kind: str
    title: str
    message: str
    start: int | None = None
    end: int | None = None


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    words: list[str]
    """In lower case."""

    @property
    def middle(self) -> int:
        return (self.start + self.end) // 2


@dataclass(frozen=True)
class Draft:
    written: str
    prompt: Prompt
    discounted: tuple[Discounted, ...] = ()
    encoder: Encoder | None = None
    """The sentence encoder, if the model reads meaning."""

    @cached_property
    def text(self) -> str:
        """With straight quotes, and the same offsets."""
        text = plain(self.written)
        start = len(text) - len(text.lstrip())
        if len(text.rstrip()) <= start + MOST_CHARACTERS:
            return text
        return text[: max(text.rfind(" ", start, start + MOST_CHARACTERS) + 1, start)]

    @cached_property
    def words(self) -> list[re.Match[str]]:
        return list(WORD.finditer(self.text))

    @cached_property
    def given(self) -> str:
        """The prompt and its passage."""
        return plain(f"{self.prompt.text} {self.prompt.source}")

    @cached_property
    def given_words(self) -> frozenset[str]:
        return frozenset(words_of(self.given))

    @cached_property
    def sentences(self) -> list[Sentence]:
        """Without a letter's greeting."""
        greeting = _GREETING.match(self.text)
        first = greeting.end() if greeting else 0
        spans = [(max(a, first), b) for a, b in analyse(self.text).sentence_spans if b > first]
        found = (Sentence(a, b, self.text[a:b], words_of(self.text[a:b])) for a, b in spans)
        return [sentence for sentence in found if sentence.words]

    @cached_property
    def quotations(self) -> list[tuple[int, int]]:
        return [found.span() for found in _QUOTATION.finditer(self.written, 0, len(self.text))]

    def is_quoted(self, at: int) -> bool:
        begun = bisect_right(self.quotations, at, key=lambda span: span[0])
        return begun > 0 and at < self.quotations[begun - 1][1]


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def quoted(text: str, most: int = 12) -> str:
    """The first words, in quotation marks."""
    words = text.lstrip(",;: ").split()
    shown = " ".join(words[:most])[: 20 * most]
    return f"“{shown.rstrip(',;:')} …”" if len(words) > most else f"“{shown}”"


def apart(annotations: Iterable[Annotation]) -> list[Annotation]:
    """Without those that overlap an earlier one."""
    kept, taken = [], set[int]()
    for note in annotations:
        if taken.isdisjoint(range(note.start, note.end)):
            kept.append(note)
            taken.update(range(note.start, note.end))
    return kept
