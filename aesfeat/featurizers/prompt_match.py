"""The kind of featurizer that pools soft term frequencies (Jiang et al., 2023, appendix A)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from aesfeat.featurizers.base import ON_TOPIC, Batch, Featurizer
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder
from aesfeat.text.vectors import unit_rows

KERNEL_MEANS = np.linspace(-1, 1, 8)
KERNEL_WIDTH = 0.1
GRID = 2.0**20
TOKENS_AT_ONCE = 64
POOLINGS = ("mean", "min", "max")
Tokens = Sequence[int] | np.ndarray


@dataclass(frozen=True)
class Matched:
    """Some texts under one prompt, whose distinct `tokens` occur `counts` times."""

    tokens: np.ndarray
    counts: np.ndarray
    frequencies: np.ndarray
    """(texts, prompt tokens, kernels)"""

    def pooled(self) -> np.ndarray:
        """Each kernel's mean, minimum and maximum over the prompt."""
        mean = (self.frequencies * (self.counts / self.counts.sum())[:, None]).sum(axis=1)
        return np.hstack([mean, self.frequencies.min(axis=1), self.frequencies.max(axis=1)])


class PromptMatch(Featurizer):
    """How closely the essay's words match the prompt's. PANN attends to each prompt token."""

    needs_prompt_text = True
    needs_encoder = True
    cached = False
    block_weight = 0.05
    writing_aspect = ON_TOPIC

    def frequencies(self, sums: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The values to pool, from sums (essays, prompt tokens, kernels) and lengths in tokens."""
        return sums

    def needs(self, selected: Sequence[str]) -> Sequence[Featurizer]:
        return [SoftTerms()]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [f"{pooling}_cosine{mean:+.2f}" for pooling in POOLINGS for mean in KERNEL_MEANS]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return self.matched(batch).pooled()

    def matched(self, batch: Batch) -> Matched:
        rows = batch.block(SoftTerms.name).values
        sums = rows[:, 1:].reshape(len(rows), -1, len(KERNEL_MEANS))
        tokens, counts = prompt_tokens(batch.encoder, batch.prompt.text)
        return Matched(tokens, counts, self.frequencies(sums, rows[:, 0]))

    def compared(self, encoder: Encoder, prompt: np.ndarray, texts: Sequence[Tokens]) -> Matched:
        """As `matched`, for made-up token IDs."""
        tokens, counts = np.unique(prompt, return_counts=True)
        sums = soft_term_frequencies(encoder.word_vectors, tokens, texts)
        return Matched(tokens, counts, self.frequencies(sums, np.array([*map(len, texts)])))


class SoftTerms(Featurizer):
    """The essay's length in tokens, then one sum for each distinct prompt token and kernel."""

    name = "soft-terms"
    uses_word_lists = False
    crosses_prompts = False
    needs_prompt_text = True
    needs_encoder = True

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        tokens, _ = prompt_tokens(batch.encoder, batch.prompt.text)
        kernels = range(len(KERNEL_MEANS))
        return ["tokens", *(f"token{token}_kernel{k}" for token in tokens for k in kernels)]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        tokens, _ = prompt_tokens(batch.encoder, batch.prompt.text)
        essays = [batch.encoder.token_ids(text) for text in batch.texts]
        sums = soft_term_frequencies(batch.encoder.word_vectors, tokens, essays)
        return np.column_stack([list(map(len, essays)), sums.reshape(len(essays), -1)])


def prompt_tokens(encoder: Encoder, text: str) -> tuple[np.ndarray, np.ndarray]:
    """A prompt's distinct token IDs, and how often each occurs."""
    # A prompt that the tokenizer empties, such as one zero-width space, still needs a token.
    return np.unique(encoder.token_ids(text) or encoder.token_ids("."), return_counts=True)


def soft_term_frequencies(
    word_vectors: np.ndarray, prompt: np.ndarray, essays: Sequence[Tokens]
) -> np.ndarray:
    """RBF kernels of cosines, summed over each essay's tokens: (essays, prompt tokens, kernels).

    Each essay's word counts multiply one table of kernel values for the words in use.
    """
    tokens = np.concatenate([np.asarray(essay, dtype=int) for essay in essays])
    used, column = np.unique(tokens, return_inverse=True)
    row = np.repeat(np.arange(len(essays)), list(map(len, essays)))
    counts = sparse.csr_matrix((np.ones(len(row)), (row, column)), shape=(len(essays), len(used)))
    words = _directions(word_vectors[used])
    sums = np.empty((len(essays), len(prompt), len(KERNEL_MEANS)), dtype=np.float32)
    for start in range(0, len(prompt), TOKENS_AT_ONCE):
        part = slice(start, start + TOKENS_AT_ONCE)
        cosines = words @ _directions(word_vectors[prompt[part]]).T
        for kernel, mean in enumerate(KERNEL_MEANS):
            sums[:, part, kernel] = counts @ np.exp(-0.5 * ((cosines - mean) / KERNEL_WIDTH) ** 2)
    return sums


def _directions(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors on a grid that makes their dot products exact, whatever the batch or BLAS."""
    return np.round(unit_rows(vectors.astype(float)) * GRID) / GRID
