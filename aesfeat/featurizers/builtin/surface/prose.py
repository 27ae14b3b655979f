"""An essay with its repetitions taken out, and the arithmetic that all measures share."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from aesfeat.text.analysis import Analysis
from aesfeat.text.dictionary import is_misspelt, syllables, word_classes, zipf
from aesfeat.text.lexicon import WORDS_KEPT, is_placeholder, lexeme, stem, stop_words
from aesfeat.text.repeats import repeated

LONGEST_WORD = 15
REPEATED_RUN = 15
SHORTEST_REPEATED_SENTENCE = 4
# Imagined words and sentences, which keep a tiny essay's rates and means near ordinary values.
PRIOR_WORDS = 20
PRIOR_SENTENCES = 2
RARE_RATE = 0.04


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    lower: str
    lemma: str
    is_word: bool
    is_placeholder: bool
    is_misspelt: bool
    is_vocabulary: bool
    """Made of letters and spelt right, so that its length and rarity are to the writer's credit."""
    topic: str
    """The stem of a content word; empty for any other token."""
    letters: int
    syllables: int
    zipf: float
    classes: frozenset[str]
    """What the lemma of a content word can be: noun, verb, adj, adv."""
    form: str
    """base, s, ing, or other for past tenses and the like."""


@lru_cache(WORDS_KEPT)
def word(token: str) -> Word:
    text, lower, lemma, is_word = lexeme(token)
    misspelt = is_misspelt(lower)
    placeholder = is_placeholder(lower)
    is_content = lower.isalpha() and lower not in stop_words()
    return Word(
        text=text,
        lower=lower,
        lemma=lemma,
        is_word=is_word,
        is_placeholder=placeholder,
        is_misspelt=misspelt,
        is_vocabulary=lower.isalpha() and not misspelt,
        topic=stem(lemma) if is_content else "",
        letters=5 if placeholder else min(len(lower), LONGEST_WORD),
        syllables=min(syllables(lower), 6),
        zipf=zipf(lower),
        classes=_shared(word_classes(lemma) if is_content else frozenset()),
        form=_form(lower, lemma),
    )


@lru_cache
def _shared(classes: frozenset[str]) -> frozenset[str]:
    return classes


def _form(lower: str, lemma: str) -> str:
    if lower == lemma:
        return "base"
    return next((ending for ending in ("s", "ing") if lower.endswith(ending)), "other")


class Sentence(NamedTuple):
    tokens: list[Word]
    words: list[Word]
    starts_paragraph: bool


class Prose:
    """Sentences that hold a word. Saying something twice adds nothing to any count."""

    def __init__(self, sentences: list[Sentence], text: str = "", dropped: int = 0) -> None:
        self.sentences = sentences
        self.text = text
        self.dropped = dropped
        self.tokens = list(chain.from_iterable(sentence.tokens for sentence in sentences))
        self.words = list(chain.from_iterable(sentence.words for sentence in sentences))
        self.lowered = [token.lower for token in self.tokens]
        self.counts = Counter(self.lowered)
        self.types = list({w.lower: w for w in self.words}.values())
        self.lengths = np.array([len(sentence.words) for sentence in sentences], dtype=float)

    @classmethod
    def of(cls, analysis: Analysis) -> "Prose":
        tokens = list(map(word, analysis.tokens))
        is_new = (~repeated([token.lower for token in tokens], REPEATED_RUN)).tolist()
        sentences: list[Sentence] = []
        texts, seen, end = [], set(), 0
        for (a, b), (start, stop) in zip(analysis.sentences, analysis.sentence_spans, strict=True):
            kept = list(compress(tokens[a:b], is_new[a:b]))
            words = [token for token in kept if token.is_word]
            said = tuple([w.lower for w in words])
            if words and (len(said) < SHORTEST_REPEATED_SENTENCE or said not in seen):
                gap = analysis.text[end:start]
                sentences.append(Sentence(kept, words, not sentences or "\n" in gap or "\r" in gap))
                texts.append(gap + analysis.text[start:stop])
                seen.add(said)
            end = stop
        dropped = len(analysis.words) - sum(len(sentence.words) for sentence in sentences)
        return cls(sentences, "".join(texts), dropped)

    def count(self, tokens: Iterable[str]) -> int:
        return sum(self.counts.get(token, 0) for token in tokens)

    def per_word(self, count: float) -> float:
        """The root of a rate, which varies about as much for rare events as for common ones."""
        return math.sqrt(min(1.0, count / (len(self.words) + PRIOR_WORDS)))

    def rarely(self, count: float) -> float:
        """`per_word` for what most essays have little of, capped so that none stands far out."""
        return min(math.sqrt(RARE_RATE), self.per_word(count))

    def per_sentence(self, count: float) -> float:
        return math.sqrt(min(1.0, count / (len(self.sentences) + PRIOR_SENTENCES)))


def shrunk_mean(values: Iterable[float], usual: float, weight: float = PRIOR_WORDS / 2) -> float:
    """The mean after adding `weight` imagined values equal to `usual`."""
    listed = list(values)
    return (sum(listed) + usual * weight) / (len(listed) + weight)
