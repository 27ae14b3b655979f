"""Fitting a reader to essays whose elements people have marked."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from aesfeat.support.context import progress
from aesfeat.support.state import State
from aesfeat.support.workers import run_tasks
from aesfeat.support.workspace import Workspace
from aesfeat.text.argument.genre import fit_genre
from aesfeat.text.argument.labels import Counts
from aesfeat.text.argument.network import Network, inputs
from aesfeat.text.argument.phrases import Phrases, phrases_of
from aesfeat.text.argument.reader import FORMAT, weights_of
from aesfeat.text.encoder import Encoder

NETWORKS, EPOCHS, BATCH = 2, 8, 16
RATE, DECAY = 3e-3, 0.05
RARITY = 0.5
"""A type's words count by this power of how rare they are, or rebuttals would never be found."""
OPENING_WORDS = 5
"""Where an element starts counts as much as the type of so many words."""
WITHOUT_PARAGRAPHS = 0.2
ESSAYS_A_TASK = 50

Labelled = tuple[Phrases, Counts]


def read_all(texts: Sequence[str], encoder: Encoder, workspace: Workspace) -> list[Phrases]:
    tasks = [texts[at : at + ESSAYS_A_TASK] for at in range(0, len(texts), ESSAYS_A_TASK)]
    workspace = workspace if encoder.device == "cpu" else replace(workspace, jobs=1)
    work, sizes = partial(_read, encoder), list(map(len, tasks))
    done = run_tasks(work, tasks, workspace, "Reading essays", sizes)
    return [phrases for task in done for phrases in task]


def _read(encoder: Encoder, texts: Sequence[str]) -> list[Phrases]:
    """In half precision, which halves the memory that a corpus takes."""
    found = (phrases_of(text, encoder) for text in texts)
    return [replace(own, vectors=own.vectors.astype(np.float16)) for own in found]


def genre_examples(encoder: Encoder, workspace: Workspace) -> list[tuple[Phrases, str]]:
    """Model-written stories, summaries and answers, and arguments in the same voices."""
    lines = Path(__file__).with_name("genres.jsonl").read_text(encoding="utf-8").splitlines()
    examples = list(map(json.loads, lines))
    read = read_all([example["text"] for example in examples], encoder, workspace)
    return list(zip(read, (example["kind"] for example in examples), strict=True))


def fit_reader(
    essays: Sequence[Labelled], genres: Sequence[tuple[Phrases, str]], encoder: Encoder, seed: int
) -> State:
    """Numbers only: nothing of any text is kept."""
    sample = np.vstack([phrases.vectors for phrases, _ in essays[:: len(essays) // 500 + 1]])
    mean, spread = sample.mean(0, np.float32), sample.std(0, np.float32) + np.float32(1e-4)
    given = [
        (
            *inputs(own, mean, spread),
            inputs(own, mean, spread, paragraphs=False)[1],
            *map(torch.tensor, counts),
        )
        for own, counts in essays
    ]
    random = np.random.default_rng(seed)
    with torch.random.fork_rng([]), progress("Fitting the reader", NETWORKS * EPOCHS) as advance:
        torch.manual_seed(seed)
        networks = [_trained(given, random, advance) for _ in range(NETWORKS)]
    return {
        "reader_format": FORMAT,
        "encoder": encoder.name,
        "encoder_weights": weights_of(encoder),
        "neurons": encoder.neurons,
        "mean": mean,
        "spread": spread,
        "networks": networks,
        "genre": fit_genre([phrases for phrases, _ in essays], genres),
    }


def _trained(
    essays: Sequence[Sequence[Tensor]],
    random: np.random.Generator,
    advance: Callable[[int], object],
) -> dict[str, np.ndarray]:
    network, batches = Network(essays[0][0].shape[1]), max(1, len(essays) // BATCH)
    optimizer = torch.optim.AdamW(network.parameters(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, EPOCHS * batches, pct_start=0.1)
    shares = torch.stack([essay[3].sum(0) for essay in essays]).sum(0) + 1
    weights = shares**-RARITY * shares.sum() / (shares ** (1 - RARITY)).sum()
    lengths = np.array([len(essay[0]) for essay in essays])
    for _ in range(EPOCHS):
        # Essays of about one length share a batch, so that little of it is padding.
        by_length = np.argsort(lengths * random.uniform(0.8, 1.25, len(lengths)))
        groups = np.array_split(by_length, batches)
        for rows in map(groups.__getitem__, random.permutation(batches)):
            vectors, clues, bare, *counts = (
                pad_sequence(list(parts), batch_first=True)
                for parts in zip(*(essays[row] for row in rows), strict=True)
            )
            clues = torch.where(torch.rand(len(rows), 1, 1) < WITHOUT_PARAGRAPHS, bare, clues)
            said = network(vectors, clues, torch.tensor(lengths[rows]))
            optimizer.zero_grad()
            (_loss(said, counts, weights) * batches / shares.sum()).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            schedule.step()
        advance(1)
    return {name: values.half().numpy() for name, values in network.state_dict().items()}


def _loss(said: Sequence[Tensor], counts: Sequence[Tensor], weights: Tensor) -> Tensor:
    types, opens, levels = counts
    is_real = (types.sum(-1) > 0).float()
    opening = functional.binary_cross_entropy_with_logits(said[1], opens, is_real, reduction="sum")
    by_word = (said[0].log_softmax(-1) * types * weights).sum() + (
        said[2].log_softmax(-1) * levels
    ).sum()
    return OPENING_WORDS * opening - by_word
