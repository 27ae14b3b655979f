"""What sentences mean, as a sentence encoder's unit vectors, and how little they say."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from aesfeat.models.credit.wording import lines
from aesfeat.text.encoder import ENCODERS_KEPT, Encoder

SENTENCE_TOKENS, PROMPT_TOKENS = 30, 126
"""How many are read. A long sentence's beginning tells enough, and reading is the main cost."""
TOKENS_AT_ONCE = 256
"""Half a window, so a device that lacks room for it has none for any encoder."""
TOPICS_FOR_EACH_FRAME = 4
RIDGE = 2.0
PHRASING_LAYER = -3
"""It still shows how a thing is said. The last layer keeps little but the topic."""


@dataclass(frozen=True)
class Meaning:
    vectors: np.ndarray
    prompt: np.ndarray
    """Zeros where the prompt has no text."""
    stock: np.ndarray
    """For each sentence, about 1 if like the stock examples and -1 if like the substantive."""
    empty: np.ndarray
    """The same for the examples that name a topic and say nothing of it."""

    @classmethod
    def of(cls, texts: Sequence[str], prompt: str, encoder: Encoder) -> "Meaning":
        reader = _reader(encoder, encoder.fingerprint)
        phrasing, vectors = reader.vectors(texts)
        stock, empty = reader.stock(vectors), reader.empty(phrasing)
        return cls(vectors, reader.prompt_vector(prompt), stock, empty)


class _Reader:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.prompt_vector = lru_cache(64)(self._prompt_vector)
        stock, substantive = self.vectors(lines("stock")), self.vectors(lines("substantive"))
        empty = self.vectors(list(_empty_sentences()))
        self.stock = _probe(np.vstack([stock[1], empty[1]]), substantive[1])
        self.empty = _probe(empty[0], substantive[0])

    def vectors(self, texts: Sequence[str], most: int = SENTENCE_TOKENS) -> np.ndarray:
        """(2, sentences, width): at the phrasing layer, and at the last."""
        groups: list[list[list[int]]] = [[]]
        for text in texts:
            opening, *read, closing = self.encoder.windows(text)[0]
            ids = [opening, *read[:most], closing]
            if sum(map(len, groups[-1])) + len(ids) > TOKENS_AT_ONCE:
                groups.append([])
            groups[-1].append(ids)
        with self.encoder.running() as model:
            return unit(np.concatenate([_token_sums(model, group) for group in groups], axis=1))

    def _prompt_vector(self, prompt: str) -> np.ndarray:
        return self.vectors([prompt], PROMPT_TOKENS)[1, 0] * bool(prompt.strip())


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


@lru_cache(ENCODERS_KEPT)
def _reader(encoder: Encoder, fingerprint: str) -> _Reader:
    return _Reader(encoder)


def _token_sums(model: Any, sentences: Sequence[list[int]]) -> np.ndarray:
    """BERT on the sentences end to end. Only attention, within each sentence, sees padding."""
    import torch
    from torch.nn import functional

    lengths = np.array(list(map(len, sentences)))
    filled = np.arange(lengths.max()) < lengths[:, None]
    owners, places = np.nonzero(filled)
    tensor = partial(torch.as_tensor, device=model.device)
    ids, place, real = tensor(np.concatenate(sentences)), tensor(places), tensor(filled)
    spread_out, gathered = tensor(filled.cumsum() - 1), tensor(np.flatnonzero(filled))
    belongs = tensor(np.arange(len(lengths))[:, None] == owners)
    with torch.inference_mode():
        hidden = model.embeddings(input_ids=ids[None], position_ids=place[None])[0]
        layers = [hidden]
        for layer in model.encoder.layer:
            own = layer.attention.self
            parts = (f(hidden).index_select(0, spread_out) for f in (own.query, own.key, own.value))
            heads = (p.float().view(*real.shape, own.num_attention_heads, -1) for p in parts)
            query, key, value = (head.transpose(1, 2) for head in heads)
            mixed = functional.scaled_dot_product_attention(query, key, value, real[:, None, None])
            mixed = mixed.transpose(1, 2).reshape(len(spread_out), -1).index_select(0, gathered)
            hidden = layer.attention.output(mixed.to(hidden), hidden)
            layers.append(hidden := layer.output(layer.intermediate(hidden), hidden))
        tokens = torch.stack([layers[PHRASING_LAYER], layers[-1]])
        return (belongs.float() @ tokens.float()).cpu().numpy()


def _empty_sentences() -> Iterator[str]:
    """Each frame with several topics, so that the probe learns the frames and not the topics."""
    topics = lines("topics")
    for number, frame in enumerate(lines("empty")):
        for turn in range(TOPICS_FOR_EACH_FRAME):
            yield frame.replace("X", topics[(number * TOPICS_FOR_EACH_FRAME + turn) % len(topics)])


def _probe(positive: np.ndarray, negative: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A ridge regression that tells the two apart."""
    vectors = np.vstack([positive, negative]).astype(float)
    targets = np.repeat([1.0, -1.0], [len(positive), len(negative)])
    centred = vectors - vectors.mean(0)
    system = centred.T @ centred + RIDGE * np.eye(vectors.shape[1])
    weights = np.linalg.solve(system, centred.T @ targets)
    bias = targets.mean() - vectors.mean(0) @ weights
    return lambda others: others @ weights + bias
