"""All that the measures ask of one token, looked up once."""

from dataclasses import dataclass
from functools import lru_cache

from aesfeat.text.dictionary import is_misspelt, syllables, word_classes, zipf
from aesfeat.text.lexicon import WORDS_KEPT, is_placeholder, lexeme, stem, stop_words

LONGEST_WORD = 15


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
