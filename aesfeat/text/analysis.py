"""An essay's tokens, lemmas, sentences and content words, worked out once and shared."""

import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress

from cachetools import LRUCache

from aesfeat.support.context import current
from aesfeat.text.lexicon import WORDS_KEPT, is_placeholder, lexeme, stop_words
from aesfeat.text.segments import segment

CHARACTERS_KEPT = 20_000_000
# What an analysis costs beyond its text, so that a stream of tiny texts is bounded too.
OVERHEAD_CHARACTERS = 100


@dataclass(frozen=True, eq=False)
class Analysis:
    """White space makes no token. A word is a token with a letter or a digit in it."""

    text: str
    tokens: tuple[str, ...]
    """As written, but with straight quotes."""
    lemmas: tuple[str, ...]
    """In lower case, one for each token. The lemma of `@CAPS1` is `@caps`."""
    is_word: tuple[bool, ...]
    words: tuple[str, ...]
    """The word tokens, in lower case."""
    sentences: tuple[tuple[int, int], ...]
    """Each sentence's first token, and the one after its last."""
    sentence_spans: tuple[tuple[int, int], ...]
    """The same as offsets into `text`."""

    @cached_property
    def word_lemmas(self) -> tuple[str, ...]:
        return tuple(compress(self.lemmas, self.is_word))

    @property
    def sentence_lemmas(self) -> list[tuple[str, ...]]:
        """The lemmas of each sentence's words."""
        return [
            tuple(compress(self.lemmas[start:stop], self.is_word[start:stop]))
            for start, stop in self.sentences
        ]

    @property
    def sentence_texts(self) -> list[str]:
        return [self.text[start:stop] for start, stop in self.sentence_spans]


_tokenizing = threading.Lock()


def analyse(text: str) -> Analysis:
    """Analyse any text, in time linear in its length. A run remembers its recent results."""
    kept: LRUCache = current().remembered("analyses", _empty_store)
    with _tokenizing:
        if (found := kept.get(text)) is None:
            found = _analysis(text)
            if kept.getsizeof(found) <= kept.maxsize:
                kept[text] = found
    return found


def _empty_store() -> LRUCache:
    return LRUCache(CHARACTERS_KEPT, lambda found: len(found.text) + OVERHEAD_CHARACTERS)


def _analysis(text: str) -> Analysis:
    written, sentences, spans = segment(text)
    if not written:
        return Analysis(text, (), (), (), (), (), ())
    tokens, lowered, lemmas, is_word = zip(*map(lexeme, written), strict=True)
    words = tuple(compress(lowered, is_word))
    return Analysis(text, tokens, lemmas, is_word, words, sentences, spans)


@lru_cache(WORDS_KEPT)
def is_content(word: str) -> bool:
    """Whether a lower-case word has two letters and is no function word or removed name."""
    return sum(map(str.isalpha, word)) > 1 and word not in stop_words() and not is_placeholder(word)


def content_lemmas(text: str) -> list[str]:
    return list(filter(is_content, analyse(text).word_lemmas))


def sentence_contents(text: str) -> list[list[str]]:
    """The content lemmas of each sentence, which may have none."""
    return [list(filter(is_content, lemmas)) for lemmas in analyse(text).sentence_lemmas]
