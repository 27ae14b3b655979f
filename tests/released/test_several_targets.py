"""`bundle-1` is the model and run.json of this command, and `expected.json` its raw scores.

    aesfeat score essays.csv --prompts prompts.csv --only-prompts service --target all --folds 2 \\
        --features extent --set credit.enabled=false

The model is from `aesfeat train --config run.json`.
"""

import shutil
from pathlib import Path

import pytest

from aesfeat import AesfeatError, load_model, score
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from tests.commands import read_json, read_rows, succeed

NEWER = Path(__file__).with_name("newer_versions.py")


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("bundle-1"), tmp_path / "stored")


def test_a_model_of_several_targets_gives_its_scores(stored, sample):
    service = sample.on_prompts(["service"])
    results = score(service, load_model(stored / "model", plugins=[NEWER]))
    expected = read_json(stored / "expected.json")["model"]
    assert list(results.targets) == list(expected) == ["score", "adherence"]
    for target, own in results.targets.items():
        assert [s.raw_score for s in own.scores] == pytest.approx(expected[target], abs=1e-4)
    assert len({s.model for s in results.scores} - {""}) == 2


def test_a_run_of_several_targets_repeats_and_says_what_differs(stored):
    for source in (ESSAYS, PROMPTS):
        shutil.copy(source, stored)
    done = succeed("score", "--config", stored / "run.json", "--out", stored / "again")
    assert "today's credit (version 3, not 2), calibration (version 4, not 2)." in done.err
    # Credit stays off, as its user chose, and calibration changes no raw score.
    rows, expected = read_rows(stored / "again/scores.csv"), read_json(stored / "expected.json")
    assert [float(row["raw_score"]) for row in rows] == pytest.approx(expected["run"], abs=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "newer aesfeat"),
        ("2-adherence", "1-score", "targets.json is missing, damaged or edited"),
    ],
)
def test_a_newer_or_edited_model_is_refused(stored, old, new, message):
    path = stored / "model" / "targets.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(AesfeatError, match=message):
        load_model(stored / "model")
