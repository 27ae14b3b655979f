"""Which device and precision PyTorch will work with on this machine."""

from functools import cache
from pathlib import Path

from aesfeat.support.messages import AesfeatError, notice

NO_ROOM = ("out of memory", "can't allocate memory", "ALLOC_FAILED", "busy or unavailable")


@cache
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
            f"PyTorch finds no device {device!r} here (its build is {torch.__version__}). "
            "Use --device auto or cpu."
        )
    if not (failure := _failure_on(wanted)):
        return wanted
    problem = (
        f"PyTorch {torch.__version__} finds {wanted} but cannot compute on it ({failure}). "
        "Install a build for this card and its driver from pytorch.org"
    )
    if device != "auto":
        raise AesfeatError(f"{problem}, or use --device cpu.")
    notice(f"{problem}. Until then the CPU is used.")
    return "cpu"


def resolve_precision(precision: str, device: str) -> str:
    if precision.startswith("int8") and device != "cpu":
        raise AesfeatError(
            f"--precision {precision} is for the CPU. On {device}, use --precision auto."
        )
    return native_precisions(device)[0] if precision == "auto" else precision


@cache
def native_precisions(device: str) -> tuple[str, ...]:
    """The quickest first. An emulated one is slower than float32, so the hardware is asked."""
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
        return True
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
