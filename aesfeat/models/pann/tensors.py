"""What the network reads. Matrices stay on the device; row numbers stay on the host."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

NO_TEXT = -1


def on_device(values: np.ndarray, device: torch.device) -> Tensor:
    """Copy without waiting for the GPU, so that the host can prepare the next batch."""
    tensor = torch.from_numpy(np.ascontiguousarray(values))
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def alone(texts: np.ndarray) -> np.ndarray:
    """Texts as rows of (first, second), the form that also names concatenations."""
    return np.column_stack([texts, np.full(len(texts), NO_TEXT)])


@dataclass(frozen=True)
class Matches:
    """Soft term frequencies of texts under prompts, padded to the longest prompt."""

    frequencies: Tensor
    """(matches, prompt tokens, kernels)"""
    prompt: np.ndarray
    """Each match's row in `tokens` and `log_counts`."""
    tokens: np.ndarray
    """Each prompt's distinct tokens, as rows of `word_vectors`."""
    log_counts: Tensor
    """How often each occurs in the prompt; minus infinity for padding."""
    word_vectors: Tensor


@dataclass(frozen=True)
class Inputs:
    """Essays, and their pairs with prompts. The real pairs come first, then counterfactuals."""

    essay_columns: Tensor
    essay: np.ndarray
    """Each pair's essay."""
    pair_columns: Tensor
    match: np.ndarray
    """Each pair's row in `matches`."""
    matches: Matches | None

    def __len__(self) -> int:
        return len(self.essay_columns)


@dataclass(frozen=True)
class Lessons:
    """What each member learns from each pair."""

    target: np.ndarray
    """(members, pairs); for a counterfactual, its pre-score."""
    held_out: np.ndarray
    """(members, essays)"""
    group: np.ndarray | None = None
    """Each essay's prompt, if only contrasts within a prompt count when choosing an epoch."""


@dataclass(frozen=True)
class Contrasts:
    """CNAA's high and low texts: the original essays first, then the derived ones."""

    texts: np.ndarray
    """Rows of (first, second)."""
    originals: int
    is_high: np.ndarray
    content: np.ndarray
    visible: np.ndarray
    """(members, texts)"""
