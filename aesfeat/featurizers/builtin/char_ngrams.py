"""Character n-grams, which see spelling, word endings and punctuation."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, ValidationInfo, field_validator
from scipy import sparse

from aesfeat.featurizers.base import WORDING, Batch, Featurizer, Meaning
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.analysis import plain
from aesfeat.text.grams import GramCounts, GramIndex, Symbols
from aesfeat.text.vectors import unit_rows

SPACE = "␣"
# These two bound the memory that a prompt with very many essays takes.
CHARACTERS_FITTED = 5_000_000
ESSAYS_AT_ONCE = 64


class CharNgrams(Featurizer):
    """How often the essay uses short runs of characters, which show spelling and punctuation."""

    name = "char-ngrams"
    writing_aspect = WORDING
    learns_from = "text"
    per_prompt = True
    reads_prompt = False
    uses_word_lists = False
    block_weight = 0.45

    class Settings(BaseSettings):
        size: int = Field(30_000, ge=1)
        """How many different runs of characters to count, one in each column. Those found in the
        most essays are kept."""
        shortest: int = Field(2, ge=1)
        """The fewest characters in a run. A space counts as one."""
        longest: int = Field(5, ge=1, le=12, validate_default=True)
        """The most characters in a run, up to 12."""

        @field_validator("longest")
        @classmethod
        def _in_order(cls, longest: int, known: ValidationInfo) -> int:
            if longest < known.data.get("shortest", 1):
                raise ValueError("it must not be less than shortest")
            return longest

    def fit(self, batch: Batch) -> State:
        texts = list(map(_spelt_out, batch.texts))
        texts = texts[:: 1 + sum(map(len, texts)) // CHARACTERS_FITTED]
        counted = GramCounts.of(_symbols(texts), self.settings.shortest, self.settings.longest)
        best = np.argsort(-counted.text_counts, kind="stable")[: self.settings.size]
        joined = "\0".join(texts)
        idf = 1 + np.log((1 + len(texts)) / (1 + counted.text_counts[best]))
        return {"ngrams": [joined[span] for span in counted.spans(best)], "idf": idf.astype("f4")}

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return state["ngrams"]

    def measure(self, batch: Batch, state: State) -> sparse.csr_matrix:
        index = batch.fitted[self.name].derive(_index)
        texts, parts = batch.texts, []
        for start in range(0, len(texts), ESSAYS_AT_ONCE):
            part = list(map(_spelt_out, texts[start : start + ESSAYS_AT_ONCE]))
            counts = index.count(_symbols(part))
            counts.data = (1 + np.log(counts.data)) * state["idf"][counts.indices]
            parts.append(unit_rows(counts))
        return sparse.vstack(parts, "csr")

    def column_meaning(self, column: str) -> Meaning:
        return Meaning(self.writing_aspect, f"the letters “{column.replace(SPACE, ' ')}”")


def _spelt_out(text: str) -> str:
    """In lower case, with a visible mark for each stretch of white space and for both ends."""
    return SPACE.join(["", *plain(text).lower().split(), ""])


def _index(state: State) -> GramIndex:
    return GramIndex(_symbols(state["ngrams"]))


def _symbols(texts: Sequence[str]) -> Symbols:
    joined = "\0".join([*texts, ""]).encode("utf-32-le")
    return Symbols.of(np.frombuffer(joined, dtype="<u4"), list(map(len, texts)))
