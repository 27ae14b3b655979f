"""The default encoder's layers on one core, beside the usual ways to run them.

    pip install openvino
    AESFEAT_DATA=DIR OMP_NUM_THREADS=1 python benchmarks/encoder_speed.py [--only int8]

The plain loop pads batches of 32 and cuts essays at 512 tokens. The others read them whole, one
unpadded window at a time, and only aesfeat also pools neurons. The contenders take turns, and each
figure is the least processor time of some passes. The error is that of the top layer's mean vector,
as a share of its distance from the mean essay's, against float32.
"""

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch

from aesfeat import read_corpus
from aesfeat.featurizers.encoder_vector import STOP_LAYER
from aesfeat.support.workspace import ONNX_INT8, native_precisions
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import encoder_folder

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
ENCODER = Encoder(requested_device="cpu")


def plain_loop():
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(encoder_folder(ENCODER.name))
    model = ENCODER.new_model(STOP_LAYER)

    @torch.no_grad()
    def read(texts):
        means, options = [], {"padding": True, "truncation": True, "return_tensors": "pt"}
        for start in range(0, len(texts), 32):
            batch = tokenizer(texts[start : start + 32], max_length=512, **options)
            mask = batch["attention_mask"][..., None]
            means.append((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1))
        return torch.cat(means).numpy()

    return read


def ours(precision):
    encoder = Encoder(requested_device="cpu", requested_precision=precision)
    return lambda texts: encoder.read_all(texts, STOP_LAYER)[0][:, -1]


def by_window(run):
    def mean(text):
        return np.vstack([run(np.array([ids]))[0] for ids in ENCODER.windows(text)]).mean(0)

    return lambda texts: np.array([mean(text) for text in texts])


def exported(folder):
    class Top(torch.nn.Module):
        def forward(self, ids):
            return self.model(input_ids=ids).last_hidden_state

    if not (path := folder / "model.onnx").exists():
        top, axes = Top(), {"ids": {1: "tokens"}}
        top.model = ENCODER.new_model(STOP_LAYER)
        top.model.set_attn_implementation("eager")
        ids = torch.tensor(ENCODER.windows("An essay to trace."))
        torch.onnx.export(
            top.eval(), ids, path, input_names=["ids"], dynamic_axes=axes, dynamo=False
        )
    return path


def onnx_runtime(folder, precision):
    from onnxruntime import InferenceSession, SessionOptions
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    path = folder / "fused.onnx"
    optimize_model(str(exported(folder)), "bert", opt_level=0).save_model_to_file(str(path))
    if precision == "int8":
        options = {"per_channel": True, "extra_options": {"DefaultTensorType": 1}}
        quantize_dynamic(path, path := folder / "int8.onnx", ["MatMul", "Attention"], **options)
    one_core = SessionOptions()
    one_core.intra_op_num_threads = 1
    session = InferenceSession(path, one_core)
    return by_window(lambda ids: session.run(None, {"ids": ids})[0])


def open_vino(folder, precision):
    from openvino import Core

    hint = {"INFERENCE_PRECISION_HINT": {"float32": "f32", "bfloat16": "bf16"}[precision]}
    model = Core().compile_model(exported(folder), "CPU", hint | {"INFERENCE_NUM_THREADS": 1})
    return by_window(lambda ids: model(ids)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--every", type=int, default=100, help="take every Nth ASAP essay")
    parser.add_argument("--passes", type=int, default=2)
    parser.add_argument("--only", default="", help="contenders whose names hold this")
    options = parser.parse_args()
    asap = read_corpus(Path(os.environ["AESFEAT_DATA"], "asap", "training_set_rel3.tsv"))
    texts, native = list(asap.texts[:: options.every]), native_precisions("cpu")
    whole = np.array([len(ENCODER.windows(text)) == 1 for text in texts])
    with tempfile.TemporaryDirectory() as folder:
        contenders = {("plain loop", "float32"): plain_loop}
        contenders |= {("aesfeat", p): partial(ours, p) for p in (ONNX_INT8, *native)}
        peers = ("ONNX Runtime", onnx_runtime, "int8"), ("OpenVINO", open_vino, "bfloat16")
        for name, make, quicker in peers:
            for precision in sorted({"float32", quicker} & set(native)):
                contenders[name, precision] = partial(make, Path(folder), precision)
        chosen = (key for key in contenders if options.only in " ".join(key))
        readers = {key: contenders[key]() for key in chosen}
    exact, seconds, errors = ours("float32")(texts)[whole], dict.fromkeys(readers, np.inf), {}
    for key, read in [*readers.items()] * options.passes:
        read(texts[:2])
        start = time.process_time()
        vectors = read(texts)[whole]
        seconds[key] = min(seconds[key], time.process_time() - start)
        errors[key] = np.linalg.norm(vectors - exact) / np.linalg.norm(exact - exact.mean(0))
    for key, taken in seconds.items():
        print(f"{', '.join(key)}: {len(texts) / taken:.1f} essays/s, error {errors[key]:.1%}")


if __name__ == "__main__":
    main()
