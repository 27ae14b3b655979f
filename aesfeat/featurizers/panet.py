"""PA-net's fixed poolings of soft term frequencies (Jiang et al., 2023, appendix A)."""

from collections.abc import Sequence

import numpy as np

from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.featurizers.soft_terms import KERNEL_MEANS, SoftTerms, prompt_tokens, unpack_rows
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State

POOLINGS = ("mean", "min", "max")
RATE_TOKENS = 100
RATE_DECIMALS = 2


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
