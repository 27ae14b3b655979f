"""An experiment that does no work twice, within a study or after an interrupted one."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.experiment import ByTarget, Experiment, Job, Target, run_record
from aesfeat.evaluation.results import Results
from aesfeat.featurizers.base import Block
from aesfeat.featurizers.cache import CacheEntry, corpus_key, identity, plugin_code
from aesfeat.featurizers.features import Features
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import Score
from aesfeat.support.context import tally
from aesfeat.support.files import CACHE_LAYOUT, check_writable, file_hash, make_private_folder
from aesfeat.support.state import State, digest

SCRATCH = "ablation-scratch"
_SCORES = TypeAdapter(tuple[Score, ...])


@contextmanager
def scratch_folder(cache: Path) -> Iterator[Path]:
    """The first folder that no running study holds, so what a killed one left is taken over."""
    check_writable(cache)
    root = cache / CACHE_LAYOUT / SCRATCH
    make_private_folder(root)
    for number in count():
        lock = FileLock(root / f".{number}.lock", timeout=0)
        with suppress(Timeout):
            lock.acquire()
            break
    try:
        yield root / str(number)
    finally:
        shutil.rmtree(root / str(number), ignore_errors=True)
        lock.release()


class ReusingExperiment(Experiment):
    scratch: Path
    """What plans share while the study lasts: Gram matrices, and blocks that are not cached."""
    _made: set[str]

    def only(self, target: str, scratch: Path) -> "ReusingExperiment":
        """Plans are played for one target at a time, since each drops blocks in its own order."""
        own = copy(self)
        own.targets, own.scratch, own._made = {target: self.targets[target]}, scratch, set()
        return own

    def play(self, plans: Sequence[Plan], title: str, with_flags: bool) -> Iterator[ByTarget]:
        ((name, target),) = self.targets.items()
        entries = [self._entry(target, plan, with_flags) for plan in plans]
        found = {
            i: {name: self._restored(name, stored.state, plans[i])}
            for i, entry in enumerate(entries)
            if (stored := entry.load_state())
        }
        tally("runs", "resumed", len(found))
        for wave in self._waves({i: plan for i, plan in enumerate(plans) if i not in found}):
            runs = super().play([plans[i] for i in wave], title, with_flags)
            for i, results in zip(wave, runs, strict=True):
                entries[i].save_state(_as_state(results[name]))
                found[i] = results
                tally("runs", "played")
        return (found[i] for i in range(len(plans)))

    def jobs(self, plan: Plan) -> list[Job]:
        return [
            Job(plan, _KeptFeatures(**vars(job.features), scratch=folder), job.rounds, folder)
            for number, job in enumerate(super().jobs(plan))
            for folder in [self.scratch / str(number)]
        ]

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

    def _entry(self, target: Target, plan: Plan, with_flags: bool) -> CacheEntry:
        corpus, encoder = target.corpus, plan.unfitted_features(self.workspace).encoder
        key = digest(
            # The record has the plan, its files, the essays, the ratings and the libraries.
            run_record(replace(corpus, sources=(), decisions=()), plan, self.workspace),
            [corpus.ids, [essay.raters for essay in corpus], dict(corpus.prompts)],
            [
                (r.name, r.split.train.ids, r.split.tune.ids, r.test.ids)
                for r in target.rounds.values()
            ],
            [identity(f, encoder, with_files=True) for f in plan.selection.featurizers.values()],
            [plugin_code(component) for component in plan.components],
            [str(self.adapt), sorted(target.anchors or ()), with_flags, self.workspace.device],
            _own_code(),
        )
        return CacheEntry(self.workspace.cache, "ablation", key)

    def _restored(self, name: str, state: State, plan: Plan) -> Results:
        corpus = self.targets[name].corpus
        scores = _SCORES.validate_python(json.loads(state["scores"]))
        kept = state["record"], state["contributions"], tuple(state["notices"])
        return Results(corpus, scores, plan.protocol, str(self.adapt), *kept)


@dataclass(frozen=True)
class _KeptFeatures(Features):
    """Keeps the blocks that a single run would sooner make again than store, such as `ngrams`."""

    scratch: Path = field(kw_only=True)

    def block(self, name: str, corpus: Corpus) -> Block:
        if self.selection.featurizers[name].cached:
            return super().block(name, corpus)
        rows = [self.rows_key(name, prompt) for prompt in corpus.prompts.values()]
        entry = CacheEntry(
            self.scratch, name, digest(rows, corpus.ids, corpus_key(corpus, rated=False))
        )
        if stored := entry.load_state():
            columns = self.columns(name, corpus.prompts[corpus.essays[0].prompt])
            return Block(columns, stored.state["values"], stored.state["standardize"])
        block = super().block(name, corpus)
        entry.save_state({"values": block.values, "standardize": block.standardize})
        tally("measured", name, len(corpus))
        return block


def _as_state(results: Results) -> State:
    return {
        "scores": json.dumps(_SCORES.dump_python(results.scores)),
        "contributions": results.contributions,
        "record": results.record,
        "notices": results.notices,
    }


def _blocks(plan: Plan) -> set[str]:
    """A key for each block, which changes with anything that the block is made from."""
    selection = plan.selection
    return {repr((plan.seed, name, selection.lineage(name))) for name in selection.featurizers}


@cache
def _own_code() -> str:
    """Scores depend on nearly every module, so no other copy of aesfeat reads what this stored."""
    return digest(list(map(file_hash, sorted(Path(__file__).parents[1].rglob("*.py")))))
