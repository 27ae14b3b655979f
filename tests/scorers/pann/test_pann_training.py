"""PANN's stages of training, on made-up vectors that hold an essay's quality and its prompt."""

import numpy as np
import pytest
import torch

from aesfeat.scorers.pann import Pann, synthetic, trainer
from aesfeat.scorers.pann.network import Inputs
from aesfeat.scorers.pann.readers import FrozenReader
from aesfeat.scorers.pann.trainer import Trainer, mean_qwk

ROWS = np.arange(200)
PROMPT, RATING, HELD = ROWS % 2, np.linspace(0, 1, len(ROWS)), (ROWS % 5 == 0)[None]


def made(*, cst=False, **settings):
    usual = {"batch_size": 80, "batch_tokens": 999, "dropout": 0, "learning_rate": 0.01}
    settings = Pann(**usual | settings).settings
    vectors = torch.tensor(np.column_stack([4 * RATING - 2, 2 * PROMPT - 1])).float()
    essay = np.append(ROWS, ROWS) if cst else ROWS
    inputs = Inputs(torch.zeros(len(ROWS), 0), essay, torch.zeros(len(essay), 0), essay, None)
    contrasts = synthetic.contrasts(RATING, PROMPT, ~HELD, [], (0.3, 0.7), None)
    given = RATING[essay][None], HELD, PROMPT, contrasts if settings.nia else None
    return Trainer(FrozenReader(vectors, ROWS), inputs, *given, settings, 0)


def test_each_stage_starts_at_the_whole_learning_rate_and_logs_its_own_losses():
    training, rates = made(nia=True, asa=True, cst=True, epochs=3), []
    training.run(lambda: rates.append(training.optimizer.param_groups[0]["lr"] / 0.01))
    assert rates == pytest.approx([1, 0.5, 1, 0.75, 0.5, 0.25, 1, 0.5])
    names = [" ".join(epoch) for epoch in training.log]
    assert names == ["nia asa", "scoring qwk", "scoring qwk", "cst qwk"]


def test_cnaa_that_learns_nothing_changes_no_score(monkeypatch):
    monkeypatch.setattr(trainer, "norm_invariant_loss", lambda first, *_: 0 * first.sum(-1))
    plain, aligned = made(dropout=0.5), made(dropout=0.5, nia=True, cnaa_epochs=2)
    plain.run()
    aligned.run()
    assert np.array_equal(plain.predict(plain.is_real), aligned.predict(plain.is_real))


def test_cnaa_orders_norms_by_quality_and_directions_by_prompt():
    training = made(nia=True, asa=True, cnaa_epochs=100, learning_rate=0.03)
    training.stages = training.stages[:100]
    training.run()
    first, last = training.log[0], training.log[-1]
    assert last["nia"] < first["nia"] / 2 and last["asa"] < first["asa"] / 2
    vectors = training.network.quality(training.reader.vectors)[0].detach()
    assert abs(np.corrcoef(vectors.norm(dim=1), RATING)[0, 1]) > 0.9  # Not far from the average.
    cosines = torch.cosine_similarity(vectors[100], vectors)
    assert cosines[PROMPT == 0].min() > cosines[PROMPT == 1].max()


@pytest.mark.parametrize("best", [1, 3])
def test_the_epoch_with_the_best_qwk_is_kept_from_any_stage(best, monkeypatch):
    training, scores = made(cst=True, epochs=3), []

    def judged(*given, **named):
        scores.append(training.predict(training.is_real))
        return float(len(scores) == best)

    monkeypatch.setattr(trainer, "mean_qwk", judged)
    training.run()
    kept = [np.array_equal(training.predict(training.is_real), own) for own in scores]
    assert (training.best_epoch, kept) == (best, [epoch == best for epoch in (1, 2, 3)])


def test_validation_is_a_mean_over_prompts_that_can_overlook_their_level():
    ratings, prompt = np.array([0, 1, 0, 1, 1.0]), np.array([0, 0, 1, 1, 2])
    scores = np.array([0, 1, 1, 2, 1.0])  # Exact, one point too high, and undefined.
    assert mean_qwk(ratings, scores, prompt) == pytest.approx((1 + 1 / 3) / 3)
    assert mean_qwk(ratings, scores, prompt, with_level=False) == pytest.approx(2 / 3)
