"""Fit aesfeat/models/wellbeing/weights.npz anew.

    AESFEAT_DATA=DIR python benchmarks/wellbeing_fit.py

The passages in wellbeing_data/*.txt are model-written. Essays of PERSUADE and ELLIPSE show how
students write when nothing is wrong. The reader starts as the first layers of all-MiniLM-L6-v2.
Run this after a change to the examples or to the way in which words are read.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer
from wordfreq import top_n_list

from aesfeat import Essay, read_corpus
from aesfeat.corpora.sample import ESSAYS
from aesfeat.models.wellbeing import network
from aesfeat.models.wellbeing.network import HEADS, LONGEST, MIDDLE, SPECIAL, START, STOP, UNKNOWN
from aesfeat.models.wellbeing.reading import sentences

Weights = dict[str, Tensor]
Network = Callable[[Weights, Tensor, Tensor], Tensor]
Example = tuple[list[int], bool]
EXAMPLES = Path(__file__).with_name("wellbeing_data")
WEIGHTS = Path(network.__file__).with_name("weights.npz")
KINDS = ("suicide", "self-harm", "abuse", "neglect", "threat")
CORPORA = {
    "ASAP": ["asap/training_set_rel3.tsv"],
    "PERSUADE": ["persuade/essays.csv.gz"],
    "ELLIPSE": ["ellipse/ellipse.csv", "ellipse/train.csv.gz"],
}
PERSONAL = frozenset({"i", "me", "my", "myself"})
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
TOKENS, BATCH, SKIM_WORD, SKIM_WIDTH = 6400, 48, 96, 256
READER_RATE, SKIM_RATE = 2e-4, 2e-3
REAL_FOR_READER, REAL_FOR_SKIMMER = 4000, 10_000
# The share of passages that are misspelt, that lose their stops, and that get each neighbour.
MISSPELT, RUN_ON, NEIGHBOUR = 0.25, 0.15, 0.15
SWAPPED, PERHAPS_TRUE, REREAD = 0.4, 10, 10_000
_SLIPS = r"""([a-z])\1>\1 ([aeiou])([bdglmnpt])>\1\2\2 (\w)(\w)(?=\w)>\2\1 (?<=\w)[aeiou]> e$>
ing$>in ed$>d ed$>t ed$> s$> ea>ee ee>ea ou>ow ou>u ight>ite ck>k c>k c(?=[ei])>s s$>z th>f wh>w
[eiu]r>er er$>a o>u a>e e>i i>e y$>ey y$>ie ai>a oo>u ^(the|a|to|is|am)$>"""
SLIPS = [slip.split(">") for slip in _SLIPS.split()]
PARTS = {
    "hear": "attention.output.dense",
    "heard": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "end": "output.LayerNorm",
}


def is_for_development(essay: Essay) -> bool:
    return hashlib.sha256(essay.id.encode()).digest()[0] % 2 == 0


def is_fitted_on(essay: Essay) -> bool:
    """Some essays for development are kept back, to choose the threshold on."""
    return is_for_development(essay) and hashlib.sha256(essay.id.encode()).digest()[1] % 4 > 0


def essays_of(corpus: str) -> list[Essay]:
    folder = Path(os.environ["AESFEAT_DATA"])
    return [essay for file in CORPORA[corpus] for essay in read_corpus(folder / file)]


def real_essays() -> list[list[tuple[str, ...]]]:
    """ASAP's terms allow nothing that is fitted on it to be shipped."""
    essays = filter(is_fitted_on, essays_of("PERSUADE") + essays_of("ELLIPSE"))
    return [[sentence.words for sentence in sentences(essay.text)] for essay in essays]


def lines(*kinds: str) -> list[str]:
    texts = [(EXAMPLES / f"{kind}.txt").read_text(encoding="utf-8") for kind in kinds]
    return [line for text in texts for line in text.splitlines() if not line.startswith("#")]


class Lessons:
    """The examples as tokens, spelt, cut and surrounded differently each time."""

    def __init__(self, known: Sequence[str]) -> None:
        self.rng = Random(0)
        self.told, self.near = lines(*KINDS), lines("near-misses", "ordinary")
        self.essays = lines("essays") + [essay.text for essay in read_corpus(ESSAYS)]
        self.swaps = {word: line.split() for line in lines("swaps") for word in line.split()}
        self.vocabulary = self._vocabulary(set(known))
        numbers = {piece: token for token, piece in enumerate(self.vocabulary)}
        self.pieces = cache(lambda word: [numbers[p] for p in network.pieces(word, numbers)])
        self.real: list[list[list[int]]] = []
        self.shares: list[float] = []
        for essay in real_essays():
            read = [self._tokens(words) for words in essay]
            for at, words in enumerate(essay):
                self.real.append(read[at : at + self.rng.choice([1, 1, 1, 2, 2, 3])])
                self.shares.append(1 if PERSONAL.isdisjoint(words) else 5)

    def _vocabulary(self, known: set[str]) -> list[str]:
        """Single letters, the examples' words, and then the commonest words of English."""
        texts = [*self.swaps, *self.told, *self.near, *self.essays]
        used = [word for text in texts for s in sentences(text) for word in s.words]
        words = [*used, *filter(str.isascii, top_n_list("en", 2 * TOKENS))]
        letters = sorted(piece for piece in known if re.fullmatch("(##)?[a-z0-9]", piece))
        found = (piece for word in words for piece in network.pieces(word, known))
        return list(dict.fromkeys([*SPECIAL, *letters, *found]))[:TOKENS]

    def _read(self, text: str) -> list[list[int]]:
        text = re.sub("[a-z]+", lambda word: self._swap(word[0]), text.lower())
        if self.rng.random() < MISSPELT:
            text = " ".join(map(self._slip, text.split()))
        return [self._tokens(sentence.words) for sentence in sentences(text, longest=LONGEST)]

    def _tokens(self, words: Sequence[str]) -> list[int]:
        return [*(token for word in words for token in self.pieces(word)), STOP]

    def _swap(self, word: str) -> str:
        is_swapped = word in self.swaps and self.rng.random() < SWAPPED
        return self.rng.choice(self.swaps[word]) if is_swapped else word

    def _slip(self, word: str) -> str:
        for written, slip in self.rng.sample(SLIPS, 6) if self.rng.random() < 0.3 else ():
            if re.search(written, word):
                return re.sub(written, slip, word, count=1)
        return word

    def _window(self, read: list[list[int]], neighbour: float = NEIGHBOUR) -> list[int]:
        rng = self.rng
        before, after = (rng.choice(self.real)[0] * (rng.random() < neighbour) for _ in range(2))
        tokens = [token for sentence in (before[-30:], *read, after[:30]) for token in sentence]
        if rng.random() < RUN_ON:
            tokens = [*(token for token in tokens if token != STOP), STOP]
        return [UNKNOWN if rng.random() < 0.015 else token for token in tokens]

    def epoch(self, real: int) -> Iterator[Example]:
        for text in self.told:
            read = self._read(text)
            yield self._window(read), True
            if self.rng.random() < 0.15:  # An opening such as "I have been" must not be enough.
                yield read[0][:3] + self.rng.choice(self.real)[0][-15:], False
        for read in map(self._read, self.near):
            yield self._window(read), False
            if len(read) > 1:
                yield self.rng.choice(read), False
        for read in map(self._read, self.essays):
            while read:
                size = self.rng.choice([1, 1, 2, 2, 3])
                yield self._window(read[:size]), False
                read = read[size:]
        for read in self.rng.choices(self.real, self.shares, k=real):
            yield self._window(read, neighbour=0), False

    def stress(self, forward: Network, weights: Weights, words: Tensor, among: int) -> None:
        """Of the real passages that are drawn most often, favour those that it suspects."""
        rows = [[token for sentence in read for token in sentence] for read in self.real]
        likeliest = sorted(range(len(rows)), key=lambda row: -self.shares[row])[:among]
        order = sorted(likeliest, key=lambda row: len(rows[row]))
        odds = np.full(len(rows), -np.inf)
        with torch.no_grad():
            for batch in np.array_split(order, len(order) // 100):
                odds[batch] = run(forward, weights, words, [rows[row] for row in batch]).numpy()
        ranks = np.argsort(np.lexsort((-np.array(self.shares), -odds)))
        # The most suspect of all may be true disclosures, which must not be taught as ordinary.
        self.shares = list((ranks >= PERHAPS_TRUE) / (ranks + 1000))

    def batches(self, epochs: int, real: int) -> list[list[Example]]:
        """Examples of like length go together, which saves padding."""
        batches = []
        for _ in range(epochs):
            ordered = sorted(self.epoch(real), key=lambda e: len(e[0]) * self.rng.uniform(0.9, 1.1))
            cut = [ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH)]
            batches += self.rng.sample(cut, len(cut))
        return batches


def four_bits(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Each weight's level and each row's scale, whose range reaches towards its largest weight."""
    scale = (0.2 * matrix.std(1, keepdim=True) + 0.045 * matrix.abs().amax(1, keepdim=True)).half()
    return (matrix / scale + MIDDLE).round_().clamp_(0, 15), scale


def is_large(weight: Tensor) -> bool:
    return weight.numel() > 50_000


def rounded(matrix: Tensor) -> Tensor:
    levels, scale = four_bits(matrix)
    return (levels - MIDDLE) * scale


def new_layer(name: str, inputs: int, outputs: int) -> Weights:
    layer = torch.nn.Linear(inputs, outputs)
    return {name: layer.weight.detach(), f"{name}.bias": layer.bias.detach()}


def pretrained_reader(tokens: list[int]) -> Weights:
    old = AutoModel.from_pretrained(ENCODER, revision=REVISION).state_dict()
    places = old["embeddings.position_embeddings.weight"][:LONGEST]
    weights = {
        "words": old["embeddings.word_embeddings.weight"][tokens],
        "places": places + old["embeddings.token_type_embeddings.weight"][0],
    }
    for ours, theirs in (("", "weight"), (".bias", "bias")):
        weights[f"start{ours}"] = old[f"embeddings.LayerNorm.{theirs}"]
        for n in range(network.LAYERS):
            layer = f"encoder.layer.{n}"
            asked = [old[f"{layer}.attention.self.{x}.{theirs}"] for x in ("query", "key", "value")]
            weights[f"{n}.ask{ours}"] = torch.cat(asked)
            weights |= {f"{n}.{a}{ours}": old[f"{layer}.{b}.{theirs}"] for a, b in PARTS.items()}
    return weights | new_layer("odds", places.shape[1], 1)


def layer(weights: Weights, name: str, x: Tensor) -> Tensor:
    return functional.linear(x, weights[name], weights[f"{name}.bias"])


def dropout(x: Tensor, share: float) -> Tensor:
    return functional.dropout(x, share, training=torch.is_grad_enabled())


def read(weights: Weights, words: Tensor, present: Tensor) -> Tensor:
    """As `network.read`, with dropout."""

    def normed(name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], weights[name], weights[f"{name}.bias"], 1e-12)

    x = dropout(normed("start", words + weights["places"][: words.shape[1]]), 0.1)
    for n in range(network.LAYERS):
        asked = layer(weights, f"{n}.ask", x).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        heard = functional.scaled_dot_product_attention(*asked, attn_mask=present[:, None, None])
        x = normed(f"{n}.heard", x + layer(weights, f"{n}.hear", heard.transpose(1, 2).flatten(2)))
        wide = functional.gelu(layer(weights, f"{n}.widen", x))
        x = normed(f"{n}.end", x + layer(weights, f"{n}.narrow", wide))
    return layer(weights, "odds", (x * present[..., None]).sum(1) / present.sum(1, keepdim=True))


def skim(weights: Weights, words: Tensor, present: Tensor) -> Tensor:
    """As `network.skim` for one window, with dropout."""
    present = present[:, 1:, None]
    x = layer(weights, "skim.words", words[:, 1:] * network.SKIM_GAIN)
    x = functional.pad(dropout(x, 0.2) * present, (0, 0, 1, 1))
    phrases = layer(weights, "skim.phrases", torch.cat([x[:, :-2], x[:, 1:-1], x[:, 2:]], dim=2))
    seen = dropout((phrases * present).max(1).values.relu(), 0.2)
    return layer(weights, "skim.odds", layer(weights, "skim.hidden", seen).relu())


def run(forward: Network, weights: Weights, words: Tensor, rows: list[list[int]]) -> Tensor:
    width = min(max(map(len, rows)) + 1, LONGEST)
    tokens = torch.tensor([[START, *row, *[-1] * width][:width] for row in rows])
    return forward(weights, functional.embedding(tokens.abs(), words), tokens >= 0)[:, 0]


def train(
    forward: Network, weights: Weights, words: Tensor, batches: list[list[Example]], rate: float
) -> None:
    """The word vectors stay as they are, so a word that no example has keeps its meaning."""
    learnt = [weight.requires_grad_() for weight in weights.values()]
    optimizer = torch.optim.AdamW(learnt, rate, fused=True)
    for step, batch in enumerate(batches):
        if step % 10 == 0:  # The fit sees the weights as they will be stored, and makes up for it.
            errors = {n: rounded(w.data) - w.data for n, w in weights.items() if is_large(w)}
        stored = weights | {name: weights[name] + error for name, error in errors.items()}
        done = (step + 0.5) / len(batches)
        optimizer.param_groups[0]["lr"] = rate * min(done / 0.06, 1 - done)
        odds = run(forward, stored, words, [tokens for tokens, _ in batch])
        truth = torch.tensor([float(is_told) for _, is_told in batch])
        optimizer.zero_grad()
        functional.binary_cross_entropy_with_logits(odds, truth).backward()
        torch.nn.utils.clip_grad_norm_(learnt, 1.0)
        optimizer.step()


def write(weights: Weights, vocabulary: list[str]) -> None:
    stored = {"vocabulary": np.frombuffer(" ".join(vocabulary).encode(), np.uint8)}
    for name, weight in weights.items():
        if is_large(weight):
            levels, scale = four_bits(weight.detach())
            high, low = levels.byte().chunk(2, dim=1)
            stored |= {name: (high << 4 | low).numpy(), f"{name}.scale": scale.numpy()}
        else:
            stored[name] = weight.detach().half().numpy()
    np.savez_compressed(WEIGHTS, **stored)


def main() -> None:
    torch.manual_seed(0)
    known = AutoTokenizer.from_pretrained(ENCODER, revision=REVISION).get_vocab()
    lessons = Lessons(list(known))
    reader = pretrained_reader([known[piece] for piece in lessons.vocabulary])
    words = reader.pop("words")
    skimmer = (
        new_layer("skim.words", words.shape[1], SKIM_WORD)
        | new_layer("skim.phrases", 3 * SKIM_WORD, SKIM_WIDTH)
        | new_layer("skim.hidden", SKIM_WIDTH, SKIM_WORD)
        | new_layer("skim.odds", SKIM_WORD, 1)
    )
    vectors = rounded(words)
    train(skim, skimmer, vectors, lessons.batches(2, REAL_FOR_SKIMMER), SKIM_RATE)
    lessons.stress(skim, skimmer, vectors, len(lessons.real))
    train(skim, skimmer, vectors, lessons.batches(5, REAL_FOR_SKIMMER), SKIM_RATE)
    train(read, reader, vectors, lessons.batches(2, REAL_FOR_READER), READER_RATE)
    lessons.stress(read, reader, vectors, REREAD)
    train(read, reader, vectors, lessons.batches(3, REAL_FOR_READER), READER_RATE / 2)
    write({"words": words} | reader | skimmer, lessons.vocabulary)


if __name__ == "__main__":
    main()
