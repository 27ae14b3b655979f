"""A second essay on another subject earns nothing. The texts are the model-written sample's."""

from dataclasses import replace

import pytest

from aesfeat import Prompt, Recipe, train
from aesfeat.models.credit.subjects import on_another_subject
from tests.models.test_credit import ALONE


def long_essay(sample, prompt, start=0):
    return "\n\n".join(sorted(sample.by_prompt()[prompt].texts, key=len)[::-1][start : start + 3])


def cut(text, prompt):
    found = on_another_subject(text, prompt)
    return text[found[0].start : found[-1].stop] if found else ""


def test_the_part_that_is_further_from_the_task_is_cut(sample):
    own, other = long_essay(sample, "late_start"), long_essay(sample, "beavers")
    prompt = sample.prompts["late_start"]
    assert cut(f"{own}\n\n{other}", prompt) == other
    assert cut(f"{other}\n\n{own}", prompt) == other
    assert cut(f"{own} {other}", Prompt("no wording")) == other


def test_writing_on_one_subject_is_never_cut(sample):
    for name, prompt in sample.prompts.items():
        assert not cut(long_essay(sample, name) + long_essay(sample, name, 3), prompt)
    assert not any(cut(essay.text, sample.prompts[essay.prompt]) for essay in sample)
    assert not cut("", Prompt("none"))


def test_it_lowers_the_score(sample):
    essays = sample.by_prompt()["late_start"]
    model = train(essays, Recipe(features=["surface"]), ALONE, folds=0)
    own = long_essay(sample, "late_start")
    texts = own, f"{own}\n\n{long_essay(sample, 'beavers')}"
    pair = essays.with_essays(replace(e, text=t) for e, t in zip(essays, texts, strict=False))
    alone, doubled = model.score(pair)
    assert doubled.discounted[-1].stop == len(texts[1])
    assert doubled.raw_score == pytest.approx(alone.raw_score - 0.1, abs=0.09)
