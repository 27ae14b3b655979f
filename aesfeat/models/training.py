"""Fitting a model. Evaluation and `train` both come here, so they cannot drift apart."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.fitting import fit_features, for_prompts, measure_ahead, training_blocks
from aesfeat.models.base import CROSS_PROMPT, Examples, Task
from aesfeat.models.model import Model
from aesfeat.models.recipe import Plan, Recipe
from aesfeat.models.splits import Split, check_learnable, hold_out_for_tuning
from aesfeat.models.trained import Regressor, text_marks
from aesfeat.support.files import check_writable
from aesfeat.support.messages import collect_notices
from aesfeat.support.registry import running
from aesfeat.support.workers import run_tasks
from aesfeat.support.workspace import Workspace


def train(
    corpus: Corpus, recipe: Recipe | None = None, workspace: Workspace | None = None
) -> Model:
    """Fit a model to all rated essays, ready to score new ones and to be saved."""
    with collect_notices():
        recipe = recipe or Recipe()
        rated = check_learnable(corpus, recipe.settled_protocol())
        plan = Plan.of(recipe, corpus)
        features = prepare_features(plan, corpus, workspace or Workspace(), fit_on_text=True)
        split = hold_out_for_tuning(rated, plan.protocol, plan.seed)
        if plan.protocol == CROSS_PROMPT or plan.fits_prompts_together:
            return fit_model(plan, features, corpus, split)
        splits = list(split.by_prompt().values())
        jobs = [(for_prompts(features, part.train), part) for part in splits]
        sizes = [len(part.train) + len(part.tune) for part in splits]
        work = partial(_fit_prompt, plan)
        return Model.joined(list(run_tasks(work, jobs, features.workspace, "Training", sizes)))


def _fit_prompt(plan: Plan, job: tuple[Features, Split]) -> Model:
    features, split = job
    return fit_model(plan, features, split.train, split)


def prepare_features(
    plan: Plan, corpus: Corpus, workspace: Workspace, *, fit_on_text: bool
) -> Features:
    """Do once, with every worker, what all of a run's models can share."""
    check_writable(workspace.cache)
    features = plan.unfitted_features(workspace)
    if plan.selection.needs_encoder:
        features.encoder.check()
    if fit_on_text:
        features = fit_features(features, corpus)
    measure_ahead(features, corpus)
    if plan.protocol == CROSS_PROMPT:
        plan.screen.measure_ahead(features, corpus)
    return replace(features, workspace=plan.for_fitting(workspace))


def fit_model(
    plan: Plan,
    features: Features,
    texts: Corpus,
    split: Split,
    *,
    with_flags: bool = True,
    scratch: Path | None = None,
) -> Model:
    """Fit on `split`. Featurizers that learn from text and are not fitted yet read `texts`."""
    features = fit_features(features, texts, split.train)
    measure_ahead(features, split.both)
    parts: dict[str | None, Split] = {None: split}
    if plan.protocol != CROSS_PROMPT:
        parts = dict(split.by_prompt().items())
    tasks = [_task(plan, features, part, scratch) for part in parts.values()]
    with running(plan.scorer):
        fits = plan.scorer.fit_together(tasks)
    regressors = {
        prompt: Regressor(
            fit.state,
            plan.calibrator.fit(fit, task),
            plan.screen.fit(task) if with_flags else None,
            dict(fit.chosen),
            text_marks(task.train.corpus.texts + task.tune.corpus.texts),
        )
        for prompt, task, fit in zip(parts, tasks, fits, strict=True)
    }
    return Model(plan, features, split.both.prompts, regressors, split.train.target)


def _task(plan: Plan, features: Features, split: Split, scratch: Path | None) -> Task:
    train, tune = _without_groups(split.train), _without_groups(split.tune)
    trained = Examples(train, training_blocks(features, train), features)
    tuned = Examples(tune, features.blocks(tune), features)
    return Task(trained, tuned, plan.protocol, plan.seed, scratch)


def _without_groups(corpus: Corpus) -> Corpus:
    return corpus.with_essays(replace(e, groups={}) if e.groups else e for e in corpus)
