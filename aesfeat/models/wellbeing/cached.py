"""The check for a whole run, which reads each essay once and with every worker."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.featurizers.features import Features, measure_ahead
from aesfeat.featurizers.selection import Selection
from aesfeat.models.wellbeing import Passages, disclosures
from aesfeat.support.files import input_hash
from aesfeat.support.state import State, digest
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder import Encoder


def cached_disclosures(corpus: Corpus, workspace: Workspace) -> dict[str, Passages]:
    """As `disclosures`. The cache holds only whether an essay has any, so those are read again."""
    # The cache knows an essay by its text alone.
    suspects = {essay.id for essay in corpus if essay.unscored}
    if alone := corpus.written().where(lambda essay: essay.id not in suspects):
        screen = Features(Selection.of([_Screen.name], lambda _: _Screen()), Encoder(), workspace)
        measure_ahead(screen, alone, label="Checking wellbeing")
        suspects.update(compress(alone.ids, screen.block(_Screen.name, alone).values[:, 0]))
    return disclosures(corpus.among(suspects))


class _Screen(Featurizer):
    name = "wellbeing"

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return ["flagged"]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        found = disclosures(batch.corpus)
        return np.array([[essay in found] for essay in batch.corpus.ids], np.float32)

    def cache_tag(self, encoder: Encoder) -> str:
        """Every model gets the newest check, so any change to its files empties the cache."""
        own = (p for p in Path(__file__).parent.rglob("*") if p.suffix in (".py", ".txt", ".npz"))
        return digest([input_hash(path) for path in sorted(own)])
