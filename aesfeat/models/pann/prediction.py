"""Scores from a fitted state, in float64 on the CPU so that no batch or device changes them."""

import numpy as np
import torch

from aesfeat.models.base import Examples
from aesfeat.models.pann.fine_tuning import tuned_vectors
from aesfeat.models.pann.layout import Layout, Pairs, match_examples
from aesfeat.models.pann.mismatch import mismatch
from aesfeat.models.pann.network import Network, Shape
from aesfeat.models.pann.placement import place
from aesfeat.models.pann.trainer import tensors
from aesfeat.support.state import State

OUTPUT_SPREAD = 0.1
"""One standard deviation of quality, in the units of the network's sigmoid."""
ESSAYS_AT_ONCE = 2048
DECIMALS = 9


def as_output(quality: np.ndarray) -> np.ndarray:
    return (0.5 + OUTPUT_SPREAD * quality).clip(0, 1)


def blend(outputs: np.ndarray, linear: np.ndarray, share: float) -> np.ndarray:
    """Quality, from the network's outputs and the linear path's."""
    return (1 - share) * (outputs - 0.5) / OUTPUT_SPREAD + share * linear


def raw_scores(state: State, examples: Examples) -> np.ndarray:
    layout, real, vectors = _read(state, examples)
    inputs = layout.inputs(examples, [real], "cpu", torch.float64)
    network = _network(state)
    with torch.no_grad():
        parts = np.array_split(real.essay, -(-len(real) // ESSAYS_AT_ONCE))
        unit = np.concatenate([network(vectors[rows], inputs, rows).mean(0) for rows in parts])
    if "placement" in state:
        quality = blend(unit, layout.linear_columns(real) @ state["linear"], state["share"])
        doubts = mismatch(state["mismatch"], examples)
        for name, rows in examples.corpus.rows_by_prompt().items():
            prompt = examples.corpus.prompts[name]
            unit[rows] = place(state["placement"], prompt, quality[rows], doubts[rows])
    # The last bits of a sum depend on the size of the batch.
    return examples.from_unit(unit.round(DECIMALS))


def quality_vectors(state: State, examples: Examples) -> np.ndarray:
    """EQ-net's vectors, as in the paper's figure 6: (members, essays, width)."""
    with torch.no_grad():
        return _network(state).quality(_read(state, examples)[2]).numpy()


def _read(state: State, examples: Examples) -> tuple[Layout, Pairs, torch.Tensor]:
    layout = Layout(**state["layout"])
    blocks = layout.scaled(examples.blocks)
    real = Pairs(np.arange(len(examples)), blocks, *match_examples(examples))
    if "encoder" in state:
        vectors = tuned_vectors(examples.features, state["encoder"], examples.corpus.texts)
    else:
        vectors = torch.as_tensor(layout.vectors(real))
    return layout, real, vectors.cpu().double()


def _network(state: State) -> Network:
    network = Network(Shape(**state["shape"]))
    network.load_state_dict(tensors(state["network"]))
    return network.double().eval()
