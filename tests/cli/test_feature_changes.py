"""`--features +mine` and `-surface` start from the scorer's defaults."""

import pytest

from tests.commands import ONE_PROMPT, PLUGIN, read_json, refusal, sample_rows, succeed, write_rows

RUN = (*ONE_PROMPT, "--plugin", PLUGIN, "--model", "line", "--folds", 2, "--jobs", 1)


def features_of(folder, *words):
    succeed("score", *words, "--out", folder)
    return read_json(folder / "run.json")["plan"]["features"]


@pytest.mark.parametrize(
    ("written", "used"),
    [
        ("+extent", ["lengths", "extent"]),
        ("-lengths,+extent", ["extent"]),
        ("+lengths", ["lengths"]),
    ],
)
def test_a_sign_changes_the_defaults_and_the_run_repeats(tmp_path, written, used):
    assert features_of(tmp_path / "a", *RUN, "--features", written) == used
    assert features_of(tmp_path / "b", "--config", tmp_path / "a/run.json") == used
    again = ("--config", tmp_path / "a/run.json", "--features", "+surface", "--out", tmp_path)
    assert f"starting from --features {','.join(used)}." in refusal("score", *again)


def test_a_table_is_added_and_found_beside_its_configuration(tmp_path):
    rows = [{"id": row["id"], "mine": len(row["essay"])} for row in sample_rows("service")]
    table = write_rows(tmp_path / "mine.csv", rows)
    (tmp_path / "run.toml").write_text('features = ["+file:mine.csv"]')
    used = features_of(tmp_path / "a", *RUN, "--config", tmp_path / "run.toml")
    assert used == ["lengths", f"file:{table}"]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("surface,+extent", "Put + or - before every name"),
        ("-surface", "lengths"),
        ("-lengths", "No featurizer is left"),
        ("+extnet", "extent"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(tmp_path, written, message):
    assert message in refusal("score", *RUN, "--features", written, "--out", tmp_path)
