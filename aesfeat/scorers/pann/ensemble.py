"""PANN's ensemble: from rated essays to a state, and from a state to scores."""

from typing import Any

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.cache import CacheEntry, corpus_key
from aesfeat.featurizers.encoder_vector import as_essays
from aesfeat.featurizers.prompt_match import prompt_tokens
from aesfeat.scorers.base import Fit, Task
from aesfeat.scorers.pann import synthetic
from aesfeat.scorers.pann.fine_tuning import fine_tune, trainable_reader, tuned_vectors
from aesfeat.scorers.pann.inputs import Feed
from aesfeat.scorers.pann.network import GAIN, Network, arrays, tensors
from aesfeat.scorers.pann.placement import fit_mismatch, fit_placement, mismatches, place, spreads
from aesfeat.scorers.pann.readers import FrozenReader, LiveReader
from aesfeat.scorers.pann.trainer import Trainer
from aesfeat.support import VERSION
from aesfeat.support.messages import notice
from aesfeat.support.state import State, digest

PENALTIES = (1.0, 4.0, 16.0, 64.0, 256.0)
PROMPT_VARIANCE = 1.0
"""The prior variance of a prompt's offset, in units of an essay's residual variance."""
PAPER_PARTS = 5
MOST_HELD_OUT, MOST_HELD_OUT_ALONE = 0.8, 0.35
OUTPUT_SPREAD = 0.1
"""One standard deviation of quality, in the units of the network's sigmoid."""
ESSAYS_AT_ONCE = 2048
DECIMALS = 9


def fit_linear(
    columns: np.ndarray, target: np.ndarray, prompt: np.ndarray, held_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Random-intercept regressions, one a member, with the penalty best on held-out essays.

    A large prompt's mean says almost nothing, and a prompt with one essay still counts.
    Gives weights (members, columns), the offsets that put prompts' targets on one footing
    (members, prompts), and the penalty.
    """
    sizes = np.bincount(prompt)
    table = np.column_stack([columns, target.astype(np.float32)])
    table -= table.mean(0)
    means = np.array([table[prompt == number].mean(0) for number in range(len(sizes))])
    kept = 1 / (1 + PROMPT_VARIANCE * sizes)
    table -= ((1 - np.sqrt(kept))[:, None] * means).astype(np.float32)[prompt]

    whole = (table.T @ table).astype(float)
    weights = np.zeros((len(PENALTIES), len(held_out), columns.shape[1]))
    errors = np.zeros(len(PENALTIES))
    for member, held in enumerate(held_out):
        rows = table[held]
        products = whole - rows.T @ rows
        for index, penalty in enumerate(PENALTIES if columns.shape[1] else ()):
            system = products[:-1, :-1].copy()
            system.flat[:: len(system) + 1] += penalty
            factors = cho_factor(system.T, overwrite_a=True, check_finite=False)
            weights[index, member] = cho_solve(factors, products[:-1, -1], check_finite=False)
        errors += np.square(weights[:, member] @ rows[:, :-1].T - rows[:, -1]).sum(1)
    best = int(errors.argmin())
    offsets = (weights[best] @ means[:, :-1].T - means[:, -1]) * (1 - kept)
    return weights[best], offsets, PENALTIES[best]


class Fitting:
    """One fit. `settings` are PANN's, with the sizes of batches filled in."""

    def __init__(self, settings: Any, task: Task) -> None:
        self.settings, self.seed = settings, task.seed
        self.examples = examples = task.train + task.tune if len(task.tune) else task.train
        self.features, self.unit = examples.features, examples.unit_ratings
        number = {name: row for row, name in enumerate(examples.corpus.rows_by_prompt())}
        self.prompts = [examples.corpus.prompts[name] for name in number]
        self.prompt = np.array([number[essay.prompt] for essay in examples.corpus])
        # Members would share a live encoder, through which each would see the others' data.
        self.held, self.held_alone = (
            held_out_essays(task, self.prompt, members, settings.validation, self._random(0))
            for members in (settings.members, 1)
        )
        if settings.trainable_layers and not settings.placement:
            self.held = self.held_alone
        self.feed = Feed(examples, seed=self.seed % 2**32)
        self.state: State = {"layout": self.feed.layout}
        self.chosen: dict[str, object] = {}

    def run(self) -> Fit:
        if self.settings.placement:
            unit = self._rank_and_place()
        else:
            target = np.tile(self.unit, (len(self.held), 1))
            unit = self._from_outside(self._train(target, self.settings.trainable_layers))
        rows = np.flatnonzero(self.held.any(0) | ~self.held.any())
        raw = self.examples.from_unit(unit)[rows]
        return Fit(self.state, self.examples.take(rows), raw, self.chosen)

    def _rank_and_place(self) -> np.ndarray:
        columns, prompt = self.feed.columns(), self.prompt
        standard = (self.unit - self.unit.mean()) / spreads(self.prompts, prompt, self.unit)[prompt]
        weights, offsets, self.chosen["penalty"] = fit_linear(columns, standard, prompt, self.held)
        target = (0.5 + OUTPUT_SPREAD * (standard + offsets[:, prompt])).clip(0, 1)
        outputs = self._train(target, layers=0)
        if layers := self.settings.trainable_layers:
            # One network holds out too little to place scores by. It takes over only the scoring.
            self._train(target.mean(0, keepdims=True), layers)
        share = self.settings.linear_share if columns.shape[1] else 0.0
        quality = self._from_outside(_quality(outputs, weights @ columns.T, share))
        penalty = self.settings.mismatch_penalty
        ramp = fit_mismatch(self.feed, self._random(4)) if penalty else None
        off_topic = mismatches(ramp, self.feed)
        placed, unit = fit_placement(self.prompts, prompt, self.unit, quality, off_topic, penalty)
        self.state.update(linear=weights.mean(0), share=share, placement=placed, mismatch=ramp)
        return unit

    def _from_outside(self, values: np.ndarray) -> np.ndarray:
        """Each essay's mean over the members that held it out, or over all if none did."""
        return np.average(values, axis=0, weights=self.held | ~self.held.any(0))

    def _train(self, target: np.ndarray, layers: int | str) -> np.ndarray:
        """Each member's output for each essay, with so many of the encoder's layers moving."""
        settings, feed, encoder = self.settings, self.feed, self.features.encoder
        held = self.held_alone if layers else self.held
        copies: tuple[Any, ...] = ()
        if settings.cst and not feed.match:
            notice("PANN skips CST, since PA-net's block is not among the features.")
        elif settings.cst and feed.match:
            wordings = [np.repeat(*prompt_tokens(encoder, asked.text)) for asked in self.prompts]
            given = wordings, self.prompt, len(encoder.word_vectors)
            copies = synthetic.counterfactuals(*given, self._random(1))
            target = np.hstack([target, synthetic.pre_scores(target)])
        # The networks alone are too small to repay each worker's start on a GPU.
        inputs = feed.inputs(encoder.device if layers else "cpu", torch.float32, *copies)
        worded = [number for number, prompt in enumerate(self.prompts) if prompt.text.strip()]
        contrasts = self._contrasts(worded, held)
        reader = self._reader([self.prompts[n].text for n in worded if contrasts], layers)
        trainer = Trainer(reader, inputs, target, held, self.prompt, contrasts, settings, self.seed)
        if layers:
            self.state["encoder"] = fine_tune(trainer, self._checkpoints())
        else:
            trainer.run()
        network, self.chosen["epoch"] = trainer.network, trainer.best_epoch
        self.state |= {"shape": network.shape, "network": arrays(network.state_dict())}
        return trainer.predict(trainer.is_real)[:, : len(inputs)].astype(float)

    def _contrasts(self, worded: list[int], held: np.ndarray) -> synthetic.Contrasts | None:
        settings = self.settings
        if not (self.feed.vector and (settings.nia or settings.asa)):
            return None
        levels = quality_levels(self.examples.corpus, self.unit)
        thresholds = settings.low, settings.high
        random = self._random(2) if settings.concatenations else None
        found = synthetic.contrasts(levels, self.prompt, ~held, worded, thresholds, random)
        if found is None:
            notice(
                "PANN skips CNAA where no rating reaches pann.high, or none is down to pann.low."
            )
        return found

    def _reader(self, wordings: list[str], layers: int | str) -> FrozenReader | LiveReader:
        """Of the essays, and then of the prompts' wordings that CNAA joins to them."""
        feed, texts = self.feed, [*self.examples.corpus.texts, *wordings]
        if layers:
            return trainable_reader(feed, texts, layers, self._random(3))
        vectors = feed.frozen_vectors()
        if feed.vector and wordings:
            block = self.features.block(feed.vector.name, as_essays(wordings))
            vectors = np.vstack([vectors, GAIN * feed.scaled(feed.vector.name, block)])
        return FrozenReader(torch.as_tensor(vectors), np.array([*map(len, texts)]))

    def _checkpoints(self) -> CacheEntry:
        """Keyed by all that training depends on. Smaller pieces may go on from a checkpoint."""
        features = self.features
        key = digest(
            VERSION,
            self.settings.model_dump(exclude={"batch_tokens"}),
            self.seed,
            corpus_key(self.examples.corpus, rated=True),
            np.nonzero(self.held_alone)[1].tolist(),
            [featurizer and featurizer.name for featurizer in (self.feed.vector, self.feed.match)],
            [features.rows_key(n, p) for n in features.selection.names for p in self.prompts],
        )
        return CacheEntry(features.workspace.cache, "pann-checkpoint", key)

    def _random(self, purpose: int) -> np.random.Generator:
        """A stream for each purpose, so that switching one part off leaves the others alike."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=[purpose]))


def quality_levels(corpus: Corpus, unit: np.ndarray) -> np.ndarray:
    """Unit ratings; a three-level scale's middle is neither high nor low at any threshold."""
    three = np.array([corpus.prompts[e.prompt].known_scale.point_count == 3 for e in corpus])
    return np.where(three & (unit > 0) & (unit < 1), np.nan, unit)


def held_out_essays(
    task: Task, prompt: np.ndarray, members: int, validation: str, random: np.random.Generator
) -> np.ndarray:
    """A mask of (members, essays) over `train + tune`, whose essays' prompts are `prompt`.

    Members take turns, so that together they predict every source prompt from outside it.
    """
    count = len(prompt)
    if task.has_rated_columns:
        # Those columns have seen the ratings of `train`, which can therefore test nothing.
        return np.tile(np.arange(count) >= len(task.train), (members, 1))
    whole = validation == "prompts" and prompt.max() > 0
    units = prompt if whole else np.arange(count)
    distinct = units.max() + 1
    parts = min(distinct, members if whole and members > 1 else max(members, PAPER_PARTS))
    if parts == 1:
        return np.zeros((members, count), dtype=bool)
    part = random.permutation(distinct)[units] % parts
    held = part == np.arange(min(members, parts))[:, None]
    # A prompt that holds most essays is never held out: the rest would be too few to learn from.
    affordable = held.mean(axis=1) <= (MOST_HELD_OUT if members > 1 else MOST_HELD_OUT_ALONE)
    if not whole or affordable.all():
        return held
    if affordable.any():
        return held[affordable]
    return held_out_essays(task, prompt, members, "essays", random)


def ensemble_scores(state: State, feed: Feed) -> np.ndarray:
    """In float64 on the CPU, so that no batch or device changes them."""
    examples, inputs = feed.examples, feed.inputs("cpu", torch.float64)
    network, vectors = restored(state, feed)
    with torch.no_grad():
        parts = np.array_split(inputs.essay, -(-len(inputs) // ESSAYS_AT_ONCE))
        unit = np.concatenate([network(vectors[rows], inputs, rows).mean(0) for rows in parts])
    if "placement" in state:
        quality = _quality(unit, feed.columns() @ state["linear"], state["share"])
        off_topic = mismatches(state["mismatch"], feed)
        for name, rows in examples.corpus.rows_by_prompt().items():
            prompt = examples.corpus.prompts[name]
            unit[rows] = place(state["placement"], prompt, quality[rows], off_topic[rows])
    # The last bits of a sum depend on the size of the batch.
    return examples.from_unit(unit.round(DECIMALS))


def restored(state: State, feed: Feed) -> tuple[Network, torch.Tensor]:
    """The fitted network, and the essays' vectors for its EQ-net."""
    network = Network(state["shape"])
    network.load_state_dict(tensors(state["network"]))
    vectors = tuned_vectors(feed, state) if "encoder" in state else feed.frozen_vectors()
    return network.double().eval(), torch.as_tensor(vectors).cpu().double()


def _quality(outputs: np.ndarray, linear: np.ndarray, share: float) -> np.ndarray:
    """From the network's outputs and the linear path's."""
    return (1 - share) * (outputs - 0.5) / OUTPUT_SPREAD + share * linear
