"""What the flags measure of each essay. Nothing is fitted, so a cached row serves every fold."""

import math
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby, pairwise

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection
from aesfeat.support.state import State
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
from aesfeat.text.repeats import repeated, runs, shared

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
_KIND_OF_PUNCTUATION = dict.fromkeys(".!?", _KIND["<edge>"]) | dict.fromkeys(",;:", _KIND[","])

REPEATED_RUN = 8
COPIED_RUN = 5
# A prompt shorter than this is a title or a question, which honest essays restate whole.
SHORTEST_PASTED_PROMPT = 15
PRIOR_WORDS = 30
LANGUAGES = "ca cs da de es fi fil fr hu id it lt nb nl pl pt ro sh sl sv tr vi"

PROFILE = ("log_words", "word_length", "long_words", "content_words", "top_word", "non_letters")
NAMES = (
    *("words", "repeated", "copied", "prompt_pasted", "prompt_words"),
    *("foreign", "unknown", "longest_list", *PROFILE),
)
_PAIRS_FROM = len(NAMES)
_TOPICS_FROM = _PAIRS_FROM + len(KINDS) ** 2


class Piece:
    """A word shows one kind to the word before it (`opens`), and one to the next (`closes`)."""

    def __init__(self, written: str) -> None:
        punctuation = "" if written[-1].isalnum() else written[-1]
        self.word = word = lexeme(written.removesuffix(punctuation))[1]
        base = word.partition("'")[0]
        lemma = lexeme(base)[2]
        kind = _KIND[word if word in _KIND and word.isalpha() else f"<{_open_kind(word, lemma)}>"]
        self.is_content = base.isalpha() and base not in stop_words() and not word.endswith("n't")
        # A capital or a stop shows as a sentence's edge.
        is_capital = written.istitle() and written[0].isalpha() and base != "i"
        self.opens = _KIND["<edge>"] if is_capital and not self.is_content else kind
        self.closes = _KIND_OF_PUNCTUATION.get(punctuation, kind)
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


@dataclass(frozen=True)
class FlagMeasures:
    values: dict[str, np.ndarray]
    profile: np.ndarray
    """The values of `PROFILE`, side by side."""
    pairs: sparse.csr_matrix
    """How often each kind of word follows each other."""
    topics: sparse.csr_matrix
    """The content words, weighted by rarity, at unit length."""

    @classmethod
    def of(cls, corpus: Corpus, features: Features) -> "FlagMeasures":
        selection = Selection.of([_Measurer.name], lambda name: _Measurer())
        own = Features(selection, features.encoder, features.workspace)
        rows = own.block(_Measurer.name, corpus).values.astype(float)
        values = dict(zip(NAMES, rows[:, :_PAIRS_FROM].toarray().T, strict=True))
        profile = np.column_stack([values[name] for name in PROFILE])
        return cls(values, profile, rows[:, _PAIRS_FROM:_TOPICS_FROM], rows[:, _TOPICS_FROM:])


class _Measurer(Featurizer):
    name = "flag-signs"
    version = 2

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return _columns()

    def measure(self, batch: Batch, state: State) -> sparse.csr_matrix:
        assignment = _Assignment(batch.prompt.text, batch.prompt.source)
        rows = [_cells(text, assignment) for text in batch.texts]
        columns = [column for row in rows for column in row]
        values = [value for row in rows for value in row.values()]
        pointers = np.cumsum([0, *map(len, rows)])
        matrix = sparse.csr_matrix((values, columns, pointers), (len(rows), len(_columns())))
        return matrix.sorted_indices()


class _Assignment:
    def __init__(self, text: str, source: str) -> None:
        asked, passage = pieces(text), pieces(source)
        self.words = [piece.word for piece in asked]
        self.runs = frozenset(runs(self.words, COPIED_RUN))
        self.all_runs = self.runs | set(runs([piece.word for piece in passage], COPIED_RUN))
        self.topics = {piece.topic for piece in asked + passage if piece.is_content}

    def overlap(self, words: list[str], topics: dict[int, float]) -> dict[str, float]:
        copied = shared(words, self.all_runs, COPIED_RUN)
        pasted = 0.0
        if len(self.words) >= SHORTEST_PASTED_PROMPT and copied.any():
            pasted = shared(self.words, frozenset(runs(words, COPIED_RUN)), COPIED_RUN).mean()
        return {
            "copied": copied.sum() / max(len(words), 1),
            "prompt_pasted": pasted,
            "prompt_words": math.hypot(*(topics[slot] for slot in topics if slot in self.topics)),
        }


def _cells(text: str, assignment: _Assignment) -> dict[int, float]:
    found = pieces(text)
    words = [piece.word for piece in found]
    topics = _topics(found)
    size = max(len(words), 1)
    unknown = sum(piece.is_unknown for piece in found) / size
    lists = (len(list(run)) for listed, run in groupby(found, lambda p: p.is_content) if listed)
    values = {
        "words": len(words),
        "repeated": repeated(words, max(3, min(REPEATED_RUN, size // 2))).sum() / size,
        "unknown": unknown,
        "foreign": _foreign_share(words) if unknown > 0.15 else 0,
        "longest_list": max(lists, default=0),
        **assignment.overlap(words, topics),
        **_profile(text, found),
    }
    pairs = Counter(_PAIRS_FROM + a.closes * len(KINDS) + b.opens for a, b in pairwise(found))
    cells = {column: float(values[name]) for column, name in enumerate(NAMES)}
    return {**cells, **pairs, **{_TOPICS_FROM + slot: value for slot, value in topics.items()}}


def _topics(found: list[Piece]) -> dict[int, float]:
    rarity = {piece.topic: piece.rarity for piece in found if piece.is_content}
    counts = Counter(piece.topic for piece in found if piece.is_content)
    weights = {slot: rarity[slot] * (1 + math.log(count)) for slot, count in counts.items()}
    length = math.hypot(*weights.values())
    return {slot: weight / length for slot, weight in weights.items()}


def _profile(text: str, found: list[Piece]) -> dict[str, float]:
    """Imagined ordinary words are added, so that being short does not make an essay unusual."""
    size = len(found) + PRIOR_WORDS
    lengths = [len(piece.word) for piece in found]
    visible = sum(map(len, text.split()))
    commonest = max(Counter(p.topic for p in found if p.is_content).values(), default=0)
    return {
        "log_words": math.log(size),
        "word_length": (sum(lengths) + 4.3 * PRIOR_WORDS) / size,
        "long_words": math.sqrt((sum(n >= 9 for n in lengths) + 0.05 * PRIOR_WORDS) / size),
        "content_words": (sum(piece.is_content for piece in found) + 0.4 * PRIOR_WORDS) / size,
        "top_word": math.sqrt((commonest + 0.02 * PRIOR_WORDS) / size),
        "non_letters": math.sqrt((max(0, visible - sum(lengths)) + 4) / (visible + 130)),
    }


def _foreign_share(words: list[str]) -> float:
    """The share of words in another script, or common in one other language and not in English."""
    other_script = sum(w[:1].isalpha() and "LATIN" not in unicodedata.name(w[0], "") for w in words)
    common = max(sum(word in language for word in words) for language in _foreign_words())
    return (other_script + common) / len(words)


@cache
def _foreign_words() -> list[frozenset[str]]:
    from wordfreq import get_frequency_list

    languages = []
    for language in LANGUAGES.split():
        # Band n holds the words that are n hundredths of a Zipf point below 9.
        bands = get_frequency_list(language, "small")[:450]
        words = (w for n, band in enumerate(bands) for w in band if 9 - n / 100 > zipf(w) + 1)
        languages.append(frozenset(words))
    return languages


@cache
def _columns() -> tuple[str, ...]:
    pairs = (f"{first} {second}" for first in KINDS for second in KINDS)
    return (*NAMES, *pairs, *(f"topic {slot}" for slot in range(TOPIC_SLOTS)))
