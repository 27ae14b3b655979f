"""An encoder whose files cannot serve is refused with the true cause."""

import json
import shutil
import sys
from types import SimpleNamespace

import huggingface_hub
import pytest
from safetensors.numpy import load_file, save_file

from aesfeat import AesfeatError
from aesfeat.text.encoder import Encoder, files

NAME = "school/tiny"
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
INDEX = "model.safetensors.index.json"


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "encoder")


@pytest.fixture
def hub(folder, monkeypatch):
    """Stands in for the Hub's client, with `folder` as what its cache holds."""

    def answer(*offered, **calls):
        listing = SimpleNamespace(siblings=[SimpleNamespace(rfilename=file) for file in offered])
        calls = {"model_info": lambda **_: listing, "hf_hub_download": lambda **_: None, **calls}
        calls["try_to_load_from_cache"] = lambda filename, **_: str(folder / filename)
        for name, call in calls.items():
            monkeypatch.setattr(huggingface_hub, name, call)

    files.encoder_folder.cache_clear()
    yield answer
    files.encoder_folder.cache_clear()


def offline(**request):
    raise ConnectionError


def shard(folder):
    weights = load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    places = {name: SHARDS[number % 2] for number, name in enumerate(weights)}
    for file in SHARDS:
        save_file({name: weights[name] for name in places if places[name] == file}, folder / file)
    (folder / INDEX).write_text(json.dumps({"metadata": {}, "weight_map": places}))


@pytest.mark.parametrize("late", [SHARDS[1], INDEX])
def test_an_interrupted_download_is_named_and_then_finished(late, folder, hub, tiny_encoder):
    shard(folder)
    aside = (folder / late).rename(folder.parent / late)
    with pytest.raises(AesfeatError, match=f"has no {late}"):
        Encoder(str(folder)).check()
    for calls in ({"model_info": offline}, {"hf_hub_download": offline}, {}):
        hub(late, **calls)
        with pytest.raises(AesfeatError, match=f"unfinished: {late} has not arrived"):
            Encoder(NAME).check()
    hub(late, hf_hub_download=lambda **_: aside.rename(folder / late))
    found, expected = (Encoder(name).layer_means(["the cat"]) for name in (NAME, tiny_encoder))
    assert (found == expected).all()


def test_only_what_the_encoder_needs_is_fetched_and_the_weights_last(folder, hub):
    aside, asked = (folder / "model.safetensors").rename(folder.parent / "weights"), []

    def fetch(filename, **request):
        asked.append(filename)
        if filename == "model.safetensors":
            aside.rename(folder / filename)

    offered = "README.md config.json model.safetensors pytorch_model.bin tokenizer_config.json"
    hub(*offered.split(), hf_hub_download=fetch)
    assert files.encoder_folder(NAME) == folder
    assert asked == ["config.json", "tokenizer_config.json", "model.safetensors"]


def test_pickled_weights_are_refused_with_a_way_to_convert_them(folder, hub):
    (folder / "model.safetensors").unlink()
    hub("config.json", "model.onnx")
    with pytest.raises(AesfeatError, match=r"on the Hub has no model\.safetensors"):
        Encoder(NAME).check()
    hub("config.json", "pytorch_model.bin")
    with pytest.raises(AesfeatError, match=r"only in a \.bin file.*save_pretrained"):
        Encoder(NAME).check()
    (folder / "pytorch_model.bin").touch()
    with pytest.raises(AesfeatError, match=r"only in a \.bin file.*`encoder='DIR'`\.$"):
        Encoder(str(folder)).check()


def test_a_name_that_no_repository_can_have_is_a_clear_error():
    with pytest.raises(AesfeatError, match="is not a folder and could not be downloaded"):
        Encoder("my encoder!").check()


def test_a_sentencepiece_vocabulary_names_what_to_install(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    (folder / "tokenizer.json").rename(folder / "spm.model")
    with pytest.raises(AesfeatError, match=r"spm\.model needs `pip install sentencepiece"):
        Encoder(str(folder)).check()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(AesfeatError, match=r"\.bin file.*pip install sentencepiece"):
        Encoder(str(folder)).check()
