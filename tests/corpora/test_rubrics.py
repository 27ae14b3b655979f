"""Rubrics as teachers have them. All of these are model-written."""

import csv
import json
import os
import random
from dataclasses import replace
from pathlib import Path

import docx
import pytest
import xlsxwriter

from aesfeat import AesfeatError, Scale
from aesfeat.workflows import Question, Rubric, read_rubric

IDEAS = ["A clear, original thesis.", "A clear thesis.", "A vague thesis.", "No thesis"]
SPELLING = ["0-1 errors", "2-3 errors", "4-6 errors", "7 or more errors"]
WORDS = ["Excellent", "Good", "Fair", "Poor"]
HEADINGS = [f"{word} ({4 - at})" for at, word in enumerate(WORDS)]
GRID = [["Criteria", *HEADINGS], ["Ideas (x2)", *IDEAS], ["Spelling", *SPELLING]]
EXPECTED = [
    ("Ideas", Scale(1, 4), 8, IDEAS[::-1]),
    ("Spelling", Scale(1, 4), 4, SPELLING[::-1]),
]


def summary(rubric):
    return [
        (row.name, row.scale, round(row.out_of, 3), [level.descriptor for level in row.levels])
        for row in rubric.criteria
    ]


def joined(rows, separator="\t"):
    return "\n".join(separator.join(row) for row in rows)


def turned(rows):
    return [list(cells) for cells in zip(*rows, strict=True)]


def under(header):
    return [header, *GRID[1:]]


def outline(shape):
    return "\n".join(
        line
        for name, *texts in GRID[1:]
        for line in (name, *(shape.format(4 - n, WORDS[n], t) for n, t in enumerate(texts)), "")
    )


LAYOUTS = {
    "cells": GRID,
    "tabs": joined(GRID),
    "windows": joined(GRID).replace("\n", "\r\n\r\n"),
    "pipes": joined(GRID, " | "),
    "markdown": "| "
    + joined([GRID[0], ["---"] * 5, *GRID[1:]], " | ").replace("\n", " |\n| ")
    + " |",
    "a cell to a line": joined(GRID, "\n"),
    "down": turned(GRID),
    "down under Score": turned(under(["Score", "4", "3", "2", "1"])),
    "down, with names": turned([["Score", *"4321"], ["Level", *WORDS], *GRID[1:]]),
    "rising": [[row[0], *row[:0:-1]] for row in GRID],
    "lost corner": joined([HEADINGS, *GRID[1:]]),
    "lost corner, numbers": joined([list("4321"), *GRID[1:]]),
    "numbers": under(["", "4", "3", "2", "1"]),
    "points": under(["CATEGORY", "4 pts", "3 pts", "2 pts", "1 pt"]),
    "levels": under(["", "Level 4", "Level 3", "Level 2", "Level 1"]),
    "dashes": under(["", "4 - Exceeds", "3 - Meets", "2 - Approaching", "1 - Below"]),
    "own words": under(["Essay", "Wizard\n4", "Knight\n3", "Squire\n2", "Page\n1"]),
    "two header rows": [["Criteria", *WORDS], ["", *"4321"], *GRID[1:]],
    "a banner": [["Criteria", "Performance levels", "", "", ""], ["", *HEADINGS], *GRID[1:]],
    "title and total": [
        ["Essay rubric"],
        ["Name: ____", "Date: ____"],
        *GRID,
        ["Total", "", "__/12"],
    ],
    "total in a line": joined([*GRID, ["Total: ____ / 12 points"], ["Comments:"]]),
    "side columns": [
        ["Criteria", "Weight", *HEADINGS, "Score", "Comments"],
        ["Ideas", "2", *IDEAS, "3", "Nice"],
        ["Spelling", "1", *SPELLING, "", ""],
        ["TOTAL", "3", "", "", "", "", "", ""],
    ],
    "points column": [[*GRID[0], "Score"], ["Ideas", *IDEAS, "/8"], ["Spelling", *SPELLING, "/4"]],
    "numbered rows": [GRID[0], ["1. Ideas ×2", *IDEAS], ["2. Spelling", *SPELLING]],
    "weight below": [GRID[0], ["Ideas\n(8 points)", *IDEAS], GRID[2]],
    "numbers and groups before the names": [
        ["#", "Area", "Criterion", *HEADINGS],
        ["1", "Content", *GRID[1]],
        ["2", "", *GRID[2]],
    ],
    "weights first": [["Weight", *GRID[0]], ["2", "Ideas", *IDEAS], ["1", *GRID[2]]],
    "down, with weights": turned(
        [["Level", "Weight", *"4321"], ["Ideas", "x2", *IDEAS], ["Spelling", "x1", *SPELLING]]
    ),
    "groups": [GRID[0], ["Content", *[""] * 4], GRID[1], ["Language", *[""] * 4], GRID[2]],
    "a table each": [["Ideas x2"], HEADINGS, IDEAS, ["Spelling"], HEADINGS, SPELLING],
    "named headers": [
        ["Ideas x2", *HEADINGS],
        ["", *IDEAS],
        ["Spelling", *"4321"],
        ["", *SPELLING],
    ],
    "points below": [["Criteria", *WORDS], GRID[1], ["", *"4321"], GRID[2], ["Points", *"4321"]],
    "a sum to fill in": [GRID[0], ["Ideas ___ x 2 = ___", *IDEAS], GRID[2]],
    "a row to a level": [
        ["Criterion", "Level", "Points", "Description"],
        *([name, WORDS[n], str(4 - n), own[n]] for name, *own in GRID[1:] for n in range(4)),
    ],
    "spaces": joined(GRID, "    "),
    "outline with tabs": outline("{0}\t{2}"),
    "outline with listed levels": outline("{0}. {2}"),
    "outline in one line": "\n".join(
        f"{name}: " + "; ".join(f"{4 - n} = {text}" for n, text in enumerate(own))
        for name, *own in GRID[1:]
    ),
    "outline": outline("{0} - {2}"),
    "outline with dots": outline("{0}. {1}: {2}"),
    "outline with words": outline("•\t{1} ({0}): {2}"),
    "outline with headings": outline("{1} ({0} points)\n{2}"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_one_rubric_reads_the_same(layout):
    assert summary(read_rubric(LAYOUTS[layout])) == EXPECTED


def word_file(path, rows, lines=("Essay rubric", "Name: ______")):
    document = docx.Document()
    for line in lines:
        document.add_paragraph(line)
    table = document.add_table(len(rows) + 1, len(rows[0]))
    for cells, row in zip(table.rows, rows, strict=False):
        for cell, text in zip(cells.cells, row, strict=True):
            cell.text = text
    last = table.rows[-1].cells
    last[0].merge(last[-2]).text, last[-1].text = "Total", "/12"
    marks = document.add_table(3, 2)
    for cells, row in zip(
        marks.rows, [("Total", "Grade"), ("9–12", "A"), ("3–8", "B")], strict=True
    ):
        cells.cells[0].text, cells.cells[1].text = row
    document.save(path)
    return path


@pytest.mark.parametrize("rows", [GRID, turned(GRID)])
def test_a_word_file_gives_its_title_its_grid_and_its_table_of_marks(rows, tmp_path):
    rubric = read_rubric(word_file(tmp_path / "rubric.docx", rows))
    assert summary(rubric) == EXPECTED
    assert (rubric.title, rubric.mark(9), rubric.mark(8.5)) == ("Essay rubric", "A", "B")


def test_a_workbook_may_start_anywhere_and_holds_a_percentage_as_a_fraction(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "year 9.xlsx") as book:
        book.add_worksheet("Class").write(0, 0, "Ana")
        sheet = book.add_worksheet("Rubric")
        sheet.merge_range("B2:G2", "Essay rubric")
        sheet.write_row(3, 1, ["Criterion", "Weight", 4, 3, 2, 1])
        sheet.write_row(4, 1, ["Ideas", 0.7, *IDEAS])
        sheet.write_row(5, 1, ["Spelling", 0.3, *SPELLING])
        sheet.write_row(6, 1, ["Total", 1])
    rubric = read_rubric(path)
    assert (rubric.title, rubric.out_of) == ("Essay rubric", 100)
    assert rubric.total({"Ideas": 3, "Spelling": 2}) == 52.5 + 15


@pytest.mark.parametrize(
    ("separator", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")]
)
def test_a_csv_file_reads_with_any_separator(separator, encoding, tmp_path):
    with (path := tmp_path / "rubric.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["Essay, 9é", *[""] * 4], [], *GRID])
    assert summary(rubric := read_rubric(path)) == EXPECTED
    assert rubric.title == "Essay, 9é"


def test_cells_of_several_paragraphs_are_whole_when_pasted_from_word_or_excel():
    ideas = ["Clear.\nOriginal.", "Clear.", "Vague.\nShort.", "None.\nNo point is made."]
    from_word = joined([GRID[0], ["Ideas\n(x2)", *ideas], GRID[2]])
    from_excel = joined([GRID[0], [f'"{cell}"' for cell in ["Ideas\n(x2)", *ideas]], GRID[2]])
    for text in (from_word, from_excel):
        assert summary(read_rubric(text)) == [("Ideas", Scale(1, 4), 8, ideas[::-1]), EXPECTED[1]]


@pytest.mark.parametrize(
    "source",
    [
        "Rating form\nGive a score from 1 to 3.\n\nSCORE OF 3: Full.\nSCORE OF 2: In part.\n"
        "SCORE OF 1: Little, or \nnone.\nThank you for rating.",
        "Score\tDescription\n3\tFull.\n2\tIn part.\n1\tLittle, or none.",
        "3\tFull.\n2\tIn part.\n1\tLittle, or none.",
        "3\tStrong\tFull.\n2\tFair\tIn part.\n1\tWeak\tLittle, or none.",
        "3\t2\t1\nFull.\tIn part.\tLittle, or none.",
        "3 points\nFull.\n2 points\nIn part.\n1 point\nLittle, or none.",
        "1 = Little, or none.\n2 = In part.\n3 = Full.",
    ],
)
def test_a_holistic_rubric_is_one_score(source):
    rubric = read_rubric(source)
    assert summary(rubric) == [("score", Scale(1, 3), 3, ["Little, or none.", "In part.", "Full."])]
    assert not rubric.has_total


def test_persuades_own_rubric():
    path = Path(os.environ.get("AESFEAT_DATA", "")) / "persuade" / "rubric.docx"
    if not path.exists():
        pytest.skip("AESFEAT_DATA does not hold persuade/rubric.docx")
    (row,) = (rubric := read_rubric(path)).criteria
    assert (rubric.title, row.name, row.scale) == ("Holistic Rating Form", "score", Scale(1, 6))
    assert "clear and consistent mastery" in row.level_of(6).descriptor
    assert "disjointed or incoherent essay" in row.level_of(1).descriptor


def test_ranges_of_points_give_every_score_between_them_a_level():
    header = ["", "A (90-100%)", "B (80–89%)", "C (60 to 79%)", "F (below 60%)"]
    rubric = read_rubric([header, ["Ideas (60%)", *IDEAS], ["Spelling 40%", *SPELLING]])
    ideas = rubric["Ideas"]
    assert ideas.scale == Scale(0, 100)
    assert [ideas.level_of(score).name for score in (0, 59, 60, 89, 90)] == list("FFCBA")
    assert rubric.total({"Ideas": 90, "Spelling": 50}) == 54 + 20


def test_rows_have_their_own_scales():
    rubric = read_rubric(
        [
            ["Criteria", *WORDS],
            ["Ideas", "(18-20) Clear.", "(14-17) Sound.", "(8-13) Vague.", "(0-7) None."],
            ["Style", "10 pts\nVivid.", "8 pts\nPlain.", "5 pts\nFlat.", "0 pts\nNone."],
            ["Criteria", "3", "2", "1", "0"],
            ["Spelling", "N/A", *SPELLING[1:]],
        ]
    )
    assert [row.out_of for row in rubric.criteria] == [20, 10, 2]
    style = rubric["Style"]
    assert style.scale.levels == ("Poor (0)", "Fair (5)", "Good (8)", "Excellent (10)")
    assert rubric.total({"Ideas": 15, "Style": style.scale.rating("8"), "Spelling": 1}) == 24
    assert rubric.total({"Ideas": 15, "Style": None, "Spelling": 1}) is None
    assert read_rubric(rubric.as_text()).criteria == rubric.criteria


def test_numbers_in_a_descriptor_are_not_its_points():
    sources = [f"Uses {n} sources ({n - 2} in print)" for n in (5, 4, 3, 2)]
    ended = [f"It does this. {n} pts" for n in (20, 15, 10, 5)]
    rubric = read_rubric([GRID[0], ["Sources", *sources], ["Ideas", *ended]])
    assert summary(rubric) == [
        ("Sources", Scale(1, 4), 4, sources[::-1]),
        ("Ideas", Scale(5, 20, 5), 20, ["It does this."] * 4),
    ]


def test_points_in_each_cell_need_no_header():
    text = "Criteria\tRatings\t\t\tPts\nIdeas\t4 pts Clear\t2 pts Vague\t0 pts None\t4 pts\n"
    assert summary(read_rubric(text)) == [("Ideas", Scale(0, 4, 2), 4, ["None", "Vague", "Clear"])]


@pytest.mark.parametrize(
    ("source", "scale", "expected"),
    [
        ("Ideas\n- Spelling: 1 to 3", "1 to 6", {"Ideas": 6, "Spelling": 3}),
        (
            "1. Ideas\n2. Style\n3. Good spelling",
            "1-4",
            {"Ideas": 4, "Style": 4, "Good spelling": 4},
        ),
        ("Part 1: out of 5\nPart 2: out of 10", "", {"Part 1": 5, "Part 2": 10}),
        ("Paragraph 1\nParagraph 2\nParagraph 3", "1-4", {f"Paragraph {n}": 4 for n in "123"}),
        ("Ideas: Poor|Fair|Good\nStyle: Poor|Good", "", {"Ideas": 3, "Style": 2}),
        ("Ideas (60%): 1 to 6\nStyle: 40%", "1 to 4", {"Ideas": 60, "Style": 40}),
        ("Ideas (20 points)\nStyle - 10 pts\nTotal: 30 points", "", {"Ideas": 20, "Style": 10}),
        ("Ideas: has a clear thesis, and supports it well\nStyle", "1-4", {"Ideas": 4, "Style": 4}),
        ("Criterion\tPoints\nIdeas\t20\nStyle\t10", "", {"Ideas": 20, "Style": 10}),
        ("Ideas\t20\nStyle\t10", "", {"Ideas": 20, "Style": 10}),
        ("Ideas\nOverall: 1 to 6", "1 to 4", {"Ideas": 0, "Overall": 6}),
        ("Ideas: 1 - Poor, 2 - Fair, 3 - Good\nStyle", "1-4", {"Ideas": 3, "Style": 4}),
        ("", "1 to 6", {"score": 6}),
        ("", "", {}),
    ],
)
def test_criteria_without_descriptors(source, scale, expected):
    rubric = read_rubric(source, scale)
    assert {row.name: row.out_of for row in rubric.criteria} == expected


def test_words_that_do_not_show_their_order_are_asked_about_once():
    grid = under(["Criteria", "Owl", "Fox", "Hare", "Mole"])
    with pytest.raises(Question, match="'Owl' or 'Mole'") as asked:
        read_rubric(grid)
    rubric = read_rubric(grid, **{asked.value.option: asked.value.choices["“Owl” is the best"]})
    assert rubric["Ideas"].scale.levels == ("Mole", "Hare", "Fox", "Owl")
    assert read_rubric(rubric.grid()).criteria == rubric.criteria


def test_where_1_is_the_best_it_gives_the_most():
    rubric = read_rubric(under(["", "1 Excellent", "2 Good", "3 Fair", "4 Poor"]))
    best = rubric["Ideas"].scale.rating("Excellent")
    assert rubric.total({"Ideas": best, "Spelling": best}) == rubric.out_of


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([GRID[0], ["Ideas (50%)", *IDEAS], ["Spelling (40%)", *SPELLING]], "add up to 90%"),
        ([GRID[0], ["Ideas (50%)", *IDEAS], GRID[2]], "'Spelling' has none"),
        ([*GRID, ["Total", "/20"]], r"given as 20, but its criteria add up to 8 \+ 4"),
        ([*GRID, GRID[2]], "a name of its own"),
        ([GRID[0], [*GRID[1], "One more."]], "more cells than the header"),
        (GRID[1:], "No levels were found"),
        ([*GRID, ["Sources", *"5432"]], "bare numbers under numbered levels"),
        ("Ideas\nThe thesis is clear.\nThe thesis is vague.", "does not say which"),
        ("Ideas: 1 to 4\nStyle\n2: It is vivid.\n1: It is flat.", "has a scale, and other lines"),
        (under(["", "8-10", "5-9", "3-4", "0-2"]), "overlap"),
        (under(["", "Excellent (1 pt)", "Good (2 pts)", "Fair (3 pts)", "Poor (4 pts)"]), "worse"),
        (joined([GRID[0], GRID[1][:-1], GRID[2]], "\n"), "do not fall into its rows"),
        ("\n".join(f"Trait {letter}" for letter in "ABCDEFGHIJKLM"), "at most 12"),
        ("x" * 200_000, "the limit is 100,000"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_ambiguous_is_refused_with_its_cause(source, cause):
    with pytest.raises(AesfeatError, match=cause) as refused:
        read_rubric(source, "1 to 4")
    assert refused.value.option == "rubric"


@pytest.mark.parametrize(
    "table",
    [
        "11-12 = A, 9-10 = B, below 9 = C",
        "A: 11–12\nB: 9–10\nC: 0–8",
        "11+=A,9+=B,3+=C",
        "90-100% = A; 75-89% = B; under 75% = C",
    ],
)
def test_a_table_from_totals_to_marks_may_be_typed_or_stand_below_the_grid(table):
    for rubric in (read_rubric(GRID, points=table), read_rubric(f"{joined(GRID)}\n{table}")):
        assert [rubric.mark(total) for total in (3, 8, 8.5, 9, 10, 11, 12)] == list("CCCBBAA")
        assert summary(rubric) == EXPECTED


def test_a_table_of_marks_may_run_across():
    rubric = read_rubric([*GRID, ["Total", "12", "9-11", "3-8"], ["Grade", "95", "85", "60"]])
    assert (rubric.mark(10), rubric.mark_scale.maximum) == ("85", 100)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("12=100, 8=80, 3=50", "a total of 4 gets no mark"),
        ("9-12=A, 5-8=B", "a total of 3 gets no mark"),
        ("9-12=A, 3-9=B", "9 gets both B and A"),
        ("14-16=A, 0-13=B", "16 is given a mark"),
        ("9-12=50, 3-8=70", "a higher total gets a lower mark"),
        ("9-12=B, 3-8=A", "a higher total gets a lower mark"),
        ("9-12=A, 3-8=70", "one kind"),
        ("A for the best", "not a total with its mark"),
    ],
)
def test_a_faulty_table_of_marks_is_refused(table, cause):
    with pytest.raises(AesfeatError, match=cause):
        read_rubric(GRID, points=table)


def test_a_rubric_comes_back_whole_from_json_and_from_its_own_text():
    chance = random.Random(0)
    headers = [HEADINGS, WORDS, ["9-10", "7-8", "4-6", "0-3"], ["10", "8", "5", "0"], list("ABCD")]
    for _ in range(30):
        rows = [["A rubric"]]
        for name in chance.sample(
            ["Ideas", "Voice", "Use of sources", "语言"], chance.randint(1, 4)
        ):
            cell = name + chance.choice(["", " x2", " (25 points)", "\nIs it there?"])
            texts = chance.choice([IDEAS, SPELLING, ['Says "so".\nAnd why.', "=1+1", "", "a|b"]])
            rows += [["Criteria", *chance.choice(headers)], [cell, *texts]]
        rubric = read_rubric(rows)
        rubric = rubric.with_points(f"0+ = 50, {rubric.out_of:g}+ = 100")
        assert Rubric.from_dict(json.loads(json.dumps(rubric.as_dict()))) == rubric
        again = read_rubric(rubric.as_text())
        assert replace(again, notes=()) == replace(rubric, notes=()), rubric.as_text()


def test_any_text_is_read_or_refused_in_words():
    chance = random.Random(0)
    pieces = [
        *"\t\t\n\n|:=,(",
        *HEADINGS,
        *IDEAS,
        "4",
        "0",
        "3-4",
        "x2",
        "50%",
        "Total",
        "Score",
        "A",
    ]
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 20)))
        try:
            rubric = read_rubric(text, "1 to 4")
        except AesfeatError:
            continue
        assert rubric.least < rubric.out_of, text


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("30 points: Ideas\n20 points: Style", 30, 20),
        ("Essay Rubric\nName: ____\nIdeas (30)\nStyle (20)", 30, 20),
        ("Ideas (30 pts)\n- Claim (10 pts)\n- Proof (20 pts)\nStyle (20 pts)\nBe exact.", 30, 20),
        ("Criterion|Scale|Weight\nIdeas|1 to 4|60%\nStyle|1 to 4|40%", 60, 40),
        ("\tGood (70+)\tPoor (0-69)\nIdeas\tClear.\tVague.\nStyle\tExact.\tLoose.", 100, 100),
        ("Ideas\n0 No claim.\n1-2 A claim.\nStyle\n0 No voice.\n1-3 A voice.", 2, 3),
        ("Grows\tCriteria\tGlows\n\tIdeas: A clear claim.\t\n\tStyle: Exact words.\t", 3, 3),
        (
            "|3|2|1\nIdeas|Rich.|Fair.|Thin.\nStyle|No slips (0)|Few slips (1-3)|Many slips (4-9)\n"
            "Late penalty|-2 a day||\nTeacher signature|||",
            3,
            3,
        ),
    ],
)
def test_what_each_criterion_is_out_of_is_read_and_read_back(text, first, second):
    rubric = read_rubric(text)
    for own in (rubric, read_rubric(rubric.as_text())):
        assert {row.name: row.out_of for row in own.criteria} == {"Ideas": first, "Style": second}


def test_levels_under_one_heading_are_all_kept():
    rubric = read_rubric("Criteria|Ratings|Pts\nIdeas|4 pts Full|2 pts Partial|0 pts None|4 pts")
    assert rubric.scales == {"Ideas": Scale(0, 4, 2)}


@pytest.mark.parametrize("line", ["11-12 = A   7-10 = B   below 7 = C", "A=11-12 B=7-10 C=3-6"])
def test_a_table_of_marks_with_only_spaces_between_its_entries(line):
    rubric = read_rubric([*GRID, [line]])
    assert [rubric.mark(total) for total in (6, 7, 10, 11)] == list("CBBA")
