"""Advice about precision and device can be followed on the machine that gives it."""

import re

import pytest
import torch

import aesfeat.text.encoder
from aesfeat import Context
from aesfeat.models import environment
from aesfeat.text.encoder import Encoder


def advice(encoder, precision):
    with Context(options="flags") as context:
        environment.as_recorded(encoder, {"precision": precision}, "The model", moved=True)
    said = "".join(context.notices)
    return said, dict(re.findall(r"--(device|precision) ([\w-]+)", said))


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
