import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from transformers import AutoModel

from aesfeat import AesfeatError, read_corpus
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.loaded import without_long_runs
from tests.featurizers.small_corpora import block_of
from tests.tiny_encoder import DEPTH, POSITIONS, WIDTH, build_tiny_encoder


@pytest.fixture
def encoder(tiny_encoder):
    return Encoder(tiny_encoder, "cpu", "float32")


@pytest.mark.parametrize("words", [0, 1, 60, 61, 500])
def test_windows_hold_every_token_once_and_fit_the_model(encoder, words):
    text = " ".join(["cat", "dog", "sat"][i % 3] for i in range(words))
    windows = encoder.windows(text)
    assert [token for window in windows for token in window[1:-1]] == encoder.token_ids(text)
    assert len(encoder.token_ids(text)) == words
    assert all(len(w) <= POSITIONS and (w[0], w[-1]) == (2, 3) for w in windows)
    assert max(map(len, windows)) - min(map(len, windows)) <= 1


def test_a_special_tokens_name_in_an_essay_is_plain_text(encoder):
    assert 3 not in encoder.token_ids("the [SEP] cat")


@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-5), ("bfloat16", 0.05)])
def test_vectors_are_the_mean_of_the_models_own_token_states(tiny_encoder, precision, error):
    encoder, text = Encoder(tiny_encoder, "cpu", precision), "the cat sat on the mat " * 25
    model = AutoModel.from_pretrained(tiny_encoder).eval()
    with torch.no_grad():
        states = [
            torch.cat(model(torch.tensor([window]), output_hidden_states=True).hidden_states)
            for window in encoder.windows(text)
        ]
    assert len(states) == 3
    expected = torch.cat(states, dim=1).mean(dim=1).numpy()
    assert encoder.layer_means([text])[0] == pytest.approx(expected, abs=error)


def test_the_end_of_a_long_essay_counts(encoder):
    cat, dog = encoder.layer_means(["school " * 2000 + "cat", "school " * 2000 + "dog"])
    assert np.abs(cat - dog).max() > 1e-4


def test_a_vector_is_the_same_bit_for_bit_in_any_batch(tiny_encoder):
    encoder = Encoder(tiny_encoder, "cpu", "bfloat16")
    batch = encoder.layer_means(["school " * 90, "the cat sat", "a"])
    assert (encoder.layer_means(["the cat sat"])[0] == batch[1]).all()


def test_bert_gives_the_chosen_layers_by_name(tiny_encoder):
    corpus = read_corpus(["the cat sat"])
    block = block_of(corpus, "bert", {"layers": "last,0"}, encoder=tiny_encoder)
    assert list(block.columns[::WIDTH]) == [f"layer{DEPTH}_0", "layer0_0"]
    means = Encoder(tiny_encoder).layer_means(["the cat sat"])[0]
    assert (block.values[0] == np.concatenate([means[DEPTH], means[0]])).all()
    with pytest.raises(AesfeatError, match="0 to 2"):
        block_of(corpus, "bert", {"layers": 9}, encoder=tiny_encoder)


def test_the_fingerprint_follows_the_files_not_the_folder(encoder, tmp_path):
    same, other = build_tiny_encoder(tmp_path / "same"), build_tiny_encoder(tmp_path / "other", 1)
    assert Encoder(str(same)).fingerprint == encoder.fingerprint != Encoder(str(other)).fingerprint


@pytest.mark.parametrize("name", ["tokenizer.json", "model.safetensors", "config.json"])
def test_a_missing_or_truncated_file_is_refused(tiny_encoder, tmp_path, name):
    missing, cut = (shutil.copytree(tiny_encoder, tmp_path / kind) for kind in ("missing", "cut"))
    (missing / name).unlink()
    with pytest.raises(AesfeatError, match=f"has no {name}"):
        Encoder(str(missing)).check()
    (cut / name).write_bytes((cut / name).read_bytes()[:40])
    with pytest.raises(AesfeatError, match="cannot be used"):
        Encoder(str(cut)).layer_means(["the cat"])


def test_missing_weights_are_refused_not_made_up(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "partial")
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(AesfeatError, match=r"lack encoder\.layer\.1"):
        Encoder(str(folder)).layer_means(["the cat"])


def test_a_mistyped_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(AesfeatError, match="is not a folder"):
        Encoder(str(tmp_path / "nowhere")).check()


def test_only_the_start_of_a_huge_run_of_symbols_is_read(tiny_encoder):
    encoder = Encoder(tiny_encoder)
    words = len(encoder.token_ids("We won today"))
    assert len(encoder.token_ids("We won " + "! " * 500 + "today")) == words + 500
    assert len(encoder.token_ids("We won " + "! " * 20_000 + "today")) <= words + 700


@pytest.mark.parametrize("piece", [".", "😀", "😀 ", "“", "7", "1, ", "é", "a ", "!?"])
def test_only_the_start_of_a_huge_run_is_kept(piece):
    kept = without_long_runs(f"We won {piece * 20_000} today.")
    assert kept.startswith(f"We won {piece * 100}") and kept.endswith("today.")
    assert 690 < len("".join(kept.split())) < 720


def test_a_huge_run_of_spaces_is_cut_and_still_parts_the_words():
    kept = without_long_runs("We won" + "\xa0" * 50_000 + "today.")
    assert kept.split() == ["We", "won", "today."] and len(kept) < 10_020


def test_an_ordinary_essay_is_unchanged():
    text = f"We won{'!' * 600} It was sooooo good 😀😀😀{' ' * 9_000}I saw 1, 2, 3 goals.\n\n" * 3
    assert without_long_runs(text) == text
