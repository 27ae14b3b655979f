"""Padded batches, as a GPU reads them, give what each window gives alone."""

import shutil

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from aesfeat import AesfeatError
from aesfeat.models.credit.sentences import Meaning
from aesfeat.scorers.pann.fine_tuning import read_as_version_2
from aesfeat.scorers.pann.readers import LiveReader, alone
from aesfeat.text.encoder import Encoder, reading
from tests.tiny_encoder import DEPTH, POSITIONS, WIDTH, build_tiny_encoder

# No tokens, then one window to four; most are longer than ModernBERT's local window.
TEXTS = [" ".join((["the", "cat", "sat"] * 70)[:words]) for words in (40, 0, 200, 2, 60, 13, 61)]
ARCHITECTURES = {
    "bert": {},
    "roberta": {"pad_token_id": 1},
    "modernbert": {"pad_token_id": 0, "local_attention": 8},
}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def encoder(request, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        request.param,
        vocab_size=300,
        hidden_size=WIDTH,
        intermediate_size=24,
        num_hidden_layers=DEPTH,
        num_attention_heads=2,
        max_position_embeddings=POSITIONS,
        initializer_range=0.3,
        **ARCHITECTURES[request.param],
    )
    AutoModel.from_config(config).save_pretrained(folder)
    shutil.copy(f"{tiny_encoder}/tokenizer.json", folder)
    return Encoder(str(folder), "cpu", "float32")


@pytest.fixture
def bert(tiny_encoder):
    return Encoder(tiny_encoder, "cpu", "float32")


def as_on_a_gpu(monkeypatch, room=np.inf, error=torch.OutOfMemoryError):
    """Read in batches, with room for so many tokens. The list gains each batch's shape."""
    shapes, run = [], reading.hidden_states

    def run_if_it_fits(model, ids, real):
        if ids.numel() > room:
            raise error
        shapes.append(tuple(ids.shape))
        return run(model, ids, real)

    monkeypatch.setattr(reading, "read_singly", reading.read_in_batches)
    monkeypatch.setattr(reading, "hidden_states", run_if_it_fits)
    return shapes


def test_batched_and_single_reading_agree(encoder, monkeypatch):
    means, pools = encoder.read_all(TEXTS, DEPTH)
    shapes = as_on_a_gpu(monkeypatch)
    found = encoder.read_all(TEXTS, DEPTH)
    assert shapes == [(7, 62), (4, 32)]
    assert found[0] == pytest.approx(means, abs=1e-4)
    assert found[1] == pytest.approx(pools, abs=1e-4)
    assert found[0].dtype == found[1].dtype == np.float32
    assert encoder.layer_means(TEXTS) == pytest.approx(means, abs=1e-4)


@pytest.mark.parametrize("top", [1, DEPTH])
def test_fine_tuning_reads_padded_windows_as_the_frozen_encoder_reads_each(encoder, top):
    model = encoder.new_model(top)
    reader = LiveReader(model, lambda n, _: encoder.windows(TEXTS[n]), [top], False)
    found = reader.eval()(alone(np.arange(len(TEXTS))))
    assert found.detach().numpy() == pytest.approx(encoder.read_all(TEXTS, top)[0][:, -1], abs=1e-4)
    found.square().sum().backward()
    assert reader.model.get_input_embeddings().weight.grad.isfinite().all()


def test_pann_s_version_2_takes_unmoved_layers_from_the_frozen_encoder(encoder):
    reader = LiveReader(encoder.new_model(), lambda n, _: encoder.windows(TEXTS[n]), [1, 2], False)
    live = reader.read_each(np.arange(len(TEXTS))).numpy()
    read_as_version_2(reader, 1, encoder)
    reader.model.get_input_embeddings().weight.data.zero_()
    assert reader.read_each(np.arange(len(TEXTS))).numpy() == pytest.approx(live, abs=2e-3)


def test_training_fetches_no_kernels_from_the_hub(bert):
    assert not bert.new_model().train().use_kernels


@pytest.mark.parametrize("error", [torch.OutOfMemoryError, RuntimeError("MPS out of memory")])
def test_a_batch_that_does_not_fit_is_read_in_smaller_ones(bert, error, monkeypatch):
    means, pools = bert.read_all(TEXTS, DEPTH)
    shapes = as_on_a_gpu(monkeypatch, 200, error)
    found = bert.read_all(TEXTS, DEPTH)
    assert [windows for windows, _ in shapes] == [3, 3, 1, 4]
    assert found[0] == pytest.approx(means, abs=1e-4)
    assert found[1] == pytest.approx(pools, abs=1e-4)


def test_no_room_for_one_window_is_a_clear_error(bert, monkeypatch):
    as_on_a_gpu(monkeypatch, 10)
    with pytest.raises(AesfeatError, match=r"no room on cpu.*lower `jobs`"):
        bert.layer_means(TEXTS)


@pytest.mark.parametrize("step", ["to", "__call__"])
def test_no_room_to_load_or_run_the_sentence_encoder_is_the_same_error(step, tmp_path, monkeypatch):
    def fail(*given, **named):
        raise torch.OutOfMemoryError

    bert = Encoder(str(build_tiny_encoder(tmp_path)), "cpu", "float32")
    monkeypatch.setattr(torch.nn.Module, step, fail)
    with pytest.raises(AesfeatError, match=r"no room on cpu.*lower `jobs`"):
        Meaning.of(["The cat sat."], "", bert)


def test_other_errors_are_not_blamed_on_memory(bert, monkeypatch):
    as_on_a_gpu(monkeypatch, 200, RuntimeError("device-side assert"))
    with pytest.raises(RuntimeError, match="device-side"):
        bert.layer_means(TEXTS)
