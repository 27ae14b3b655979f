import pytest

from aesfeat import Corpus, Essay, Prompt, Scale
from aesfeat.models.splits import hold_out_for_tuning
from aesfeat.support.console import collect_notices


def corpus_of(**sizes):
    essays = (Essay(f"{p}{i}", p, f"text {i}", i % 4) for p, n in sizes.items() for i in range(n))
    return Corpus(tuple(essays), {p: Prompt(p, scale=Scale(0, 3)) for p in sizes})


@pytest.mark.parametrize("seed", range(6))
def test_a_stray_prompt_is_not_learned_from(seed):
    with collect_notices() as notices:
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
