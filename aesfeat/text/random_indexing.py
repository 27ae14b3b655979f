"""The word vectors of `ri`: learned by Random Indexing, or read from a word2vec or GloVe file.

In Random Indexing, a word's vector is the sum of its neighbours' random index vectors.
"""

import gzip
import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.state import State
from aesfeat.text.analysis import is_content
from aesfeat.text.lexicon import lexeme
from aesfeat.text.vectors import NON_ZEROS, Words, index_vectors, unit_rows

LONGEST_LINE = 1_000_000
# spaCy's tokenizer would take minutes here. What follows an apostrophe is never a content word.
_WORD = re.compile(r"(?<![\w'’])(?>[^\W\d_]+)(?!['’]t\b)|(?<=\W['’])[^\W\d_]+")
MOST_WORDS = 100_000
FEWEST_USES = 2
WORDS_A_CHUNK = 2_000_000
ROWS_A_CHUNK = 2_000
_GAP = -1

MOST_READ = 400_000
"""Such files list common words first, and the longest hold millions of names and phrases."""
_HEADER = re.compile(rb"\d+ \d+\s*")
_TEXT_ROW = re.compile(rb"\S+( [-+.\deE]+){2,}\s*")


def background_lines(paths: Iterable[Path]) -> Iterator[list[str]]:
    """The content lemmas of each line of these text files, gzipped files and folders."""
    for path in paths:
        words = 0
        for file in _files(path):
            for line in _lines(file):
                lemmas = [lexeme(word)[2] for word in _WORD.findall(line)]
                words += len(lemmas)
                yield list(filter(is_content, lemmas))
        if not words:
            raise AesfeatError(f"The background {path} holds no words. Give it plain text.")


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts)
    ]


def _lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix == ".gz" else open
    damaged = False
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            for line in iter(partial(file.readline, LONGEST_LINE), ""):
                if "\0" in line:
                    raise AesfeatError(
                        f"The background file {path} is not plain text. Save it as UTF-8."
                    )
                damaged = damaged or "\ufffd" in line
                yield line
    except (OSError, EOFError, zlib.error) as error:
        raise AesfeatError(f"Cannot read the background file {path}: {error}.") from error
    if damaged:
        notice(f"The background file {path} is not all UTF-8; words were split at the bad bytes.")


def _chunks(texts: Iterable[Words], ids: dict[str, int], window: int) -> Iterator[np.ndarray]:
    """The words' numbers, with a window's gap after each text."""
    chunk = array("i")
    for words in texts:
        chunk.extend([*map(ids.__getitem__, words), *[_GAP] * window])
        if len(chunk) >= WORDS_A_CHUNK:
            yield np.array(chunk)
            chunk = array("i")
    yield np.array(chunk)


def learn_space(
    essays: Iterable[Words], background: Iterable[Words], dimensions: int, window: int, seed: int
) -> State:
    """The state of an `IndexedSpace`: the counts and the seed, from which any vector follows."""
    ids: dict[str, int] = defaultdict(count().__next__)
    uses, pairs = np.zeros(0, dtype=np.int64), sparse.csr_matrix((0, 0), dtype=np.float32)
    for texts in (essays, background):
        known_before = len(ids)
        for chunk in _chunks(texts, ids, window):
            earlier = np.pad(uses, (0, len(ids) - len(uses)))
            uses = earlier + np.bincount(chunk[chunk != _GAP], minlength=len(ids))
            near = np.hstack([(chunk[:-step], chunk[step:]) for step in range(1, window + 1)])
            near = near[:, (near != _GAP).all(axis=0)]
            pairs.resize((len(ids), len(ids)))
            pairs += sparse.csr_matrix((np.ones(near.shape[1], np.float32), near), pairs.shape)
    # Where the vocabulary must be cut, the essays' own words stay before the background's.
    ranked = np.lexsort((-uses, np.arange(len(uses)) >= known_before))
    kept = ranked[uses[ranked] >= FEWEST_USES][:MOST_WORDS]
    words = list(ids)
    state: State = {
        "words": [words[number] for number in kept],
        "pairs": pairs[kept][:, kept].sorted_indices(),
        "mean": np.zeros(dimensions, dtype=np.float32),
        "seed": seed,
    }
    uncentred = IndexedSpace(state)
    total = np.zeros(dimensions)
    for start in range(0, len(kept), ROWS_A_CHUNK):
        total += uncentred.vectors(state["words"][start : start + ROWS_A_CHUNK]).sum(0, dtype=float)
    return {**state, "mean": (total / max(len(kept), 1)).astype(np.float32)}


class IndexedSpace:
    """Unit context vectors less their mean, without which all long texts would look alike.

    A word never seen stands for itself alone, so that a new prompt's own words still match.
    """

    def __init__(self, state: State) -> None:
        self.mean, self.seed = state["mean"], state["seed"]
        self.rows = {word: row for row, word in enumerate(state["words"])}
        self.contexts = (state["pairs"] + state["pairs"].T).tocsr()
        self.indexes = index_vectors(state["words"], len(self.mean), self.seed)

    def vectors(self, words: Words) -> np.ndarray:
        seen = np.array([word in self.rows for word in words], dtype=bool)
        rows = np.array([self.rows[word] for word in words if word in self.rows], dtype=int)
        unseen = [word for word in words if word not in self.rows]
        vectors = np.empty((len(words), len(self.mean)), dtype=np.float32)
        vectors[seen] = unit_rows((self.contexts[rows] @ self.indexes).toarray()) - self.mean
        # Another seed, or the word would resemble those that it stands beside.
        vectors[~seen] = index_vectors(unseen, len(self.mean), self.seed + 1).toarray()
        return vectors


def read_space(path: Path) -> State:
    """The state of a `ReadySpace`: centred unit vectors of the commonest content words."""
    loaded = _load(path)
    rows: dict[str, int] = {}
    for row, word in enumerate(loaded.index_to_key):
        lower = (word or "").lower()
        # Where both are listed, `apple` speaks for the word, not `Apple`.
        wanted = word == lower if lower in rows else len(rows) < MOST_WORDS
        if wanted and "_" not in lower and is_content(lower):
            rows[lower] = row
    vectors = loaded.vectors[list(rows.values())]
    if not rows or loaded.vector_size < NON_ZEROS or not np.isfinite(vectors).all():
        raise _no_vectors(f"{path} must list words, each with {NON_ZEROS} or more finite numbers.")
    vectors = unit_rows(vectors)
    return {"words": list(rows), "vectors": (vectors - vectors.mean(0)).astype(np.float16)}


def _load(path: Path) -> Any:
    from gensim.models import KeyedVectors

    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            first, second = file.readline(100_000), file.readline(100_000)
        has_header = _HEADER.fullmatch(first) is not None
        return KeyedVectors.load_word2vec_format(
            str(path.absolute()),
            binary=has_header and not _TEXT_ROW.fullmatch(second),
            no_header=not has_header,
            limit=MOST_READ,
            unicode_errors="replace",
        )
    except (OSError, EOFError, ValueError, TypeError, zlib.error) as error:
        raise _no_vectors(f"Cannot read word vectors from {path}: {str(error)[:200]}.") from error


def _no_vectors(problem: str) -> AesfeatError:
    fix = f"Give {option('vectors')} a word2vec file (text or binary) or a GloVe file."
    return AesfeatError(problem, fix)


class ReadySpace:
    """A word that the file lacks stands for itself alone."""

    def __init__(self, state: State) -> None:
        self.table = state["vectors"]
        self.rows = {word: row for row, word in enumerate(state["words"])}

    def vectors(self, words: Words) -> np.ndarray:
        rows = np.array([self.rows.get(word, -1) for word in words], dtype=int)
        unseen = [word for word in words if word not in self.rows]
        vectors = self.table[rows].astype(np.float32)
        vectors[rows < 0] = index_vectors(unseen, self.table.shape[1], seed=0).toarray()
        return vectors
