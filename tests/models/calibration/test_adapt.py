import pytest

from aesfeat.models.calibration import Adapt
from aesfeat.support.messages import AesfeatError


@pytest.mark.parametrize(
    ("written", "level", "count", "shown"),
    [
        ("none", "none", 0, "none"),
        (" Cohort", "cohort", 0, "cohort"),
        ("anchors: 030", "anchors", 30, "anchors:30"),
    ],
)
def test_levels_are_read_and_shown(written, level, count, shown):
    adapt = Adapt.parse(written)
    assert (adapt.level, adapt.count, str(adapt)) == (level, count, shown)
    assert Adapt.parse(adapt) == adapt


@pytest.mark.parametrize(
    "written", ["", "anchors", "anchors:0", "anchors:-3", "anchors:2.5", "cohort:3", "batch"]
)
def test_a_mistake_names_the_value_and_the_choices(written):
    with pytest.raises(AesfeatError, match="none, cohort or anchors:N") as error:
        Adapt.parse(written)
    assert repr(written) in str(error.value)
