from dataclasses import replace

import numpy as np
import pytest

import aesfeat
from aesfeat import (
    Corpus,
    Essay,
    Prompt,
    Recipe,
    Results,
    Scale,
    Score,
    evaluate,
    read_corpus,
    score,
    train,
)
from aesfeat.models.splits import learnable_targets
from tests.commands import PLUGIN
from tests.observing import computed
from tests.rubric import TRAITS, rubric_rows, unrated

ROWS = rubric_rows(20, "abc")
SCALES = dict(zip(TRAITS, ("1:6", "0:3", "2:12", "1:9"), strict=True))
FOLDS = {row["id"]: number % 3 for number, row in enumerate(ROWS)}
ALONE = aesfeat.Workspace(jobs=1)


def recipe(model="svr", protocol=None, features=("lengths",)):
    settings = {"credit": {"enabled": False}}
    settings |= {"pann": {"epochs": 1, "members": 2}} if model == "pann" else {}
    return Recipe(model, features, protocol, settings=settings, plugins=[PLUGIN])


def run(rows, recipe, targets=TRAITS, split_col=None, **options):
    traits = read_corpus(rows, target=targets, scale=SCALES, split_col=split_col)
    return evaluate(traits, recipe, workspace=ALONE, **options)


def numbers(results, ids):
    return {(s.id, s.target): replace(s, human=None) for s in results.scores if s.id in ids}


def reversed_ratings(row):
    ends = {name: sum(map(int, scale.split(":"))) for name, scale in SCALES.items()}
    return row | {name: str(ends[name] - int(row[name])) for name in TRAITS if row[name]}


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        (recipe(features=("lengths", "ngrams")), {"folds": FOLDS}),
        (recipe(), {"split_col": "part"}),
        (recipe(protocol="cross-prompt"), {}),
        (recipe("pann"), {"adapt": "cohort"}),
    ],
    ids=["folds", "split", "across", "pann"],
)
def test_no_rating_of_any_trait_of_a_test_essay_reaches_training(recipe, options):
    tested = [i for i in FOLDS if FOLDS[i] == 0]
    if recipe.settled_protocol() == "cross-prompt":
        tested = [row["id"] for row in ROWS if row["prompt"] == "c"]
    rows = [row | {"part": "test" if row["id"] in tested else "train"} for row in ROWS]
    rows[3]["Echo"] = rows[4]["Ideas"] = ""
    before = run(rows, recipe, **options)
    after = run([reversed_ratings(r) if r["id"] in tested else r for r in rows], recipe, **options)
    assert numbers(before, tested) == numbers(after, tested)
    assert len(numbers(before, tested)) >= 3 * len(tested)
    others = [i for i in FOLDS if i not in tested]
    assert "split_col" in options or numbers(before, others) != numbers(after, others)


@pytest.mark.parametrize("protocol", ["within-prompt", "cross-prompt"])
def test_sharing_changes_no_score(protocol, monkeypatch):
    rows = [ROWS[0] | {"Echo": ""}, *ROWS[1:]]
    other = "ngrams" if protocol == "within-prompt" else "fresh-lengths"
    made = replace(recipe(protocol=protocol, features=("lengths", other)), settings={})
    together = run(rows, made, folds=2)
    monkeypatch.setattr(
        "aesfeat.evaluation.experiment.in_turn", lambda f, ts: {t: f(t) for t in ts}
    )
    assert together.scores == run(rows, made, folds=2).scores


def test_a_scorer_learns_a_rating_drawn_towards_the_essays_other_traits():
    pairs = [(2, 0), (2, 10), (6, 0), (6, 10), (4, "")] * 2
    rows = [{"essay": f"Text {n}.", "A": a, "B": b} for n, (a, b) in enumerate(pairs)]
    traits = read_corpus(rows, target="all", scale="0:10")

    def learned(recipe):
        part = learnable_targets(traits, recipe)[1]["A"]
        return aesfeat.Examples(part, {}, None).unit_ratings[:5]

    # B's ratings, at A's mean and spread, are 0.2 and 0.6.
    assert learned(Recipe()) == pytest.approx([0.2, 0.7 * 0.2 + 0.3 * 0.6, 0.48, 0.6, 0.4])
    for alone in (Recipe(preset="paper"), Recipe(protocol="cross-prompt")):
        assert learned(alone) == pytest.approx([0.2, 0.2, 0.6, 0.6, 0.4])


def test_traits_share_their_folds_and_gram_matrices():
    with computed() as work:
        results = run(ROWS, recipe(), TRAITS[:3], folds=3)
    assert work["gram", "lengths"] == 3 * 3
    assert len({str(own["fold_hashes"]) for own in results.record["targets"].values()}) == 1


def test_a_trait_may_be_missing_for_an_essay_or_a_prompt():
    rows = [row | {"Voice": "5"} if row["id"] == "c1" else dict(row) for row in ROWS]
    rows[0]["Ideas"] = ""
    results = run(rows, recipe())
    assert list(results.targets["Voice"].corpus.prompts) == ["b"]
    assert any("Voice is not scored on prompt c" in text for text in results.notices)
    first = results.targets["Ideas"].scores[0]
    assert first.human is None
    assert abs(first.score - int(ROWS[0]["Ideas"])) <= 1


def test_across_prompts_a_trait_needs_another_prompt_and_anchors_are_shared():
    results = run(ROWS, recipe(protocol="cross-prompt"), adapt="anchors:4", seeds=2)
    assert list(results.targets) == list(TRAITS[:3])
    assert any("Voice is not scored on prompt b" in text for text in results.notices)
    (anchors,) = {
        tuple(s.id for s in own.scores if s.is_anchor) for own in results.targets.values()
    }
    assert len(anchors) == 3 * 4


def test_a_model_scores_new_prompts_with_the_same_anchors_for_each_trait():
    traits = read_corpus(ROWS[:40], target="all", scale=SCALES)
    model = train(traits, recipe(protocol="cross-prompt"), ALONE, folds=0)
    new = read_corpus(ROWS[40:], model=model)
    results = score(new, model.only(TRAITS[:3]), adapt="anchors:5")
    (anchors,) = {
        tuple(s.id for s in own.scores if s.is_anchor) for own in results.targets.values()
    }
    assert len(anchors) == 5
    rows = model.score(read_corpus(unrated([ROWS[0], ROWS[20]]), known_prompts=model.prompts))
    assert [row.target for row in rows] == [*TRAITS[:3], *TRAITS]
    assert model.score_text(ROWS[20]["essay"], "b", "Voice").score == rows[-1].score
    with pytest.raises(aesfeat.AesfeatError, match="Name the target"):
        model.score_text(ROWS[0]["essay"], "a")


def test_a_plain_corpus_lends_its_ratings_only_to_its_own_target():
    model = train(read_corpus(ROWS, target=TRAITS[:2]), recipe(), ALONE, folds=0)
    results = score(aesfeat.read_corpus(ROWS, target="Ideas", scale="1:6"), model)
    assert [len(own.corpus.rated()) for own in results.targets.values()] == [60, 0]
    blind = score(aesfeat.read_corpus(unrated(ROWS)), model)
    assert numbers(blind, FOLDS) == numbers(results, FOLDS)


def given(human, raw):
    essays = tuple(Essay(str(n), "p", "text", x) for n, x in enumerate(human))
    scores = tuple(Score(e.id, "p", x, x, e.human) for e, x in zip(essays, raw, strict=True))
    return Results(Corpus(essays, {"p": Prompt("p", scale=Scale(-99, 99, None))}), scores)


def differences(runs):
    results = Results.of(runs, Corpus.of({name: own.corpus for name, own in runs.items()}))
    return {name: own["difference"] for name, own in aesfeat.metrics(results)["targets"].items()}


def test_a_copy_agrees_with_raters_and_adds_nothing():
    level, *own = np.random.default_rng(0).normal(size=(4, 600))
    # The first trait follows the general level most closely, which must not count as its own.
    human = {name: level + size * x for name, size, x in zip("ABC", (0.1, 1, 1), own, strict=True)}
    copies = differences({t: given(human[t], n + n * level) for n, t in enumerate(human, 1)})
    assert {(d["pearson"], d["verdict"]) for d in copies.values()} == {(0, "adds nothing")}
    assert copies["A"]["own_pearson"] == pytest.approx(copies["A"]["copy_pearson"])
    assert copies["A"]["own_pearson"] > 0.98
    exact = differences({name: given(x, x) for name, x in human.items()})
    assert [d["pearson"] for d in exact.values()] == pytest.approx([1, 1, 1])
    assert {d["verdict"] for d in exact.values()} == {"adds"}
    twins = differences({t: given(human[x], human[x]) for t, x in zip("BCD", "BCB", strict=True)})
    assert [d["repeats"] for d in twins.values()] == [None, None, "B"]


def test_the_difference_is_a_partial_correlation():
    a, b, noise, more = np.random.default_rng(1).normal(size=(4, 200))
    found = differences({"A": given(a + b, a + noise), "B": given(b, b + a + more)})["A"]
    table = [(a + b) / (a + b).std() - b / b.std(), a + noise, b + a + more]
    inverse = np.linalg.inv(np.corrcoef(table))
    partial = -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])
    assert found["pearson"] == pytest.approx(partial)
    assert found["interval"][0] < partial < found["interval"][1]
    few = differences({"A": given(a[:20], a[:20]), "B": given(b[:20], b[:20])})
    assert (few["A"]["pearson"], few["A"]["verdict"]) == (None, "too few essays")


def test_an_ablations_full_row_is_the_run_on_every_target():
    made, corpus = recipe(features=("lengths", "extent")), read_corpus(ROWS, target=TRAITS[:2])
    study = aesfeat.ablate(corpus, made, strategy="each-alone", folds=2, workspace=ALONE)
    measured = aesfeat.metrics(evaluate(corpus, made, folds=2, workspace=ALONE))["targets"]
    for target, own in study.targets.items():
        assert own.rows[0].value == pytest.approx(measured[target]["mean"]["qwk"])


def test_overrides_leave_each_targets_model_its_agreement():
    results = run([*ROWS[:19], *unrated(ROWS[19:20])], recipe(), TRAITS[:2], folds=2)
    marked = aesfeat.with_overrides(results, [{"id": "a19", "Ideas": 3}])
    assert [own["n"] for own in marked.model.agreement.values()] == [19, 19]


def test_predictions_of_several_targets_keep_each_ones_ratings_and_scale(tmp_path):
    results = run(ROWS[:40], recipe(), folds=2)
    aesfeat.write_results(results, tmp_path)
    back = aesfeat.read_predictions(tmp_path / "scores.csv", system_col="score", target="human")
    for name, own in results.corpus.targets.items():
        read = back.corpus.targets[name]
        assert [essay.human for essay in read] == [essay.human for essay in own]
        assert read.prompts["b"].scale == own.prompts["b"].scale


def test_train_refuses_bad_folds_before_it_fits(tmp_path):
    with computed() as work, pytest.raises(aesfeat.AesfeatError, match="absent"):
        train(read_corpus(ROWS, target="Ideas"), recipe(), ALONE, folds=tmp_path / "absent.csv")
    assert not work["gram", "lengths"]
