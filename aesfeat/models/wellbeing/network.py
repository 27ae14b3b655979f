"""The two networks in weights.npz, which give the log-odds that words are a disclosure."""

from collections.abc import Container, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

import numpy as np

from aesfeat.text.lexicon import WORDS_KEPT

LAYERS, HEADS, LONGEST = 3, 12, 96
"""The reader's shape, and the most tokens that it reads at once."""
SKIM_GAIN = 15
"""Brings the word vectors to about unit size, at which the skimmer learns fastest."""
SPECIAL = ("[UNK]", "[CLS]", ".")
UNKNOWN, START, STOP = range(len(SPECIAL))
MIDDLE = 7.5
"""A large matrix has a scale for each row, and four bits for each weight, which count from here."""


def tokens_of(words: Sequence[str]) -> list[int]:
    return [*(token for word in words for token in _tokens(word)), STOP]


def pieces(word: str, known: Container[str]) -> list[str]:
    """WordPiece: the longest known start of the word, then of what is left."""
    found, start = [], 0
    while start < len(word) <= 20:
        tried = ("##" * bool(start) + word[start:stop] for stop in range(len(word), start, -1))
        if not (piece := next((piece for piece in tried if piece in known), None)):
            break
        found.append(piece)
        start += len(piece.removeprefix("##"))
    return found if start == len(word) else [SPECIAL[UNKNOWN]]


def skim(sentences: Sequence[list[int]], most: int) -> list[np.ndarray]:
    """A quick opinion of each sentence, then of each two in a row, and so on up to `most`."""
    words = np.pad(_skimmed_words()[np.concatenate(sentences)], ((1, 1), (0, 0)))
    phrases = _layer("skim.phrases", np.hstack([words[:-2], words[1:-1], words[2:]]))
    starts = np.cumsum([0, *map(len, sentences[:-1])])
    seen, odds = np.maximum.reduceat(phrases, starts).clip(0), []
    for _ in range(most):
        odds.append(_layer("skim.odds", _layer("skim.hidden", seen).clip(0))[:, 0])
        seen = np.maximum(seen[:-1], seen[1:])
    return odds


def read(windows: Sequence[list[int]]) -> np.ndarray:
    """A transformer's opinion of each window. It is about a hundred times as slow as `skim`."""
    weights = _weights()
    rows = [[START, *window][:LONGEST] for window in windows]
    spans = [slice(*span) for span in pairwise(np.cumsum([0, *map(len, rows)]))]
    x = np.vstack([weights["words"][row] + weights["places"][: len(row)] for row in rows])
    x = _normed("start", x)
    for n in range(LAYERS):
        asked = _layer(f"{n}.ask", x)
        heard = np.vstack([_attend(asked[span]) for span in spans])
        x = _normed(f"{n}.heard", x + _layer(f"{n}.hear", heard))
        wide = _layer(f"{n}.widen", x)
        wide *= 0.5 + 0.5 * np.tanh(wide * (0.79788 + 0.035677 * wide * wide))  # GELU
        x = _normed(f"{n}.end", x + _layer(f"{n}.narrow", wide))
    return _layer("odds", np.array([x[span].mean(axis=0) for span in spans]))[:, 0]


def _attend(asked: np.ndarray) -> np.ndarray:
    queries, keys, values = asked.reshape(len(asked), 3, HEADS, -1).transpose(1, 2, 0, 3)
    scores = queries @ keys.mT * keys.shape[-1] ** -0.5
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    heard = shares @ values / shares.sum(axis=-1, keepdims=True)
    return heard.transpose(1, 0, 2).reshape(len(asked), -1)


def _layer(name: str, x: np.ndarray) -> np.ndarray:
    return x @ _weights()[name].T + _weights()[f"{name}.bias"]


def _normed(name: str, x: np.ndarray) -> np.ndarray:
    x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    return x * _weights()[name] + _weights()[f"{name}.bias"]


@lru_cache(WORDS_KEPT)
def _tokens(word: str) -> list[int]:
    return [_vocabulary()[piece] for piece in pieces(word, _vocabulary())]


@cache
def _vocabulary() -> dict[str, int]:
    names = _weights()["vocabulary"].tobytes().decode().split()
    return {name: token for token, name in enumerate(names)}


@cache
def _skimmed_words() -> np.ndarray:
    return _layer("skim.words", _weights()["words"] * SKIM_GAIN)


@cache
def _weights() -> dict[str, np.ndarray]:
    with files(__package__).joinpath("weights.npz").open("rb") as file:
        stored = dict(np.load(file))
    weights = {}
    for name, array in stored.items():
        if (scale := stored.get(f"{name}.scale")) is not None:
            array = (np.hstack([array >> 4, array & 15]).astype(np.float32) - MIDDLE) * scale
        weights[name] = array if name == "vocabulary" else array.astype(np.float32)
    return weights
