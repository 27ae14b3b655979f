"""Playing a protocol's rounds: the one path of a run and of each configuration in an ablation."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import InitVar, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.record import inferred_scales, run_record
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.rounds import ALL_RATINGS, Folds, Round, plan_rounds
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.fitting import for_prompts
from aesfeat.models.base import CROSS_PROMPT
from aesfeat.models.calibration import Adapt
from aesfeat.models.model import Model
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import Score
from aesfeat.models.scoring import DECIMALS, ScoredPart, batch_flags, score_chunks, settle_adapt
from aesfeat.models.strays import announce, with_stray_flags
from aesfeat.models.teaching import strays_by_text, with_far_ratings
from aesfeat.models.training import fit_model, prepare_features
from aesfeat.support.messages import AesfeatError, collect_notices, notice
from aesfeat.support.workers import run_tasks
from aesfeat.support.workspace import Workspace

Anchors = Collection[str] | None
Job = tuple[Plan, Features, Round, Path | None]
"""The last is a folder for work that several plans share in that round."""


@dataclass(frozen=True)
class Played:
    parts: list[ScoredPart]
    chosen: dict[str, Any]
    notices: list[str]
    model: Model | None


@dataclass
class Experiment:
    """One corpus and its rounds, on which any number of plans can be run."""

    corpus: Corpus
    plan: InitVar[Plan]
    folds: Folds
    level: InitVar[str]
    anchors: Anchors
    """Settled by the first run, so that all seeds and plans are judged on the same essays."""
    seeds: int
    workspace: Workspace

    def __post_init__(self, plan: Plan, level: str) -> None:
        """What cannot be run is refused here, before any work is done."""
        if self.seeds < 1:
            raise AesfeatError(f"--seeds must be 1 or more, not {self.seeds}.")
        # Within a prompt, every rating is learned from, so named anchors need no special part.
        within = plan.protocol != CROSS_PROMPT
        self.adapt = settle_adapt(level, None if within else self.anchors, self.corpus)
        if self.adapt.level == "anchors" and within:
            raise AesfeatError(
                f"--adapt {self.adapt} is for prompts that the model has not seen. "
                "Add --protocol cross-prompt, or leave --adapt out."
            )
        self.strays, adapts = strays_by_text(self.corpus, plan), self.adapt.level != "none"
        self.rounds = plan_rounds(self.corpus, plan, self.folds, adapts=adapts, strays=self.strays)
        for prompt in self.corpus.prompts.values():
            prompt.known_scale  # noqa: B018 - refuses a prompt without a scale.

    def run(self, plans: Sequence[Plan], title: str, *, with_flags: bool = True) -> list[Results]:
        """Each plan's results, averaged over the seeds. Their record is what tuning chose."""
        runs = []
        for offset in range(self.seeds):
            seeded = [replace(plan, seed=plan.seed + offset) for plan in plans]
            runs.append(list(self.play(seeded, title, with_flags)))
            self.anchors = [score.id for score in runs[0][0].scores if score.is_anchor]
            for message in (message for results in runs[-1] for message in results.notices):
                notice(message)
        return [averaged(own) for own in zip(*runs, strict=True)]

    def record(self, plan: Plan, results: Results) -> dict[str, Any]:
        """The content of `run.json` for results of this plan."""
        record = run_record(self.corpus, plan, self.workspace, self.folds, rounds=self.rounds)
        if plan.protocol == CROSS_PROMPT:
            record |= inferred_scales(self.corpus, self.adapt)
        return record | {"adapt": str(self.adapt), "seeds": self.seeds, **results.record}

    def play(self, plans: Sequence[Plan], title: str, with_flags: bool) -> Iterator[Results]:
        """Each plan's results as soon as its last round is over."""
        jobs = [job for plan in plans for job in self.jobs(plan)]
        workspace = self.workspace
        for plan in plans:
            workspace = plan.for_fitting(workspace)
        work = partial(play_round, self.adapt, self.anchors, with_flags)
        played = run_tasks(work, jobs, workspace, title, [len(job[2]) for job in jobs])
        for plan in plans:
            yield self.gathered(plan, list(islice(played, len(self.rounds))), with_flags)
        next(played, None)  # Lets the workers and the progress bar close.

    def jobs(self, plan: Plan) -> list[Job]:
        # Across prompts, nothing is fitted ahead: no fit may read the held-out prompt's essays.
        within = plan.protocol != CROSS_PROMPT
        features = prepare_features(plan, self.corpus, self.workspace, fit_on_text=within)
        return [(plan, for_prompts(features, r.split.train), r, None) for r in self.rounds]

    def gathered(self, plan: Plan, played: Sequence[Played], with_flags: bool) -> Results:
        scored = ScoredPart.gathered((part for one in played for part in one.parts), self.corpus)
        if with_flags:
            scored.add_flags(batch_flags(plan, self.corpus))
            scored.flag_wellbeing(self.corpus, self.workspace)
        strays = with_far_ratings(self.strays, self.corpus, plan)
        announce(strays, self.corpus)
        if plan.protocol != CROSS_PROMPT:  # There, a row depends on its essay alone.
            scored.scores = with_stray_flags(scored.scores, strays)
        tuning: dict[str, Any] = {}
        for round_, one in zip(self.rounds, played, strict=True):
            tuning.setdefault(round_.name, {}).update(one.chosen)
        models = [one.model for one in played if one.model]
        return Results(
            self.corpus,
            tuple(scored.scores),
            plan.protocol,
            str(self.adapt),
            {"tuning": tuning},
            scored.contributions(),
            tuple(dict.fromkeys(message for one in played for message in one.notices)),
            model=Model.joined(models) if models else None,
        )


def play_round(adapt: Adapt, anchors: Anchors, with_flags: bool, job: Job) -> Played:
    plan, features, round_, scratch = job
    with collect_notices(mute=True) as notices:
        model = fit_model(
            plan, features, round_.texts, round_.split, with_flags=with_flags, scratch=scratch
        )
        parts = list(score_chunks(model, round_.test, adapt, anchors))
    chosen = {name or "all": regressor.chosen for name, regressor in model.regressors.items()}
    is_kept = round_.name == ALL_RATINGS and scratch is None
    return Played(parts, chosen, notices, model if is_kept else None)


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
