"""All that training learned for one target, and how new essays' prompts are matched to it."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from aesfeat.corpora.corpus import LONE_PROMPT, Corpus, Essay, Prompt
from aesfeat.corpora.names import name_key
from aesfeat.corpora.scale import Scale, as_stored
from aesfeat.featurizers.cache import text_keys
from aesfeat.featurizers.features import Features, for_prompts, measure_ahead
from aesfeat.models.credit import Credited, as_credited
from aesfeat.models.recipe import Plan
from aesfeat.models.set_aside import essays_alone
from aesfeat.scorers.base import CROSS_PROMPT, Examples
from aesfeat.scorers.pretrained import Pretrained
from aesfeat.scorers.sharing import measured, shared
from aesfeat.support.messages import AesfeatError, first_few, notice, option
from aesfeat.support.state import State, to_bytes

ID_LETTERS = 12


def text_marks(texts: Sequence[str]) -> np.ndarray:
    """Short hashes, by which a model knows an essay that it was trained on."""
    return text_keys(texts).view(np.int64)[::2].copy()


def text_hashes(corpus: Corpus) -> list[str]:
    """`text_marks` as keys for JSON."""
    return list(map(str, text_marks(corpus.texts).tolist()))


@dataclass(frozen=True)
class Regressor:
    """What was learned for one prompt, or for all when crossing prompts."""

    weights: State
    calibration: State
    screen: State | None
    chosen: dict[str, Any]
    trained_on: np.ndarray
    credit: State | None = None


@dataclass(frozen=True, repr=False)
class Trained:
    plan: Plan
    features: Features
    prompts: Mapping[str, Prompt]
    """The prompts that it was trained on."""
    regressors: Mapping[str | None, Regressor]
    target: str | None = None
    agreement: Mapping[str, Any] | None = None
    """What the run that fitted it measured on held-out essays, for its card."""

    @cached_property
    def id(self) -> str:
        """A hash of what was learned, which saving and moving do not change."""
        fitted = (r for name, r in self.regressors.items() if name is None or len(r.trained_on))
        learned = [[r.weights, r.calibration, r.trained_on] for r in fitted]
        with suppress(AesfeatError):  # A plugin's state may serve a run and not a file.
            letters = hashlib.sha256(to_bytes(learned)).hexdigest()[:ID_LETTERS]
            return f"{self.plan.scorer.name}-{letters}"
        return ""

    @property
    def is_pretrained(self) -> bool:
        return isinstance(self.plan.scorer, Pretrained)

    def describe_agreement(self) -> str:
        if not (measured := self.agreement) or self.is_pretrained:
            return "not measured"
        qwk = "undefined" if measured["qwk"] is None else f"{measured['qwk']:.3f}"
        if ends := measured["interval"]:
            qwk += f" (95% interval {ends[0]:.3f} to {ends[1]:.3f})"
        return (
            f"QWK {qwk} on {measured['n']:,} essays, each scored by a model that had not seen its "
            f"rating ({measured['protocol']}, adapt {measured['adapt']}; the mean over prompts)"
        )

    def regressor(self, prompt: str) -> Regressor:
        return self.regressors[prompt if prompt in self.regressors else None]

    def among_learned(self, corpus: Corpus) -> Corpus:
        """Those of these essays that it was trained on."""
        seen: list[str] = []
        for prompt, part in corpus.by_prompt().items():
            is_seen = np.isin(text_marks(part.texts), self.regressor(prompt).trained_on)
            seen += compress(part.ids, is_seen)
        return corpus.among(seen)

    def credited(self, corpus: Corpus) -> dict[str, Credited]:
        """What counts of each essay, by its ID. Its offsets are into the essay alone."""
        found: dict[str, Credited] = {}
        for prompt, part in essays_alone(corpus, self.plan).by_prompt().items():
            found |= self.plan.credit.credit(self.regressor(prompt).credit, part, self.features)
        return found

    def measure_ahead(self, corpus: Corpus, only: Sequence[str] | None = None) -> None:
        self.plan.credit.judge_ahead(essays_alone(corpus, self.plan), self.features)
        measure_ahead(self.features, as_credited(corpus, self.credited(corpus)), only)

    def examples(self, corpus: Corpus) -> Examples:
        """What counts of one prompt's non-empty essays, measured, with their ratings hidden."""
        hidden = as_credited(corpus, self.credited(corpus)).without_ratings()
        blocks = shared(measured(self.features, hidden), lambda: self.features.blocks(hidden))
        return Examples(hidden, blocks, self.features)

    def part_for(self, corpus: Corpus) -> Self:
        """Only what these essays need, to send to a worker."""
        kept = {key: r for key, r in self.regressors.items() if key in (None, *corpus.prompts)}
        return replace(self, features=for_prompts(self.features, corpus), regressors=kept)

    @classmethod
    def joined(cls, models: Sequence[Self]) -> Self:
        """One model from those of single prompts."""
        fitted = {slot: s for model in models for slot, s in model.features.fitted.items()}
        return replace(
            models[0],
            features=replace(models[0].features, fitted=fitted),
            prompts={name: p for model in models for name, p in model.prompts.items()},
            regressors={name: r for model in models for name, r in model.regressors.items()},
        )


def with_model_prompts(model: Trained, corpus: Corpus) -> Corpus:
    """The corpus with each prompt's text and scale as the model will use them."""
    if list(corpus.prompts) == [LONE_PROMPT] and len(model.prompts) == 1:
        lone = corpus.prompts[LONE_PROMPT]
        if model.plan.protocol != CROSS_PROMPT or not lone.text:
            (name,) = model.prompts
            essays = tuple(replace(essay, prompt=name) for essay in corpus)
            corpus = replace(corpus, essays=essays, prompts={name: replace(lone, id=name)})
    crosses = model.plan.protocol == CROSS_PROMPT
    if not crosses and (new := [name for name in corpus.prompts if name not in model.prompts]):
        asked = "essays that name no prompt" if new == [LONE_PROMPT] else f"prompt {first_few(new)}"
        raise AesfeatError(
            f"This {model.plan.scorer.name} model knows prompt {first_few(model.prompts, 12)}, and "
            f"cannot score {asked}.",
            f"Check the prompt column ({option('prompt_col')}).",
            f"For prompts that a model has not seen, train one with {option('model', 'pann')}.",
        )
    corpus = _on_stored_scales(model, corpus)
    match = _any_prompt if crosses else _trained_prompt
    matched = replace(corpus, prompts={name: match(model, p) for name, p in corpus.prompts.items()})
    for name in model.plan.selection.names:
        if reason := model.plan.selection.unfed(name, matched):
            raise AesfeatError(f"The model uses {name}, and {reason}.")
    return matched


def _on_stored_scales(model: Trained, corpus: Corpus) -> Corpus:
    """Where the model holds the same levels best first, the ratings take its numbers."""
    prompts, ends = dict(corpus.prompts), {}
    for name, given in corpus.prompts.items():
        known = [p for p in (model.prompts.get(name), *model.prompts.values()) if p]
        if (scale := given.scale) and scale.levels:
            stored = as_stored(scale, list(dict.fromkeys(p.known_scale for p in known)))
            prompts[name] = replace(given, scale=stored)
            if name_key(stored.levels[0]) != name_key(scale.levels[0]):
                ends[name] = scale.minimum + scale.maximum

    def turned(essay: Essay) -> Essay:
        both = ends[essay.prompt]
        human, *raters = (None if x is None else both - x for x in (essay.human, *essay.raters))
        return replace(essay, human=human, raters=tuple(raters))

    essays = tuple(turned(essay) if essay.prompt in ends else essay for essay in corpus)
    return replace(corpus, essays=essays, prompts=prompts)


def _is_stated(scale: Scale | None) -> bool:
    return scale is not None and not scale.inferred


def _trained_prompt(model: Trained, given: Prompt) -> Prompt:
    known = model.prompts[given.id]
    if _is_stated(given.scale) and given.scale != known.scale:
        fix = f"Give the same {option('target')} and {option('scale')} as in training."
        if known.known_scale.inferred:
            fix = f"That was inferred from its ratings: train it again with {option('scale')}."
        raise AesfeatError(
            f"Prompt {given.id} has the scale {given.scale} here, and the model scores "
            f"{model.target} on {known.scale}.",
            fix,
            option="scale",
        )
    if known.text and given.text and given.text.split() != known.text.split():
        notice(
            f"Prompt {given.id} is worded differently from the one that the model was trained on. "
            "Its scores hold only if the assignment is the same."
        )
    handout = given.handout or ("" if given.text == known.text else given.text)
    scale = given.scale if _is_stated(given.scale) else known.scale
    return replace(known, scale=scale, rater_factor=given.rater_factor, handout=handout)


def _is_same_assignment(given: Prompt, known: Prompt) -> bool:
    """An ID such as 1 is soon used again, so other wording or another passage decides."""
    other_passage = given.source and known.source and given.source.split() != known.source.split()
    return given.text.split() in ([], known.text.split()) and not other_passage


def _any_prompt(model: Trained, given: Prompt) -> Prompt:
    known = model.prompts.get(given.id)
    if known and _is_same_assignment(given, known):
        scale = given.scale if _is_stated(given.scale) else known.scale
        given = given.filled_from(known)
        return replace(given, text=known.text, source=given.source or known.source, scale=scale)
    scales = {prompt.known_scale for prompt in model.prompts.values()}
    if len(scales) == 1 and not _is_stated(given.scale):
        (shared,) = scales
        seen = given.scale or shared
        if shared.minimum <= seen.minimum and seen.maximum <= shared.maximum:
            notice(
                f"New prompts with no stated scale take the model's, {shared}.",
                f"See {option('scale')}.",
            )
            return replace(given, scale=shared)
    return replace(given, scale=given.known_scale)
