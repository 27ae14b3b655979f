"""Featurizers as a step of a scikit-learn pipeline."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from aesfeat.corpora.corpus import LONE_PROMPT, Corpus, Essay, Prompt
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.base import Block, Featurizer, Matrix
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.extract import fitted_features
from aesfeat.featurizers.features import measure_ahead, training_blocks
from aesfeat.support.context import in_context
from aesfeat.support.messages import AesfeatError, first_few
from aesfeat.support.workspace import Workspace


class EssayFeatures(TransformerMixin, BaseEstimator):
    """Turns the texts of essays on one prompt into columns; sparse if any block is.

    It learns only from what `fit` is given, so it is safe inside cross-validation. Inside one
    `with aesfeat.Context():`, the folds share each essay's analysis, which is quicker.
    """

    def __init__(
        self,
        features: Sequence[str | Featurizer] = ("surface",),
        *,
        prompt: str = "",
        encoder: str | Path | None = None,
        seed: int = 0,
        workspace: Workspace | None = None,
    ) -> None:
        self.features = features
        self.prompt = prompt
        self.encoder = encoder
        self.seed = seed
        self.workspace = workspace

    def fit(self, X: Iterable[str], y: ArrayLike | None = None) -> Self:
        self._fit(self._corpus(X, y))
        return self

    @in_context()
    def fit_transform(self, X: Iterable[str], y: ArrayLike | None = None) -> Matrix:
        corpus = self._corpus(X, y)
        self._fit(corpus)
        return _side_by_side(training_blocks(self.features_, corpus))

    @in_context()
    def transform(self, X: Iterable[str]) -> Matrix:
        check_is_fitted(self)
        corpus = self._corpus(X, None)
        measure_ahead(self.features_, corpus)
        return _side_by_side(self.features_.blocks(corpus))

    @in_context()
    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        fitted, prompt = self.features_, Prompt(LONE_PROMPT, self.prompt)
        names = [f"{n}.{c}" for n in fitted.selection.names for c in fitted.columns(n, prompt)]
        return np.array(names, dtype=object)

    def _fit(self, corpus: Corpus) -> None:
        catalog, workspace = Catalog(features=self.features), self.workspace or Workspace()
        self.features_ = fitted_features(
            corpus, self.features, catalog, self.encoder, self.seed, workspace
        )

    def _corpus(self, texts: Iterable[str], ratings: ArrayLike | None) -> Corpus:
        if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
            raise AesfeatError("X must be a list or a single column of essay texts.")
        texts = list(texts)
        unusable = [i for i, t in enumerate(texts) if not isinstance(t, str) or not t.strip()]
        if unusable or not texts:
            raise AesfeatError(
                f"X has no text at position {first_few(unusable or [0])}. Leave it out."
            )
        texts = [clean_essay(text) for text in texts]
        human: list[float | None] = [None] * len(texts)
        scale = None
        if ratings is not None:
            values = np.asarray(ratings, dtype=float)
            if values.shape != (len(texts),) or not np.isfinite(values).all():
                raise AesfeatError("y must hold one finite rating for each text in X.")
            human = values.tolist()
            step = 1.0 if (values == values.round()).all() else None
            scale = Scale(values.min(), values.min() + (np.ptp(values) or 1), step)
        rows = enumerate(zip(texts, human, strict=True))
        essays = tuple(Essay(str(i), LONE_PROMPT, text, score) for i, (text, score) in rows)
        return Corpus(essays, {LONE_PROMPT: Prompt(LONE_PROMPT, self.prompt, scale=scale)})


def _side_by_side(blocks: dict[str, Block]) -> Matrix:
    parts = [block.values for block in blocks.values()]
    if any(map(sparse.issparse, parts)):
        return sparse.hstack([sparse.csr_matrix(part) for part in parts], "csr")
    return np.hstack(parts)
