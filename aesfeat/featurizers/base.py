"""The featurizer contract."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache, cached
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.support.settings import Component
from aesfeat.support.state import State
from aesfeat.text.analysis import Analysis, analyse
from aesfeat.text.encoder import Encoder
from aesfeat.text.keywords import Keywords
from aesfeat.text.vectors import Space

Matrix = Any
"""A float32 numpy array or scipy CSR matrix, one row for each essay."""
Derived = TypeVar("Derived")

DERIVED_KEPT = 6
ON_TOPIC = "Keeping to the question"
WORDING = "How far its wording is that of highly marked essays"
IMPRESSION = "How far it reads like a highly marked essay, to a language model"


class Meaning(NamedTuple):
    """What a column measures, as a parent would be told it."""

    aspect: str
    """The side of writing that it belongs to. Columns of one aspect make one reason."""
    words: str = ""
    merit: int = 0
    """1 if raters like more and -1 if fewer. `words` must then follow "more" and "fewer"."""


@dataclass(frozen=True)
class Block:
    """One featurizer's named columns."""

    columns: Sequence[str]
    values: Matrix
    standardize: bool = True
    """False where the columns share a unit, so that scaling each alone would do harm."""

    def take(self, rows: np.ndarray) -> "Block":
        return Block(self.columns, self.values[rows], self.standardize)

    def dense(self) -> np.ndarray:
        return self.values.toarray() if sparse.issparse(self.values) else self.values


def stack_rows(parts: Sequence[Matrix]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    return sparse.vstack(parts, "csr") if any(map(sparse.issparse, parts)) else np.vstack(parts)


@dataclass(frozen=True)
class Fitted:
    """Fitted state, with a hash of its content."""

    state: State = field(default_factory=dict, compare=False)
    digest: str = ""

    def derive(self, build: Callable[[State], Derived]) -> Derived:
        """`build(state)`, remembered: for lookup tables that are slow to make and big to store.

        `build` must be a named function that reads nothing but the state.
        """
        if (kept := _kept.get(self)) is None:
            return _derived(self, build)
        if build not in kept:
            kept[build] = build(self.state)
        return kept[build]

    def kept_ready(self) -> "Fitted":
        """Keep what is derived for as long as this lives, however many other states are used."""
        _kept.setdefault(self, {})
        return self


_kept: WeakKeyDictionary[Fitted, dict[Callable, Any]] = WeakKeyDictionary()


# By digest, since a state may hold phrases of the essays and must not outlive its model.
@cached(LRUCache(DERIVED_KEPT), key=lambda fitted, build: (fitted.digest, build), lock=Lock())
def _derived(fitted: Fitted, build: Callable[[State], Any]) -> Any:
    return build(fitted.state)


@dataclass(frozen=True)
class Batch:
    """The essays that a featurizer fits on or measures. None of them is empty.

    When measuring, all answer one prompt. Ratings and labels are present only when a featurizer
    that learns from ratings is fitted. Group columns never are.
    """

    corpus: Corpus
    encoder: Encoder
    seed: int
    """For `fit` alone: measuring must not be random."""
    fitted: Mapping[str, Fitted]
    """The state of this featurizer (once fitted) and of those that it needs."""
    block: Callable[[str], Block]
    """Gives these essays' columns from a featurizer that this one needs."""

    def __len__(self) -> int:
        return len(self.corpus)

    @property
    def texts(self) -> list[str]:
        return self.corpus.texts

    @property
    def prompt(self) -> Prompt:
        (prompt,) = self.corpus.prompts.values()
        return prompt

    @property
    def analyses(self) -> list[Analysis]:
        """Each essay's tokens, lemmas and sentences."""
        return [analyse(text) for text in self.texts]


class Featurizer(Component):
    """Turns essays into named columns. Subclasses give `name`, `columns` and `measure`."""

    learns_from: ClassVar[Literal["nothing", "text", "ratings"]] = "nothing"
    """What `fit` is handed; with "nothing" it is never called."""
    per_prompt: ClassVar[bool] = False
    """Fit once for each prompt. Otherwise once for all, or for all that a model is trained on."""
    crosses_prompts: ClassVar[bool] = True
    """The columns mean the same on every prompt. Ignored if `per_prompt`, which never crosses."""
    reads_prompt: ClassVar[bool] = True
    """False lets an essay's cached row serve under any prompt."""
    needs_prompt_text: ClassVar[bool] = False
    needs_encoder: ClassVar[bool] = False
    standardize: ClassVar[bool] = True
    """See `Block.standardize`. Sparse blocks are never standardised."""
    cached: ClassVar[bool] = True
    """False for rows that are cheaper to make than to store."""
    uses_word_lists: ClassVar[bool] = True
    """False keeps cached rows when spaCy, its lookups, wordfreq or the stemmer is upgraded."""
    block_weight: ClassVar[float | None] = None
    """The block's total variance in scorers that weigh blocks. None: by its width and sparsity."""
    writing_aspect: ClassVar[str] = ""
    """The side of writing that it measures, in plain words. By default, its summary."""

    @property
    def is_builtin(self) -> bool:
        return type(self).__module__.startswith("aesfeat.")

    def needs(self, selected: Sequence[str]) -> "Sequence[str | Featurizer]":
        """Other featurizers whose state or columns this one reads, given those in the model.

        A registered name brings that featurizer with the run's settings for it, even when its own
        columns are not selected. An instance is a private step, cached like any other.
        """
        return ()

    def suited_to(self, corpus: Corpus) -> "Featurizer":
        """This featurizer, or one with the settings that it would choose for such a corpus."""
        return self

    def unavailable(self, corpus: Corpus) -> str | None:
        """Why the corpus cannot feed this featurizer, with the fix; None if it can."""
        return None

    def fit(self, batch: Batch) -> State:
        """Learn from the batch. The state must hold all that is needed of files in the settings."""
        return {}

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        """The column names. The batch has a prompt and no essays."""
        raise NotImplementedError(f"{type(self).__name__} must define columns(batch, state).")

    def measure(self, batch: Batch, state: State) -> Matrix:
        """One row for each essay, which depends on no other essay in the batch."""
        raise NotImplementedError(f"{type(self).__name__} must define measure(batch, state).")

    def measure_training(self, batch: Batch, state: State) -> Matrix | None:
        """Rows for the rated essays that `fit` saw, where they should differ from `measure`'s."""
        return None

    def cache_tag(self, encoder: Encoder) -> str:
        """Anything else that changes the rows, such as the version of a library."""
        return ""

    def column_meaning(self, column: str) -> tuple[str, str, int]:
        """The fields of a `Meaning`, for explanations to use."""
        return Meaning(self.writing_aspect or self.summary().rstrip(".") or self.name)

    def prompt_keywords(self, prompt: Prompt, state: State) -> Keywords | dict[str, Any] | None:
        """The prompt's components and their keywords, for explanations to use."""
        return None

    def word_space(self, fitted: Fitted) -> Space | None:
        """Word vectors, for explanations to use where the model has no encoder."""
        return None
