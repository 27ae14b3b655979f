"""The content-keyed cache of fitted state and measured rows: its keys, files and pruning.

A key holds everything that can change a result, and nothing else. Every file is written atomically
and carries its own checksum, so runs can share a cache without locks, and a damaged file is found,
dropped and computed again.
"""

import hashlib
import inspect
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.base import Featurizer, Fitted, Matrix, stack_rows
from aesfeat.support.files import (
    CACHE_LAYOUT,
    DAY,
    TEMPORARY_PREFIX,
    atomic_file,
    file_hash,
    input_hash,
    is_abandoned,
)
from aesfeat.support.messages import AesfeatError, notice
from aesfeat.support.state import State, digest, from_bytes, to_bytes
from aesfeat.text.encoder import Encoder
from aesfeat.text.lexicon import word_list_versions

KEY_TYPE = "S16"
SMALL_SHARD_ROWS = 32
MOST_SMALL_SHARDS = 64


def text_keys(texts: Sequence[str]) -> np.ndarray:
    hashes = [hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16] for text in texts]
    return np.array(hashes, dtype=KEY_TYPE)


def as_stored(state: State) -> Fitted:
    """State as it comes back from a file, so that a first run and a later one agree."""
    data = to_bytes(state)
    return Fitted(from_bytes(data), _checksum(data))


class CacheEntry:
    """A cache folder for one key: a single state or file, or the shards of a block's rows."""

    def __init__(self, cache: Path, name: str, key: str) -> None:
        self.folder = cache / CACHE_LAYOUT / "".join(c if c.isalnum() else "-" for c in name) / key

    def load_state(self) -> Fitted | None:
        for path in self._files():
            if (state := _read(path)) is not None:
                return Fitted(state, path.stem)
        return None

    def save_state(self, state: State) -> Fitted:
        data = to_bytes(state)
        return Fitted(from_bytes(data), self._write(data))

    def copy_file_to(self, target: Path) -> bool:
        """Whether a whole file was stored."""
        for path in self._files():
            with suppress(FileNotFoundError):  # Another run pruned it.
                if _file_checksum(shutil.copyfile(path, target)) == path.stem:
                    os.utime(path)
                    return True
                _drop_damaged(path)
        return False

    def save_file(self, source: Path) -> None:
        self._store(_file_checksum(source) + source.suffix, lambda to: shutil.copyfile(source, to))

    def holds(self, keys: np.ndarray) -> np.ndarray:
        distinct, inverse = np.unique(keys, return_inverse=True)
        found = np.zeros(len(distinct), dtype=bool)
        for path in self._files():
            position = _positions(_shard_keys(path), distinct)
            found[position[position >= 0]] = True
        return found[inverse]

    def load_rows(self, keys: np.ndarray) -> tuple[list[np.ndarray], list[Matrix]]:
        """Rows for those of the sorted, distinct `keys` that are stored, with their positions."""
        found = np.zeros(len(keys), dtype=bool)
        positions, parts = [], []
        for path in self._files():
            position = _positions(_shard_keys(path), keys)
            wanted = (position >= 0) & ~found[position]
            if wanted.any() and (shard := _read(path)) is not None:
                found[position[wanted]] = True
                positions.append(position[wanted])
                parts.append(shard["rows"][wanted])
        return positions, parts

    def save_rows(self, keys: np.ndarray, rows: Matrix) -> None:
        self._write_shard(keys, rows)
        if len(keys) < SMALL_SHARD_ROWS:
            self._merge_small_shards()

    def _write_shard(self, keys: np.ndarray, rows: Matrix) -> str:
        return self._write(to_bytes({"keys": keys.view(np.uint8), "rows": rows}))

    def _merge_small_shards(self) -> None:
        """Scoring essays one at a time must not leave a file for each."""
        small = [path for path in self._files() if len(_shard_keys(path)) < SMALL_SHARD_ROWS]
        if len(small) <= MOST_SMALL_SHARDS:
            return
        if shards := list(filter(None, map(_read, small))):
            stored = np.concatenate([shard["keys"] for shard in shards]).view(KEY_TYPE)
            keys, first = np.unique(stored, return_index=True)
            merged = self._write_shard(keys, stack_rows([s["rows"] for s in shards])[first])
            for path in small:
                if path.stem != merged:
                    path.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        try:
            names = os.listdir(self.folder)  # noqa: PTH208
        except OSError:
            return []
        return [self.folder / name for name in sorted(names) if not name.startswith(".")]

    def _write(self, data: bytes) -> str:
        checksum = _checksum(data)
        self._store(f"{checksum}.safetensors", lambda to: to.write_bytes(data))
        return checksum

    def _store(self, name: str, write: Callable[[Path], object]) -> None:
        try:
            with atomic_file(self.folder / name) as partial:
                write(partial)
        except AesfeatError as error:
            # The folder vanished: someone is clearing the cache, and this run needs none.
            if not isinstance(error.__cause__, FileNotFoundError | FileExistsError):
                raise


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _file_checksum(path: Path) -> str:
    return file_hash(path)[:32]


def _positions(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Where each key stands in `ordered`, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    position = np.searchsorted(ordered, keys).clip(max=len(ordered) - 1)
    return np.where(ordered[position] == keys, position, -1)


def _read(path: Path) -> State | None:
    try:
        data = path.read_bytes()
    except OSError:  # Another run merged or pruned it.
        return None
    if _checksum(data) != path.stem:
        _drop_damaged(path)
        return None
    with suppress(OSError):
        os.utime(path)  # Pruning goes by last use.
    return from_bytes(data)


def _shard_keys(path: Path) -> np.ndarray:
    try:
        return _read_keys(path)
    except (SafetensorError, ValueError):
        _drop_damaged(path)
    except OSError:
        pass
    return np.array([], dtype=KEY_TYPE)


@lru_cache(maxsize=16384)
def _read_keys(path: Path) -> np.ndarray:
    with safe_open(path, "numpy") as shard:
        return shard.get_tensor("0").view(KEY_TYPE)  # The keys are a shard's first array.


def _drop_damaged(path: Path) -> None:
    notice(f"The cache file {path} was damaged, so its content is computed again.")
    _read_keys.cache_clear()
    with suppress(OSError):
        path.unlink()


def cache_sizes(cache: Path) -> dict[str, int]:
    """Bytes for each featurizer or other kind of entry, largest first."""
    sizes: Counter[str] = Counter()
    for path, status in _files(cache):
        sizes[path.relative_to(cache / CACHE_LAYOUT).parts[0]] += status.st_size
    return dict(sizes.most_common())


def prune_cache(
    cache: Path,
    *,
    unused_days: float | None = None,
    most_bytes: float | None = None,
    kind: str = "",
) -> int:
    """Drop files unused for so long, then the least recently used; give the bytes freed."""
    if not all(limit is None or limit >= 0 for limit in (unused_days, most_bytes)):
        raise AesfeatError("The cache's limits of age and size must be 0 or more.")
    files = sorted(_files(cache, kind), key=lambda found: found[1].st_mtime)
    total, freed = sum(status.st_size for _, status in files), 0
    for path, status in files:
        age = (time.time() - status.st_mtime) / DAY
        stale = unused_days is not None and age >= unused_days
        wanted = stale or (most_bytes is not None and total - freed > most_bytes)
        # A running job may still be writing a partial file, or holding a lock.
        in_use = path.name.startswith(TEMPORARY_PREFIX) or path.suffix == ".lock"
        if is_abandoned(path) or (wanted and not in_use):
            path.unlink(missing_ok=True)
            freed += status.st_size
    for folder, inner, _ in os.walk(cache / CACHE_LAYOUT / kind, topdown=False):
        # The top folders stay, since a run may be about to take a lock in one.
        if Path(folder) == cache / CACHE_LAYOUT:
            continue
        for name in inner:
            with suppress(OSError):  # It is not empty.
                Path(folder, name).rmdir()
    return freed


def _files(cache: Path, kind: str = "") -> list[tuple[Path, os.stat_result]]:
    files = []
    for folder, _, names in os.walk(cache / CACHE_LAYOUT / kind):
        for name in names:
            with suppress(FileNotFoundError):  # Another run merged it.
                files.append((Path(folder, name), Path(folder, name).lstat()))
    return files


def identity(featurizer: Featurizer, encoder: Encoder, *, with_files: bool) -> str:
    return digest(
        featurizer.name,
        featurizer.version,
        plugin_code(featurizer),
        featurizer.settings.model_dump(mode="json"),
        [input_hash(path) for path in featurizer.settings.files()] if with_files else None,
        encoder.fingerprint if featurizer.needs_encoder else None,
        featurizer.cache_tag(encoder)
        + (word_list_versions() if featurizer.uses_word_lists else ""),
    )


def prompt_key(prompt: Prompt) -> str:
    return digest(prompt.id, prompt.text, prompt.source)


def corpus_key(corpus: Corpus, *, rated: bool) -> str:
    """A hash of exactly what a fit is handed."""
    texts = hashlib.sha256(text_keys(corpus.texts).tobytes()).hexdigest()
    prompts = [(prompt_key(p), str(p.scale) if rated else None) for p in corpus.prompts.values()]
    ratings = [(essay.human, dict(essay.labels)) for essay in corpus] if rated else None
    return digest(texts, [essay.prompt for essay in corpus], prompts, ratings)


def plugin_code(component: object) -> str | None:
    """Built-ins raise their version when they change. A plugin under development may not."""
    kind: type = type(component)
    return _code_of(kind)


@cache
def _code_of(kind: type) -> str | None:
    if kind.__module__.startswith("aesfeat."):
        return None
    if kind.__module__.startswith("aesfeat_plugin_"):
        return kind.__module__
    # Read from the methods, since a class from a script or notebook reaches workers by value.
    own = [base for base in kind.__mro__ if not base.__module__.startswith("aesfeat.")]
    methods = [value for base in own for value in vars(base).values() if inspect.isfunction(value)]
    files = sorted({method.__code__.co_filename for method in methods})
    if files and all(Path(file).is_file() for file in files):
        return digest([input_hash(Path(file)) for file in files])
    return digest([_instructions(method.__code__) for method in methods])


def _instructions(code: object) -> object:
    if inspect.iscode(code):
        return code.co_code.hex(), code.co_names, [_instructions(c) for c in code.co_consts]
    return sorted(map(repr, code)) if isinstance(code, frozenset) else repr(code)
