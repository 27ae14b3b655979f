from dataclasses import replace

import numpy as np
import pytest

import aesfeat
from tests.observing import learned


@pytest.mark.parametrize("name", ["svr", "blend", "pann"])
def test_a_scorer_leaves_its_caller_s_blocks_alone(name, sample):
    corpus, settings = sample.with_essays(sample.essays[:20]), {"char-ngrams": {"size": 200}}
    recipe = aesfeat.Recipe(name, ["surface", "char-ngrams"], "within-prompt", settings=settings)
    model = aesfeat.train(corpus, recipe, aesfeat.Workspace(jobs=1, device="cpu"))
    scorer, measured = model.plan.scorer, learned(model).examples(corpus)
    for dtype in (np.float32, np.float64):
        blocks = {n: replace(b, values=b.values.astype(dtype)) for n, b in measured.blocks.items()}
        examples = aesfeat.Examples(corpus, blocks, learned(model).features)
        task = aesfeat.Task(examples, examples.take(np.arange(5)), "within-prompt", 0)
        scorer.predict(scorer.fit(task).state, examples)
        for block, before in zip(blocks.values(), measured.blocks.values(), strict=True):
            assert np.array_equal(block.dense(), before.dense())
