"""PANN with a live encoder: its reader, checkpoints, saved weights and messages."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch

from aesfeat import AesfeatError, Context, Recipe, Workspace, evaluate, load_model, train
from aesfeat.scorers.pann import fine_tuning
from aesfeat.scorers.pann.network import Network
from aesfeat.scorers.pann.readers import LiveReader, alone
from aesfeat.text.encoder import Encoder
from tests.observing import learned, told


@pytest.fixture(scope="module")
def corpus(sample):
    return sample.with_essays(sample.essays[::4])


def fine_tuned(corpus, encoder, cache, preset=None, features=("bert", "panet"), **settings):
    usual = {"trainable_layers": 1, "epochs": 2, "batch_size": 8}
    settings = {"pann": usual | {"nia": True, "asa": True, "cst": True} | settings}
    recipe = Recipe("pann", features, encoder=encoder, preset=preset, settings=settings)
    return train(corpus, recipe, Workspace(cache, 1, "cpu", "float32"), folds=0)


def state(model):
    return next(iter(learned(model).regressors.values())).weights


def raw(model, corpus):
    return [score.raw_score for score in model.score(corpus)]


@pytest.fixture(scope="module")
def model(corpus, tiny_encoder, tmp_path_factory):
    return fine_tuned(corpus, tiny_encoder, tmp_path_factory.mktemp("cache"))


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-5), (True, 0.05)])
def test_padded_windows_give_the_vectors_of_bert(bfloat16, tolerance, corpus, tiny_encoder):
    encoder, texts = Encoder(tiny_encoder, "cpu", "float32"), ["a cat", *corpus.texts[:3]]
    reader = LiveReader(encoder.new_model(), lambda n, _: encoder.windows(texts[n]), [2], bfloat16)
    found = reader.eval()(alone(np.arange(4))).detach().numpy()
    assert found == pytest.approx(encoder.layer_means(texts)[:, 2], abs=tolerance)


def test_only_the_top_layers_change_and_are_saved(model, corpus, tiny_encoder, tmp_path):
    weights = state(model)["encoder"]
    names = {name.removeprefix("model.") for name in weights} - {"centre", "scale"}
    assert {name[:15] for name in names} == {"encoder.layer.1"}
    name, before = "encoder.layer.1.output.dense.weight", Encoder(tiny_encoder).new_model()
    assert not np.array_equal(weights[f"model.{name}"], before.state_dict()[name])
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model", workspace=Workspace(tmp_path / "empty", 1, "cpu"))
    scores = raw(model, corpus)
    assert raw(loaded, corpus) == scores
    assert raw(loaded, corpus.with_essays(corpus.essays[:1])) == scores[:1]
    del state(loaded)["encoder"][f"model.{name}"]
    assert raw(loaded, corpus) != scores


def test_the_frozen_ensemble_still_sets_the_level(model, corpus, tiny_encoder, tmp_path):
    tuned = state(model)
    frozen = state(fine_tuned(corpus, tiny_encoder, tmp_path, trainable_layers=0))
    assert tuned["shape"]["members"] == 1 < frozen["shape"]["members"]
    for part in ("linear", "placement"):
        np.testing.assert_equal(tuned[part], frozen[part])


@contextmanager
def reading(stop_at=None):
    """Gives the share of the steps that is done after each. Ctrl-C comes at step `stop_at`."""
    shares = []

    def listen(stage, done, total):
        if stage == "Fine-tuning":
            shares.append(done / total)
            if len(shares) - 1 == stop_at:
                raise KeyboardInterrupt

    with Context(on_progress=listen):
        yield shares


@pytest.mark.parametrize("step", [2, 3, 6])
def test_a_resumed_run_ends_with_the_same_model(
    step, model, corpus, tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setattr(fine_tuning, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(KeyboardInterrupt), reading(stop_at=step) as before:
        fine_tuned(corpus, tiny_encoder, tmp_path)
    with reading() as after:
        resumed = fine_tuned(corpus, tiny_encoder, tmp_path)
    assert (after[0], after[-1]) == (before[-2], 1)  # Only one step is done again.
    assert raw(resumed, corpus) == raw(model, corpus)
    assert len(list(tmp_path.glob("*/pann-checkpoint/*/*"))) == 1
    with reading() as again:
        assert raw(fine_tuned(corpus, tiny_encoder, tmp_path), corpus) == raw(model, corpus)
    assert again == [1]


def test_accumulating_small_pieces_gives_the_same_update(
    corpus, tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setattr(LiveReader, "train", lambda self, mode=True: self)  # No dropout.
    whole, split = (
        fine_tuned(corpus, tiny_encoder, tmp_path / str(tokens), dropout=0, batch_tokens=tokens)
        for tokens in (100_000, 300)
    )
    assert raw(split, corpus) == pytest.approx(raw(whole, corpus), abs=1e-3)


def test_the_paper_s_set_up(corpus, tiny_encoder, tmp_path):
    with Context() as context:
        notices, counts = context.notices, context.work
        model = fine_tuned(corpus, tiny_encoder, tmp_path, "paper", trainable_layers="all")
    assert "model.embeddings.word_embeddings.weight" in state(model)["encoder"]
    assert "placement" not in state(model)
    assert counts["measured", "soft-terms"] == len(corpus)
    assert any("on a CPU is slow" in notice for notice in notices)


def test_a_run_warns_once_before_the_first_fit_and_shows_each_fit_s_progress(
    corpus, tiny_encoder, tmp_path, caplog
):
    stages = {}

    def listen(stage, done, total):
        if stage == "Fine-tuning":
            assert caplog.text.count("on a CPU is slow") == 1
            stages.setdefault(done / total, []).append(total)

    pann = {"epochs": 1, "nia": False, "asa": False, "cst": False, "width": 8}
    recipe = Recipe("pann", encoder=tiny_encoder, preset="paper", settings={"pann": pann})
    with Context(on_progress=listen):
        evaluate(corpus, recipe, workspace=Workspace(tmp_path, 1, "cpu", "float32"))
    assert len(stages[0]) == len(stages[1]) == len(corpus.prompts)
    assert caplog.text.count("on a CPU is slow") == 1


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError("CUDA"), RuntimeError("DefaultCPUAllocator: can't allocate memory")],
)
def test_running_out_of_memory_names_the_setting(
    error, corpus, tiny_encoder, tmp_path, monkeypatch
):
    def fail(self, texts):
        raise error

    monkeypatch.setattr(LiveReader, "forward", fail)
    with pytest.raises(AesfeatError, match=r"out of memory on cpu.*pann\.batch_tokens=1024"):
        fine_tuned(corpus, tiny_encoder, tmp_path)


def test_the_cpu_is_not_advised_to_one_who_is_on_it(corpus, tiny_encoder, tmp_path, monkeypatch):
    def fail(*given):
        raise MemoryError

    monkeypatch.setattr(Network, "forward", fail)
    with pytest.raises(AesfeatError, match=r"Use fewer `features` or a lower `jobs`\.$"):
        fine_tuned(corpus, tiny_encoder, tmp_path, trainable_layers=0)


def test_other_errors_are_not_blamed_on_memory(corpus, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(LiveReader, "forward", lambda self, texts: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="size"):
        fine_tuned(corpus, tiny_encoder, tmp_path)


@pytest.mark.parametrize("feature", ["bert", "panet"])
def test_one_feature_alone(feature, corpus, tiny_encoder, tmp_path):
    with told() as notices:
        model = fine_tuned(corpus, tiny_encoder, tmp_path, features=[feature])
    assert np.std(raw(model, corpus)) > 0
    assert ("encoder" in state(model)) == (feature == "bert")
    assert any("no encoder to fine-tune" in notice for notice in notices) == (feature == "panet")


def test_too_many_layers(corpus, tiny_encoder, tmp_path):
    with pytest.raises(AesfeatError, match=r"has 2 layers\. Give 0 to 2, or all"):
        fine_tuned(corpus, tiny_encoder, tmp_path, trainable_layers=3)


def test_more_layers_than_are_read_move_all_that_are(corpus, tiny_encoder, tmp_path):
    pann = {"trainable_layers": 2, "epochs": 1}
    recipe = Recipe(
        "pann", ["bert"], encoder=tiny_encoder, settings={"pann": pann, "bert": {"stop": 1}}
    )
    weights = state(train(corpus, recipe, Workspace(tmp_path, 1, "cpu", "float32"), folds=0))[
        "encoder"
    ]
    assert {name[:21] for name in weights} == {"model.encoder.layer.0", "centre", "scale"}
