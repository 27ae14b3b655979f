"""`calibration-3` is a `pann` model of `surface` and `extent`, from the sample's other prompts.

`expected.json` has its scores for the prompt `service`, at each level of adapting.
"""

from pathlib import Path

import pytest

from aesfeat import Workspace, load_model
from tests.commands import read_json

STORED = Path(__file__).with_name("calibration-3")
NEWER = Path(__file__).with_name("newer_versions.py")


@pytest.mark.parametrize("level", ["none", "cohort", "anchors:10", "named"])
def test_a_model_keeps_its_scores_at_every_level(sample, level):
    service = sample.on_prompts(["service"])
    model = load_model(STORED / "model", plugins=[NEWER], workspace=Workspace(device="cpu"))
    how = {"anchors": service.ids[::4]} if level == "named" else {"adapt": level}
    expected = read_json(STORED / "expected.json")[level]
    for score, (name, raw, calibrated, *rest) in zip(
        model.score(service, **how), expected, strict=True
    ):
        assert (score.raw_score, score.calibrated) == pytest.approx((raw, calibrated), abs=1e-4)
        flags = [flag.name for flag in score.flags]
        assert [score.id, score.score, score.low, score.high, flags] == [name, *rest]
