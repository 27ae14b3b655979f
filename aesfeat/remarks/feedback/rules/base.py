"""What a rule is, and what it can ask about the words around its match."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from aesfeat.remarks.feedback.draft import words_of

Found = re.Match[str]
LOOK_BACK, LOOK_AHEAD = 250, 80


class Rule(NamedTuple):
    name: str
    kind: str
    pattern: str
    """Of whole words. Its group `at` is the place to mark."""
    fix: Callable[[Found], str]
    """What to write there, or nothing where the words around it leave a doubt."""

    def fixes(self, text: str) -> Iterator[tuple[int, int, str]]:
        for found in re.finditer(rf"(?<![\w'@/-])(?:{self.pattern})(?![\w'@/-])", text):
            if fix := self.fix(found):
                yield *found.span("at"), fix


def words_before(found: Found) -> list[str]:
    """The sentence's words up to the match, in lower case, after a blank for its start."""
    text = found.string[max(found.start() - LOOK_BACK, 0) : found.start()]
    return ["", *words_of(re.split(r"[.!?]", text)[-1])]


def words_after(found: Found) -> list[str]:
    """The words up to the next punctuation, in lower case, and a blank for that."""
    text = found.string[found.end() : found.end() + LOOK_AHEAD]
    return [*words_of(re.split(r"[^\w\s']", text)[0]), ""]


def among(word: str, words: str) -> bool:
    return word in words.split()
