"""Another file's rows reach their own essays, or the user is told."""

import random

import pytest
import xlsxwriter

import aesfeat
from aesfeat import AesfeatError, read_corpus
from tests.commands import (
    PLUGIN,
    QUICK,
    read_rows,
    refusal,
    sample_rows,
    scored,
    succeed,
    write_rows,
)

ROWS = sample_rows("service")
TEXTS = [row["essay"] for row in ROWS[:12]]
OTHERS = [row["essay"] for row in ROWS[12:24]]
RATINGS = {text: 1 + number % 6 for number, text in enumerate(TEXTS)}
LINE = ("--plugin", PLUGIN, "--model", "line")


def shuffled(items, seed=0):
    return random.Random(seed).sample(items, len(items))


def filled(folder, corpus, change=str):
    """The rating sheet of these essays, as it comes back from a rater's spreadsheet."""
    aesfeat.write_anchor_sheet(corpus, corpus.essays, folder / "sheet.csv")
    rows = zip(read_rows(folder / "sheet.csv"), corpus.texts, strict=True)
    rows = [row | {"essay": change(row["essay"]), "rating": RATINGS[text]} for row, text in rows]
    return write_rows(folder / "sheet.csv", rows)


def by_labels(essays, sheet):
    return {e.text: e.human for e in read_corpus(essays, labels=sheet) if e.human is not None}


def by_overrides(essays, sheet):
    corpus = read_corpus(essays, scale="1:6")
    scores = tuple(aesfeat.Score(essay.id, essay.prompt, 3, 3) for essay in corpus)
    found = aesfeat.with_overrides(aesfeat.Results(corpus, scores), sheet).overrides
    return {essay.text: found[essay.id] for essay in corpus if essay.id in found}


paths = pytest.mark.parametrize("join", [by_labels, by_overrides])
CHANGES = {
    "none": str,
    "line ends": lambda text: " " + text.replace(". ", ".\r\n"),
    "apostrophe": lambda text: f"'{text}",
    "lossy": lambda text: text.replace("'", "?").replace(",", "â€š"),
    "edited": lambda text: text.replace(" ", " (see me) ", 1),
    "cut": lambda text: text[:255],
}


@paths
@pytest.mark.parametrize("change", CHANGES)
def test_ratings_follow_the_text_when_essays_without_ids_are_resorted(
    join, change, tmp_path, caplog
):
    sheet = filled(tmp_path, read_corpus(TEXTS), CHANGES[change])
    assert join(TEXTS, sheet) == RATINGS
    assert "Joined by their text" not in caplog.text
    assert join(shuffled(TEXTS), sheet) == RATINGS
    assert "Joined by their text" in caplog.text


@paths
def test_another_assignments_sheet_is_refused(join, tmp_path):
    with pytest.raises(AesfeatError, match=r"sheet\.csv, line 2: the text is not .* '1'.* Give"):
        join(OTHERS, filled(tmp_path, read_corpus(TEXTS)))


@paths
def test_a_text_that_fits_two_other_essays_is_refused(join):
    sheet = [{"id": 1, "essay": TEXTS[0], "rating": 4}]
    with pytest.raises(AesfeatError, match="fits '2', '3'"):
        join([TEXTS[1], TEXTS[0], TEXTS[0]], sheet)


@paths
def test_a_row_without_text_is_not_trusted_beside_wrong_ids(join):
    sheet = [{"id": 1, "essay": TEXTS[0], "rating": 4}, {"id": 2, "essay": "", "rating": 1}]
    assert join(TEXTS[:3], sheet) == {TEXTS[0]: 4, TEXTS[1]: 1}
    with pytest.raises(AesfeatError, match="item 2: the text is not"):
        join(TEXTS[2::-1], sheet)


@paths
def test_a_join_by_position_alone_is_announced(join, caplog):
    assert join(TEXTS, [{"id": 2, "rating": 4}]) == {TEXTS[1]: 4}
    assert "in this order" in caplog.text


@paths
def test_ids_stored_as_numbers(join, tmp_path):
    def workbook(*rows):
        with xlsxwriter.Workbook(tmp_path / "marks.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        return tmp_path / "marks.xlsx"

    essays = dict(zip(("1.1", "1.10", "1.2", "1.20", "1.30"), TEXTS, strict=False))
    with pytest.raises(AesfeatError, match=r"row 2.*any of '1\.1', '1\.10'"):
        join(essays, workbook(["id", "rating"], [1.10, 5], [1.20, 2]))
    rows = [["id", "essay", "rating"], [1.1, TEXTS[0], 1], [1.1, TEXTS[1], 5], [1.2, TEXTS[3], 2]]
    assert join(essays, workbook(*rows)) == {TEXTS[0]: 1, TEXTS[1]: 5, TEXTS[3]: 2}
    assert join(essays, workbook(["id", "rating"], [1.3, 6])) == {TEXTS[4]: 6}
    as_text = workbook(["id", "rating"], ["1.1", 3], ["1.10", 4])
    assert join(essays, as_text) == {TEXTS[0]: 3, TEXTS[1]: 4}


@paths
@pytest.mark.parametrize(
    "row", [{"id": "period1/017"}, {"id": "period1\\17.docx"}, {"id": "017", "prompt": "period1"}]
)
def test_an_id_never_reaches_another_folder(join, row, tmp_path):
    for name, text in (("period2/017", TEXTS[0]), ("period1/018", TEXTS[1])):
        (tmp_path / name).parent.mkdir()
        (tmp_path / f"{name}.txt").write_text(text, encoding="utf-8")
    listed = [{"id": "period2/017", "prompt": "period2", "essay": TEXTS[0]}]
    listed.append({"id": "period1/018", "prompt": "period1", "essay": TEXTS[1]})
    for essays in (tmp_path, listed):
        with pytest.raises(AesfeatError, match=r"No ID in|no essay has the ID"):
            join(essays, [row | {"rating": 4}])
        assert join(essays, [{"id": "Period2\\017.txt", "rating": 4}]) == {TEXTS[0]: 4}


@paths
def test_two_spellings_never_share_an_essay(join, caplog):
    sheet = [{"id": name, "rating": 4} for name in ("a/017", "b/017")]
    with pytest.raises(AesfeatError, match=r"No ID in|no essay has the ID"):
        join({"017": TEXTS[0]}, sheet)


def test_a_column_of_ratings_is_not_taken_for_the_text():
    sheet = [{"id": "a", "content": 3, "essay": "Draft 2", "score": 4}]
    assert by_labels({"a": TEXTS[0]}, sheet) == {TEXTS[0]: 4}


def test_anchors_follow_the_text(tmp_path):
    sheet = filled(tmp_path, read_corpus(TEXTS))
    texts = shuffled(TEXTS + OTHERS)
    essays = write_rows(tmp_path / "essays.csv", [{"essay": text} for text in texts])
    rated = write_rows(
        tmp_path / "rated.csv", [{"essay": r["essay"], "score": r["score"]} for r in ROWS]
    )
    succeed("train", rated, *QUICK, "--scale", "1:6", "--folds", 0, "--out", tmp_path / "model")
    model = ("--plugin", PLUGIN, "--model", tmp_path / "model")
    rows = scored(tmp_path / "out", essays, *model, "--anchors", sheet)
    assert {t: int(r["human"]) for t, r in zip(texts, rows, strict=True) if r["human"]} == RATINGS


def test_folds_are_checked_against_their_text(tmp_path):
    rows = [{"id": row["id"], "essay": row["essay"], "score": row["score"]} for row in ROWS]
    folds = [{"id": r["id"], "essay": r["essay"][::-1], "fold": n % 5} for n, r in enumerate(rows)]
    command = (
        "score",
        write_rows(tmp_path / "essays.csv", rows),
        *QUICK,
        "--out",
        tmp_path / "out",
    )
    message = refusal(*command, "--folds", write_rows(tmp_path / "folds.csv", folds))
    assert "folds.csv, line 2: the text is not" in message


def test_a_researchers_columns_follow_the_text(tmp_path):
    mine = [{"id": n, "essay": r["essay"], "hint": r["score"]} for n, r in enumerate(ROWS, 1)]
    essays = [{"essay": row["essay"], "score": row["score"]} for row in shuffled(ROWS)]
    features = ("--features", f"file:{write_rows(tmp_path / 'mine.csv', mine)}")
    features += ("--set", "credit.enabled=false")
    rows = scored(tmp_path / "out", write_rows(tmp_path / "essays.csv", essays), *LINE, *features)
    assert [float(r["raw_score"]) for r in rows] == pytest.approx([float(r["human"]) for r in rows])


def test_labels_replace_a_folders_own_sheet(tmp_path):
    for name, text in (("a.txt", "One."), ("b.txt", "Two."), ("scores.csv", "id,score\na,1\nb,2")):
        (tmp_path / name).write_text(text)
    corpus = read_corpus(tmp_path, labels={"b": 5})
    assert (list(corpus.human), corpus.labelled) == ([1, 5], ("b",))
    assert read_corpus(tmp_path, labels=tmp_path / "scores.csv").labelled == ("a", "b")


def test_the_corpus_knows_which_ratings_came_from_labels():
    rows = [{"id": name, "essay": "Some text.", "score": 2} for name in "abc"]
    corpus = read_corpus(rows, labels={"c": 3, "a": 2})
    assert corpus.labelled == ("a", "c")
    assert corpus.where(lambda essay: essay.id != "a").labelled == ("c",)
    assert read_corpus(rows).labelled == ()


def test_another_folders_ids_do_not_reach_a_class_that_is_read_alone(tmp_path):
    (tmp_path / "period2").mkdir()
    (tmp_path / "period2" / "017.txt").write_text(TEXTS[0])
    assert by_labels(tmp_path / "period2", [{"id": "period2/017", "rating": 2}]) == {TEXTS[0]: 2}
    for join in (by_labels, by_overrides):
        with pytest.raises(AesfeatError, match=r"No ID in|no essay has the ID"):
            join(tmp_path / "period2", [{"id": "period1/017", "rating": 2}])


def test_a_blank_essay_on_another_class_s_sheet_rates_nobody():
    essays = [{"id": f"s{number}", "essay": text} for number, text in enumerate(TEXTS)]
    sheet = [{"id": f"s{number}", "essay": OTHERS[number], "rating": ""} for number in range(3)]
    with pytest.raises(AesfeatError, match="not that of the essay 's5'"):
        by_overrides(essays, [*sheet, {"id": "s5", "essay": "", "rating": 1}])


def test_an_unrated_row_whose_essay_was_replaced_stops_nothing():
    essays = [{"id": f"s{number}", "essay": text} for number, text in enumerate(TEXTS[:4])]
    sheet = [{**row, "prompt": "all", "rating": RATINGS[row["essay"]]} for row in essays]
    sheet[0] |= {"essay": OTHERS[0], "rating": ""}
    assert by_labels(essays, sheet) == {text: RATINGS[text] for text in TEXTS[1:4]}
