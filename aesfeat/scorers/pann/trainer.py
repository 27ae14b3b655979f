"""The one training loop, for a frozen or a live encoder on any device, and what it minimises."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aesfeat.scorers.pann.network import Inputs, Network, arrays, on_device, tensors
from aesfeat.scorers.pann.readers import FrozenReader, LiveReader, alone
from aesfeat.scorers.pann.synthetic import Contrasts
from aesfeat.stats.agreement import Moments
from aesfeat.support.messages import AesfeatError

ALIGN, SCORE, SELF_TRAIN = "cnaa", "scoring", "cst"
LONGEST_GRADIENT = 1.0
SELF_TRAINING_SHARE = 0.4
BATCHES_SORTED_TOGETHER = 8
"""Few enough that a batch still mixes short and long essays, and so low and high scores."""
Losses = tuple[dict[str, Tensor], Tensor]
"""Each loss's terms as (members, examples), and 1 for those that a member may learn from."""


@dataclass
class Trainer:
    """Every random draw follows from the seed and the step, so a resumed run is the same run."""

    reader: FrozenReader | LiveReader
    inputs: Inputs
    given: np.ndarray
    """What to learn, as (members, pairs), with pre-scores for counterfactuals."""
    held_out: np.ndarray
    """(members, essays)"""
    prompt: np.ndarray
    """The number of each essay's prompt."""
    contrasts: Contrasts | None
    settings: Any
    seed: int

    def __post_init__(self) -> None:
        inputs, settings = self.inputs, self.settings
        self.device = inputs.essay_columns.device
        shape = inputs.shape(self.reader.width, len(self.held_out), settings.width)
        self.network = Network(shape, self.seed, settings.dropout).to(self.device)
        self.noise = self.network.noise = torch.Generator(self.device)
        self.sizes = self.reader.sizes(alone(np.arange(len(inputs))))
        self.target = on_device(self.given.astype(np.float32), self.device)
        self.is_learnt = on_device(~self.held_out[:, inputs.essay], self.device).float()
        self.is_real = np.arange(len(inputs.essay)) < len(inputs)
        cnaa_epochs = settings.cnaa_epochs if self.contrasts else 0
        self.stages = stages(cnaa_epochs, settings.epochs, self_trains=not self.is_real.all())
        self.steps = [-(-len(self._rows(stage)) // settings.batch_size) for stage in self.stages]
        self.head = dict(self.network.named_parameters("network"))
        self.encoder = {n: p for n, p in self.reader.named_parameters() if p.requires_grad}
        self.weights = self.head | self.encoder
        groups = [{"params": list(part.values())} for part in (self.head, self.encoder)]
        self.optimizer = torch.optim.Adam(groups, fused=True)
        self.step, self.best = 0, dict[str, Tensor]()
        self.log: list[dict[str, float]] = []
        """Each epoch's mean losses and, but for CNAA's, its `qwk` on held-out essays."""

    @property
    def best_epoch(self) -> int:
        """Counted from 1, and the later of equals."""
        return max((epoch.get("qwk", -np.inf), n) for n, epoch in enumerate(self.log, 1))[1]

    def run(self, after_step: Callable[[], None] = lambda: None) -> None:
        """Train, and end with the best epoch's weights."""
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            for epoch in range(len(self.log), len(self.stages)):
                self.log.append(self._epoch(epoch, after_step))
                self.judge(self.stages[epoch])
        self._set_weights(self.best)

    def judge(self, stage: str) -> None:
        """Keep the weights if they give held-out prompts or essays their best mean QWK so far."""
        if stage == ALIGN:
            return
        member, essay = np.nonzero(self.held_out)
        scores = self.predict(self.is_real & np.isin(self.inputs.essay, essay))[member, essay]
        if not np.isfinite(scores).all():
            raise AesfeatError(
                "PANN's training diverged. Lower pann.learning_rate or pann.encoder_learning_rate."
            )
        given = self.given[member, essay], scores, self.prompt[essay]
        self.log[-1]["qwk"] = mean_qwk(*given, with_level=not self.settings.placement)
        if self.best_epoch == len(self.log):
            self.best = {name: weight.detach().clone() for name, weight in self.weights.items()}

    @torch.no_grad()
    def predict(self, wanted: np.ndarray) -> np.ndarray:
        """Every member's score for the pairs that the mask `wanted` holds, and 0 for the others."""
        self.network.eval()
        self.reader.eval()
        scores, essays = torch.zeros_like(self.target), np.unique(self.inputs.essay[wanted])
        for piece in within_tokens(essays, self.sizes, self.settings.batch_tokens):
            pairs, predicted = self._scores(piece, wanted)
            scores[:, pairs] = predicted
        return scores.cpu().numpy()

    def _epoch(self, epoch: int, after_step: Callable[[], None]) -> dict[str, float]:
        settings, stage = self.settings, self.stages[epoch]
        within_stage = epoch - self.stages.index(stage)
        if self.step == within_stage == 0:
            self._start(stage)
        # Scoring draws the same with and without CNAA, so that a comparison shows CNAA alone.
        number = [epoch, 1] if stage == ALIGN else [epoch - self.stages.count(ALIGN)]
        random = np.random.default_rng([self.seed, *number])
        rows, sizes, pairs = self._rows(stage), self.sizes, None
        if stage == ALIGN and self.contrasts:
            # Each original essay is paired with a text drawn from the original and derived ones.
            pairs = np.stack([rows, random.integers(len(self.contrasts.texts), size=len(rows))])
            own, other = (self.reader.sizes(texts) for texts in self.contrasts.texts[pairs])
            sizes = np.column_stack([(own + other)[:, 0], np.maximum(own, other)[:, 1]])
        batches = bucketed(rows, sizes[:, 1], settings.batch_size, random)
        seeds = random.integers(2**62, size=len(batches)).tolist()
        totals: dict[str, Any] = defaultdict(int)
        self.network.train()
        self.reader.train()
        while self.step < len(batches):
            self.noise.manual_seed(seeds[self.step])
            if self.encoder:  # Its dropout draws from the global generator.
                torch.manual_seed(seeds[self.step])
            for piece in within_tokens(batch := batches[self.step], sizes, settings.batch_tokens):
                losses, counts = (
                    self._scoring(piece, stage) if pairs is None else self._cnaa(pairs[:, piece])
                )
                sums = {name: (loss * counts).sum() for name, loss in losses.items()}
                (torch.stack(list(sums.values())).sum() / len(batch)).backward()
                for name, total in sums.items():
                    totals[name] += torch.stack([total.detach(), counts.sum()])
            self._update((within_stage + self.step / len(batches)) / self.stages.count(stage))
            self.step += 1
            after_step()
        self.step = 0
        return {name: float(total / count.clamp(min=1)) for name, (total, count) in totals.items()}

    def _start(self, stage: str) -> None:
        """Each stage has an optimiser's state and a schedule of its own."""
        self.optimizer.state.clear()
        if stage == SELF_TRAIN:
            merged = merged_score(self.given, self.predict(~self.is_real), self.settings.alpha)
            self.target.copy_(torch.tensor(np.where(self.is_real, self.given, merged)))

    def _rows(self, stage: str) -> np.ndarray:
        if stage == ALIGN and self.contrasts:
            return np.arange(self.contrasts.originals)
        return np.flatnonzero(~self.held_out.all(0))

    def _scores(self, essays: np.ndarray, wanted: np.ndarray) -> tuple[Tensor, Tensor]:
        """The essays' wanted pairs, and their scores. An essay is read once for all its pairs."""
        pairs = np.flatnonzero(wanted & np.isin(self.inputs.essay, essays, kind="table"))
        scores = self.network(self.reader(alone(essays)), self.inputs, pairs)
        return on_device(pairs, self.device), scores

    def _scoring(self, essays: np.ndarray, stage: str) -> Losses:
        """Equation 5."""
        pairs, predicted = self._scores(essays, self.is_real | (stage == SELF_TRAIN))
        return {stage: (predicted - self.target[:, pairs]).square()}, self.is_learnt[:, pairs]

    def _cnaa(self, pairs: np.ndarray) -> Losses:
        """Equation 4, for two rows of texts."""
        contrasts, settings, losses = self.contrasts, self.settings, {}
        assert contrasts
        left, right = self.network.quality(self.reader(contrasts.texts[pairs.ravel()])).chunk(2, 1)
        if settings.nia:
            same = on_device(np.equal(*contrasts.is_high[pairs]), self.device)
            losses["nia"] = norm_invariant_loss(left, right, same, settings.norm_margin)
        if settings.asa:
            same = on_device(np.equal(*contrasts.content[pairs]), self.device)
            losses["asa"] = angular_shift_loss(left, right, same, settings.cosine_margin)
        return losses, on_device(contrasts.visible[:, pairs].min(1), self.device).float()

    def _update(self, done: float) -> None:
        rates = self.settings.learning_rate, self.settings.encoder_learning_rate
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * (1 - done if self.settings.decay else 1)
        if self.encoder:
            torch.nn.utils.clip_grad_norm_(self.encoder.values(), LONGEST_GRADIENT)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _set_weights(self, values: dict[str, Tensor]) -> None:
        for name, value in values.items():
            self.weights[name].data.copy_(value)

    def snapshot(self) -> dict[str, Any]:
        """Arrays and numbers alone. A finished run keeps just its best weights."""
        state = {"log": self.log, "step": self.step, "best": arrays(self.best)}
        if len(self.log) == len(self.stages):
            return state
        moments = {str(n): arrays(own) for n, own in self.optimizer.state_dict()["state"].items()}
        target = self.target.cpu().numpy()
        return state | {"moments": moments, "weights": arrays(self.weights), "target": target}

    def restore(self, state: dict[str, Any]) -> None:
        self.log, self.step, self.best = list(state["log"]), state["step"], tensors(state["best"])
        if "moments" in state:
            moments = {int(n): tensors(own) for n, own in state["moments"].items()}
            self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
            self._set_weights(tensors(state["weights"]))
            self.target.copy_(torch.tensor(state["target"]))


def stages(cnaa_epochs: int, epochs: int, self_trains: bool) -> tuple[str, ...]:
    """The kind of each epoch. CST follows at least one epoch of warm-up."""
    self_training = max(1, round(SELF_TRAINING_SHARE * epochs)) if self_trains else 0
    warm_up = max(1, epochs - self_training)
    return (ALIGN,) * cnaa_epochs + (SCORE,) * warm_up + (SELF_TRAIN,) * self_training


def bucketed(
    rows: np.ndarray, lengths: np.ndarray, size: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Every row once, in shuffled batches of at most `size` whose rows need little padding."""
    together, batches = size * BATCHES_SORTED_TOGETHER, []
    for pool in np.split(random.permutation(rows), range(together, len(rows), together)):
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches += np.array_split(pool, -(-len(pool) // size))
    return [batches[index] for index in random.permutation(len(batches))]


def within_tokens(rows: np.ndarray, sizes: np.ndarray, most_tokens: int) -> list[np.ndarray]:
    """`rows` in sorted pieces that hold at most `most_tokens` once padded, or a lone row.

    `sizes` gives each row's number of windows and the length of its longest.
    """
    windows, longest = sizes[rows].T
    if len(rows) < 2 or windows.sum() * longest.max() <= most_tokens:
        return [np.sort(rows)] if len(rows) else []
    halves = np.array_split(rows[np.argsort(longest, kind="stable")], 2)
    return [piece for half in halves for piece in within_tokens(half, sizes, most_tokens)]


def mean_qwk(
    ratings: np.ndarray, scores: np.ndarray, prompt: np.ndarray, *, with_level: bool = True
) -> float:
    """Over prompts. A network that only ranks is not to blame for the level of its scores."""
    each = (Moments.of(ratings[prompt == n], scores[prompt == n]) for n in np.unique(prompt))
    qwks = [(one if with_level else replace(one, shift=0.0)).qwk for one in each]
    return float(np.nan_to_num(qwks or [0]).mean())


def norm_invariant_loss(first: Tensor, second: Tensor, same: Tensor, margin: float) -> Tensor:
    """Equation 2: the same quality wants equal norms, and unequal quality a gap of `margin`."""
    gap = (first.norm(dim=-1) - second.norm(dim=-1)).abs()
    return torch.where(same, gap, (margin - gap).clamp(min=0))


def angular_shift_loss(first: Tensor, second: Tensor, same: Tensor, margin: float) -> Tensor:
    """Equation 3: the same prompt wants one direction, and two prompts a cosine below `margin`."""
    cosine = functional.cosine_similarity(first, second, dim=-1)
    return torch.where(same, 1 - cosine, (cosine - margin).clamp(min=0))


def merged_score(pre_score: np.ndarray, pseudo_score: np.ndarray, alpha: float) -> np.ndarray:
    """Equation 6: a counterfactual's target."""
    return alpha * pre_score + (1 - alpha) * pseudo_score
