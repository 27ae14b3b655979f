import json
import re

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from tests.commands import (
    ONE_PROMPT,
    PLUGIN,
    QUICK,
    SAMPLE,
    read_json,
    read_rows,
    refusal,
    sample_rows,
    scored,
    succeed,
    write_rows,
)

LINE = ("--plugin", PLUGIN, "--model", "line")


def numbers(rows, column="raw_score"):
    return np.array([float(row[column]) for row in rows])


@pytest.mark.parametrize("protocol", ["within-prompt", "cross-prompt"])
@pytest.mark.parametrize("model", ["svr", "pann"])
def test_either_scorer_under_either_protocol(model, protocol, tiny_encoder, tmp_path):
    options = ("--model", model, "--protocol", protocol, "--encoder", tiny_encoder, "--folds", 2)
    done = succeed(
        "score", *SAMPLE, "--only-prompts", "service,beavers", *options, "--out", tmp_path
    )
    rows, measured = read_rows(tmp_path / "scores.csv"), read_json(tmp_path / "metrics.json")
    assert ",".join(rows[0]).startswith("id,prompt,score,raw_score,human,flags,low,high")
    assert [row["id"] for row in rows] == [row["id"] for row in sample_rows()[40:]]
    assert {row["score"] for row in rows} <= set("12345")
    assert (measured["protocol"], measured["adapt"]) == (protocol, "none")
    human, score = (numbers(rows[:40], column) for column in ("human", "score"))
    qwk = cohen_kappa_score(human, score, weights="quadratic", labels=range(1, 6))
    assert measured["prompts"]["service"]["qwk"] == pytest.approx(qwk)
    assert re.search(rf"service +40 +{qwk:.3f}", done.out)
    assert measured["mean"]["qwk"] > 0.5
    assert ("columns differ from prompt to prompt" in done.err) == (
        model == "svr" and protocol == "cross-prompt"
    )


@pytest.mark.parametrize("model", ["svr", "pann"])
def test_the_same_seed_gives_the_same_file(model, tmp_path):
    def scores(seed, name):
        options = ("--model", model, "--protocol", "within-prompt", "--folds", 2, "--seed", seed)
        places = ("--cache-dir", tmp_path / f"cache {name}", "--out", tmp_path / name)
        succeed("score", *ONE_PROMPT, "--features", "surface,ri", *options, *places)
        return (tmp_path / name / "scores.csv").read_bytes()

    assert scores(3, "first") == scores(3, "again") != scores(4, "other")


def test_seeds_are_averaged_over_the_same_folds(tmp_path):
    folds = [{"id": row["id"], "fold": n % 3} for n, row in enumerate(sample_rows("service"))]
    command = (*ONE_PROMPT, "--features", "ri", "--folds", write_rows(tmp_path / "f.csv", folds))
    alone = [numbers(scored(tmp_path / seed, *command, "--seed", seed)) for seed in "56"]
    both = scored(tmp_path / "both", *command, "--seed", 5, "--seeds", 2)
    assert not np.allclose(*alone)
    assert numbers(both) == pytest.approx(np.mean(alone, axis=0), abs=1e-6)
    assert len(read_json(tmp_path / "both" / "metrics.json")["seeds"]) == 2


def test_an_official_split_is_the_same_in_score_and_in_a_saved_model(tmp_path):
    parts = ["train", "train", "tune", "test"] * 10
    rows = [row | {"part": part} for row, part in zip(sample_rows("service"), parts, strict=True)]
    corpus = (write_rows(tmp_path / "essays.csv", rows), "--split-col", "part")
    direct = scored(tmp_path / "direct", *corpus, *QUICK)
    assert [bool(row["score"]) for row in direct] == [part == "test" for part in parts]
    assert {row["flags"] for row in direct if not row["score"]} == {"training"}
    assert read_json(tmp_path / "direct" / "metrics.json")["prompts"]["service"]["n"] == 10
    succeed("train", *corpus, *QUICK, "--out", tmp_path / "model")
    assert scored(tmp_path / "saved", *corpus, *QUICK, "--model", tmp_path / "model") == direct
    assert "not both" in refusal("score", *corpus, *QUICK, "--folds", 3, "--out", tmp_path / "x")


def test_folds_across_prompts_hold_out_groups_of_prompts(tmp_path):
    rows = [row | {"prompt_id": f"p{n % 6}"} for n, row in enumerate(sample_rows())]
    essays = write_rows(tmp_path / "essays.csv", rows)
    scored(tmp_path / "out", essays, *LINE, "--protocol", "cross-prompt", "--folds", 2)
    groups = [re.findall(r"p\d", name) for name in read_json(tmp_path / "out/run.json")["tuning"]]
    assert list(map(len, groups)) == [3, 3]
    assert sorted(groups[0] + groups[1]) == [f"p{n}" for n in range(6)]


def test_unrated_essays_are_scored_by_the_model_that_train_saves(tmp_path):
    rows = sample_rows("service")
    for row in rows[::4]:
        row["score"] = ""
    essays = write_rows(tmp_path / "essays.csv", rows)
    direct = scored(tmp_path / "direct", essays, *QUICK)
    succeed("train", essays, *QUICK, "--out", tmp_path / "model")
    saved = scored(tmp_path / "saved", essays, *QUICK, "--model", tmp_path / "model")
    assert direct[::4] == saved[::4]
    assert direct[1::4] != saved[1::4]


def test_a_registered_name_beats_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    succeed("train", *ONE_PROMPT, *QUICK, "--out", "svr")
    assert "trained on 40" in succeed("score", *ONE_PROMPT, *QUICK, "--model", "./svr").err
    assert "trained on" not in succeed("score", *ONE_PROMPT, *QUICK, "--model", "svr").err


def test_anchors_are_flagged_and_left_out_of_the_statistics(tmp_path):
    rows = scored(tmp_path, *SAMPLE, *LINE, "--protocol", "cross-prompt", "--adapt", "anchors:8")
    assert sum("anchor" in row["flags"] for row in rows) == 24
    measured = read_json(tmp_path / "metrics.json")
    assert measured["adapt"] == "anchors:8"
    assert {prompt["n"] for prompt in measured["prompts"].values()} == {32}


def test_the_dump_is_json_lines_alone():
    lines = succeed("inspect", *SAMPLE, "--dump").out.splitlines()
    assert list(map(json.loads, lines)) == [
        {"id": r["id"], "prompt": r["prompt_id"], "text": r["essay"], "human": float(r["score"])}
        for r in sample_rows()
    ]
