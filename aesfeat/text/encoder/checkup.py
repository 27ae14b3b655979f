"""Trying the encoder on this machine: are its device's results right, and how fast do they come."""

import time
from dataclasses import dataclass, replace

import numpy as np
import torch

from aesfeat.corpora.read import read_corpus
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.support.messages import AesfeatError, option
from aesfeat.text.encoder import Encoder

COMPARED_ESSAYS = 8
ENOUGH_SECONDS = 3
MOST_ERROR = {
    "float32": 0.01,
    "int8-onnx": 0.25,
    "bfloat16": 0.15,
    "int8": 0.4,
    "int8-bfloat16": 0.4,
}


@dataclass(frozen=True)
class Checkup:
    encoder: Encoder
    depth: int
    error: float | None
    """The worst essay's distance from the CPU's float32 result, as a share of the essays' own
    spread. None on the CPU in float32."""
    essays_a_second: float
    words_an_essay: float

    @property
    def most_error(self) -> float:
        return MOST_ERROR[self.encoder.arithmetic]

    def require_agreement(self) -> None:
        if self.error is not None and not self.error <= self.most_error:  # NaN fails too.
            is_rounded = self.encoder.arithmetic != "float32"
            safer = option("precision", "float32") if is_rounded else option("device", "cpu")
            raise AesfeatError(
                f"On {self.encoder.device} in {self.encoder.arithmetic} the encoder's results are "
                "too far from the CPU's in float32 to score with.",
                f"Use {safer}.",
            )


def check_up(encoder: Encoder, stop: int) -> Checkup:
    """Read the bundled sample up to layer `stop`, past the cache."""
    texts = sorted(read_corpus(ESSAYS, prompts=PROMPTS).texts, key=len)
    depth = min(stop, encoder.depth)
    compared = _spread(texts, COMPARED_ESSAYS)
    found = encoder.read_all(compared, depth)
    # Ever more essays, so that a slow machine is done soon and a fast one has enough to do.
    timed = compared
    while _seconds(encoder, timed, depth) < ENOUGH_SECONDS and len(timed) < len(texts):
        timed = _spread(texts, min(2 * len(timed), len(texts)))
    # Again, as the first reading of each length also compiled its kernels.
    seconds = _seconds(encoder, timed, depth)
    error = None
    if (encoder.device, encoder.arithmetic) != ("cpu", "float32"):
        plain = replace(encoder, requested_device="cpu", requested_precision="float32")
        error = float(np.max(list(map(_error, found, plain.read_all(compared, depth)))))
    words = len(" ".join(timed).split())
    return Checkup(encoder, depth, error, len(timed) / seconds, words / len(timed))


def describe_device(device: str) -> str:
    if device.startswith("cuda"):
        detail = torch.cuda.get_device_name(device)
    else:
        detail = "Apple's GPU" if device == "mps" else f"threads: {torch.get_num_threads()}"
    return f"{device} ({detail}), PyTorch {torch.__version__}"


def _seconds(encoder: Encoder, texts: list[str], depth: int) -> float:
    start = time.perf_counter()
    encoder.read_all(texts, depth)
    return time.perf_counter() - start


def _spread(texts: list[str], count: int) -> list[str]:
    return [texts[row] for row in np.linspace(0, len(texts) - 1, count, dtype=int)]


def _error(found: np.ndarray, expected: np.ndarray) -> float:
    """Not a cosine: all essays' vectors share most of their direction, and so would wrong ones."""
    spread = np.square(expected - expected.mean(0)).sum((1, 2)).mean()
    return float(np.sqrt(np.square(found - expected).sum((1, 2)).max() / spread))
