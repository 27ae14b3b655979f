import html
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from aesfeat import Corpus, Flag, Results, Scale, write_ablation, write_results
from aesfeat.evaluation.ablation import Ablation
from tests.evaluation.made_results import (
    ablation_row,
    changed,
    given,
    joined,
    simulated,
    with_scores,
)

SCRIPT = '"><script>document.title=6*7</script>'
RATINGS = [1, 2, 3, 4, 5, 6] * 20
SMALL_PROMPTS = [simulated(20, Scale(0, 9), prompt=str(n)) for n in range(6)]


@pytest.fixture
def page(tmp_path):
    def written(results, ablation=None):
        if ablation:
            write_ablation(ablation, tmp_path)
        else:
            write_results(results, tmp_path)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return written


def words(markup):
    body = markup.partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


@pytest.mark.parametrize(
    ("results", "tone", "said"),
    [
        (simulated(), "pass", "meet all 6"),
        (given(RATINGS, RATINGS), "pass", "meet 4 of 6 checks; 2 could not be made"),
        (given(RATINGS[:60], RATINGS[:60]), "undefined", "Partly checked: 3 of 6 checks"),
        (simulated(noise=0.4), "fail", "Agreement with human ratings is too low overall"),
        (simulated(bias=0.1), "fail", "harsher towards a (group), more lenient towards b"),
        (simulated(20), "too-few-essays", "Too few rated essays"),
        (joined(simulated(100), *SMALL_PROMPTS), "too-few-essays", "Too few rated essays"),
        (with_scores(simulated(), human=None), "undefined", "200 essays scored; accuracy not"),
        (joined(simulated(2000), simulated(prompt="7", noise=0.3)), "fail", "low on prompt 7"),
    ],
)
def test_the_page_opens_on_its_verdict(page, results, tone, said):
    opening = page(results).partition("<nav>")[0]
    assert f'<section id="verdict" class="{tone}">' in opening
    assert said in words(opening)


def test_targets_that_are_mostly_unchecked_are_no_pass_and_say_what_is_missing(page):
    few = given(RATINGS[:60] + [None] * 60, RATINGS)
    runs = {"a": given(RATINGS, RATINGS), "b": few, "c": few}
    markup = page(Results.of(runs, Corpus.of({name: own.corpus for name, own in runs.items()})))
    assert '<section id="verdict" class="undefined">' in markup
    assert (
        "Partly checked: no verdict on 2 of 3 targets Not checked: comparison with a second rater, "
        "fairness across groups. Checked for only some targets: accuracy by score level."
    ) in words(markup)


@pytest.mark.parametrize(
    ("protocol", "adapt", "warned"),
    [
        ("cross-prompt", "none", True),
        ("cross-prompt", "cohort", True),
        ("cross-prompt", "anchors:30", False),
        ("within-prompt", "none", False),
    ],
)
def test_protocol_and_coverage_are_stated(page, protocol, adapt, warned):
    results = with_scores(given([1, 2, 3, 4], [2] * 4), low=2.0, high=3.5)
    text = words(page(replace(results, protocol=protocol, adapt=adapt)))
    assert f"Protocol: {protocol} Adaptation: {adapt}" in text
    assert "Here it did for 50.0% , and was 1.50 points wide" in text
    assert ("not guaranteed" in text) == warned


def test_notices_and_each_seeds_figure_stand_beside_the_verdict(page):
    runs = (given([1, 2], [1, 2]), given([1, 2], [2, 1]))
    opening = page(replace(runs[0], runs=runs, notices=("Trained on these.",))).partition("<nav>")[
        0
    ]
    assert "mean QWKs were 1.000, −1.000. Trained on these." in words(opening)


def test_an_undefined_figure_is_shown_with_its_reason(page):
    text = words(page(given([2, 2], [2, 2])))
    assert "Undefined where every essay has the same rating: QWK" in text


def test_confusion_distribution_and_quartiles(page):
    markup = page(given([1, 1, 1, 3, None], [1.0, 1.4, 2.0, 9.0, 2.0], Scale(1, 3)))
    confusion = re.search(r'class="confusion".*?</table>', markup, re.DOTALL)[0]
    assert re.findall(r"<td[^>]*>(\d*)<", confusion) == ["2", "1", "", "", "", "", "", "", "1"]
    # At each score, the shares of the ratings, of their scores and of the unrated essays' scores.
    shares = re.findall(r"<title>([\d.]+)%", markup)
    assert list(map(float, shares)) == [75, 50, 25, 100, 25, 25]
    assert "1 3 1.20 1.40 1.70 3 1 3.00 3.00 3.00" in words(markup)


def test_a_long_scale_is_drawn_in_bands(page):
    ratings = [10, 14, 15, 60]
    text = words(page(given(ratings, ratings, Scale(0, 60))))
    assert "10–14 2 15–19 1 20–24 25–29" in text and "55–59 60 1 Share of essays" in text


def test_disagreements_are_ranked_by_their_share_of_the_scale(page):
    results = joined(given([1, 2], [3, 2]), given([10], [20], Scale(0, 60), prompt="q"))
    listed = page(results).partition('id="disagreements"')[2]
    assert re.findall(r"<th>(\w-\d)<", listed) == ["p-0", "q-0"]


def test_flags_blocks_overrides_and_the_ablation_are_shown(page):
    results = changed(simulated(40), 1, flags=(Flag("off-topic", 0.1, 0.3),))
    results = replace(results, contributions={"p": {"lda": 1, "bert": 3}}, overrides={"p-1": 1})
    rows = (
        ablation_row(0, "", ("lda", "bert"), 0.8, 0),
        ablation_row(1, "bert", ("lda",), 0.7, -0.1, -0.15, -0.05, 0.02),
        ablation_row(1, "lda", ("bert",), None),
    )
    text = words(page(results, ablation=Ablation("qwk", "leave-one-out", rows, (), results)))
    assert "off-topic (value 0.1, threshold 0.3)" in text
    assert "bert 75% lda 25%" in text
    assert "A person set the final score of 1 essay" in text
    assert "1 bert lda 0.700 −0.100 (−0.150 to −0.050) 0.020" in text


@pytest.mark.parametrize("seed", range(10))
def test_any_small_run_gets_a_page(page, seed):
    rng = np.random.default_rng(seed)
    scales = [Scale(1, 3), Scale(0, 60), Scale(0, 3, None), Scale(1, 3, 1, ("a", "b", "c"))]
    runs = []
    for prompt in range(rng.integers(1, 4)):
        n, scale = rng.integers(1, 40), scales[rng.integers(4)]
        human, raw, second = (rng.choice(rng.choice([None, 1, 2, 3], 2), n).tolist() for _ in "hrs")
        groups = rng.choice(["a", "b", ""], n)
        run = given(human, raw, scale, prompt=str(prompt), second=second, groups=groups)
        essays = (replace(essay, rated_by=essay.groups["group"]) for essay in run.corpus)
        runs.append(replace(run, corpus=run.corpus.with_essays(essays)))
    markup = page(joined(*runs))
    assert "How the run was made" in markup
    assert not re.search(r"\b(nan|None)\b", markup)


def test_the_page_stays_light_and_shows_what_fails(page):
    runs = [simulated(12, prompt=f"p{i}", seed=i) for i in range(200)]
    results = joined(*runs, simulated(100, prompt="weak", noise=0.5))
    results = with_scores(results, flags=(Flag("unusual"),))
    markup = page(replace(results, record={"hashes": {str(i): "0" * 64 for i in range(9999)}}))
    assert len(markup.encode()) < 400_000
    assert "Showing 50 of 201 prompts" in markup
    assert "Prompt: weak" in markup


@pytest.fixture
def page_of_scripts(page):
    scale = Scale(1, 2, 1, ("<script>a", SCRIPT))
    results = given([1, 2], [2, 1], scale, prompt=SCRIPT, second=[1, 2])
    essay = {"id": SCRIPT, "text": SCRIPT, "groups": {SCRIPT: SCRIPT}}
    results = changed(joined(results, simulated(5)), 0, essay=essay, flags=(Flag(SCRIPT, 1, 2),))
    results = replace(
        results,
        corpus=replace(results.corpus, target=SCRIPT, decisions=(SCRIPT,)),
        notices=(SCRIPT,),
        record={SCRIPT: [SCRIPT, {SCRIPT: SCRIPT}]},
        contributions={SCRIPT: {SCRIPT: 1.0}},
    )
    rows = (ablation_row(0, SCRIPT, (SCRIPT,), 0.5), ablation_row(1, SCRIPT, (), 0.4))
    return page(results, ablation=Ablation("qwk", SCRIPT, rows, (SCRIPT,), results))


def test_markup_in_any_value_is_escaped_and_nothing_is_loaded(page_of_scripts):
    assert words(page_of_scripts).count(SCRIPT) > 15
    assert not re.search(r'<script|src=|url\(|@import|href="(?!#)', page_of_scripts, re.IGNORECASE)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_scripts_do_not_run_in_chromium(page_of_scripts, tmp_path):
    def loaded(markup):
        (tmp_path / "page.html").write_text(markup, encoding="utf-8")
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
        flags += "disable-component-update disable-sync dump-dom"
        flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
        command = ["chromium", *(f"--{flag}" for flag in flags.split())]
        command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "page.html").as_uri()]
        return subprocess.run(command, capture_output=True, check=True, timeout=180).stdout.decode()

    # Escaping must be enough without the page's security policy, which would hide a lapse.
    unguarded, removed = re.subn("<meta http-equiv[^>]*>", "", page_of_scripts)
    assert removed == 1
    document = loaded(unguarded)
    assert "<title>Essay scoring report</title>" in document
    assert SCRIPT in words(document)
    assert "<title>42</title>" in loaded(unguarded.replace("</main>", SCRIPT))
