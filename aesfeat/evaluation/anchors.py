"""Choosing the essays most worth rating."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.extract import fitted_features
from aesfeat.models.base import CROSS_PROMPT, Examples
from aesfeat.models.calibration.anchors import pick_anchors
from aesfeat.models.model import Model
from aesfeat.models.prompt_matching import with_model_prompts
from aesfeat.models.scoring import raw_scores
from aesfeat.support.messages import AesfeatError, collect_notices, first_few, notice
from aesfeat.support.workspace import Workspace

DEFAULT_FEATURES = ("surface", "bert")
# Picking needs only the order of the raw scores, so a prompt with no scale yet may borrow one.
ANY_SCALE = Scale(1, 6)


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
    """For each prompt, `count` essays that are neither empty nor rated, in the corpus's order.

    A `model` brings its own features, encoder and workspace.
    """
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
            model.measure_ahead(candidates)
        else:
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


def _candidates(corpus: Corpus, count: int) -> Corpus:
    candidates = corpus.where(lambda essay: essay.human is None and not essay.is_empty)
    if not candidates:
        raise AesfeatError(
            "Every essay is already rated or empty, so none is left to pick. To see what rating "
            f"only a few would give, use `aesfeat score --model pann --adapt anchors:{count}`."
        )
    rows = candidates.rows_by_prompt()
    if few := [name for name in corpus.prompts if len(rows.get(name, ())) < count]:
        notice(f"Prompt {first_few(few)} has fewer than {count} unrated essays: all are picked.")
    return candidates.without_ratings()


def _with_scales(corpus: Corpus, model: Model) -> Corpus:
    if model.plan.protocol != CROSS_PROMPT:
        return corpus
    prompts = {name: replace(p, scale=p.scale or ANY_SCALE) for name, p in corpus.prompts.items()}
    return replace(corpus, prompts=prompts)
