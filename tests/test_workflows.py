"""Whatever a command does, a `Config` and a workflow do too, in Python's own words."""

import logging
from pathlib import Path

import pytest

import aesfeat
from aesfeat import AesfeatError, Config, Context, Scale, workflows
from tests.commands import ONE_PROMPT, PLUGIN, QUICK, SAMPLE, read_rows, refusal, scored

ESSAYS = {"corpus": SAMPLE[0], "prompts": SAMPLE[2], "only_prompts": "service"}
OPTIONS = ESSAYS | {"plugin": PLUGIN, "features": ["lengths"]}


def test_a_workflow_writes_what_its_command_writes_and_the_command_repeats_it(tmp_path):
    run = workflows.score(Config(**OPTIONS, folds=2, out=tmp_path / "python"))
    rows = scored(tmp_path / "command", *ONE_PROMPT, *QUICK, "--folds", 2)
    assert read_rows(run.folder / "scores.csv") == rows
    assert [score.raw_score for score in run.results.scores] == [
        float(r["raw_score"]) for r in rows
    ]
    assert scored(tmp_path / "again", "--config", run.folder / "run.json") == rows


def test_options_take_their_types_however_they_are_written():
    config = Config(corpus="a.csv", only_prompts=[3, 4], groups="a, b", target="x", folds="5")
    assert (config.corpus, config.folds) == (Path("a.csv"), 5)
    assert (config.only_prompts, config.groups, config.target) == (("3", "4"), ("a", "b"), ("x",))
    assert Config(folds="folds.csv", model=Path("run")) == Config(
        folds=Path("folds.csv"), model="run"
    )


@pytest.mark.parametrize("bad", [{"seed": -1}, {"jobs": "many"}, {"preset": "fast"}])
def test_a_bad_option_is_refused_by_name(bad):
    with pytest.raises(AesfeatError, match="cannot be") as refused:
        Config(**bad)
    assert [refused.value.option] == list(bad)


def test_given_options_beat_a_files_and_settings_add_to_them(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text('corpus = "a.csv"\nseed = 3\ntarget = "x"\nset = ["ngrams.size=5"]\n')
    config = Config.load(file, target="y", set="lda.topics=9")
    assert (config.corpus, config.seed, config.target) == (tmp_path / "a.csv", 3, ("y",))
    assert config.set == ("ngrams.size=5", "lda.topics=9")


def test_each_front_end_words_one_error_its_own_way(tmp_path):
    config = Config(**OPTIONS, points="same", out=tmp_path)

    def message(**words):
        with Context(**words), pytest.raises(AesfeatError) as refused:
            workflows.score(config)
        return str(refused.value)

    assert message() == "`points` needs the file: add `gradebook='FILE'`."
    labels = {"points": "“Points”", "gradebook": "“Gradebook”"}
    assert message(options=labels) == "“Points” needs the file: add “Gradebook”."
    told = refusal("score", *ONE_PROMPT, *QUICK, "--points", "same", "--out", tmp_path)
    assert "--points needs the file: add --gradebook FILE." in told


def test_advice_that_a_front_end_cannot_follow_is_left_out():
    with Context(options={}), pytest.raises(AesfeatError) as refused:
        aesfeat.train(aesfeat.read_corpus(["One essay.", "Another essay."]))
    assert "no ratings" in str(refused.value)
    assert not any(sign in str(refused.value) for sign in ("--", "`", "\0"))


def test_a_context_is_told_each_notice_once_and_the_progress(caplog):
    notices, stages = [], {}

    def advance(stage, done, total):
        stages[stage] = done / total

    with caplog.at_level(logging.WARNING), Context(notices.append, advance):
        for _ in range(2):
            corpus = aesfeat.read_corpus(SAMPLE[0], only_prompts=["service"])
        aesfeat.evaluate(corpus, aesfeat.Recipe(features=["lengths"], plugins=[PLUGIN]), folds=2)
    assert sum("scale was inferred" in notice for notice in notices) == 1
    assert stages["Training and scoring"] == 1
    assert not caplog.records


def test_an_assignment_is_asked_for_by_the_callers_own_name_for_it(tmp_path):
    book, essays = tmp_path / "canvas.csv", tmp_path / "essays.csv"
    book.write_text("Student,ID,Quiz (1),Essay (2)\nPoints Possible,,10,20\nAna,7,,\n")
    essays.write_text("id,essay,score\n7,School should start later.,3\n")
    with pytest.raises(AesfeatError, match="Choose with `assignment`"):
        workflows.Gradebook(book).usual_points(Scale(1, 5))
    with pytest.raises(AesfeatError, match="Choose with `gradebook_column`"):
        workflows.score(Config(corpus=essays, gradebook=book, out=tmp_path / "out"))
