"""Prepare the folder that pann_gpu.py reads: ASAP as token IDs, and a small encoder.

    AESFEAT_DATA=DIR python benchmarks/pann_gpu_folder.py FOLDER

The essays can be rebuilt from the folder, so it falls under ASAP's terms.
"""

import argparse
import os
from pathlib import Path

import numpy as np

from aesfeat import read_corpus
from aesfeat.scorers.subject import SUBJECT_ENCODER
from aesfeat.text.encoder import Encoder


def prepare(folder, corpus, encoder):
    """For a BERT, and for scales of whole numbers. The prompts' wordings follow the essays."""
    model, prompts = encoder.new_model(), list(corpus.prompts.values())
    texts = [encoder.token_ids(text) for text in [*corpus.texts, *(p.text for p in prompts)]]
    folder.mkdir(parents=True, exist_ok=True)
    model.config.to_json_file(folder / "config.json")
    weights = {name: w.half().numpy() for name, w in model.state_dict().items()}
    np.savez_compressed(folder / "weights.npz", **weights)
    np.savez_compressed(
        folder / "essays.npz",
        ids=np.concatenate(texts).astype(np.uint16),
        lengths=list(map(len, texts)),
        special=encoder.windows("")[0],
        human=corpus.human,
        prompt=[list(corpus.prompts).index(essay.prompt) for essay in corpus],
        scales=[(p.known_scale.minimum, p.known_scale.span) for p in prompts],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    out, asap = parser.parse_args().folder, Path(os.environ["AESFEAT_DATA"], "asap")
    essays = read_corpus(asap / "training_set_rel3.tsv", prompts=asap / "prompts.csv")
    prepare(out, essays, Encoder(SUBJECT_ENCODER))
    print(f"{out}: {sum(path.stat().st_size for path in out.iterdir()) / 1e6:.1f} MB")
