"""An encoder's settings, tokenizer and weights, each loaded once in a process."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.support.devices import float_type
from aesfeat.support.messages import AesfeatError
from aesfeat.text.encoder.files import fingerprint_of

LONGEST_WINDOW = 512
ENCODERS_KEPT = 8
"""Enough that several models in one process do not push each other's out."""


class Loaded:
    """What one process has read of an encoder folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._frozen: dict[tuple[str, str, int], Any] = {}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each file has a parser with error types of its own.
            raise AesfeatError(
                f"The encoder in {self.folder} cannot be used: {error}. "
                "Download or save it again, or give a BERT-like one with --encoder."
            ) from error

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(self.folder)

    @cached_property
    def config(self) -> dict[str, Any]:
        return json.loads((self.folder / "config.json").read_bytes())

    def setting(self, *names: str) -> int:
        with self._reading():
            return int(self.config[next((n for n in names if n in self.config), names[0])])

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
        from safetensors import safe_open

        with self._reading():
            for path in self.folder.glob("model*.safetensors"):
                with safe_open(path, "pt") as weights:
                    for name in weights.keys():  # noqa: SIM118
                        if name.endswith("word_embeddings.weight"):
                            return weights.get_tensor(name).float().numpy().copy()
        return self.new_model("float32").get_input_embeddings().weight.detach().numpy()

    def frozen_model(self, device: str, precision: str, depth: int) -> Any:
        if (device, precision, depth) not in self._frozen:
            import torch

            from aesfeat.text.encoder.cpu_kernels import speed_up

            # Making layers draws random weights, perhaps in the middle of a seeded training step.
            with torch.random.fork_rng([]):
                model = self.new_model(float_type(precision), depth).to(device).eval()
                if device == "cpu" and precision != "float32":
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
