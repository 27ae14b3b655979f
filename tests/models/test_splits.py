import numpy as np
import pytest

from aesfeat import Corpus, Essay, Prompt, Scale
from aesfeat.models.splits import check_learnable, hold_out_for_tuning
from aesfeat.scorers.pann.ensemble import held_out_essays
from tests.models.made_examples import examples, task
from tests.observing import told


def corpus_of(**sizes):
    essays = (Essay(f"{p}{i}", p, f"text {i}", i % 4) for p, n in sizes.items() for i in range(n))
    return Corpus(tuple(essays), {p: Prompt(p, scale=Scale(0, 3)) for p in sizes})


@pytest.mark.parametrize("seed", range(6))
def test_a_stray_prompt_is_not_learned_from(seed):
    with told() as notices:
        split = hold_out_for_tuning(corpus_of(large=150, typo=2), "cross-prompt", seed)
    assert (len(split.train), len(split.tune), list(split.both.prompts)) == (120, 30, ["large"])
    assert "typo" in notices[0]


@pytest.mark.parametrize("seed", range(6))
def test_the_prompt_with_most_essays_trains(seed):
    split = hold_out_for_tuning(corpus_of(large=200, small=12), "cross-prompt", seed)
    assert (list(split.train.prompts), list(split.tune.prompts)) == (["large"], ["small"])


def test_many_tiny_prompts_are_all_kept():
    split = hold_out_for_tuning(corpus_of(**{f"p{n}_": 3 for n in range(50)}), "cross-prompt", 0)
    assert (len(split.train), len(split.tune)) == (120, 30)
    assert not set(split.train.prompts) & set(split.tune.prompts)


@pytest.mark.parametrize(
    ("prompts", "size", "protocol", "advised"),
    [
        (5, 99, "within-prompt", True),
        (5, 100, "within-prompt", False),
        (4, 20, "within-prompt", False),
        (5, 20, "cross-prompt", False),
    ],
)
def test_many_small_prompts_are_pointed_to_one_shared_model(prompts, size, protocol, advised):
    with told() as notices:
        check_learnable(corpus_of(**{f"p{n}_": size for n in range(prompts)}), protocol)
    assert any("--protocol cross-prompt" in message for message in notices) == advised


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("members", [1, 8])
def test_no_pann_member_is_left_with_only_the_small_prompt(seed, members):
    made = task(examples(np.zeros(212), x=np.zeros((212, 1))), 200)
    prompt = np.repeat([0, 1], [200, 12])
    held = held_out_essays(made, prompt, members, "prompts", np.random.default_rng(seed))
    assert held.any(axis=1).all()
    assert (~held).sum(axis=1).min() > 160
