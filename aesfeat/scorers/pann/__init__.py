"""PANN as a scorer. Its working parts, which need torch, load at first use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from aesfeat.featurizers.encoder_vector import EncoderVector
from aesfeat.featurizers.selection import Selection
from aesfeat.scorers.base import CROSS_PROMPT, Examples, Fit, Scorer, Task
from aesfeat.support.messages import AesfeatError, notice
from aesfeat.support.settings import Settings
from aesfeat.support.state import State
from aesfeat.support.workspace import lacks_room

GPU_BATCH_TOKENS, CPU_BATCH_TOKENS = 16384, 2048
CPU_TUNING_TOKENS = 48
FINE_TUNING_BATCH, LARGEST_BATCH, SMALLEST_BATCH = 32, 1024, 4
LEAST_STEPS_AN_EPOCH = 20


class PannSettings(Settings):
    trainable_layers: Annotated[int, Field(ge=0)] | Literal["all"] = 0
    """How many of the encoder's top layers are fine-tuned; `all` includes the embeddings."""
    from_frozen: bool = True
    """Fine-tune the fitted frozen model, and keep that where it does better. Off: from scratch."""
    tuning_epochs: int = Field(1, ge=1)
    """Most passes of fine-tuning after the frozen fit. One that does not help is the last."""
    tuning_tokens: int | None = Field(None, ge=2)
    """How many of a window's tokens such a pass learns from. Default: all, or 48 on a CPU."""
    epochs: int = Field(5, ge=1)
    """Passes over the rated essays, after CNAA's. The one best on held-out essays is kept."""
    batch_size: int | None = Field(None, ge=1)
    """Essays for each update. Default: 32 while the encoder moves, else a twentieth of them."""
    batch_tokens: int | None = Field(None, ge=1)
    """Most tokens that a fine-tuned encoder reads at once. Default: 16,384, or 2,048 on a CPU."""
    learning_rate: float = Field(2e-3, gt=0)
    """For all but the encoder."""
    encoder_learning_rate: float = Field(5e-5, gt=0)
    """For the fine-tuned layers."""
    decay: bool = True
    """Lower the learning rates to 0 in a straight line."""
    dropout: float = Field(0.5, ge=0, lt=1)
    """The share of an essay's inputs that each update hides."""
    width: int = Field(32, ge=1)
    """The size of the quality vector and of the fully connected layers."""
    members: int = Field(8, ge=1)
    """Most networks in the ensemble; each holds out other data. From scratch, one is tuned."""
    validation: Literal["prompts", "essays"] = "prompts"
    """What members hold out: whole source prompts, or random essays as in the paper."""
    placement: bool = True
    """Learn quality within prompts, then place it on each scale. Off: learn ratings directly."""
    linear_share: float = Field(0.5, ge=0, le=1)
    """The linear path's share in the quality; the network has the rest. It needs `placement`."""
    mismatch_penalty: float = Field(0.5, ge=0)
    """How far below typical, in standard deviations, an off-topic essay is held. 0: not at all."""
    nia: bool = False
    """CNAA's norm-invariant alignment of quality."""
    asa: bool = False
    """CNAA's angular-shift alignment of content."""
    concatenations: bool = True
    """Add concatenated essays to CNAA's data."""
    cnaa_epochs: int = Field(1, ge=1)
    """Passes over the high and low essays."""
    high: float = Field(0.8, gt=0, le=1)
    """δh: the least rating of a high essay, on a scale from 0 to 1."""
    low: float = Field(0.3, ge=0, lt=1)
    """δl: the greatest rating of a low essay."""
    norm_margin: float = Field(1.0, gt=0)
    """m1: the wanted gap between the norms of high and low essays."""
    cosine_margin: float = Field(0.5, ge=-1, le=1)
    """m2: the greatest wanted cosine between essays of two prompts."""
    cst: bool = False
    """Counterfactual self-training, in the last two fifths of the epochs."""
    alpha: float = Field(0.8, ge=0, le=1)
    """α: the pre-score's share in a counterfactual's target."""


def _variant(parts: str = "", **others: object) -> dict[str, object]:
    return {part: part in parts.split() for part in ("nia", "asa", "cst")} | others


def _without_adherence(parts: str = "") -> dict[str, object]:
    return _variant(parts, features=("panet",), mismatch_penalty=0.0)


class Pann(Scorer):
    """A prompt-aware neural network that scores essays on prompts that it has never seen."""

    name = "pann"
    version = 2
    default_protocol = CROSS_PROMPT
    default_features: ClassVar[Sequence[str]] = ("bert", "surface")
    paper_features = ("bert", "panet")
    paper_encoder = "bert-base-uncased"
    paper = {
        "trainable_layers": "all",
        "from_frozen": False,
        "epochs": 5,
        "batch_size": 32,
        "learning_rate": 5e-5,
        "encoder_learning_rate": 5e-5,
        "decay": False,
        "dropout": 0.0,
        "width": 768,
        "members": 1,
        "validation": "essays",
        "placement": False,
        "mismatch_penalty": 0.0,
        "nia": True,
        "asa": True,
        "cst": True,
    }
    components = {
        "PA-net + EQ-net + NIA&ASA&CST": _variant("nia asa cst"),
        "PA-net": _variant(features=("bert", "surface")) | {"panet.normalize": False},
        "EQ-net": _without_adherence(),
        "EQ-net + NIA": _without_adherence("nia"),
        "EQ-net + ASA": _without_adherence("asa"),
        "EQ-net + NIA&ASA": _without_adherence("nia asa"),
        "PA-net + EQ-net": _variant(),
        "PA-net + EQ-net + NIA": _variant("nia"),
        "PA-net + EQ-net + ASA": _variant("asa"),
        "PA-net + EQ-net + NIA&ASA": _variant("nia asa"),
        "PA-net + EQ-net + CST": _variant("cst"),
    }
    Settings = PannSettings

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        if self.settings.low >= self.settings.high:
            raise AesfeatError(
                f"pann.low cannot be {self.settings.low:g}: it must be below pann.high."
            )

    @property
    def trains_encoder(self) -> bool:
        return bool(self.settings.trainable_layers)

    def replaced(self, selection: Selection) -> Sequence[str]:
        vector = selection.first(EncoderVector, plugins=self.reads_plugins)
        is_replaced = self.trains_encoder and not self.settings.from_frozen
        return (vector.name,) if vector and is_replaced else ()

    def fit(self, task: Task) -> Fit:
        from aesfeat.scorers.pann.ensemble import Fitting

        settings, device = self._settled(task), task.train.features.encoder.device
        is_live = bool(task.train.features.selection.replaced)
        with (
            _explaining_memory_errors(device, settings.batch_tokens if is_live else None),
            nullcontext() if is_live else _repeatably(device),
        ):
            fitting = Fitting(settings, task, self.reads_plugins, min(self.version, 2))
            fit = fitting.run()
        if settings.trainable_layers and not is_live:
            with _explaining_memory_errors(device, settings.batch_tokens):
                fitting.tune(self.settings.batch_size or FINE_TUNING_BATCH)
        _warn_of_no_penalty(fit.state)
        return fit

    def predict(self, state: State, examples: Examples) -> np.ndarray:
        from aesfeat.scorers.pann.ensemble import ensemble_scores
        from aesfeat.scorers.pann.inputs import Feed

        _warn_of_no_penalty(state)
        with _explaining_memory_errors(examples.features.encoder.device, None):
            return ensemble_scores(state, Feed(examples, self.reads_plugins, state["layout"]))

    def _settled(self, task: Task) -> PannSettings:
        """The settings, with those that depend on the task filled in."""
        settings, features = self.settings, task.train.features
        vector = features.selection.first(EncoderVector, plugins=self.reads_plugins)
        layers = settings.trainable_layers if vector else 0
        if settings.trainable_layers and not layers:
            notice("PANN has no encoder to fine-tune, since its vector is not among the features.")
        size = (len(task.train) + len(task.tune)) // LEAST_STEPS_AN_EPOCH
        size = min(max(size, SMALLEST_BATCH), LARGEST_BATCH)
        size = FINE_TUNING_BATCH if features.selection.replaced else size
        on_cpu = features.encoder.device == "cpu"
        tokens = CPU_BATCH_TOKENS if on_cpu else GPU_BATCH_TOKENS
        sizes = {
            "batch_size": settings.batch_size or size,
            "batch_tokens": settings.batch_tokens or tokens,
            "tuning_tokens": settings.tuning_tokens or (CPU_TUNING_TOKENS if on_cpu else None),
        }
        return settings.model_copy(update={"trainable_layers": layers, **sizes})


class PannV1(Pann):
    version = 1
    reads_plugins = False
    default_features = ("bert", "panet", "surface")

    class Settings(PannSettings):
        from_frozen: bool = False
        nia: bool = True
        asa: bool = True
        cst: bool = True

    def _settled(self, task: Task) -> PannSettings:
        dropped = {"mismatch_penalty": 0.0} if task.train.features.selection.replaced else {}
        return super()._settled(task).model_copy(update=dropped)


def _warn_of_no_penalty(state: State) -> None:
    if not state.get("mismatch"):
        notice(
            "This PANN model has no mismatch penalty, so an off-topic essay can score well. To "
            "learn one, it needs the encoder's vector among the features, two source prompts with "
            "text, and pann.placement and pann.mismatch_penalty left on."
        )


@contextmanager
def _explaining_memory_errors(device: str, batch_tokens: int | None) -> Iterator[None]:
    """`batch_tokens` is None for a frozen encoder, whose batches are small already."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not (isinstance(error, MemoryError) or lacks_room(error)):
            raise
        other = "" if device == "cpu" else ", or --device cpu"
        fix = f"Use fewer --features or a lower --jobs{other}."
        if batch_tokens:
            fix = (
                f"Try --set pann.batch_tokens={max(batch_tokens // 2, 1)}, which reads each batch "
                "in smaller pieces, or fewer --trainable-layers. Training resumes from its last "
                "checkpoint."
            )
        raise AesfeatError(f"PANN ran out of memory on {device}. {fix}") from error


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
