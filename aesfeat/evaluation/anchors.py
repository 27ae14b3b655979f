"""Choosing the essays most worth rating."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.scale import Scale
from aesfeat.corpora.traits import Traits, essays_of
from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.extract import fitted_features
from aesfeat.models.base import CROSS_PROMPT, Examples
from aesfeat.models.bundle import Bundle
from aesfeat.models.calibration.anchors import pick_anchors
from aesfeat.models.model import Model
from aesfeat.models.prompt_matching import with_model_prompts
from aesfeat.models.scoring import raw_scores
from aesfeat.models.set_aside import essays_alone, with_an_essay
from aesfeat.models.strays import listed, unlike_their_class, without
from aesfeat.support.messages import AesfeatError, collect_notices, first_few, notice
from aesfeat.support.workspace import Workspace

DEFAULT_FEATURES = ("surface", "bert")
# Picking needs only the order of the raw scores, so a prompt with no scale yet may borrow one.
ANY_SCALE = Scale(1, 6)


def choose_anchors(
    corpus: Corpus | Traits,
    count: int,
    *,
    model: Model | Bundle | None = None,
    seed: int = 0,
    workspace: Workspace | None = None,
    features: Sequence[str | Featurizer] | None = None,
    encoder: str | Path | None = None,
) -> list[Essay]:
    """For each prompt, `count` essays that are not empty, rated or strays, in the corpus's order.

    A `model` brings its own features, encoder and workspace. Among several targets, an essay counts
    as rated only if it has each rating that its prompt has, and a prompt's first target picks.
    """
    if isinstance(model, Bundle):
        return _by_first_target(model.traits_of(corpus), count, model, seed, features, encoder)
    corpus = corpus if isinstance(corpus, Corpus) else _fully_rated(corpus)
    if count < 1:
        raise AesfeatError(f"--count must be 1 or more, not {count}.")
    if seed < 0:
        raise AesfeatError(f"--seed must be 0 or more, not {seed}.")
    if model and (features is not None or encoder is not None):
        raise AesfeatError("A model has its own features. Leave out --features and --encoder.")
    with collect_notices():
        candidates = _candidates(corpus, count)
        if model:
            candidates = with_model_prompts(model, _with_scales(candidates, model))
            candidates = with_an_essay(candidates, model.plan)
            model.measure_ahead(candidates)
        else:
            candidates = essays_alone(candidates).written()
            names = DEFAULT_FEATURES if features is None else features
            catalog, workspace = Catalog(features=names), workspace or Workspace()
            fitted = fitted_features(candidates, names, catalog, encoder, seed, workspace)
        chosen: set[str] = set()
        for part in candidates.by_prompt().values():
            examples = (
                model.examples(part) if model else Examples(part, fitted.blocks(part), fitted)
            )
            raw = raw_scores(model, examples) if model else None
            chosen.update(part.essays[row].id for row in pick_anchors(examples, raw, count, seed))
    return [essay for essay in corpus if essay.id in chosen]


def _by_first_target(
    traits: Traits, count: int, bundle: Bundle, seed: int, features: Any, encoder: Any
) -> list[Essay]:
    left, chosen = _fully_rated(traits), set[str]()
    for target, model in bundle.items():
        own = bundle.essays_for(target, replace(left, prompts=traits[target].prompts))
        if any(essay.human is None and not essay.is_empty for essay in own) or len(bundle) == 1:
            given = {"seed": seed, "features": features, "encoder": encoder}
            chosen.update(essay.id for essay in choose_anchors(own, count, model=model, **given))
        left = left.on_prompts(left.prompts.keys() - own.prompts.keys())
    if not chosen:
        _candidates(left, count)  # Refuses, and says why.
    return [essay for essay in essays_of(traits) if essay.id in chosen]


def _fully_rated(traits: Traits) -> Corpus:
    """The essays, of which those that lack any of their prompt's ratings are unrated."""
    parts = [corpus.on_prompts(corpus.rated().prompts) or corpus for corpus in traits.values()]
    lacking = {essay.id for part in parts for essay in part if essay.human is None}
    rating = {e.id: e.human for part in parts for e in part if e.id not in lacking}
    corpus = essays_of(traits)
    return corpus.with_essays(replace(essay, human=rating.get(essay.id)) for essay in corpus)


def _candidates(corpus: Corpus, count: int) -> Corpus:
    candidates = corpus.where(lambda essay: essay.human is None and not essay.is_empty)
    if not candidates:
        raise AesfeatError(
            "Every essay is already rated or empty, so none is left to pick. To see what rating "
            f"only a few would give, use `aesfeat score --model pann --adapt anchors:{count}`."
        )
    if strays := unlike_their_class(candidates, corpus):
        named, candidates = listed(strays, corpus), without(candidates, strays)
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
