"""Predicted thesis clarity errors: Persing and Ng's type 7."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator
from scipy import sparse
from scipy.special import expit

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.argument_reading import ArgumentReading, readings_in
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.featurizers.builtin.argument import Argument
from aesfeat.support.messages import AesfeatError, first_few, option, told
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.argument.elements import TYPES, Reading
from aesfeat.text.argument.reader import chosen_reader

INPUTS = ("ri", "ngrams", "thesis-keywords", "prompt-keywords", "lda", "rated-topics")
LONE_INPUT = "ngrams"
"""What the classifiers read when the model has none of types 1 to 6. Any corpus can feed it."""
ERRORS = (
    "confusing_phrasing",
    "incomplete_prompt_response",
    "relevance_to_prompt",
    "missing_details",
    "writer_position",
)
READ_ERRORS = ("missing_position", "ineffective_position")
PRIOR_VARIANCE = 1.0
INNER_FOLDS = 5


class ErrorInputs(Featurizer):
    """The blocks that the classifiers read, side by side."""

    name = "thesis-error-inputs"
    cached = False

    class Settings(BaseSettings):
        blocks: tuple[str, ...]

    def needs(self, selected: Sequence[str]) -> Sequence[str]:
        return self.settings.blocks

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [column for name in self.settings.blocks for column in batch.block(name).columns]

    def measure(self, batch: Batch, state: State) -> sparse.csr_matrix:
        blocks = [sparse.csr_matrix(batch.block(name).values) for name in self.settings.blocks]
        return sparse.hstack(blocks, format="csr")


class ThesisErrors(Featurizer):
    """How likely the essay's thesis is to have each fault that people labelled in others."""

    name = "thesis-errors"
    writing_aspect = "Clarity of its main point"
    learns_from = "ratings"
    per_prompt = True
    block_weight = 0.05
    cached = False
    paper = {"train_on": "labels"}

    class Settings(BaseSettings):
        labels: tuple[str, ...] = Field(ERRORS, min_length=1)
        """The names of the corpus's columns that label the faults. Each holds 1 if the essay has
        that fault, and 0 if it does not."""
        train_on: Literal["out-of-fold", "labels"] = "out-of-fold"
        """What the scorer is shown for its training essays. `out-of-fold` shows chances predicted
        without the essay's own labels, as a new essay's will be. `labels` shows the true labels,
        as the paper did."""
        from_reader: bool = False
        """Take the chances of a missing and of an ineffective position from the argument reader,
        and learn nothing. This is turned on for a corpus that has none of the usual labels."""

        @field_validator("labels")
        @classmethod
        def _distinct(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(labels))

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        if self.settings.from_reader:
            vars(self).update(learns_from="nothing", per_prompt=False)

    def suited_to(self, corpus: Corpus) -> Featurizer:
        is_labelled = any(essay.labels.keys() & set(ERRORS) for essay in corpus)
        if is_labelled or self.settings.labels != ERRORS or not chosen_reader():
            return self
        return type(self)(**dict(self.settings) | {"from_reader": True})

    def needs(self, selected: Sequence[str]) -> Sequence[str | Featurizer]:
        if self.settings.from_reader:
            return [Argument.name]
        return [ErrorInputs(blocks=[name for name in INPUTS if name in selected] or [LONE_INPUT])]

    def unavailable(self, corpus: Corpus) -> str | None:
        parts = {} if self.settings.from_reader else corpus.rated().by_prompt()
        for prompt, part in parts.items():
            unlabelled = np.isnan(self._labels(part)).all(axis=0)
            if unlabelled.any():
                missing = first_few(np.array(self.settings.labels)[unlabelled])
                return told(
                    f"it learns from the 0/1 columns {missing}, which prompt {prompt!r} lacks.",
                    f"Give them with {option('labels')}, or name others with "
                    f"{option('set', 'thesis-errors.labels=A,B')}.",
                )
        return None

    def fit(self, batch: Batch) -> State:
        inputs = _inputs(batch)
        fits = [_classifier(inputs, labels) for labels in self._labels(batch.corpus).T]
        return {"weights": np.column_stack([w for w, _ in fits]), "biases": [b for _, b in fits]}

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return READ_ERRORS if self.settings.from_reader else self.settings.labels

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        if self.settings.from_reader:
            found = readings_in(batch.block(ArgumentReading.name).values)
            return np.array(list(map(position_errors, found)))
        return expit(_inputs(batch) @ state["weights"] + np.array(state["biases"]))

    def measure_training(self, batch: Batch, state: State) -> np.ndarray:
        labels = self._labels(batch.corpus)
        if self.settings.train_on == "labels":
            return np.where(np.isnan(labels), self.measure(batch, state), labels)
        inputs = _inputs(batch)
        return np.column_stack([_out_of_fold(inputs, column, batch.seed) for column in labels.T])

    def _labels(self, corpus: Corpus) -> np.ndarray:
        """One column for each error, with NaN where an essay is not labelled."""
        names = self.settings.labels
        labels = np.array([[essay.labels.get(name, np.nan) for name in names] for essay in corpus])
        for row, column in np.argwhere(~np.isnan(labels) & ~np.isin(labels, (0, 1))):
            raise AesfeatError(
                f"Essay {corpus.essays[row].id!r} has {labels[row, column]:g} in the column "
                f"{names[column]!r}. thesis-errors needs 1 for an error and 0 for none."
            )
        return labels


def position_errors(reading: Reading) -> tuple[float, float]:
    """The chances of `READ_ERRORS`."""
    stating = reading.types[:, TYPES.index("position")]
    if not stating.any():
        return 1, 0
    # Squared, so that the many phrases which are surely something else have no say.
    weak = np.average(reading.levels[:, 0], weights=reading.words * stating.astype(float) ** 2)
    return 1 - stating.max(), stating.max() * weak


def _inputs(batch: Batch) -> sparse.csr_matrix:
    return batch.block(ErrorInputs.name).values.astype(float)


def _classifier(inputs: sparse.csr_matrix, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Maximum entropy with a Gaussian prior, as MALLET's."""
    from sklearn.linear_model import LogisticRegression

    known = ~np.isnan(labels)
    errors, others = np.sum(labels == 1), np.sum(labels == 0)
    if not (errors and others and inputs.shape[1]):
        return np.zeros(inputs.shape[1]), float(np.log((errors + 1) / (others + 1)))
    model = LogisticRegression(C=PRIOR_VARIANCE, max_iter=1000).fit(inputs[known], labels[known])
    return model.coef_[0], float(model.intercept_[0])


def _out_of_fold(inputs: sparse.csr_matrix, labels: np.ndarray, seed: int) -> np.ndarray:
    # Errors are dealt out evenly, or a fold's base rate would give its own labels away.
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    folds = np.empty(len(labels), dtype=int)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels))
    folds %= INNER_FOLDS
    values = np.empty(len(labels))
    for fold in np.unique(folds):
        held = folds == fold
        weights, bias = _classifier(inputs[~held], labels[~held])
        values[held] = expit(inputs[held] @ weights + bias)
    return values
