"""From a platform's download to its gradebook."""

import json
import zipfile

import pytest

from tests.commands import QUICK, read_rows, refusal, sample_rows, succeed, write_rows
from tests.pupils import by_length

NAMES = {
    "Moodle": "Student_{n}_assignsubmission_file/essay.{end}",
    "Canvas": "s{n}_{n}_9{n}_x.{end}",
}


@pytest.mark.parametrize("platform", NAMES)
def test_a_download_becomes_a_gradebook(tmp_path, platform):
    essays = dict(enumerate(sample_rows("service")[:20], 101))
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for n, row in essays.items():
            archive.writestr(NAMES[platform].format(n=n, end="txt"), row["essay"])
        archive.writestr(NAMES[platform].format(n=121, end="pages"), "\0")
    rated = {n: int(essays[n]["score"]) for n in range(101, 116)}
    sheet = write_rows(tmp_path / "sheet.csv", [{"id": n, "rating": x} for n, x in rated.items()])
    if platform == "Moodle":
        blank = {"Grade": "", "Maximum Grade": "12.00", "Feedback comments": ""}
        column, rows = (
            "Grade",
            [{"Identifier": f"Participant {n}"} | blank for n in range(101, 123)],
        )
    else:
        column, rows = "Essay (2)", [{"Student": "Points Possible", "ID": "", "Essay (2)": "12.00"}]
        rows += [{"Student": "Student", "ID": n, column: ""} for n in range(101, 123)]
    own, out = write_rows(tmp_path / "grades.csv", rows), tmp_path / "scores"
    overrides = write_rows(tmp_path / "reviewed.csv", [{"id": 120, "rating": 1}])
    words = ["score", tmp_path / "class.zip", *QUICK, "--labels", sheet, "--scale", "1:6"]
    words += ["--set", "credit.enabled=false", "--jobs", 1, "--overrides", overrides, "--out", out]
    assert "a gradebook from Moodle" in refusal(*words, "--gradebook", sheet)
    assert not out.exists()

    succeed(*words, "--gradebook", own)
    key = "Identifier" if platform == "Moodle" else "ID"
    written = (row for row in read_rows(out / "gradebook.csv") if row[key])
    filled = {int(row[key].split()[-1]): row for row in written}
    scores = {int(row["id"]): row for row in read_rows(out / "scores.csv")}
    left = {int(row["id"]): row["reason"] for row in read_rows(out / "gradebook-left-out.csv")}
    expected = {n: scores[n]["score"] for n in range(116, 120) if n not in left}
    expected |= rated | {120: 1}
    assert {n: row[column] for n, row in filled.items()} == {
        n: f"{2 * int(score)}.00" for n, score in expected.items()
    }
    assert platform == "Canvas" or filled[101]["Feedback comments"].startswith("<p>Well done")
    assert "are marked" not in (out / "gradebook.csv").read_text("utf-8")
    assert (scores[121]["flags"], "Pages" in scores[121]["cause"]) == ("unreadable", True)
    assert scores[101]["student_name"] == {"Moodle": "Student", "Canvas": "s101"}[platform]
    assert ("Pages" in left[121], left[122]) == (True, "no essay")

    succeed(*words)
    assert not (out / "gradebook.csv").exists()


def test_points_are_asked_for_before_the_scoring_and_recorded(tmp_path):
    rows = enumerate(sample_rows("service")[:20], 1)
    essays = [
        {"id": n, "essay": row["essay"], "score": 36 + 7 * int(row["score"])} for n, row in rows
    ]
    blank = {"Grade": "", "Maximum Grade": "100.00"}
    sheet = [{"Identifier": f"Participant {essay['id']}"} | blank for essay in essays]
    out, again = tmp_path / "scores", tmp_path / "again"
    words = [
        "score",
        write_rows(tmp_path / "essays.csv", essays),
        *QUICK,
        "--jobs",
        1,
        "--out",
        out,
    ]
    assert "--points needs the file" in refusal(*words, "--points", "same")
    words += ["--set", "credit.enabled=false", "--gradebook", write_rows(tmp_path / "g.csv", sheet)]
    assert "with --points same" in refusal(*words)
    assert not out.exists()

    succeed(*words, "--points", "same")
    assert json.loads((out / "run.json").read_text())["options"]["points"] == "same"
    succeed("score", "--config", out / "run.json", "--jobs", 1, "--out", again)
    for folder in (out, again):
        marks = [row["Grade"] for row in read_rows(folder / "gradebook.csv")]
        assert marks == [f"{essay['score']}.00" for essay in essays]


def test_a_worksheet_whose_words_are_listed_best_first_is_learned_and_filled_rightly(tmp_path):
    words = ["Very poor", "Poor", "Fair", "Good", "Excellent"]
    essays = by_length(sample_rows("service"), rated=25)
    rows = [
        {
            "Identifier": f"Participant {n}",
            "Grade": row["score"] and words[row["score"] - 1],
            "Scale": "\n".join(words[::-1]),
            "Online text": row["essay"],
        }
        for n, row in enumerate(essays, 1)
    ]
    own = write_rows(tmp_path / "grades.csv", rows)
    plain = (*QUICK, "--set", "credit.enabled=false", "--jobs", 1)
    succeed("score", own, *plain, "--gradebook", own, "--out", tmp_path / "run")
    unrated = {row["Identifier"] for row in rows[25:]}
    new = [row for row in read_rows(tmp_path / "run/gradebook.csv") if row["Identifier"] in unrated]
    shortest, *_, longest = sorted(new, key=lambda row: len(row["Online text"]))
    assert shortest["Grade"] in words[:2] and longest["Grade"] in words[-2:]
