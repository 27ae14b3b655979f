"""The transformer encoder: it reads a whole essay in windows and never truncates."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
from aesfeat.text.encoder.files import DEFAULT_ENCODER, encoder_folder
from aesfeat.text.encoder.loaded import Loaded, load

SENTENCE_TOKENS_AT_ONCE = {"cpu": 256, "gpu": 8192}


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
