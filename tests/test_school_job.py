"""A school's whole job: Word files in, a few ratings, scores out."""

import csv
import json
import random

import docx
import numpy as np
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from aesfeat.cli.main import main
from aesfeat.stats.agreement import qwk

PLAIN = ["school is good", "we like our lunch", "it is fun", "the day is long", "kids get tired"]
POLISHED = [
    "a later morning would improve attendance",
    "families must rearrange their journeys",
    "the evidence from neighbouring districts is encouraging",
    "adolescents concentrate better after sufficient sleep",
    "afternoon practices would finish in darkness",
]
LINKS = ["However,", "Moreover,", "For example,", "Consequently,"]


def essay_text(rating, chance):
    """Better essays tend to be longer and more polished."""
    sentences = [
        f"{chance.choice(LINKS)} {chance.choice(POLISHED)}."
        if chance.random() < rating / 7
        else f"{chance.choice(PLAIN).capitalize()} and {chance.choice(PLAIN)}."
        for _ in range(2 + 2 * rating + chance.randint(0, 3))
    ]
    return " ".join(sentences)


@pytest.fixture(scope="module")
def school(tmp_path_factory, tiny_encoder):
    """The folder of essays, what the teacher would give each, and the filled-in sheet."""
    root, chance = tmp_path_factory.mktemp("school"), random.Random(0)
    folder, sheet = root / "essays", root / "anchors.xlsx"
    folder.mkdir()
    truth = {f"{n:03}": chance.choice([1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6]) for n in range(300)}
    document = docx.Document()
    paragraph = document.add_paragraph()
    for name, rating in truth.items():
        paragraph.text = essay_text(rating, chance)
        document.save(folder / f"{name}.docx")
    run("anchors", folder, "--count", 40, "--encoder", tiny_encoder, "--out", sheet)
    header, *rows = read_sheet(sheet)
    assert header == ["id", "prompt", "essay", "rating"]
    with xlsxwriter.Workbook(sheet) as book:
        filled = book.add_worksheet()
        for number, row in enumerate([header, *([*row[:3], truth[row[0]]] for row in rows)]):
            filled.write_row(number, 0, row)
    return folder, truth, sheet, {row[0] for row in rows}


def read_sheet(path):
    return CalamineWorkbook.from_path(str(path)).get_sheet_by_index(0).to_python()


def run(*arguments):
    assert main([*map(str, arguments), "--jobs", "1"]) == 0


def read_scores(folder):
    with (folder / "scores.csv").open(encoding="utf-8", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def test_forty_ratings_score_three_hundred_word_files(school, tiny_encoder, tmp_path):
    folder, truth, sheet, rated = school
    options = ["--labels", sheet, "--scale", "1:6", "--encoder", tiny_encoder]
    options += ["--set", "credit.enabled=false"]  # These made essays repeat ten phrases.
    run("score", folder, "--model", "svr", *options, "--out", tmp_path / "scores")
    rows = read_scores(tmp_path / "scores")
    assert len(rated) == 40
    assert list(rows) == list(truth)
    assert {name: float(row["human"]) for name, row in rows.items() if row["human"]} == {
        name: truth[name] for name in rated
    }
    rest = [name for name in truth if name not in rated]
    human = np.array([truth[name] for name in rest])
    low, score, high = (
        np.array([float(rows[name][column]) for name in rest])
        for column in ("low", "score", "high")
    )
    assert set(score) <= {1, 2, 3, 4, 5, 6}
    assert qwk(human, score) > 0.75
    assert np.all((low <= score) & (score <= high))
    assert np.mean((low <= human) & (human <= high)) > 0.75
    assert np.mean(high - low) < 3
    (figures,) = json.loads((tmp_path / "scores/metrics.json").read_text())["prompts"].values()
    assert figures["n"] == 40
    assert (tmp_path / "scores/report.html").is_file()


def test_a_second_sheet_holds_other_essays(school, tiny_encoder, tmp_path):
    folder, _, sheet, rated = school
    more = tmp_path / "more.xlsx"
    options = ["--labels", sheet, "--count", 20, "--encoder", tiny_encoder]
    run("anchors", folder, *options, "--out", more)
    names = {row[0] for row in read_sheet(more)[1:]}
    assert len(names - rated) == 20


def test_the_sheet_anchors_a_model_from_other_prompts(school, sample, tmp_path):
    folder, truth, sheet, rated = school
    model, recipe = tmp_path / "model", ["--protocol", "cross-prompt", "--features", "surface"]
    run("train", sample.sources[0], "--model", "svr", *recipe, "--folds", 0, "--out", model)
    options = ["--anchors", sheet, "--scale", "1:6"]
    run("score", folder, "--model", model, *options, "--out", tmp_path / "scores")
    rows = read_scores(tmp_path / "scores")
    assert {name for name, row in rows.items() if "anchor" in row["flags"].split(";")} == rated
    rest = [name for name in truth if name not in rated]
    assert qwk([truth[n] for n in rest], [float(rows[n]["score"]) for n in rest]) > 0.7
