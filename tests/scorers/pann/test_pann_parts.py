"""PANN's losses, synthetic data and placement, against values worked out by hand."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from aesfeat import Corpus, Essay, Prompt, Scale
from aesfeat.scorers.pann import network, trainer
from aesfeat.scorers.pann.ensemble import fit_linear, held_out_essays, quality_levels
from aesfeat.scorers.pann.placement import fit_placement, place, ramp
from aesfeat.scorers.pann.readers import NO_TEXT, FrozenReader, alone
from aesfeat.scorers.pann.synthetic import contrasts, grades, pre_scores, scramble
from aesfeat.scorers.pann.trainer import bucketed, stages, within_tokens
from tests.observing import told
from tests.scorers.made_examples import examples, task

# Norms 5, 5, 5, 1 against 1, 1, 4.5, 1; cosines 0.6, 0.6, 0.8, -1.
FIRST = torch.tensor([[3.0, 4], [3, 4], [3, 4], [1, 0]])
SECOND = torch.tensor([[1.0, 0], [1, 0], [0, 4.5], [-1, 0]])
SAME = torch.tensor([True, False, False, False])
PAPER_THRESHOLDS = (0.3, 0.8)


def test_norm_invariant_loss():
    for pair in ((FIRST, SECOND), (SECOND, FIRST)):
        assert trainer.norm_invariant_loss(*pair, SAME, margin=2).tolist() == [4, 0, 1.5, 2]


def test_angular_shift_loss():
    found = trainer.angular_shift_loss(FIRST, SECOND, SAME, margin=0.5)
    assert found.tolist() == pytest.approx([0.4, 0.1, 0.3, 0], abs=1e-6)


def test_nothing_is_computed_on_an_input_without_columns():
    """On MPS that aborts the process."""

    class AsMps(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            if any(isinstance(arg, torch.Tensor) and not arg.numel() for arg in args):
                assert operation is torch.ops.aten.new_empty.default
            return operation(*args, **kwargs or {})

    rows, nothing = np.arange(3), torch.zeros(3, 0)
    inputs = network.Inputs(nothing, rows, nothing, rows, None)
    net = network.Network(inputs.shape(0, 2, 4), dropout=0.5)
    with AsMps():
        scores = net(FrozenReader(nothing, rows)(alone(rows)), inputs, rows)
        scores.sum().backward()
    assert scores.tolist() == [[0.5] * 3] * 2
    net.from_essay.bias.data.normal_()
    assert torch.equal(net.from_essay(nothing), net.from_essay.bias.expand(2, 3, 4))


def test_counterfactual_scores():
    before = pre_scores(np.array([[0.5, 1.0]]))
    assert before[0] == pytest.approx([0.55, 0.5, 0.45, 1, 1, 0.9])
    assert trainer.merged_score(0.55, 0.3, 0.8) == pytest.approx(0.5)


@pytest.mark.parametrize(("share", "changed"), [(0.2, 8), (0.3, 12), (0.5, 20)])
def test_scrambling_replaces_its_share_of_tokens(share, changed):
    tokens = np.full(40, -1)
    assert (scramble(tokens, share, 100, np.random.default_rng(0)) != tokens).sum() == changed


def attended(word_vectors, prompt, frequencies, essay):
    """A one-member attention whose words keep their two dimensions, and one essay's matches."""
    tokens, counts = np.unique(prompt, return_counts=True)
    part = SimpleNamespace(tokens=tokens, counts=counts, frequencies=np.array([frequencies]))
    vectors, words = np.array(word_vectors), np.arange(len(word_vectors))
    matches = network.Matches.of([part], [essay], words, vectors.__getitem__, torch.FloatTensor)
    inputs = network.Inputs(torch.zeros(1, 0), words[:1], torch.zeros(1, 0), words[:1], matches)
    attention = network.Network(inputs.shape(0, 1, 1) | {"word_width": 2}).attention
    attention.words.weight.data.copy_(torch.eye(2))
    return attention, matches


def test_attention_weighs_tokens_by_salience_and_count():
    attention, matches = attended([[1, 0], [0, 0]], [0, 1, 1], [[10], [5]], [0])
    attention.hidden.weight.data.fill_(math.atanh(0.5))
    attention.context.weight.data.fill_(math.log(3) / 4)  # Eight units of 0.5 give log 3.
    assert attention(matches, np.array([0]))[0, 0, 0].item() == pytest.approx((3 * 10 + 2 * 5) / 5)


def test_trained_word_vectors_count_the_words_in_each_kernel():
    # Cosines with the prompt's word are 1, -1 and 0.1, and kernels lie at -1, 0 and 1.
    vectors, essay = [[2, 0], [-1, 0], [0.1, 0.99**0.5]], [0, 0, 0, 1, 2, 2]
    attention, matches = attended(vectors, [0], [[0, 0, 0]], essay)
    found = attention(matches, np.array([0]))[0, 0, 3:]
    assert found.expm1().tolist() == pytest.approx([1, 2 * math.exp(-0.5), 3], abs=1e-4)
    found.sum().backward()
    assert attention.words.weight.grad.abs().max() > 1


def test_stages():
    assert stages(1, 5, True) == ("cnaa", "scoring", "scoring", "scoring", "cst", "cst")
    assert stages(0, 1, True) == ("scoring", "cst")
    assert stages(0, 2, False) == ("scoring", "scoring")


def test_concatenations_are_of_four_kinds_and_hidden_with_either_part():
    scores, prompt = np.tile([1, 0.8, 0.5, 0.3, 0], 200), np.repeat([0, 1], 500)
    sees = np.array([prompt == 0, prompt >= 0])
    made = contrasts(scores, prompt, sees, [0, 1], PAPER_THRESHOLDS, np.random.default_rng(0))
    assert made.originals == 800
    assert np.array_equal(made.is_high[:800], np.tile([True, True, False, False], 200))
    parts = made.texts[800:]
    kind = np.array([*np.tile(["high", "high", "middle", "low", "low"], 200), *["prompt"] * 2])
    assert set(map(" ".join, kind[parts])) == {
        *("high high", "high low", "low low", "high prompt", "low prompt")
    }
    has_high = (kind[parts] == "high").any(1)
    assert not made.is_high[800:][~has_high].any()
    assert 0.3 < made.is_high[800:][has_high].mean() < 0.7
    origin = np.array([*prompt, 0, 1])[parts]
    assert (made.content[800:, None] == origin).any(1).all()
    assert np.array_equal(made.visible[0, 800:], (origin == 0).all(1))


def test_cnaa_needs_both_high_and_low_essays():
    given = np.array([0.9, 0.5]), np.zeros(2, int), np.ones((1, 2), bool), []
    assert contrasts(*given, PAPER_THRESHOLDS, None) is None


def test_a_three_level_scale_keeps_its_own_levels():
    essays = tuple(Essay(str(level), "p", "text") for level in range(3))
    corpus = Corpus(essays, {"p": Prompt("p", scale=Scale(0, 2))})
    levels = quality_levels(corpus, np.array([0, 0.5, 1]))
    assert grades(levels, 0.5, 0.6).tolist() == [-1, 0, 1]


def test_a_frozen_concatenation_is_the_length_weighted_mean():
    reader = FrozenReader(torch.tensor([[0.0, 4], [8, 0]]), np.array([30, 10]))
    assert reader(np.array([[0, 1], [1, NO_TEXT]])).tolist() == [[2, 3], [8, 0]]


@pytest.mark.parametrize("seed", range(3))
def test_batches_hold_each_row_once_with_little_padding(seed):
    random = np.random.default_rng(seed)
    sizes = np.column_stack([random.integers(1, 3, 500), random.integers(10, 512, 500)])
    batches = bucketed(np.arange(500), sizes[:, 1], 32, random)
    assert max(map(len, batches)) <= 32
    assert sum(len(rows) * sizes[rows, 1].max() for rows in batches) < 1.2 * sizes[:, 1].sum()
    parts = [part for rows in batches for part in within_tokens(rows, sizes, 2048)]
    assert sorted(np.concatenate(parts)) == list(range(500))
    assert max(sizes[rows, 0].sum() * sizes[rows, 1].max() for rows in parts) <= 2048


def test_the_linear_path_learns_from_contrasts_not_from_prompt_means():
    random = np.random.default_rng(0)
    prompt, own = np.repeat([0, 1, 2], 400), random.normal(size=1200)
    columns = (own + 3 * prompt)[:, None].astype(np.float32)  # Later prompts demand more.
    weights, offsets, _ = fit_linear(columns, 2 * own, prompt, prompt == np.arange(3)[:, None])
    assert weights[:, 0] == pytest.approx(2, abs=0.1)
    assert np.diff(offsets) == pytest.approx(6, abs=0.3)


ESSAY, ANSWER = "Describe a journey.", "Explain the ending of the story."


def placed_by(sources):
    """From (wording, grade, demand) of many prompts, to the rating that a quality of 0 earns."""
    sources = sources * 20
    prompts = [Prompt("p", text, scale=Scale(0, 10), grade=grade) for text, grade, _ in sources]
    prompt, own = np.repeat(range(len(sources)), 50), np.tile([-1.0, 1], 25 * len(sources))
    demand = np.array([source[2] for source in sources])[prompt]
    state, _ = fit_placement(prompts, prompt, 0.5 + 0.1 * own, own + demand)
    return lambda text, grade=None: place(
        state, Prompt("new", text, scale=Scale(0, 10), grade=grade), np.zeros(1)
    )[0]


def test_a_grade_s_demand_is_learnt_for_each_kind_of_task():
    sources = [(ESSAY, 6, -1), (ESSAY, 10, 1), (ANSWER, 6, 0), (ANSWER, 10, 0)]
    rating = placed_by(sources)
    essays = [rating(ESSAY, grade) for grade in (6, 9, None, 16)]
    assert essays == pytest.approx([0.6, 0.45, 0.5, 0.3], abs=0.01)
    assert rating(ANSWER, 10) == pytest.approx(0.5)


@pytest.mark.parametrize("grade", [None, 7])
def test_a_grade_changes_nothing_where_the_sources_do_not_differ_in_it(grade):
    rating = placed_by([(ESSAY, grade, 1), (ANSWER, grade, -1)])
    with told() as notices:
        assert rating(ESSAY, 3) == pytest.approx(rating(ESSAY))
    assert "grade moves no score" in notices[0]


def test_version_1_takes_a_stated_reading_as_it_takes_a_passage():
    state = {"typical": 0.5, "slope": 1.0, "penalty": 0.0, "centre": np.array([math.log(10), 0.5])}
    state |= {"demand": np.array([0, 0, 2.0]), "log_spread": np.array([math.log(0.1), 0, 0])}
    plain, stated, given = (
        place(state, Prompt("new", ESSAY, scale=Scale(0, 10), **said), np.zeros(1))[0]
        for said in ({}, {"has_reading": True}, {"source": "A tale."})
    )
    assert (plain, stated, given) == pytest.approx((0.6, 0.4, 0.4))


def test_a_whole_essay_on_a_reading_is_placed_as_an_essay():
    on_reading = "Using details from the article, write an essay on dams."
    rating = placed_by([(ESSAY, None, 1), (ANSWER, None, -1)])
    assert rating(on_reading) == pytest.approx(0.4, abs=0.01)
    rating = placed_by([(ESSAY, None, 1), (on_reading, None, -1)])
    assert rating(on_reading) == pytest.approx(0.6, abs=0.01)


def test_placement_learns_that_open_writing_demands_more():
    wordings = ["Explain the ending of the story.", "Describe a journey."]
    prompts = [Prompt(str(n), wordings[n % 2], scale=Scale(0, 10)) for n in range(20)]
    prompt, own = np.repeat(range(20), 50), np.tile([-1.0, 1], 500)
    unit = 0.5 + 0.2 * own
    state, held_out = fit_placement(prompts, prompt, unit, own + 2 * (prompt % 2))
    assert held_out == pytest.approx(unit, abs=0.03)
    placed = [place(state, new, np.array([1.0]))[0] for new in prompts[:2]]
    assert placed == pytest.approx([0.7, 0.3], abs=0.03)
    untold = Prompt("new", scale=Scale(0, 10))
    assert place(state, untold, np.array([1.0])) == pytest.approx(0.5)


def test_held_out_scores_are_placed_without_their_prompt():
    prompts = [Prompt(str(n), scale=Scale(0, 10)) for n in range(3)]
    prompt, own = np.repeat(range(3), 20), np.tile([-1.0, 1], 30)
    _, held_out = fit_placement(prompts, prompt, 0.4 + 0.1 * own + 0.3 * (prompt == 2), own)
    assert held_out[prompt == 2].mean() == pytest.approx(0.4)


def test_a_mismatch_takes_the_credit_above_typical_and_then_the_penalty():
    prompts, own = [Prompt("p", scale=Scale(0, 10))], np.tile([-1.0, 1], 10)
    state, _ = fit_placement(prompts, np.zeros(20, int), 0.5 + 0.1 * own, own, penalty=0.5)
    placed = place(state, prompts[0], np.array([2.0, 2, 2, -1]), np.array([0, 0.5, 1, 1]))
    assert placed == pytest.approx([0.7, 0.575, 0.45, 0.35])


def test_the_mismatch_ramp_keeps_out_of_real_essays_way():
    wrong = np.linspace(0, 0.2, 101)
    assert ramp(wrong + 0.5, wrong) == pytest.approx({"start": 0.14, "length": 0.08})
    assert ramp(wrong, wrong) == pytest.approx({"start": 0.006, "length": 0.08})


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("members", [1, 8])
def test_no_pann_member_is_left_with_only_the_small_prompt(seed, members):
    made = task(examples(np.zeros(212), x=np.zeros((212, 1))), 200)
    prompt = np.repeat([0, 1], [200, 12])
    held = held_out_essays(made, prompt, members, "prompts", np.random.default_rng(seed))
    assert held.any(axis=1).all()
    assert (~held).sum(axis=1).min() > 160
