from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from aesfeat import Block
from aesfeat.models.calibration.anchors import coordinates, pick_anchors
from tests.models.calibration.made_scores import draw


def with_texts(examples, texts):
    essays = (replace(e, text=text) for e, text in zip(examples.corpus, texts, strict=True))
    return replace(examples, corpus=examples.corpus.with_essays(essays))


def test_one_essay_comes_from_each_band_of_raw_scores():
    batch = draw(0, 200)
    ranks = np.argsort(np.argsort(batch.raw))
    rows = pick_anchors(batch.examples, batch.raw, 20, 0)
    assert sorted(ranks[rows] // 10) == list(range(20))
    assert rows.tolist() == sorted(rows)


def test_without_a_model_the_bands_are_of_length():
    examples = with_texts(draw(0, 60).examples, ["word " * (60 - row) for row in range(60)])
    assert (pick_anchors(examples, None, 6, 0) // 10).tolist() == [0, 1, 2, 3, 4, 5]


def test_picks_follow_the_seed_and_not_ratings_or_order():
    batch = draw(0, 200)
    rows = pick_anchors(batch.examples, batch.raw, 10, 3).tolist()
    unrated = replace(batch.examples, corpus=batch.examples.corpus.without_ratings())
    assert pick_anchors(unrated, batch.raw, 10, 3).tolist() == rows
    assert pick_anchors(unrated, batch.raw, 10, 4).tolist() != rows
    backwards = np.arange(200)[::-1]
    assert sorted(backwards[pick_anchors(unrated.take(backwards), batch.raw[::-1], 10, 3)]) == rows


def test_copies_of_one_text_are_picked_once():
    texts = ["The same" if row % 10 else f"Essay {row}" for row in range(100)]
    examples = with_texts(draw(0, 100).examples, texts)
    rows = pick_anchors(examples, np.arange(100.0), 10, 0)
    assert len({texts[row] for row in rows}) == 10


@pytest.mark.parametrize("count", [1, 6, 7, 8])
def test_essays_that_are_all_alike_still_give_the_count(count):
    examples = with_texts(replace(draw(0, 7), features=np.ones((7, 3))).examples, ["a"] * 7)
    assert len(set(pick_anchors(examples, np.zeros(7), count, 0))) == min(count, 7)


def test_blocks_weigh_the_same_and_constant_ones_nothing():
    random = np.random.default_rng(0)
    blocks = {
        "dense": Block((), 1000 * random.normal(size=(50, 4)).astype("float32")),
        "flat": Block((), np.full((50, 3), 0.1, dtype="float32")),
        "flat sparse": Block((), sparse.csr_matrix(np.full((50, 3), 0.1, dtype="float32"))),
        "none": Block((), np.empty((50, 0))),
        "sparse": Block((), sparse.csr_matrix(random.random((50, 6)) > 0.7, dtype="float32")),
    }
    found = coordinates(blocks, 50)
    assert found.mean(axis=0) == pytest.approx(np.zeros(10), abs=1e-9)
    assert (found[:, :4].var(0).sum(), found[:, 4:].var(0).sum()) == pytest.approx((0.5, 0.5))
