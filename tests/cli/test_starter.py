"""The shipped starter on a class of the model-written sample, through the real encoder."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import aesfeat
from aesfeat import AesfeatError, Corpus, Essay, Prompt, Scale, Workspace, workflows
from aesfeat.cli.main import main
from aesfeat.evaluation import in_use
from aesfeat.models.outlook import CONTRADICTED, NOT_YET, PAST_A_GUESSED_END, Outlook
from aesfeat.scorers.subject import SUBJECT_ENCODER
from aesfeat.text.encoder import files

PERCENT = Scale(0, 100)


@pytest.fixture(scope="module")
def starter():
    for name in (files.DEFAULT_ENCODER, SUBJECT_ENCODER):
        if not files._downloaded(name):
            pytest.skip(f"{name} has not been downloaded")
    return aesfeat.load_model("starter", workspace=Workspace(jobs=1))


@pytest.fixture(scope="module")
def truth(sample):
    """Twenty essays, rated from 55 to 95."""
    essays = sample.by_prompt()["late_start"].essays[:20]
    rated = tuple(Essay(e.id, "all", e.text, 45 + 10 * e.human) for e in essays)
    return Corpus(rated, {"all": Prompt("all", scale=PERCENT)})


@pytest.fixture(scope="module")
def rated(starter, truth):
    picks = {e.id for e in aesfeat.choose_anchors(truth.without_ratings(), 8, model=starter)}
    return truth.with_essays(e if e.id in picks else replace(e, human=None) for e in truth)


@pytest.fixture
def run(starter, truth, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "essays").mkdir()
    for essay in truth:
        (tmp_path / "essays" / f"{essay.id}.txt").write_text(essay.text, encoding="utf-8")

    def command(words, status=0):
        assert main([*words.split(), "--jobs", "1"]) == status
        return "".join(capsys.readouterr())

    return command


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def test_with_no_ratings_it_ranks_a_folder_and_gives_no_marks(run, truth, tmp_path):
    said = run("feedback essays --model starter --out pages")
    ranked = [line.split()[0] for line in said.splitlines()[1:21]]
    ratings = [truth.among([name]).human[0] for name in ranked]
    assert np.corrcoef(ratings, range(20))[0, 1] < -0.6
    assert "not yet your marks" in said
    lines = (tmp_path / "pages/feedback.jsonl").read_text(encoding="utf-8").splitlines()
    first = next(one for one in map(json.loads, lines) if one["id"] == ranked[0])
    assert (first["scores"], first["held"]) == ({"score": None}, NOT_YET)
    assert first["levels"]["score"] in range(1, 7)


def test_a_sheet_of_eight_marks_the_class_and_those_marks_come_again(run, truth, tmp_path):
    run("anchors essays --model starter --scale percent --out sheet.csv")
    given = {e.id: e.human for e in truth.among(rows(tmp_path / "sheet.csv"))}
    assert len(given) == 8
    (tmp_path / "done.csv").write_text("id,rating\n" + "".join(f"{n},{given[n]}\n" for n in given))
    said = run("score essays --model starter --labels done.csv --scale percent --out starter")
    assert "points on average" in said
    first, rest = rows(tmp_path / "starter/scores.csv"), truth.where(lambda e: e.id not in given)
    errors = [float(first[essay.id]["final_score"]) - essay.human for essay in rest]
    assert np.abs(errors).mean() < np.abs(rest.human - rest.human.mean()).mean()
    assert sum(bool(row["held"]) for row in first.values()) <= 3
    run("score essays --model ./starter/model --out again")
    again = rows(tmp_path / "again/scores.csv")
    assert all(again[n]["final_score"] == first[n]["final_score"] for n in first)
    assert all((float(again[n]["score"]), again[n]["held"]) == (given[n], "") for n in given)
    assert "not yet your marks" in run("score essays --model starter --out by-name")
    assert "already fitted" in run("train essays --model starter --labels done.csv", status=2)


def test_under_none_no_rating_and_no_other_essay_moves_a_score(starter, truth, rated):
    alone = starter.score(truth.without_ratings().take([3]))[0]
    among = starter.score(rated, adapt="none")[3]
    assert (among.raw_score, among.model) == (pytest.approx(alone.raw_score), alone.model)


def test_a_class_shows_what_kind_of_task_it_had_and_is_put_on_no_curve(starter, truth):
    """These are too short to be read as whole arguments."""
    told = replace(truth, prompts={"all": Prompt("all", "Write a story.", scale=PERCENT)})
    as_stories = [score.score for score in starter.score(told, adapt="none")]
    for adapt in (None, "cohort"):
        results = aesfeat.score(truth, starter, adapt=adapt)
        assert ([score.score for score in results.scores], results.adapt) == (as_stories, "cohort")
    assert [score.score for score in starter.score(truth, adapt="none")] != as_stories


def test_ratings_that_are_not_anchors_teach_nothing(starter, truth, rated):
    anchors = rated.rated().ids
    tested, plain = (starter.score(corpus, anchors=anchors) for corpus in (truth, rated))
    assert [s.score for s in tested] == [s.score for s in plain]


def test_marks_are_held_where_the_ratings_are_too_few_or_contradict_it(starter, rated):
    turned = rated.with_essays(replace(e, human=e.human and 150 - e.human) for e in rated)
    for corpus, count, why in ((turned, 8, CONTRADICTED), (rated, 4, NOT_YET)):
        results = aesfeat.score(corpus, starter, anchors=corpus.rated().ids[:count])
        unrated = (s.id for s in results.scores if s.human is None and not s.warnings)
        assert {results.final[name].held for name in unrated} == {why}


def test_lessons_hold_no_text_and_carry_over_to_the_same_rubric_only(starter, truth, rated):
    lessons = json.loads(stored := json.dumps(aesfeat.score(rated, starter).model.lessons))
    assert len(stored) < 2000
    assert not any(essay.id in stored or essay.text[:20] in stored for essay in rated)
    model = starter.with_lessons(lessons)
    assert [model.earlier_ratings("Score", s) for s in (PERCENT, Scale(1, 6))] == [8, 0]
    assert model.earlier_ratings("Ideas", PERCENT) == 0
    new = truth.where(lambda essay: essay.id not in rated.rated().ids)
    outlooks = (aesfeat.score(new, m, adapt="anchors:3").evidence["all"] for m in (starter, model))
    assert [own.outlook.is_provisional for own in outlooks] == [True, False]


def test_the_model_of_a_very_small_class_marks_late_work(starter, truth, rated):
    model = aesfeat.score(rated.rated(), starter, anchors=rated.rated().ids).model
    late = truth.where(lambda essay: essay.id not in rated.rated().ids).without_ratings()
    results = aesfeat.score(late, model)
    assert sum(mark.released is not None for mark in results.final.values()) >= 9


def test_no_mark_goes_out_cut_to_a_scale_that_a_few_ratings_suggested(starter, rated):
    middle = sorted(rated.rated(), key=lambda essay: essay.human)[1:-1]
    ends, anchors = (middle[0].human, middle[-1].human), [essay.id for essay in middle]
    guessed = replace(rated, prompts={"all": Prompt("all", scale=Scale(*ends, inferred=True))})
    stated, cut = (aesfeat.score(own, starter, anchors=anchors).final for own in (rated, guessed))
    beyond = [n for n, mark in stated.items() if not ends[0] - 3 < mark.value < ends[1] + 3]
    assert {cut[name].held for name in beyond if not cut[name].by_person} == {PAST_A_GUESSED_END}
    assert PAST_A_GUESSED_END not in {mark.held for mark in stated.values()}


def test_essays_on_another_topic_are_not_marked_as_late_work(starter, rated, monkeypatch):
    """The sample's essays are too short to show their topic, so the measure is given."""
    model, late = aesfeat.score(rated, starter).model, rated.where(lambda e: e.human is None)
    assert any(mark.released for mark in aesfeat.score(late, model).final.values())
    monkeypatch.setattr(in_use, "topic_similarity", lambda *_: np.full(len(late), -1.0))
    results = aesfeat.score(late, model)
    outlook = results.evidence["all"].outlook
    assert (outlook.ratings, outlook.earlier, outlook.advised) == (0, 8, 5)
    assert all(mark.released is None for mark in results.final.values())


def test_ratings_that_taught_an_earlier_assignment_are_no_test(starter, truth, rated):
    model = starter.with_lessons(aesfeat.score(rated, starter).model.lessons)
    scores = aesfeat.score(truth, model).scores
    assert [score.id for score in scores if score.is_anchor] == rated.rated().ids


def test_a_rating_that_is_changed_back_is_the_one_that_comes_again(starter, rated):
    (first,) = aesfeat.score(rated, starter).model.lessons
    changed = first | {"ratings": [rating - 5 for rating in first["ratings"]]}
    again = starter.with_lessons([first, changed, first]).score(rated.rated().without_ratings())
    assert [score.score for score in again] == rated.rated().human.tolist()


def test_it_asks_only_for_the_ratings_that_are_lacking(run, rated, tmp_path):
    lines = (f"{essay.id},{essay.human}\n" for essay in rated.rated().essays[:4])
    (tmp_path / "four.csv").write_text("id,rating\n" + "".join(lines))
    assert "Rate 4 more" in run("score essays --model starter --labels four.csv --out begun")
    assert "Wrote 4 essays" in run("anchors essays --model begun --out more.csv")
    assert "yours to mark" in Outlook(1, 0, 3, 0, contradicted=False).sentences(PERCENT)[1]


def test_its_explanation_adds_up_to_the_taught_score(starter, rated):
    name = next(essay.id for essay in rated if essay.human is None)
    (found,) = aesfeat.explain(starter, rated, name)
    total = found.parts.baseline + sum(block.part for block in found.parts.blocks)
    assert total == pytest.approx(found.score.raw_score, abs=1e-3)
    assert found.mark.value == aesfeat.score(rated, starter).final[name].value


def test_it_serves_essays_on_any_prompt_or_none(starter, truth):
    essays = [Essay("a", "", truth.texts[0]), Essay("b", "week 2", "")]
    level, empty = workflows.Service(starter).scores(essays)
    assert (level["held"], level["score"] in range(1, 7), empty["score"]) == (NOT_YET, True, None)


def test_another_encoder_is_refused(tiny_encoder):
    with pytest.raises(AesfeatError, match="was fitted on the encoder"):
        aesfeat.load_model("starter", encoder=tiny_encoder)
