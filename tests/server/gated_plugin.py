"""A featurizer that waits or fails when an essay says so."""

import os
import time
from pathlib import Path

import aesfeat


class Gated(aesfeat.Featurizer):
    """Counts of words and of long words."""

    name = "gated"
    reads_prompt = False

    def columns(self, batch, state):
        return ["words", "long_words"]

    def measure(self, batch, state):
        for text in batch.texts:
            if text.startswith("Fail"):
                raise ValueError(text)
            if text.startswith("Wait"):
                Path(os.environ["GATE"], f"pid-{os.getpid()}").touch()
                while not Path(os.environ["GATE"], "open").exists():
                    time.sleep(0.02)
        essays = [text.split() for text in batch.texts]
        return [[len(words), sum(len(word) > 6 for word in words)] for words in essays]
