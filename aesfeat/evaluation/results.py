"""A scored corpus, and those of its essays that statistics may use."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.models.bundle import Bundle
from aesfeat.models.final import Evidence, FinalScore, doubt_about, expected_ratings
from aesfeat.models.model import Model
from aesfeat.models.scores import Score
from aesfeat.stats.summary import Sample

TRIM_TOLERANCE = 0.4998
"""How many steps an unrounded score may lie outside the scale: RSMTool's default."""
NO_GROUP = "(not given)"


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
    batch_check: Mapping[str, Any] | None = None
    """From a saved model: whether these essays are like those that it was trained on."""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    """By prompt, where that is not what these scores and ratings show."""
    recorded: Mapping[str, str] = field(default_factory=dict)
    """By essay ID, `held` as the run that gave these scores wrote it."""

    @cached_property
    def final(self) -> dict[str, FinalScore]:
        """By essay ID, the mark, who gave it, and whether it is held. Every output obeys it."""
        evidence, found = self.evidence or self._own_evidence(), {}
        for name, rows in self.corpus.rows_by_prompt().items():
            scale, scores = self.corpus.prompts[name].known_scale, [self.scores[r] for r in rows]
            expected = expected_ratings(scores, scale, is_adapted=self.adapt != "none")
            for row, score, rating in zip(rows, scores, expected, strict=True):
                doubt = doubt_about(
                    score,
                    scale,
                    evidence=evidence.get(name),
                    expected=rating,
                    characters=len(self.corpus.essays[row].text),
                    recorded=self.recorded.get(score.id),
                )
                found[score.id] = FinalScore.of(score, self.overrides.get(score.id), scale, doubt)
        return {score.id: found[score.id] for score in self.scores}

    @property
    def tested(self) -> dict[str, Evidence]:
        """What these ratings show, for each prompt that has enough."""
        by_prompt = self.corpus.rows_by_prompt().items()
        found = {name: Evidence.of(self.scores[row] for row in rows) for name, rows in by_prompt}
        return {name: evidence for name, evidence in found.items() if evidence}

    def _own_evidence(self) -> dict[str, Evidence]:
        """Across prompts, one with too few ratings goes by the others."""
        tested = self.tested
        others = list(tested.values()) or list(filter(None, [Evidence.of(self.scores)]))
        if not others:
            return {}
        mean = Evidence(float(np.mean([evidence.agreement or 0 for evidence in others])))
        return dict.fromkeys(self.corpus.prompts, mean) | tested


@dataclass(frozen=True)
class TraitResults(Mapping[str, Results]):
    """Results by target. Each holds the essays of the prompts that have that target."""

    targets: Mapping[str, Results]
    corpus: Corpus
    """Every essay, in input order."""
    record: Mapping[str, Any] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    """Every target of the run, even one that no prompt has."""

    def __getitem__(self, target: str) -> Results:
        return self.targets[target]

    def __iter__(self) -> Iterator[str]:
        return iter(self.targets)

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def model(self) -> Bundle | None:
        models = {target: results.model for target, results in self.items() if results.model}
        return Bundle(models) if models else None

    def by_essay(self) -> dict[str, dict[str, Score]]:
        """For each essay's ID, its score on each target that its prompt has."""
        found: dict[str, dict[str, Score]] = {essay.id: {} for essay in self.corpus}
        for target, results in self.items():
            for score in results.scores:
                found[score.id][target] = score
        return found

    def settled(self) -> "Results | TraitResults":
        """A run of one target is an ordinary run, and gives its files."""
        if len(self.asked or self) > 1:
            return self
        (results,) = self.values()
        return replace(results, record=self.record)


@dataclass(frozen=True)
class Evaluated:
    """The essays with a rating and a score that are not anchors."""

    rows: np.ndarray
    """Their positions in the corpus. The other fields count positions in `sample`."""
    sample: Sample
    by_prompt: dict[str, np.ndarray]
    """Every prompt of the run, even one with no such essay."""
    by_group: dict[str, dict[str, np.ndarray]]
    shared_scale: Scale | None
    """None where the prompts' scales differ."""

    @classmethod
    def of(cls, results: Results) -> "Evaluated":
        rows = [
            row
            for row, score in enumerate(results.scores)
            if score.human is not None and score.score is not None and not score.is_anchor
        ]
        essays = [results.corpus.essays[row] for row in rows]
        found = positions(essay.prompt for essay in essays)
        prompts = results.corpus.prompts
        scales = {prompts[prompt].known_scale for prompt in found or prompts}
        columns = dict.fromkeys(column for essay in essays for column in essay.groups)
        groups = {c: positions(e.groups.get(c) or NO_GROUP for e in essays) for c in columns}
        return cls(
            rows=np.array(rows, dtype=int),
            sample=_sample(results, rows, found),
            by_prompt={prompt: found.get(prompt, np.zeros(0, dtype=int)) for prompt in prompts},
            by_group={column: dict(sorted(values.items())) for column, values in groups.items()},
            shared_scale=scales.pop() if len(scales) == 1 else None,
        )


def positions(values: Iterable[str]) -> dict[str, np.ndarray]:
    """Where each value occurs."""
    found: dict[str, list[int]] = {}
    for position, value in enumerate(values):
        found.setdefault(value, []).append(position)
    return {value: np.array(places) for value, places in found.items()}


def _sample(results: Results, rows: list[int], by_prompt: dict[str, np.ndarray]) -> Sample:
    pairs = ((results.scores[row], results.corpus.essays[row].raters) for row in rows)
    table = [
        (s.human, s.score, s.raw_score, s.calibrated, s.low, s.high, *(*raters, None, None)[:2])
        for s, raters in pairs
    ]
    columns = np.array(table, dtype=float).reshape(len(rows), 8).T.copy()
    human, score, raw, calibrated, low, high, first, second = columns
    minimum, maximum, step, factor = np.zeros((4, len(rows)))
    for name, places in by_prompt.items():
        prompt = results.corpus.prompts[name]
        scale = prompt.known_scale
        minimum[places], maximum[places] = scale.minimum, scale.maximum
        step[places], factor[places] = scale.step or np.nan, prompt.rater_factor
    raw = np.where(np.isnan(raw), score, raw)
    unrounded = np.where(np.isnan(calibrated), raw, calibrated)
    slack = TRIM_TOLERANCE * np.nan_to_num(step)
    return Sample(
        human=human,
        score=score,
        raw=np.clip(raw, minimum, maximum),
        unrounded=np.clip(unrounded, minimum - slack, maximum + slack),
        low=low,
        high=high,
        first=np.where(np.isnan(first) & np.isnan(second), human, first * factor),
        second=second * factor,
        step=step,
        rater_step=step * factor,
    )
