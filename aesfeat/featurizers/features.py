"""Measuring essays with fitted featurizers, through the cache."""

from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.base import Batch, Block, Fitted, Matrix, stack_rows
from aesfeat.featurizers.cache import CacheEntry, text_keys
from aesfeat.featurizers.keys import identity, prompt_key
from aesfeat.featurizers.selection import Selection
from aesfeat.support.context import current, in_context, tally
from aesfeat.support.messages import AesfeatError, first_few
from aesfeat.support.registry import running
from aesfeat.support.state import digest
from aesfeat.support.workers import ONE_THREAD_AT_A_TIME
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
        with ONE_THREAD_AT_A_TIME, running(featurizer := self.selection.featurizers[name]):
            rows = featurizer.measure(batch, state)
        return checked_rows(name, rows, corpus, columns)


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


def checked_rows(name: str, rows: Any, corpus: Corpus, columns: Sequence[str]) -> Matrix:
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
