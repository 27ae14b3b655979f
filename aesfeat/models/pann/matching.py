"""PA-net's input: soft term frequencies, prompt by prompt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Block
from aesfeat.featurizers.builtin.panet import Panet, SoftTerms, pool, prompt_tokens, unpack_rows
from aesfeat.featurizers.features import Features
from aesfeat.models.pann.tensors import Matches
from aesfeat.models.scaling import Scaler
from aesfeat.support.state import State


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
        matched.append(Matched(tokens, counts, panet_of(features).frequencies(sums, lengths)))
    return matched, np.argsort(np.concatenate(list(corpus.rows_by_prompt().values())))


def kernel_scaling(matched: Sequence[Matched], word_vectors: np.ndarray) -> State:
    cells = [part.frequencies.reshape(-1, part.frequencies.shape[-1]) for part in matched]
    words = np.concatenate([part.tokens for part in matched])
    scaler = Scaler.fit(Block((), np.vstack(cells)))
    return {"scaler": scaler.as_state(), "word_spread": float(word_vectors[words].std()) or 1.0}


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
    scaler = Scaler(**scaling["scaler"])
    frequencies = np.zeros((len(prompt), longest, len(scaler.mean)), dtype=np.float32)
    tokens = np.zeros((len(matched), longest), dtype=int)
    log_counts = np.full(tokens.shape, -np.inf)
    for row, part in enumerate(matched):
        used = slice(len(part.tokens))
        frequencies[prompt == row, used] = scaler.transform(part.frequencies, np.float32)
        tokens[row, used] = np.searchsorted(words, part.tokens)
        log_counts[row, used] = np.log(part.counts)
    vectors = word_vectors[words] / scaling["word_spread"]
    values, logs, vectors = (
        torch.as_tensor(array, device=device, dtype=dtype)
        for array in (frequencies, log_counts, vectors)
    )
    return Matches(values, prompt, tokens, logs, vectors)


def panet_of(features: Features) -> Panet:
    panet = features.selection.featurizers[Panet.name]
    assert isinstance(panet, Panet)
    return panet
