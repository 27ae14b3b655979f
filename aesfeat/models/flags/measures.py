"""What the flags measure of each essay. Nothing is fitted, so a cached row serves every fold."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection
from aesfeat.models.flags.pieces import KINDS, TOPIC_SLOTS, Piece, pieces
from aesfeat.support.state import State
from aesfeat.text.lexicon import zipf
from aesfeat.text.repeats import repeated, runs, shared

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
