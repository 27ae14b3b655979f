"""An essay's tokens, lemmas and sentences, from spaCy's tokenizer, worked out once in a run."""

import re
import threading
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import compress, pairwise
from typing import Any

import numpy as np
from cachetools import LRUCache

from aesfeat.support.context import current
from aesfeat.text.lexicon import WORDS_KEPT, is_placeholder, lexeme, stop_words

CHARACTERS_KEPT = 20_000_000
# What an analysis costs beyond its text, so that a stream of tiny texts is bounded too.
OVERHEAD_CHARACTERS = 100

Ranges = tuple[tuple[int, int], ...]

# spaCy never forgets a string, so the pipeline is built anew when it holds this many.
STRINGS_KEPT = 300_000
# spaCy takes quadratic time over a stretch without spaces, so longer ones are cut.
LONGEST_TOKEN = 64

_PLAIN = {
    **dict.fromkeys("‘’ʼ´`′", "'"),
    **dict.fromkeys("“”„″", '"'),
    **dict.fromkeys("\u200b\u2060\ufeff\xa0\0", " "),
}
_NOT_PLAIN = re.compile(f"[{''.join(_PLAIN)}\ud800-\udfff]")
# Each match ends where a space is missing.
_JOINED = re.compile(
    r"""[.!?,;:)](?:
        (?<=[^\W\d_]{2}\.)(?<!www\.)(?!(?:com|org|net|edu|gov)\b)
        | (?<=[!?,;:)]) | (?<=\.\.)
    )(?=[^\W\d_]{2}|[AI]\b|@[A-Z])""",
    re.VERBOSE,
)
_BEFORE_PLACEHOLDER = re.compile(r"@(?<=\S@)[A-Z]+\d")
_LONG_STRETCH = re.compile(rf"(?<!\S)\S{{{LONGEST_TOKEN + 1},}}")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|\u2029")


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
    sentences: Ranges
    """Each sentence's first token, and the one after its last."""
    sentence_spans: Ranges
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
    written, sentences, spans = _segment(text)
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


def plain(text: str) -> str:
    """The same length of text, with straight quotes and no lone surrogate."""
    return _NOT_PLAIN.sub(lambda match: _PLAIN.get(match[0], "\ufffd"), text)


def _segment(text: str) -> tuple[list[str], Ranges, Ranges]:
    """The tokens, and each sentence as a range of tokens and as a range of characters."""
    text = plain(text)
    cuts = _cuts(text)
    spaced = " ".join(text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True))
    offsets, lengths, is_punctuation = _tokenize(spaced)
    if not len(offsets):
        return [], (), ()
    starts = offsets - np.searchsorted(cuts + np.arange(len(cuts)), offsets)
    stops = starts + lengths
    tokens = [text[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]

    firsts = {0}
    for first in _after_stops(tokens, is_punctuation == 1):
        # An opening quote or bracket belongs to the sentence after it.
        opens = first > 1 and tokens[first - 1] in "\"'([" and stops[first - 2] < starts[first - 1]
        firsts.add(first - 1 if opens and stops[first - 1] == starts[first] else first)
    firsts.update(np.searchsorted(starts, [m.end() for m in _BLANK_LINE.finditer(text)]).tolist())
    bounds = sorted(firsts | {len(tokens)})
    sentences = tuple(pairwise(bounds))
    return tokens, sentences, tuple((int(starts[a]), int(stops[b - 1])) for a, b in sentences)


def _after_stops(tokens: list[str], is_punctuation: np.ndarray) -> list[int]:
    """The rule of spaCy's sentencizer, on arrays: the first token after a stop that is no mark."""
    is_stop = np.fromiter(map(_stops().__contains__, tokens), dtype=bool)
    others = np.flatnonzero(~(is_stop | is_punctuation))
    return others[np.diff(is_stop.cumsum()[others], prepend=0) > 0].tolist()


def _cuts(text: str) -> list[int]:
    cuts = {match.end() for match in _JOINED.finditer(text)}
    cuts.update(match.start() for match in _BEFORE_PLACEHOLDER.finditer(text))
    for match in _LONG_STRETCH.finditer(text):
        cuts.update(range(match.start() + LONGEST_TOKEN, match.end(), LONGEST_TOKEN))
    return sorted(cuts)


def _tokenize(text: str) -> np.ndarray:
    """Three rows for the tokens that are not space: offsets, lengths, and 1 for punctuation."""
    if len(_pipeline().vocab.strings) > STRINGS_KEPT:
        _pipeline.cache_clear()
    document = _pipeline().tokenizer(text)
    table = document.to_array(["IDX", "LENGTH", "IS_PUNCT", "IS_SPACE"]).astype(np.int64)
    return table[table[:, 3] == 0, :3].T


@lru_cache(1)
def _pipeline() -> Any:
    import spacy

    pipeline = spacy.blank("en")
    pipeline.tokenizer.max_cache_size = STRINGS_KEPT
    return pipeline


@cache
def _stops() -> frozenset[str]:
    from spacy.pipeline import Sentencizer

    return frozenset(Sentencizer.default_punct_chars)
