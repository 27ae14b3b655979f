"""Scoring a corpus: by a protocol, or with a saved model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.record import run_record
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.rounds import Folds, Round, essays_to_score, plan_rounds
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.fitting import for_prompts
from aesfeat.models.base import CROSS_PROMPT, WITHIN_PROMPT
from aesfeat.models.calibration import Adapt
from aesfeat.models.model import Model
from aesfeat.models.prompt_matching import with_model_prompts
from aesfeat.models.recipe import Plan, Recipe
from aesfeat.models.scores import Score
from aesfeat.models.scoring import DECIMALS, ScoredPart, score_chunks, score_corpus, settle_adapt
from aesfeat.models.splits import check_learnable
from aesfeat.models.training import fit_model, prepare_features
from aesfeat.support.console import collect_notices
from aesfeat.support.errors import AesfeatError
from aesfeat.support.workers import run_tasks
from aesfeat.support.workspace import Workspace


def averaged(runs: Sequence[Results]) -> Results:
    """The runs' mean scores, with each run kept so that its own figures can be given."""
    first = runs[0]
    if len(runs) == 1:
        return first
    scores = [
        _mean_score(rows, first.corpus.prompts[rows[0].prompt].known_scale)
        for rows in zip(*(run.scores for run in runs), strict=True)
    ]
    return replace(first, scores=tuple(scores), runs=tuple(runs))


def _mean_score(rows: Sequence[Score], scale: Scale) -> Score:
    if rows[0].score is None:
        return rows[0]
    numbers = np.array([(row.raw_score, row.calibrated, row.low, row.high) for row in rows])
    raw, calibrated, low, high = numbers.mean(axis=0).round(DECIMALS).tolist()
    score, low, high = scale.snap([calibrated, low, high]).tolist()
    low, high = min(low, score), max(high, score)
    return replace(rows[0], score=score, raw_score=raw, calibrated=calibrated, low=low, high=high)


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
        recipe = recipe or Recipe()
        check_learnable(corpus, recipe.settled_protocol())  # Its advice beats a featurizer's.
        plan = Plan.of(recipe, corpus)
        level, rounds = settle_protocol(corpus, plan, folds, adapt, anchors, seeds)
        runs: list[Results] = []
        tuning: dict[str, Any] = {}
        for seed in range(plan.seed, plan.seed + seeds):
            seeded = replace(plan, seed=seed)
            scored, chosen = _run(corpus, seeded, rounds, level, anchors, workspace or Workspace())
            anchors = [score.id for score in scored.scores if score.is_anchor]
            tuning = tuning or chosen
            scores, parts = tuple(scored.scores), scored.contributions()
            runs.append(Results(corpus, scores, plan.protocol, str(level), contributions=parts))
        record = run_record(corpus, plan, workspace or Workspace(), folds, rounds=rounds)
        record |= {"adapt": str(level), "seeds": seeds, "tuning": tuning}
        return replace(averaged(runs), record=record, notices=tuple(notices))


def settle_protocol(
    corpus: Corpus,
    plan: Plan,
    folds: Folds,
    adapt: str,
    anchors: Collection[str] | None,
    seeds: int,
) -> tuple[Adapt, list[Round]]:
    """The adapt level and the rounds, or an error before any work is done."""
    if seeds < 1:
        raise AesfeatError(f"--seeds must be 1 or more, not {seeds}.")
    # Within a prompt, every rating is learned from, so named anchors need no special part.
    level = settle_adapt(adapt, None if plan.protocol == WITHIN_PROMPT else anchors, corpus)
    if level.level == "anchors" and plan.protocol == WITHIN_PROMPT:
        raise AesfeatError(
            f"--adapt {level} is for prompts that the model has not seen. "
            "Add --protocol cross-prompt, or leave --adapt out."
        )
    rounds = plan_rounds(corpus, plan, folds, adapts=level.level != "none")
    for prompt in corpus.prompts.values():
        prompt.known_scale  # noqa: B018 - refuses a prompt without a scale.
    return level, rounds


def score(
    corpus: Corpus, model: Model, *, adapt: str = "none", anchors: Collection[str] | None = None
) -> Results:
    """Score a corpus with a fitted model, keeping all that the statistics and report need."""
    with collect_notices() as notices:
        corpus = with_model_prompts(model, corpus)
        tested = score_corpus(model, essays_to_score(corpus), adapt, anchors)
        scored = ScoredPart.gathered([tested], corpus)
    return Results(
        corpus,
        tuple(scored.scores),
        model.plan.protocol,
        str(settle_adapt(adapt, anchors, corpus)),
        run_record(corpus, model.plan, model.features.workspace, saved=True),
        scored.contributions(),
        tuple(notices),
    )


def _run(
    corpus: Corpus,
    plan: Plan,
    rounds: Sequence[Round],
    adapt: Adapt,
    anchors: Collection[str] | None,
    workspace: Workspace,
) -> tuple[ScoredPart, dict[str, Any]]:
    features = shared_features(plan, corpus, workspace)
    jobs = [(for_prompts(features, round_.test), round_) for round_ in rounds]
    work, sizes = partial(_play_job, plan, adapt, anchors), list(map(len, rounds))
    played = list(run_tasks(work, jobs, features.workspace, "Training and scoring", sizes))
    tuning: dict[str, Any] = {}
    for round_, (_, chosen) in zip(rounds, played, strict=True):
        tuning.setdefault(round_.name, {}).update(chosen)
    pieces = (piece for pieces, _ in played for piece in pieces)
    return ScoredPart.gathered(pieces, corpus), tuning


def shared_features(plan: Plan, corpus: Corpus, workspace: Workspace) -> Features:
    """Across prompts, nothing is fitted ahead: no fit may read the held-out prompt's essays."""
    return prepare_features(plan, corpus, workspace, fit_on_text=plan.protocol != CROSS_PROMPT)


def play_round(
    plan: Plan,
    features: Features,
    round_: Round,
    adapt: Adapt,
    anchors: Collection[str] | None = None,
    *,
    with_flags: bool = True,
    scratch: Path | None = None,
) -> tuple[list[ScoredPart], Mapping[str, Any]]:
    """Fit one round's model and score its test essays. Also gives what tuning chose."""
    model = fit_model(
        plan, features, round_.texts, round_.split, with_flags=with_flags, scratch=scratch
    )
    chosen = {name or "all": regressor.chosen for name, regressor in model.regressors.items()}
    return list(score_chunks(model, round_.test, adapt, anchors)), chosen


def _play_job(
    plan: Plan, adapt: Adapt, anchors: Collection[str] | None, job: tuple[Features, Round]
) -> tuple[list[ScoredPart], Mapping[str, Any]]:
    return play_round(plan, *job, adapt, anchors)
