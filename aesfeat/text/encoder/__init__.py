"""The transformer encoder: it reads a whole essay in windows and never truncates."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.support.messages import AesfeatError
from aesfeat.text.encoder.files import DEFAULT_ENCODER, encoder_folder, fingerprint_of

LONGEST_WINDOW = 512


@cache
def resolve_device(device: str) -> str:
    if device == "cpu" or (device == "auto" and not _may_have_cuda()):
        return "cpu"
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if device == "mps":
        available = torch.backends.mps.is_available()
    else:
        available = (torch.device(device).index or 0) < torch.cuda.device_count()
    if not available:
        raise AesfeatError(f"PyTorch finds no device {device!r} here. Use --device auto or cpu.")
    return device


@cache
def resolve_precision(precision: str, device: str) -> str:
    """Emulated bfloat16 is slower than float32, so `auto` asks the hardware."""
    if precision != "auto":
        return precision
    if device.startswith("cuda"):
        import torch

        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        cpu = Path("/proc/cpuinfo")
        flags = cpu.read_text().split() if device == "cpu" and cpu.exists() else []
        native = "avx512_bf16" in flags or "amx_bf16" in flags
    return "bfloat16" if native else "float32"


def _may_have_cuda() -> bool:
    if not Path("/proc").is_dir():
        return True
    return any(Path("/dev", driver).exists() for driver in ("nvidiactl", "kfd", "dxg"))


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
        return resolve_precision(self.requested_precision, self.device)

    @property
    def _loaded(self) -> "_Loaded":
        return _load(encoder_folder(self.name))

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

    def check(self) -> None:
        """Find or download the files and ask for the device now, before any long work."""
        encoder_folder(self.name)
        resolve_device(self.requested_device)

    def token_ids(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def windows(self, text: str) -> list[list[int]]:
        """The text in the fewest windows of equal length, each with its special tokens."""
        opening, closing = self._loaded.special_tokens
        ids = np.array(self.token_ids(text), dtype=int)
        room = self._loaded.window - len(opening) - len(closing)
        parts = np.array_split(ids, max(1, -(-len(ids) // room)))
        return [[*opening, *part.tolist(), *closing] for part in parts]

    def new_model(self, depth: int | None = None) -> Any:
        """A float32 `transformers` model of the caller's own, cut off above layer `depth`."""
        return self._loaded.new_model("float32", depth)

    def layer_means(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's mean token vector at every layer: (texts, depth + 1, width)."""
        return np.array([self._layer_means(self.windows(text), self.depth) for text in texts])

    def read(self, text: str, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """Run the encoder up to layer `depth`, and no further.

        Gives the text's mean token vectors (depth + 1, width), and the mean and maximum of each of
        that layer's neurons over the text's own tokens (2, neurons).
        """
        from aesfeat.text.encoder.neurons import listening, mean_and_maximum

        with listening(self._loaded.frozen_model(self.device, self.precision, depth)) as heard:
            means = self._layer_means(windows := self.windows(text), depth)
        opening, closing = map(len, self._loaded.special_tokens)
        # An encoder whose layers share their weights is heard at each of them.
        calls = len(heard) // len(windows)
        own = [rows[opening : len(rows) - closing] for rows in heard[calls - 1 :: calls]]
        return means, mean_and_maximum(own)

    def _layer_means(self, windows: Sequence[list[int]], depth: int) -> np.ndarray:
        import torch

        model = self._loaded.frozen_model(self.device, self.precision, depth)
        sums = np.zeros((depth + 1, self.width), dtype=np.float32)
        with torch.inference_mode():
            # One unpadded window at a time: in bfloat16, padding would change the vector.
            for window in windows:
                ids = torch.tensor([window], device=self.device)
                layers = model(input_ids=ids, output_hidden_states=True).hidden_states
                sums += torch.cat(layers).sum(1, dtype=torch.float32).cpu().numpy()
        return sums / np.float32(sum(map(len, windows)))


class _Loaded:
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
            model = self.new_model(precision, depth).to(device).eval()
            if (device, precision) == ("cpu", "bfloat16"):
                from aesfeat.text.encoder.cpu_kernels import speed_up

                speed_up(model)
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
            architecture = MODEL_MAPPING[type(config)]
            model, report = architecture.from_pretrained(
                self.folder,
                config=config,
                dtype=getattr(torch, precision),
                attn_implementation="sdpa" if architecture._supports_sdpa else "eager",
                use_safetensors=True,
                output_loading_info=True,
            )
            if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
                raise ValueError(f"its weights lack {missing[0]}")
        return model


@lru_cache(maxsize=2)
def _load(folder: Path) -> _Loaded:
    return _Loaded(folder)
