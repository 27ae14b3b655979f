"""What configurations share while a study lasts: Gram matrices, and blocks that are not cached."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Block
from aesfeat.featurizers.cache import CacheEntry
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.keys import corpus_key
from aesfeat.support.files import CACHE_LAYOUT, check_writable
from aesfeat.support.state import digest
from aesfeat.support.tally import tally

SCRATCH = "ablation-scratch"


@contextmanager
def scratch_folder(cache: Path) -> Iterator[Path]:
    """The first folder that no running study holds, so what a killed one left is taken over."""
    check_writable(cache)
    root = cache / CACHE_LAYOUT / SCRATCH
    root.mkdir(parents=True, exist_ok=True)
    for number in count():
        lock = FileLock(root / f".{number}.lock", timeout=0)
        with suppress(Timeout):
            lock.acquire()
            break
    try:
        yield root / str(number)
    finally:
        shutil.rmtree(root / str(number), ignore_errors=True)
        lock.release()


@dataclass(frozen=True)
class KeptFeatures(Features):
    """Keeps the blocks that a single run would sooner make again than store, such as `ngrams`."""

    scratch: Path = field(kw_only=True)

    def block(self, name: str, corpus: Corpus) -> Block:
        if self.selection.featurizers[name].cached:
            return super().block(name, corpus)
        rows = [self.rows_key(name, prompt) for prompt in corpus.prompts.values()]
        entry = CacheEntry(
            self.scratch, name, digest(rows, corpus.ids, corpus_key(corpus, rated=False))
        )
        if stored := entry.load_state():
            columns = self.columns(name, corpus.prompts[corpus.essays[0].prompt])
            return Block(columns, stored.state["values"], stored.state["standardize"])
        block = super().block(name, corpus)
        entry.save_state({"values": block.values, "standardize": block.standardize})
        tally("measured", name, len(corpus))
        return block
