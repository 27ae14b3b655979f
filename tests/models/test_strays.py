"""An essay that is no attempt at the task keeps its rating, teaches nothing and is not picked."""

from dataclasses import replace

import numpy as np
import pytest

import aesfeat
from aesfeat import AesfeatError, Corpus, Essay, Recipe, Scale, Workspace
from aesfeat.corpora.folds import draw_folds
from tests.models.saved import saved_as
from tests.observing import learned, told

HERE = Workspace(jobs=1)
QUICK = Recipe(features=["extent", "surface"], settings={"credit": {"enabled": False}})
BREAD = (
    "To bake good bread you need flour, water, yeast and salt. First mix the dough and knead it "
    "for ten minutes until it is smooth. Then leave it to rise in a warm kitchen. When it has "
    "doubled, shape the loaf and heat the oven. My grandmother always puts a pan of water "
    "underneath, because steam makes the crust crisp. Bake it until it sounds hollow."
)
SPANISH = (
    "Creo que los alumnos no deben trabajar sin cobrar, porque ya tienen muchas tareas en casa y "
    "algunos también cuidan de sus hermanos pequeños por la tarde."
)
STRAYS = {
    "off-topic": BREAD,
    "too-short": "I didn't do it",
    "gibberish": "sdkfj weoiru xcmvn alskdj qpwoei zmxncb lkjhg poiuy mnbvc rtyui dfghj",
    "not-english": SPANISH,
}


@pytest.fixture(scope="module")
def pupils(sample):
    """Forty essays, of which the first twenty have marks from 55 to 95."""
    essays = sample.by_prompt()["service"]
    marked = (
        Essay(e.id, e.prompt, e.text, 45 + 10 * e.human if row < 20 else None)
        for row, e in enumerate(essays)
    )
    prompt = replace(essays.prompts["service"], scale=Scale(0, 100))
    return Corpus(tuple(marked), {"service": prompt})


def joined(pupils, text, rating, name="odd"):
    return pupils.with_essays([Essay(name, "service", text, rating), *pupils])


def marks(scores):
    return {s.id: (s.score, s.low, s.high) for s in scores if s.id != "odd"}


def flagged(scores, name="stray"):
    return [s.id for s in scores if name in [flag.name for flag in s.flags]]


@pytest.fixture(scope="module")
def clean(pupils):
    return aesfeat.evaluate(pupils, QUICK, workspace=HERE)


@pytest.mark.parametrize(("kind", "rating"), [*((kind, 0) for kind in STRAYS), ("off-topic", 80)])
def test_a_stray_keeps_its_rating_and_changes_no_other_mark(pupils, clean, kind, rating):
    results = aesfeat.evaluate(joined(pupils, STRAYS[kind], rating), QUICK, workspace=HERE)
    assert marks(results.scores) == marks(clean.scores)
    assert np.ptp([score for score, _, _ in marks(results.scores).values()]) > 30
    assert (results.scores[0].human, results.final["odd"].released) == (rating, rating)
    assert flagged(results.scores) == ["odd"]
    assert "odd" in flagged(results.scores, kind)
    assert results.tested == clean.tested
    assert sum("odd (" in message for message in results.notices) == 1


def test_no_target_of_a_trained_model_learns_from_a_stray(pupils):
    def scores(corpus):
        halved = corpus.with_essays(replace(e, human=e.human and e.human // 2) for e in corpus)
        both = aesfeat.train(
            aesfeat.Corpus.of({"ideas": corpus, "style": halved}), QUICK, HERE, folds=0
        )
        return [marks(model.score(pupils.without_ratings())) for model in both.targets.values()]

    with told() as notices:
        assert scores(joined(pupils, "idk", 0)) == scores(pupils)
    assert sum("odd (almost no words" in message for message in notices) == 1


@pytest.fixture(scope="module")
def penalised(pupils):
    """An ordinary essay with a zero, as for handing it in late."""
    return joined(pupils.take(range(39)), pupils.essays[39].text, 0)


def test_a_penalty_does_not_teach(penalised):
    rest = penalised.take(range(1, 40))
    results, unpenalised = (aesfeat.evaluate(c, QUICK, workspace=HERE) for c in (penalised, rest))
    assert flagged(results.scores) == ["odd"]
    assert marks(results.scores[21:]) == marks(unpenalised.scores[20:])


def test_a_penalty_in_the_test_fold_changes_none_of_its_scores(penalised):
    folds = draw_folds(penalised, 3, seed=0)
    lifted = joined(penalised.take(range(1, 40)), penalised.essays[0].text, 75)
    tested = [essay for essay, fold in folds.items() if fold == folds["odd"]]
    before, after = (
        [s.raw_score for s in aesfeat.evaluate(c, QUICK, folds=folds).scores if s.id in tested]
        for c in (penalised, lifted)
    )
    assert before == after


def test_a_weak_short_essay_with_a_low_mark_teaches(pupils):
    weak = "Service hours are bad. Students got no time for service and school is to much."
    model = aesfeat.train(joined(pupils, weak, 20), QUICK, HERE, folds=0)
    assert len(learned(model).regressor("service").trained_on) == 21


def test_among_hundreds_of_ratings_every_essay_teaches(pupils):
    rated = pupils.rated()
    copies = (replace(e, id=f"{n}{e.id}", text=f"{e.text} {n}") for n in range(15) for e in rated)
    model = aesfeat.train(joined(pupils.with_essays(copies), "idk", 0), QUICK, HERE, folds=0)
    assert len(learned(model).regressor("service").trained_on) == 301


def test_too_few_ratings_that_teach_are_explained(pupils):
    nine = pupils.take([*range(9), *range(20, 40)])
    with pytest.raises(AesfeatError, match=r"Only 9 of the 10 .* odd \(on another subject\)"):
        aesfeat.train(joined(nine, BREAD, 5), QUICK, HERE, folds=0)


@pytest.fixture(scope="module", params=[3, 4])
def other_prompts(sample, request, tmp_path_factory):
    recipe = replace(QUICK, protocol="cross-prompt")
    model = aesfeat.train(sample.on_prompts({"late_start", "beavers"}), recipe, HERE, folds=0)
    return saved_as(model, tmp_path_factory.mktemp("model"), calibration=request.param)


@pytest.mark.parametrize("text", [BREAD, "I didn't do it"])
def test_a_stray_anchor_moves_no_other_mark(pupils, other_prompts, text):
    corpus = joined(pupils, text, 0)
    scores = other_prompts.score(corpus, anchors=corpus.rated().ids)
    assert marks(scores) == marks(other_prompts.score(pupils, anchors=pupils.rated().ids))
    assert (flagged(scores), scores[0].human) == (["odd"], 0)


def test_an_unrated_stray_moves_other_marks_only_in_a_model_of_version_3(pupils, other_prompts):
    with_stray, without = (
        marks(other_prompts.score(corpus, anchors=pupils.rated().ids))
        for corpus in (joined(pupils, "I didn't do it", None), pupils)
    )
    assert (with_stray != without) == (other_prompts.plan.calibrator.version == 3)


@pytest.mark.parametrize("with_model", [False, True])
def test_strays_are_not_picked(pupils, other_prompts, with_model):
    corpus = pupils.take(range(20)).without_ratings()
    for kind, text in STRAYS.items():
        corpus = joined(corpus, text, None, kind)
    given = {"model": other_prompts} if with_model else {"features": ["surface"], "workspace": HERE}
    with told() as notices:
        picked = aesfeat.choose_anchors(corpus, 22, **given)
    assert [essay.id for essay in picked] == pupils.ids[:20]
    assert all(f"{kind} (" in notices[0] for kind in STRAYS)


def test_a_subject_that_several_chose_is_no_stray(pupils, sample):
    chosen = sample.by_prompt()["beavers"].essays[:6]
    corpus = pupils.with_essays([*pupils, *(replace(e, prompt="service") for e in chosen)])
    picked = aesfeat.choose_anchors(
        corpus.without_ratings(), 46, features=["surface"], workspace=HERE
    )
    assert len(picked) == 46
