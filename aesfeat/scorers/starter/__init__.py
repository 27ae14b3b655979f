"""The `starter` scorer: fitted beforehand on public essays, and adapted by a few ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Prompt
from aesfeat.featurizers.argument_reading import ArgumentReading, readings_in
from aesfeat.featurizers.base import Block
from aesfeat.scorers.assignments import asks_for_a_short_answer, asks_for_a_story
from aesfeat.scorers.base import Examples, Explained
from aesfeat.scorers.pretrained import Pretrained, Rated, Taught
from aesfeat.scorers.starter.prior import Prior, nearest_trait
from aesfeat.support.messages import AesfeatError
from aesfeat.support.state import State, digest, from_bytes

SHIPPED = Path(__file__).with_name("starter.safetensors")
FEWEST_TO_SHOW_THE_TASK, LEAST_ARGUING = 5, 0.4
FARTHEST = 5.0
"""In standard deviations. One freak value must not carry an essay off the scale."""


class Starter(Pretrained):
    """Ranks a class with no ratings, and marks it from five or more. Not for commercial use."""

    name = "starter"
    default_features = ("argument", "argument-neurons", "extent", "surface")
    terms = (
        "It holds weights that were fitted on PERSUADE (Crossley et al., 2024) and ELLIPSE\n"
        "(Crossley et al., 2023), under CC BY-NC-SA 4.0, which allows no commercial use."
    )

    def shipped(self) -> State:
        return _read(SHIPPED)

    def teach(
        self,
        weights: State,
        target: str,
        prompt: Prompt,
        examples: Examples | None,
        ratings: np.ndarray,
        earlier: Sequence[Rated],
    ) -> Taught:
        by_wording = is_argument = not (asks_for_a_story(prompt) or asks_for_a_short_answer(prompt))
        if examples and len(examples) >= FEWEST_TO_SHOW_THE_TASK:
            is_argument = is_a_class_of_arguments(arguing(examples))
        prior, trait = Prior(**weights["prior"]), nearest_trait(target, is_argument=is_argument)
        if examples and (earlier or np.isfinite(ratings).any()):
            rows = standard(weights["scaling"], examples.blocks)
            found = prior.taught(trait, rows, ratings, earlier, prompt.known_scale)
        else:
            found = replace(prior.untaught(trait), goes_by_class=is_argument != by_wording)
        return replace(found, state=found.state | {"scaling": weights["scaling"]})

    def predict(self, state: State, examples: Examples) -> np.ndarray:
        explained = self.explain(state, examples)
        return explained.baseline + np.sum(list(explained.by_block().values()), axis=0)

    def explain(self, state: State, examples: Examples) -> Explained:
        (prompt,), blocks = examples.corpus.prompts.values(), examples.blocks
        scale, names = prompt.known_scale, sorted(blocks)
        every = standard(state["scaling"], blocks) * state["weights"].astype(float) * scale.span
        pieces = np.hsplit(every, np.cumsum([len(blocks[name].columns) for name in names])[:-1])
        parts = {n: Block(blocks[n].columns, x) for n, x in zip(names, pieces, strict=True)}
        return Explained(float(scale.from_unit(state["baseline"])), parts, dict.fromkeys(names, 0))


def arguing(examples: Examples) -> np.ndarray:
    """For each essay, the chance that it is an argument."""
    rows = examples.features.block(ArgumentReading.name, examples.corpus).values
    return np.array([reading.argues for reading in readings_in(rows)])


def is_a_class_of_arguments(chances: np.ndarray) -> bool:
    """Many who are asked to argue tell a story instead, but few do the reverse."""
    return bool(chances.mean() >= LEAST_ARGUING)


def standard(scaling: State, blocks: Mapping[str, Block]) -> np.ndarray:
    """The blocks side by side, in standard deviations of the essays that it was fitted on."""
    if columns_key(blocks) != scaling["columns"]:
        raise AesfeatError("The starter was fitted on other features. Install aesfeat again.")
    return ((joined(blocks) - scaling["centre"]) / scaling["unit"]).clip(-FARTHEST, FARTHEST)


def joined(blocks: Mapping[str, Block]) -> np.ndarray:
    return np.hstack([blocks[name].values for name in sorted(blocks)])


def columns_key(blocks: Mapping[str, Block]) -> str:
    return digest({name: list(block.columns) for name, block in blocks.items()})


@cache
def _read(path: Path) -> State:
    return from_bytes(path.read_bytes())
