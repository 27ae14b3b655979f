"""A rubric's rows as they are written, before their scales and weights are settled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from aesfeat.corpora.corpus import UNNAMED
from aesfeat.corpora.names import column_key
from aesfeat.corpora.rubric.cells import LONGEST_CRITERION, Weight, fault, name_in
from aesfeat.corpora.rubric.criteria import Criterion, Described, with_levels
from aesfeat.corpora.scale import PERCENT, Scale, draft_scale
from aesfeat.support.messages import AesfeatError, first_few, shown

MOST_CRITERIA, LONGEST_NAME = 12, 2 * LONGEST_CRITERION
ROUNDING = 1.01
"""Three rows of 33% are the whole."""


@dataclass
class Row:
    name: str
    weight: Weight | None = None
    about: str = ""
    levels: Described = ()
    scale: Scale | None = None
    best: str = ""

    @classmethod
    def named(cls, cell: str) -> "Row":
        return cls(*name_in(cell))


@dataclass
class Found:
    rows: list[Row] = field(default_factory=list)
    above: list[str] = field(default_factory=list)
    """The lines before the first row, such as a title."""
    unused: list[str] = field(default_factory=list)
    layout: str = ""
    """A sentence on how the rows were laid out."""


def criteria_of(
    rows: Sequence[Row], usual: Scale | None, best: str, total: float | None
) -> list[Criterion]:
    """`usual` serves rows that have no scale, and `total` is what percentages are of."""
    if len(rows) > MOST_CRITERIA:
        raise fault(
            f"This gives {len(rows)} criteria: {first_few(shown(row.name) for row in rows)}. Give "
            f"at most {MOST_CRITERIA} criteria, each on a line or in a row of a table."
        )
    keys = [column_key(row.name) for row in rows]
    for row, key in zip(rows, keys, strict=True):
        longest = LONGEST_NAME if row.levels else LONGEST_CRITERION
        if not 0 < len(row.name) <= longest or keys.count(key) > 1:
            raise fault(
                f"{shown(row.name or row.about)}: each criterion needs a name of its own, of up to "
                f"{longest} letters. To describe its levels, give the rubric as a table."
            )
    criteria = [replace(_criterion(row, usual, best), about=row.about) for row in rows]
    weights = _weights(rows, total or PERCENT)
    weighed = [
        replace(row, weight=amount) if kind == "times" else row.worth(amount)
        for row, (kind, amount) in zip(criteria, weights, strict=True)
    ]
    if rows and not any(row.weight for row in weighed):
        raise fault("Every criterion has a weight of 0. Give at least one a weight.")
    return weighed


def _criterion(row: Row, usual: Scale | None, best: str) -> Criterion:
    if row.levels:
        found = with_levels(row.name, row.levels, row.best or best)
        own, given = found.scale, row.scale or usual
        # A scale with the same ends, such as "1 to 4 by 0.5", allows marks between the levels.
        ends = given and not (own.levels or given.levels) and (given.minimum, given.maximum)
        is_finer = given and (row.scale or given.point_count > own.point_count)
        if given and is_finer and ends == (own.minimum, own.maximum):
            return replace(found, scale=given)
        return found
    scale = row.scale or usual
    if not scale and row.weight and row.weight.kind == "points":
        scale = draft_scale(f"out of {row.weight.amount:g}")
    if not scale:
        what = "" if row.name == UNNAMED else f" of {shown(row.name)}"
        raise AesfeatError(f"Give the scale{what}, such as 1 to 4.", option="scale")
    return Criterion(row.name, scale)


def _weights(rows: Sequence[Row], total: float) -> list[Weight]:
    """Each is a factor or a number of points."""
    given = [row.weight or Weight("times", 1) for row in rows]
    whole = sum(weight.amount for weight in given)
    if given and all(weight.kind == "bare" for weight in given):
        # A spreadsheet holds 40% as 0.4.
        unit = PERCENT if len(given) > 1 and abs(whole - 1) <= ROUNDING / PERCENT else 1
        if abs(whole * unit - PERCENT) <= ROUNDING:
            given, whole = [Weight("percent", w.amount * unit) for w in given], whole * unit
    given = [Weight("times", w.amount) if w.kind == "bare" else w for w in given]
    if not any(weight.kind == "percent" for weight in given):
        return given
    others = [r.name for r, w in zip(rows, given, strict=True) if w.kind != "percent" and w.amount]
    if others:
        raise fault(
            f"Some criteria have a percentage, and {shown(others[0])} has none. Give it one."
        )
    if abs(whole - PERCENT) > ROUNDING:
        listed = ", ".join(f"{r.name} {w.amount:g}%" for r, w in zip(rows, given, strict=True))
        raise fault(f"The weights add up to {whole:g}%, and not to 100%: {listed}. Correct them.")
    return [Weight("points", weight.amount * total / whole) for weight in given]
