"""Fitting featurizers on exactly what a protocol hands them, and filling the cache ahead."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Block, Fitted, stack_rows
from aesfeat.featurizers.cache import CacheEntry, text_keys
from aesfeat.featurizers.features import SHARD_ROWS, Features, checked_rows
from aesfeat.featurizers.keys import corpus_key, identity
from aesfeat.support.context import tally
from aesfeat.support.registry import running
from aesfeat.support.state import digest
from aesfeat.support.workers import run_tasks
from aesfeat.support.workspace import Workspace


def fit_features(features: Features, texts: Corpus, rated: Corpus | None = None) -> Features:
    """Fit what is not fitted yet: on `texts` without their ratings, or on the `rated` essays.

    Without `rated`, featurizers that depend on ratings are left for a later call.
    """
    selection = features.selection
    for name, featurizer in selection.featurizers.items():
        if featurizer.learns_from == "nothing" or (rated is None and selection.uses_ratings(name)):
            continue
        corpus = rated if rated is not None and featurizer.learns_from == "ratings" else texts
        corpus = corpus.written()
        parts = {
            slot: _visible(features, name, part)
            for slot, part in _parts(features, name, corpus).items()
            if slot not in features.fitted
        }
        states = {slot: _entry(features, name, part).load_state() for slot, part in parts.items()}
        missing = [slot for slot, state in states.items() if state is None]
        tasks = [parts[slot] for slot in missing]
        sizes = list(map(len, tasks))
        work = partial(_fit, features, name)
        done = run_tasks(work, tasks, features.workspace, f"Fitting {name}", sizes)
        states.update(zip(missing, done, strict=True))
        fitted = {slot: state for slot, state in states.items() if state is not None}
        features = replace(features, fitted={**features.fitted, **fitted})
    return features


def training_blocks(features: Features, rated: Corpus) -> dict[str, Block]:
    """Blocks for the essays that the featurizers were fitted on: scikit-learn's fit_transform."""
    blocks = features.blocks(rated)
    for name, block in blocks.items():
        featurizer = features.selection.featurizers[name]
        if featurizer.learns_from != "ratings":
            continue
        rows, order, places = [], [], rated.rows_by_prompt()
        for (_, prompt), part in _parts(features, name, rated).items():
            batch = features.batch(name, _visible(features, name, part))
            with running(featurizer):
                special = featurizer.measure_training(batch, features.state(name, prompt).state)
            if special is not None:
                rows.append(checked_rows(name, special, part, block.columns))
                order.append(np.arange(len(rated)) if prompt is None else places[prompt])
        if rows:
            values = stack_rows(rows)[np.argsort(np.concatenate(order))]
            blocks[name] = replace(block, values=values)
    return blocks


def measure_ahead(
    features: Features,
    corpus: Corpus,
    only: Sequence[str] | None = None,
    label: str = "Measuring essays",
) -> None:
    """Put the rows that can be measured already in the cache, using every worker."""
    if not features.workspace.caching:
        return
    wanted = features.cached_steps(features.selection.measured if only is None else only)
    encoded = list(filter(features.selection.uses_encoder, wanted))
    if encoded and features.encoder.device != "cpu":
        # One process feeds a GPU.
        _measure_missing(features, corpus, encoded, replace(features.workspace, jobs=1), label)
    _measure_missing(features, corpus, wanted, features.workspace, label)


def _measure_missing(
    features: Features, corpus: Corpus, wanted: Sequence[str], workspace: Workspace, label: str
) -> None:
    tasks: list[tuple[Features, list[str], Corpus]] = []
    for prompt, part in corpus.written().by_prompt().items():
        keys = text_keys(part.texts)
        steps = [name for name in wanted if features.is_ready(name, prompt)]
        missing = np.zeros(len(part), dtype=bool)
        for name in steps:
            missing |= ~features.entry(name, part.prompts[prompt]).holds(keys)
        distinct = np.sort(np.unique(keys, return_index=True)[1])
        rows = distinct[missing[distinct]]
        own = for_prompts(features, part)
        tasks += [(own, steps, shard) for shard in part.take(rows).chunks(SHARD_ROWS)]
    # Longest first, so that no worker is left alone with a long shard at the end.
    tasks.sort(key=lambda task: -sum(map(len, task[2].texts)))
    list(run_tasks(_measure, tasks, workspace, label, [len(t[2]) for t in tasks]))


def for_prompts(features: Features, corpus: Corpus) -> Features:
    """Without other prompts' state, which a worker has no use for."""
    wanted = {None, *corpus.prompts}
    return replace(features, fitted={s: f for s, f in features.fitted.items() if s[1] in wanted})


def _measure(task: tuple[Features, list[str], Corpus]) -> None:
    features, names, corpus = task
    for name in names:
        features.block(name, corpus)


def _parts(features: Features, name: str, corpus: Corpus) -> dict[tuple[str, str | None], Corpus]:
    if features.selection.is_per_prompt(name):
        return {(name, prompt): part for prompt, part in corpus.by_prompt().items()}
    return {(name, None): corpus}


def _visible(features: Features, name: str, corpus: Corpus) -> Corpus:
    """All that a fit may see."""
    if features.selection.featurizers[name].learns_from == "text":
        return corpus.without_ratings()
    return corpus.with_essays(replace(e, raters=(), groups={}, split=None) for e in corpus)


def _entry(features: Features, name: str, corpus: Corpus) -> CacheEntry:
    featurizer = features.selection.featurizers[name]
    needs = features.selection.needs[name]
    key = digest(
        identity(featurizer, features.encoder, with_files=True),
        features.seed,
        corpus_key(corpus, rated=featurizer.learns_from == "ratings"),
        [features.rows_key(other, prompt) for other in needs for prompt in corpus.prompts.values()],
    )
    return CacheEntry(features.workspace.cache, name, f"fit-{key}")


def _fit(features: Features, name: str, corpus: Corpus) -> Fitted:
    with running(featurizer := features.selection.featurizers[name]):
        state = featurizer.fit(features.batch(name, corpus))
    tally("fitted", name)
    return _entry(features, name, corpus).save_state(state)
