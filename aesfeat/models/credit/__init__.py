"""Credit only what counts: featurizers and scorers get an essay without its padding."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import NonNegativeFloat

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.catalog import OnlyScores
from aesfeat.featurizers.features import Features, measure_ahead
from aesfeat.featurizers.selection import Selection
from aesfeat.models.credit.judge import MeaningJudge, Verdict, WordJudge
from aesfeat.models.credit.ties import SecondJudge
from aesfeat.models.scores import REASONS, Discounted
from aesfeat.scorers.sharing import measured, shared
from aesfeat.scorers.subject import MODEL, has_sentence_encoder, sentence_encoder
from aesfeat.support.messages import notice, option
from aesfeat.support.settings import Component
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State

PLAIN_PADDING = ("stock", "no-language")
"""Raters seldom credit these. The other reasons also fit some honest writing."""
RARE_SHARE, RARE_PLAIN_SHARE = 0.02, 0.05
"""A reason must be stronger than it is in all but this share of the training essays."""
LOWEST_BAR, HIGHEST_BAR = 1.0, 8.0
"""Less is never enough. The highest always is, since some training essays may be padded too."""
USUAL_SHARE = 0.25
"""What is found in more of them even so belongs to the task, and is not held against any."""
CHARGED_FROM, CHARGED_IN_FULL = 1.0, 6.0
"""Strengths above the bar. Honest writing that passes it mostly does so narrowly."""
HONEST_DISORDER = 0.25
"""Up to this much costs nothing: many essays that are in order have some."""


@dataclass(frozen=True)
class Credited:
    """An essay as it is scored."""

    text: str
    discounted: tuple[Discounted, ...] = ()
    padding_loss: float = 0.0
    disorder_loss: float = 0.0
    """With `padding_loss`, what is taken off the raw score, as a share of the scale."""

    @property
    def loss(self) -> float:
        return self.padding_loss + self.disorder_loss


class Credit(Component):
    """Leaves padding out of what is measured: repeated, copied, vague or off-topic sentences."""

    name = "credit"
    version = 3
    paper = {"enabled": False}

    class Settings(BaseSettings):
        enabled: bool = True
        """Leave out padding, and also headings, lists of sources and pasted instructions. When
        false, every essay is measured exactly as it was handed in."""
        meaning: bool | None = None
        """Find padding by what sentences mean as well as by their words, which needs a small
        language model. By default this is done if the features already use a language model."""
        padding_cost: NonNegativeFloat = 0.25
        """How much padding lowers a score, in standard deviations of the human ratings. An essay
        that is half padding loses up to half of this."""
        disorder_cost: NonNegativeFloat = 0.15
        """How much a long essay loses if its sentences seem to be in a random order, in standard
        deviations of the human ratings."""

    @property
    def sets_parts_aside(self) -> bool:
        """Whether headings, lists of sources and the teacher's sheet are left unmeasured."""
        return self.settings.enabled

    def settled(self, selection: Selection, encoder: str) -> Self:
        """With `meaning` decided, so that a saved model or a repeated run judges alike."""
        if self.settings.meaning is not None:
            return self
        meaning = self.settings.enabled and selection.needs_encoder
        if meaning and not has_sentence_encoder(encoder):
            notice(
                f"Padding is judged by its words alone, which finds less of it. Put {MODEL} in "
                "the encoder's folder.",
                f"Or let it be downloaded with {option('set', 'credit.meaning=true')}.",
            )
            meaning = False
        return type(self)(**self.settings.model_dump() | {"meaning": meaning})

    def fit(self, rated: Corpus, features: Features) -> State | None:
        """What is usual in one regressor's essays, and the spread of their ratings."""
        if not self.settings.enabled:
            return None
        if not all(prompt.text.strip() for prompt in rated.prompts.values()):
            notice(
                "Without the assignment's wording, a pasted assignment counts as writing, and text "
                "off the topic is often missed.",
                f"Give the wording with {option('prompts')}.",
            )
        spreads = [
            part.prompts[name].known_scale.to_unit(part.human).var() * len(part)
            for name, part in rated.by_prompt().items()
        ]
        usual = _usual(self._verdicts(rated, features).values())
        return usual | {"spread": float(np.sqrt(sum(spreads) / len(rated)))}

    def credit(
        self, state: State | None, corpus: Corpus, features: Features
    ) -> dict[str, Credited]:
        """By essay ID. None depends on the other essays."""
        if state is None:
            return {essay.id: Credited(essay.text) for essay in corpus}
        found = self._verdicts(corpus, features)
        return {e.id: self._credited(e.text, found.get(e.id, Verdict()), state) for e in corpus}

    def for_text_fits(self, corpus: Corpus, features: Features) -> Corpus:
        """What counts of any essays, by what is usual on their own prompt and with no rating."""
        verdicts = self._verdicts(corpus, features)
        texts: dict[str, Credited] = {}
        for part in corpus.where(lambda essay: essay.id in verdicts).by_prompt().values():
            state = _usual([verdicts[name] for name in part.ids]) | {"spread": 0.0}
            texts |= {e.id: self._credited(e.text, verdicts[e.id], state) for e in part}
        return as_credited(corpus, texts)

    def judge_ahead(self, corpus: Corpus, features: Features) -> None:
        """Fill the cache, using every worker."""
        if self.settings.enabled:
            measure_ahead(self._judge(features), corpus, label="Judging sentences")

    def _final_judge(self, first: WordJudge) -> WordJudge:
        return SecondJudge(first)

    def _judge(self, features: Features) -> Features:
        meaning = self.settings.meaning
        judge = self._final_judge(MeaningJudge() if meaning else WordJudge())
        encoder = sentence_encoder(features.encoder) if meaning else features.encoder
        if meaning and not features.selection.needs_encoder:  # Such a model records no precision.
            encoder = encoder.in_pytorch()
        return Features(Selection.of([judge.name], lambda _: judge), encoder, features.workspace)

    def _verdicts(self, corpus: Corpus, features: Features) -> dict[str, Verdict]:
        written = corpus.written()
        if not (written and self.settings.enabled):
            return {}
        judge = self._judge(features)
        (name,) = judge.selection.names

        def read() -> dict[str, Verdict]:
            rows = judge.block(name, written).values
            return dict(zip(written.ids, map(Verdict.from_row, rows), strict=True))

        return shared((name, measured(judge, written)), read)

    def _credited(self, text: str, verdict: Verdict, state: State) -> Credited:
        reasons: dict[int, Discounted] = {}
        charges: dict[int, float] = {}
        for found, strength in verdict.suspects.items():
            if (bar := state["bars"][found.reason]) is not None and strength > bar:
                reasons.setdefault(found.start, found)
                sureness = np.interp(strength - bar, (CHARGED_FROM, CHARGED_IN_FULL), (0, 1))
                charge = float(sureness) * (found.stop - found.start) / len(text)
                charges[found.start] = max(charge, charges.get(found.start, 0))
        discounted = tuple(reasons.values())
        disorder = max(verdict.disorder - HONEST_DISORDER, 0) / (1 - HONEST_DISORDER)
        return Credited(
            without(text, discounted),
            discounted,
            self.settings.padding_cost * state["spread"] * sum(charges.values()),
            self.settings.disorder_cost * state["spread"] * disorder * state["judges_order"],
        )


class CreditV2(OnlyScores, Credit):
    """No suspect is cleared by its ties to the essay."""

    version = 2

    def _final_judge(self, first: WordJudge) -> WordJudge:
        return first


class CreditV1(CreditV2):
    """It stands for models from before this step, which measure an essay's padding too."""

    version = 1
    sets_parts_aside = True

    class Settings(Credit.Settings):
        enabled: bool = False

    @classmethod
    def chosen(cls, recorded: Mapping[str, Any]) -> dict[str, Any]:
        """While credit was off, `meaning` was settled as false without the user's choice."""
        return super().chosen(recorded) if recorded.get("enabled") else {}


def as_credited(corpus: Corpus, credited: Mapping[str, Credited]) -> Corpus:
    return corpus.with_essays(
        replace(essay, text=credited[essay.id].text) if essay.id in credited else essay
        for essay in corpus
    )


def without(text: str, discounted: Sequence[Discounted]) -> str:
    """Paragraph breaks stay. If nothing counts, the first sentence is left to be measured."""
    if not discounted:
        return text
    starts, stops = [d.start for d in discounted], [d.stop for d in discounted]
    kept, gap = "", ""
    for stop, start in zip([0, *stops], [*starts, len(text)], strict=True):
        piece = text[stop:start]
        words = piece.strip()
        before, _, after = piece.partition(words) if words else (piece, "", "")
        gap = max(gap, before, key=lambda space: (space.count("\n"), len(space)))
        if words:
            kept = kept + (gap or " ") + words if kept else words
            gap = after
    return kept if any(map(str.isalnum, kept)) else text[starts[0] : stops[0]]


def _usual(verdicts: Collection[Verdict]) -> State:
    """For each reason, the strength that it must exceed; None if it describes the task itself."""
    bars: dict[str, float | None] = {}
    for reason in REASONS:
        strengths = np.array([verdict.strength(reason) for verdict in verdicts])
        rare = RARE_PLAIN_SHARE if reason in PLAIN_PADDING else RARE_SHARE
        bar = np.clip(np.quantile(strengths, 1 - rare, method="lower"), LOWEST_BAR, HIGHEST_BAR)
        bars[reason] = None if np.mean(strengths > bar) > USUAL_SHARE else float(bar)
    disordered = np.mean([verdict.disorder > 0.5 for verdict in verdicts])
    return {"bars": bars, "judges_order": bool(disordered <= USUAL_SHARE)}
