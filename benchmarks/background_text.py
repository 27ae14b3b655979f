"""Time `ri` learning from 30 million words of background text, and report its peak memory.

    python benchmarks/background_text.py [--words 30000000]

The text is synthetic: words drawn independently at their English frequencies from wordfreq's
list, which follow Zipf's law. It shows the cost, and nothing of what real text adds to accuracy.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from aesfeat import Workspace, featurize, read_corpus
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.featurizers.builtin.ri import RandomIndexing

WORDS_A_LINE, LINES_A_DRAW = 500, 1000


def write_text(path: Path, words: int) -> None:
    from wordfreq import get_frequency_dict

    english = {word: share for word, share in get_frequency_dict("en").items() if word.isalpha()}
    vocabulary, shares = np.array(list(english), dtype=object), np.array(list(english.values()))
    random, used = np.random.default_rng(0), np.zeros(len(english), dtype=bool)
    lines = -(-words // WORDS_A_LINE)
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, lines, LINES_A_DRAW):
            shape = min(LINES_A_DRAW, lines - start), WORDS_A_LINE
            drawn = random.choice(len(vocabulary), shape, p=shares / shares.sum())
            used[drawn] = True
            file.writelines(" ".join(line) + "\n" for line in vocabulary[drawn])
    print(f"Synthetic text: {lines * WORDS_A_LINE:,} words, {used.sum():,} distinct")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=30_000_000)
    words = parser.parse_args().words
    with tempfile.TemporaryDirectory() as folder:
        text, cache = Path(folder, "background.txt"), Path(folder, "cache")
        # In another process, so that making the text is no part of the peak.
        writer = multiprocessing.Process(target=write_text, args=(text, words))
        writer.start()
        writer.join()
        corpus = read_corpus(ESSAYS, prompts=PROMPTS)
        wall, cpu = time.perf_counter(), time.process_time()
        featurize(corpus, [RandomIndexing(background=text)], workspace=Workspace(cache, jobs=1))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        stored = sum(path.stat().st_size for path in cache.rglob("*") if path.is_file())
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"Fitting, and measuring the sample: {wall:.0f} s ({cpu:.0f} s of CPU)")
    print(f"Peak memory: {peak / 1e9:.2f} GB. Stored state: {stored / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
