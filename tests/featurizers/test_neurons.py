import shutil

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from aesfeat import Recipe, Workspace, featurize, read_corpus
from aesfeat.models.recipe import Plan
from aesfeat.text.encoder import Encoder
from tests.observing import computed
from tests.tiny_encoder import POSITIONS, WIDTH

TEXT = "the cat sat on the mat because school is good " * 15
NEURONS = 24
ARCHITECTURES = {
    "bert": ("encoder.layer.{}.intermediate", {"intermediate_size": NEURONS}),
    "albert": (
        "encoder.albert_layer_groups.0.albert_layers.0.activation",
        {"intermediate_size": NEURONS, "embedding_size": 8},
    ),
    "modernbert": (
        "layers.{}.mlp.drop",
        {"intermediate_size": NEURONS, "pad_token_id": 0},
    ),
    "distilbert": ("transformer.layer.{}.ffn.activation", {"hidden_dim": NEURONS}),
}


def seven_layers(tiny_encoder, folder, kind="bert"):
    torch.manual_seed(0)
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": 7, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        kind,
        vocab_size=300,
        max_position_embeddings=POSITIONS,
        initializer_range=0.2,
        **sizes,
        **ARCHITECTURES[kind][1],
    )
    model = AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    shutil.copy(f"{tiny_encoder}/tokenizer.json", folder)
    return model


def blocks(texts, features, encoder, settings=None, **workspace):
    corpus, workspace = read_corpus(texts), Workspace(jobs=1, **workspace)
    return featurize(corpus, features, settings=settings, encoder=encoder, workspace=workspace)[
        "all"
    ]


@pytest.mark.parametrize(
    ("kind", "precision", "error"),
    [
        *(("bert", precision, 0.1) for precision in ("bfloat16", "int8", "int8-bfloat16")),
        *((kind, "float32", 1e-4) for kind in ARCHITECTURES),
    ],
)
def test_stopping_early_gives_the_whole_models_fifth_layer(
    tiny_encoder, tmp_path, kind, precision, error
):
    model, fired, states = seven_layers(tiny_encoder, tmp_path, kind), [], []
    neurons = model.get_submodule(ARCHITECTURES[kind][0].format(4))
    neurons.register_forward_hook(lambda _, __, output: fired.append(output[0, 1:-1]))
    with torch.no_grad():
        for window in Encoder(str(tmp_path)).windows(TEXT):
            layers = model(torch.tensor([window]), output_hidden_states=True).hidden_states
            states.append(torch.cat(layers[4:6], dim=-1)[0])
    fired = fired[4::7] if kind == "albert" else fired  # Its seven layers are one.
    assert len(fired) == 3
    found = blocks([TEXT], ["neurons", "bert"], tmp_path, precision=precision)
    expected = torch.cat([torch.cat(fired).mean(0), torch.cat(fired).amax(0)]).numpy()
    assert list(found["neurons"].columns[::NEURONS]) == ["layer5_mean0", "layer5_max0"]
    assert found["neurons"].values[0] == pytest.approx(expected, abs=error)
    if kind != "modernbert":  # It normalises whichever layer is its last.
        expected = torch.cat(states).mean(0).numpy()
        assert found["bert"].values[0] == pytest.approx(expected, abs=error)


def test_neurons_and_bert_share_one_reading(tiny_encoder, tmp_path):
    with computed() as work:
        blocks([TEXT, "a dog"], ["neurons", "bert"], tiny_encoder, cache_dir=tmp_path)
    assert sum(work.values()) == 2


def test_a_shallower_encoder_is_read_at_its_top(tiny_encoder):
    found = blocks([TEXT], ["neurons", "bert"], tiny_encoder, {"bert": {"stop": 1}})
    assert list(found["neurons"].columns[:: 2 * WIDTH]) == ["layer2_mean0", "layer2_max0"]
    assert list(found["bert"].columns[::WIDTH]) == ["layer0_0", "layer1_0"]


def test_a_text_without_tokens_fires_nothing(tiny_encoder):
    found = blocks(["\u0301"], ["neurons"], tiny_encoder)["neurons"].values  # BERT drops accents.
    assert found.shape == (1, 4 * WIDTH)
    assert not np.any(found)


@pytest.mark.parametrize(("model", "name"), [("svr", "neurons"), ("pann", "bert")])
def test_the_best_preset_reads_deeper_unless_told_otherwise(sample, model, name):
    def stop(**recipe):
        return Plan.of(Recipe(model, **recipe), sample).describe()["settings"][name]["stop"]

    assert stop(preset="best") > stop()
    assert stop(preset="best", settings={name: {"stop": 3}}) == 3
