"""The reader's small network, which goes through an essay's phrases in both directions."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from aesfeat.text.argument.elements import LEVELS, TYPES
from aesfeat.text.argument.phrases import Phrases
from aesfeat.text.vectors import unit_rows

INPUT, MEMORY, JUDGE = 128, 96, 64
DROPOUT, INPUT_DROPOUT = 0.3, 0.3
CLUES = 26
NEAR = 2
"""Phrases this close share words anyway, so their likeness tells of no restatement."""


class Network(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.vectors, self.clues = nn.Linear(width, INPUT), nn.Linear(CLUES, INPUT)
        # Two, where one with both directions would need packing, which is slow on a CPU.
        self.onward, self.back = (nn.LSTM(INPUT, MEMORY, batch_first=True) for _ in range(2))
        self.role = nn.Linear(2 * MEMORY + INPUT, len(TYPES) + 2)
        self.level = nn.Sequential(
            nn.Linear(4 * MEMORY + INPUT, JUDGE), nn.GELU(), nn.Linear(JUDGE, len(LEVELS))
        )

    def forward(self, vectors: Tensor, clues: Tensor, lengths: Tensor) -> list[Tensor]:
        """For each padded essay's phrases, the logits of `types`, `opens` and `levels`."""
        place, essay = torch.arange(vectors.shape[1]), torch.arange(len(lengths))[:, None]
        real = place < lengths[:, None]
        turned = essay, torch.where(real, lengths[:, None] - 1 - place, place)
        if self.training:
            vectors = vectors * functional.dropout(torch.ones_like(vectors[:, :1]), INPUT_DROPOUT)
        alone = self._dropped(functional.gelu(self.vectors(vectors) + self.clues(clues)))
        among = torch.cat([self.onward(alone)[0], self.back(alone[turned])[0][turned]], -1)
        among = self._dropped(among)
        whole = (among * real[..., None]).sum(1, keepdim=True) / lengths[:, None, None]
        role = self.role(torch.cat([among, alone], -1))
        level = self.level(torch.cat([among, alone, whole.expand_as(among)], -1))
        return [role[..., :-1], role[..., -1], level]

    def _dropped(self, values: Tensor) -> Tensor:
        return functional.dropout(values, DROPOUT, self.training)


def inputs(
    phrases: Phrases, mean: np.ndarray, spread: np.ndarray, *, paragraphs: bool = True
) -> tuple[Tensor, Tensor]:
    """The standardised vectors, and the clues of each phrase's place and likeness to others."""
    vectors = (phrases.vectors - mean) / spread
    words = phrases.words.astype(float)
    in_paragraphs = _in_paragraphs(words, phrases.opens_paragraph) * paragraphs
    clues = np.c_[_in_essay(words, phrases.opens_sentence), in_paragraphs, _echoes(vectors, words)]
    return torch.tensor(vectors.reshape(len(words), -1) / 2).float(), torch.tensor(clues).float()


def _in_essay(words: np.ndarray, opens: np.ndarray) -> np.ndarray:
    total, before = words.sum(), words.cumsum() - words
    _, size, ahead = _within(words, opens)
    counts = _squashed(before, total - before - words, words)
    length = np.full(len(words), np.log(total) - 6)
    closes = np.append(opens[1:], True)
    return np.c_[before / total, counts, length, opens, closes, _squashed(size), ahead / size]


def _in_paragraphs(words: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """All 0 for a text without paragraphs, as many corpora store theirs."""
    number, size, ahead = _within(words, opens)
    ends = np.c_[opens, np.append(opens[1:], True), number == 0, number == number[-1]]
    counts, place = _squashed(ahead, size - ahead - words, size), number / max(number[-1], 1)
    return np.c_[np.ones(len(words)), ends, ahead / size, counts, place] * (number[-1] > 0)


def _within(words: np.ndarray, opens: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The number of each phrase's group, that group's words, and its words before the phrase."""
    number, before = opens.cumsum() - 1, words.cumsum() - words
    return number, np.bincount(number, words)[number], before - before[opens][number]


def _squashed(*counts: np.ndarray) -> np.ndarray:
    return np.log1p(np.column_stack(counts)) / 3


def _echoes(vectors: np.ndarray, words: np.ndarray) -> np.ndarray:
    """A position returns in the conclusion, and a claim in its paragraph, on any topic."""
    units, at = unit_rows(vectors[:, 0]), np.arange(len(words))
    alike = units @ units.T
    np.fill_diagonal(alike, 0)
    place, later = (words.cumsum() - words / 2) / words.sum(), at - at[:, None]
    far = np.abs(later) > NEAR
    among = far & (place < 0.25), far & (place > 0.8), later < 0, later > NEAR
    best, beside = ((alike * chosen).max(1) for chosen in among), np.diag(alike, 1)
    usual = 3 * alike @ words / words.sum()
    return 2 * np.column_stack([usual, *best, np.append(0, beside), np.append(beside, 0)])
