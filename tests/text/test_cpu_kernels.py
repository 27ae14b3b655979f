import pytest
import torch

from aesfeat import AesfeatError
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.cpu_kernels import EightBitLinear
from tests.tiny_encoder import build_tiny_encoder


@pytest.fixture
def layer():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return torch.nn.Linear(64, 32).requires_grad_(False)


def test_one_large_input_does_not_drown_the_others(layer):
    inputs = torch.randn(20, 64, generator=torch.Generator().manual_seed(1))
    inputs[:, 0] = 100
    layer.weight[:, 0] /= 100
    sizes = inputs.abs().amax(0)
    errors = [
        (EightBitLinear(layer, given, "none")(inputs) - layer(inputs)).std()
        for given in (sizes, torch.ones(64))
    ]
    # The inputs' steps of 102/255 leave an error of 0.067 in an output. The weights' steps of
    # 0.125/63, times the large input, leave 0.057.
    assert errors[1] == pytest.approx((0.067**2 + 0.057**2) ** 0.5, abs=0.01)
    assert errors[0] < 0.03


def test_the_largest_products_do_not_overflow(layer):
    layer.weight[:], layer.bias[:] = 1, 0
    inputs = torch.tensor([[-1.0] + [2.0] * 63])
    found = EightBitLinear(layer, torch.ones(64), "none")(inputs)
    assert found.tolist() == [pytest.approx([125] * 32)]


def test_a_token_is_rounded_alike_beside_any_other(layer):
    rounded = EightBitLinear(layer, torch.ones(64), "gelu")
    inputs = torch.linspace(-1, 1, 64) * torch.tensor([[1.0], [1000.0], [0.0]])
    found = rounded(inputs)
    assert torch.allclose(found[:1], rounded(inputs[:1]), atol=1e-6)
    assert torch.allclose(found[2], torch.nn.functional.gelu(layer.bias))


def test_only_reading_is_rounded_so_older_models_keep_their_vectors(tiny_encoder):
    rounded, plain = (Encoder(tiny_encoder, "cpu", name) for name in ("int8", "float32"))
    text = "the cat sat on the mat"
    assert (rounded.layer_means([text]) == plain.layer_means([text])).all()
    assert (rounded.read_all([text], 2)[1] != plain.read_all([text], 2)[1]).any()


def test_a_gpu_refuses_it(monkeypatch):
    monkeypatch.setattr(Encoder, "device", "cuda")
    with pytest.raises(AesfeatError, match=r"int8.* is for the CPU"):
        Encoder(requested_precision="int8").read_all(["the cat"], 2)


def test_loading_leaves_the_random_numbers_of_a_training_step_alone(tmp_path):
    before = torch.get_rng_state()
    Encoder(str(build_tiny_encoder(tmp_path)), "cpu", "int8").read_all(["the cat"], 1)
    assert torch.equal(torch.get_rng_state(), before)
