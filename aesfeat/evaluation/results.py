"""A scored corpus, and those of its essays that statistics may use."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from aesfeat.corpora.corpus import UNNAMED, Corpus, Essay, Prompt
from aesfeat.corpora.scale import Scale
from aesfeat.models.final import Evidence, FinalScore, doubt_about, expected_ratings
from aesfeat.models.model import Model
from aesfeat.models.scores import Score, in_essay_order
from aesfeat.stats.summary import Sample
from aesfeat.support.messages import AesfeatError, first_few

TRIM_TOLERANCE = 0.4998
"""How many steps an unrounded score may lie outside the scale: RSMTool's default."""
NO_GROUP = "(not given)"
OWN_RECORD = ("corpus", "adapt", "fold_hashes", "tuning", "scales_from_test_ratings")
"""What `run.json` holds for each target."""


@dataclass(frozen=True)
class Results:
    """A scored corpus. What is kept by essay or by prompt is in each of its `targets`."""

    corpus: Corpus
    scores: tuple[Score, ...]
    """One for each essay and target, in the corpus's order."""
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
    target: str | None = None
    """The name of its one target, where that is not the corpus's."""
    parts: Mapping[str, "Results"] = field(default_factory=dict)
    """In a run of several targets, each one's results on the prompts that have it."""

    @classmethod
    def of(cls, targets: Mapping[str, "Results"], corpus: Corpus) -> "Results":
        """One run from its targets' results. `corpus` has every essay and target that was asked."""
        name, first = next(iter(targets.items()))
        if not corpus.others:
            return replace(first, target=name)
        record = {key: value for key, value in first.record.items() if key not in OWN_RECORD}
        record["corpus"] = {"essays": len(corpus), "targets": [corpus.target, *corpus.others]}
        if "adapt" in first.record:
            record["adapt"] = first.adapt
        record["targets"] = {
            target: {key: own.record[key] for key in OWN_RECORD if key in own.record}
            for target, own in targets.items()
        }
        trained = {t: own.model.trained[t] for t, own in targets.items() if own.model}
        return cls(
            corpus,
            tuple(in_essay_order({t: own.scores for t, own in targets.items()}, corpus.ids)),
            first.protocol,
            ", ".join(dict.fromkeys(own.adapt for own in targets.values())),
            record,
            notices=tuple(dict.fromkeys(told for own in targets.values() for told in own.notices)),
            model=Model(trained) if trained else None,
            parts={
                target: replace(own, target=target, notices=()) for target, own in targets.items()
            },
        )

    @property
    def targets(self) -> dict[str, "Results"]:
        """Each target's results. A run of one target is its own."""
        return dict(self.parts) or {self.target or self.corpus.target or UNNAMED: self}

    def with_targets(self, change: Callable[[str, "Results"], "Results"]) -> "Results":
        """The same run, with each target's results changed."""
        changed = {target: change(target, own) for target, own in self.targets.items()}
        return replace(Results.of(changed, self.corpus), record=self.record, notices=self.notices)

    @property
    def lone(self) -> "Results":
        if self.parts:
            raise AesfeatError(
                f"These results are for {first_few(self.parts)}. Take one of `targets`."
            )
        return self

    @cached_property
    def scales(self) -> dict[str, Scale]:
        """By prompt."""
        return {name: prompt.known_scale for name, prompt in self.lone.corpus.prompts.items()}

    @cached_property
    def evaluated(self) -> "Evaluated":
        return Evaluated.of(self.lone)

    @cached_property
    def final(self) -> dict[str, FinalScore]:
        """By essay ID, the mark, who gave it, and whether it is held. Every output obeys it."""
        evidence, found = self.evidence or self._own_evidence(), {}
        for name, rows in self.lone.corpus.rows_by_prompt().items():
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
        by_prompt = self.lone.corpus.rows_by_prompt().items()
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
class Evaluated:
    """The essays with a rating and a score that are not anchors. Arrays hold positions in them."""

    essays: list[Essay]
    scores: list[Score]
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
        essays, scores = [results.corpus.essays[r] for r in rows], [results.scores[r] for r in rows]
        found = positions(essay.prompt for essay in essays)
        prompts = results.corpus.prompts
        scales = {prompts[prompt].known_scale for prompt in found or prompts}
        columns = dict.fromkeys(column for essay in essays for column in essay.groups)
        groups = {c: positions(e.groups.get(c) or NO_GROUP for e in essays) for c in columns}
        return cls(
            essays,
            scores,
            _sample(essays, scores, prompts),
            by_prompt={prompt: found.get(prompt, np.zeros(0, dtype=int)) for prompt in prompts},
            by_group={column: dict(sorted(values.items())) for column, values in groups.items()},
            shared_scale=scales.pop() if len(scales) == 1 else None,
        )

    def on_unit_scales(self, scales: Mapping[str, Scale]) -> np.ndarray:
        """The ratings and the raw scores, with each prompt's scale mapped to [0, 1]."""
        both = np.array([self.sample.human, self.sample.raw])
        for prompt, rows in self.by_prompt.items():
            both[:, rows] = scales[prompt].to_unit(both[:, rows])
        return both


def positions(values: Iterable[str]) -> dict[str, np.ndarray]:
    """Where each value occurs."""
    found: dict[str, list[int]] = {}
    for position, value in enumerate(values):
        found.setdefault(value, []).append(position)
    return {value: np.array(places) for value, places in found.items()}


def _sample(essays: list[Essay], scores: list[Score], prompts: Mapping[str, Prompt]) -> Sample:
    table = [
        (s.human, s.score, s.raw_score, s.calibrated, s.low, s.high, *(*e.raters, None, None)[:2])
        for e, s in zip(essays, scores, strict=True)
    ]
    columns = np.array(table, dtype=float).reshape(len(essays), 8).T.copy()
    human, score, raw, calibrated, low, high, first, second = columns
    minimum, maximum, step, factor = np.zeros((4, len(essays)))
    for name, places in positions(essay.prompt for essay in essays).items():
        scale = prompts[name].known_scale
        minimum[places], maximum[places] = scale.minimum, scale.maximum
        step[places], factor[places] = scale.step or np.nan, prompts[name].rater_factor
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
