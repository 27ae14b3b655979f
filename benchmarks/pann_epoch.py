"""Time an epoch of PANN's fine-tuning beside a plain float32 padded loop.

    python benchmarks/pann_epoch.py           # BERT-base on 9,000 essays: needs a GPU
    python benchmarks/pann_epoch.py --tiny    # checks the script anywhere

It needs only torch, transformers and numpy. Weights and tokens are random, and lengths are like
ASAP's, so it shows the cost and nothing of accuracy. The plain loop cuts essays at 512 tokens;
PANN reads them whole.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import torch
from transformers import BertConfig, BertModel

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))
# Bare packages, since their own __init__ files need the other libraries.
for package in ("aesfeat", "aesfeat.scorers.pann", "aesfeat.text.encoder"):
    sys.modules[package] = ModuleType(package)
    sys.modules[package].__path__ = [str(ROOT.joinpath(*package.split(".")))]

from aesfeat.scorers.pann import network  # noqa: E402
from aesfeat.scorers.pann.trainer import Trainer  # noqa: E402
from aesfeat.support.workspace import resolve_device, resolve_precision

WINDOW, LEARNING_RATE = 512, 5e-5
MEDIAN_TOKENS, LOG_SPREAD, MOST_TOKENS = 215, 0.8, 1400
PROMPTS, PROMPT_TOKENS, KERNELS = 7, 90, 8
TINY = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
Epoch = Callable[[], None]


def plain_epoch(model: BertModel, essays: list[np.ndarray], options: argparse.Namespace) -> Epoch:
    device = model.device
    head = torch.nn.Linear(model.config.hidden_size, 1).to(device)
    optimizer = torch.optim.Adam([*model.parameters(), *head.parameters()], LEARNING_RATE)
    model.train()

    def epoch() -> None:
        for start in range(0, len(essays), options.batch_size):
            rows = [torch.tensor(ids[:WINDOW]) for ids in essays[start:][: options.batch_size]]
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(device)
            vectors = model(input_ids=ids, attention_mask=ids > 0).last_hidden_state[:, 0]
            (head(vectors).sigmoid() - 0.5).square().mean().backward()
            optimizer.step()
            optimizer.zero_grad()

    return epoch


def pann_epoch(model: BertModel, essays: list[np.ndarray], options: argparse.Namespace) -> Epoch:
    device, width, count = model.device, model.config.hidden_size, len(essays)
    rows, normal = np.arange(count), partial(torch.randn, device=device)
    matches = network.Matches(
        frequencies=normal(count, PROMPT_TOKENS, KERNELS),
        prompt=rows % PROMPTS,
        tokens=np.arange(PROMPTS * PROMPT_TOKENS).reshape(PROMPTS, -1),
        log_counts=torch.zeros(PROMPTS, PROMPT_TOKENS, device=device),
        word_vectors=normal(PROMPTS * PROMPT_TOKENS, width),
    )
    inputs = network.Inputs(normal(count, 0), rows, normal(count, 3 * KERNELS), rows, matches)
    target, held_out = np.full((1, count), 0.5), np.zeros((1, count), dtype=bool)

    def windows(first: int, second: int) -> list[np.ndarray]:
        return np.array_split(essays[first], -(-len(essays[first]) // WINDOW))

    network.unfreeze(model, "all")
    bfloat16 = device.type == "cuda" and resolve_precision("auto", str(device)) == "bfloat16"
    layers = [model.config.num_hidden_layers]
    reader = network.LiveReader(model, windows, layers, bfloat16).to(device)
    head = network.Network(network.shape_of(inputs, reader.width, 1, width)).to(device)
    rates = {"learning_rate": LEARNING_RATE, "encoder_learning_rate": LEARNING_RATE}
    settings = SimpleNamespace(**vars(options), **rates, epochs=1, decay=False)
    return lambda: Trainer(head, reader, inputs, target, held_out, settings).run()


def seconds(epoch: Epoch, device: torch.device) -> float:
    wait = torch.cuda.synchronize if device.type == "cuda" else lambda: None
    wait()
    start = time.perf_counter()
    epoch()
    wait()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="a two-layer encoder and 64 essays")
    parser.add_argument("--essays", type=int)
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--batch-tokens", type=int, default=16384)
    options = parser.parse_args()
    device = torch.device(resolve_device("auto"))
    if device.type == "cpu" and not (options.tiny or options.essays):
        parser.error("with no GPU this takes hours: give --tiny or --essays N")
    config = BertConfig(**TINY, intermediate_size=64) if options.tiny else BertConfig()
    random, count = np.random.default_rng(0), options.essays or (64 if options.tiny else 9000)
    lengths = random.lognormal(np.log(MEDIAN_TOKENS), LOG_SPREAD, count).clip(3, MOST_TOKENS)
    essays = [random.integers(1, config.vocab_size, int(length)) for length in lengths]
    name = torch.cuda.get_device_name() if device.type == "cuda" else "CPU"
    print(f"{name}: {count:,} essays, {lengths.sum():,.0f} tokens, batches of {options.batch_size}")
    times = []
    for label, make in (("plain float32", plain_epoch), ("PANN", pann_epoch)):
        model = BertModel(config, add_pooling_layer=False).to(device)
        make(model, essays[: count // 10 + 1], options)()  # Kernels load at first use.
        times.append(seconds(make(model, essays, options), device))
        print(f"{label}: {times[-1]:.2f} s, {count / times[-1]:,.0f} essays/s")
    print(f"PANN is {times[0] / times[1]:.1f} times as fast")


if __name__ == "__main__":
    main()
