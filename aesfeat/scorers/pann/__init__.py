"""PANN as a scorer. Its working parts, which need torch, load at first use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from aesfeat.featurizers.catalog import OnlyScores
from aesfeat.featurizers.encoder_vector import EncoderVector
from aesfeat.featurizers.selection import Selection
from aesfeat.scorers.base import CROSS_PROMPT, Examples, Fit, Scorer, Task
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.settings import Settings
from aesfeat.support.state import State
from aesfeat.support.workspace import lacks_room

GPU_BATCH_TOKENS, CPU_BATCH_TOKENS = 16384, 2048
FINE_TUNING_BATCH, LARGEST_BATCH, SMALLEST_BATCH = 32, 1024, 4
LEAST_STEPS_AN_EPOCH = 20
TABLE_3 = (
    "PA-net + EQ-net + NIA&ASA&CST",
    "PA-net",
    *(f"EQ-net{parts}" for parts in ("", " + NIA", " + ASA", " + NIA&ASA")),
    *(f"PA-net + EQ-net{parts}" for parts in ("", " + NIA", " + ASA", " + NIA&ASA", " + CST")),
)


class PannSettings(Settings):
    trainable_layers: Annotated[int, Field(ge=0)] | Literal["all"] = 0
    """How many of the language model's top layers to fine-tune, that is, to train on your ratings.
    0 leaves it as it is, which is much faster, and `all` trains all of it."""
    epochs: int = Field(5, ge=1)
    """How many passes training makes over the rated essays. The pass with the best QWK on essays
    kept out of training is used."""
    batch_size: int | None = Field(None, ge=1)
    """How many essays each training step learns from. By default 32 when fine-tuning, and otherwise
    a twentieth of the essays."""
    batch_tokens: int | None = Field(None, ge=1)
    """The most tokens that are read at once when fine-tuning. Lower it if memory runs out. By
    default 16,384, or 2,048 on a CPU."""
    learning_rate: float = Field(2e-3, gt=0)
    """The size of each training step for the scoring network."""
    encoder_learning_rate: float = Field(5e-5, gt=0)
    """The size of each training step for the language model's fine-tuned layers."""
    decay: bool = True
    """Lower both learning rates steadily to 0 during each stage of training."""
    dropout: float = Field(0.5, ge=0, lt=1)
    """The share of an essay's features that is hidden at random in each training step, so that the
    network cannot learn essays by heart."""
    width: int = Field(32, ge=1)
    """The number of units in each layer of the scoring network."""
    members: int = Field(8, ge=1)
    """The most networks to train and average. Each is tested on different essays, which it does not
    learn from. Only one is fine-tuned."""
    validation: Literal["prompts", "essays"] = "prompts"
    """What each network is tested on: whole `prompts` that it did not learn from, or random
    `essays`, as in the paper."""
    placement: bool = True
    """First learn to rank essays within a prompt, then estimate what score a rank earns on each
    prompt's scale. When false, the network learns the ratings directly."""
    linear_share: float = Field(0.5, ge=0, le=1)
    """The share of the ranking that comes from a linear regression, from 0 to 1. The network gives
    the rest. It applies only with `placement`."""
    mismatch_penalty: float = Field(0.5, ge=0)
    """How far below an average essay an off-topic one is scored, in standard deviations. 0 turns
    this off. It applies only with `placement`."""
    nia: bool = False
    """The paper's norm-invariant alignment: before learning scores, teach the network to give
    essays of like quality vectors of like length."""
    asa: bool = False
    """The paper's angular-shift alignment: before learning scores, teach the network to give essays
    on the same prompt vectors that point the same way."""
    concatenations: bool = True
    """For `nia` and `asa`, also learn from made-up texts that join two essays, or an essay and a
    prompt."""
    cnaa_epochs: int = Field(1, ge=1)
    """How many passes `nia` and `asa` make over the strong and the weak essays."""
    high: float = Field(0.8, gt=0, le=1)
    """For `nia` and `asa`, the lowest rating of a strong essay, with the scale taken as 0 to 1 (the
    paper's δh)."""
    low: float = Field(0.3, ge=0, lt=1)
    """For `nia` and `asa`, the highest rating of a weak essay, with the scale taken as 0 to 1 (the
    paper's δl)."""
    norm_margin: float = Field(1.0, gt=0)
    """For `nia`, how much the lengths of a strong and a weak essay's vectors should differ (the
    paper's m1)."""
    cosine_margin: float = Field(0.5, ge=-1, le=1)
    """For `asa`, the highest cosine allowed between the vectors of essays on different prompts (the
    paper's m2)."""
    cst: bool = False
    """The paper's counterfactual self-training: in the last two fifths of the passes, also learn
    from made-up examples with scrambled prompts. It needs the featurizer `panet`."""
    alpha: float = Field(0.8, ge=0, le=1)
    """For `cst`, the share of a made-up example's score that comes from the real essay's rating.
    The network's own estimate gives the rest (the paper's α)."""


def _row(name: str) -> dict[str, object]:
    """The settings of a row of the paper's table 3."""
    row: dict[str, object] = {part: part.upper() in name for part in ("nia", "asa", "cst")}
    if "EQ-net" not in name:
        return row | {"features": ("bert", "surface"), "panet.normalize": "log"}
    return row if "PA-net" in name else row | {"features": ("panet",), "mismatch_penalty": 0.0}


class Pann(Scorer):
    """A prompt-aware neural network that scores essays on prompts that it has never seen."""

    name = "pann"
    version = 3
    default_protocol = CROSS_PROMPT
    default_features = ("bert", "surface")
    paper_features = ("bert", "panet")
    paper_encoder = "bert-base-uncased"
    paper = {
        "trainable_layers": "all",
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
    components = {name: _row(name) for name in TABLE_3}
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
        vector = self._declaring(selection).first(EncoderVector)
        return (vector.name,) if vector and self.trains_encoder and self._drops_frozen else ()

    @property
    def _drops_frozen(self) -> bool:
        """Whether fine-tuning has no use for the frozen vector. The linear path reads it."""
        return not self.settings.placement

    def fit(self, task: Task) -> Fit:
        from aesfeat.scorers.pann.ensemble import Fitting

        settings = self.settled(task)
        is_live = bool(settings.trainable_layers)
        device = task.train.features.encoder.device if is_live else "cpu"
        with (
            _explaining_memory_errors(device, settings.batch_tokens if is_live else None),
            nullcontext() if is_live else _repeatably(),
        ):
            fit = Fitting(settings, task).run()
        _warn_of_no_penalty(fit.state)
        return fit

    def predict(self, state: State, examples: Examples) -> np.ndarray:
        from aesfeat.scorers.pann.ensemble import ensemble_scores
        from aesfeat.scorers.pann.inputs import Feed

        _warn_of_no_penalty(state)
        with _explaining_memory_errors(examples.features.encoder.device, None):
            declaring = self._declaring(examples.features.selection)
            return ensemble_scores(state, Feed(examples, state["layout"], declaring=declaring))

    def _declaring(self, selection: Selection) -> Selection:
        """The features among which EQ-net's vector and PA-net's match are looked for."""
        return selection

    def settled(self, task: Task) -> PannSettings:
        """The settings, with those that depend on the task filled in."""
        settings, features = self.settings, task.train.features
        vector = features.selection.first(EncoderVector)
        layers = settings.trainable_layers if vector else 0
        if settings.trainable_layers and not layers:
            notice("PANN has no encoder to fine-tune, since its vector is not among the features.")
        size = (len(task.train) + len(task.tune)) // LEAST_STEPS_AN_EPOCH
        size = min(max(size, SMALLEST_BATCH), LARGEST_BATCH)
        size = FINE_TUNING_BATCH if layers else size
        on_gpu = layers and features.encoder.device != "cpu"
        tokens = GPU_BATCH_TOKENS if on_gpu else CPU_BATCH_TOKENS
        sizes = {
            "batch_size": settings.batch_size or size,
            "batch_tokens": settings.batch_tokens or tokens,
        }
        return settings.model_copy(update={"trainable_layers": layers, **sizes})


class PannV2(OnlyScores, Pann):
    """It could go on fine-tuning from a fitted frozen model."""

    version = 2

    class Settings(PannSettings):
        from_frozen: bool = True
        tuning_epochs: int = 1
        tuning_tokens: int | None = None

    @property
    def _drops_frozen(self) -> bool:
        return not self.settings.from_frozen


class PannV1(PannV2):
    """Its models took every plugin for an ordinary block."""

    version = 1

    class Settings(PannV2.Settings):
        from_frozen: bool = False
        nia: bool = True
        asa: bool = True
        cst: bool = True

    def _declaring(self, selection: Selection) -> Selection:
        built_in = (name for name in selection.names if selection.featurizers[name].is_builtin)
        return replace(selection, names=tuple(built_in))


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
        other = "" if device == "cpu" else f", or {option('device', 'cpu')}"
        fix = f"Use fewer {option('features')} or a lower {option('jobs')}{other}."
        if batch_tokens:
            halved = option("set", f"pann.batch_tokens={max(batch_tokens // 2, 1)}")
            fix = (
                f"Try {halved}, which reads each batch in smaller pieces, or fewer "
                f"{option('trainable_layers')}. Training resumes from its last checkpoint."
            )
        raise AesfeatError(f"PANN ran out of memory on {device}.", fix) from error


@contextmanager
def _repeatably() -> Iterator[None]:
    """Sums depend on the number of threads. A model must not."""
    import torch
    from threadpoolctl import threadpool_limits

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)
