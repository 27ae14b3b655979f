"""Which columns are targets, and the scales that a prompts file gives each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.fields.columns import named_columns
from aesfeat.corpora.fields.scales import infer_levels
from aesfeat.corpora.formats import is_document, read_file, read_table
from aesfeat.corpora.formats.cells import YES_NO, is_unrated, parse_mark
from aesfeat.corpora.formats.files import is_folder, is_path, load
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key
from aesfeat.corpora.scale import Draft, draft_scale, rating_of
from aesfeat.support.context import quietly
from aesfeat.support.messages import AesfeatError, first_few, notice, option

ALL = "all"
HIGHEST_RATING = 100
_OTHER_ROLES = (
    *(*names.ID, *names.WRITER_ID, *names.PROMPT_ID, *names.PROMPT_EITHER, *names.FOLD),
    *(*names.FIRST_RATING, *names.SECOND_RATING, *names.MINIMUM, *names.MAXIMUM, *names.STEP),
    *(*names.RATER, *names.RATER_ID),
)
_NO_TARGET = re.compile(
    r"((student|school|current) )?(grade|year|class|form)( level| group)?$|(age|period|section)$"
    r"|(group|cohort|set|index|no)$|(similarity|plagiarism|attendance)\b"
    r"|(num|n|rater ?\d+|machine|unnamed:?|points -) |.*\b(id|number|count|words|length|attempts?)$"
)
_TARGET_SCALE = re.compile(r"(.+?)[ _:-]+(?:score[ _-])?scale|scale[ _:-]+(.+)", re.IGNORECASE)


def spelt_in(name: str, among: Iterable[str]) -> str | None:
    """The name as one of these spells it, ignoring case and spaces."""
    return next((other for other in among if column_key(other) == column_key(name)), None)


def choose_targets(
    wanted: Sequence[str],
    table: Table,
    labels: Sequence[Table],
    scales: Mapping[str, Any],
    taken: Sequence[str | None],
) -> list[str]:
    """The targets as the headers spell them. A column's own name beats `all` and a list."""
    header = [column for part in (table, *labels) for column in part.columns]
    found: list[str] = []
    for name in wanted or [ALL]:
        if name.lower() == ALL and not spelt_in(name, header):
            found += _rated_columns(labels or [table], scales, taken)
        elif spelt_in(name, header):
            found.append(name)
        else:
            found += filter(None, map(str.strip, name.split(",")))
    return list(dict.fromkeys(spelt_in(name, [*header, *found]) or name for name in found))


def _rated_columns(
    tables: Sequence[Table], scales: Mapping[str, Any], roles: Sequence[str | None]
) -> list[str]:
    found, passed = list[str](), list[str]()
    for table in tables:
        taken = named_columns(table, [*_OTHER_ROLES, *filter(None, roles)])
        taken += named_columns(table, [f"{column}2" for column in table.columns])
        for column in (c for c in table.columns if c and table.columns.count(c) == 1):
            stated = spelt_in(column, scales)
            scale = scales.get(stated or ALL)
            if column not in taken and (values := _ratings(table, column, scale)):
                is_named_otherwise = _NO_TARGET.match(names.spaced(column))
                is_target = stated or (_is_rubric(values) and not is_named_otherwise)
                (found if is_target else passed).append(column)
    left_out = f" Not taken for ratings: {first_few(dict.fromkeys(passed), 8)}." if passed else ""
    if not found:
        raise AesfeatError(
            f"No column of ratings is found in {first_few(t.name for t in tables)}.{left_out}",
            f"Name each column: {option('target', 'A,B')}.",
            option="target",
        )
    notice(f"Ratings are found in {', '.join(dict.fromkeys(found))}.{left_out}")
    return found


def _ratings(table: Table, column: str, scale: Any) -> set[float]:
    """The column's values, if most cells are ratings. A mistyped one is refused later, by line."""
    cells = [cell for cell in table.column(column) if not is_unrated(cell)]
    words = {cell for cell in cells if len(cell) < names.LONGEST_USUAL_NAME}
    words = {word for word in words if word.strip().casefold() not in YES_NO}
    own = infer_levels(words) if scale is None else draft_scale(scale)
    readings = own.readings if isinstance(own, Draft) and own.levels else [own]
    found = (
        (word, rating_of(word, each) or parse_mark(word)) for each in readings for word in words
    )
    values = {word: x for word, x in found if x is not None}
    are_ratings = sum(cell in values for cell in cells) > 0.8 * len(cells)
    return set(values.values()) if are_ratings else set()


def _is_rubric(values: set[float]) -> bool:
    """Neither a tick, nor a count, nor a ratio. The mean of three raters may be in sixths."""
    is_round = all(round(x, 2) == x or abs(6 * x - round(6 * x)) < 0.01 for x in values)
    return is_round and 1 < max(map(abs, values)) <= HIGHEST_RATING


def with_target_scales(prompts: Any) -> Table | None:
    """The prompts file, if it has columns such as `Content scale`."""
    if prompts is None or isinstance(prompts, Mapping) or is_folder(prompts):
        return None
    with quietly():
        if not is_path(prompts):
            table = read_table(prompts)
        elif str(prompts) == "-" or is_document(file := load(prompts)):
            return None
        else:
            table = read_file(file)
    return table if _scale_columns(table) else None


def _scale_columns(sheet: Table) -> dict[str, str]:
    usual = named_columns(sheet, (*names.SCALE, *names.MINIMUM, *names.MAXIMUM, *names.STEP))
    matches = (_TARGET_SCALE.fullmatch(column) for column in sheet.columns if column not in usual)
    return {found[1] or found[2]: found[0] for found in matches if found}


def prompts_for(target: str, sheet: Table) -> tuple[Table, bool]:
    """The prompts file as it reads for one target, and whether it has that target's own scale."""
    columns = _scale_columns(sheet)
    own, unused = spelt_in(target, columns), list(columns.values())
    if own:
        unused += named_columns(sheet, (*names.SCALE, *names.MINIMUM, *names.MAXIMUM, "min", "max"))
    prompts = deepcopy(sheet)
    prompts.keep_columns([at for at, column in enumerate(sheet.columns) if column not in unused])
    if own:
        prompts.add_column("scale", sheet.column(columns[own]))
    return prompts, bool(own)
