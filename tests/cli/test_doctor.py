"""What the command line finds out about the machine, and sets on it."""

import os
import re
from unittest import mock

import numpy as np
import pytest

from aesfeat.text.encoder import Encoder, checkup
from tests.commands import refusal, run, succeed


@pytest.fixture
def doctor(tiny_encoder, monkeypatch):
    monkeypatch.setattr(checkup, "ENOUGH_SECONDS", 0)
    return "doctor", "--encoder", tiny_encoder, "--device", "cpu", "--precision"


def test_doctor_names_the_set_up_and_compares_it_with_float32(doctor):
    printed = succeed(*doctor, "bfloat16").out
    assert re.match(r"Device +cpu .*\nPrecision +bfloat16\n", printed)
    assert float(re.search(r"([\d.]+)% from float32", printed)[1]) > 0
    assert re.search(r"\d essays a second", printed)
    plain = succeed(*doctor, "float32")
    assert "not compared" in plain.out
    assert not plain.err
    assert "Did you mean 'float32'" in refusal(*doctor, "float23")


@pytest.mark.parametrize("spoil", [lambda rows: rows[::-1], lambda rows: rows * np.nan])
@pytest.mark.parametrize("part", [0, 1])
def test_doctor_fails_a_set_up_with_wrong_results(doctor, spoil, part, monkeypatch):
    def read_all(encoder, texts, depth):
        found = [np.array([[[1000.0, len(text) / 1000]] for text in texts])] * 2
        if encoder.precision == "bfloat16":
            found[part] = spoil(found[part])
        return found

    monkeypatch.setattr(Encoder, "read_all", read_all)
    assert "Use --precision float32" in refusal(*doctor, "bfloat16")


@pytest.mark.parametrize("own", [{}, {"OMP_WAIT_POLICY": "ACTIVE"}])
def test_threads_sleep_while_they_wait_unless_the_user_says_otherwise(own):
    with mock.patch.dict(os.environ, own, clear=True):
        run("--version")
        assert os.environ["OMP_WAIT_POLICY"] == ("ACTIVE" if own else "PASSIVE")
