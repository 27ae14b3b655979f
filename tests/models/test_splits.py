import pytest

from aesfeat import AesfeatError, Corpus, Essay, Prompt, Recipe, Scale, Workspace, evaluate, train
from tests.example_plugin import Lengths, Line
from tests.observing import told


def corpus_of(**sizes):
    essays = (Essay(f"{p}{i}", p, f"text {i}", i % 4) for p, n in sizes.items() for i in range(n))
    return Corpus(tuple(essays), {p: Prompt(p, scale=Scale(0, 3)) for p in sizes})


def first_task(corpus, protocol, seed=0):
    """The essays that a scorer is given to train on, and to tune on."""
    given = []

    class Watching(Line):
        def fit(self, task):
            given.append((task.train.corpus, task.tune.corpus))
            return super().fit(task)

    settings, plugins = {"credit": {"enabled": False}}, [Watching, Lengths]
    recipe = Recipe("line", protocol=protocol, seed=seed, settings=settings, plugins=plugins)
    train(corpus, recipe, Workspace(jobs=1), folds=0)
    return given[0]


@pytest.mark.parametrize("seed", range(6))
def test_a_stray_prompt_is_not_learned_from(seed):
    with told() as notices:
        training, tuning = first_task(corpus_of(large=150, typo=2), "cross-prompt", seed)
    assert (len(training), len(tuning), list((training + tuning).prompts)) == (120, 30, ["large"])
    assert "Prompt typo has fewer" in " ".join(notices)


@pytest.mark.parametrize("seed", range(6))
def test_the_prompt_with_most_essays_trains(seed):
    training, tuning = first_task(corpus_of(large=200, small=12), "cross-prompt", seed)
    assert (list(training.prompts), list(tuning.prompts)) == (["large"], ["small"])


def test_many_tiny_prompts_are_all_kept():
    training, tuning = first_task(corpus_of(**{f"p{n}_": 3 for n in range(50)}), "cross-prompt", 0)
    assert (len(training), len(tuning)) == (120, 30)
    assert not set(training.prompts) & set(tuning.prompts)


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
        first_task(corpus_of(**{f"p{n}_": size for n in range(prompts)}), protocol)
    assert any("protocol='cross-prompt'" in message for message in notices) == advised


def test_a_refusal_of_the_folds_names_the_option_as_a_program_gives_it():
    recipe = Recipe("line", protocol="cross-prompt", plugins=[Line, Lengths])
    with pytest.raises(AesfeatError, match=r"at least 2 groups, not 1\. Raise `folds`"):
        evaluate(corpus_of(a=20, b=20), recipe, folds=1)
