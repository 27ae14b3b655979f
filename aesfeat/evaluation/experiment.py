"""Playing a protocol's rounds, and recording how: the one path of a run and of an ablation."""

import platform
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.rounds import ALL_RATINGS, Folds, Round, plan_rounds, rounds_for
from aesfeat.featurizers.cache import corpus_key
from aesfeat.featurizers.features import Features, for_prompts
from aesfeat.models.calibration import Adapt
from aesfeat.models.environment import LIBRARIES, encoder_record, library_versions
from aesfeat.models.model import Anchors, Model
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import Score
from aesfeat.models.scoring import DECIMALS, ScoredPart, score_chunks, settle_adapt
from aesfeat.models.strays import announce, strays_by_text, with_far_ratings, with_stray_flags
from aesfeat.models.trained import Trained
from aesfeat.models.training import fit_model, prepare_features
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.scorers.sharing import in_turn
from aesfeat.support import VERSION
from aesfeat.support.context import quietly
from aesfeat.support.files import input_hashes
from aesfeat.support.messages import AesfeatError, first_few, notice, option
from aesfeat.support.state import digest
from aesfeat.support.workers import run_tasks
from aesfeat.support.workspace import Workspace

ByTarget = dict[str, Results]

RUN_FORMAT = 1


class Job(NamedTuple):
    """One round of one plan, for each target that it concerns."""

    plan: Plan
    features: Features
    rounds: Mapping[str, Round]
    scratch: Path | None = None
    """A folder for work that several plans share in that round."""


class Played(NamedTuple):
    scored: ScoredPart
    chosen: dict[str, Any]
    notices: list[str]
    model: Trained | None


@dataclass
class Target:
    corpus: Corpus
    rounds: dict[int, Round]
    """By their place among the rounds that all targets share."""
    anchors: Anchors
    """Settled by the first run, so that all seeds and plans are judged on the same essays."""


class Experiment:
    """A corpus's targets and their rounds, on which any number of plans can be run."""

    def __init__(
        self,
        pooled: Corpus,
        parts: Mapping[str, Corpus],
        plan: Plan,
        folds: Folds,
        adapt: str,
        anchors: Anchors,
        seeds: int,
        workspace: Workspace,
    ) -> None:
        """What cannot be run is refused here, before any work is done.

        `pooled` and `parts` are what `learnable_targets` gives.
        """
        self.pooled, self.folds, self.seeds, self.workspace = pooled, folds, seeds, workspace
        if seeds < 1:
            raise AesfeatError(f"{option('seeds')} must be 1 or more, not {seeds}.")
        # Within a prompt, every rating is learned from, so named anchors need no special part.
        within = plan.protocol != CROSS_PROMPT
        self.adapt = settle_adapt(adapt, None if within else anchors, pooled)
        if self.adapt.level == "anchors" and within:
            raise AesfeatError(
                f"{option('adapt', str(self.adapt))} is for prompts that the model has not seen.",
                f"Add {option('protocol', CROSS_PROMPT)}, or leave {option('adapt')} out.",
            )
        self.strays = strays_by_text(pooled, plan)
        adapts = self.adapt.level != "none"
        self.rounds = plan_rounds(pooled, plan, folds, adapts=adapts, strays=self.strays)
        for prompt in pooled.prompts.values():
            prompt.known_scale  # noqa: B018 - refuses a prompt without a scale.
        self.targets: dict[str, Target] = {}
        asked = {prompt for round_ in self.rounds for prompt in round_.test.prompts}
        for name, part in parts.items():
            is_lone = part is pooled
            own = dict(enumerate(self.rounds)) if is_lone else rounds_for(part, self.rounds, plan)
            lost = asked.difference(*(round_.test.prompts for round_ in own.values()))
            if (kept := part.on_prompts(part.prompts.keys() - lost)).written():
                self.targets[name] = Target(kept, own, anchors)
        if not self.targets:
            fix = f"Use {option('protocol', 'within-prompt')}."
            raise AesfeatError("No target is rated on two prompts.", fix)

    def run(self, plans: Sequence[Plan], title: str, *, with_flags: bool = True) -> list[ByTarget]:
        """Each plan's results, averaged over the seeds. Their record is what tuning chose."""
        runs: list[list[ByTarget]] = []
        for offset in range(self.seeds):
            seeded = [replace(plan, seed=plan.seed + offset) for plan in plans]
            runs.append(list(self.play(seeded, title, with_flags)))
            for name, target in self.targets.items():
                target.anchors = [score.id for score in runs[0][0][name].scores if score.is_anchor]
                for message in (message for run in runs[-1] for message in run[name].notices):
                    notice(message)
        return [
            {name: _averaged([run[name] for run in own]) for name in self.targets}
            for own in zip(*runs, strict=True)
        ]

    def recorded(self, plan: Plan, name: str, results: Results) -> Results:
        """One target's results of this plan, with the content of their `run.json`."""
        corpus, rounds = self.targets[name].corpus, list(self.targets[name].rounds.values())
        record = run_record(corpus, plan, self.workspace, self.folds, rounds=rounds)
        if plan.protocol == CROSS_PROMPT:
            record |= inferred_scales(corpus, self.adapt)
        record |= {"adapt": str(self.adapt), "seeds": self.seeds, **results.record}
        return replace(results, record=record)

    def play(self, plans: Sequence[Plan], title: str, with_flags: bool) -> Iterator[ByTarget]:
        """Each plan's results as soon as its last round is over."""
        jobs = [job for plan in plans for job in self.jobs(plan)]
        workspace = self.workspace
        for plan in plans:
            workspace = plan.for_fitting(workspace)
        anchors = {name: target.anchors for name, target in self.targets.items()}
        work = partial(_play_job, self.adapt, anchors, with_flags)
        played = run_tasks(work, jobs, workspace, title, list(map(len, self.rounds)) * len(plans))
        for plan in plans:
            rounds = list(islice(played, len(self.rounds)))
            yield in_turn(partial(self._gathered, plan, rounds, with_flags), self.targets)
        next(played, None)  # Lets the workers and the progress bar close.

    def jobs(self, plan: Plan) -> list[Job]:
        # Across prompts, nothing is fitted ahead: no fit may read the held-out prompt's essays.
        within = plan.protocol != CROSS_PROMPT
        features = prepare_features(plan, self.pooled, self.workspace, fit_on_text=within)
        return [
            Job(
                plan,
                for_prompts(features, shared.split.train),
                {name: own.rounds[at] for name, own in self.targets.items() if at in own.rounds},
            )
            for at, shared in enumerate(self.rounds)
        ]

    def _gathered(
        self, plan: Plan, rounds: Sequence[Mapping[str, Played]], with_flags: bool, name: str
    ) -> Results:
        corpus, own = self.targets[name].corpus, self.targets[name].rounds
        played = [rounds[at][name] for at in own]
        tuning: dict[str, Any] = {}
        models = [one.model for one in played if one.model]
        kept = Trained.joined(models) if models else None
        for round_, one in zip(own.values(), played, strict=True):
            tuning.setdefault(round_.name, {}).update(one.chosen)
            one.scored.name_model(kept.id if kept and one.model else round_.name)
        scored = ScoredPart.gathered((one.scored for one in played), corpus)
        if with_flags:
            scored.flag_batch(plan, corpus, self.workspace)
        strays = with_far_ratings(self.strays, corpus, plan)
        announce(strays, corpus)
        if plan.protocol != CROSS_PROMPT:  # There, a row depends on its essay alone.
            scored.scores = with_stray_flags(scored.scores, strays)
        return Results(
            corpus,
            tuple(replace(score, target=name) for score in scored.scores),
            plan.protocol,
            str(self.adapt),
            {"tuning": tuning},
            scored.contributions(),
            tuple(dict.fromkeys(message for one in played for message in one.notices)),
            model=Model({name: kept}) if kept else None,
        )


def _play_job(
    adapt: Adapt, anchors: Mapping[str, Anchors], with_flags: bool, job: Job
) -> dict[str, Played]:
    plan, features, _, scratch = job

    def play(name: str) -> Played:
        round_ = job.rounds[name]
        with quietly() as context:
            model = fit_model(
                plan, features, round_.texts, round_.split, with_flags=with_flags, scratch=scratch
            )
            chunks = score_chunks(model, round_.test, adapt, anchors[name])
            scored = ScoredPart.gathered(chunks, round_.test)
        chosen = {prompt or "all": own.chosen for prompt, own in model.regressors.items()}
        is_kept = round_.name == ALL_RATINGS and scratch is None
        return Played(scored, chosen, context.notices, model if is_kept else None)

    return in_turn(play, job.rounds)


def _averaged(runs: Sequence[Results]) -> Results:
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
    mean = replace(rows[0], score=score, raw_score=raw, calibrated=calibrated, low=low, high=high)
    return replace(mean, model=f"mean of {len(rows)} seeds")


def provenance(inputs: Sequence[Path]) -> dict[str, Any]:
    libraries = {"python": platform.python_version(), **library_versions(LIBRARIES)}
    versions = {"format_version": RUN_FORMAT, "aesfeat": VERSION, "libraries": libraries}
    return versions | {"inputs": input_hashes(list(inputs))}


def run_record(
    corpus: Corpus,
    plan: Plan,
    workspace: Workspace,
    folds: Folds = None,
    *,
    rounds: Sequence[Round] = (),
    saved: Features | None = None,
) -> dict[str, Any]:
    """`saved` are the features of a model that was fitted before this run."""
    inputs = [*corpus.sources, *([] if saved else plan.files)]
    if isinstance(folds, str | Path):
        inputs.append(Path(folds))
    record = {
        **provenance(inputs),
        "plan": plan.describe(),
        "corpus": {
            "essays": len(corpus),
            "target": corpus.target,
            "scales": {name: str(prompt.scale) for name, prompt in corpus.prompts.items()},
            "hash": corpus_key(corpus, rated=True),
            "decisions": list(corpus.decisions),
        },
        "folds": "given" if isinstance(folds, Mapping) else folds and str(folds),
        "fold_hashes": _fold_hashes(rounds),
    }
    if encoder := encoder_record(saved or plan.unfitted_features(workspace)):
        record["encoder"] = encoder
    return record


def inferred_scales(
    corpus: Corpus, adapt: Adapt, known: Collection[Scale | None] = ()
) -> dict[str, list[str]]:
    """For a run across prompts: those whose scale, unless `known`, came from their own ratings."""
    leaking = [
        name
        for name, prompt in corpus.rated().prompts.items()
        if prompt.known_scale.inferred and prompt.scale not in known
    ]
    if leaking:
        notice(
            f"The scale of prompt {first_few(leaking)} was inferred from the ratings that the "
            f"model is tested on. That is a leak at the adapt level {adapt}, so agreement may be "
            "too good.",
            f"State the rubric's scale with {option('scale')} or in the prompts file.",
        )
    return {"scales_from_test_ratings": leaking}


def _fold_hashes(rounds: Sequence[Round]) -> dict[str, str]:
    """For each prompt, a hash of the round that tests each rated essay. `compare` reads it."""
    tested: dict[str, list[tuple[str, str]]] = {}
    for round_ in rounds:
        for essay in round_.test.rated():
            tested.setdefault(essay.prompt, []).append((essay.id, round_.name))
    return {prompt: digest(sorted(pairs)) for prompt, pairs in tested.items()}
