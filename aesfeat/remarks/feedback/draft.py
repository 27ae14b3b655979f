"""A student's text as feedback reads it, and the places in it that feedback points to."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from aesfeat.corpora.corpus import Prompt
from aesfeat.models.scores import Discounted
from aesfeat.text.analysis import analyse, content_lemmas, plain
from aesfeat.text.encoder import Encoder
from aesfeat.text.lexicon import is_listed, is_misspelt, zipf

MOST_CHARACTERS = 50_000
"""Counted from the first word. What follows is printed and not annotated."""
SHORTEST, LONGEST = 8, 44
"""In words, of a sentence that is held up as a model."""
UNCOMMON = 5.0
"""The Zipf value below which a word names something in particular."""
WORD = re.compile(r"@?\w+(?:['-]\w+)*")
_QUOTATION = re.compile(
    r"""(?:“|"(?=\w)|(?<!\S)")[^“”"]{1,500}[”"]|(?<!\S)['‘](?=\w).{1,300}?\S['’](?!\w)"""
)
_GREETING = re.compile(r"\s*+(?:dear|to whom)\b[^\n,:]{0,60}[\n,:]\s*", re.IGNORECASE)


class Place(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Span(NamedTuple):
    start: int
    end: int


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
    idle: tuple[Annotation, ...] = ()
    """The passages that were found copied, repeated or off topic."""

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

    @property
    def has_quotation_marks(self) -> bool:
        """Even if they do not pair up."""
        return bool(re.search(r"\"|''|\s'", self.text))

    def is_quoted(self, at: int) -> bool:
        begun = bisect_right(self.quotations, at, key=lambda span: span[0])
        return begun > 0 and at < self.quotations[begun - 1][1]

    def quotations_in(self, place: Place, fewest_words: int) -> list[Span]:
        """Without their marks, and without titles."""
        inside = (Span(a + 1, b - 1) for a, b in self.quotations if place.start <= a < place.end)
        long = (span for span in inside if self.length(span) >= fewest_words)
        return [span for span in long if not _is_title(self.text[span.start : span.end])]

    def around(self, place: Place) -> Span:
        """Its whole sentences, since a clause may make no sense alone. Not those that run on."""
        own = [s for s in self.sentences if s.start < place.end and place.start < s.end]
        if not own or len(own[0].words) > LONGEST:
            return Span(place.start, place.end)
        return Span(own[0].start, own[-1].end)

    def length(self, place: Place) -> int:
        """In words."""
        return len(WORD.findall(self.text, place.start, place.end))

    def quote(self, place: Place, most: int = 12) -> str:
        return quoted(self.written[place.start : place.end], most)

    def is_own(self, place: Place) -> bool:
        """Whether all of it earned credit, and none is annotated as adding nothing."""
        spans = [(d.start, d.stop) for d in self.discounted] + [(a.start, a.end) for a in self.idle]
        return not any(start < place.end and place.start < end for start, end in spans)

    def can_be_praised(self, place: Place, fewest_words: int = SHORTEST) -> bool:
        words = words_of(self.text[place.start : place.end])
        is_legible = len(words) >= fewest_words and sum(map(is_misspelt, words)) <= len(words) / 8
        return is_legible and self.is_own(place)

    @cached_property
    def sound(self) -> list[Sentence]:
        return [s for s in self.sentences if len(s.words) <= LONGEST and self.can_be_praised(s)]

    def specifics(self, sentence: Sentence) -> int:
        """How many numbers and uncommon words it has that the prompt has not."""
        words = set(content_lemmas(sentence.text)) - self._asked
        named = sum(is_listed(word) and zipf(word) < UNCOMMON for word in words)
        return named + sum(word.isdigit() for word in sentence.words)

    def most_specific(self, within: Place | None = None) -> list[Sentence]:
        """The sound sentences, with the most specific first."""
        inside = (s for s in self._ranked if not within or within.start <= s.middle < within.end)
        return list(inside)

    @cached_property
    def _ranked(self) -> list[Sentence]:
        return sorted(self.sound, key=lambda sentence: -self.specifics(sentence))

    @cached_property
    def _asked(self) -> set[str]:
        return set(content_lemmas(self.prompt.text))


def _is_title(text: str) -> bool:
    return sum(word[0].isupper() or word[0] == "@" for word in text.split()) > len(text.split()) / 3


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
