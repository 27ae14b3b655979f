"""The columns beside an essay's text and rating: raters, groups, splits and other labels."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Prompt
from aesfeat.corpora.fields import ratings
from aesfeat.corpora.fields.columns import named_columns
from aesfeat.corpora.fields.ratings import Ratings
from aesfeat.corpora.formats.cells import (
    YES_NO,
    is_absence,
    is_missing,
    is_unrated,
    parse_mark,
    split_mark,
)
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key, name_key
from aesfeat.corpora.public import KnownCorpus
from aesfeat.corpora.scale import Scales
from aesfeat.stats.agreement import pearson
from aesfeat.support.messages import AesfeatError, counted, notice, option

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("tune", "tuning", "dev", "development", "val", "valid", "validation"), "tune"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation", "holdout", "heldout"), "test"),
}
OUT_OF = " (out of)"
FEWEST_TO_CORRELATE, LEAST_RATER_CORRELATION = 30, 0.4
"""Numbers on the scale that follow the ratings less than this are raters' numbers, not ratings."""
Raters = list[tuple[float | None, ...]]


def read_raters(
    table: Table, known: KnownCorpus | None, prompt_ids: Sequence[str], prompts: dict[str, Prompt]
) -> tuple[Raters, dict[str, Prompt]]:
    """Each essay's two independent ratings, and the prompts with their rater factors."""
    target = table.roles["rating"]
    if not (target and (pair := _rater_columns(table, target, known))):
        return [()] * len(table), prompts
    scales = {name: prompt.scale for name, prompt in prompts.items()}
    # Ratings that are added up to make the target are not on its scale.
    ranges = {n: replace(s, step=None) for n, s in scales.items() if s and not s.inferred}
    ranges = ranges if pair[0] == target else {}
    first, second = (_usable(table, column, prompt_ids, scales, ranges) for column in pair)
    if first is None or second is None:
        return [()] * len(table), prompts
    table.decisions.append(f"Independent ratings: {pair[0]!r} and {pair[1]!r}.")
    raters: Raters = list(zip(first, second, strict=True))
    summed: Collection[str] = ()
    if pair[0] != target and known and known.raters:
        summed = known.summed_prompts
    elif pair[0] != target:
        targets = ratings.parse_ratings(table, target, prompt_ids, scales)
        summed = _summed_prompts(prompt_ids, targets, raters)
    doubled = {n: replace(prompt, rater_factor=2.0) for n, prompt in prompts.items() if n in summed}
    return raters, prompts | doubled


def _usable(
    table: Table, column: str, prompt_ids: Sequence[str], scales: Scales, ranges: Scales
) -> Ratings | None:
    """A rater's ratings without those that cannot be ratings, or None if most cannot."""
    cells = table.column(column)
    values, _ = ratings.readable_ratings(table, column, prompt_ids, scales)
    if column == table.roles["second rating"]:
        # Below the scale, 0 is a usual code for an essay that was not rated.
        nonzero = [x or None for x in ratings.parse_ratings(table, column, prompt_ids, scales)]
        ratings.check_ratings(table, column, prompt_ids, nonzero, ranges)
    filled = [row for row, cell in enumerate(cells) if not is_unrated(cell)]
    off = {row for row in filled if values[row] is None}
    off.update(ratings.misfits(values, prompt_ids, ranges))
    if off:
        # A column of mostly zeros is a rater who saw only some essays.
        is_rater = 2 * sum(values[row] != 0 for row in off) <= len(filled)
        left_out = counted(len(off), "rating") if is_rater else "all its ratings"
        notice(str(table.bad_cell(min(off), column, f"is off the scale. Left out: {left_out}.")))
        return [None if row in off else x for row, x in enumerate(values)] if is_rater else None
    return values


def _rater_columns(table: Table, target: str, known: KnownCorpus | None) -> tuple[str, str] | None:
    given = table.roles["second rating"]
    # A system's scores may bear a usual name for a second rating.
    columns = ["" if column == table.roles.get("system") else column for column in table.columns]
    table = replace(table, columns=columns)
    if given == target:
        raise AesfeatError(
            f"{given!r} is the target.", f"Give {option('second_rater')} another column."
        )
    if known and known.raters and column_key(target) == column_key(known.target):
        first, other = (table.find([name]) for name in known.raters)
        # The resolved score is made from both raters, so it is independent of neither.
        if first and other and given in (None, first, other):
            return first, other
    if given:
        return target, given
    first = table.find(names.FIRST_RATING)
    other = table.find([f"{target}2"])
    if other is None and target in (first, table.find(names.SCORE)):
        other = table.find(names.SECOND_RATING)
    if other is None or other == target:
        return None
    return (first if first and other == table.find(names.SECOND_RATING) else target), other


def _summed_prompts(prompt_ids: Sequence[str], targets: Ratings, raters: Raters) -> set[str]:
    """The prompts whose target is nearer to the sum of two ratings than to their mean."""
    nearer: dict[str, float] = {}
    for name, target, (first, second) in zip(prompt_ids, targets, raters, strict=True):
        if target is not None and first is not None and second is not None:
            total = first + second
            nearer[name] = nearer.get(name, 0) + abs(target - total / 2) - abs(target - total)
    return {name for name, margin in nearer.items() if margin > 0}


def read_rater_names(
    table: Table, prompt_ids: Sequence[str], prompts: Mapping[str, Prompt], human: Ratings
) -> list[str]:
    """Who rated each essay. Names that differ in case or spaces are one."""
    scales = {name: prompt.scale for name, prompt in prompts.items()}

    def names_people(column: str) -> bool:
        cells = [cell.strip().casefold() for cell in table.column(column) if not is_unrated(cell)]
        values, _ = ratings.readable_ratings(table, column, prompt_ids, scales)
        off = values.count(None) + len(ratings.misfits(values, prompt_ids, scales))
        if 2 * (len(values) - off) < len(cells):
            return not set(cells) <= YES_NO.keys()
        pairs = np.array([pair for pair in zip(values, human, strict=True) if None not in pair])
        return len(pairs) >= FEWEST_TO_CORRELATE and pearson(*pairs.T) < LEAST_RATER_CORRELATION

    if not table.roles["rater"] and table.roles["rating"]:
        usual = named_columns(table, (*names.RATER_ID, *names.RATER))
        sure = named_columns(table, names.RATER_ID)
        free = (c for c in usual if c not in table.roles.values() and table.columns.count(c) == 1)
        if column := next((c for c in free if c in sure or names_people(c)), None):
            table.roles["rater"] = column
            table.decisions.append(f"{column!r} says who rated each essay.")
    if not (column := table.roles["rater"]):
        return [""] * len(table)
    if column == table.roles["rating"]:
        fix = f"Give {option('rater_col')} the column that names who rated each essay."
        raise AesfeatError(f"{column!r} holds the ratings, and not their raters.", fix)
    found = (own.get(column, "") for own in read_groups(table, [column]))
    return ["" if is_missing(name) else name for name in found]


def group_columns(
    table: Table, groups: Sequence[str] | None, known: KnownCorpus | None
) -> list[str]:
    if groups is not None:
        return list(dict.fromkeys(table.resolve(group) for group in names.listed(groups) if group))
    return [found for group in (known.groups if known else ()) if (found := table.find([group]))]


def read_groups(table: Table, columns: Sequence[str]) -> list[Mapping[str, str]]:
    """Each essay's groups, without blanks. Values that differ in case or spaces are one."""
    spellings: dict[tuple[str, str], str] = {}
    shared: dict[tuple[str, ...], Mapping[str, str]] = {}
    rows = list(zip(*map(table.column, columns), strict=True)) if columns else [()] * len(table)
    for cells in dict.fromkeys(rows):
        shared[cells] = {
            column: spellings.setdefault((column, name_key(cell)), cell.strip())
            for column, cell in zip(columns, cells, strict=True)
            if cell.strip()
        }
    return [shared[cells] for cells in rows]


def read_splits(table: Table) -> list[str | None]:
    column, cells = str(table.roles["split"]), table.playing("split")
    parts = {cell: SPLITS.get(column_key(cell)) for cell in set(cells)}
    for row, cell in enumerate(cells):
        if parts[cell] is None and not is_missing(cell):
            fixes = "Use train, tune (or dev) and test.", f"Or use another {option('split_col')}."
            raise table.bad_cell(row, column, "is no part of a split.", *fixes)
    return [parts[cell] for cell in cells]


def read_labels(
    table: Table, taken: Collection[str | None], *, forgiving: bool = False
) -> list[Mapping[str, float]]:
    """Each essay's values in the other columns that hold only numbers, or only yes and no.

    Beside the 17 of 17/20 stands the 20, under the column's name and `OUT_OF`. If `forgiving`,
    a stray word among numbers is NaN.
    """
    numeric: dict[int, dict[str, float]] = {}
    for index, column in enumerate(table.columns):
        is_free = column and column not in taken and table.columns.count(column) == 1
        if is_free and (values := _label_values([row[index] for row in table.rows], forgiving)):
            numeric[index] = values
    if numeric:
        table.decisions.append(f"Other labels: {', '.join(table.columns[i] for i in numeric)}.")
    parts = [(index, table.columns[index], values) for index, values in numeric.items()]
    for index, column, values in list(parts):
        if maxima := {cell: most for cell in values if (most := split_mark(cell)[1])}:
            parts.append((index, column + OUT_OF, maxima))
    return [
        {column: values[row[index]] for index, column, values in parts if row[index] in values}
        for row in table.rows
    ]


def _label_values(cells: list[str], forgiving: bool) -> dict[str, float]:
    values = {}
    for cell in set(cells):
        if not (is_unrated(cell) or is_absence(cell)):
            value = YES_NO.get(cell.strip().casefold(), parse_mark(cell))
            if value is None and not forgiving:
                return {}
            values[cell] = math.nan if value is None else value
    found = [values[cell] for cell in cells if cell in values] if forgiving else []
    return values if not found or ratings.are_slips(sum(map(math.isnan, found)), len(found)) else {}
