"""A BERT-like encoder as an ONNX Runtime graph whose products are in whole numbers.

The graph is built from the encoder's own files, without PyTorch. Processors differ only in the
last digits of its floats. Saved models depend on every step here and on probe.txt, so a change
needs a new precision's name.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count
from onnx import helper, numpy_helper

from aesfeat.text.encoder.files import weights_in

Weights = Callable[[str], np.ndarray]
"""From a parameter's name in BERT, its float32 values."""

# Without VNNI, a processor adds neighbouring products of bytes in 16 bits. They cannot overflow
# while no weight, and no sum of two neighbours, is larger than this before it is rounded.
LARGEST_PAIR = 127
LOWEST_PEAK = np.float32(0.5)
"""Added to a token's strongest neuron, so that a silent token is not blown up."""
RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention")
SENTENCE_INPUTS = {"spread": np.int64, "real": np.int32, "gathered": np.int64}


class EightBitEncoder:
    """Reads one window, or one run of sentences that do not see each other."""

    def __init__(
        self,
        folder: Path,
        words: np.ndarray,
        config: Mapping[str, Any],
        depth: int,
        probe: list[int],
        *,
        by_sentence: bool,
    ) -> None:
        """`probe` is a window of ordinary text, which shows what each layer usually receives."""
        weights = cache(weights_in(folder))
        self.words, self.places = words, weights("embeddings.position_embeddings.weight")
        if config["model_type"].endswith("roberta"):  # It counts places from its padding token.
            self.places = self.places[config.get("pad_token_id", 1) + 1 :]
        if config["model_type"] != "distilbert":
            self.places = self.places + weights("embeddings.token_type_embeddings.weight")[0]
        exact = _Graph(weights, config, depth)
        # It runs once, so its weights are given as inputs, which are not copied.
        exact.inputs |= {name: values.dtype for name, values in exact.constants.items()}
        given = self._given([probe]) | exact.constants
        seen = exact.session(list(exact.received.values())).run(None, given)
        usual = dict(zip(exact.received, seen, strict=True))
        rounded = _Graph(weights, config, depth, usual, by_sentence)
        self.session = rounded.session([*rounded.layers, rounded.neurons])

    def read(
        self, texts: Sequence[Sequence[list[int]]], margins: tuple[int, int] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `reading.read_singly`."""
        means, pools = [], []
        for windows in texts:
            sums, fired = [], []
            for ids in windows:
                *layers, neurons = self.session.run(None, self._given([ids]))
                sums.append([layer.sum(0) for layer in layers])
                own = neurons[margins[0] : len(ids) - margins[1]] if margins else neurons[:, :0]
                if len(own):  # A tokenizer may empty a text, such as one zero-width space.
                    fired.append((len(own), own.sum(0), own.max(0)))
            means.append(np.sum(sums, axis=0) / np.float32(sum(map(len, windows))))
            counts, totals, peaks = zip(*fired or [(1, own.sum(0), own.sum(0))], strict=True)
            pools.append([sum(totals) / np.float32(sum(counts)), np.max(peaks, axis=0)])
        return np.array(means), np.array(pools)

    def top_layer(self, window: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """As `reading.top_layer`."""
        *_, states, neurons = self.session.run(None, self._given([window]))
        return states, neurons

    def sentence_sums(self, sentences: Sequence[list[int]], layers: Sequence[int]) -> np.ndarray:
        """As `reading.sentence_sums`."""
        lengths = np.array(list(map(len, sentences)))
        real = np.arange(lengths.max()) < lengths[:, None]
        spread = (real.cumsum() - 1).reshape(real.shape)
        layout = {"spread": spread, "real": real, "gathered": np.flatnonzero(real)}
        given = {name: layout[name].astype(kind) for name, kind in SENTENCE_INPUTS.items()}
        *states, _ = self.session.run(None, self._given(sentences) | given)
        return np.stack([np.add.reduceat(states[layer], spread[:, 0]) for layer in layers])

    def _given(self, texts: Sequence[list[int]]) -> dict[str, np.ndarray]:
        return {"tokens": np.vstack([self.words[ids] + self.places[: len(ids)] for ids in texts])}


class _Graph:
    """In float32; or in int8, given the `usual` input of each linear layer."""

    def __init__(
        self,
        weights: Weights,
        config: Mapping[str, Any],
        depth: int,
        usual: Mapping[str, np.ndarray] | None = None,
        by_sentence: bool = False,
    ) -> None:
        self.weights, self.config, self.usual = weights, config, usual
        self.inputs: dict[str, Any] = {"tokens": np.float32}
        self.inputs |= SENTENCE_INPUTS if by_sentence else {}
        self.nodes: list[Any] = []
        self.constants: dict[str, np.ndarray] = {}
        self.received: dict[str, str] = {}
        self.layers = [self._normed("embeddings", "tokens")]
        for layer in (f"encoder.layer.{number}" for number in range(depth)):
            state = self._attended(f"{layer}.attention", self.layers[-1], by_sentence)
            self.neurons = self._add("Gelu", self._linear(f"{layer}.intermediate.dense", state))
            change = self._linear(f"{layer}.output.dense", self.neurons, of_neurons=True)
            self.layers.append(self._normed(f"{layer}.output", self._add("Add", state, change)))

    def session(self, outputs: Sequence[str]) -> Any:
        def declared(name: str, kind: Any = np.float32) -> Any:
            element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
            return helper.make_tensor_value_info(name, element, None)

        ends = [declared(*given) for given in self.inputs.items()], list(map(declared, outputs))
        operators = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        fixed = (name for name in self.constants if name not in self.inputs)
        stored = [numpy_helper.from_array(self.constants[name], name) for name in fixed]
        graph = helper.make_graph(self.nodes, "encoder", *ends, stored)
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        runtime = _runtime()
        options = runtime.SessionOptions()
        # Its fused normalisation is several times slower than the plain one.
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # Left to itself, it takes every core of the host, also those that are another job's.
        share = os.environ.get("OMP_NUM_THREADS", "")
        threads = int(share) if share.isdigit() else cpu_count(only_physical_cores=True)
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return runtime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def _attended(self, name: str, state: str, by_sentence: bool) -> str:
        parts = [f"{name}.self.{part}" for part in ("query", "key", "value")]
        asked, first = self._linear(parts[0], state, beside=parts[1:]), np.array([0])
        if by_sentence:
            asked = self._add("Gather", asked, "spread")
        else:
            asked = self._add("Unsqueeze", asked, first)
        self.nodes.append(helper.make_node("Split", [asked], parts, axis=-1, num_outputs=3))
        heads = self.config.get("num_attention_heads") or self.config["n_heads"]
        mask = ("", "real") if by_sentence else ()
        heard = self._add("MultiHeadAttention", *parts, *mask, num_heads=heads)
        heard = self._add("Flatten", heard, axis=2)
        if by_sentence:
            heard = self._add("Gather", heard, "gathered")
        change = self._linear(f"{name}.output.dense", heard)
        return self._normed(f"{name}.output", self._add("Add", state, change))

    def _linear(
        self, name: str, state: str, *, beside: Sequence[str] = (), of_neurons: bool = False
    ) -> str:
        """The layers `beside` it share its input, and their outputs follow its own."""
        matrix, bias = (
            np.concatenate([self.weights(f"{layer}.{kind}") for layer in (name, *beside)])
            for kind in ("weight", "bias")
        )
        if self.usual is None:
            self.received[name] = state
            return self._add("Gemm", state, matrix, bias, transB=1)
        mean = self.usual[name].mean(0)
        if of_neurons:
            # A few tokens set some neurons off ten times as strongly, so each token is scaled.
            peak = self._add("Add", self._add("ReduceMax", state, np.array([-1])), LOWEST_PEAK)
            whole, steps = rounded(matrix)
            state = self._add("Mul", state, self._add("Reciprocal", peak))
            product = self._add("DynamicQuantizeMatMul", state, whole, steps)
            # What rounding the weights takes from an average token would shift every essay alike.
            bias = bias + matrix @ mean - np.einsum("i,ij->j", mean, whole) * steps
            return self._add("Add", self._add("Mul", product, peak), bias)
        # Large inputs hand half of their size to the weights, as in SmoothQuant (Xiao et al.
        # 2023), or they would round all the others to 0.
        sizes = np.abs(self.usual[name] - mean).max(0)
        shrink = np.sqrt(np.maximum(sizes / (np.median(sizes) + 1e-12), 1))
        state = self._add("Mul", self._add("Sub", state, mean), 1 / shrink)
        whole, steps = rounded(matrix * shrink)
        return self._add("DynamicQuantizeMatMul", state, whole, steps, "", bias + matrix @ mean)

    def _normed(self, name: str, state: str) -> str:
        gain, bias = (self.weights(f"{name}.LayerNorm.{kind}") for kind in ("weight", "bias"))
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        return self._add("LayerNormalization", state, gain, bias, epsilon=epsilon)

    def _add(self, operator: str, *inputs: str | np.ndarray | np.generic, **settings: Any) -> str:
        """Gives the name of the new node's output."""
        output, names = str(len(self.nodes)), []
        for place, given in enumerate(inputs):
            names.append(given if isinstance(given, str) else f"{output}.{place}")
            if not isinstance(given, str):
                self.constants[names[-1]] = np.asarray(given)
        domain = "com.microsoft" if operator in RUNTIME_OPERATORS else None
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **settings))
        return output


def _runtime() -> Any:
    """Unless it is told not to, ONNX Runtime reports its use to Microsoft."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = import_module("onnxruntime")
    runtime.disable_telemetry_events()  # Older builds for Windows read no variable.
    return runtime


def rounded(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights (outputs, inputs) as bytes (inputs, outputs), and each output's step."""
    pairs = matrix[:, :-1:2] + matrix[:, 1::2]
    steps = np.maximum(np.abs(matrix).max(1), np.abs(pairs).max(1)).clip(1e-12) / LARGEST_PAIR
    return np.rint(matrix / steps[:, None]).astype(np.int8).T, steps
