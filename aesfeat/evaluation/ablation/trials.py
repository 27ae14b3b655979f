"""Playing the same rounds under many configurations, with no piece of work done twice."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.ablation import store
from aesfeat.evaluation.ablation.scratch import KeptFeatures
from aesfeat.evaluation.protocols import averaged, play_round, shared_features
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.rounds import Round
from aesfeat.featurizers.cache import CacheEntry
from aesfeat.featurizers.fitting import for_prompts
from aesfeat.models.calibration import Adapt
from aesfeat.models.recipe import Plan
from aesfeat.models.scoring import ScoredPart
from aesfeat.support.console import collect_notices, notice
from aesfeat.support.workers import run_tasks
from aesfeat.support.workspace import Workspace

Job = tuple[Plan, KeptFeatures, Round]
Played = tuple[list[ScoredPart], dict[str, Any], list[str]]
"""A round's scores, what tuning chose, and its notices."""


@dataclass
class Trials:
    corpus: Corpus
    rounds: Sequence[Round]
    adapt: Adapt
    anchors: Collection[str] | None
    """Settled by the first run, so that all configurations are judged on the same essays."""
    seeds: int
    workspace: Workspace
    scratch: Path
    played: int = 0
    resumed: int = 0
    """With `played`, counts of runs: one for each configuration and seed."""
    _made: set[str] = field(default_factory=set)

    def run(self, plans: Sequence[Plan], title: str, *, with_flags: bool = False) -> list[Results]:
        """For each plan, what `evaluate` gives. Its record holds only what tuning chose."""
        runs = []
        for offset in range(self.seeds):
            seeded = [replace(plan, seed=plan.seed + offset) for plan in plans]
            runs.append(self._run_once(seeded, title, with_flags))
            self.anchors = [score.id for score in runs[0][0].scores if score.is_anchor]
        return [averaged(own) for own in zip(*runs, strict=True)]

    def _run_once(self, plans: Sequence[Plan], title: str, with_flags: bool) -> list[Results]:
        anchors = sorted(self.anchors) if self.anchors else None
        rest = store.rounds_key(self.corpus, self.rounds), str(self.adapt), anchors, with_flags
        entries = [store.entry_for(plan, self.corpus, self.workspace, rest) for plan in plans]
        blank = Results(self.corpus, (), plans[0].protocol, str(self.adapt))
        found = {i: run for i, entry in enumerate(entries) if (run := store.load(entry, blank))}
        self.resumed += len(found)
        for wave in self._waves({i: plan for i, plan in enumerate(plans) if i not in found}):
            played = self._play([plans[i] for i in wave], title, with_flags)
            for i in wave:
                found[i] = self._finish(list(islice(played, len(self.rounds))), blank, entries[i])
            next(played, None)  # Lets the workers and the progress bar close.
        for message in (message for results in found.values() for message in results.notices):
            notice(message)
        return [found[i] for i in range(len(plans))]

    def _waves(self, pending: dict[int, Plan]) -> Iterator[list[int]]:
        """Groups that can run side by side, since no two of them would make the same block."""
        while pending:
            wave: list[int] = []
            claimed: set[str] = set()
            for i, plan in pending.items():
                if not (new := _blocks(plan) - self._made) & claimed:
                    wave.append(i)
                    claimed |= new
            yield wave
            self._made |= claimed
            pending = {i: plan for i, plan in pending.items() if i not in wave}

    def _play(self, plans: Sequence[Plan], title: str, with_flags: bool) -> Iterator[Played]:
        jobs: list[Job] = []
        for plan in plans:
            features = shared_features(plan, self.corpus, self.workspace)
            for number, round_ in enumerate(self.rounds):
                own = vars(for_prompts(features, round_.test))
                jobs.append((plan, KeptFeatures(**own, scratch=self.scratch / str(number)), round_))
        workspace = self.workspace
        for plan in plans:
            workspace = plan.for_fitting(workspace)
        work = partial(_play_job, self.adapt, self.anchors, with_flags)
        return run_tasks(work, jobs, workspace, title, [len(round_) for *_, round_ in jobs])

    def _finish(self, played: Sequence[Played], blank: Results, entry: CacheEntry) -> Results:
        pieces, choices, notices = zip(*played, strict=True)
        scored = ScoredPart.gathered((p for own in pieces for p in own), self.corpus)
        tuning: dict[str, Any] = {}
        for round_, chosen in zip(self.rounds, choices, strict=True):
            tuning.setdefault(round_.name, {}).update(chosen)
        results = replace(
            blank,
            scores=tuple(scored.scores),
            contributions=scored.contributions(),
            record={"tuning": tuning},
            notices=tuple(dict.fromkeys(message for own in notices for message in own)),
        )
        store.save(results, entry)
        self.played += 1
        return results


def _blocks(plan: Plan) -> set[str]:
    """A mark for each block, which changes with anything that the block is made from."""
    selection = plan.selection
    return {repr((plan.seed, name, selection.lineage(name))) for name in selection.featurizers}


def _play_job(adapt: Adapt, anchors: Collection[str] | None, with_flags: bool, job: Job) -> Played:
    plan, features, round_ = job
    with collect_notices(mute=True) as notices:
        pieces, chosen = play_round(
            plan, features, round_, adapt, anchors, with_flags=with_flags, scratch=features.scratch
        )
    return pieces, dict(chosen), notices
