"""A researcher's own columns, read from a table and joined by essay ID."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.formats.tables import read_table
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.support.errors import AesfeatError, first_few
from aesfeat.support.files import input_hash
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder

FILE_PREFIX = "file:"


class FileColumns(Featurizer):
    """Every column of a table but its ID column."""

    name = "file"
    learns_from = "text"  # It learns the column names, so that a model can insist on them.
    reads_prompt = False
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
        return self._unlisted(corpus)

    def fit(self, batch: Batch) -> State:
        return {"columns": self._table.columns}

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return state["columns"]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        table, path = self._table, self.settings.path
        position = {name: index for index, name in enumerate(table.columns)}
        if absent := [name for name in state["columns"] if name not in position]:
            raise AesfeatError(f"{path} lacks the model's columns {first_few(absent)}. Add them.")
        if reason := self._unlisted(batch.corpus):
            raise AesfeatError(f"{path} cannot be used: {reason}.")
        rows = [table.row_of[essay.id] for essay in batch.corpus]
        return table.values[np.ix_(rows, [position[name] for name in state["columns"]])]

    def _unlisted(self, corpus: Corpus) -> str | None:
        listed = self._table.row_of
        absent = [essay.id for essay in corpus if essay.id not in listed and not essay.is_empty]
        return f"it has no row for essay {first_few(absent)}; add one for each" if absent else None

    @property
    def _table(self) -> "_Numbers":
        return _read(self.settings.path, input_hash(self.settings.path))


@dataclass(frozen=True)
class _Numbers:
    columns: list[str]
    row_of: dict[str, int]
    values: np.ndarray


@lru_cache(maxsize=8)
def _read(path: Path, content: str) -> _Numbers:
    table = read_table(path)
    key = table.find(names.ID)
    columns = [name for name in table.columns if name != key]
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
    return _Numbers(columns, row_of, values)
