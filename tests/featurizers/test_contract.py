from dataclasses import replace
from importlib.metadata import entry_points
from itertools import count

import numpy as np
import pytest
from scipy import sparse

from aesfeat import AesfeatError, Config, Featurizer, check_featurizer, featurize, read_corpus
from aesfeat.workflows import components

POINTS = entry_points(group="aesfeat.featurizers")
NEWEST = sorted(name for name in POINTS.names if ".v" not in name)


@pytest.fixture(autouse=True)
def reading_on(monkeypatch, tiny_reader):
    monkeypatch.setenv("AESFEAT_READER", str(tiny_reader))


@pytest.fixture(scope="module")
def corpus(sample):
    return sample.with_essays(sample.essays[:80:2])


@pytest.mark.parametrize("name", NEWEST)
def test_every_registered_featurizer_keeps_the_contract(name, corpus, tiny_encoder):
    assert check_featurizer(POINTS[name].load(), corpus, encoder=tiny_encoder) is None


def test_every_featurizer_and_setting_is_described_in_a_sentence():
    for title, (summary, *lines) in components(Config())["featurizer"].items():
        helps = [line.partition("   ")[2] for line in lines if " = " in line]
        assert all(sentence.endswith(".") for sentence in (summary, *helps)), title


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
    odd = [replace(e, id=f"odd {e.id}", prompt="service") for e in read_corpus(texts).written()]
    assert len(odd) > 120
    mixed = corpus.with_essays([*corpus.by_prompt()["service"], *odd])
    settings = {name: {"topics": 5, "passes": 1} for name in ("lda", "rated-topics")}
    blocks = featurize(mixed, NEWEST, settings=settings, encoder=tiny_encoder)["service"]
    assert sorted(blocks) == NEWEST
    for block in blocks.values():
        assert block.values.shape == (len(mixed), len(block.columns))
        cells = block.values.data if sparse.issparse(block.values) else block.values
        assert np.isfinite(cells).all()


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


@pytest.mark.parametrize("complaint", BREACHES)
def test_each_check_catches_its_breach(complaint, corpus):
    with pytest.raises(AesfeatError, match=complaint):
        check_featurizer(BREACHES[complaint], corpus)
