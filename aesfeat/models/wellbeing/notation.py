"""The signs in signs.txt, and how a sentence's words are searched for them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

END = "$end"
"""Stands after the last word of a sentence."""
_GAP = "(?:(?!not |never )[^ ]+ )"


@dataclass(frozen=True)
class Wording:
    """One way in which a sign is put into words."""

    sign: str
    weight: float
    slots: tuple[str, ...]

    @cached_property
    def needs(self) -> list[frozenset[str]]:
        """Sets of words, of each of which a matching sentence has at least one."""
        required = (slot for slot in self.slots if slot[0] not in "~!" and slot[-1] != "?")
        return [frozenset(max(p.split(), key=len) for p in _phrases(slot)) for slot in required]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(" " + "".join(map(_expression, self.slots)))


def signs_in(words: Sequence[str]) -> dict[str, float]:
    """Each sign that the words show, with the weight of its strongest wording."""
    present, line = {*words, END}, f" {' '.join(words)} {END} "
    found: dict[str, float] = {}
    for wording in (w for word in present for w in _index().get(word, ())):
        is_stronger = abs(wording.weight) > abs(found.get(wording.sign, 0))
        may_match = is_stronger and not any(map(present.isdisjoint, wording.needs))
        if may_match and wording.pattern.search(line):
            found[wording.sign] = wording.weight
    return found


@cache
def sign_words() -> frozenset[str]:
    slots = {slot for wording in _wordings() for slot in wording.slots if slot[0] not in "~!"}
    return frozenset(word for slot in slots for p in _phrases(slot) for word in p.split())


def lines_of(name: str) -> list[str]:
    """A file of this package, without its comments and empty lines."""
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@cache
def _index() -> dict[str, list[Wording]]:
    """Each wording, under the words of its rarest part."""
    from wordfreq import get_frequency_dict

    shares = get_frequency_dict("en", "small") | {END: 1.0}
    index = defaultdict(list)
    for wording in _wordings():
        for word in min(wording.needs, key=lambda words: sum(shares.get(w, 0) for w in words)):
            index[word].append(wording)
    return dict(index)


def _wordings() -> Iterator[Wording]:
    sign = ""
    for line in lines_of("signs.txt"):
        if line.startswith("["):
            sign = line.strip("[]")
        elif sign:
            weight, *slots = line.split()
            yield Wording(sign, float(weight), tuple(slots))


@cache
def _classes() -> dict[str, str]:
    return dict(line.split(" = ") for line in lines_of("signs.txt") if line.startswith("$"))


def _expression(slot: str) -> str:
    if slot.startswith("~"):
        return f"{_GAP}{{0,{slot[1:]}}}"
    choice = "|".join(map(re.escape, _phrases(slot)))
    if slot.startswith("!"):
        return f"(?!(?:{choice}) )"
    return f"(?:(?:{choice}) )" + "?" * slot.endswith("?")


@cache
def _phrases(slot: str) -> list[str]:
    found = []
    for choice in slot.strip("!?").split("|"):
        phrases = [""]
        for word in choice.split("_"):
            phrases = [f"{phrase} {form}" for phrase in phrases for form in _forms(word)]
        found += [phrase.strip() for phrase in phrases]
    return found


def _forms(word: str) -> list[str]:
    if word in _classes():
        return _phrases(_classes()[word])
    if not word.endswith("+"):
        return [word]
    # Forms that are no words do no harm, since nobody writes them.
    base = word[:-1]
    stems = [base.removesuffix("e")]
    if re.search("[^aeiou][aeiou][bgmnpt]$", base):
        stems.append(base + base[-1])
    plural = base + ("es" if base.endswith(("sh", "ch", "ss")) else "s")
    return [base, plural, *(stem + ending for stem in stems for ending in ("ed", "ing"))]
