from itertools import count

import numpy as np
import pytest
from scipy import sparse

from aesfeat import AesfeatError, Featurizer, Workspace, check_featurizer, read_corpus
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.checks import _PROMISES
from aesfeat.featurizers.extract import fitted_features

REGISTERED = Catalog().registry.names()


@pytest.fixture(scope="module")
def corpus(sample):
    return sample.with_essays(sample.essays[:80:2])


@pytest.mark.parametrize("name", REGISTERED)
def test_every_registered_featurizer_keeps_the_contract(name, corpus, tiny_encoder):
    assert check_featurizer(Catalog().featurizer(name), corpus, encoder=tiny_encoder) is None


def test_any_unicode_essay_gives_finite_features(corpus, tiny_encoder):
    random = np.random.default_rng(0)
    blocks = [(0, 32), (32, 127), (0x80, 0x370), (0x300, 0x370), (0x590, 0x700), (0x2000, 0x2070)]
    blocks += [(0x3000, 0xA000), (0xD800, 0xE000), (0xFE00, 0x10000), (0x1F300, 0x1FA00)]
    blocks += [(0, 0x110000)]

    def piece():
        if random.random() < 0.3:
            return random.choice([" ", "\n\n", ". ", "the ", "@CAPS1", "n’t", "²", "İ", "1e999"])
        points = random.integers(*blocks[random.integers(len(blocks))], random.integers(1, 12))
        return "".join(map(chr, points)) * random.choice([1, 1, 1, 30])

    texts = ["".join(piece() for _ in range(random.choice([1, 2, 40]))) for _ in range(150)]
    odd = read_corpus([{"essay": text, "prompt_id": "service"} for text in texts])
    odd = corpus.with_essays(essay for essay in odd if not essay.is_empty)
    assert len(odd) > 120
    features = fitted_features(corpus, None, Catalog(), tiny_encoder, 0, Workspace())
    blocks = features.blocks(odd)
    assert sorted(blocks) == REGISTERED
    for block in blocks.values():
        assert block.values.shape == (len(odd), len(block.columns))
        assert np.isfinite(
            block.values.data if sparse.issparse(block.values) else block.values
        ).all()


class Sound(Featurizer):
    name = "trial"

    def columns(self, batch, state):
        return ["length"]

    def measure(self, batch, state):
        return lengths(batch)


def lengths(batch):
    return np.array([[len(text)] for text in batch.texts], dtype=float)


def broken(**members):
    return type("Broken", (Sound,), members)


def measuring(function, **members):
    return broken(measure=lambda self, batch, state: function(batch, state), **members)


def counting_in_state(batch, state):
    state["calls"] = state.get("calls", 0) + 1
    return lengths(batch)


def remembering(self, batch):
    self.seen = len(batch)
    return {}


numbers = count()
BREACHES = {
    "distinct names": measuring(
        lambda batch, state: np.ones((len(batch), 2)), columns=lambda *_: ["a", "a"]
    ),
    "crosses_prompts = False": broken(columns=lambda self, batch, state: [batch.prompt.id]),
    "order of the essays": measuring(lambda batch, state: np.arange(len(batch))[:, None]),
    "other essays in the batch": measuring(lambda b, state: lengths(b) / lengths(b).max()),
    "reads_prompt = True": measuring(
        lambda batch, state: lengths(batch) + len(batch.prompt.text), reads_prompt=False
    ),
    "cached = False": measuring(lambda batch, state: [[len(i)] for i in batch.corpus.ids]),
    "NaN or infinity": measuring(lambda b, state: np.where(lengths(b) > 1, lengths(b), np.nan)),
    "line .*ZeroDivisionError": measuring(lambda b, state: [[1 / (len(t) - 1)] for t in b.texts]),
    "training rows": broken(
        learns_from="ratings", measure_training=lambda self, b, state: lengths(b) + next(numbers)
    ),
    "change the fitted state": measuring(counting_in_state, learns_from="text"),
    "same essays, settings and seed": measuring(
        lambda batch, state: lengths(batch) + state["luck"],
        learns_from="text",
        fit=lambda self, batch: {"luck": next(numbers)},
    ),
    "or the stored state": broken(
        learns_from="text",
        seen=0,
        fit=remembering,
        measure=lambda self, batch, state: lengths(batch) + self.seen,
    ),
    "one row an essay": measuring(lambda batch, state: lengths(batch)[1:]),
    "cannot hold this set": broken(learns_from="text", fit=lambda self, batch: {"words": {"a"}}),
}


def test_a_sound_featurizer_passes_on_the_default_corpus():
    assert check_featurizer(Sound) is None
    assert len(BREACHES) >= len(_PROMISES)


@pytest.mark.parametrize("complaint", BREACHES)
def test_each_check_catches_its_breach(complaint, corpus):
    with pytest.raises(AesfeatError, match=complaint):
        check_featurizer(BREACHES[complaint], corpus)
