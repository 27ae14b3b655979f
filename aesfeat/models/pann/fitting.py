"""One fit of PANN, from rated essays to a state."""

from dataclasses import asdict
from functools import cached_property

import numpy as np
import torch

from aesfeat.featurizers.builtin.bert import Bert
from aesfeat.featurizers.keys import corpus_key
from aesfeat.models.base import Fit, Task
from aesfeat.models.pann import PannSettings, fine_tuning
from aesfeat.models.pann.concatenations import Thresholds, contrasts, quality_levels
from aesfeat.models.pann.counterfactuals import counterfactual_pairs, pre_scores
from aesfeat.models.pann.layout import GAIN, Layout, Pairs, match_examples
from aesfeat.models.pann.linear import fit_linear
from aesfeat.models.pann.mismatch import fit_mismatch, mismatch, text_vectors
from aesfeat.models.pann.network import Network, shape_of
from aesfeat.models.pann.objectives import Margins, Scoring
from aesfeat.models.pann.placement import fit_placement, spreads
from aesfeat.models.pann.prediction import as_output, blend
from aesfeat.models.pann.readers import FrozenReader, LiveReader, Reader
from aesfeat.models.pann.splits import held_out_essays
from aesfeat.models.pann.tensors import Contrasts, Lessons
from aesfeat.models.pann.trainer import Plan, Trainer, arrays, stages
from aesfeat.support import VERSION
from aesfeat.support.console import notice, progress
from aesfeat.support.state import State, digest

FINE_TUNING_BATCH, LARGEST_BATCH, SMALLEST_BATCH = 32, 1024, 4
LEAST_STEPS_AN_EPOCH = 20


class Fitting:
    def __init__(self, settings: PannSettings, task: Task, batch_tokens: int) -> None:
        self.settings, self.seed, self.batch_tokens = settings, task.seed, batch_tokens
        self.examples = examples = task.train + task.tune if len(task.tune) else task.train
        self.features, self.unit = examples.features, examples.unit_ratings
        rows = examples.corpus.rows_by_prompt()
        self.prompts = [examples.corpus.prompts[name] for name in rows]
        self.prompt = np.zeros(len(examples), dtype=int)
        for number, own in enumerate(rows.values()):
            self.prompt[own] = number
        self.spread = spreads(self.prompts, self.prompt, self.unit)[self.prompt]
        # Members would share a live encoder, through which each would see the others' data.
        members = 1 if settings.trainable_layers else settings.members
        self.held = held_out_essays(
            task, self.prompt, members, settings.validation, self._random(0)
        )
        matched, match = match_examples(examples)
        self.layout = Layout.fit(examples, matched, self.seed % 2**32)
        blocks = self.layout.scaled(examples.blocks)
        self.real = Pairs(np.arange(len(examples)), blocks, matched, match)

    def run(self) -> Fit:
        if self.settings.placement:
            state, unit, chosen = self._rank_and_place()
        else:
            state, outputs, chosen = self._train(np.tile(self.unit, (len(self.held), 1)))
            unit = self._from_outside(outputs)
        rows = np.flatnonzero(self.held.any(0) | ~self.held.any())
        raw = self.examples.from_unit(unit)[rows]
        return Fit(state | {"layout": asdict(self.layout)}, self.examples.take(rows), raw, chosen)

    def _rank_and_place(self) -> tuple[State, np.ndarray, dict[str, object]]:
        columns = self.layout.linear_columns(self.real)
        standard = (self.unit - self.unit.mean()) / self.spread
        linear = fit_linear(columns, standard, self.prompt, self.held)
        target = as_output(standard + linear.offsets[:, self.prompt])
        state, outputs, chosen = self._train(target)
        share = self.settings.linear_share if columns.shape[1] else 0.0
        quality = self._from_outside(blend(outputs, linear.weights @ columns.T, share))
        penalty = self.settings.mismatch_penalty
        ramp = fit_mismatch(self.examples, self._random(4)) if penalty else None
        doubts = mismatch(ramp, self.examples)
        placement, unit = fit_placement(
            self.prompts, self.prompt, self.unit, quality, doubts, penalty
        )
        state |= {"linear": linear.weights.mean(0), "share": share, "placement": placement}
        return state | {"mismatch": ramp}, unit, chosen | {"penalty": linear.penalty}

    def _from_outside(self, values: np.ndarray) -> np.ndarray:
        """Each essay's mean over the members that held it out, or over all if none did."""
        return np.average(values, axis=0, weights=self.held | ~self.held.any(0))

    def _train(self, target: np.ndarray) -> tuple[State, np.ndarray, dict[str, object]]:
        """The network's state, each member's output for each essay, and what was chosen."""
        settings, device = self.settings, self.features.encoder.device
        pairs = [self.real]
        if settings.cst and self.layout.kernels:
            given = self.examples, self.layout, self.real, self.prompt
            pairs.append(counterfactual_pairs(*given, self._random(1)))
            target = np.hstack([target, pre_scores(target)])
        inputs = self.layout.inputs(self.examples, pairs, device, torch.float32)
        reader = self._reader(device)
        shape = shape_of(inputs, reader.width, len(self.held), settings.width)
        network = Network(shape, self.seed, settings.dropout).to(device)
        group = self.prompt if settings.placement else None
        scoring = Scoring(network, reader, inputs, Lessons(target, self.held, group))
        trainer = Trainer(scoring, self._contrasts, self._plan(self_trains=len(pairs) > 1))
        state: State = {"shape": asdict(shape)}
        if isinstance(reader, LiveReader):
            if device == "cpu":
                tokens = scoring.sizes.prod(1).mean() * trainer.texts_to_read
                fine_tuning.warn_of_cpu_time(reader, int(tokens))
            with progress("Fine-tuning", trainer.texts_to_read) as advance:
                trainer.run(fine_tuning.CachedCheckpoints(self.features, self._key()), advance)
            state["encoder"] = fine_tuning.learned_weights(reader)
        else:
            trainer.run()
        state["network"] = arrays(network.state_dict())
        outputs = scoring.predict_real(np.ones(len(self.unit), dtype=bool), self.batch_tokens)
        return state, outputs, {"epoch": trainer.best_epoch, "stages": trainer.plan.stages}

    def _plan(self, self_trains: bool) -> Plan:
        settings = self.settings
        size = np.clip(len(self.unit) // LEAST_STEPS_AN_EPOCH, SMALLEST_BATCH, LARGEST_BATCH)
        return Plan(
            stages(settings.cnaa_epochs if self._contrasts else 0, settings.epochs, self_trains),
            settings.batch_size or (FINE_TUNING_BATCH if settings.trainable_layers else int(size)),
            self.batch_tokens,
            settings.learning_rate,
            settings.encoder_learning_rate,
            settings.decay,
            Margins(
                settings.norm_margin if settings.nia else None,
                settings.cosine_margin if settings.asa else None,
            ),
            settings.alpha,
            self.seed,
        )

    @cached_property
    def _worded(self) -> list[int]:
        """The prompts that have text, which CNAA joins to essays."""
        return [number for number, prompt in enumerate(self.prompts) if prompt.text.strip()]

    @cached_property
    def _contrasts(self) -> Contrasts | None:
        settings = self.settings
        if not (settings.nia or settings.asa) or Bert.name not in self.features.selection.names:
            return None
        levels = quality_levels(self.examples.corpus, self.unit)
        thresholds = Thresholds(settings.low, settings.high)
        random = self._random(2) if settings.concatenations else None
        found = contrasts(levels, self.prompt, ~self.held, self._worded, thresholds, random)
        if found is None:
            notice(
                "PANN skips CNAA where no rating reaches pann.high, or none is down to pann.low."
            )
        return found

    def _reader(self, device: str) -> Reader:
        wordings = [self.prompts[number].text for number in self._worded if self._contrasts]
        texts = [*self.examples.corpus.texts, *wordings]
        if layers := self.settings.trainable_layers:
            return fine_tuning.trainable_reader(self.features, texts, layers, self._random(3))
        vectors = self.layout.vectors(self.real)
        if wordings:
            scaled = self.layout.scaled({Bert.name: text_vectors(self.features, wordings)})
            vectors = np.vstack([vectors, GAIN * scaled[Bert.name]])
        return FrozenReader(torch.as_tensor(vectors, device=device), np.array([*map(len, texts)]))

    def _key(self) -> str:
        """All that a checkpoint depends on. Smaller pieces may go on from it."""
        features = self.features
        return digest(
            VERSION,
            self.settings.model_dump(exclude={"batch_tokens"}),
            self.seed,
            corpus_key(self.examples.corpus, rated=True),
            np.nonzero(self.held)[1].tolist(),
            [features.rows_key(n, p) for n in features.selection.names for p in self.prompts],
        )

    def _random(self, purpose: int) -> np.random.Generator:
        """A stream for each purpose, so that switching one part off leaves the others alike."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=[purpose]))
