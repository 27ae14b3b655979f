"""PANN as a scorer. Its working parts, which need torch, load at first use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from aesfeat.featurizers.bert import Bert
from aesfeat.models.base import CROSS_PROMPT, Examples, Fit, Scorer, Task
from aesfeat.models.pann.settings import COMPONENTS, PAPER, PannSettings
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError
from aesfeat.support.state import State

GPU_BATCH_TOKENS, CPU_BATCH_TOKENS = 16384, 2048


class Pann(Scorer):
    """A prompt-aware neural network that scores essays on prompts that it has never seen."""

    name = "pann"
    default_protocol = CROSS_PROMPT
    default_features = ("bert", "panet", "surface")
    paper_features = ("bert", "panet")
    paper_encoder = "bert-base-uncased"
    paper = PAPER
    components = COMPONENTS
    Settings = PannSettings

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        if self.settings.low >= self.settings.high:
            raise AesfeatError(
                f"pann.low cannot be {self.settings.low:g}: it must be below pann.high."
            )

    @property
    def replaces(self) -> Sequence[str]:
        return (Bert.name,) if self.settings.trainable_layers else ()

    def fit(self, task: Task) -> Fit:
        from aesfeat.models.pann.fitting import Fitting
        from aesfeat.models.pann.trainer import explaining_memory_errors

        features, settings = task.train.features, self.settings
        if settings.trainable_layers and Bert.name not in features.selection.names:
            notice("PANN has no encoder to fine-tune, since bert is not among the features.")
            settings = settings.model_copy(update={"trainable_layers": 0})
        device = features.encoder.device
        tokens = settings.batch_tokens or (
            CPU_BATCH_TOKENS if device == "cpu" else GPU_BATCH_TOKENS
        )
        if settings.trainable_layers:
            with explaining_memory_errors(device, tokens):
                return Fitting(settings, task, tokens).run()
        with explaining_memory_errors(device, None), _repeatably(device):
            return Fitting(settings, task, tokens).run()

    def predict(self, state: State, examples: Examples) -> np.ndarray:
        from aesfeat.models.pann.prediction import raw_scores
        from aesfeat.models.pann.trainer import explaining_memory_errors

        with explaining_memory_errors(examples.features.encoder.device, None):
            return raw_scores(state, examples)


@contextmanager
def _repeatably(device: str) -> Iterator[None]:
    """Sums depend on the number of threads, and on a GPU on their order. A model must not."""
    import torch
    from threadpoolctl import threadpool_limits

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    orders_sums = device != "cpu" and not torch.are_deterministic_algorithms_enabled()
    if orders_sums:
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)
        if orders_sums:
            torch.use_deterministic_algorithms(False)
