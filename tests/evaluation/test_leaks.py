"""No rating of a test essay, and no group column, may reach a model."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from aesfeat import Essay, Recipe, evaluate, read_corpus
from aesfeat.corpora.folds import draw_folds
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from tests.example_plugin import Lengths, Line


def mean_qwk(results):
    kappas = []
    for prompt in results.corpus.prompts:
        pairs = [(int(s.human), int(s.score)) for s in results.scores if s.prompt == prompt]
        kappas.append(cohen_kappa_score(*np.array(pairs).T, weights="quadratic", labels=range(6)))
    return np.mean(kappas)


def shuffled(corpus):
    random = np.random.default_rng(0)
    return corpus.with_essays(
        replace(essay, human=float(rating))
        for part in corpus.by_prompt().values()
        for essay, rating in zip(part, random.permutation(part.human), strict=True)
    )


def flipped(corpus, ids):
    """With these essays' ratings turned upside down, in every column."""

    def flip(essay):
        labels = {name: 1 - value for name, value in essay.labels.items()}
        return replace(essay, human=6 - essay.human, raters=(), labels=labels)

    return corpus.with_essays(flip(essay) if essay.id in ids else essay for essay in corpus)


def outputs(results, ids):
    return [replace(score, human=None) for score in results.scores if score.id in ids]


@pytest.mark.parametrize(("model", "features"), [("svr", ["ngrams"]), ("pann", None)])
def test_shuffled_ratings_cannot_be_predicted(model, features, sample, tiny_encoder):
    # Few n-grams are kept, so that choosing them with the test ratings would show.
    settings = {"ngrams": {"size": 100}} if features else {}
    recipe = Recipe(model, features, encoder=tiny_encoder, settings=settings)
    assert mean_qwk(evaluate(sample, recipe)) > 0.5
    # By chance alone, the mean of three prompts of 40 has a standard deviation of 0.09.
    assert abs(mean_qwk(evaluate(shuffled(sample), recipe))) < 0.25


@pytest.mark.parametrize(
    "choices",
    [
        {"features": ["surface", "ngrams", "thesis-errors"]},
        {"features": ["surface"], "settings": {"svr": {"tune": "pc"}}},
        {"model": "pann", "features": ["surface"], "protocol": "within-prompt"},
    ],
    ids=["svr", "svr tuned jointly", "pann"],
)
def test_a_test_folds_ratings_change_none_of_its_scores(choices, sample):
    corpus = sample.with_essays(sample.essays[:80] if "settings" in choices else sample.essays[:40])
    folds = draw_folds(corpus, 3, seed=0)
    tested = {essay for essay, fold in folds.items() if fold == 1}
    before, after = (
        evaluate(version, Recipe(**choices), folds=folds)
        for version in (corpus, flipped(corpus, tested))
    )
    assert outputs(before, tested) == outputs(after, tested)
    assert outputs(before, folds.keys() - tested) != outputs(after, folds.keys() - tested)


@pytest.mark.parametrize("model", ["svr", "pann"])
def test_across_prompts_a_score_depends_on_that_essay_alone(model, sample, tiny_encoder):
    corpus = sample.with_essays(sample.essays[:80:2])
    recipe = Recipe(model, ["surface", "ri", "bert", "panet"], "cross-prompt", tiny_encoder)
    held = corpus.by_prompt()["service"].ids
    kept, rewritten = held[:8], held[8:]
    changed = corpus.with_essays(
        replace(e, text=f"Volunteers {e.text[::-1]} community") if e.id in rewritten else e
        for e in flipped(corpus, held)
    )
    before, after = evaluate(corpus, recipe), evaluate(changed, recipe)
    assert outputs(before, kept) == outputs(after, kept)
    sources = corpus.by_prompt()["late_start"].ids
    assert outputs(before, sources) != outputs(after, sources)


def test_featurizers_and_scorers_see_no_group_and_no_test_rating():
    corpus = read_corpus(ESSAYS, prompts=PROMPTS, groups=["cohort", "writer_position"])
    corpus = corpus.with_essays(
        replace(essay, raters=(essay.human, 1.0), labels={"style": essay.human}) for essay in corpus
    )
    assert all(essay.groups for essay in corpus)
    fitted, measured, predicted = [], [], []

    class Spy(Lengths):
        name, learns_from, cached = "spy", "ratings", False

        def fit(self, batch):
            fitted.extend(batch.corpus)
            return {"ids": batch.corpus.ids}

        def measure(self, batch, state):
            measured.extend(batch.corpus)
            return super().measure(batch, state)

    class Eye(Line):
        name = "eye"

        def fit(self, task):
            both = (task.train + task.tune).corpus
            fitted.extend(both)
            fit = Line().fit(task)
            return replace(fit, state={**fit.state, "ids": both.ids})

        def predict(self, state, examples):
            predicted.extend(examples.corpus)
            learned = {*state["ids"], *examples.features.state("spy", None).state["ids"]}
            assert learned and learned.isdisjoint(examples.corpus.ids)
            return super().predict(state, examples)

    for protocol in ("within-prompt", "cross-prompt"):
        evaluate(corpus, Recipe("eye", [Spy()], protocol, plugins=[Eye]), folds=3)
    assert sorted(essay.id for essay in predicted) == sorted(2 * corpus.ids)
    assert {essay.id for essay in fitted} == {essay.id for essay in measured} == set(corpus.ids)
    assert all(essay.human is not None and not essay.groups for essay in fitted)
    assert all(e == Essay(e.id, e.prompt, e.text) for e in measured + predicted)
