"""Corpora as people have them, through `score` and `train` with the default features."""

import pytest

from aesfeat.corpora.sample import PROMPTS
from tests.commands import read_json, read_rows, refusal, sample_rows, scored, succeed, write_rows

WORDING = {row["prompt_id"]: row["prompt"] for row in read_rows(PROMPTS)}


def essays():
    return sample_rows()[:80:3]


def rated(convert):
    return [row | {"score": convert(int(row["score"]), n)} for n, row in enumerate(essays())]


def without(rows, *columns):
    return [{name: cell for name, cell in row.items() if name not in columns} for row in rows]


def untidy():
    """One prompt has a constant rating; essays are empty, unrated and copied."""
    rows = sample_rows()[:80:2]
    for row in rows[20:]:
        row["score"] = "3"
    rows[0] |= {"essay": ""}
    rows[1] |= {"essay": " ", "score": ""}
    rows[2] |= {"score": ""}
    rows[21] |= {"score": ""}
    return rows + [row | {"id": f"copy of {row['id']}"} for row in rows[3:7]]


CORPORA = {
    "no ID and no prompt text, half points": (
        without(rated(lambda score, n: score - 0.5 * (n % 2)), "id"),
        {str(half / 2).removesuffix(".0") for half in range(1, 11)},
    ),
    "the prompt's text in a column, words": (
        [
            without([row], "prompt_id")[0] | {"prompt": WORDING[row["prompt_id"]]}
            for row in rated(lambda score, n: ["low", "medium", "high"][score // 2])
        ],
        {"low", "medium", "high"},
    ),
    "letters": (rated(lambda score, n: "FDCBA"[score - 1]), set("FDCBA")),
    "continuous": (rated(lambda score, n: round(score * 17.3 + n * 0.137, 3)), None),
    "untidy": (untidy(), set("12345")),
    "all ratings the same": (rated(lambda score, n: 3), {"3"}),
}


def both_ways(rows, tmp_path, *options, evaluating=("--folds", 2)):
    """The scores of a protocol's run, and those of a saved model on the essays alone."""
    corpus = write_rows(tmp_path / "essays.csv", rows)
    direct = scored(tmp_path / "direct", corpus, *options, *evaluating)
    succeed("train", corpus, *options, "--folds", 0, "--out", tmp_path / "model")
    new = write_rows(tmp_path / "new.csv", without(rows, "score"))
    saved = scored(tmp_path / "saved", new, "--model", tmp_path / "model")
    for found in (direct, saved):
        assert [bool(row["score"]) for row in found] == [bool(row["essay"].strip()) for row in rows]
        assert all(row["flags"] == "empty" for row in found if not row["score"])
    return [row for row in direct + saved if row["score"]]


@pytest.mark.parametrize("model", ["svr", "pann"])
@pytest.mark.parametrize("name", CORPORA)
def test_it_is_scored_on_its_own_scale(name, model, tiny_encoder, tmp_path):
    rows, points = CORPORA[name]
    found = both_ways(rows, tmp_path, "--model", model, "--encoder", tiny_encoder)
    scores = {row.get("level", row["score"]) for row in found}
    if points is None:
        assert len(scores) > len(rows) and all(0 <= float(score) <= 100 for score in scores)
    else:
        assert scores <= points and len(scores) >= min(3, len(points))
    if name == "untidy":
        assert read_json(tmp_path / "direct/metrics.json")["prompts"]["service"]["pc"] is None


@pytest.mark.parametrize("model", ["svr", "pann"])
def test_one_class_of_25_with_no_prompt_column(model, tiny_encoder, tmp_path):
    rows = without(sample_rows()[:25], "prompt_id")
    options = ("--model", model, "--encoder", tiny_encoder)
    if model == "pann":
        corpus = write_rows(tmp_path / "essays.csv", rows)
        assert "--protocol within-prompt" in refusal(
            "score", corpus, *options, "--out", tmp_path / "x"
        )
        options += ("--protocol", "within-prompt")
    both_ways(rows, tmp_path, *options, evaluating=())
    assert read_json(tmp_path / "direct/metrics.json")["mean"]["pc"] > 0.5


@pytest.mark.parametrize("model", ["svr", "pann"])
def test_hundreds_of_tiny_prompts(model, tiny_encoder, tmp_path):
    rows = [
        row | {"id": n, "prompt_id": f"task {n * 5 // 12}"}
        for n, row in enumerate(sample_rows() * 4)
    ]
    options = ("--model", model, "--encoder", tiny_encoder, "--jobs", 1)
    if model == "svr":
        corpus = write_rows(tmp_path / "essays.csv", rows)
        for command in ("score", "train"):
            message = refusal(command, corpus, *options, "--out", tmp_path / "x")
            assert "--protocol cross-prompt" in message
        options += ("--protocol", "cross-prompt")
    both_ways(rows, tmp_path, *options)
    measured = read_json(tmp_path / "direct/metrics.json")
    assert len(measured["prompts"]) == 200
    assert measured["pooled"]["qwk"] > 0.5


@pytest.mark.parametrize("command", ["score", "train", "ablate"])
@pytest.mark.parametrize("options", [("--features", "surface,ngrams"), ("--model", "pann")])
def test_no_ratings_points_to_anchors(command, options, tmp_path):
    corpus = write_rows(tmp_path / "essays.csv", without(essays(), "score"))
    assert "aesfeat anchors" in refusal(command, corpus, *options, "--out", tmp_path / "out")


@pytest.mark.parametrize("command", ["score", "train", "extract"])
def test_rated_essays_that_are_all_empty_point_to_the_text_column(command, tmp_path):
    corpus = write_rows(tmp_path / "essays.csv", [row | {"essay": ""} for row in essays()])
    assert "--text-col" in refusal(command, corpus, "--out", tmp_path / "out")


def test_an_inferred_scale_is_announced(tmp_path):
    corpus = (write_rows(tmp_path / "essays.csv", essays()), "--features", "surface")
    assert "1:5" in succeed("train", *corpus, "--folds", 0, "--out", tmp_path / "a").err
    assert (
        "1:5"
        not in succeed(
            "train", *corpus, "--scale", "1:5", "--folds", 0, "--out", tmp_path / "b"
        ).err
    )


def test_a_prompt_with_only_empty_essays_stops_nothing(tmp_path):
    rows = [*essays(), {"id": "x", "prompt_id": "makeup test", "essay": "", "score": ""}]
    corpus = (write_rows(tmp_path / "essays.csv", rows), "--features", "surface,ngrams,char-ngrams")
    assert scored(tmp_path / "out", *corpus, "--folds", 2)[-1]["flags"] == "empty"
    succeed("train", *corpus, "--folds", 0, "--out", tmp_path / "model")
