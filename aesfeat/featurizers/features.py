"""Running featurizers through the cache: fitting them, and measuring essays with them."""

from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.base import Batch, Block, Fitted, Matrix, stack_rows
from aesfeat.featurizers.cache import CacheEntry, corpus_key, identity, prompt_key, text_keys
from aesfeat.featurizers.selection import Selection
from aesfeat.support.context import current, in_context, tally
from aesfeat.support.messages import AesfeatError, first_few
from aesfeat.support.registry import running
from aesfeat.support.state import digest
from aesfeat.support.workers import ONE_THREAD_AT_A_TIME, run_tasks
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder import Encoder

SHARD_ROWS = 256
WORDINGS = Prompt("")
"""Its "essays" are prompts' wordings. Every run needs their rows, so the workspace holds them."""
Slot = tuple[str, str | None]
"""A featurizer's name, and its prompt if it is fitted for each."""


@dataclass(frozen=True)
class Features:
    """A selection of featurizers with their fitted state."""

    selection: Selection
    encoder: Encoder
    workspace: Workspace
    seed: int = 0
    fitted: Mapping[Slot, Fitted] = field(default_factory=dict)

    def slot(self, name: str, prompt: str | None) -> Slot:
        return name, prompt if self.selection.is_per_prompt(name) else None

    def state(self, name: str, prompt: str | None) -> Fitted:
        if self.selection.featurizers[name].learns_from == "nothing":
            return Fitted()
        return self.fitted[self.slot(name, prompt)]

    def is_ready(self, name: str, prompt: str) -> bool:
        return all(
            other.learns_from == "nothing" or self.slot(other.name, prompt) in self.fitted
            for other in self.selection.lineage(name)
        )

    @in_context()
    def blocks(self, corpus: Corpus) -> dict[str, Block]:
        return {name: self.block(name, corpus) for name in self.selection.measured}

    @in_context()
    def block(self, name: str, corpus: Corpus) -> Block:
        """The columns of a selected or needed featurizer, for essays that are not empty."""
        parts = corpus.by_prompt()
        columns = [self.columns(name, corpus.prompts[prompt]) for prompt in parts]
        if any(names != columns[0] for names in columns[1:]):
            raise AesfeatError(
                f"The columns of {name} differ from prompt to prompt. "
                "It must declare `crosses_prompts = False`."
            )
        values = stack_rows([self._rows(name, part, columns[0]) for part in parts.values()])
        if len(parts) > 1:
            values = values[np.argsort(np.concatenate(list(corpus.rows_by_prompt().values())))]
        standardize = self.selection.featurizers[name].standardize and not sparse.issparse(values)
        return Block(columns[0], values, standardize)

    def columns(self, name: str, prompt: Prompt) -> Sequence[str]:
        batch = self.batch(name, Corpus((), {prompt.id: prompt}))
        featurizer, state = self.selection.featurizers[name], self.state(name, prompt.id).state
        with running(featurizer):
            columns = featurizer.columns(batch, state)
            return columns if isinstance(columns, list | tuple) else list(columns)

    def batch(self, name: str, corpus: Corpus) -> Batch:
        """What the featurizer is handed. The caller has removed what it must not see."""
        prompt = next(iter(corpus.prompts)) if len(corpus.prompts) == 1 else None
        lineage = {other.name for other in self.selection.lineage(name)}
        slots = {other: self.slot(other, prompt) for other in lineage}

        def needed_block(other: str) -> Block:
            if other not in lineage - {name}:
                raise AesfeatError(f"{name} reads {other}, so its needs() must list it.")
            if not corpus.essays:
                columns = self.columns(other, corpus.prompts[str(prompt)])
                return Block(columns, np.zeros((0, len(columns)), dtype=np.float32))
            return self.block(other, corpus)

        fitted = {other: self.fitted[slot] for other, slot in slots.items() if slot in self.fitted}
        return Batch(corpus, self.encoder, self.seed, fitted, needed_block)

    def rows_key(self, name: str, prompt: Prompt) -> str:
        """A hash of all but the essay that a row depends on."""
        featurizer = self.selection.featurizers[name]
        return digest(
            identity(featurizer, self.encoder, with_files=featurizer.learns_from == "nothing"),
            self.state(name, prompt.id).digest,
            prompt_key(prompt) if featurizer.reads_prompt else None,
            [self.rows_key(other, prompt) for other in self.selection.needs[name]],
        )

    def entry(self, name: str, prompt: Prompt) -> CacheEntry:
        return CacheEntry(self.workspace.cache, name, self.rows_key(name, prompt))

    def cached_steps(self, names: Iterable[str]) -> list[str]:
        """The featurizers whose rows the cache must hold for these to be quick."""
        steps: list[str] = []
        for name in names:
            cached = self.selection.featurizers[name].cached
            steps += [name] if cached else self.cached_steps(self.selection.needs[name])
        return list(dict.fromkeys(steps))

    def _rows(self, name: str, corpus: Corpus, columns: Sequence[str]) -> Matrix:
        if not self.selection.featurizers[name].cached:
            return self._measure(name, corpus, columns)
        entry = self._store(name, corpus.prompts[corpus.essays[0].prompt])
        hashes = text_keys(corpus.texts)
        keys, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        positions, parts = entry.load_rows(keys)
        missing = np.setdiff1d(np.arange(len(keys)), np.concatenate([[], *positions]))
        missing = missing[np.argsort(first[missing])]  # Shards follow the corpus's order.
        for start in range(0, len(missing), SHARD_ROWS):
            shard = missing[start : start + SHARD_ROWS]
            rows = self._measure(name, corpus.take(first[shard]), columns)
            entry.save_rows(keys[shard], rows)
            tally("measured", name, len(shard))
            positions.append(shard)
            parts.append(rows)
        return stack_rows(parts)[np.argsort(np.concatenate(positions))[inverse]]

    def _store(self, name: str, prompt: Prompt) -> "CacheEntry | _HeldRows":
        if self.workspace.caching:
            return self.entry(name, prompt)
        rows: dict = current().remembered("rows", dict)
        held = self.workspace.wordings if prompt is WORDINGS else rows
        return _HeldRows(self.rows_key(name, prompt), held)

    def _measure(self, name: str, corpus: Corpus, columns: Sequence[str]) -> Matrix:
        batch = self.batch(name, corpus.without_ratings())
        state = self.state(name, batch.prompt.id).state
        featurizer = self.selection.featurizers[name]
        with ONE_THREAD_AT_A_TIME, running(featurizer):
            rows = featurizer.measure(batch, state)
        return _checked_rows(name, rows, corpus, columns)


@dataclass(frozen=True)
class _HeldRows:
    """Without a cache, rows are held in memory."""

    key: str
    rows: MutableMapping[tuple[str, bytes], Matrix]

    def load_rows(self, keys: np.ndarray) -> tuple[list[np.ndarray], list[Matrix]]:
        with ONE_THREAD_AT_A_TIME:
            found = [at for at, text in enumerate(keys) if (self.key, text) in self.rows]
            return [np.array([at]) for at in found], [self.rows[self.key, keys[at]] for at in found]

    def save_rows(self, keys: np.ndarray, rows: Matrix) -> None:
        with ONE_THREAD_AT_A_TIME:
            self.rows.update({(self.key, text): rows[[at]] for at, text in enumerate(keys)})


def _checked_rows(name: str, rows: Any, corpus: Corpus, columns: Sequence[str]) -> Matrix:
    """A featurizer's output as float32, refused if it has the wrong shape or is not finite."""
    try:
        as_matrix = sparse.csr_matrix if sparse.issparse(rows) else np.asarray
        matrix = as_matrix(rows, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise AesfeatError(f"{name} must give a matrix of numbers: {error}") from error
    if matrix.shape != (len(corpus), len(columns)):
        raise AesfeatError(
            f"{name} gave a matrix of shape {matrix.shape} for {len(corpus)} essays and "
            f"{len(columns)} column names. It must give one row an essay, one column a name."
        )
    if not np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
        cells = sparse.coo_matrix(matrix)
        bad = ~np.isfinite(cells.data)
        raise AesfeatError(
            f"{name} gave NaN or infinity in column {columns[cells.col[bad][0]]!r} for essay "
            f"{first_few(dict.fromkeys(corpus.essays[row].id for row in cells.row[bad]))}. "
            "It must give a finite value for any text."
        )
    return matrix


@in_context()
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


@in_context()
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
                rows.append(_checked_rows(name, special, part, block.columns))
                order.append(np.arange(len(rated)) if prompt is None else places[prompt])
        if rows:
            values = stack_rows(rows)[np.argsort(np.concatenate(order))]
            blocks[name] = replace(block, values=values)
    return blocks


@in_context()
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
    list(run_tasks(_measure_shard, tasks, workspace, label, [len(t[2]) for t in tasks]))


def for_prompts(features: Features, corpus: Corpus) -> Features:
    """Without other prompts' state, which a worker has no use for."""
    wanted = {None, *corpus.prompts}
    return replace(features, fitted={s: f for s, f in features.fitted.items() if s[1] in wanted})


def _measure_shard(task: tuple[Features, list[str], Corpus]) -> None:
    features, names, corpus = task
    for name in names:
        features.block(name, corpus)


def _parts(features: Features, name: str, corpus: Corpus) -> dict[Slot, Corpus]:
    if features.selection.is_per_prompt(name):
        return {(name, prompt): part for prompt, part in corpus.by_prompt().items()}
    return {(name, None): corpus}


def _visible(features: Features, name: str, corpus: Corpus) -> Corpus:
    """All that a fit may see."""
    if features.selection.featurizers[name].learns_from == "text":
        return corpus.without_ratings()
    return corpus.with_essays(
        replace(e, raters=(), groups={}, split=None, rated_by="") for e in corpus
    )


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
    featurizer = features.selection.featurizers[name]
    with running(featurizer):
        state = featurizer.fit(features.batch(name, corpus))
    tally("fitted", name)
    return _entry(features, name, corpus).save_state(state)
