"""Scoring several targets of the same essays."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.traits import Traits, essays_of
from aesfeat.evaluation.protocols import score
from aesfeat.evaluation.results import Results
from aesfeat.models.bundle import Bundle
from aesfeat.models.model import Model
from aesfeat.models.scores import Score
from aesfeat.support.messages import collect_notices


@dataclass(frozen=True)
class TraitResults(Mapping[str, Results]):
    """Results by target. Each holds the essays of the prompts that have that target."""

    targets: Mapping[str, Results]
    corpus: Corpus
    """Every essay, in input order."""
    record: Mapping[str, Any] = field(default_factory=dict)
    notices: tuple[str, ...] = ()

    def __getitem__(self, target: str) -> Results:
        return self.targets[target]

    def __iter__(self) -> Iterator[str]:
        return iter(self.targets)

    def __len__(self) -> int:
        return len(self.targets)

    def by_essay(self) -> dict[str, dict[str, Score]]:
        """For each essay's ID, its score on each target that its prompt has."""
        found: dict[str, dict[str, Score]] = {essay.id: {} for essay in self.corpus}
        for target, results in self.items():
            for one in results.scores:
                found[one.id][target] = one
        return found


def score_traits(
    traits: Traits | Corpus,
    model: Bundle | Model,
    *,
    adapt: str | None = None,
    anchors: Collection[str] | None = None,
) -> TraitResults:
    """Score essays on each target of a fitted model."""
    bundle = Bundle.of(model)
    if isinstance(traits, Corpus):
        traits = dict.fromkeys(bundle, traits)
    with collect_notices() as notices:
        parts = {target: bundle.essays_for(target, traits[target]) for target in bundle}
        found = {
            target: score(part, bundle[target], adapt=adapt, anchors=anchors)
            for target, part in parts.items()
            if part
        }
    return TraitResults(found, essays_of(traits), {}, tuple(notices))
