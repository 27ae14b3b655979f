"""The transformer encoder: it reads a whole essay in windows and never truncates."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib import resources
from pathlib import Path
from typing import Any, Self

import numpy as np

from aesfeat.support.messages import AesfeatError, option
from aesfeat.support.workers import ONE_THREAD_AT_A_TIME
from aesfeat.support.workspace import (
    ONNX_INT8,
    float_type,
    lacks_room,
    native_precisions,
    resolve_device,
    resolve_precision,
)
from aesfeat.text.encoder.files import (
    DEFAULT_ENCODER,
    LIKE_BERT,
    encoder_folder,
    fingerprint_of,
    weights_in,
)

LONGEST_WINDOW = 512
SENTENCE_TOKENS_AT_ONCE = {"cpu": 256, "gpu": 8192}
ENCODERS_KEPT = 8
"""Enough that several models in one process do not push each other's out."""
# No essay of ASAP, PERSUADE or ELLIPSE has a longer stretch without a word.
MOST_SYMBOLS = 700
MOST_WORDLESS = 10_000
_WORDLESS = re.compile(r"(?:[\W\d_]|(\w)(?=\1|[\W\d_]))++")
_SYMBOLS = re.compile(rf"(?:\s*+\S){{0,{MOST_SYMBOLS}}}\s*")


class Loaded:
    """What one process has read of an encoder folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._frozen: dict[tuple[str, str, int], Any] = {}
        self._eight_bit: dict[tuple[int, bool], Any] = {}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise AesfeatError(
                f"A library that the encoder needs cannot be loaded: {error}. Install it again."
            ) from error
        except Exception as error:  # Each file has a parser with error types of its own.
            raise AesfeatError(
                f"The encoder in {self.folder} cannot be used: {error}. Download or save it again.",
                f"Or give a BERT-like one with {option('encoder')}.",
            ) from error

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(self.folder)

    @cached_property
    def config(self) -> dict[str, Any]:
        return json.loads((self.folder / "config.json").read_bytes())

    def setting(self, *names: str) -> int:
        """Architectures have different names for one setting."""
        with self._reading():
            name = next((name for name in names if name in self.config), names[0])
            return int(self.config[name])

    @cached_property
    def window(self) -> int:
        # RoBERTa and its relatives keep two positions for padding.
        positions = self.setting("max_position_embeddings")
        return LONGEST_WINDOW if positions >= LONGEST_WINDOW else positions - 2

    @cached_property
    def tokenizer(self) -> Any:
        with self._reading():
            if (self.folder / "tokenizer.json").exists():
                from tokenizers import Tokenizer

                tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
            else:
                from transformers import AutoTokenizer

                wrapped = AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
                tokenizer = wrapped.backend_tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # An essay that says "[SEP]" holds plain text.
        return tokenizer

    @cached_property
    def special_tokens(self) -> tuple[list[int], list[int]]:
        probe = self.tokenizer.encode("a")
        plain = np.flatnonzero(np.array(probe.special_tokens_mask) == 0)
        return probe.ids[: plain[0]], probe.ids[plain[-1] + 1 :]

    @cached_property
    def word_vectors(self) -> np.ndarray:
        with self._reading(), suppress(KeyError):
            return weights_in(self.folder)("word_embeddings.weight")
        return self.new_model("float32").get_input_embeddings().weight.detach().numpy()

    @cached_property
    def is_like_bert(self) -> bool:
        """Whether its layers are those that the ONNX graph has."""
        with self._reading():
            told = self.config.get
        activation = told("hidden_act") or told("activation", "gelu")
        is_plain = (
            told("position_embedding_type", "absolute") == "absolute" and activation == "gelu"
        )
        return is_plain and told("model_type") in LIKE_BERT and not told("is_decoder")

    def eight_bit(self, depth: int, *, by_sentence: bool = False) -> Any:
        if (depth, by_sentence) not in self._eight_bit:
            from aesfeat.text.encoder.eight_bit import EightBitEncoder

            text = resources.files(__package__).joinpath("probe.txt").read_text(encoding="utf-8")
            given = self.word_vectors, self.config, depth, self.windows(text)[0]
            with self._reading():
                built = EightBitEncoder(self.folder, *given, by_sentence=by_sentence)
            self._eight_bit[depth, by_sentence] = built
        return self._eight_bit[depth, by_sentence]

    def token_ids(self, text: str) -> list[int]:
        return self.tokenizer.encode(without_long_runs(text), add_special_tokens=False).ids

    def token_places(self, text: str) -> np.ndarray:
        """Where each of `token_ids` starts in the text."""
        is_kept = np.ones(len(text) + 1, bool)
        for run in _WORDLESS.finditer(text):
            is_kept[run.start() + len(_start_of(run)) : run.end()] = False
        tokens = self.tokenizer.encode(without_long_runs(text), add_special_tokens=False)
        return np.flatnonzero(is_kept)[[start for start, _ in tokens.offsets]]

    def windows(self, text: str) -> list[list[int]]:
        opening, closing = self.special_tokens
        ids = np.array(self.token_ids(text), dtype=int)
        room = self.window - len(opening) - len(closing)
        parts = np.array_split(ids, max(1, math.ceil(len(ids) / room)))
        return [[*opening, *part.tolist(), *closing] for part in parts]

    def frozen_model(self, device: str, precision: str, depth: int) -> Any:
        if (device, precision, depth) not in self._frozen:
            import torch

            from aesfeat.text.encoder.cpu_kernels import speed_up

            # Making layers draws random weights, perhaps in the middle of a seeded training step.
            with torch.random.fork_rng([]):
                model = self.new_model(float_type(precision), depth).to(device).eval()
                if device == "cpu" and precision not in ("float32", ONNX_INT8):
                    speed_up(model, eight_bit=precision.startswith("int8"))
            self._frozen[device, precision, depth] = model
        return self._frozen[device, precision, depth]

    def new_model(self, precision: str, depth: int | None = None) -> Any:
        import torch
        from transformers import MODEL_MAPPING, AutoConfig, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        with self._reading():
            config = AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            config.num_hidden_layers = depth or config.num_hidden_layers
            if hasattr(config, "reference_compile"):
                config.reference_compile = False  # Else ModernBERT needs a compiler on a GPU.
            architecture = MODEL_MAPPING[type(config)]
            model, report = architecture.from_pretrained(
                self.folder,
                config=config,
                dtype=getattr(torch, precision),
                attn_implementation="sdpa" if architecture._supports_sdpa else "eager",
                use_safetensors=True,
                use_kernels=False,  # Else a model on a GPU fetches code from the Hub to train.
                output_loading_info=True,
            )
            if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
                raise ValueError(f"its weights lack {missing[0]}")
        return model


@lru_cache(ENCODERS_KEPT)
def load(folder: Path) -> Loaded:
    return Loaded(folder)


@dataclass(frozen=True)
class Encoder:
    """A handle that is cheap to make and to send to workers. Weights load at first use."""

    name: str = DEFAULT_ENCODER
    requested_device: str = "auto"
    requested_precision: str = "auto"

    @property
    def device(self) -> str:
        return resolve_device(self.requested_device)

    @property
    def precision(self) -> str:
        """That of all reading but `read_all`, the only one for which PyTorch works in int8."""
        return ONNX_INT8 if self.arithmetic == ONNX_INT8 else float_type(self.arithmetic)

    @property
    def arithmetic(self) -> str:
        """The precision of `read_all`."""
        return resolve_precision(self.requested_precision, self.device)

    @property
    def _loaded(self) -> Loaded:
        return load(encoder_folder(self.name))

    @property
    def fingerprint(self) -> str:
        return self._loaded.fingerprint

    @property
    def depth(self) -> int:
        """The number of transformer layers. Layer 0 is the embeddings."""
        return self._loaded.setting("num_hidden_layers", "n_layers")

    @property
    def width(self) -> int:
        return self._loaded.setting("hidden_size", "dim")

    @property
    def neurons(self) -> int:
        """The number in each layer's feed-forward part."""
        return self._loaded.setting("intermediate_size", "hidden_dim")

    @property
    def tokenizer(self) -> Any:
        """A `tokenizers.Tokenizer` that neither pads nor truncates."""
        return self._loaded.tokenizer

    @property
    def word_vectors(self) -> np.ndarray:
        """The input embeddings, one float32 row for each token ID."""
        return self._loaded.word_vectors

    def in_pytorch(self) -> Self:
        """With `auto` as it is for a model whose files do not name a precision."""
        if self.requested_precision != "auto":
            return self
        return replace(self, requested_precision=native_precisions(self.device)[0])

    def check(self) -> None:
        """Find or download the files and ask for the device now, before any long work."""
        encoder_folder(self.name)
        resolve_precision(self.requested_precision, self.device)

    def token_ids(self, text: str) -> list[int]:
        return self._loaded.token_ids(text)

    def windows(self, text: str) -> list[list[int]]:
        """The text in the fewest windows of equal length, each with its special tokens."""
        return self._loaded.windows(text)

    def new_model(self, depth: int | None = None) -> Any:
        """A float32 `transformers` model of the caller's own, cut off above layer `depth`."""
        return self._loaded.new_model("float32", depth)

    def layer_means(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's mean token vector at every layer: (texts, depth + 1, width)."""
        return self._read(texts, self.depth, self.precision, None)[0]

    def read_all(self, texts: Sequence[str], depth: int) -> tuple[np.ndarray, np.ndarray]:
        """Run the encoder up to layer `depth`, and no further.

        Gives each text's mean token vectors (depth + 1, width), and the mean and maximum of each
        of that layer's neurons over the text's own tokens (2, neurons).
        """
        opening, closing = map(len, self._loaded.special_tokens)
        return self._read(texts, depth, self.arithmetic, (opening, closing))

    def _read(
        self, texts: Sequence[str], depth: int, precision: str, margins: tuple[int, int] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        windows = list(map(self.windows, texts))
        if self._runs_in_onnx:
            with ONE_THREAD_AT_A_TIME:
                return self._loaded.eight_bit(depth).read(windows, margins)
        from aesfeat.text.encoder.reading import read_in_batches, read_singly

        read = read_singly if self.device == "cpu" else read_in_batches
        with self.running(depth, precision) as model:
            return read(model, windows, margins)

    def token_states(self, text: str, depth: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each token starts, its vector at layer `depth`, and `read_all`'s neurons."""
        places = self._loaded.token_places(text)
        opening, closing = map(len, self._loaded.special_tokens)
        windows = self.windows(text)
        if self._runs_in_onnx:
            with ONE_THREAD_AT_A_TIME:
                read = list(map(self._loaded.eight_bit(depth).top_layer, windows))
        else:
            from aesfeat.text.encoder.reading import top_layer

            with self.running(depth, self.arithmetic) as model:
                read = [top_layer(model, window) for window in windows]
        states, fired = (
            np.vstack([part[opening : len(part) - closing] for part in parts])
            for parts in zip(*read, strict=True)
        )
        fired = fired if len(fired) else np.zeros((1, self.neurons), np.float32)
        return places, states, np.stack([fired.mean(0), fired.max(0)])

    def sentence_sums(self, sentences: Sequence[list[int]], layers: Sequence[int]) -> np.ndarray:
        """Each short window's sum of token vectors: (layers, sentences, width). For BERT only."""
        room = SENTENCE_TOKENS_AT_ONCE["cpu" if self.device == "cpu" else "gpu"]
        groups: list[list[list[int]]] = [[]]
        for ids in sentences:
            if sum(map(len, groups[-1])) + len(ids) > room:
                groups.append([])
            groups[-1].append(ids)
        if self._runs_in_onnx:
            with ONE_THREAD_AT_A_TIME:
                rounded = self._loaded.eight_bit(self.depth, by_sentence=True)
                return np.hstack([rounded.sentence_sums(group, layers) for group in groups])
        from aesfeat.text.encoder.reading import sentence_sums

        with self.running() as model:
            return np.hstack([sentence_sums(model, group, layers) for group in groups])

    @property
    def _runs_in_onnx(self) -> bool:
        """Any other architecture runs in PyTorch, in float32."""
        return self.arithmetic == ONNX_INT8 and self._loaded.is_like_bert

    @contextmanager
    def running(self, depth: int | None = None, precision: str | None = None) -> Iterator[Any]:
        """The shared PyTorch model up to layer `depth`, for this thread alone and ready to read."""
        try:
            with ONE_THREAD_AT_A_TIME:
                yield self._loaded.frozen_model(
                    self.device, precision or self.precision, depth or self.depth
                )
        except RuntimeError as error:
            if not lacks_room(error):
                raise
            raise AesfeatError(
                f"The encoder finds no room on {self.device}, even for one window of text. "
                "Finished work is in the cache. Close other programs that use it.",
                f"Or lower {option('jobs')}, or choose a smaller {option('encoder')}.",
                "" if self.device == "cpu" else f"Or use {option('device', 'cpu')}.",
            ) from error


def without_long_runs(text: str) -> str:
    """With only the start of any huge run of marks, digits, emoji, spaces or single letters.

    An encoder spends up to four tokens on each such character, and a few thousand take seconds.
    """
    return _WORDLESS.sub(_start_of, text)


def _start_of(run: re.Match[str]) -> str:
    kept = _SYMBOLS.match(run[0], 0, MOST_WORDLESS) if len(run[0]) > MOST_SYMBOLS else None
    return kept[0] if kept else run[0]
