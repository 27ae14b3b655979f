"""Scales as people write them: 1:6, 1:5:0.5, 0:100:continuous, or low,medium,high."""

import re
from collections.abc import Sequence

from aesfeat.corpora.cells import parse_number, shown
from aesfeat.corpora.limits import SCALE_POINTS, check_limit
from aesfeat.corpora.names import name_key
from aesfeat.corpora.scale import Scale
from aesfeat.support.errors import AesfeatError

_RANGE = re.compile(r"(-?[\d.,]+?)\s*(?:-|–|\.\.|to)\s*(-?[\d.,]+)")
_NO_STEP = ("continuous", "any", "0")


def parse_scale(written: Scale | str | Sequence[str]) -> Scale:
    if isinstance(written, Scale):
        return written
    if not isinstance(written, str):
        parts = [str(part) for part in written]
        written = (":" if all(parse_number(p) is not None for p in parts) else "<").join(parts)
    text = written.strip().replace(" (continuous)", ":continuous")
    dashed = _RANGE.fullmatch(text)
    scale = _numeric(dashed.groups() if dashed else text.split(":"))
    scale = scale or _worded([word.strip() for word in text.split("<" if "<" in text else ",")])
    if scale is None:
        raise AesfeatError(
            f"Cannot read the scale {shown(written)}. Write MIN:MAX, MIN:MAX:STEP, "
            "MIN:MAX:continuous, or the levels from lowest to highest, such as low,medium,high."
        )
    fix = "Use a larger step, or MIN:MAX:continuous."
    check_limit(scale.point_count, SCALE_POINTS, f"The scale {scale}", "points", fix)
    return scale


def level_scale(levels: Sequence[str], *, inferred: bool = False) -> Scale:
    """Levels count from 1, lowest first."""
    return Scale(1.0, float(len(levels)), 1.0, tuple(levels), inferred)


def _numeric(parts: Sequence[str]) -> Scale | None:
    if len(parts) not in (2, 3):
        return None
    minimum, maximum = parse_number(parts[0]), parse_number(parts[1])
    if minimum is None or maximum is None:
        return None
    if len(parts) == 3 and name_key(parts[2]) in _NO_STEP:
        return Scale(minimum, maximum, None)
    step = parse_number(parts[2]) if len(parts) == 3 else 1.0
    return None if step is None else Scale(minimum, maximum, step)


def _worded(levels: list[str]) -> Scale | None:
    distinct = {name_key(level) for level in levels if level and ":" not in level}
    if len(distinct) < max(len(levels), 2) or all(parse_number(x) is not None for x in levels):
        return None
    return level_scale(levels)
