"""Only the student's essay is scored. The texts are model-written."""

from dataclasses import replace

import pandas as pd
import pytest

import aesfeat
from aesfeat import Essay, Prompt, Recipe, Workspace
from tests.commands import run
from tests.observing import told

ALONE = Workspace(jobs=1)
RECIPE = Recipe("svr", ["extent", "surface", "ngrams"])
ABOVE = {
    "heading": "Tova Marchetti\nMr. Quill\nEnglish 9\n4 May 2025\nA Considered Opinion\n\n",
    "sheet": "Name: ________\n\nDirections: Compose a persuasive essay that establishes a precise "
    "claim. Integrate relevant evidence, and acknowledge one counterargument. Proofread "
    "meticulously before submitting.\n\nType your essay below.\n\n",
}
SOURCES = "\n\nWorks Cited\n" + "\n".join(
    f'{name}, June. "Adolescent {topic} and Scholastic Achievement Reconsidered." Quarterly Review '
    f"of {topic} Studies, vol. {n}, no. 2, 201{n}, pp. 4{n}-9{n}."
    for n, (name, topic) in enumerate(
        [("Alder", "Sleep"), ("Birch", "Mood"), ("Cedar", "Diet"), ("Elm", "Travel")], 1
    )
)


def rewritten(corpus, above="", below=""):
    return corpus.with_essays(replace(e, text=above + e.text + below) for e in corpus)


def outcome(scores):
    return [(s.raw_score, s.score, s.low, s.high, s.flags) for s in scores]


@pytest.fixture(scope="module")
def essays(sample):
    return next(iter(sample.by_prompt().values()))


@pytest.fixture(scope="module")
def model(essays):
    return aesfeat.train(essays, RECIPE, ALONE, folds=0)


@pytest.fixture(scope="module")
def few(essays):
    return essays.take(range(6)).without_ratings()


@pytest.mark.parametrize("adapt", ["none", "cohort"])
@pytest.mark.parametrize("kind", ["heading", "sheet", "sources"])
def test_a_part_changes_no_score_flag_or_batch_check(model, few, kind, adapt):
    dressed = rewritten(few, ABOVE.get(kind, ""), SOURCES * (kind == "sources"))
    plain, found = (aesfeat.score(corpus, model, adapt=adapt) for corpus in (few, dressed))
    assert outcome(found.scores) == outcome(plain.scores)
    assert found.batch_check == plain.batch_check
    assert found.corpus.texts == dressed.texts
    assert [[part.kind for part in s.set_aside] for s in found.scores] == [[kind]] * 6
    assert sum("Set aside and not scored, in 6 essays" in said for said in found.notices) == 1


def test_training_and_evaluation_never_see_the_parts(essays):
    best = essays.where(lambda essay: essay.human == essays.human.max())
    dressed = dict(zip(best.ids, rewritten(best, ABOVE["sheet"], SOURCES), strict=True))
    corpus = essays.with_essays(dressed.get(essay.id, essay) for essay in essays)
    folds = {name: row % 3 for row, name in enumerate(essays.ids)}
    plain, found = (
        aesfeat.evaluate(own, RECIPE, folds=folds, workspace=ALONE) for own in (essays, corpus)
    )
    assert outcome(found.scores) == outcome(plain.scores)
    assert [s.id for s in found.scores if s.set_aside] == best.ids


def test_the_sheet_may_be_given_to_a_model_that_has_its_own_prompt(model, few):
    sheet = (
        "Our district has eleven schools and a single fleet of buses. The board meets in June, and "
        "parents and pupils may speak for three minutes each. What would you tell the board, and "
        "which of your own experiences would you bring up?"
    )
    (name,) = few.prompts
    dressed = replace(rewritten(few, f"{sheet}\n\n"), prompts={name: Prompt(name, sheet)})
    assert outcome(aesfeat.score(dressed, model).scores) == outcome(model.score(few))


def test_offsets_and_explanations_keep_to_the_text_as_written(model, few):
    padded = few.with_essays(replace(e, text=f"{e.text}\n\n{e.text}") for e in few.take([0]))
    dressed = rewritten(padded, ABOVE["heading"], SOURCES)
    (plain,), (found,) = (aesfeat.explain(model, corpus) for corpus in (padded, dressed))
    assert found.discounted == plain.discounted != []
    assert (found.parts, found.components) == (plain.parts, plain.components)
    assert found.set_aside == [(ABOVE["heading"].strip(), "heading"), (SOURCES.strip(), "sources")]
    assert [s.text for s in found.least_relevant] == [s.text for s in plain.least_relevant] != []
    assert all(found.essay.text.startswith(s.text, s.start) for s in found.least_relevant)


def test_a_sheet_handed_in_blank_is_an_empty_essay(model, essays, few):
    blank = Essay("blank", few.essays[0].prompt, ABOVE["sheet"] + SOURCES)
    alone, among = few.with_essays([blank]), few.with_essays([blank, *few])
    for corpus in (alone, among):
        first = aesfeat.score(corpus, model).scores[0]
        assert (first.score, [flag.name for flag in first.flags]) == (None, ["empty"])
        assert next(aesfeat.explain(model, corpus)).score == first
    for picker in ({"model": model}, {"features": ["surface"], "workspace": ALONE}):
        assert aesfeat.choose_anchors(among, 7, **picker) == list(few)
    rated = essays.with_essays([replace(blank, human=1.0), *essays])
    assert aesfeat.evaluate(rated, RECIPE, folds=3, workspace=ALONE).scores[0].score is None


def test_without_credit_the_text_is_measured_as_written(essays, few):
    recipe = replace(RECIPE, settings={"credit": {"enabled": False}})
    model = aesfeat.train(essays, recipe, ALONE, folds=0)
    with told() as notices:
        plain, found = model.score(few), model.score(rewritten(few, below=SOURCES))
    assert all(a.raw_score != b.raw_score for a, b in zip(plain, found, strict=True))
    assert not any(s.set_aside for s in found) and "Set aside" not in " ".join(notices)


def test_inspect_counts_the_parts_and_dumps_the_text_as_written(tmp_path):
    (tmp_path / "a.txt").write_text(f"{ABOVE['heading']}School starts too early.{SOURCES}")
    (tmp_path / "b.txt").write_text("School starts early enough.")
    assert "in 1 essay: heading (1), list of sources (1)." in run("inspect", tmp_path).out
    assert "Works Cited" in run("inspect", tmp_path, "--dump").out


@pytest.mark.parametrize("sheet_is_prompt", [False, True])
def test_the_field_cases_score_as_the_plain_essays_do(real_data, sheet_is_prompt):
    cases = real_data / "field-2/scores"
    rows = pd.read_csv(real_data / "persuade/essays.csv.gz")
    rows = rows[rows.prompt_name == "Driverless cars"].sample(160, random_state=1)[:120]
    if sheet_is_prompt:
        rows = rows.assign(assignment=(cases / "sheet.txt").read_text(encoding="utf-8"))
    model = aesfeat.train(aesfeat.read_corpus(rows, scale="1:6"), RECIPE, ALONE, folds=0)
    plain = model.score(aesfeat.read_corpus(cases / "plain.csv"))
    for name in ("with-sources.csv", "with-sheet.csv", "with-heading.csv", "teacher-tracked.zip"):
        with told() as notices:
            assert outcome(model.score(aesfeat.read_corpus(cases / name))) == outcome(plain)
        assert ("Teacher's comment" if "tracked" in name else "Set aside") in " ".join(notices)
