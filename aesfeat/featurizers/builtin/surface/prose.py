"""An essay with its repetitions taken out, and the arithmetic that all measures share."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from aesfeat.text.analysis import Analysis
from aesfeat.text.lexicon import (
    WORDS_KEPT,
    is_misspelt,
    is_placeholder,
    lexeme,
    stem,
    stop_words,
    syllables,
    word_classes,
    zipf,
)
from aesfeat.text.repeats import repeated

LONGEST_WORD = 15
REPEATED_RUN = 15
SHORTEST_REPEATED_SENTENCE = 4
# Imagined words and sentences, which keep a tiny essay's rates and means near ordinary values.
PRIOR_WORDS = 20
PRIOR_SENTENCES = 2
RARE_RATE = 0.04


class Word:
    """What the measures need to know of a token. `word` keeps one for all its uses."""

    def __init__(self, token: str) -> None:
        self.text, self.lower, self.lemma, self.is_word = lexeme(token)
        lower, lemma = self.lower, self.lemma
        is_content = lower.isalpha() and lower not in stop_words()
        self.is_placeholder, self.is_misspelt = is_placeholder(lower), is_misspelt(lower)
        # Made of letters and spelt right, so that its length and rarity are to the writer's credit.
        self.is_vocabulary = lower.isalpha() and not self.is_misspelt
        self.topic = stem(lemma) if is_content else ""  # Only a content word has one.
        self.letters = 5 if self.is_placeholder else min(len(lower), LONGEST_WORD)
        self.syllables = min(syllables(lower), 6)
        self.zipf = zipf(lower)
        self.classes = _shared(word_classes(lemma) if is_content else frozenset())
        # "other" is for past tenses and the like.
        endings = (ending for ending in ("s", "ing") if lower.endswith(ending))
        self.form = "base" if lower == lemma else next(endings, "other")


word = lru_cache(WORDS_KEPT)(Word)
_shared = lru_cache(lambda classes: classes)  # One copy of each set.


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
