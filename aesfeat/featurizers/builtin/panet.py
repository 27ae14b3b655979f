"""PA-net's fixed poolings of soft term frequencies (Jiang et al., 2023, appendix A)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder

KERNEL_MEANS = np.linspace(-1, 1, 8)
KERNEL_WIDTH = 0.1
GRID = 2.0**20
TOKENS_AT_ONCE = 64
POOLINGS = ("mean", "min", "max")
RATE_TOKENS = 100
RATE_DECIMALS = 2


class SoftTerms(Featurizer):
    """The essay's length in tokens, then one sum for each distinct prompt token and kernel."""

    name = "soft-terms"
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


def unpack_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `SoftTerms` as sums (essays, prompt tokens, kernels) and essay lengths."""
    kernels = len(KERNEL_MEANS)
    return rows[:, 1:].reshape(len(rows), rows.shape[1] // kernels, kernels), rows[:, 0]


def prompt_tokens(encoder: Encoder, text: str) -> tuple[np.ndarray, np.ndarray]:
    """A prompt's distinct token IDs, and how often each occurs."""
    # A prompt that the tokenizer empties, such as one zero-width space, still needs a token.
    return np.unique(encoder.token_ids(text) or encoder.token_ids("."), return_counts=True)


def soft_term_frequencies(
    word_vectors: np.ndarray, prompt: np.ndarray, essays: Sequence[Sequence[int]]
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
    vectors = vectors.astype(float)
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.round(vectors / np.maximum(norms, 1e-12) * GRID) / GRID


class Panet(Featurizer):
    """Kernel-pooled soft term frequencies: how closely the essay's words match the prompt's."""

    name = "panet"
    needs_prompt_text = True
    needs_encoder = True
    cached = False
    paper = {"normalize": False}

    class Settings(BaseSettings):
        normalize: bool = True
        """Use log(1 + matches in 100 tokens). The paper's raw sums mostly count length."""

    def needs(self, selected: Sequence[str]) -> Sequence[Featurizer]:
        return [SoftTerms()]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [f"{pooling}_cosine{mean:+.2f}" for pooling in POOLINGS for mean in KERNEL_MEANS]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        frequencies = self.frequencies(*unpack_rows(batch.block(SoftTerms.name).values))
        return pool(frequencies, prompt_tokens(batch.encoder, batch.prompt.text)[1])

    def frequencies(self, sums: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The values to pool, from sums of the shape (essays, prompt tokens, kernels)."""
        if not self.settings.normalize:
            return sums
        rates = sums * (RATE_TOKENS / np.maximum(lengths, 1))[:, None, None]
        # A far kernel's faint tail matches nothing, and standardising would blow it up.
        return np.log1p(rates.round(RATE_DECIMALS))


def pool(frequencies: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each kernel's mean, minimum and maximum over a prompt whose tokens occur `counts` times."""
    mean = (frequencies * (counts / counts.sum())[:, None]).sum(axis=1)
    return np.hstack([mean, frequencies.min(axis=1), frequencies.max(axis=1)])
