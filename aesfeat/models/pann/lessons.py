"""The pairs that the network learns from, with their targets."""

from dataclasses import dataclass

import numpy as np

from aesfeat.featurizers.base import Block
from aesfeat.featurizers.panet import Panet
from aesfeat.models.base import Examples
from aesfeat.models.pann.layout import Layout, Pairs
from aesfeat.models.pann.matching import PRE_SCORE_FACTORS, match_counterfactuals, match_essays
from aesfeat.models.pann.synthetic import mismatched, sees_prompts
from aesfeat.models.pann.tensors import Lessons

SCRAMBLES = 2
"""Scrambled versions of each prompt, which its essays share."""
MISMATCH_WEIGHT = 0.15
"""All mismatched pairs together, against all real ones."""


@dataclass(frozen=True)
class Lesson:
    """One kind of pair. `target` and `weight` have a row for each member."""

    pairs: Pairs
    target: np.ndarray
    weight: np.ndarray
    counterfactual: bool = False


def mismatch_lesson(
    examples: Examples, layout: Layout, real: Lesson, prompt: np.ndarray, penalty: np.ndarray
) -> Lesson | None:
    """Essays under other source prompts, which should score their `penalty` less."""
    rows, corpus = mismatched(examples.corpus)
    if not len(rows) or not layout.pair:
        return None
    features = examples.features
    blocks = layout.scaled({name: features.block(name, corpus) for name in layout.pair})
    matched, match = match_essays(features, corpus) if layout.kernels else ([], rows)
    number = {name: index for index, name in enumerate(examples.corpus.rows_by_prompt())}
    sees_prompt = sees_prompts(real.weight > 0, prompt)[:, [number[e.prompt] for e in corpus]]
    weight = real.weight[:, rows] * sees_prompt * MISMATCH_WEIGHT * len(prompt) / len(rows)
    target = (real.target[:, rows] - penalty[rows]).clip(min=0)
    return Lesson(Pairs(rows, blocks, matched, match), target, weight)


def counterfactual_lesson(
    examples: Examples,
    layout: Layout,
    real: Lesson,
    prompt: np.ndarray,
    random: np.random.Generator,
) -> Lesson:
    """Three for each essay: PA-net reads a scrambled prompt and a copy, all else the essay."""
    corpus, kinds = examples.corpus, len(PRE_SCORE_FACTORS)
    matched = [
        match_counterfactuals(examples.features, corpus.prompts[name].text, random)
        for name in corpus.rows_by_prompt()
        for _ in range(SCRAMBLES)
    ]
    scramble = prompt * SCRAMBLES + random.integers(SCRAMBLES, size=len(prompt))
    essay, kind = np.divmod(np.arange(kinds * len(prompt)), kinds)
    match = scramble[essay] * kinds + kind
    pooled = np.vstack([part.pooled() for part in matched]).astype(np.float32)[match]
    blocks = {name: real.pairs.blocks[name][essay] for name in layout.pair}
    blocks |= layout.scaled({Panet.name: Block(examples.blocks[Panet.name].columns, pooled)})
    pre_scores = (real.target[:, essay] * np.array(PRE_SCORE_FACTORS)[kind]).clip(0, 1)
    return Lesson(Pairs(essay, blocks, matched, match), pre_scores, real.weight[:, essay], True)


def together(lessons: list[Lesson], held_out: np.ndarray, group: np.ndarray | None) -> Lessons:
    return Lessons(
        np.hstack([lesson.target for lesson in lessons]),
        np.hstack([lesson.weight for lesson in lessons]),
        np.concatenate([np.full(len(lesson.pairs), lesson.counterfactual) for lesson in lessons]),
        held_out,
        group,
    )
