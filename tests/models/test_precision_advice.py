"""Advice about precision and device can be followed on the machine that gives it."""

import re

import pytest
import torch

import aesfeat.text.encoder
from aesfeat import AesfeatError
from aesfeat.models import environment
from aesfeat.scorers import pann
from aesfeat.text.encoder import Encoder
from tests.observing import told


def advice(encoder, precision):
    with told() as notices:
        environment.as_recorded(encoder, {"precision": precision}, "The model", moved=True)
    return "".join(notices), dict(re.findall(r"--(device|precision) ([\w-]+)", "".join(notices)))


@pytest.mark.parametrize("precision", ["int8", "int8-bfloat16", "bfloat16"])
def test_on_a_gpu_the_advice_gives_the_models_precision(precision, monkeypatch):
    monkeypatch.setattr(aesfeat.text.encoder, "resolve_device", {"auto": "mps", "cpu": "cpu"}.get)
    _, options = advice(Encoder(), precision)
    assert ("device" in options) == precision.startswith("int8")
    followed = Encoder("any", options.get("device", "auto"), options["precision"])
    assert followed.arithmetic == precision
    assert advice(followed, precision) == ("", {})


def test_int8_is_advised_only_where_pytorch_has_it(tiny_encoder, monkeypatch):
    encoder = Encoder(tiny_encoder, "cpu", "float32")
    assert advice(encoder, "int8")[1] == {"precision": "int8"}
    monkeypatch.setattr(torch.ops.onednn, "qlinear_prepack", None)
    said, options = advice(encoder, "int8")
    assert "made with the encoder in int8" in said
    assert options == {}


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_cpu_is_not_advised_to_one_who_is_on_it(device):
    with pytest.raises(AesfeatError) as caught, pann._explaining_memory_errors(device, None):
        raise MemoryError
    assert ("--device cpu" in str(caught.value)) == (device != "cpu")
