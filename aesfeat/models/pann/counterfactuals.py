"""CST's data: each essay three more times, with its adherence changed and its quality kept."""

import numpy as np

from aesfeat.featurizers.base import Block
from aesfeat.featurizers.builtin.panet import Panet, prompt_tokens, soft_term_frequencies
from aesfeat.featurizers.features import Features
from aesfeat.models.base import Examples
from aesfeat.models.pann.layout import Layout, Pairs
from aesfeat.models.pann.matching import Matched, panet_of

PROMPT_REPLACED = 0.5
COPY_REPLACED = (0.2, 0.3, 0.5)
PRE_SCORE_FACTORS = (1.1, 1.0, 0.9)
SCRAMBLES = 2
"""Scrambled versions of each prompt, which its essays share."""


def counterfactual_pairs(
    examples: Examples, layout: Layout, real: Pairs, prompt: np.ndarray, random: np.random.Generator
) -> Pairs:
    """PA-net reads a scrambled prompt and a copy of it, while all else still reads the essay."""
    corpus, kinds = examples.corpus, len(COPY_REPLACED)
    matched = [
        _match_copies(examples.features, corpus.prompts[name].text, random)
        for name in corpus.rows_by_prompt()
        for _ in range(SCRAMBLES)
    ]
    version = prompt * SCRAMBLES + random.integers(SCRAMBLES, size=len(prompt))
    essay, kind = np.divmod(np.arange(kinds * len(prompt)), kinds)
    match = version[essay] * kinds + kind
    pooled = np.vstack([part.pooled() for part in matched]).astype(np.float32)[match]
    blocks = {name: real.blocks[name][essay] for name in layout.pair}
    blocks |= layout.scaled({Panet.name: Block(examples.blocks[Panet.name].columns, pooled)})
    return Pairs(essay, blocks, matched, match)


def pre_scores(scores: np.ndarray) -> np.ndarray:
    """From (members, essays), in the order of `counterfactual_pairs`."""
    return (scores[..., None] * PRE_SCORE_FACTORS).reshape(len(scores), -1).clip(0, 1)


def scramble(
    tokens: np.ndarray, share: float, words: int, random: np.random.Generator
) -> np.ndarray:
    """A copy with `share` of the tokens replaced by random ones of the vocabulary's `words`."""
    places = random.permutation(len(tokens))[: round(share * len(tokens))]
    copy = tokens.copy()
    copy[places] = random.integers(words, size=len(places))
    return copy


def _match_copies(features: Features, prompt: str, random: np.random.Generator) -> Matched:
    encoder = features.encoder
    words = len(encoder.word_vectors)
    scrambled = scramble(np.repeat(*prompt_tokens(encoder, prompt)), PROMPT_REPLACED, words, random)
    copies = [scramble(scrambled, share, words, random).tolist() for share in COPY_REPLACED]
    tokens, counts = np.unique(scrambled, return_counts=True)
    sums = soft_term_frequencies(encoder.word_vectors, tokens, copies)
    lengths = np.full(len(copies), len(scrambled))
    return Matched(tokens, counts, panet_of(features).frequencies(sums, lengths))
