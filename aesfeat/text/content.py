"""The words of a text that say what it is about."""

from collections.abc import Iterable
from functools import lru_cache

from aesfeat.text.analysis import analyse
from aesfeat.text.lexicon import WORDS_KEPT, is_placeholder, stop_words


@lru_cache(WORDS_KEPT)
def is_content(word: str) -> bool:
    """Whether a lower-case word has two letters and is no function word or removed name."""
    return sum(map(str.isalpha, word)) > 1 and word not in stop_words() and not is_placeholder(word)


def content(words: Iterable[str]) -> list[str]:
    return list(filter(is_content, words))


def content_lemmas(text: str) -> list[str]:
    return content(analyse(text).word_lemmas)


def sentence_contents(text: str) -> list[list[str]]:
    """The content lemmas of each sentence, which may have none."""
    return [content(lemmas) for lemmas in analyse(text).sentence_lemmas]
