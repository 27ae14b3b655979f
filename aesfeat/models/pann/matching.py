"""PA-net's input: soft term frequencies of real, mismatched and counterfactual pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.panet import Panet, pool
from aesfeat.featurizers.soft_terms import (
    SoftTerms,
    prompt_tokens,
    soft_term_frequencies,
    unpack_rows,
)
from aesfeat.models.pann.columns import column_scaling, standardised
from aesfeat.models.pann.tensors import Matches
from aesfeat.support.state import State

PROMPT_REPLACED = 0.5
COPY_REPLACED = (0.2, 0.3, 0.5)
PRE_SCORE_FACTORS = (1.1, 1.0, 0.9)


@dataclass(frozen=True)
class Matched:
    """Some texts under one prompt."""

    tokens: np.ndarray
    counts: np.ndarray
    frequencies: np.ndarray

    def __len__(self) -> int:
        return len(self.frequencies)

    def pooled(self) -> np.ndarray:
        return pool(self.frequencies, self.counts)


def match_essays(features: Features, corpus: Corpus) -> tuple[list[Matched], np.ndarray]:
    """The corpus prompt by prompt, and each essay's row among them all."""
    matched = []
    for name, part in corpus.by_prompt().items():
        sums, lengths = unpack_rows(features.block(SoftTerms.name, part).values)
        tokens, counts = prompt_tokens(features.encoder, corpus.prompts[name].text)
        matched.append(Matched(tokens, counts, _panet(features).frequencies(sums, lengths)))
    return matched, np.argsort(np.concatenate(list(corpus.rows_by_prompt().values())))


def match_counterfactuals(features: Features, prompt: str, random: np.random.Generator) -> Matched:
    """A scrambled prompt against three copies of itself that are scrambled further."""
    encoder = features.encoder
    words = encoder.tokenizer.get_vocab_size()
    original = np.repeat(*prompt_tokens(encoder, prompt))
    scrambled = scramble(original, PROMPT_REPLACED, words, random)
    copies = [scramble(scrambled, share, words, random).tolist() for share in COPY_REPLACED]
    tokens, counts = np.unique(scrambled, return_counts=True)
    sums = soft_term_frequencies(encoder.word_vectors, tokens, copies)
    lengths = np.full(len(copies), len(scrambled))
    return Matched(tokens, counts, _panet(features).frequencies(sums, lengths))


def scramble(
    tokens: np.ndarray, share: float, words: int, random: np.random.Generator
) -> np.ndarray:
    """A copy with `share` of the tokens replaced by random ones of the vocabulary's `words`."""
    places = random.permutation(len(tokens))[: round(share * len(tokens))]
    copy = tokens.copy()
    copy[places] = random.integers(words, size=len(places))
    return copy


def kernel_scaling(matched: Sequence[Matched], word_vectors: np.ndarray) -> State:
    cells = [part.frequencies.reshape(-1, part.frequencies.shape[-1]) for part in matched]
    words = np.concatenate([part.tokens for part in matched])
    return column_scaling(np.vstack(cells)) | {"word_spread": float(word_vectors[words].std())}


def as_matches(
    matched: Sequence[Matched],
    scaling: State,
    word_vectors: np.ndarray,
    device: str,
    dtype: torch.dtype,
) -> Matches:
    words = np.unique(np.concatenate([part.tokens for part in matched]))
    prompt = np.repeat(np.arange(len(matched)), list(map(len, matched)))
    longest = max(len(part.tokens) for part in matched)
    frequencies = np.zeros((len(prompt), longest, len(scaling["centre"])), dtype=np.float32)
    tokens = np.zeros((len(matched), longest), dtype=int)
    log_counts = np.full(tokens.shape, -np.inf)
    for row, part in enumerate(matched):
        used = slice(len(part.tokens))
        frequencies[prompt == row, used] = standardised(part.frequencies, scaling)
        tokens[row, used] = np.searchsorted(words, part.tokens)
        log_counts[row, used] = np.log(part.counts)
    vectors = word_vectors[words] / scaling["word_spread"]
    values, logs, vectors = (
        torch.as_tensor(array, device=device, dtype=dtype)
        for array in (frequencies, log_counts, vectors)
    )
    return Matches(values, prompt, tokens, logs, vectors)


def _panet(features: Features) -> Panet:
    panet = features.selection.featurizers[Panet.name]
    assert isinstance(panet, Panet)
    return panet
