"""The encoder in ONNX Runtime, against transformers and against whole-number arithmetic."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from transformers import AutoConfig, AutoModel

from aesfeat import AesfeatError
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.eight_bit import rounded

TEXTS = ["the cat sat on the mat " * 25, "students should read more books in school", "a"]
SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def saved(architecture, folder, tiny_encoder, dtype=torch.float32, **more):
    neurons = {"hidden_dim" if architecture == "distilbert" else "intermediate_size": 48}
    sizes = {"vocab_size": 200, "max_position_embeddings": 64, "initializer_range": 0.15}
    config = AutoConfig.for_model(architecture, **SHAPE, **neurons, **sizes, **more)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = AutoModel.from_config(config)
        for name, weight in model.named_parameters():
            if "bias" in name or "norm" in name.lower():
                weight.data += 0.2 * torch.randn_like(weight)
    model.to(dtype).save_pretrained(folder)
    shutil.copy(Path(tiny_encoder, "tokenizer.json"), folder)
    return Encoder(str(folder), "cpu"), Encoder(str(folder), "cpu", "float32")


@pytest.mark.parametrize(
    ("architecture", "dtype"),
    [
        ("bert", torch.float32),
        ("bert", torch.bfloat16),
        ("roberta", torch.float16),
        ("distilbert", torch.float32),
    ],
)
def test_vectors_and_neurons_are_near_those_of_transformers(
    architecture, dtype, tiny_encoder, tmp_path
):
    default, exact = saved(architecture, tmp_path, tiny_encoder, dtype)
    for found, expected in zip(default.read_all(TEXTS, 2), exact.read_all(TEXTS, 2), strict=True):
        assert 0 < np.linalg.norm(found - expected) < 0.03 * np.linalg.norm(expected)


def test_an_encoder_with_other_layers_is_read_exactly_by_pytorch(tiny_encoder, tmp_path):
    default, exact = saved("bert", tmp_path, tiny_encoder, hidden_act="relu")
    assert (default.layer_means(TEXTS) == exact.layer_means(TEXTS)).all()


@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_sentences_that_are_read_together_do_not_see_each_other(precision, tiny_encoder):
    texts = ["the cat sat on the mat", "a dog", "students should read more books"] * 20
    exact = Encoder(tiny_encoder, "cpu", "float32")
    windows = [exact.windows(text)[0] for text in texts]
    sums = Encoder(tiny_encoder, "cpu", precision).sentence_sums(windows, (1, 2))
    means = sums / np.array(list(map(len, windows)))[:, None]
    assert means == pytest.approx(exact.layer_means(texts)[:, 1:].swapaxes(0, 1), abs=0.04)


def test_an_essay_reads_the_same_bit_for_bit_in_any_batch_with_any_threads(
    tiny_encoder, tmp_path, monkeypatch
):
    readings = []
    for threads, texts in (("1", TEXTS), ("3", TEXTS[:1])):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        copy = shutil.copytree(tiny_encoder, tmp_path / threads)
        readings.append([part[0].tolist() for part in Encoder(str(copy), "cpu").read_all(texts, 2)])
    assert readings[0] == readings[1]


def test_a_text_with_no_tokens_sets_off_no_neuron(tiny_encoder):
    means, neurons = Encoder(tiny_encoder, "cpu").read_all(["\u200b"], 2)
    assert np.isfinite(means).all()
    assert neurons.tolist() == [[[0.0] * 32] * 2]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(arrays(np.float32, (3, 8), elements=st.floats(-9, 9, width=32)))
def test_no_two_neighbouring_products_overflow_sixteen_bits(matrix):
    whole, steps = rounded(matrix)
    pairs = whole.astype(int).reshape(4, 2, 3)
    assert 255 * pairs.clip(min=0).sum(1).max() <= 32767
    assert 255 * pairs.clip(max=0).sum(1).min() >= -32768
    assert (np.abs(whole * steps - matrix.T) <= 0.501 * steps).all()


def test_weights_that_are_missing_are_named(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    config = folder / "config.json"
    config.write_text(config.read_text().replace('layers": 2', 'layers": 3'))
    with pytest.raises(AesfeatError, match=r"lack encoder\.layer\.2"):
        Encoder(str(folder), "cpu").layer_means(["the cat"])


def test_reading_imports_no_pytorch(tiny_encoder):
    code = f"""
import sys
from aesfeat.text.encoder import Encoder
Encoder({tiny_encoder!r}, "cpu").read_all(["the cat"], 2)
print(sorted({{"torch", "transformers", "onnxruntime"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['onnxruntime']\n"


def test_the_runtime_keeps_no_record_for_its_makers(tiny_encoder, tmp_path):
    code = (
        f"from aesfeat.text.encoder import *; Encoder({tiny_encoder!r}, 'cpu').read_all(['a'], 1)"
    )
    usual = {name: x for name, x in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", code], env=usual | {"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []
