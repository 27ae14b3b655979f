"""The real default encoder, against transformers' own use of it and against plain sense."""

import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from transformers import AutoModel, AutoTokenizer

from aesfeat import Workspace, featurize, read_corpus
from aesfeat.text.encoder import DEFAULT_ENCODER

SENTENCES = [
    "The teacher praised the children for their careful essays.",
    "The pupils were commended by their tutor for thoughtful writing.",
    "Heavy rain flooded the valley and swept the old bridge away.",
]


def test_its_vectors_are_transformers_own_and_put_a_paraphrase_nearest():
    if not isinstance(try_to_load_from_cache(DEFAULT_ENCODER, "model.safetensors"), str):
        pytest.skip(f"{DEFAULT_ENCODER} has not been downloaded")
    workspace = Workspace(jobs=1, device="cpu", precision="float32")
    found = featurize(read_corpus(SENTENCES), ["bert"], workspace=workspace)["all"]["bert"].values

    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_ENCODER, local_files_only=True)
    model = AutoModel.from_pretrained(DEFAULT_ENCODER, local_files_only=True).eval()
    for sentence, row in zip(SENTENCES, found, strict=True):
        with torch.no_grad():
            layers = model(**tokenizer(sentence, return_tensors="pt"), output_hidden_states=True)
        expected = torch.cat(layers.hidden_states[4:6], dim=-1)[0].mean(0).numpy()
        assert row == pytest.approx(expected, abs=1e-3)

    praise, paraphrase, flood = found
    to_the_flood = np.linalg.norm([praise - flood, paraphrase - flood], axis=1)
    assert np.linalg.norm(praise - paraphrase) < to_the_flood.min()
