import csv
from dataclasses import replace

import pytest

from aesfeat import write_ablation
from aesfeat.evaluation.ablation import Ablation
from aesfeat.outputs.latex import escaped
from tests.evaluation.made_results import ablation_row, simulated

ODD = r"$\frac{$ <script>_&"
ROWS = tuple(
    ablation_row(
        step,
        removed,
        features,
        value,
        value - 0.5,
        -0.4,
        0.1,
        0.0004,
        kept=kept,
        by_prompt={"=1+1": value},
    )
    for step, removed, features, value, kept in [
        (0, "", ("a", ODD, "c"), 0.5, True),
        (1, "a", (ODD, "c"), 0.51, True),
        (1, ODD, ("a", "c"), 0.3, False),
        (1, "c", ("a", ODD), 0.2, False),
        (2, ODD, ("c",), 0.4, True),
        (2, "c", (ODD,), -0.1, False),
    ]
)
STUDY = Ablation("qwk", "backward", ROWS, ("A note.",), simulated(30))


def body(study, folder):
    write_ablation(study, folder)
    lines = (folder / "ablation.tex").read_text().splitlines()
    return [line.removesuffix(r" \\").split(" & ") for line in lines if " & " in line]


def test_the_files(tmp_path):
    write_ablation(STUDY, tmp_path)
    with (tmp_path / "ablation.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert ",".join(header[:9]) == "step,removed,features,value,delta,delta_low,delta_high,p,kept"
    assert header[-1] == "prompt:=1+1"
    assert rows[2][:9] == ["1", ODD, "a;c", "0.3", "-0.2", "-0.4", "0.1", "0.0004", "0"]
    assert (tmp_path / "ablation.png").read_bytes().startswith(b"\x89PNG")
    page = (tmp_path / "report.html").read_text()
    assert "A note." in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page


def test_backward_elimination_is_the_papers_triangle(tmp_path):
    header, *rows = body(STUDY, tmp_path)
    assert [cell for cell in header if escaped("<script>_&") not in cell] == ["Step", "c", "a"]
    assert rows == [
        ["1", "$0.200$", "$0.300$", "$0.510$"],
        ["2", "$-0.100$", "$0.400$", ""],
    ]


def test_components_have_a_column_for_each_prompt(tmp_path):
    rows = tuple(
        replace(row, variant=name, by_prompt={"50%": 0.25, "b": None})
        for row, name in zip(ROWS, ["NIA&ASA", "[none]"], strict=False)
    )
    study = replace(STUDY, strategy="components", rows=rows)
    assert body(study, tmp_path) == [
        ["Variant", r"50\%", "b", "All"],
        [r"NIA\&ASA", "$0.250$", "undefined", "$0.500$"],
        ["{[}none{]}", "$0.250$", "undefined", "$0.510$"],
    ]
    assert study.table()[1][0][:4] == ["NIA&ASA", "0.250", "undefined", "0.500"]


def test_the_terminal_table():
    header, rows = STUDY.table()
    assert header == ["step", "configuration", "QWK", "change", "95% interval", "p", "dropped"]
    assert rows[0] == ["0", "full model", "0.500", "", "", "", ""]
    assert rows[1] == ["1", "without a", "0.510", "+0.010", "-0.400 to +0.100", "< 0.001", "a"]


def test_undefined_figures_are_shown_as_such(tmp_path):
    rows = (ablation_row(0, "", ("a", "b"), None), ablation_row(1, "b", ("a",), None))
    study = replace(STUDY, strategy="each-alone", rows=rows)
    assert body(study, tmp_path)[2] == ["a alone", *["undefined"] * 4]
    assert (tmp_path / "ablation.csv").read_text().splitlines()[2] == "1,b,a,,,,,,,"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("a_b & 5% #1 $", r"a\_b \& 5\% \#1 \$"),
        ("^^5c~", r"\textasciicircum{}\textasciicircum{}5c\textasciitilde{}"),
        ("<a|b>", r"\textless{}a\textbar{}b\textgreater{}"),
        ("*a\n\nb\x00---é", "{*}a  b -{}-{}-é"),
    ],
)
def test_names_stay_text_in_latex(text, expected):
    assert escaped(text) == expected
