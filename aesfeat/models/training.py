"""Fitting a model. Evaluation and `train` both come here, so they cannot drift apart."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.features import (
    Features,
    fit_features,
    for_prompts,
    measure_ahead,
    training_blocks,
)
from aesfeat.models.credit import Credited, as_credited
from aesfeat.models.model import Model
from aesfeat.models.recipe import Plan, Recipe
from aesfeat.models.set_aside import essays_alone, notice_parts
from aesfeat.models.splits import (
    Split,
    check_learnable,
    hold_out_for_tuning,
    learnable_targets,
    split_for,
)
from aesfeat.models.strays import (
    announce,
    strays_by_text,
    teachers,
    with_far_ratings,
    without_far_ratings,
)
from aesfeat.models.trained import Regressor, Trained, text_marks
from aesfeat.scorers.base import CROSS_PROMPT, Examples, Fit, Task
from aesfeat.scorers.sharing import in_turn, measured, shared
from aesfeat.support.context import in_context
from aesfeat.support.files import check_writable
from aesfeat.support.messages import notice, option
from aesfeat.support.registry import running
from aesfeat.support.state import State
from aesfeat.support.workers import run_tasks, stop_processes
from aesfeat.support.workspace import Workspace

# After measuring so many, workers hold encoders and analyses that fitting has no use for.
ESSAYS_WORTH_NEW_WORKERS = 5000


def fit_targets(corpus: Corpus, recipe: Recipe, workspace: Workspace) -> Model:
    """Fit each target to all its ratings, on the prompts that have it."""
    pooled, targets = learnable_targets(corpus, recipe)
    plan = Plan.of(recipe, pooled)
    strays = strays_by_text(pooled, plan)
    rated = teachers(check_learnable(pooled, plan.protocol), strays, plan)
    for part in targets.values():
        announce(with_far_ratings(strays, part, plan), part)
    features = prepare_features(plan, pooled, workspace, fit_on_text=True)
    split = hold_out_for_tuning(rated, plan.protocol, plan.seed)
    splits = dict.fromkeys(targets, split)
    for target, part in targets.items():
        if part is not pooled:
            splits[target] = split_for(part.rated(), split, plan.protocol, plan.seed)
    if plan.protocol == CROSS_PROMPT or plan.fits_prompts_together:
        return Model(_fit_in_turn(plan, (features, pooled, splits)))
    by_target = {target: own.by_prompt() for target, own in splits.items()}
    jobs, sizes = [], []
    for prompt, whole in split.by_prompt().items():
        on_prompt = {target: own[prompt] for target, own in by_target.items() if prompt in own}
        jobs.append((for_prompts(features, whole.train), whole.train, on_prompt))
        sizes.append(len(whole.train) + len(whole.tune))
    work = partial(_fit_in_turn, plan)
    fitted = list(run_tasks(work, jobs, features.workspace, "Training", sizes))
    return Model({t: Trained.joined([f[t] for f in fitted if t in f]) for t in targets})


def _fit_in_turn(
    plan: Plan, job: tuple[Features, Corpus, Mapping[str, Split]]
) -> dict[str, Trained]:
    features, texts, splits = job
    return in_turn(lambda target: fit_model(plan, features, texts, splits[target]), splits)


def prepare_features(
    plan: Plan, corpus: Corpus, workspace: Workspace, *, fit_on_text: bool
) -> Features:
    """Do once, with every worker, what all of a run's models can share."""
    check_writable(workspace.cache)
    features = plan.unfitted_features(workspace)
    if plan.selection.needs_encoder:
        features.encoder.check()
    if plan.scorer.trains_encoder and features.encoder.device == "cpu":
        notice(
            "Fine-tuning on a CPU is slow: hours for each model on thousands of essays.",
            f"Use a GPU, or give {option('trainable_layers', 0)}.",
        )
    notice_parts(corpus, plan)
    corpus = essays_alone(corpus, plan)
    with in_context() as context:
        before = context.work.copy()
        plan.credit.judge_ahead(corpus, features)
        corpus = plan.credit.for_text_fits(corpus, features)
        if fit_on_text:
            features = fit_features(features, corpus)
        measure_ahead(features, corpus)
        if plan.protocol == CROSS_PROMPT:
            plan.screen.measure_ahead(features, corpus)
    if max((context.work - before).values(), default=0) >= ESSAYS_WORTH_NEW_WORKERS:
        stop_processes()
    return replace(features, workspace=plan.for_fitting(workspace))


def fit_model(
    plan: Plan,
    features: Features,
    texts: Corpus,
    split: Split,
    *,
    with_flags: bool = True,
    scratch: Path | None = None,
) -> Trained:
    """Fit on `split`. Featurizers that learn from text and are not fitted yet read `texts`."""
    split = without_far_ratings(split, plan)
    as_written, texts = split.both, essays_alone(texts, plan)
    split = Split(_to_learn_from(split.train, plan), _to_learn_from(split.tune, plan))
    parts: dict[str | None, Split] = {None: split}
    if plan.protocol != CROSS_PROMPT:
        parts = dict(split.by_prompt().items())
    credits = {prompt: plan.credit.fit(part.both, features) for prompt, part in parts.items()}
    credited: dict[str, Credited] = {}
    for prompt, part in parts.items():
        credited |= plan.credit.credit(credits[prompt], part.both, features)
    texts = plan.credit.for_text_fits(texts, features)
    features = fit_features(features, texts, as_credited(split.train, credited))
    measure_ahead(features, as_credited(split.both, credited))
    tasks = [_task(plan, features, part, credited, scratch) for part in parts.values()]
    with running(plan.scorer):
        fits = plan.scorer.fit_together(tasks)
    regressors = {
        prompt: Regressor(
            fit.state,
            plan.calibrator.fit(_less_losses(fit, credited), task),
            _fit_screen(plan, task, part) if with_flags else None,
            dict(fit.chosen),
            text_marks(as_written.among(part.both.ids).texts),
            credits[prompt],
        )
        for (prompt, part), task, fit in zip(parts.items(), tasks, fits, strict=True)
    }
    return Trained(plan, features, split.both.prompts, regressors, split.train.target)


def _to_learn_from(rated: Corpus, plan: Plan) -> Corpus:
    """The essays alone. A sheet handed in blank teaches nothing, unless its prompt has no other."""
    alone = essays_alone(rated, plan)
    taught = alone.written().prompts
    essays = (
        own if own.prompt in taught else whole for own, whole in zip(alone, rated, strict=True)
    )
    return rated.with_essays(essays).written()


def _less_losses(fit: Fit, credited: Mapping[str, Credited]) -> Fit:
    """Calibration learns from raw scores as they will be given."""
    corpus = fit.held_out.corpus
    losses = [credited[e.id].loss * corpus.prompts[e.prompt].known_scale.span for e in corpus]
    return replace(fit, held_out_raw=fit.held_out_raw - np.array(losses))


def _fit_screen(plan: Plan, task: Task, split: Split) -> State:
    """Flags judge the student's whole essay, padding included."""
    train = replace(task.train, corpus=_without_groups(split.train))
    task = replace(task, train=train, tune=replace(task.tune, corpus=_without_groups(split.tune)))
    return shared(("screen", measured(train.features, task.corpus)), lambda: plan.screen.fit(task))


def _task(
    plan: Plan,
    features: Features,
    split: Split,
    credited: Mapping[str, Credited],
    scratch: Path | None,
) -> Task:
    train, tune = (_without_groups(as_credited(c, credited)) for c in (split.train, split.tune))
    trained = shared(("train", measured(features, train)), lambda: training_blocks(features, train))
    tuned = shared(measured(features, tune), lambda: features.blocks(tune))
    examples = Examples(train, trained, features), Examples(tune, tuned, features)
    return Task(*examples, plan.protocol, plan.seed, scratch)


def _without_groups(corpus: Corpus) -> Corpus:
    return corpus.with_essays(replace(e, groups={}, rated_by="") for e in corpus)
