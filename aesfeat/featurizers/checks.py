"""The featurizer contract, as checks that any featurizer can be put through."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.read import read_corpus
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.cache import as_stored
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.extract import fitted_features
from aesfeat.featurizers.features import Features, training_blocks
from aesfeat.support.context import in_context
from aesfeat.support.messages import AesfeatError
from aesfeat.support.workspace import Workspace

ODD_TEXTS = (
    *("a", "...", "NA", "12345", "\u200b", "!" * 2000, "word " * 700),
    "Ünïcödé ’quotes’ 你好 مرحبا 🙂",
    "@CAPS1 left.then\n\n\n[SEP] <b>\x00",
)


@in_context()
def check_featurizer(
    featurizer: Featurizer | type[Featurizer],
    corpus: Corpus | None = None,
    *,
    encoder: str | Path | None = None,
) -> None:
    """Raise AesfeatError at the first promise that the featurizer breaks.

    It is tried on `corpus` (by default the bundled sample), and no cache hides anything.
    """
    made = featurizer() if isinstance(featurizer, type) else featurizer
    corpus = (corpus or read_corpus(ESSAYS, prompts=PROMPTS)).written()
    with tempfile.TemporaryDirectory() as folder:
        trial = _Trial(made, corpus, encoder, Path(folder))
        for promise, holds in _PROMISES.items():
            if not holds(trial):
                raise AesfeatError(f"The featurizer {made.name} breaks its contract: {promise}.")


class _Trial:
    def __init__(
        self, featurizer: Featurizer, corpus: Corpus, encoder: str | Path | None, folder: Path
    ) -> None:
        self.featurizer, self.name, self.corpus = featurizer, featurizer.name, corpus
        self._encoder, self._folder, self._numbers = encoder, folder, count()
        self.features = self.fit(featurizer)
        self.essays = next(iter(corpus.by_prompt().values()))
        self.rows = self.measure(self.essays)

    def _empty_cache(self) -> Workspace:
        return Workspace(self._folder / str(next(self._numbers)), jobs=1)

    def fit(self, featurizer: Featurizer) -> Features:
        catalog, workspace = Catalog(features=[featurizer]), self._empty_cache()
        return fitted_features(self.corpus, [featurizer], catalog, self._encoder, 0, workspace)

    def measure(self, corpus: Corpus, features: Features | None = None) -> np.ndarray:
        uncached = replace(features or self.features, workspace=self._empty_cache())
        return uncached.block(self.name, corpus).dense()

    def agrees_on(self, rows: list[int]) -> bool:
        subset = self.essays.take(rows)
        return _same(self.measure(subset), self.rows[rows])


def _same(left: np.ndarray, right: np.ndarray) -> bool:
    return left.shape == right.shape and np.allclose(left, right, rtol=1e-5, atol=1e-6)


def _names_its_columns(trial: _Trial) -> bool:
    for prompt in trial.corpus.prompts.values():
        names = trial.features.columns(trial.name, prompt)
        if not names or len(set(names)) < len(names) or not all(isinstance(n, str) for n in names):
            return False
    return True


def _crosses(trial: _Trial) -> bool:
    names = {tuple(trial.features.columns(trial.name, p)) for p in trial.corpus.prompts.values()}
    return len(names) == 1 or not trial.features.selection.crosses_prompts(trial.name)


def _ignores_the_prompt(trial: _Trial) -> bool:
    if trial.featurizer.reads_prompt:
        return True
    other = {n: replace(p, text="Why?", source="") for n, p in trial.essays.prompts.items()}
    return _same(trial.measure(replace(trial.essays, prompts=other)), trial.rows)


def _ignores_ids(trial: _Trial) -> bool:
    renamed = trial.essays.with_essays(replace(e, id=f"other {e.id}") for e in trial.essays)
    return not trial.featurizer.cached or _same(trial.measure(renamed), trial.rows)


def _takes_any_text(trial: _Trial) -> bool:
    prompt = trial.essays.essays[0].prompt
    odd = (Essay(f"odd {number}", prompt, text) for number, text in enumerate(ODD_TEXTS))
    return len(trial.measure(trial.essays.with_essays(odd))) == len(ODD_TEXTS)


def _trains(trial: _Trial) -> bool:
    if trial.featurizer.learns_from != "ratings":
        return True
    is_per_prompt = trial.features.selection.is_per_prompt(trial.name)
    rated = (trial.essays if is_per_prompt else trial.corpus).rated()
    first, second = (training_blocks(trial.features, rated)[trial.name].dense() for _ in range(2))
    return _same(first, second)


def _leaves_its_state_alone(trial: _Trial) -> bool:
    return all(as_stored(f.state).digest == f.digest for f in trial.features.fitted.values())


def _is_remade_from_its_settings(trial: _Trial) -> bool:
    kind, settings = type(trial.featurizer), trial.featurizer.settings.model_dump(mode="json")
    again = trial.fit(kind(**settings))
    # A new instance gets the stored state, as it does when a model is loaded.
    fresh = {**again.selection.featurizers, trial.name: kind(**settings)}
    loaded = replace(trial.features, selection=replace(again.selection, featurizers=fresh))
    return all(_same(trial.measure(trial.essays, f), trial.rows) for f in (again, loaded))


_PROMISES: dict[str, Callable[[_Trial], bool]] = {
    "its columns need distinct names, and at least one": _names_its_columns,
    "its columns differ between prompts, so it needs crosses_prompts = False": _crosses,
    "an essay's row must not depend on the order of the essays, nor on chance": (
        lambda trial: trial.agrees_on(list(range(len(trial.essays)))[::-1])
    ),
    "an essay's row must not depend on the other essays in the batch": (
        lambda trial: trial.agrees_on([0]) and trial.agrees_on(list(range(len(trial.essays)))[::3])
    ),
    "its rows depend on the prompt, so it must set reads_prompt = True": _ignores_the_prompt,
    "its rows depend on essay IDs, so it must set cached = False": _ignores_ids,
    "it must give a row for any text": _takes_any_text,
    "its training rows must be the same each time": _trains,
    "measuring must not change the fitted state": _leaves_its_state_alone,
    "the same essays, settings and seed, or the stored state, must give the same rows again": (
        _is_remade_from_its_settings
    ),
}
