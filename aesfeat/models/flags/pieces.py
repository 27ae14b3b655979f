"""An essay as words with the marks that follow them: all that the flags need, and quick to find."""

import re
import zlib
from functools import lru_cache

from aesfeat.text.analysis import plain
from aesfeat.text.lexicon import (
    WORDS_KEPT,
    is_misspelt,
    is_placeholder,
    lexeme,
    stem,
    stop_words,
    word_classes,
    zipf,
)

TOPIC_SLOTS = 2**16
_PIECE = re.compile(r"@?\w+(?:'\w+)?[^\w\s@]?")
_DIGITS_IN = re.compile(r"[^\W\d]\d+[^\W\d]")
_FUNCTION_WORDS = """
    the a an this that these those my your his her its our their some any all no every many more
    most i you he she it we they me him us them there what who which when where why how if because
    and or but so as than of to in on at for with from by about up out into is are was were be been
    am have has had do does did can could will would should not very also just
"""
_OTHER_KINDS = "name number negative contraction function s ing ly past adj verb noun either other"
KINDS = (*_FUNCTION_WORDS.split(), *(f"<{kind}>" for kind in _OTHER_KINDS.split()), "<edge>", ",")
_KIND = {kind: number for number, kind in enumerate(KINDS)}
_KIND_OF_MARK = dict.fromkeys(".!?", _KIND["<edge>"]) | dict.fromkeys(",;:", _KIND[","])


class Piece:
    """A word shows one kind to the word before it (`opens`), and one to the next (`closes`)."""

    def __init__(self, written: str) -> None:
        mark = "" if written[-1].isalnum() else written[-1]
        self.word = word = lexeme(written.removesuffix(mark))[1]
        base = word.partition("'")[0]
        lemma = lexeme(base)[2]
        kind = _KIND[word if word in _KIND and word.isalpha() else f"<{_open_kind(word, lemma)}>"]
        self.is_content = base.isalpha() and base not in stop_words() and not word.endswith("n't")
        # A capital or a stop shows as a sentence's edge.
        is_capital = written.istitle() and written[0].isalpha() and base != "i"
        self.opens = _KIND["<edge>"] if is_capital and not self.is_content else kind
        self.closes = _KIND_OF_MARK.get(mark, kind)
        is_mixed = _DIGITS_IN.search(word) is not None and not is_placeholder(word)
        self.is_unknown = is_misspelt(word) or is_mixed
        self.topic = zlib.crc32(stem(lemma[:40]).encode()) % TOPIC_SLOTS
        # From 0 for a function word to 1 for a rare word.
        self.rarity = min(1.0, max(0.1, (6.5 - zipf(lemma)) / 2.5)) if self.is_content else 0.0


_piece = lru_cache(WORDS_KEPT)(Piece)


def pieces(text: str) -> list[Piece]:
    return list(map(_piece, _PIECE.findall(plain(text))))


def _open_kind(word: str, lemma: str) -> str:
    if is_placeholder(word):
        return "name"
    if word[:1].isdigit():
        return "number"
    if "'" in word:
        return "negative" if word.endswith("n't") else "contraction"
    if word in stop_words() and "verb" not in word_classes(lemma):
        return "function"
    for ending in ("ing", "ly"):
        if word.endswith(ending):
            return ending
    if word != lemma:
        return "s" if word.endswith("s") else "past"
    classes = word_classes(lemma)
    if {"noun", "verb"} <= classes:
        return "either"
    return next((name for name in ("adj", "verb", "noun") if name in classes), "other")
