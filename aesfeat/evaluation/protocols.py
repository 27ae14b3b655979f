"""Scoring a corpus: by a protocol, or with a saved model."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.batch_check import check_batch
from aesfeat.evaluation.experiment import Experiment
from aesfeat.evaluation.record import inferred_scales, run_record
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.rounds import Folds, essays_to_score
from aesfeat.featurizers.held import holding_rows
from aesfeat.models.base import CROSS_PROMPT
from aesfeat.models.final import Evidence
from aesfeat.models.model import Model
from aesfeat.models.prompt_matching import with_model_prompts
from aesfeat.models.recipe import Plan, Recipe
from aesfeat.models.scoring import ScoredPart, score_corpus, settle_adapt, settle_anchors
from aesfeat.models.splits import check_learnable
from aesfeat.models.trained import text_marks
from aesfeat.support.messages import collect_notices, first_few, notice
from aesfeat.support.workspace import Workspace


def evaluate(
    corpus: Corpus,
    recipe: Recipe | None = None,
    *,
    folds: Folds = None,
    adapt: str = "none",
    anchors: Collection[str] | None = None,
    seeds: int = 1,
    workspace: Workspace | None = None,
) -> Results:
    """Give every essay a score from a model that never saw its rating.

    `anchors` are the IDs of rated essays that place a held-out prompt on its scale. With several
    `seeds`, the runs share their folds and anchors, and their scores are averaged.
    """
    with collect_notices() as notices:
        recipe, workspace = recipe or Recipe(), workspace or Workspace()
        check_learnable(corpus, recipe.settled_protocol())  # Its advice beats a featurizer's.
        plan = Plan.of(recipe, corpus)
        experiment = Experiment(corpus, plan, folds, adapt, anchors, seeds, workspace)
        (results,) = experiment.run([plan], "Training and scoring")
        record = experiment.record(plan, results)
    return replace(results, record=record, notices=tuple(notices))


@holding_rows()
def score(
    corpus: Corpus,
    model: Model,
    *,
    adapt: str | None = None,
    anchors: Collection[str] | None = None,
) -> Results:
    """Score a corpus with a fitted model, keeping all that the statistics and report need."""
    with collect_notices() as notices:
        corpus = with_model_prompts(model, corpus)
        anchors = settle_anchors(adapt, anchors, corpus)
        level = settle_adapt(adapt or "none", anchors, corpus)
        record = run_record(corpus, model.plan, model.features.workspace, saved=model.features)
        if model.plan.protocol == CROSS_PROMPT:
            _notice_known_prompts(corpus, model)
            own = [prompt.scale for prompt in model.prompts.values()]
            record |= inferred_scales(corpus, level, own)
        tested = score_corpus(model, essays_to_score(corpus), adapt or "none", anchors)
        scored = ScoredPart.gathered([tested], corpus)
    scores, parts = tuple(scored.scores), scored.contributions()
    run = Results(corpus, scores, model.plan.protocol, str(level), record, parts, tuple(notices))
    return replace(with_evidence(run, model), batch_check=check_batch(run, model))


def with_evidence(results: Results, model: Model) -> Results:
    """A saved model goes by ratings that are new to it or, with too few, by what it kept."""
    is_adapted, prompts = results.adapt != "none", results.corpus.prompts
    kept = {name: Evidence.of_model(model, name, is_adapted=is_adapted) for name in prompts}
    return replace(results, evidence=kept | as_a_test(results, model).tested)


def as_a_test(results: Results, model: Model) -> Results:
    """Without the ratings that a saved model learned, with which it would agree too well."""
    seen: set[str] = set()
    for prompt, part in results.corpus.rated().by_prompt().items():
        is_seen = np.isin(text_marks(part.texts), model.regressor(prompt).trained_on)
        seen.update(part.take(np.flatnonzero(is_seen)).ids)
    scores = tuple(replace(s, human=None) if s.id in seen else s for s in results.scores)
    return replace(results, scores=scores)


def _notice_known_prompts(corpus: Corpus, model: Model) -> None:
    """Without its wording, only the user can tell a new prompt from an old one with its ID."""
    known = [
        f"{name} (scale {prompt.scale})"
        for name, prompt in corpus.prompts.items()
        if name in model.prompts and prompt.text == model.prompts[name].text
    ]
    if known:
        notice(
            f"Prompt {first_few(known)} is taken for the model's own prompt of that name. For "
            "another assignment, give its wording and scale with --prompts."
        )
