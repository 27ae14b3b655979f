"""Scoring a corpus by a protocol or with a saved model, and training a model that is tested."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from aesfeat.corpora.corpus import UNNAMED, Corpus
from aesfeat.evaluation.experiment import Experiment, inferred_scales, run_record
from aesfeat.evaluation.in_use import check_batch
from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.rounds import Folds
from aesfeat.evaluation.taught import as_taught
from aesfeat.models.final import Evidence
from aesfeat.models.model import Anchors, Model
from aesfeat.models.recipe import Plan, Recipe
from aesfeat.models.scoring import ScoredPart, score_corpus, settle_adapt, settle_anchors
from aesfeat.models.splits import essays_to_score, learnable_targets
from aesfeat.models.trained import Trained, with_model_prompts
from aesfeat.models.training import fit_targets
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.support.context import in_context, quietly
from aesfeat.support.messages import AesfeatError, first_few, notice, option
from aesfeat.support.workspace import Workspace


def evaluate(
    corpus: Corpus,
    recipe: Recipe | None = None,
    *,
    folds: Folds = None,
    adapt: str = "none",
    anchors: Anchors = None,
    seeds: int = 1,
    workspace: Workspace | None = None,
) -> Results:
    """Give every essay a score from a model that never saw its rating.

    `anchors` are the IDs of rated essays that place a held-out prompt on its scale. With several
    `seeds`, the runs share their folds and anchors, and their scores are averaged.
    """
    with in_context() as context:
        recipe, workspace = recipe or Recipe(), workspace or Workspace()
        pooled, parts = learnable_targets(corpus, recipe)  # Its advice beats a featurizer's.
        plan = Plan.of(recipe, pooled)
        experiment = Experiment(pooled, parts, plan, folds, adapt, anchors, seeds, workspace)
        (found,) = experiment.run([plan], "Training and scoring")
        for name, own in found.items():
            # Each target keeps its own tested model, since the whole is made anew from them.
            model = own.model and tested_by(replace(own, target=name), own.model, "score")
            found[name] = replace(experiment.recorded(plan, name, own), model=model)
    return replace(Results.of(found, corpus), notices=tuple(context.notices))


@in_context()
def train(
    corpus: Corpus,
    recipe: Recipe | None = None,
    workspace: Workspace | None = None,
    *,
    folds: Folds = None,
) -> Model:
    """Fit a model to all rated essays, ready to score new ones and to be saved.

    It keeps the agreement that `evaluate` measures with these `folds`. Give 0 to leave that out.
    """
    recipe, workspace = recipe or Recipe(), workspace or Workspace()

    def cross_validated() -> Results:
        with quietly():
            return evaluate(corpus, recipe, folds=folds, workspace=workspace)

    if folds:  # Folds that cannot be used are refused before the model is fitted.
        return tested_by(cross_validated(), fit_targets(corpus, recipe, workspace), "train")
    model = fit_targets(corpus, recipe, workspace)
    if folds == 0:
        return model
    if model.plan.scorer.trains_encoder:
        notice(
            "The model's agreement is not measured, since that would fine-tune it several times.",
            f"To measure it, add {option('folds', 5)}.",
        )
        return model
    try:
        return tested_by(cross_validated(), model, "train")
    except AesfeatError as error:
        notice(f"The model's agreement is not measured. {error}")
        return model


def tested_by(results: Results, model: Model, source: str) -> Model:
    """The model with the agreement of a run of the same recipe on the same ratings."""
    measured = {
        target: replace(model.trained[target], agreement=_agreement(own, source))
        for target, own in results.targets.items()
        if target in model.trained
    }
    return Model({**model.trained, **measured})


def _agreement(results: Results, source: str) -> dict[str, Any]:
    measured, tested = metrics(results), results.tested
    mean = measured["mean"]
    figures = {"n": mean["n"], "qwk": mean["qwk"], "interval": mean["intervals"].get("qwk")}
    if tested:
        figures["without_strays"] = fmean(evidence.agreement or 0 for evidence in tested.values())
    figures["prompts"] = {
        name: {"n": own["n"], "qwk": own["qwk"], "without_strays": tested[name].agreement}
        for name, own in measured["prompts"].items()
        if name in tested
    }
    return {"protocol": results.protocol, "adapt": results.adapt, "source": source, **figures}


def score(
    corpus: Corpus, model: Model, *, adapt: str | None = None, anchors: Anchors = None
) -> Results:
    """Score a corpus with a fitted model, keeping all that the statistics and report need."""
    with in_context() as context:
        if model.is_pretrained:
            given, model = model, model.taught(corpus, adapt=adapt, anchors=anchors)
            found = as_taught(
                model.for_each_target(_score_target, corpus, "none", None), given, model
            )
        else:
            found = model.for_each_target(_score_target, corpus, adapt, anchors)
    return replace(
        Results.of(found, Corpus.of(model.matched(corpus))), notices=tuple(context.notices)
    )


def _score_target(model: Trained, corpus: Corpus, adapt: str | None, anchors: Anchors) -> Results:
    corpus = with_model_prompts(model, corpus)
    anchors = settle_anchors(adapt, anchors, corpus)
    level = settle_adapt(adapt or "none", anchors, corpus)
    record = run_record(corpus, model.plan, model.features.workspace, saved=model.features)
    if model.plan.protocol == CROSS_PROMPT and not model.is_pretrained:
        _notice_known_prompts(corpus, model)
        record |= inferred_scales(corpus, level, [own.scale for own in model.prompts.values()])
    learned = model.among_learned(corpus.rated().written()).where(
        lambda e: e.id not in (anchors or ()) and not model.is_pretrained
    )
    record["deployed"] = {
        "id": model.id,
        "agreement": model.describe_agreement(),
        "learned": len(learned),
    }
    tested = score_corpus(model, essays_to_score(corpus), adapt or "none", anchors)
    scored = ScoredPart.gathered([tested], corpus)
    scores = tuple(replace(one, target=model.target or UNNAMED) for one in scored.scores)
    run = Results(corpus, scores, model.plan.protocol, str(level), record, scored.contributions())
    check = None if model.is_pretrained else check_batch(run, model)
    return replace(with_evidence(run, model), batch_check=check)


def with_evidence(results: Results, model: Trained) -> Results:
    """A saved model goes by ratings that are new to it or, with too few, by what it kept."""
    is_adapted, prompts = results.adapt != "none", results.corpus.prompts
    kept = {name: Evidence.of_model(model, name, is_adapted=is_adapted) for name in prompts}
    for name, tested in as_a_test(results, model).tested.items():
        if outlook := kept[name].outlook:
            outlook = replace(outlook, contradicted=not tested.shows_skill)
        kept[name] = replace(tested, outlook=outlook)
    return replace(results, evidence=kept)


def as_a_test(results: Results, model: Trained) -> Results:
    """Without the ratings that a saved model learned, with which it would agree too well."""
    seen = set(model.among_learned(results.corpus.rated()).ids)
    scores = tuple(replace(s, human=None) if s.id in seen else s for s in results.scores)
    return replace(results, scores=scores)


def _notice_known_prompts(corpus: Corpus, model: Trained) -> None:
    """Without its wording, only the user can tell a new prompt from an old one with its ID."""
    known = [
        f"{name} (scale {prompt.scale})"
        for name, prompt in corpus.prompts.items()
        if name in model.prompts and prompt.text == model.prompts[name].text
    ]
    if known:
        notice(
            f"Prompt {first_few(known)} is taken for the model's own prompt of that name.",
            f"For another assignment, give its wording and scale with {option('prompts')}.",
        )
