"""Where and on what a run does its work."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from aesfeat.support.messages import AesfeatError, unknown

PRECISIONS = ("auto", "float32", "bfloat16", "int8", "int8-bfloat16")
# Each process holds its own copy of spaCy and the encoder, about 1 GB.
MOST_DEFAULT_JOBS = 4
WORDINGS_KEPT = 256


@dataclass(frozen=True)
class Workspace:
    """The cache and the hardware. None of it is stored in a model."""

    cache_dir: str | Path | None = None
    """Default: `AESFEAT_CACHE`, or the user's cache folder."""
    jobs: int | None = None
    """Local processes. Default: one for each core, up to four."""
    device: str = "auto"
    precision: str = "auto"
    """The encoder's arithmetic. `auto` takes the quickest that the hardware has."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers take the place of local processes."""
    caching: bool = True
    """False is for a saved model that must store nothing: it scores in this process's memory."""
    wordings: LRUCache = field(
        default_factory=lambda: LRUCache(WORDINGS_KEPT), compare=False, repr=False, kw_only=True
    )
    """Without `caching`, the measurements of recent prompts. It holds nothing of an essay."""

    def __post_init__(self) -> None:
        if self.scheduler and not self.caching:
            raise AesfeatError("A cluster needs the cache. Leave out --scheduler.")
        if self.jobs is not None and self.jobs < 1:
            raise AesfeatError(f"--jobs must be 1 or more, not {self.jobs}.")
        if self.precision not in PRECISIONS:
            raise unknown("precision", self.precision, PRECISIONS)
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise unknown("device", self.device, ["auto", "cpu", "cuda", "cuda:N", "mps"])
        # Settled now, so that workers with another environment use the same folder.
        folder = self.cache_dir or os.environ.get("AESFEAT_CACHE") or _user_cache()
        object.__setattr__(self, "cache_dir", Path(folder).expanduser().absolute())

    @property
    def cache(self) -> Path:
        if not self.caching:
            raise AesfeatError("Only a saved model can work without a cache. Leave `caching` on.")
        return Path(str(self.cache_dir))

    @property
    def processes(self) -> int:
        from joblib import cpu_count

        if not self.caching:  # Processes share their measurements through the cache.
            return 1
        return self.jobs or min(cpu_count(only_physical_cores=True), MOST_DEFAULT_JOBS)


def _user_cache() -> str:
    from platformdirs import user_cache_dir

    return user_cache_dir("aesfeat")
