"""Which device and precision the encoder uses, found without importing torch where possible."""

from functools import cache
from pathlib import Path

from aesfeat.support.errors import AesfeatError


@cache
def resolve_device(device: str) -> str:
    if device == "cpu" or (device == "auto" and not _may_have_cuda()):
        return "cpu"
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if device == "mps":
        available = torch.backends.mps.is_available()
    else:
        available = (torch.device(device).index or 0) < torch.cuda.device_count()
    if not available:
        raise AesfeatError(f"PyTorch finds no device {device!r} here. Use --device auto or cpu.")
    return device


@cache
def resolve_precision(precision: str, device: str) -> str:
    """Emulated bfloat16 is slower than float32, so `auto` asks the hardware."""
    if precision != "auto":
        return precision
    if device.startswith("cuda"):
        import torch

        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        cpu = Path("/proc/cpuinfo")
        flags = cpu.read_text().split() if device == "cpu" and cpu.exists() else []
        native = "avx512_bf16" in flags or "amx_bf16" in flags
    return "bfloat16" if native else "float32"


def _may_have_cuda() -> bool:
    if not Path("/proc").is_dir():
        return True
    return any(Path("/dev", driver).exists() for driver in ("nvidiactl", "kfd", "dxg"))
