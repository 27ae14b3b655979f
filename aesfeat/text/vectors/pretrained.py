"""Ready-made word2vec or GloVe vectors, in the place of a Random Indexing space."""

import gzip
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.support.messages import AesfeatError
from aesfeat.support.state import State
from aesfeat.text.analysis import is_content
from aesfeat.text.vectors import NON_ZEROS, Words, index_vectors, unit_rows
from aesfeat.text.vectors.random_indexing import MOST_WORDS

MOST_READ = 400_000
"""Such files list common words first, and the longest hold millions of names and phrases."""
_HEADER = re.compile(rb"\d+ \d+\s*")
_TEXT_ROW = re.compile(rb"\S+( [-+.\deE]+){2,}\s*")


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
        raise AesfeatError(
            f"{path} must list words, each with {NON_ZEROS} or more finite numbers. "
            "Give --vectors a word2vec or GloVe file."
        )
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
        raise AesfeatError(
            f"Cannot read word vectors from {path}: {str(error)[:200]}. "
            "Give --vectors a word2vec file (text or binary) or a GloVe file."
        ) from error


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
