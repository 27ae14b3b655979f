"""Scorers keep to the contracts: a plugin that declares what a built-in does is treated alike."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import aesfeat
from aesfeat.featurizers.builtin.bert import Bert
from aesfeat.featurizers.builtin.panet import Panet
from aesfeat.featurizers.builtin.surface import Surface
from aesfeat.scorers.scaling import block_weights
from aesfeat.scorers.svr import Svr
from tests.models.saved import saved_as
from tests.observing import learned
from tests.scorers.made_examples import examples


class Vector(aesfeat.EncoderVector):
    name = "a-vector"

    def layers(self, encoder):
        return [1, 2]


class Match(aesfeat.PromptMatch):
    name = "a-match"

    def frequencies(self, sums, lengths):
        return np.log1p((sums * (100 / lengths)[:, None, None]).round(2))


def renamed(kind, **declared):
    return type("Renamed", (kind,), {"name": f"my-{kind.name}", **declared})


BUILT_IN = ["bert", "panet", "surface"]
SUBCLASSES = [renamed(Bert)(), renamed(Panet)(), renamed(Surface)()]


@pytest.fixture(scope="module")
def scores(sample, tiny_encoder):
    def score(name, features, **settings):
        recipe = aesfeat.Recipe(
            name, features, "cross-prompt", tiny_encoder, settings={name: settings}
        )
        workspace = aesfeat.Workspace(jobs=1, device="cpu", precision="float32")
        model = aesfeat.train(sample.with_essays(sample.essays[::4]), recipe, workspace, folds=0)
        found = model.score(sample.with_essays(sample.essays[1::12]))
        # The last is the off-topic flag's threshold, which only the encoder's vector gives.
        return [
            *(s.raw_score for s in found),
            learned(model).regressor(None).screen["prompt_cosine"] or 0,
        ]

    return score


@pytest.mark.parametrize(
    ("name", "settings"),
    [("svr", {}), ("blend", {}), ("pann", {}), ("pann", {"trainable_layers": 1, "epochs": 1})],
)
def test_a_subclass_or_a_declaration_scores_as_the_built_in(name, settings, scores):
    expected = scores(name, BUILT_IN, **settings)
    assert expected[-1]
    for features in (SUBCLASSES, [Vector(), Match(), "surface"]):
        assert scores(name, features, **settings) == pytest.approx(expected, abs=1e-5)


def test_a_vector_with_other_columns_is_an_ordinary_block_as_in_pann_s_version_1(
    sample, tiny_encoder, tmp_path
):
    plain, few = renamed(Bert, columns=lambda *given: Bert.columns(*given)), sample.take(range(5))
    recipe = aesfeat.Recipe("pann", [plain()], encoder=tiny_encoder)
    workspace = aesfeat.Workspace(jobs=1, device="cpu", precision="float32")
    model = aesfeat.train(sample.with_essays(sample.essays[::4]), recipe, workspace, folds=0)
    assert learned(model).regressor(None).weights["shape"]["vector"] == 0
    old = saved_as(model, tmp_path, [renamed(Bert)], pann=1)
    assert old.score(few) == model.score(few)


def test_an_undeclared_weight_goes_by_the_block_s_shape():
    dense = {f"{width} columns": np.ones((1, width)) for width in (1, 50, 150, 768)}
    made = examples([0], words=sparse.csr_matrix((1, 5000)), **dense)
    assert list(block_weights(Svr(), made).values()) == [0.45, 0.05, 0.1, 0.2, 0.32]


def test_a_negative_weight_is_refused(scores):
    with pytest.raises(aesfeat.AesfeatError, match="my-surface declares block_weight = -1"):
        scores("svr", [renamed(Surface, block_weight=-1)()])


class Subject(aesfeat.Featurizer):
    name = "subject"

    def columns(self, batch, state):
        return ["length"]

    def measure(self, batch, state):
        return [[len(text)] for text in batch.texts]

    def prompt_keywords(self, prompt, state):
        component = {"text": "Pets", "primary": ["cat"], "adherence": ["dog"]}
        return {"text": prompt.text, "core": "Cats.", "components": [component]}

    def word_space(self, fitted):
        return self

    def vectors(self, words):
        return np.eye(2, dtype=np.float32)[[int(word in ("cat", "kitten")) for word in words]]


def test_explanations_use_a_plugin_s_keywords_and_word_space(sample):
    corpus = sample.with_essays(sample.essays[:12])
    model = aesfeat.train(
        corpus, aesfeat.Recipe("svr", [Subject()]), aesfeat.Workspace(jobs=1), folds=0
    )
    essay = replace(corpus.essays[0], text="The dog barks. A kitten.")
    (coverage,) = next(aesfeat.explain(model, corpus.with_essays([essay]))).components
    assert (coverage.component, coverage.found, coverage.missing) == ("Pets", (), ("cat",))
    assert coverage.closest == "A kitten."


@pytest.mark.parametrize("name", ["svr", "blend", "pann"])
def test_a_scorer_leaves_its_caller_s_blocks_alone(name, sample):
    corpus, settings = sample.with_essays(sample.essays[:20]), {"char-ngrams": {"size": 200}}
    recipe = aesfeat.Recipe(name, ["surface", "char-ngrams"], "within-prompt", settings=settings)
    model = aesfeat.train(corpus, recipe, aesfeat.Workspace(jobs=1, device="cpu"), folds=0)
    scorer, measured = model.plan.scorer, learned(model).examples(corpus)
    for dtype in (np.float32, np.float64):
        blocks = {n: replace(b, values=b.values.astype(dtype)) for n, b in measured.blocks.items()}
        examples = aesfeat.Examples(corpus, blocks, learned(model).features)
        task = aesfeat.Task(examples, examples.take(np.arange(5)), "within-prompt", 0)
        scorer.predict(scorer.fit(task).state, examples)
        for block, before in zip(blocks.values(), measured.blocks.values(), strict=True):
            assert np.array_equal(block.dense(), before.dense())
