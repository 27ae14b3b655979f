"""The signs in signs/, and how a sentence's words are searched for them.

Under a sign's `[name]`, each line has a weight and then a wording, in this notation:

    hits|kicks me   either word, then `me`
    give_up         two words as one choice
    $parent         any choice of that class in signs/words.txt; `$end` is the sentence's end
    hide+           the word, or its regular forms with -s, -ed and -ing
    own?            the word, or nothing
    ~3              up to three other words, but not `not` or `never`
    !at             anything but this word next; at a wording's start, anything but this word before
    a & b           both, anywhere in the sentence
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from aesfeat.models.wellbeing.lists import joined, lines_of, usual_forms
from aesfeat.text.lexicon import zipf

DANGERS, ANY = ("self", "home", "threat"), "any"
"""Each has a file of signs. Those of different dangers do not add up."""
END = "$end"
"""Stands after the last word of a sentence."""
_GAP = "(?:(?!not |never )[^ ]+ )"

Sign = tuple[str, str]
"""A danger, and the sign's name."""


@dataclass(frozen=True)
class Wording:
    """One way in which a sign is put into words."""

    sign: Sign
    weight: float
    written: str

    @cached_property
    def needs(self) -> list[frozenset[str]]:
        """Sets of words, of each of which a matching sentence has at least one."""
        slots = self.written.split()
        return [_keys(slot) for slot in slots if slot[0] not in "~!&" and slot[-1] != "?"]

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        return [_pattern(part) for part in self.written.split(" & ")]

    def matches(self, words: Sequence[str]) -> bool:
        line = f" {' '.join(words)} {END} "
        return all(pattern.search(line) for pattern in self.patterns)


def signs_in(words: Sequence[str]) -> dict[Sign, float]:
    """Each sign that the words show, with the weight of its strongest wording."""
    present = {*words, END}
    numbers = sorted({number for word in present for number in _index().get(word, ())})
    return {
        wording.sign: wording.weight
        for wording in map(wordings().__getitem__, numbers)
        if not any(map(present.isdisjoint, wording.needs)) and wording.matches(words)
    }


@cache
def wordings() -> list[Wording]:
    """The weakest first."""
    found, name = [], ""
    for danger in (*DANGERS, ANY):
        for line in lines_of(f"signs/{danger}.txt"):
            if line.startswith("["):
                name = line.strip("[]")
            else:
                weight, written = line.split(maxsplit=1)
                found.append(Wording((danger, name), float(weight), written))
    return sorted(found, key=lambda wording: abs(wording.weight))


@cache
def _index() -> dict[str, list[int]]:
    """Each wording's number, under the words of its rarest part."""
    index = defaultdict(list)
    for number, wording in enumerate(wordings()):
        for word in min(wording.needs, key=lambda words: sum(map(_share, words))):
            index[word].append(number)
    return dict(index)


@cache
def _keys(slot: str) -> frozenset[str]:
    return frozenset(min(phrase, key=_share) for phrase in _phrases(slot))


def _share(word: str) -> float:
    return 1.0 if word == END else 10 ** (zipf(word) - 9)


@cache
def _pattern(part: str) -> re.Pattern[str]:
    expression = " "
    for at, slot in enumerate(part.split()):
        if slot.startswith("~"):
            expression += f"{_GAP}{{0,{slot[1:]}}}"
            continue
        phrases = [re.escape(" ".join(phrase)) for phrase in _phrases(slot)]
        if not slot.startswith("!"):
            expression += f"(?:(?:{'|'.join(phrases)}) )" + "?" * slot.endswith("?")
        elif at:
            expression += f"(?!(?:{'|'.join(phrases)}) )"
        else:
            expression += "".join(f"(?<! {phrase} )" for phrase in phrases)
    return re.compile(expression)


@cache
def _phrases(slot: str) -> list[tuple[str, ...]]:
    found: list[tuple[str, ...]] = []
    for choice in slot.strip("!?").split("|"):
        phrases: list[tuple[str, ...]] = [()]
        for word in choice.split("_"):
            phrases = [phrase + form for phrase in phrases for form in _forms(word)]
        found += (joined(list(phrase)) for phrase in phrases)
    return list(dict.fromkeys(found))


def _forms(word: str) -> list[tuple[str, ...]]:
    if word in _classes():
        return _phrases(_classes()[word])
    forms = [word]
    if word.endswith("+"):
        base = word[:-1]
        stems = (base, base.removesuffix("e"), base + base[-1])
        regular = [stem + ending for stem in stems for ending in ("ed", "ing")]
        forms = [base, *(form for form in (base + "s", base + "es", *regular) if zipf(form) > 1.5)]
    return [usual_forms().get(form, (form,)) for form in forms]


@cache
def _classes() -> dict[str, str]:
    return dict(line.split(" = ") for line in lines_of("signs/words.txt"))
