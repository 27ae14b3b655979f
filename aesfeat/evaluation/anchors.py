"""Choosing the essays most worth rating."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.extract import fitted_features
from aesfeat.models import teaching
from aesfeat.models.calibration.anchors import pick_anchors
from aesfeat.models.model import Model
from aesfeat.models.scoring import raw_scores
from aesfeat.models.set_aside import essays_alone, with_an_essay
from aesfeat.models.strays import listed, unlike_their_class, without
from aesfeat.models.trained import with_model_prompts
from aesfeat.scorers.base import CROSS_PROMPT, Examples
from aesfeat.support.context import in_context
from aesfeat.support.messages import AesfeatError, command, first_few, notice, option
from aesfeat.support.workspace import Workspace

DEFAULT_FEATURES = ("surface", "bert")
# Picking needs only the order of the raw scores, so a prompt with no scale yet may borrow one.
ANY_SCALE = Scale(1, 6)


@in_context()
def choose_anchors(
    corpus: Corpus,
    count: int,
    *,
    model: Model | None = None,
    seed: int = 0,
    workspace: Workspace | None = None,
    features: Sequence[str | Featurizer] | None = None,
    encoder: str | Path | None = None,
) -> list[Essay]:
    """For each prompt, `count` essays that are not empty, rated or strays, in the corpus's order.

    A `model` brings its own features, encoder and workspace. Among several targets, an essay counts
    as rated only if it has each rating that its prompt has, and a prompt's first target picks.
    A pretrained model's picks span the class with the rated essays, in the order to rate them.
    """
    if count < 1:
        raise AesfeatError(f"{option('count')} must be 1 or more, not {count}.")
    if seed < 0:
        raise AesfeatError(f"{option('seed')} must be 0 or more, not {seed}.")
    if model and (features is not None or encoder is not None):
        fix = f"Leave out {option('features')} and {option('encoder')}."
        raise AesfeatError("A model has its own features.", fix)
    if model and model.is_pretrained:
        model = model.taught(corpus, adapt="cohort")
    targets = model.matched(corpus) if model else corpus.targets
    marked = _fully_rated(list(targets.values()))
    candidates = _candidates(marked, count)
    if model and model.is_pretrained:
        first, essays = next(iter(model.trained.values())), {essay.id: essay for essay in corpus}
        return [essays[name] for name in teaching.picked(first, marked, candidates.ids, count)]
    if model:
        batches = _as_scored(candidates, model, model.essays_for(corpus))
    else:
        candidates = essays_alone(candidates).written()
        names = DEFAULT_FEATURES if features is None else features
        catalog, workspace = Catalog(features=names), workspace or Workspace()
        fitted = fitted_features(candidates, names, catalog, encoder, seed, workspace)
        parts = candidates.by_prompt().values()
        batches = ((Examples(part, fitted.blocks(part), fitted), None) for part in parts)
    chosen = {
        examples.corpus.essays[row].id
        for examples, raw in batches
        for row in pick_anchors(examples, raw, count, seed)
    }
    return [essay for essay in corpus if essay.id in chosen]


def _as_scored(
    left: Corpus, model: Model, targets: Mapping[str, Corpus]
) -> Iterator[tuple[Examples, np.ndarray | None]]:
    """Each prompt's candidates with their raw scores on its first target."""
    for target, part in targets.items():
        trained, own = model.trained[target], part.among(left.ids).without_ratings()
        left = left.on_prompts(left.prompts.keys() - part.prompts.keys())
        if own:
            own = with_an_essay(with_model_prompts(trained, _with_scales(own, model)), model.plan)
            trained.measure_ahead(own)
            for examples in map(trained.examples, own.by_prompt().values()):
                yield examples, raw_scores(trained, examples)


def _fully_rated(targets: Sequence[Corpus]) -> Corpus:
    """The essays, of which those that lack any of their prompt's ratings are unrated."""
    parts = [corpus.on_prompts(corpus.rated().prompts) or corpus for corpus in targets]
    lacking = {essay.id for part in parts for essay in part if essay.human is None}
    rating = {e.id: e.human for part in parts for e in part if e.id not in lacking}
    return targets[0].with_essays(replace(e, human=rating.get(e.id)) for e in targets[0])


def _candidates(corpus: Corpus, count: int) -> Corpus:
    candidates = corpus.where(lambda essay: essay.human is None and not essay.is_empty)
    if not candidates:
        raise AesfeatError(
            "Every essay is already rated or empty, so none is left to pick.",
            f"To see what rating only a few would give, use {command('score')} with "
            f"{option('model', 'pann')} {option('adapt', f'anchors:{count}')}.",
        )
    if strays := unlike_their_class(candidates, corpus):
        named = listed(strays, corpus)
        candidates = without(candidates, strays)
        if not candidates:
            raise AesfeatError(f"No essay that is left would teach a model: {named}. Mark by hand.")
        notice(f"Not picked, since they would teach nothing about the other essays: {named}.")
    rows = candidates.rows_by_prompt()
    if few := [name for name in corpus.prompts if len(rows.get(name, ())) < count]:
        notice(f"Prompt {first_few(few)} has fewer than {count} unrated essays: all are picked.")
    return candidates.without_ratings()


def _with_scales(corpus: Corpus, model: Model) -> Corpus:
    if model.plan.protocol != CROSS_PROMPT:
        return corpus
    prompts = {name: replace(p, scale=p.scale or ANY_SCALE) for name, p in corpus.prompts.items()}
    return replace(corpus, prompts=prompts)
