import re
import textwrap
import zipfile
from dataclasses import replace

import pytest

from aesfeat import AesfeatError, Flag, Scale, read_corpus, with_overrides, write_results
from aesfeat.outputs import review
from aesfeat.outputs.sheets import RATING, scales_of, write_rating_sheet
from tests.evaluation.made_results import changed, given, joined, with_scores
from tests.observing import told
from tests.pupils import sheet_rows as rows


@pytest.fixture
def path(tmp_path):
    return tmp_path / "review.xlsx"


def write_sheet(corpus, path, **further):
    write_rating_sheet(corpus, path, {RATING: (scales_of(corpus), {})}, further)


def write_review(results, path):
    write_results(results, path.parent)


@pytest.fixture
def run():
    results = given([None] * 5, [3.0, 2.1, 4.45, 5.0, None])
    results = changed(results, 0, flags=(Flag("anchor"),))
    results = changed(results, 3, flags=(Flag("off-topic", 0.1, 0.3),))
    return changed(results, 4, essay={"text": ""}, flags=(Flag("empty"),))


def sheet_xml(path):
    with zipfile.ZipFile(path) as book:
        return book.read("xl/worksheets/sheet1.xml").decode()


def test_a_writer_in_danger_then_flagged_essays_then_other_held_marks_are_listed(run, path):
    run = changed(run, 1, raw_score=3.4)
    danger = Flag("wellbeing", passages=((0, 4),))
    write_review(changed(run, 2, essay={"text": "Help me."}, flags=(danger,)), path)
    assert [(r["id"], r["reason"][:24], r["machine_score"], r["rating"]) for r in rows(path)] == [
        ("p-2", "The writer may be tellin", 4, ""),
        ("p-3", "It seems to have little ", 5, ""),
        ("p-4", "No text was handed in.", "", ""),
        ("p-1", "The machine gave 2, but ", 2, ""),
    ]
    assert rows(path)[0]["read today"] == "“Help”"
    assert rows(path)[1]["flags"] == "off-topic (value 0.1, threshold 0.3)"


def test_the_same_run_gives_the_same_bytes(run, path):
    write_review(run, path)
    first = path.read_bytes()
    write_review(run, path)
    assert path.read_bytes() == first


def test_the_sheet_is_bounded_and_says_so(path, monkeypatch):
    monkeypatch.setattr(review, "MOST_LISTED", 3)
    with told() as notices:
        write_review(with_scores(given([1] * 9, [1] * 9), flags=(Flag("unusual"),)), path)
    assert len(rows(path)) == 3
    assert "3 of the 9" in notices[0]


@pytest.mark.parametrize("text", ["=1+1", "{=1+1}", "007", "http://a.b", "<r>a & b</r>", "_x0041_"])
def test_text_stays_text(path, text):
    results = changed(given([1], [1], prompt=text), 0, essay={"id": text, "text": text})
    write_sheet(results.corpus, path, note=[text])
    assert rows(path) == [{"id": text, "prompt": text, "essay": text, "rating": "", "note": text}]
    assert "<f>" not in sheet_xml(path)


LONG = {
    "prose": "\n\n".join(f"Point {n}." + " We should all walk to school." * 30 for n in range(9)),
    "unbroken": "abcdefg" * 6000,
    "wide": "a😀" * 15_000,
    "verse": "\n".join(f"Line {n} of a poem" for n in range(80)),
}


@pytest.mark.parametrize("kind", LONG)
def test_a_long_essay_shows_whole_and_its_rating_comes_back(path, kind):
    results = changed(given([1, 1], [1, 1]), 0, essay={"text": LONG[kind]})
    write_review(replace(results, overrides={"p-0": 2.0, "p-1": 3.0}), path)
    long, short = rows(path)
    parts = [cell for name, cell in long.items() if name.startswith(("essay", "continued"))]
    assert "".join(parts) == LONG[kind]
    assert read_corpus(path).texts[0] == LONG[kind].strip()
    assert (bool(long["read on"]), bool(short["read on"])) == (True, False)
    height = float(re.search(r'<row r="2"[^>]* ht="([\d.]+)"', sheet_xml(path))[1])
    for part in parts:
        lines = sum(len(textwrap.wrap(line, 110)) or 1 for line in part.split("\n"))
        assert 15 * lines <= height <= 409
    with told() as notices:
        assert with_overrides(results, path).overrides == {"p-0": 2, "p-1": 3}
    assert not notices


def test_an_essay_of_countless_lines_takes_a_bounded_number_of_columns(path):
    text = "a\n" * 49_000 + "end"
    write_sheet(changed(given([1], [1]), 0, essay={"text": text}).corpus, path)
    (row,) = rows(path)
    assert "".join(c for name, c in row.items() if name.startswith(("essay", "cont"))) == text
    assert len(row) < 220


def test_each_rating_cell_accepts_only_its_prompts_scale(path):
    scales = [Scale(1, 2, 0.5), Scale(1, 2, 1, ("fail", "pass")), Scale(0, 200)]
    results = joined(*(given([1], [1], scale, prompt=str(scale)) for scale in scales))
    write_sheet(results.corpus, path)
    xml = sheet_xml(path)
    assert 'sqref="D2"><formula1>"1,1.5,2"' in xml
    assert 'sqref="D3"><formula1>"fail,pass"' in xml
    assert "AND(ISNUMBER(D4),D4&gt;=0,D4&lt;=200," in xml


def test_ratings_come_back_from_the_sheet_and_machine_scores_do_not(run, path):
    write_review(run, path)
    assert with_overrides(run, path).overrides == {}
    write_review(replace(run, overrides={"p-3": 2.0, "p-4": 1.0}), path)
    back = with_overrides(run, path)
    assert (back.overrides, back.scores) == ({"p-3": 2, "p-4": 1}, run.scores)


@pytest.mark.parametrize("text", ["id,score,rating\np-1,2,4\np-2,4,\n", "id,score\np-1,4\n"])
def test_overrides_from_a_table(run, tmp_path, text):
    (tmp_path / "o.csv").write_text(text)
    assert with_overrides(run, tmp_path / "o.csv").overrides == {"p-1": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,score,raw_score\np-1,2,2.1\n", "needs a column named 'rating'"),
        ("id,rating\np-1,9\n", "line 2.*not on the scale"),
        ("id,rating\nnobody,3\n", "no essay has the ID"),
    ],
)
def test_bad_overrides_are_refused(run, tmp_path, text, message):
    (tmp_path / "o.csv").write_text(text)
    with pytest.raises(AesfeatError, match=message):
        with_overrides(run, tmp_path / "o.csv")
