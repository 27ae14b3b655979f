"""Where and on what a run does its work: the cache, processes, device and precision."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cachetools import LRUCache, cached
from platformdirs import user_cache_dir

from aesfeat.support.messages import AesfeatError, notice, option, unknown

ONNX_INT8 = "int8-onnx"
"""The one precision that is quick on every processor. The others are PyTorch's."""
PRECISIONS = ("auto", ONNX_INT8, "float32", "bfloat16", "int8", "int8-bfloat16")
# Each process holds its own copy of spaCy and the encoder, about 1 GB.
MOST_DEFAULT_JOBS = 4
WORDINGS_KEPT = 256

NO_ROOM = ("out of memory", "can't allocate memory", "ALLOC_FAILED", "busy or unavailable")

HARDWARE: dict[tuple[str, str], Any] = {}
"""What was found out about devices. Local workers are told, since asking a GPU takes its memory."""


@dataclass(frozen=True)
class Workspace:
    """The cache and the hardware. None of it is stored in a model."""

    cache_dir: str | Path | None = None
    """Default: `AESFEAT_CACHE`, or the user's cache folder."""
    jobs: int | None = None
    """Local processes. Default: one for each core, up to four."""
    device: str = "auto"
    precision: str = "auto"
    """The encoder's arithmetic. `auto` is `int8-onnx` on a CPU, and the quickest on a GPU."""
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
            raise AesfeatError("A cluster needs the cache.", f"Leave out {option('scheduler')}.")
        if self.jobs is not None and self.jobs < 1:
            raise AesfeatError(f"{option('jobs')} must be 1 or more, not {self.jobs}.")
        if self.precision not in PRECISIONS:
            raise unknown("precision", self.precision, PRECISIONS)
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise unknown("device", self.device, ["auto", "cpu", "cuda", "cuda:N", "mps"])
        # Settled now, so that workers with another environment use the same folder.
        folder = self.cache_dir or os.environ.get("AESFEAT_CACHE") or user_cache_dir("aesfeat")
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


@cached(HARDWARE, key=lambda device: ("device", device))
def resolve_device(device: str) -> str:
    if not may_be_gpu(device):
        return "cpu"
    import torch

    wanted = "cuda" if device == "auto" else device
    if wanted == "mps":
        found = torch.backends.mps.is_available()
    else:
        index = torch.device(wanted).index or 0
        found = torch.cuda.is_available() and index < torch.cuda.device_count()
    if not found:
        if device == "auto":
            return "cpu"
        raise AesfeatError(
            f"PyTorch finds no device {device!r} here (its build is {torch.__version__}).",
            f"Use {option('device', 'auto')} or cpu.",
        )
    if not (failure := _failure_on(wanted)):
        return wanted
    problem = (
        f"PyTorch {torch.__version__} finds {wanted} but cannot compute on it ({failure}). "
        "Install a build for this card and its driver from pytorch.org"
    )
    if device != "auto":
        raise AesfeatError(f"{problem}.", f"Or use {option('device', 'cpu')}.")
    notice(f"{problem}. Until then the CPU is used.")
    return "cpu"


def resolve_precision(precision: str, device: str) -> str:
    if precision.startswith("int8") and device != "cpu":
        raise AesfeatError(
            f"The precision {precision} is for the CPU.",
            f"On {device}, use {option('precision', 'auto')}.",
            f"Or give {option('device', 'cpu')}.",
        )
    if precision != "auto":
        return precision
    return ONNX_INT8 if device == "cpu" else native_precisions(device)[0]


@cached(HARDWARE, key=lambda device: ("precisions", device))
def native_precisions(device: str) -> tuple[str, ...]:
    """PyTorch's, the quickest first. One that is emulated is slower than float32."""
    if device.startswith("cuda"):
        import torch

        with torch.cuda.device(device):  # The question is about the current card.
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        return ("bfloat16", "float32") if native else ("float32",)
    cpu = Path("/proc/cpuinfo")
    flags = cpu.read_text().split() if device == "cpu" and cpu.exists() else []
    if "amx_bf16" in flags:  # Its products are so quick that rounding for them may not pay.
        return "bfloat16", "int8-bfloat16", "int8", "float32"
    if "avx512_bf16" in flags:
        if "AuthenticAMD" in flags:
            return "int8-bfloat16", "bfloat16", "int8", "float32"
        return "int8", "int8-bfloat16", "float32", "bfloat16"  # Intel's are slow without AMX.
    return ("int8", "float32") if "avx2" in flags else ("float32",)


def float_type(precision: str) -> str:
    """That of all but the linear layers."""
    return "bfloat16" if precision.endswith("bfloat16") else "float32"


def may_be_gpu(device: str) -> bool:
    """What can be told without the seconds that importing PyTorch takes."""
    if device != "auto":
        return device != "cpu"
    if not Path("/proc").is_dir():
        return sys.platform != "darwin"  # No Mac has CUDA.
    return any(Path("/dev", driver).exists() for driver in ("nvidiactl", "kfd", "dxg"))


def lacks_room(error: Exception) -> bool:
    """Whether PyTorch found the device full, or held by another process."""
    import torch

    return isinstance(error, torch.OutOfMemoryError) or any(w in str(error) for w in NO_ROOM)


def _failure_on(device: str) -> str | None:
    """PyTorch also lists cards that its build has no kernels for, so only a product can tell."""
    import torch

    try:
        ones = torch.ones(8, 8, device=device)
        (ones @ ones).sum().item()
    except Exception as error:  # Starting CUDA fails with several unrelated types.
        # A worker must settle on its parent's device, even while the parent fills it.
        return None if lacks_room(error) else f"{error}".strip().partition("\n")[0] or repr(error)
    return None
