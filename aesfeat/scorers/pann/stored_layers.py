"""Fine-tuning without running the frozen layers again: their outputs are kept in the cache."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from aesfeat.featurizers.cache import CacheEntry, prune_cache
from aesfeat.scorers.pann.network import NO_TEXT, Excerpt, LiveReader
from aesfeat.support.state import digest
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.cpu_kernels import FULL_ATTENTION
from aesfeat.text.encoder.reading import blocks_of

KIND = "pann-layers"
MOST_BYTES = 8e9
ARCHITECTURES = (*FULL_ATTENTION, "modernbert")
"""Those whose layers hand on one tensor and nothing else."""


class StoredLayers:
    """Makes a reader's lowest `depth` layers give their stored output, in half precision."""

    def __init__(
        self,
        reader: LiveReader,
        depth: int,
        encoder: Encoder,
        cache: Path | None,
        *,
        adds: bool = True,
    ) -> None:
        """Unless it `adds` them, missing outputs are computed and not kept."""
        self.reader, self.depth, self.encoder, self.cache = reader, depth, encoder, cache
        self.key = digest(encoder.fingerprint, encoder.arithmetic, depth)
        self.stored: set[str] = set()
        self.room, self.outputs = MOST_BYTES * adds, torch.empty(0)
        if cache and adds:
            prune_cache(cache, most_bytes=MOST_BYTES, kind=KIND)  # Of earlier corpora.
        reader.register_forward_pre_hook(lambda _, inputs: self._gather(*inputs))
        for block in blocks_of(reader.model)[:depth]:
            block.forward = self._hand_on

    def _hand_on(self, states: Tensor, *others: object, **named: object) -> Tensor:
        missing = states.shape[1] - self.outputs.shape[1]
        return torch.nn.functional.pad(self.outputs, (0, 0, 0, missing))

    def _gather(self, texts: np.ndarray, excerpt: Excerpt = np.asarray) -> None:
        # A concatenation is seldom drawn twice, so it is not worth its room.
        outputs = [
            torch.tensor(excerpt(self._output(window, keep=second == NO_TEXT)))
            for first, second in texts.tolist()
            for window in self.reader.windows(first, second)
        ]
        self.outputs = torch.nn.utils.rnn.pad_sequence(outputs, batch_first=True).float()

    def _output(self, window: Sequence[int] | np.ndarray, *, keep: bool) -> np.ndarray:
        ids = np.asarray(window).tolist()
        if not self.cache:
            return self._read(ids)
        entry = CacheEntry(self.cache, KIND, key := digest(self.key, ids))
        found = entry.load_state()
        output = found.state["output"] if found else self._read(ids)
        if keep and key not in self.stored and output.nbytes <= self.room:
            self.stored.add(key)
            self.room -= output.nbytes
            if not found:
                entry.save_state({"output": output})
        return output

    def _read(self, ids: list[int]) -> np.ndarray:
        """Taken at the layer itself, since some models normalise what their last one gives."""
        outputs = []
        with (
            self.encoder.running(self.depth, self.encoder.arithmetic) as model,
            blocks_of(model)[-1].register_forward_hook(lambda *call: outputs.append(call[2])),
            torch.no_grad(),
        ):
            model(input_ids=torch.tensor([ids]))
        limit = torch.finfo(torch.float16).max
        return outputs[0][0].float().clamp(-limit, limit).half().numpy()
