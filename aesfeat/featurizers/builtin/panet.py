"""PA-net's fixed poolings of soft term frequencies (Jiang et al., 2023, appendix A)."""

from typing import Literal

import numpy as np

from aesfeat.featurizers.prompt_match import PromptMatch
from aesfeat.support.settings import Settings as BaseSettings

RATE_TOKENS = 100
RATE_DECIMALS = 2


class Panet(PromptMatch):
    """How many of the essay's words are the same as the prompt's, or near them in meaning."""

    name = "panet"
    paper = {"normalize": False}

    class Settings(BaseSettings):
        normalize: bool | Literal["log"] = True
        """Allow for the essay's length, by counting matches for each 100 words or word pieces. With
        false, the totals are used as in the paper, and mostly reflect length. `log` takes their
        logarithms, which is better where no other featurizer tells the length."""

    def frequencies(self, sums: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        if self.settings.normalize is not True:
            return np.log1p(sums) if self.settings.normalize else sums
        rates = sums * (RATE_TOKENS / np.maximum(lengths, 1))[:, None, None]
        # A far kernel's faint tail matches nothing, and standardising would blow it up.
        return np.log1p(rates.round(RATE_DECIMALS))
