from dataclasses import replace

import pytest

from aesfeat import AesfeatError, Flag, Scale, metrics, read_predictions, write_results
from tests.evaluation.made_results import changed, given, joined, simulated, with_scores


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "p.csv").write_text(text)
        options = {"system_col": "system", "target": "human"} | options
        return read_predictions(tmp_path / "p.csv", **options)

    return read_text


def test_scores_are_put_on_the_grid_and_blanks_stay_blank(read):
    text = "id,human,system,other,l1\n007,1,1.3,1.5,a\nb,,9,,b\nc,2,,2,a\n"
    results = read(text, scale="1:5:0.5", second_rater="other", groups=["l1"])
    rows = [(s.id, s.score, s.raw_score, s.human) for s in results.scores]
    assert rows == [("007", 1.5, 1.3, 1), ("b", 5, 9, None), ("c", None, None, 2)]
    assert (results.corpus.essays[0].raters, results.corpus.essays[1].groups) == (
        (1, 1.5),
        {"l1": "b"},
    )
    assert results.protocol is None
    assert any("1 system score outside" in notice for notice in results.notices)


def test_an_inferred_scale_grows_to_hold_rounded_scores(read):
    results = read("human,system\n2,1\n3,3\n4,5\n")
    assert [score.score for score in results.scores] == [1, 3, 5]


def test_words_are_scores(read):
    results = read("human,system\nlow,high\nhigh,medium\n")
    assert [(score.human, score.score) for score in results.scores] == [(1, 3), (3, 2)]


def test_the_system_is_never_taken_for_a_second_rater(read):
    results = read("score,score2\n1,1\n2,3\n3,3\n", system_col="score2", target="score")
    assert metrics(results)["pooled"]["human_qwk"] is None


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("human,system\n1,1\n2,oops\n", {}, "line 3.*'oops'"),
        ("human,system\n1,1\n2,2\n", {"system_col": "sistem"}, "Did you mean 'system'"),
        ("human,system\n1,1\n2,2\n", {"system_col": "human"}, "cannot be both"),
        ("human,system\n1,\n2,\n", {}, "is empty"),
        ("id,human,system\na,1,1\na,2,2\n", {}, "used twice"),
    ],
)
def test_mistakes_are_named(read, text, options, message):
    with pytest.raises(AesfeatError, match=message):
        read(text, **options)


def test_our_own_scores_file_gives_the_same_run_back(tmp_path):
    run = joined(
        simulated(20, Scale(0, 60)),
        simulated(20, Scale(-1, 1, 1 / 3), prompt="thirds"),
        simulated(20, Scale(-5, -1), prompt="negative"),
        simulated(20, Scale(0, 1, None), prompt="smooth"),
        given([1, None, 3], [1.2, 2, None], Scale(1, 3, 1, ("low", "mid", "top")), prompt="words"),
    )
    flags = (Flag("off-topic", -1.5e-05, 0.25), Flag("anchor"))
    run = changed(with_scores(run, low=0.5, high=3.0), 0, flags=flags, calibrated=31.25)
    write_results(replace(run, overrides={"p-1": 4.0}), tmp_path)
    back = read_predictions(tmp_path / "scores.csv", system_col="score", target="human")
    assert back.scores == run.scores
    assert back.corpus.prompts == run.corpus.prompts
    assert back.overrides == {"p-1": 4.0}


def test_ratings_can_come_from_another_file_without_touching_the_system(read, tmp_path):
    (tmp_path / "gold.csv").write_text("id,prompt_id,human,system\nc,q,3,1\na,p,1,1\nb,p,2,1\n")
    results = read("id,system\na,2\nb,3\nc,4\n", labels=tmp_path / "gold.csv", scale="1:4")
    rows = [(s.id, s.prompt, s.score, s.human) for s in results.scores]
    assert rows == [("a", "p", 2, 1), ("b", "p", 3, 2), ("c", "q", 4, 3)]
    assert tmp_path / "gold.csv" in results.corpus.sources


def test_only_the_named_prompts_and_the_test_split_are_judged(read):
    text = "id,prompt_id,part,human,system\na,p,train,1,1\nb,p,Test,2,3\nc,q,test,3,4\nd,r,dev,1,2"
    assert read(text, scale="1:4", only_prompts=["q", "r"]).corpus.ids == ["c", "d"]
    results = read(text, scale="1:4", split_col="part")
    assert [(s.id, s.score, s.human) for s in results.scores] == [("b", 3, 2), ("c", 4, 3)]
    with pytest.raises(AesfeatError, match="marks no essay as test"):
        read(text, scale="1:4", split_col="part", only_prompts=["r"])
