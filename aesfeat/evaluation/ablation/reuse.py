"""An experiment that does no work twice, within a study or after an interrupted one."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, field, replace
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.experiment import Experiment, Job
from aesfeat.evaluation.record import run_record
from aesfeat.evaluation.results import Results
from aesfeat.featurizers.base import Block
from aesfeat.featurizers.cache import CacheEntry
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.keys import corpus_key, identity, plugin_code
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import Discounted, Flag, Score, with_none
from aesfeat.models.set_aside import found_parts
from aesfeat.support.files import CACHE_LAYOUT, check_writable, file_hash, make_private_folder
from aesfeat.support.progress import tally
from aesfeat.support.state import State, digest

SCRATCH = "ablation-scratch"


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


@dataclass
class ReusingExperiment(Experiment):
    scratch: Path = Path()
    """What plans share while the study lasts: Gram matrices, and blocks that are not cached."""
    played: int = 0
    resumed: int = 0
    """With `played`, counts of runs: one for each plan and seed."""
    _made: set[str] = field(default_factory=set)

    def play(self, plans: Sequence[Plan], title: str, with_flags: bool) -> Iterator[Results]:
        entries = [self._entry(plan, with_flags) for plan in plans]
        found = {
            i: self._restored(stored.state, plans[i])
            for i, entry in enumerate(entries)
            if (stored := entry.load_state())
        }
        self.resumed += len(found)
        for wave in self._waves({i: plan for i, plan in enumerate(plans) if i not in found}):
            runs = super().play([plans[i] for i in wave], title, with_flags)
            for i, results in zip(wave, runs, strict=True):
                entries[i].save_state(_as_state(results))
                found[i] = results
                self.played += 1
        return (found[i] for i in range(len(plans)))

    def jobs(self, plan: Plan) -> list[Job]:
        folders = (self.scratch / str(number) for number in count())
        return [
            (plan, _KeptFeatures(**vars(features), scratch=folder), round_, folder)
            for (_, features, round_, _), folder in zip(super().jobs(plan), folders, strict=False)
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

    def _entry(self, plan: Plan, with_flags: bool) -> CacheEntry:
        corpus, encoder = self.corpus, plan.unfitted_features(self.workspace).encoder
        key = digest(
            # The record has the plan, its files, the essays, the ratings and the libraries.
            run_record(replace(corpus, sources=(), decisions=()), plan, self.workspace),
            [corpus.ids, [essay.raters for essay in corpus], dict(corpus.prompts)],
            [(r.name, r.split.train.ids, r.split.tune.ids, r.test.ids) for r in self.rounds],
            [identity(f, encoder, with_files=True) for f in plan.selection.featurizers.values()],
            [plugin_code(component) for component in plan.components],
            [str(self.adapt), sorted(self.anchors or ()), with_flags, self.workspace.device],
            _own_code(),
        )
        return CacheEntry(self.workspace.cache, "ablation", key)

    def _restored(self, state: State, plan: Plan) -> Results:
        numbers = map(with_none, state["numbers"])
        flags = (tuple(map(_flag, row)) for row in state["flags"])
        cuts = (tuple(Discounted(*found) for found in row) for row in state["discounted"])
        rows = zip(self.corpus, numbers, flags, cuts, strict=True)
        scores = tuple(
            Score(e.id, e.prompt, score, raw, e.human, found, low, high, calibrated, cut)
            for e, (score, raw, low, high, calibrated), found, cut in rows
        )
        parts = found_parts(self.corpus, plan)
        scores = tuple(replace(s, set_aside=parts[s.id]) if s.id in parts else s for s in scores)
        kept = state["record"], state["contributions"], tuple(state["notices"])
        return Results(self.corpus, scores, plan.protocol, str(self.adapt), *kept)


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
    numbers = [(s.score, s.raw_score, s.low, s.high, s.calibrated) for s in results.scores]
    return {
        "numbers": np.array(numbers, dtype=float),
        "flags": [list(map(astuple, score.flags)) for score in results.scores],
        "discounted": [list(map(astuple, score.discounted)) for score in results.scores],
        "contributions": results.contributions,
        "record": results.record,
        "notices": results.notices,
    }


def _blocks(plan: Plan) -> set[str]:
    """A mark for each block, which changes with anything that the block is made from."""
    selection = plan.selection
    return {repr((plan.seed, name, selection.lineage(name))) for name in selection.featurizers}


@cache
def _own_code() -> str:
    """Scores depend on nearly every module, so no other copy of aesfeat reads what this stored."""
    return digest(list(map(file_hash, sorted(Path(__file__).parents[2].rglob("*.py")))))


def _flag(fields: list) -> Flag:
    name, value, threshold, others = fields
    return Flag(name, value, threshold, tuple(others))
