"""A researcher's own columns, read from a table and joined by essay ID."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.columns import mean_words, named_columns
from aesfeat.corpora.fields.ids import match_rows
from aesfeat.corpora.formats import read_table
from aesfeat.corpora.formats.table import Table
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.support.context import current
from aesfeat.support.files import input_hash
from aesfeat.support.messages import AesfeatError, first_few
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder

FILE_PREFIX = "file:"


class FileColumns(Featurizer):
    """Every column of a table but those of the IDs and the essays."""

    name = "file"
    learns_from = "text"  # It learns the column names, so that a model can insist on them.
    reads_prompt = False
    block_weight = 0.05
    writing_aspect = "Measurements from another program"
    cached = False  # Rows go by ID, and the cache goes by text.

    class Settings(BaseSettings):
        path: Path
        """A Parquet, CSV or other table with an `id` column and numeric columns."""

    @classmethod
    def named(cls, name: str, settings: Mapping[str, Any]) -> Self:
        featurizer = cls(**{"path": Path(name.removeprefix(FILE_PREFIX)).absolute(), **settings})
        vars(featurizer)["name"] = name
        return featurizer

    def cache_tag(self, encoder: Encoder) -> str:
        return input_hash(self.settings.path)

    def unavailable(self, corpus: Corpus) -> str | None:
        if corpus.target and corpus.target.casefold() in map(str.casefold, self._table.columns):
            return f"it holds the ratings' own column, {corpus.target!r}; remove that column"
        grouped = {group.casefold() for essay in corpus for group in essay.groups}
        if groups := [name for name in self._table.columns if name.casefold() in grouped]:
            return f"group columns are never features; remove {first_few(groups)}"
        return _unlisted(corpus, self._rows(corpus))

    def fit(self, batch: Batch) -> State:
        return {"columns": self._table.columns}

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return state["columns"]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        table, path = self._table, self.settings.path
        position = {name: index for index, name in enumerate(table.columns)}
        if absent := [name for name in state["columns"] if name not in position]:
            raise AesfeatError(f"{path} lacks the model's columns {first_few(absent)}. Add them.")
        rows = self._rows(batch.corpus)
        if reason := _unlisted(batch.corpus, rows):
            raise AesfeatError(f"{path} cannot be used: {reason}.")
        chosen = [rows[essay] for essay in range(len(batch.corpus))]
        return table.values[np.ix_(chosen, [position[name] for name in state["columns"]])]

    def _rows(self, corpus: Corpus) -> dict[int, int]:
        """The table's row for each essay. It may list other essays too."""
        found = match_rows(self._table.sheet, self._table.key, corpus, needed=())
        return {essay: row for row, essay in enumerate(found) if essay is not None}

    @property
    def _table(self) -> "_Numbers":
        # The table may hold the essays' text, so it goes with the run.
        path = self.settings.path
        return current().remembered(f"columns {path} {input_hash(path)}", lambda: _read(path))


def _unlisted(corpus: Corpus, rows: Mapping[int, int]) -> str | None:
    absent = [e.id for at, e in enumerate(corpus) if at not in rows and not e.is_empty]
    return f"it has no row for essay {first_few(absent)}; add one for each" if absent else None


@dataclass(frozen=True)
class _Numbers:
    columns: list[str]
    sheet: Table
    key: str
    values: np.ndarray


def _read(path: Path) -> _Numbers:
    table = read_table(path)
    key = table.find(names.ID)
    # The essays' text may stand beside the numbers, to check the join.
    texts = [c for c in named_columns(table, names.TEXT) if mean_words(table, c) > 1]
    columns = [name for name in table.columns if name not in (key, *texts)]
    if key is None or not columns:
        raise AesfeatError(f"{path} needs a column named id and at least one numeric column.")
    row_of: dict[str, int] = {}
    for row, essay_id in enumerate(map(str.strip, table.column(key))):
        if row_of.setdefault(essay_id, row) != row:
            raise AesfeatError(
                f"The ID {essay_id!r} stands twice: {table.place(row_of[essay_id])} and "
                f"{table.place(row)}. Keep one."
            )
    values = np.array([table.numbers(name) for name in columns], dtype=np.float32).T
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        raise AesfeatError(
            f"{table.place(row)} has no value in column {columns[column]!r}. Fill it in."
        )
    return _Numbers(columns, table, key, values)
