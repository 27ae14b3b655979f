"""A loaded model stays ready, can be shared by threads, and can do without the cache."""

import gc
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import aesfeat
from aesfeat import AesfeatError, Recipe, Workspace, load_model, train
from aesfeat.featurizers.base import DERIVED_KEPT
from aesfeat.featurizers.builtin import ngrams
from aesfeat.scorers.pann import fine_tuning
from aesfeat.text.encoder.loaded import Loaded
from tests.commands import PLUGIN
from tests.observing import computed
from tests.rubric import rubric_rows, unrated

TUNED = {"pann": {"trainable_layers": 1, "epochs": 1}}


@pytest.fixture(scope="module")
def corpus(sample):
    return sample.with_essays(sample.essays[::4])


@pytest.fixture(scope="module")
def folders(corpus, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    recipes = {
        "svr": Recipe("svr", ["neurons", "bert", "ngrams"], encoder=tiny_encoder),
        "tuned": Recipe("pann", ["bert", "surface"], encoder=tiny_encoder, settings=TUNED),
    }
    for name, recipe in recipes.items():
        train(corpus, recipe, Workspace(jobs=1), folds=0).save(folder / name)
    return folder


def without_cache(folder, **options):
    return load_model(folder, workspace=Workspace(folder / "cache", caching=False), **options)


@pytest.mark.parametrize("name", ["svr", "tuned"])
def test_without_a_cache_the_scores_and_the_work_are_the_same(name, folders, sample, tmp_path):
    new = sample.with_essays(sample.essays[1::12])
    cached = load_model(folders / name, workspace=Workspace(tmp_path, jobs=1))
    model = without_cache(folders / name)
    for each in (cached, model):
        each.score(sample.with_essays(sample.essays[2::40]))  # The prompts' wordings are read.
    with computed() as usual:
        expected = aesfeat.score(new, cached).scores
    for _ in range(2):  # The first call leaves nothing for the second.
        with computed() as work:
            assert aesfeat.score(new, model).scores == expected
        assert work == usual and work["measured", "encoder-5"] >= len(new)
    assert not (folders / name / "cache").exists()


def test_without_a_cache_targets_share_their_measurements(tmp_path):
    targets = aesfeat.read_corpus(rubric_rows(20, "a"), target=["Ideas", "Word Choice"])
    aesfeat.train(targets, Recipe(features=["lengths"], plugins=[PLUGIN]), folds=0).save(tmp_path)
    model, rows = without_cache(tmp_path, plugins=[PLUGIN]), unrated(rubric_rows(3, "a", seed=1))
    with computed() as work:
        aesfeat.score(aesfeat.read_corpus(rows), model)
    assert work["measured", "lengths"] == 3
    with computed() as work:
        model.score(aesfeat.read_corpus(rows[:1]))
    assert work["measured", "lengths"] == 1


def test_training_needs_the_cache(corpus):
    with pytest.raises(AesfeatError, match="Only a saved model"):
        train(corpus, Recipe(features=["surface"]), Workspace(caching=False), folds=0)


@pytest.mark.parametrize("name", ["svr", "tuned"])
def test_threads_get_the_scores_of_one_thread_and_leave_its_limits(name, folders, sample):
    model, essays = without_cache(folders / name), sample.essays[1::5]

    def score(essay):
        return model.score_text(essay.text, essay.prompt)

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(8) as pool:
        together = list(pool.map(score, essays))
        assert {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"} == {2}
    assert together == list(map(score, essays))


def test_a_fine_tuned_encoder_is_loaded_once_and_goes_with_its_model(folders, corpus, monkeypatch):
    gc.collect()
    model, before = load_model(folders / "tuned"), len(fine_tuning._tuned)
    first, second = corpus.essays[:2]
    model.score_text(first.text, first.prompt)
    with monkeypatch.context() as patch:
        patch.delattr(Loaded, "new_model")
        again = model.score_text(second.text, second.prompt)
    assert again == load_model(folders / "tuned").score_text(second.text, second.prompt)
    del model
    gc.collect()
    assert len(fine_tuning._tuned) == before


def test_a_model_of_many_prompts_builds_its_tables_once(tmp_path, monkeypatch):
    rows = rubric_rows(10, "abcdefgh"[: DERIVED_KEPT + 1])
    corpus = aesfeat.read_corpus(rows, target="Ideas", scale="1:6")
    train(corpus, Recipe(features=["ngrams"]), Workspace(jobs=1), folds=0).save(tmp_path)
    model = without_cache(tmp_path)
    scores = model.score(corpus)
    monkeypatch.delattr(ngrams, "GramIndex")
    assert model.score(corpus) == scores
