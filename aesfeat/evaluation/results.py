"""A scored corpus, with all that its report needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.models.model import Model
from aesfeat.models.scores import Score


@dataclass(frozen=True)
class Results:
    corpus: Corpus
    """The essays; every prompt has its scale."""
    scores: tuple[Score, ...]
    """One for each essay, in the corpus's order."""
    protocol: str | None = None
    """`within-prompt` or `cross-prompt`; None for another system's predictions."""
    adapt: str = "none"
    record: Mapping[str, Any] = field(default_factory=dict)
    """How the run was made, as written to `run.json`."""
    contributions: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each prompt and feature block, the standard deviation of its part of the raw score."""
    notices: tuple[str, ...] = ()
    overrides: Mapping[str, float] = field(default_factory=dict)
    """A person's final scores by essay ID. Statistics always describe the machine's scores."""
    runs: tuple["Results", ...] = ()
    """Each seed's own results, where `scores` are their average."""
    model: Model | None = field(default=None, compare=False)
    """The model that the run fitted to all its ratings, if it had other essays to score."""
