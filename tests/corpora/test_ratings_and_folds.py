from collections import Counter

import pytest

from aesfeat import AesfeatError, Prompt, Scale, read_corpus, with_ratings
from aesfeat.corpora.folds import draw_folds, group_prompts, read_folds

CEFR = ("A1", "A2", "B1", "B2", "C1")


def rated(scores, prompt="p"):
    return [
        {"id": f"{prompt}{n}", "prompt": prompt, "essay": f"Essay {n}", "score": score}
        for n, score in enumerate(scores)
    ]


@pytest.mark.parametrize(
    ("scores", "scale", "human"),
    [
        (["Low", "high "], "low < medium < high", [1, 3]),
        (["A", "C"], "F < D < C < B < A", [5, 3]),
        ([1.5, 4], "1.5:4:0.5", [1.5, 4]),
        ([0.137, 0.9], "0.137:0.9 (continuous)", [0.137, 0.9]),
        ([3, 3], "0:3", [3, 3]),
        (["3 / 6", "4/6"], "0:6", [3, 4]),
        (["2,5 / 20", "17 out of 20"], "0:20:0.5", [2.5, 17]),
        (["A2", "b1+"], "A1 < A2 < B1 < B1+ < B2 < C1 < C2", [2, 4]),
        (["A2", "A2.ii", "B1+"], "A1 < A2 < A2.ii < B1 < B1+ < B2 < C1 < C2", [2, 3, 5]),
        (["A2.ii", "C2"], " < ".join(f"{x}.i < {x}.ii" for x in CEFR) + " < C2", [4, 11]),
    ],
)
def test_inferred_scales(scores, scale, human):
    corpus = read_corpus(rated(scores))
    assert (str(corpus.prompts["p"].scale), list(corpus.human)) == (scale, human)


def test_marks_as_platforms_write_them():
    corpus = read_corpus(rated(["Not yet graded", "-", "-- / 6", "4 / 6"]), scale="1:6")
    assert [essay.human for essay in corpus] == [None, None, None, 4]
    with pytest.raises(AesfeatError, match=r"item 2: '4 / 5' .* not out of 6"):
        read_corpus(rated(["3 / 6", "4 / 5"]))


def test_prompts_share_a_scale_unless_their_ratings_show_otherwise():
    rows = rated([0, 1, 2, 3] * 20) + rated([0, 11, 20, 30] * 20, "q") + rated([11, 12], "r")
    assert [str(p.scale) for p in read_corpus(rows).prompts.values()] == ["0:3", "0:30", "0:30"]


def test_a_saved_model_supplies_what_the_file_lacks():
    known = {"Phones": Prompt("Phones", "Ban them?", scale=Scale(1, 6))}
    for row in ({"essay": "a", "score": 3}, {"essay": "a", "prompt": " phones"}):
        assert read_corpus([row], known_prompts=known).prompts == known


@pytest.mark.parametrize(
    ("key", "score", "copies"),
    [("essay_id_comp", "holistic_essay_score", 3), ("essay_id", "score", 1)],
)
def test_persuade_and_asap_2(key, score, copies):
    row = {
        key: "A",
        "full_text": "x",
        score: 4,
        "prompt_name": "Cars",
        "assignment": "Write on cars.",
    }
    corpus = read_corpus([row] * copies)
    assert list(corpus.human) == [4]
    assert corpus.prompts == {"Cars": Prompt("Cars", "Write on cars.", scale=Scale(1, 6))}


def test_a_rating_sheet():
    corpus = read_corpus(["a", "b"], scale="weak,fair,strong")
    sheet = [{"id": 1, "score": ""}, {"id": 2, "score": "Strong"}]
    assert [essay.human for essay in with_ratings(corpus, sheet)[0]] == [None, 3]
    assert [e.human for e in read_corpus(["a", "b"], labels=sheet, scale="weak,strong")] == [
        None,
        2,
    ]
    for row, message in (({"id": 9, "score": 1}, "ID '9'"), ({"id": 1, "score": 7}, "scale")):
        with pytest.raises(AesfeatError, match=message):
            with_ratings(corpus, [row])


def test_a_sheets_ratings_go_on_the_corpus(tmp_path):
    corpus, path = read_corpus(rated([1, None, 3])), tmp_path / "sheet.csv"
    path.write_text("id,rating\np1,2\np2,")
    found, ids = with_ratings(corpus, path)
    assert (list(found.human), ids, found.sources) == ([1, 2, 3], ["p1"], (path,))
    with pytest.raises(AesfeatError, match="no ratings yet"):
        with_ratings(corpus, [{"id": "p1", "rating": ""}])


@pytest.mark.parametrize("seed", range(3))
def test_drawn_folds(seed):
    rows = rated([1, 2, 3] * 10)
    folds = draw_folds(read_corpus(rows), 5, seed)
    assert set(Counter((folds[row["id"]], row["score"]) for row in rows).values()) == {2}
    assert folds.items() <= draw_folds(read_corpus(rated([1, 2], "q") + rows), 5, seed).items()
    copied = draw_folds(read_corpus([*rows, rows[0] | {"id": "copy", "score": 3}]), 5, seed)
    assert copied["copy"] == copied["p0"]
    groups = group_prompts("abcdefg", 3, seed)
    assert sorted(map(len, groups)) == [2, 2, 3]
    assert {prompt for group in groups for prompt in group} == set("abcdefg")


def test_every_rated_essay_needs_a_fold():
    with pytest.raises(AesfeatError, match="'p1'"):
        read_folds([{"id": "p0", "fold": 1}], read_corpus(rated([1, 2])))
