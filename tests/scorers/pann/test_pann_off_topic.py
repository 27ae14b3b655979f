"""The two guards against an off-topic essay survive fine-tuning, or the user is told."""

from dataclasses import replace

import pytest

import aesfeat
from tests.observing import learned


@pytest.fixture
def trained(sample, tiny_encoder):
    def train(features=("bert", "panet"), prompts=3, **settings):
        corpus = sample.with_essays(sample.essays[: 40 * prompts : 4])
        settings = {"pann": {"epochs": 1, "cst": False, "nia": False, "asa": False, **settings}}
        recipe = aesfeat.Recipe("pann", features, None, tiny_encoder, settings=settings)
        return aesfeat.train(corpus, recipe, aesfeat.Workspace(jobs=1, device="cpu"), folds=0)

    return train


def test_fine_tuning_keeps_the_penalty_and_the_encoder_s_check(trained, sample, caplog):
    model = trained(trainable_layers=1)
    tuned, frozen = learned(model).regressor(None), learned(trained()).regressor(None)
    assert frozen.weights["mismatch"]
    assert tuned.weights["mismatch"] == frozen.weights["mismatch"]
    assert tuned.screen["prompt_cosine"] == frozen.screen["prompt_cosine"] is not None
    examples = learned(model).examples(sample.with_essays(sample.essays[:4]))
    near, far = ({"mismatch": {"start": start, "length": 0.1}} for start in (-1, 2))
    on_topic, off_topic = (
        model.plan.scorer.predict(tuned.weights | r, examples) for r in (near, far)
    )
    assert (off_topic < on_topic).all()
    assert "off-topic" not in caplog.text


@pytest.mark.parametrize(
    ("choices", "has_check"),
    [({"features": ["surface"]}, False), ({"prompts": 1}, False), ({"mismatch_penalty": 0}, True)],
)
def test_a_missing_guard_is_told_in_training_and_scoring(
    choices, has_check, trained, sample, caplog
):
    model = trained(**choices)
    in_training = caplog.text
    caplog.clear()
    model.score(sample.with_essays(sample.essays[:2]))
    for told in (in_training, caplog.text):
        assert "no mismatch penalty" in told
        assert ("by the prompt's words alone" not in told) == has_check


def test_a_story_may_lie_further_from_its_prompt(trained, sample):
    model, few = trained(), sample.with_essays(sample.essays[:4])
    weights = learned(model).regressor(None).weights

    def loses(text):
        prompts = {name: replace(p, text=text, source="") for name, p in few.prompts.items()}
        examples = learned(model).examples(replace(few, prompts=prompts))
        # Every cosine is under the start, and above a start that is one length lower.
        ramps = None, weights["mismatch"] | {"start": 2, "length": 4}
        free, held = (model.plan.scorer.predict(weights | {"mismatch": r}, examples) for r in ramps)
        return (held < free).any()

    assert loses("Write an essay on rivers.")
    assert not loses("Write a story on rivers.")
