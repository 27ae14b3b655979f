"""Measuring and pruning the cache. Only aesfeat's own folder inside it is touched."""

import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from aesfeat.support.errors import AesfeatError
from aesfeat.support.files import CACHE_LAYOUT, explaining_write_errors
from aesfeat.support.partials import DAY, TEMPORARY_PREFIX, is_abandoned


def cache_sizes(cache: Path) -> dict[str, int]:
    """Bytes for each featurizer or other kind of entry, largest first."""
    sizes: Counter[str] = Counter()
    for path, status in _files(cache):
        sizes[path.relative_to(cache / CACHE_LAYOUT).parts[0]] += status.st_size
    return dict(sizes.most_common())


def prune_cache(
    cache: Path, *, unused_days: float | None = None, most_bytes: float | None = None
) -> int:
    """Drop files unused for so long, then the least recently used; give the bytes freed."""
    if not all(limit is None or limit >= 0 for limit in (unused_days, most_bytes)):
        raise AesfeatError("--prune and --max-size must be 0 or more.")
    files = sorted(_files(cache), key=lambda found: found[1].st_mtime)
    total, freed = sum(status.st_size for _, status in files), 0
    for path, status in files:
        age = (time.time() - status.st_mtime) / DAY
        stale = unused_days is not None and age >= unused_days
        wanted = stale or (most_bytes is not None and total - freed > most_bytes)
        # A running job may still be writing a partial file, or holding a lock.
        in_use = path.name.startswith(TEMPORARY_PREFIX) or path.suffix == ".lock"
        if is_abandoned(path) or (wanted and not in_use):
            with explaining_write_errors(path):
                path.unlink(missing_ok=True)
            freed += status.st_size
    for folder, inner, _ in os.walk(cache / CACHE_LAYOUT, topdown=False):
        # The top folders stay, since a run may be about to take a lock in one.
        for name in inner if Path(folder) != cache / CACHE_LAYOUT else ():
            with suppress(OSError):  # It is not empty.
                Path(folder, name).rmdir()
    return freed


def _files(cache: Path) -> list[tuple[Path, os.stat_result]]:
    files = []
    for folder, _, names in os.walk(cache / CACHE_LAYOUT):
        for name in names:
            with suppress(FileNotFoundError):  # Another run merged it.
                files.append((Path(folder, name), Path(folder, name).lstat()))
    return files
