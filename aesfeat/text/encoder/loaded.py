"""An encoder's folder in memory: its tokenizer, which cuts a text into windows, and its models."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.support.messages import AesfeatError, option
from aesfeat.support.workspace import (
    ONNX_INT8,
    float_type,
)
from aesfeat.text.encoder.files import (
    LIKE_BERT,
    fingerprint_of,
    weights_in,
)

LONGEST_WINDOW = 512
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


def without_long_runs(text: str) -> str:
    """With only the start of any huge run of marks, digits, emoji, spaces or single letters.

    An encoder spends up to four tokens on each such character, and a few thousand take seconds.
    """
    return _WORDLESS.sub(_start_of, text)


def _start_of(run: re.Match[str]) -> str:
    kept = _SYMBOLS.match(run[0], 0, MOST_WORDLESS) if len(run[0]) > MOST_SYMBOLS else None
    return kept[0] if kept else run[0]
