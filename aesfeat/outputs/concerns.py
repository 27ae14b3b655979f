"""The essays that a teacher should read today, for whatever a teacher looks at."""

from collections.abc import Mapping
from typing import NamedTuple

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.results import Results, TraitResults
from aesfeat.models.scores import Passages


class Concern(NamedTuple):
    """An essay with the flag `wellbeing`."""

    id: str
    name: str
    passages: list[str]


def concerns_in(corpus: Corpus, found: Mapping[str, Passages]) -> list[Concern]:
    return [
        Concern(essay.id, corpus.name_of(essay.id), quoted(essay.text, found[essay.id]))
        for essay in corpus
        if found.get(essay.id)
    ]


def concerns_of(results: Results | TraitResults) -> list[Concern]:
    parts = [results] if isinstance(results, Results) else results.values()
    found = {score.id: score.passages for part in parts for score in part.scores if score.flags}
    return concerns_in(results.corpus, found)


def quoted(text: str, passages: Passages) -> list[str]:
    """None for a run that was read back without its essays."""
    return [" ".join(text[start:end].split()) for start, end in passages if end <= len(text)]
