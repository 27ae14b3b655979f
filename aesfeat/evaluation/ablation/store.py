"""Finished configurations in the cache, so that an interrupted study resumes."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from functools import cache
from pathlib import Path

import numpy as np

import aesfeat
from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.record import run_record
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.rounds import Round
from aesfeat.featurizers.cache import CacheEntry
from aesfeat.featurizers.keys import _plugin_code, identity
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import Flag, Score, with_none
from aesfeat.support.files import file_hash
from aesfeat.support.state import digest
from aesfeat.support.workspace import Workspace

NAME = "ablation"


def rounds_key(corpus: Corpus, rounds: Sequence[Round]) -> str:
    parts = [(r.name, r.split.train.ids, r.split.tune.ids, r.test.ids, r.texts.ids) for r in rounds]
    return digest(corpus.ids, [essay.raters for essay in corpus], dict(corpus.prompts), parts)


def entry_for(plan: Plan, corpus: Corpus, workspace: Workspace, *rest: object) -> CacheEntry:
    """The record has the plan, its files, the essays, the ratings and the libraries."""
    encoder = plan.unfitted_features(workspace).encoder
    scorer: type = type(plan.scorer)
    key = digest(
        run_record(replace(corpus, sources=(), decisions=()), plan, workspace),
        [identity(f, encoder, with_files=True) for f in plan.selection.featurizers.values()],
        _plugin_code(scorer),
        workspace.device,
        _own_code(),
        rest,
    )
    return CacheEntry(workspace.cache, NAME, key)


def save(results: Results, entry: CacheEntry) -> None:
    numbers = [(s.score, s.raw_score, s.low, s.high, s.calibrated) for s in results.scores]
    entry.save_state(
        {
            "numbers": np.array(numbers, dtype=float),
            "flags": [list(map(astuple, score.flags)) for score in results.scores],
            "contributions": results.contributions,
            "record": results.record,
            "notices": results.notices,
        }
    )


def load(entry: CacheEntry, blank: Results) -> Results | None:
    """`blank` with the stored scores, if there are any."""
    if (stored := entry.load_state()) is None:
        return None
    state = stored.state
    rows = zip(blank.corpus, map(with_none, state["numbers"]), state["flags"], strict=True)
    scores = tuple(
        Score(e.id, e.prompt, score, raw, e.human, tuple(Flag(*flag) for flag in flags), *rest)
        for e, (score, raw, *rest), flags in rows
    )
    return replace(
        blank,
        scores=scores,
        contributions=state["contributions"],
        record=state["record"],
        notices=tuple(state["notices"]),
    )


@cache
def _own_code() -> str:
    """Scores depend on nearly every module, so no other copy of aesfeat reads what this stored."""
    return digest(list(map(file_hash, sorted(Path(aesfeat.__file__).parent.rglob("*.py")))))
