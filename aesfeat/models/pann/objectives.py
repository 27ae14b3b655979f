"""What an epoch minimises: alignment (CNAA), or the error of scores (warm-up and CST)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from aesfeat.models.pann.batches import pieces
from aesfeat.models.pann.losses import (
    angular_shift_loss,
    merged_score,
    norm_invariant_loss,
    scoring_loss,
)
from aesfeat.models.pann.network import Network
from aesfeat.models.pann.readers import Reader
from aesfeat.models.pann.tensors import Contrasts, Inputs, Lessons, alone, on_device

ESSAYS_SCORED_AT_ONCE = 1024


class Scoring:
    """An essay is read once for its real pair and its counterfactuals."""

    def __init__(self, network: Network, reader: Reader, inputs: Inputs, lessons: Lessons) -> None:
        self.network, self.reader, self.inputs, self.lessons = network, reader, inputs, lessons
        self.device = inputs.essay_columns.device
        self.sizes = reader.sizes(alone(np.arange(len(inputs))))
        self.given = on_device(lessons.target.astype(np.float32), self.device)
        self.weight = on_device(~lessons.held_out[:, inputs.essay], self.device).float()
        self.target = self.given
        self.counterfactual = np.arange(len(inputs.essay)) >= len(inputs)
        self.active = ~self.counterfactual

    def loss(self, essays: np.ndarray) -> Tensor:
        pairs, predicted = self._scores(essays, self.active)
        rows = on_device(pairs, self.device)
        return scoring_loss(predicted, self.target[:, rows], self.weight[:, rows]).sum()

    def self_label(self, alpha: float, most_tokens: int) -> None:
        """Give the counterfactuals their targets, from pre-scores and the model's own scores."""
        pseudo = self.predict(self.counterfactual, most_tokens)
        is_counterfactual = on_device(self.counterfactual, self.device)
        self.target = merged_score(self.given, pseudo, alpha).where(is_counterfactual, self.given)

    def predict(self, wanted: np.ndarray, most_tokens: int) -> Tensor:
        """Every member's score for the `wanted` pairs, and 0 for the others."""
        self.network.eval()
        self.reader.eval()
        scores = torch.zeros_like(self.weight)
        essays = np.unique(self.inputs.essay[wanted])
        essays = essays[np.argsort(self.sizes[essays, 1], kind="stable")]
        with torch.no_grad():
            for start in range(0, len(essays), ESSAYS_SCORED_AT_ONCE):
                batch = essays[start : start + ESSAYS_SCORED_AT_ONCE]
                for piece in pieces(batch, self.sizes, most_tokens):
                    pairs, predicted = self._scores(piece, wanted)
                    scores[:, on_device(pairs, self.device)] = predicted
        return scores

    def predict_real(self, essays: np.ndarray, most_tokens: int) -> np.ndarray:
        """(members, essays), filled where the mask `essays` holds."""
        wanted = np.pad(essays, (0, len(self.inputs.essay) - len(essays)))
        return self.predict(wanted, most_tokens)[:, : len(essays)].cpu().numpy().astype(float)

    def held_out_error(self, most_tokens: int) -> float:
        """The mean squared error of members on the essays that they hold out."""
        held, group = self.lessons.held_out, self.lessons.group
        member, essay = cells = np.nonzero(held)
        errors = (
            self.predict_real(np.any(held, axis=0), most_tokens)[cells] - self.lessons.target[cells]
        )
        if group is not None:
            cell = np.unique(member * (group.max() + 1) + group[essay], return_inverse=True)[1]
            errors = errors - (np.bincount(cell, errors) / np.bincount(cell))[cell]
        return float(np.mean(errors**2)) if len(errors) else 0.0

    def _scores(self, essays: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, Tensor]:
        chosen = np.zeros(len(self.inputs), dtype=bool)
        chosen[essays] = True
        pairs = np.flatnonzero(wanted & chosen[self.inputs.essay])
        return pairs, self.network(self.reader(alone(essays)), self.inputs, pairs)


@dataclass(frozen=True)
class Margins:
    """m1 and m2. None switches that loss off."""

    norm: float | None
    cosine: float | None


class Alignment:
    """Pairs each original essay with a text drawn from the original and derived ones."""

    def __init__(
        self,
        network: Network,
        reader: Reader,
        contrasts: Contrasts,
        margins: Margins,
        random: np.random.Generator,
    ) -> None:
        self.network, self.reader, self.contrasts = network, reader, contrasts
        self.margins = margins
        self.partner = random.integers(len(contrasts.texts), size=contrasts.originals)
        own = reader.sizes(contrasts.texts[: contrasts.originals])
        other = reader.sizes(contrasts.texts[self.partner])
        self.sizes = np.column_stack([(own + other)[:, 0], np.maximum(own, other)[:, 1]])

    def loss(self, first: np.ndarray) -> Tensor:
        contrasts, second = self.contrasts, self.partner[first]
        vectors = self.reader(contrasts.texts[np.concatenate([first, second])])
        device = vectors.device
        left, right = self.network.quality(vectors).chunk(2, dim=1)
        losses = []
        if self.margins.norm is not None:
            same = on_device(contrasts.is_high[first] == contrasts.is_high[second], device)
            losses.append(norm_invariant_loss(left, right, same, self.margins.norm))
        if self.margins.cosine is not None:
            same = on_device(contrasts.content[first] == contrasts.content[second], device)
            losses.append(angular_shift_loss(left, right, same, self.margins.cosine))
        visible = on_device(contrasts.visible[:, first] & contrasts.visible[:, second], device)
        return (torch.stack(losses) * visible).sum()
