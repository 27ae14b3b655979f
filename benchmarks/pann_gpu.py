"""PANN on a GPU, with only torch, transformers and numpy, and no network.

    python benchmarks/pann_gpu.py FOLDER [--parts device epoch table3]

pann_gpu_folder.py prepares FOLDER on another machine. The parts are:

  device  The device's vectors, and a short training with every stage, against the CPU's.
  epoch   The time of an epoch with BERT-base, on ASAP's tokens and with random weights.
  table3  Table 3 of Jiang et al. (2023), with every layer of the folder's small encoder moving.
          It starts no test prompt that would end after --minutes. Finished ones are kept in --out,
          so the same command goes on from there.
"""

import argparse
import json
import sys
import time
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import torch
from transformers import BertConfig, BertModel

if "aesfeat" not in sys.modules:
    # These packages' own files import other libraries, of which training needs none.
    for package in ("aesfeat", "aesfeat.scorers.pann", "aesfeat.text.encoder"):
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = [str(Path(__file__).parents[1] / package.replace(".", "/"))]
    sys.modules["aesfeat.support.workspace"] = SimpleNamespace(lacks_room=lambda error: False)
    sys.modules["aesfeat.text.encoder.files"] = SimpleNamespace(LIKE_BERT=())

from pann_rows import PAPER, Seeds, print_row, switches

from aesfeat.scorers.pann import synthetic
from aesfeat.scorers.pann.network import Inputs, Matches, commonest, kernels
from aesfeat.scorers.pann.readers import NO_TEXT, FrozenReader, LiveReader, alone
from aesfeat.scorers.pann.trainer import within_tokens
from aesfeat.text.encoder.reading import read_in_batches, read_singly

KERNELS, VALIDATION_SHARE, THRESHOLDS = 8, 0.2, (0.3, 0.8)
AS_IN_THE_PAPER = {
    "epochs": 5,
    "cnaa_epochs": 1,
    "batch_size": 32,
    "batch_tokens": 16384,
    "learning_rate": 5e-5,
    "encoder_learning_rate": 5e-5,
    "decay": False,
    "dropout": 0.0,
    "placement": False,
    "norm_margin": 1.0,
    "cosine_margin": 0.5,
    "alpha": 0.8,
}
FOR_FEWER_STEPS = {
    "batch_size": 64,
    "batch_tokens": 65536,
    "learning_rate": 1e-3,
    "encoder_learning_rate": 1e-4,
    "decay": True,
}
EVERY_PART = "PA-net + EQ-net + NIA&ASA&CST"
ESSAYS_CHECKED = 4
"""Of each prompt."""
LEAST_COSINE = {torch.float32: 0.9999, torch.bfloat16: 0.99}
LARGEST_GAP = {torch.float32: 0.002, torch.bfloat16: 0.01}
"""Between scores, on a scale of 0 to 1."""


class Folder:
    """The prepared essays and encoder."""

    def __init__(self, path, device):
        stored = np.load(path / "essays.npz")
        texts = np.split(stored["ids"].astype(int), np.cumsum(stored["lengths"])[:-1])
        self.human, self.prompt, self.scales = stored["human"], stored["prompt"], stored["scales"]
        self.essays, self.wordings = texts[: len(self.human)], texts[len(self.human) :]
        self.special = stored["special"]
        minimum, span = self.scales[self.prompt].T
        self.unit = (self.human - minimum) / span
        self.config = json.loads((path / "config.json").read_text())
        weights = np.load(path / "weights.npz")
        self.weights = {name: torch.tensor(weights[name]).float() for name in weights}
        self.word_vectors = self.weights["embeddings.word_embeddings.weight"].numpy()
        self.directions = torch.nn.functional.normalize(torch.tensor(self.word_vectors)).to(device)

    def encoder(self, device, **changes):
        with torch.device(device):
            model = BertModel(BertConfig(**self.config | changes, attn_implementation="sdpa"))
        model.load_state_dict(self.weights)
        return model

    def windows(self, ids):
        room = min(self.config["max_position_embeddings"], 512) - 2
        parts = np.array_split(ids, max(1, -(-len(ids) // room)))
        return [np.insert(self.special, 1, part) for part in parts]

    def sample(self, prompts, count, random):
        """Up to `count` essays of each of the prompts, a prompt at a time."""
        rows = (random.permutation(np.flatnonzero(self.prompt == prompt)) for prompt in prompts)
        return np.concatenate([own[:count] for own in rows])

    def matched(self, wording, texts):
        """As the featurizer `panet` has it for the paper."""
        tokens, counts = np.unique(wording, return_counts=True)
        table = kernels(self.directions @ self.directions[tokens].T, KERNELS)
        sums = torch.stack([table[:, text].sum(1).T for text in texts]).cpu().numpy()
        return SimpleNamespace(tokens=tokens, counts=counts, frequencies=sums)


class Fit:
    """One row of the table, for source essays that come a prompt at a time."""

    def __init__(self, folder, row, sources, model, dtype, seed, **changes):
        self.folder, self.sources, self.device = folder, sources, model.device
        self.has_match, self.scaling = "PA-net" in row, None
        settings = AS_IN_THE_PAPER | switches(row) | {"width": model.config.hidden_size} | changes
        split, scrambles, joins, order = np.random.default_rng(seed).spawn(4)
        names, prompt = np.unique(folder.prompt[sources], return_inverse=True)
        wordings = [folder.wordings[name] for name in names]
        self.texts = [*(folder.essays[essay] for essay in sources), *wordings]
        held = (split.permutation(len(sources)) < VALIDATION_SHARE * len(sources))[None]
        target, copies, contrasts = folder.unit[sources][None], (), None
        if settings["nia"] or settings["asa"]:
            given = target[0], prompt, ~held, range(len(names)), THRESHOLDS
            contrasts = synthetic.contrasts(*given, joins)
        if settings["cst"]:
            words = len(folder.word_vectors)
            copies = synthetic.counterfactuals(wordings, prompt, words, scrambles)
            target = np.hstack([target, synthetic.pre_scores(target)])
        reader = FrozenReader(torch.zeros(len(folder.essays), 0, device=self.device), np.ones(0))
        if "EQ-net" in row:
            layers, rounds = [model.config.num_hidden_layers], dtype == torch.bfloat16
            reader = LiveReader(model, self._windows, layers, rounds).to(self.device)
            reader.start("all", order.permutation(len(sources)))
        given = self._inputs(sources, *copies), target, held, prompt, contrasts
        self.trainer = Seeds(reader, *given, SimpleNamespace(**settings), seed)

    @torch.no_grad()
    def scores(self, essays):
        """On the unit scale, for essays that come a prompt at a time."""
        trainer, rows, found = self.trainer, np.arange(len(essays)), np.zeros(len(essays))
        inputs, texts = self._inputs(essays), alone(len(self.texts) + rows)
        self.texts += [self.folder.essays[essay] for essay in essays]
        network, reader = trainer.network.eval(), trainer.reader.eval()
        for piece in within_tokens(rows, reader.sizes(texts), trainer.settings.batch_tokens):
            found[piece] = network(reader(texts[piece]), inputs, piece)[0].cpu()
        return found

    def _windows(self, *numbers):
        return self.folder.windows(np.concatenate([self.texts[n] for n in numbers if n != NO_TEXT]))

    def _inputs(self, essays, made_up=(), copy_row=None):
        """What `Feed` gives, scaled by the source essays, which must come first."""
        folder, rows = self.folder, np.arange(len(essays))
        tensor = partial(torch.as_tensor, device=self.device, dtype=torch.float32)
        nothing = tensor(np.zeros((len(rows), 0)))
        if not self.has_match:
            return Inputs(nothing, rows, nothing, rows, None)
        prompt = folder.prompt[essays]
        real = [
            (folder.wordings[name], [folder.essays[essay] for essay in essays[prompt == name]])
            for name in np.unique(prompt)
        ]
        parts = [folder.matched(*each) for each in (*real, *made_up)]
        texts = [text for _, own in (*real, *made_up) for text in own]
        pooled = np.vstack([poolings(part) for part in parts])
        if not self.scaling:
            cells = np.vstack([np.concatenate(part.frequencies) for part in parts[: len(real)]])
            common = commonest(texts[: len(rows)])
            self.scaling = standardiser(cells), standardiser(pooled[rows]), common
        scale_cells, scale_pooled, common = self.scaling
        for part in parts:
            part.frequencies = scale_cells(part.frequencies)
        vectors, spread = folder.word_vectors, folder.word_vectors[common].std()
        matches = Matches.of(parts, texts, common, lambda ids: vectors[ids] / spread, tensor)
        essay = match = rows
        if made_up:
            essay = np.append(rows, np.repeat(rows, copy_row.shape[1]))
            match = np.append(rows, len(rows) + copy_row)
        return Inputs(nothing, essay, tensor(scale_pooled(pooled[match])), match, matches)


def poolings(part):
    mean = np.average(part.frequencies, axis=1, weights=part.counts)
    return np.hstack([mean, part.frequencies.min(1), part.frequencies.max(1)])


def standardiser(sample):
    mean, spread = sample.mean(0), sample.std(0).clip(min=1e-6)
    return lambda values: ((values - mean) / spread).clip(-4, 4)


def check_device(folder, options):
    essays = folder.sample(range(len(folder.scales)), ESSAYS_CHECKED, np.random.default_rng(0))
    windows = [[w.tolist() for w in folder.windows(folder.essays[essay])] for essay in essays]

    def trained(device, dtype):
        # Dropout draws differently on each device.
        model = folder.encoder(device, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
        fit = Fit(folder, EVERY_PART, essays, model, dtype, 0, epochs=2, batch_size=8)
        fit.trainer.judge = lambda stage: None  # Near ties could keep different epochs.
        fit.trainer.run()
        return fit.scores(essays)

    vectors = torch.tensor(read_singly(folder.encoder("cpu").eval(), windows, None)[0][:, -1])
    scores, mean, agrees = trained("cpu", torch.float32), vectors.mean(0), True
    for dtype in LEAST_COSINE:
        model = folder.encoder(options.device).to(dtype).eval()
        found = torch.tensor(read_in_batches(model, windows, None)[0][:, -1])
        cosine = torch.cosine_similarity(found - mean, vectors - mean).min()
        gap = np.abs(trained(options.device, dtype) - scores).max()
        agrees &= bool(cosine >= LEAST_COSINE[dtype] and gap <= LARGEST_GAP[dtype])
        print(
            f"{dtype} against the CPU: least cosine of centred vectors {cosine:.5f}; trained "
            f"scores, whose spread is {scores.std():.4f}, differ by up to {gap:.4f}"
        )
    return None if agrees else "The device disagrees with the CPU."


def time_epoch(folder, options):
    """Of PA-net and EQ-net without the first prompt, with its validation."""
    config = BertConfig(**folder.config if options.miniature else {}, attn_implementation="sdpa")
    model = BertModel(config, add_pooling_layer=False).to(options.device)
    prompts, random = range(1, len(folder.scales)), np.random.default_rng(0)
    for count in (options.essays // 5 + 1, len(folder.essays)):  # Kernels load at their first use.
        sources = folder.sample(prompts, count, random)
        fit = Fit(folder, "PA-net + EQ-net", sources, model, options.dtype, 0, epochs=1)
        start = time.perf_counter()
        fit.trainer.run()  # Validation waits for the device.
        seconds = time.perf_counter() - start
    tokens = sum(len(folder.essays[essay]) for essay in sources)
    print(
        f"An epoch of {model.num_parameters():,} weights on {len(sources):,} essays ({tokens:,} "
        f"tokens): {seconds:.1f} s, against the paper's 130 s on a V100"
    )


def play(folder, options, seed, prompt):
    """Each row's rounded scores for the test prompt, and its log."""
    others = [name for name in range(len(folder.scales)) if name != prompt]
    sources = folder.sample(others, options.essays, np.random.default_rng([seed, prompt]))
    settings, found = FOR_FEWER_STEPS | {"epochs": options.epochs}, {}
    minimum, span = folder.scales[prompt]
    for row in PAPER:
        model = folder.encoder(options.device)
        fit = Fit(folder, row, sources, model, options.dtype, seed, **settings)
        fit.trainer.run()
        unit = fit.scores(np.flatnonzero(folder.prompt == prompt))
        found[row] = np.round(minimum + span * unit).tolist(), fit.trainer.log
    return found


def table_3(folder, options):
    played, slowest = {}, 0.0
    options.out.mkdir(parents=True, exist_ok=True)
    for seed, prompt in np.ndindex(options.seeds, len(folder.scales)):
        run = f"{options.folder.name}-{options.device}-{options.essays}x{options.epochs}"
        path = options.out / f"{run}-seed{seed}-prompt{prompt + 1}.json"
        start = time.monotonic()
        if not path.exists():
            if slowest and start + slowest > options.deadline:
                print("Time is up. Give the same command for the rest.")
                break
            path.write_text(json.dumps(play(folder, options, seed, prompt)))
            slowest = max(slowest, time.monotonic() - start)
        played.setdefault(prompt, []).append(json.loads(path.read_text()))
    seeds, earlier = min(map(len, played.values())), {}
    print(f"{len(played)} test prompts, {seeds} seeds, up to {options.essays} essays a source")
    if len(played) < len(folder.scales):
        print("The paper's figures are for all the prompts, so they cannot be compared yet.")
    for row in PAPER:
        each = [(p, *zip(*(own[row] for own in played[p][:seeds]), strict=True)) for p in played]
        given = [(folder.human[folder.prompt == p], np.array(s), logs) for p, s, logs in each]
        print_row(row, given, earlier)


def main():
    parts = {"device": check_device, "epoch": time_epoch, "table3": table_3}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--essays", type=int, default=500, help="of each source prompt")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=9)
    parser.add_argument("--out", type=Path, default=Path("aesfeat-table3"))
    parser.add_argument("--miniature", action="store_true", help="for tests, on a tiny folder")
    options = parser.parse_args()
    options.deadline = time.monotonic() + 60 * options.minutes
    if not (options.miniature or torch.cuda.is_available()):
        parser.error("PyTorch finds no GPU.")
    options.device, options.dtype = "cuda", torch.bfloat16
    if options.miniature:
        options.device, options.dtype = "cpu", torch.float32
    print("CPU" if options.miniature else torch.cuda.get_device_name(), "torch", torch.__version__)
    folder = Folder(options.folder, options.device)
    fault = None
    for name in options.parts:
        start = time.monotonic()
        fault = parts[name](folder, options) or fault
        print(f"{name}: {time.monotonic() - start:.0f} s", flush=True)
    sys.exit(fault)


if __name__ == "__main__":
    main()
