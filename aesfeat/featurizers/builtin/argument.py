"""Which elements of an argument an essay has, how strong they are, and in what order."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.argument_reading import ArgumentReading, readings_in
from aesfeat.featurizers.base import Batch, Featurizer, Meaning
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.argument.elements import TYPES, WORTH, Reading
from aesfeat.text.argument.reader import SHIPPED, VARIABLE, chosen_reader

PARTS, STRENGTH, ORDER = (
    "Parts of its argument",
    "Strength of its argument",
    "Order of its argument",
)
SPOKEN = {
    "lead": "an opening that draws the reader in",
    "position": "a position",
    "claim": "reasons",
    "evidence": "evidence",
    "counterclaim": "the other side",
    "rebuttal": "an answer to the other side",
    "conclusion": "a conclusion",
}
MEANINGS = {
    **{f"has_{kind}": Meaning(PARTS, f"signs of {SPOKEN[kind]}", 1) for kind in TYPES},
    **{f"{kind}_words": Meaning(PARTS, f"words spent on {SPOKEN[kind]}") for kind in TYPES},
    "claims": Meaning(PARTS, "reasons", 1),
    "supported_claims": Meaning(PARTS, "reasons that evidence follows", 1),
    "supported_share": Meaning(PARTS, "the share of its reasons that evidence follows"),
    "idle_share": Meaning(PARTS, "words that play no part in its argument", -1),
    **{f"{kind}_strength": Meaning(STRENGTH, f"strength of {SPOKEN[kind]}") for kind in TYPES},
    "strength": Meaning(STRENGTH, "strength of all its parts"),
    "effective_words": Meaning(STRENGTH, "words in strong parts", 1),
    "sound_words": Meaning(STRENGTH, "words in parts that do their job", 1),
    "ineffective_share": Meaning(STRENGTH, "words in weak parts, for its length", -1),
    "position_place": Meaning(ORDER, "how late its position comes"),
    "usual_order": Meaning(ORDER, "how far its parts come in the usual order"),
}
USUAL_PLACE = dict(zip(TYPES, (0, 1, 2, 2, 2, 2, 3), strict=True))
FEW_WORDS = 5
"""The strength of an element that is hardly there leans to the whole essay's by so many words."""


class Argument(Featurizer):
    """The parts of the essay's argument, their strength and their order, from a fitted reader."""

    name = "argument"
    reads_prompt = False
    cached = False
    block_weight = 0.3

    class Settings(BaseSettings):
        reader: Path | None = None
        """A file from `aesfeat reader`. By default, the one that AESFEAT_READER names, or else the
        shipped one, whose terms allow no commercial use."""

    def suited_to(self, corpus: Corpus) -> Self:
        own = self.settings.reader or chosen_reader()
        return self if own in (None, SHIPPED) else type(self)(reader=own)

    def unavailable(self, corpus: Corpus) -> str | None:
        is_off = not (self.settings.reader or chosen_reader())
        return f"{VARIABLE} switches the argument reader off." if is_off else None

    def needs(self, selected: Sequence[str]) -> Sequence[Featurizer]:
        return [ArgumentReading(reader=self.settings.reader)]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return list(MEANINGS)

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        found = map(measures, readings_in(batch.block(ArgumentReading.name).values))
        return np.array([[own.get(column, 0) for column in MEANINGS] for own in found])

    def column_meaning(self, column: str) -> Meaning:
        return MEANINGS[column]


def measures(reading: Reading) -> dict[str, float]:
    """From chances wherever they serve, so that a small change to a text changes little."""
    if not len(reading.words):
        return {}
    words, strengths = reading.types * reading.words[:, None], reading.levels @ WORTH
    arguing, total = words[:, :-1].sum(1), reading.words.sum()
    overall = arguing @ strengths / arguing.sum()
    found = {"strength": overall, "idle_share": words[:, -1].sum() / total}
    for kind, chances, own in zip(TYPES, reading.types.T, words.T, strict=False):
        found[f"has_{kind}"], found[f"{kind}_words"] = chances.max(), np.sqrt(own.sum())
        found[f"{kind}_strength"] = (own @ strengths + FEW_WORDS * overall) / (
            own.sum() + FEW_WORDS
        )
    weak, adequate, effective = arguing @ reading.levels
    found |= {"effective_words": np.sqrt(effective), "sound_words": np.sqrt(adequate + effective)}
    found["ineffective_share"] = weak / arguing.sum()
    stating, place = words[:, TYPES.index("position")], reading.words.cumsum() - reading.words
    found["position_place"] = np.average(place, weights=stating**2 + 1e-12) / total
    kinds = [element.type for element in reading.all_elements]
    claims, supported = kinds.count("claim"), list(pairwise(kinds)).count(("claim", "evidence"))
    found |= {"claims": np.sqrt(claims), "supported_claims": np.sqrt(supported)}
    onward = [USUAL_PLACE[a] <= USUAL_PLACE[b] for a, b in pairwise(kinds)]
    found["usual_order"] = sum(onward) / max(len(onward), 1)
    return found | {"supported_share": supported / max(claims, 1)}
