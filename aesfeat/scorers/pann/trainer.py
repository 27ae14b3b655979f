"""The one training loop, for a frozen or a live encoder on any device, and what it minimises."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aesfeat.scorers.pann.network import Inputs, Network, Reader, alone, arrays, on_device, tensors
from aesfeat.stats.agreement import Moments
from aesfeat.support.messages import AesfeatError

ALIGN, SCORE, SELF_TRAIN = "cnaa", "scoring", "cst"
SECONDS_BETWEEN_CHECKPOINTS = 120.0
LONGEST_GRADIENT = 1.0
SELF_TRAINING_SHARE = 0.4
ESSAYS_SCORED_AT_ONCE = 1024
BATCHES_SORTED_TOGETHER = 8
"""Few enough that a batch still mixes short and long essays, and so low and high scores."""
Losses = tuple[dict[str, Tensor], Tensor]
"""Each loss's terms as (members, examples), and 1 for those that a member may learn from."""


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


class Trainer:
    """Every random draw follows from the seed and the step, so a resumed run is the same run."""

    shares_epoch = True
    """Whether members keep the epoch that is best on average, or each its own best."""

    def __init__(
        self,
        network: Network,
        reader: Reader,
        inputs: Inputs,
        target: np.ndarray,
        held_out: np.ndarray,
        prompt: np.ndarray,
        settings: Any,
        seed: int = 0,
        contrasts: Contrasts | None = None,
    ) -> None:
        """`target` is (members, pairs), with pre-scores for counterfactuals; `held_out` is
        (members, essays). `prompt` numbers each essay's prompt.
        """
        self.network, self.reader, self.inputs = network, reader, inputs
        self.given, self.held_out, self.prompt = target, held_out, prompt
        self.settings, self.seed, self.contrasts = settings, seed, contrasts
        self.device = inputs.essay_columns.device
        self.sizes = reader.sizes(alone(np.arange(len(inputs))))
        self.target = on_device(target.astype(np.float32), self.device)
        self.is_learnt = on_device(~held_out[:, inputs.essay], self.device).float()
        self.is_real = np.arange(len(inputs.essay)) < len(inputs)
        cnaa_epochs = settings.cnaa_epochs if contrasts else 0
        self.stages = stages(cnaa_epochs, settings.epochs, self_trains=not self.is_real.all())
        self.head = dict(network.named_parameters("network"))
        self.encoder = {n: p for n, p in reader.named_parameters() if p.requires_grad}
        self.weights = self.head | self.encoder
        self.optimizer = self._new_optimizer()
        self.noise = network.noise = torch.Generator(self.device)
        self.epoch = self.step = 0
        self.best: dict[str, Tensor] = {}
        self.log: list[dict[str, Any]] = []
        """For each epoch its `stage`, its mean `losses`, and what `_validate` measured."""
        self.totals: dict[str, Tensor] = {}
        """For each loss, this epoch's sum and number of terms."""
        if contrasts:
            # CNAA's norms and angles are those of the encoder's own vectors, not of centred ones.
            with torch.no_grad():
                network.quality.bias.copy_(-(network.quality.weight @ reader.origin)[:, None])

    def best_epochs(self) -> np.ndarray:
        """For each member, counted from 1: by validation QWK, and the later of equals."""
        agreement = np.array([epoch["qwk"] for epoch in self.log if epoch["stage"] != ALIGN])
        if self.shares_epoch:
            agreement[:] = agreement.mean(1, keepdims=True)
        return len(self.log) - agreement[::-1].argmax(0)

    def summary(self) -> dict[str, Any]:
        """Each loss in the first and last epoch of its own stage, and each member's norm then."""
        found: dict[str, Any] = {"epoch": int(self.best_epochs()[0])}
        for stage in dict.fromkeys(self.stages):
            own = [epoch for epoch in self.log if epoch["stage"] == stage]
            for name in own[0]["losses"]:
                found[f"{name}_loss"] = [round(own[at]["losses"][name], 4) for at in (0, -1)]
            if stage == ALIGN:
                found["norm_correlation"] = np.round(own[-1]["norm"], 2).tolist()
        return found

    def texts_read(self) -> tuple[int, int]:
        """So far, and in a whole run, validation aside."""
        each = [len(self._rows(stage)) * (1 + (stage == ALIGN)) for stage in self.stages]
        done = sum(each[: self.epoch])
        if self.step:
            rows = len(self._rows(self.stages[self.epoch]))
            done += each[self.epoch] * self.step // math.ceil(rows / self.settings.batch_size)
        return done, sum(each)

    def run(
        self,
        save: Callable[[dict[str, Any]], None] | None = None,
        report: Callable[[int], None] = lambda texts_read: None,
    ) -> None:
        """Train, and end with the best epoch's weights."""
        was_finished, last_saved = self.epoch == len(self.stages), time.monotonic()
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            while self.epoch < len(self.stages):
                for texts_read in self._epoch():
                    report(texts_read)
                    if save and time.monotonic() - last_saved >= SECONDS_BETWEEN_CHECKPOINTS:
                        save(self._snapshot())
                        last_saved = time.monotonic()
                self.epoch, self.step = self.epoch + 1, 0
        self._set_weights(self.best)
        if save and not was_finished:
            save(self._snapshot())

    @torch.no_grad()
    def predict(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every member's score for the pairs that the mask `wanted` holds, and 0 for the others.

        With CNAA, also the norms of their essays' quality vectors.
        """
        self.network.eval()
        self.reader.eval()
        scores, norms = torch.zeros_like(self.target), self.target.new_zeros(self.held_out.shape)
        essays = np.unique(self.inputs.essay[wanted])
        essays = essays[np.argsort(self.sizes[essays, 1], kind="stable")]
        for start in range(0, len(essays), ESSAYS_SCORED_AT_ONCE):
            batch = essays[start : start + ESSAYS_SCORED_AT_ONCE]
            for piece in within_tokens(batch, self.sizes, self.settings.batch_tokens):
                vectors = self.reader(alone(piece))
                pairs, predicted = self._scores(vectors, piece, wanted)
                scores[:, pairs] = predicted
                if self.contrasts:
                    lengths = self.network.quality(vectors).norm(dim=2)
                    norms[:, on_device(piece, self.device)] = lengths
        return scores.cpu().numpy(), norms.cpu().numpy()

    def _epoch(self) -> Iterator[int]:
        settings, stage = self.settings, self.stages[self.epoch]
        previous = (None, *self.stages)[self.epoch]
        if self.step == 0 and previous == ALIGN != stage:
            self.optimizer = self._new_optimizer()
        if self.step == 0 and stage == SELF_TRAIN != previous:
            guessed = on_device(self.predict(~self.is_real)[0], self.device)
            merged = merged_score(self.target, guessed, settings.alpha)
            self.target = self.target.where(on_device(self.is_real, self.device), merged)
        random = np.random.default_rng([self.seed, self.epoch])
        rows, sizes, partner = self._rows(stage), self.sizes, None
        if stage == ALIGN and self.contrasts:
            # Each original essay is paired with a text drawn from the original and derived ones.
            partner = random.integers(len(self.contrasts.texts), size=len(rows))
            own, other = (self.reader.sizes(self.contrasts.texts[at]) for at in (rows, partner))
            sizes = np.column_stack([(own + other)[:, 0], np.maximum(own, other)[:, 1]])
        batches = bucketed(sizes[rows, 1], settings.batch_size, random)
        seeds = random.integers(2**62, size=len(batches)).tolist()
        self.network.train()
        self.reader.train()
        while self.step < len(batches):
            batch = rows[batches[self.step]]
            self.noise.manual_seed(seeds[self.step])
            if self.encoder:  # Its dropout draws from the global generator.
                torch.manual_seed(seeds[self.step])
            for piece in within_tokens(batch, sizes, settings.batch_tokens):
                if partner is None:
                    losses, counts = self._scoring_loss(piece, stage)
                else:
                    losses, counts = self._alignment_losses(piece, partner[piece])
                sums = {name: (loss * counts).sum() for name, loss in losses.items()}
                (torch.stack(list(sums.values())).sum() / len(batch)).backward()
                for name, total in sums.items():
                    more = torch.stack([total.detach(), counts.sum()])
                    self.totals[name] = more + self.totals.get(name, 0)
            # Each stage has a schedule of its own.
            done = self.epoch - self.stages.index(stage) + self.step / len(batches)
            self._update(done / self.stages.count(stage))
            self.step += 1
            yield len(batch) * (1 + (stage == ALIGN))
        means = {name: float(total / n.clamp(min=1)) for name, (total, n) in self.totals.items()}
        self.log.append({"stage": stage, "losses": means})
        self.totals = {}
        if stage != ALIGN or self.stages[self.epoch + 1] != ALIGN:
            self.log[-1] |= self._validate()
        if stage != ALIGN:
            self._keep_if_best()

    def _rows(self, stage: str) -> np.ndarray:
        if stage == ALIGN and self.contrasts:
            return np.arange(self.contrasts.originals)
        return np.flatnonzero(~self.held_out.all(0))

    def _scores(
        self, vectors: Tensor, essays: np.ndarray, wanted: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """The essays' wanted pairs, and their scores. An essay is read once for all its pairs."""
        pairs = np.flatnonzero(wanted & np.isin(self.inputs.essay, essays, kind="table"))
        return on_device(pairs, self.device), self.network(vectors, self.inputs, pairs)

    def _scoring_loss(self, essays: np.ndarray, stage: str) -> Losses:
        """Equation 5."""
        wanted = self.is_real | (stage == SELF_TRAIN)
        pairs, predicted = self._scores(self.reader(alone(essays)), essays, wanted)
        return {stage: (predicted - self.target[:, pairs]).square()}, self.is_learnt[:, pairs]

    def _alignment_losses(self, first: np.ndarray, second: np.ndarray) -> Losses:
        contrasts, settings, losses = self.contrasts, self.settings, {}
        assert contrasts
        vectors = self.reader(contrasts.texts[np.concatenate([first, second])])
        left, right = self.network.quality(vectors).chunk(2, dim=1)
        if settings.nia:
            same = on_device(contrasts.is_high[first] == contrasts.is_high[second], self.device)
            losses["nia"] = norm_invariant_loss(left, right, same, settings.norm_margin)
        if settings.asa:
            same = on_device(contrasts.content[first] == contrasts.content[second], self.device)
            losses["asa"] = angular_shift_loss(left, right, same, settings.cosine_margin)
        visible = contrasts.visible[:, first] & contrasts.visible[:, second]
        return losses, on_device(visible, self.device).float()

    def _update(self, done: float) -> None:
        rates = self.settings.learning_rate, self.settings.encoder_learning_rate
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * (1 - done if self.settings.decay else 1)
        if self.encoder:
            torch.nn.utils.clip_grad_norm_(self.encoder.values(), LONGEST_GRADIENT)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _new_optimizer(self) -> torch.optim.Optimizer:
        groups = [{"params": list(part.values())} for part in (self.head, self.encoder)]
        return torch.optim.Adam(groups, fused=True)

    def _validate(self) -> dict[str, list[float]]:
        """On each member's held-out essays, as a mean over their prompts: the `qwk` of its scores,
        their `spread` over the ratings', and the signed correlation of `norm` and rating.
        """
        wanted = self.is_real & self.held_out.any(0)[self.inputs.essay]
        scores, norms = self.predict(wanted)
        if not np.isfinite(scores).all():
            raise AesfeatError(
                "PANN's training diverged. Lower pann.learning_rate or pann.encoder_learning_rate."
            )
        found = np.zeros((len(scores), 3))
        for member in np.flatnonzero(self.held_out.any(1)):
            held, each = np.flatnonzero(self.held_out[member]), []
            for prompt in np.unique(self.prompt[held]):
                cells = member, held[self.prompt[held] == prompt]
                scored, normed = (Moments.of(self.given[cells], v[cells]) for v in (scores, norms))
                if self.settings.placement:  # That step sets a prompt's level, not the network.
                    scored = replace(scored, shift=0.0)
                each.append((scored.qwk, scored.sd_ratio, normed.pearson))
            found[member] = np.nan_to_num(each).mean(0)
        return dict(zip(("qwk", "spread", "norm"), found.T.tolist(), strict=True))

    def _keep_if_best(self) -> None:
        is_best = self.best_epochs() == len(self.log)
        if is_best.all():
            self.best = {name: weight.detach().clone() for name, weight in self.weights.items()}
        elif is_best.any():
            for name, weight in self.head.items():
                self.best[name][is_best] = weight.detach()[is_best]

    def _set_weights(self, values: Mapping[str, Tensor]) -> None:
        with torch.no_grad():
            for name, value in values.items():
                self.weights[name].copy_(value)

    def _snapshot(self) -> dict[str, Any]:
        """Arrays and numbers alone. A finished run keeps just its best weights."""
        state: dict[str, Any] = {"epoch": self.epoch, "step": self.step, "best": arrays(self.best)}
        state |= {"log": self.log, "totals": arrays(self.totals)}
        if self.epoch < len(self.stages):
            moments = self.optimizer.state_dict()["state"]
            state["moments"] = {str(index): arrays(values) for index, values in moments.items()}
            state |= {"weights": arrays(self.weights), "target": self.target.cpu().numpy()}
        return state

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint that `run` saved."""
        self.epoch, self.step, self.best = state["epoch"], state["step"], tensors(state["best"])
        self.log = state["log"]
        self.totals = {
            name: sums.to(self.device) for name, sums in tensors(state["totals"]).items()
        }
        if self.epoch < len(self.stages):
            moments = {int(index): tensors(values) for index, values in state["moments"].items()}
            self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
            self._set_weights(tensors(state["weights"]))
            self.target = torch.tensor(state["target"], device=self.device)


def stages(cnaa_epochs: int, epochs: int, self_trains: bool) -> tuple[str, ...]:
    """The kind of each epoch. CST follows at least one epoch of warm-up."""
    self_training = max(1, round(SELF_TRAINING_SHARE * epochs)) if self_trains else 0
    warm_up = max(1, epochs - self_training)
    return (ALIGN,) * cnaa_epochs + (SCORE,) * warm_up + (SELF_TRAIN,) * self_training


def bucketed(lengths: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """Every row once, in shuffled batches of at most `size` whose rows need little padding."""
    order = random.permutation(len(lengths))
    batches: list[np.ndarray] = []
    for start in range(0, len(order), size * BATCHES_SORTED_TOGETHER):
        pool = order[start : start + size * BATCHES_SORTED_TOGETHER]
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches += np.array_split(pool, -(-len(pool) // size))
    return [batches[index] for index in random.permutation(len(batches))]


def within_tokens(rows: np.ndarray, sizes: np.ndarray, most_tokens: int) -> list[np.ndarray]:
    """Runs of `rows`, each sorted, that hold at most `most_tokens` once padded, or a lone row.

    `sizes` gives each row's number of windows and the length of its longest.
    """
    if sizes[rows, 0].sum() * sizes[rows, 1].max() <= most_tokens:
        return [np.sort(rows)]
    runs: list[list[int]] = [[]]
    windows = longest = 0
    for row in rows.tolist():
        count, length = sizes[row]
        if runs[-1] and (windows + count) * max(longest, length) > most_tokens:
            runs.append([])
            windows = longest = 0
        runs[-1].append(row)
        windows, longest = windows + count, max(longest, length)
    return [np.sort(run) for run in runs]


def norm_invariant_loss(
    first: Tensor, second: Tensor, same_quality: Tensor, margin: float
) -> Tensor:
    """Equation 2: equal quality wants equal norms, and unequal quality a gap of `margin`."""
    gap = (first.norm(dim=-1) - second.norm(dim=-1)).abs()
    return torch.where(same_quality, gap, (margin - gap).clamp(min=0))


def angular_shift_loss(
    first: Tensor, second: Tensor, same_content: Tensor, margin: float
) -> Tensor:
    """Equation 3: one prompt wants one direction, and two prompts a cosine below `margin`."""
    cosine = functional.cosine_similarity(first, second, dim=-1)
    return torch.where(same_content, 1 - cosine, (cosine - margin).clamp(min=0))


def merged_score(pre_score: Tensor, pseudo_score: Tensor, alpha: float) -> Tensor:
    """Equation 6: a counterfactual's target."""
    return alpha * pre_score + (1 - alpha) * pseudo_score
