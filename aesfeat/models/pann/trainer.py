"""The one training loop, for a frozen or a live encoder on any device."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from aesfeat.models.pann.batches import bucketed, pieces
from aesfeat.models.pann.objectives import Alignment, Margins, Scoring
from aesfeat.models.pann.tensors import Contrasts
from aesfeat.support.errors import AesfeatError

ALIGN, SCORE, SELF_TRAIN = "cnaa", "scoring", "cst"
SECONDS_BETWEEN_CHECKPOINTS = 120.0
LONGEST_GRADIENT = 1.0
SELF_TRAINING_SHARE = 0.4


@dataclass(frozen=True)
class Plan:
    stages: tuple[str, ...]
    """The kind of each epoch."""
    batch_size: int
    batch_tokens: int
    learning_rate: float
    encoder_learning_rate: float
    decay: bool = False
    margins: Margins = Margins(None, None)  # noqa: RUF009
    alpha: float = 0.8
    seed: int = 0


def stages(cnaa_epochs: int, epochs: int, self_trains: bool) -> tuple[str, ...]:
    """The kind of each epoch. CST follows at least one epoch of warm-up."""
    self_training = max(1, round(SELF_TRAINING_SHARE * epochs)) if self_trains else 0
    warm_up = max(1, epochs - self_training)
    return (ALIGN,) * cnaa_epochs + (SCORE,) * warm_up + (SELF_TRAIN,) * self_training


class Checkpoints(Protocol):
    def load(self) -> dict[str, Any] | None: ...

    def save(self, state: dict[str, Any]) -> None: ...


class Trainer:
    """Every random draw follows from the seed and the step, so a resumed run is the same run."""

    def __init__(self, scoring: Scoring, contrasts: Contrasts | None, plan: Plan) -> None:
        self.scoring, self.contrasts, self.plan = scoring, contrasts, plan
        self.head = dict(scoring.network.named_parameters("network"))
        self.encoder = {n: p for n, p in scoring.reader.named_parameters() if p.requires_grad}
        self.weights = self.head | self.encoder
        self.optimizer = self._new_optimizer()
        self.noise = scoring.network.noise = torch.Generator(scoring.device)
        self.epoch = self.step = 0
        self.best: dict[str, Tensor] = {}
        self.best_epoch, self.best_error = 0, math.inf

    @property
    def texts_to_read(self) -> int:
        """In a whole run, validation aside."""
        return sum(len(self._rows(stage)) * (1 + (stage == ALIGN)) for stage in self.plan.stages)

    def run(
        self, checkpoints: Checkpoints | None = None, report: Callable[[int], None] | None = None
    ) -> None:
        """Train, and end with the best epoch's weights. `report` hears of the texts read."""
        if checkpoints and (saved := checkpoints.load()):
            self._restore(saved)
        was_finished, last_saved = self.epoch == len(self.plan.stages), time.monotonic()
        device = self.scoring.device
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            for size in self._steps():
                if report:
                    report(size)
                if checkpoints and time.monotonic() - last_saved >= SECONDS_BETWEEN_CHECKPOINTS:
                    checkpoints.save(self._snapshot())
                    last_saved = time.monotonic()
        self._set_weights(self.best)
        if checkpoints and not was_finished:
            checkpoints.save(self._snapshot())

    def _steps(self) -> Iterator[int]:
        stages, scoring = self.plan.stages, self.scoring
        while self.epoch < len(stages):
            stage, previous = stages[self.epoch], (None, *stages)[self.epoch]
            if self.step == 0 and previous == ALIGN != stage:
                self.optimizer = self._new_optimizer()
            if stage == SELF_TRAIN:
                scoring.active = np.ones_like(scoring.active)
                if self.step == 0 and previous != stage:
                    scoring.self_label(self.plan.alpha, self.plan.batch_tokens)
            yield from self._epoch(stage)
            if stage == stages[-1]:
                self._keep_if_best()
            self.epoch, self.step = self.epoch + 1, 0

    def _epoch(self, stage: str) -> Iterator[int]:
        network, reader = self.scoring.network, self.scoring.reader
        random = np.random.default_rng([self.plan.seed, self.epoch])
        objective: Scoring | Alignment = self.scoring
        rows = self._rows(stage)
        if stage == ALIGN and self.contrasts:
            objective = Alignment(network, reader, self.contrasts, self.plan.margins, random)
        batches = bucketed(objective.sizes[rows, 1], self.plan.batch_size, random)
        seeds = random.integers(2**62, size=len(batches)).tolist()
        network.train()
        reader.train()
        while self.step < len(batches):
            batch = rows[batches[self.step]]
            self.noise.manual_seed(seeds[self.step])
            if self.encoder:  # Its dropout draws from the global generator.
                torch.manual_seed(seeds[self.step])
            for piece in pieces(batch, objective.sizes, self.plan.batch_tokens):
                (objective.loss(piece) / len(batch)).backward()
            self._update((self.epoch + self.step / len(batches)) / len(self.plan.stages))
            self.step += 1
            yield len(batch) * (1 + (stage == ALIGN))

    def _rows(self, stage: str) -> np.ndarray:
        if stage == ALIGN and self.contrasts:
            return np.arange(self.contrasts.originals)
        return np.flatnonzero(~self.scoring.lessons.held_out.all(0))

    def _update(self, done: float) -> None:
        rates = self.plan.learning_rate, self.plan.encoder_learning_rate
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * (1 - done if self.plan.decay else 1)
        if self.encoder:
            torch.nn.utils.clip_grad_norm_(self.encoder.values(), LONGEST_GRADIENT)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _new_optimizer(self) -> torch.optim.Optimizer:
        groups = [{"params": list(part.values())} for part in (self.head, self.encoder)]
        return torch.optim.Adam(groups, fused=True)

    def _keep_if_best(self) -> None:
        error = self.scoring.held_out_error(self.plan.batch_tokens)
        if not math.isfinite(error):
            raise AesfeatError(
                "PANN's training diverged. Lower pann.learning_rate or pann.encoder_learning_rate."
            )
        if error <= self.best_error:
            self.best_epoch, self.best_error = self.epoch + 1, error
            self.best = {name: weight.detach().clone() for name, weight in self.weights.items()}

    def _set_weights(self, values: Mapping[str, Tensor]) -> None:
        with torch.no_grad():
            for name, value in values.items():
                self.weights[name].copy_(value)

    def _snapshot(self) -> dict[str, Any]:
        """Arrays and numbers alone. A finished run keeps just its best weights."""
        state: dict[str, Any] = {"epoch": self.epoch, "step": self.step, "best": arrays(self.best)}
        state |= {"best_epoch": self.best_epoch, "best_error": self.best_error}
        if self.epoch < len(self.plan.stages):
            moments = self.optimizer.state_dict()["state"]
            state["moments"] = {str(index): arrays(values) for index, values in moments.items()}
            state["weights"] = arrays(self.weights)
            state["target"] = self.scoring.target.cpu().numpy()
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        self.epoch, self.step, self.best = state["epoch"], state["step"], tensors(state["best"])
        self.best_epoch, self.best_error = state["best_epoch"], state["best_error"]
        if self.epoch < len(self.plan.stages):
            moments = {int(index): tensors(values) for index, values in state["moments"].items()}
            self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
            self._set_weights(tensors(state["weights"]))
            self.scoring.target = torch.tensor(state["target"], device=self.scoring.device)


def arrays(values: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: value.detach().cpu().numpy() for name, value in values.items()}


def tensors(values: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.tensor(value) for name, value in values.items()}


@contextmanager
def explaining_memory_errors(device: str, batch_tokens: int | None) -> Iterator[None]:
    """`batch_tokens` is None for a frozen encoder, whose batches are small already."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        said = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
        if not (said or isinstance(error, MemoryError | torch.OutOfMemoryError)):
            raise
        fix = "Use fewer --features or a lower --jobs, or --device cpu."
        if batch_tokens:
            fix = (
                f"Try --set pann.batch_tokens={max(batch_tokens // 2, 1)}, which reads each batch "
                "in smaller pieces, or fewer --trainable-layers. Training resumes from its last "
                "checkpoint."
            )
        raise AesfeatError(f"PANN ran out of memory on {device}. {fix}") from error
