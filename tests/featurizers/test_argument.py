import json
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from aesfeat import AesfeatError, Recipe, Workspace, ablate, featurize, read_corpus
from aesfeat.featurizers.argument_reading import read_arguments
from aesfeat.featurizers.builtin.argument import MEANINGS, measures
from aesfeat.featurizers.builtin.thesis_errors import ERRORS, position_errors
from aesfeat.text.argument.elements import TYPES, Reading
from tests.commands import ONE_PROMPT, refusal, scored, succeed
from tests.marked_arguments import STRONG, made_essay, write_marked


@pytest.fixture
def reading_on(monkeypatch, tiny_reader):
    monkeypatch.setenv("AESFEAT_READER", str(tiny_reader))


@pytest.fixture
def unlabelled(sample):
    service = sample.by_prompt()["service"]
    return service.with_essays(replace(essay, labels={}) for essay in service)


def sure_of(*phrases):
    """Each phrase is a type, a level and a number of words."""
    kinds, levels, words = zip(*phrases, strict=True)
    types = np.eye(8)[[(*TYPES, None).index(kind) for kind in kinds]]
    spans = np.arange(2 * len(words)).reshape(-1, 2)
    return Reading(spans, np.array(words), types, np.ones(len(words)), np.eye(3)[list(levels)], 1)


def test_measures_of_an_essay_whose_parts_are_known():
    parts = [(None, 0, 10), ("claim", 1, 10), ("evidence", 2, 49), ("claim", 0, 15)]
    found = measures(sure_of(*parts, ("position", 1, 16)))
    assert found.keys() == MEANINGS.keys()
    expected = {"has_claim": 1, "has_rebuttal": 0, "claim_words": 5, "effective_words": 7}
    expected |= {"supported_share": 1 / 2, "usual_order": 2 / 3, "position_place": 0.84}
    expected |= {"strength": 62 / 90, "ineffective_share": 15 / 90, "idle_share": 0.1}
    expected |= {"claim_strength": (5 + 5 * 62 / 90) / 30, "lead_strength": 62 / 90}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_a_position_is_missing_ineffective_or_neither():
    firsts = ("claim", 0, 9), ("position", 0, 9), ("position", 2, 9)
    found = [position_errors(sure_of(first, ("evidence", 0, 30))) for first in firsts]
    assert found == [(1, 0), (0, 1), (0, 0)]


def test_a_users_own_reader_finds_their_elements_in_new_essays(reading_on):
    made = [made_essay(random.Random(seed)) for seed in range(1, 9)]
    corpus = read_corpus([{"id": at, "essay": text} for at, (text, _) in enumerate(made)])
    cacheless = read_arguments(corpus, Workspace(caching=False))
    for (name, reading), (_, marked) in zip(read_arguments(corpus).items(), made, strict=True):
        said = [TYPES[kind] for kind in reading.types.argmax(1)]
        assert said == [kind for _, _, kind, _ in marked]
        assert all((e.strength > 0.5) == (e.type == STRONG) for e in reading.all_elements)
        assert reading.all_elements == cacheless[name].all_elements


def test_a_saved_model_keeps_its_reader(tiny_reader, tiny_encoder, tmp_path):
    own = shutil.copy(tiny_reader, tmp_path)
    chosen = "--features", "argument", "--set", f"argument.reader={own}", "--encoder", tiny_encoder
    succeed("train", *ONE_PROMPT, *chosen, "--folds", 0, "--out", tmp_path / "model")
    scoring = *ONE_PROMPT, "--model", tmp_path / "model"
    before = scored(tmp_path / "before", *scoring)
    (tmp_path / tiny_reader.name).unlink()
    assert scored(tmp_path / "after", *scoring, "--cache-dir", tmp_path / "empty") == before
    why = succeed("explain", *scoring, "--id", before[0]["id"], "--out", tmp_path / "why")
    assert "of its argument" in why.out


def test_it_crosses_prompts_and_its_run_repeats(reading_on, tiny_encoder, tmp_path, monkeypatch):
    chosen = "--model", "pann", "--features", "argument", "--set", "pann.members=1"
    first = scored(tmp_path / "a", *ONE_PROMPT[:3], *chosen, "--encoder", tiny_encoder)
    monkeypatch.setenv("AESFEAT_READER", "off")
    assert scored(tmp_path / "b", "--config", tmp_path / "a" / "run.json") == first
    assert json.loads((tmp_path / "a" / "run.json").read_text())["plan"]["features"] == ["argument"]


def test_thesis_errors_come_from_labels_or_else_the_reader(
    reading_on, sample, unlabelled, tiny_encoder
):
    for corpus, columns in (
        (sample, ERRORS),
        (unlabelled, ("missing_position", "ineffective_position")),
    ):
        found = featurize(corpus, ["thesis-errors"], encoder=tiny_encoder)
        assert tuple(found["service"]["thesis-errors"].columns) == columns
    recipe = Recipe(features=["extent", "thesis-errors", "argument"], encoder=tiny_encoder)
    _, rows = ablate(unlabelled, recipe, strategy="leave-one-out").table()
    assert len(rows) == 4
    with pytest.raises(AesfeatError, match="the 0/1 columns mine"):
        featurize(unlabelled, ["thesis-errors"], settings={"thesis-errors": {"labels": "mine"}})


def test_switched_off_it_is_never_used(unlabelled):
    assert read_arguments(unlabelled) == {}
    with pytest.raises(AesfeatError, match="AESFEAT_READER switches the argument reader off"):
        featurize(unlabelled, ["argument"])


def test_too_few_marked_essays_are_refused(tmp_path):
    essays, elements = write_marked(tmp_path, 9)
    out = tmp_path / "reader.safetensors"
    assert "marks 9 essays" in refusal("reader", essays, "--elements", elements, "--out", out)
    assert not out.exists()
