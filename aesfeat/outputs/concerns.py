"""The essays that a teacher should read today, for whatever a teacher looks at."""

from collections.abc import Mapping
from typing import NamedTuple

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import READ_TODAY, Passages
from aesfeat.models.wellbeing import disclosures


class Concern(NamedTuple):
    """An essay with the flag `wellbeing`."""

    id: str
    name: str
    passages: list[str]

    @property
    def advice(self) -> str:
        return READ_TODAY


def concerns_in(corpus: Corpus, found: Mapping[str, Passages]) -> list[Concern]:
    return [
        Concern(essay.id, corpus.name_of(essay.id), quoted(essay.handed_in, found[essay.id]))
        for essay in corpus
        if found.get(essay.id)
    ]


def concerns(essays: Corpus | Results) -> list[Concern]:
    """The essays whose writers may be in danger. A run has looked for them already."""
    if isinstance(essays, Corpus):
        return concerns_in(essays, disclosures(essays))
    return concerns_in(essays.corpus, {s.id: s.passages for s in essays.scores if s.flags})


def quoted(text: str, passages: Passages) -> list[str]:
    """None for a run that was read back without its essays."""
    return [" ".join(text[start:end].split()) for start, end in passages if end <= len(text)]
