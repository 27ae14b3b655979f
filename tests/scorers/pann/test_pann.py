"""PANN from essays to scores, with a frozen encoder."""

from dataclasses import replace

import numpy as np
import pytest

from aesfeat import (
    AesfeatError,
    Corpus,
    Essay,
    Prompt,
    Recipe,
    Scale,
    Task,
    Workspace,
    evaluate,
    load_model,
    metrics,
    train,
)
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.scorers.pann import Pann
from tests.observing import learned

WORKSPACE = {"jobs": 1, "device": "cpu"}


def recipe(encoder, features=None, protocol=None, seed=0, **settings):
    settings = {"pann": {"epochs": 2, "batch_size": 16, **settings}}
    return Recipe("pann", features, protocol, encoder, seed=seed, settings=settings)


def fitted(corpus, *args, **settings):
    return train(corpus, recipe(*args, **settings), Workspace(**WORKSPACE), folds=0)


def raw(model, corpus):
    return np.array([score.raw_score for score in model.score(corpus)])


def agreement(model, corpus):
    return np.corrcoef(raw(model, corpus), corpus.human)[0, 1]


@pytest.fixture(scope="module")
def new(sample):
    return next(iter(sample.by_prompt().values()))


@pytest.fixture(scope="module")
def sources(sample, new):
    return sample.where(lambda essay: essay.prompt not in new.prompts)


@pytest.fixture(scope="module")
def model(sources, tiny_encoder):
    return fitted(sources, tiny_encoder)


def test_it_ranks_the_essays_of_an_unseen_prompt(model, new):
    assert agreement(model, new) > 0.8


def test_the_network_learns_without_the_linear_path(sources, new, tiny_encoder):
    direct = fitted(sources, tiny_encoder, placement=False, epochs=10)
    assert agreement(direct, new) > 0.7
    assert np.abs(raw(direct, new) - new.human).mean() < 0.8 * new.human.std()


def test_a_score_is_the_same_alone_in_a_batch_and_from_a_saved_model(model, new, tmp_path):
    together = raw(model, new)
    assert [raw(model, new.with_essays([e]))[0] for e in new.essays[:4]] == list(together[:4])
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model", workspace=Workspace(tmp_path / "empty", **WORKSPACE))
    assert np.array_equal(raw(loaded, new), together)


def test_seeds_repeat_exactly(model, sources, new, tiny_encoder):
    assert np.array_equal(raw(fitted(sources, tiny_encoder), new), raw(model, new))
    assert not np.array_equal(raw(fitted(sources, tiny_encoder, seed=1), new), raw(model, new))


@pytest.mark.parametrize("part", ["nia", "asa", "cst", "concatenations"])
def test_each_switch_changes_the_model(part, sources, new, tiny_encoder):
    every = dict.fromkeys(["nia", "asa", "cst"], True)
    whole, without = (
        fitted(sources, tiny_encoder, ["bert", "panet"], **every | {part: on})
        for on in (True, False)
    )
    assert not np.array_equal(raw(without, new), raw(whole, new))


def test_the_held_out_prompt_s_ratings_and_other_essays_change_no_score(sample, new, tiny_encoder):
    watched = set(new.ids[:5])
    lowest = new.prompts[new.essays[0].prompt].scale.minimum

    def spoil(essay):
        if essay.prompt not in new.prompts:
            return essay
        text = essay.text if essay.id in watched else essay.text[::-1]
        return replace(essay, text=text, human=lowest)

    def scores(corpus):
        results = evaluate(corpus, recipe(tiny_encoder), workspace=Workspace(**WORKSPACE))
        return [(s.score, s.raw_score, s.low, s.high) for s in results.scores if s.id in watched]

    assert scores(sample.with_essays(map(spoil, sample))) == scores(sample)


def test_every_source_prompt_is_predicted_by_a_member_that_never_saw_it(model, sample):
    # The network can learn random ratings by heart, so only a leak could predict them.
    random = np.random.default_rng(0)
    noise = [random.choice(sample.prompts[essay.prompt].scale.points) for essay in sample]
    corpus = sample.with_essays(replace(e, human=n) for e, n in zip(sample, noise, strict=True))
    examples = replace(learned(model).examples(corpus), corpus=corpus)
    task = Task(examples.take(np.arange(80)), examples.take(np.arange(80, 120)), CROSS_PROMPT, 0)
    scorer = Pann(placement=False, dropout=0, learning_rate=0.02, epochs=20, batch_size=40)
    fit = scorer.fit(task)
    assert fit.held_out.corpus.ids == corpus.ids[:120]
    assert abs(np.corrcoef(fit.held_out_raw, noise[:120])[0, 1]) < 0.25
    assert np.corrcoef(scorer.predict(fit.state, examples), noise)[0, 1] > 0.4


def test_an_essay_far_from_its_prompt_scores_below_the_typical(model, new):
    examples, predict = learned(model).examples(new), model.plan.scorer.predict
    state = learned(model).regressor(new.essays[0].prompt).weights
    near, far = ({"mismatch": {"start": start, "length": 0.1}} for start in (-1, 2))
    on_topic, off_topic = (predict(state | ramp, examples) for ramp in (near, far))
    assert (off_topic < on_topic).all()
    assert off_topic.max() < new.human.mean() < on_topic.max()


@pytest.mark.parametrize("features", [None, ["surface"], ["ngrams", "surface"]])
def test_one_small_prompt(features, new, tiny_encoder):
    small = new.with_essays(new.essays[:24])
    model = fitted(small, tiny_encoder, features, "within-prompt")
    assert agreement(model, new.with_essays(new.essays[24:])) > 0.7


def test_one_source_prompt_without_text_or_encoder(sources, new):
    one = next(iter(sources.by_prompt().values()))
    one = replace(one, prompts={name: replace(p, text="") for name, p in one.prompts.items()})
    assert agreement(fitted(one, "/no/encoder", ["surface"]), new) > 0.7


def test_a_prompt_for_every_essay(sources, new, tiny_encoder):
    prompts = {e.id: replace(sources.prompts[e.prompt], id=e.id) for e in sources}
    scattered = Corpus(tuple(replace(e, prompt=e.id) for e in sources), prompts)
    assert agreement(fitted(scattered, tiny_encoder), new) > 0.7


def test_equal_ratings_give_that_rating(sources, tiny_encoder):
    essays = tuple(Essay(e.id, "p", e.text, 2.0) for e in sources.essays[:12])
    corpus = Corpus(essays, {"p": Prompt("p", "Write.", scale=Scale(0, 4))})
    assert {score.score for score in fitted(corpus, tiny_encoder).score(corpus)} == {2}


def test_table_3_runs_row_by_row(sources, new, tiny_encoder):
    assert len(Pann.components) == 11
    for name in ("PA-net", "EQ-net + NIA&ASA"):
        settings = {key: value for key, value in Pann.components[name].items() if "." not in key}
        features = sorted({*Pann.default_features, "panet"} - set(settings.pop("features")))
        assert raw(fitted(sources, tiny_encoder, features, **settings), new).std() > 0


def test_shuffled_ratings_give_no_agreement(sample, tiny_encoder):
    random, essays = np.random.default_rng(0), []
    for part in sample.by_prompt().values():
        ratings = random.permutation(part.human)
        essays += [replace(e, human=rating) for e, rating in zip(part, ratings, strict=True)]
    shuffled = sample.with_essays(essays)
    results = evaluate(shuffled, recipe(tiny_encoder), workspace=Workspace(**WORKSPACE))
    assert abs(metrics(results)["mean"]["qwk"]) < 0.2


def test_thresholds_must_be_in_order():
    with pytest.raises(AesfeatError, match=r"pann\.low cannot be 0\.9"):
        Pann(low=0.9)
