import random
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from aesfeat import compare, write_comparison, write_results
from aesfeat.evaluation.ablation import Ablation
from aesfeat.outputs import latex
from aesfeat.outputs.studies import latex_table
from aesfeat.scorers.pann import Pann
from tests.commands import read_rows, refusal, succeed
from tests.evaluation.made_results import ablation_row, joined, simulated

AWKWARD = [r"$\frac{$ <b>_&", "W" * 200, "=1+1", "[a]*", "50% #1 ~^|", "é ß ñ", "a\n\nb", "m@" * 30]


def recorded(results, **record):
    usual = {
        "inputs": {"/data/my_essays.csv": "hash"},
        "plan": {"model": "svr"},
        "corpus": {"target": "Content"},
        "tuning": dict.fromkeys(["fold 1", "fold 2", "fold 3", "all ratings"]),
    }
    return replace(results, record=usual | record)


def run(noise, prompts="pq", **record):
    parts = (simulated(30, prompt=name, noise=noise, seed=at) for at, name in enumerate(prompts))
    return recorded(joined(*parts), **record)


def components(prompts, names):
    by_prompt = dict.fromkeys(prompts, 0.705)
    rows = tuple(ablation_row(1, "", (), 0.7, variant=name, by_prompt=by_prompt) for name in names)
    return latex_table(Ablation("qwk", "components", rows, (), run(0.1)))


def test_an_ablations_caption_and_label():
    table = components("pq", ["full"])
    assert (
        r"on my\_essays.csv (60 essays, 2 prompts, rated for Content); "
        "svr, within-prompt, adapt none, 3 folds." in table
    )
    assert r"\label{tab:ablation-components-qwk-my-essays-csv-human}" in table


@pytest.mark.parametrize(
    ("protocol", "record", "expected"),
    [
        (
            "cross-prompt",
            {"tuning": {"without p": {}, "without q": {}}},
            "2 folds of whole prompts",
        ),
        ("within-prompt", {"tuning": {"all ratings": {}}, "seeds": 3}, "split, mean of 3 seeds"),
        ("within-prompt", {}, "a saved model"),
        (None, {}, "unknown folds"),
    ],
)
def test_the_folds_are_named(protocol, record, expected):
    assert latex.describe_method(replace(run(0.1), protocol=protocol, record=record)).endswith(
        expected
    )


def test_a_comparisons_files(tmp_path):
    runs = run(0.05), run(0.3, plan={"model": "blend"}), run(0.05)
    comparison = compare(*runs, names=["base", "=noisy", "same"], metrics="qwk,s3")
    write_comparison(comparison, tmp_path)
    base, noisy, same, *_ = rows = read_rows(tmp_path / "comparison.csv")
    assert [row["run"] for row in rows] == ["base", "'=noisy", "same", "human raters"] * 2
    assert float(noisy["low"]) < float(noisy["value"]) < float(noisy["high"]) < float(base["value"])
    assert float(base["value"]) == pytest.approx(
        (float(base["prompt:p"]) + float(base["prompt:q"])) / 2
    )
    assert (base["delta"], same["delta"], same["p"], same["essays"]) == ("", "0.0", "1.0", "60")
    tables = (tmp_path / "comparison.tex").read_text()
    assert f"[}}${float(noisy['low']):.3f}$, ${float(noisy['high']):.3f}${{]" in tables
    # The first and the same run share the honour, and only the noisy one differs from the first.
    assert (tables.count(r"\textbf"), tables.count("${*}")) == (2 * 4, 2)
    assert "base, same: svr, within-prompt, adapt none, 3 folds; =noisy: blend," in tables


def test_the_command_names_runs_by_their_folders(tmp_path):
    folders = [tmp_path / name for name in ("x/run", "y/run", "y/other")]
    for folder, noise in zip(folders, (0.3, 0.3, 0.02), strict=True):
        write_results(run(noise), folder)
    shown = succeed("compare", *folders, "--metric", "qwk", "--out", tmp_path / "out").out
    assert re.search(r"QWK B .* unclear\nQWK C .* C\n", shown)
    names = [row["run"] for row in read_rows(tmp_path / "out/comparison.csv")]
    assert names == ["x/run", "y/run", "y/other", "human raters"]
    assert "(60 essays, 2 prompts" in (tmp_path / "out/comparison.tex").read_text()
    assert "each of the 3 runs" in refusal("compare", *folders, "--name", "one")


@pytest.mark.parametrize("seed", range(5))
def test_a_table_in_parts_holds_every_figure_once(seed):
    draw = random.Random(seed)
    width, height = draw.randint(1, 40), draw.randint(1, 90)
    cells = [[f"{row}.{column:03}" for column in range(width)] for row in range(1, height + 1)]
    header = draw.choices(AWKWARD, k=width + 1)
    table = latex.table(header, [[draw.choice(AWKWARD), *row] for row in cells], "Caption", "x")
    assert sorted(re.findall(r"\$([\d.]+)\$", table)) == sorted(c for row in cells for c in row)
    assert table.count(r"\label") == table.count(r"\caption") == 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_latex_fits_the_tables_on_its_page(tmp_path, size):
    odd = {"inputs": {"W" * 200: ""}, "plan": {"model": AWKWARD[0]}, "corpus": {"target": "M" * 99}}
    write_comparison(compare(*(run(0.1, AWKWARD, **odd) for _ in AWKWARD), names=AWKWARD), tmp_path)
    many = [f"Should prompt {number} be answered?" for number in range(22)]
    tables = [
        components("12345678", Pann.components),
        components(many, [*Pann.components, *AWKWARD]),
        components("1", map(str, range(100))),
        r"\input{comparison.tex}",
    ]
    body = "\\clearpage\n".join(tables)
    page = rf"\documentclass[{size}]{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "page.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(rb"Overfull.*|Float too large.*", done.stdout)
