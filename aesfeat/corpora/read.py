"""Reads a corpus from any source, with the ratings of any number of targets."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Protocol

from aesfeat.corpora import names
from aesfeat.corpora.assembly import Reading, assemble
from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.corpora.fields.columns import named_columns
from aesfeat.corpora.fields.labels import read_sheets
from aesfeat.corpora.fields.levels import infer_levels
from aesfeat.corpora.fields.marks import rating_of
from aesfeat.corpora.formats import FileOptions, is_document, read_file, read_table
from aesfeat.corpora.formats.cells import YES_NO
from aesfeat.corpora.formats.files import is_folder, is_path, load
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key
from aesfeat.corpora.scale import Draft, Scale, draft_scale, is_unrated, parse_mark
from aesfeat.corpora.sources import read_source
from aesfeat.support.context import in_context, quietly
from aesfeat.support.messages import (
    AesfeatError,
    first_few,
    notice,
    option,
    unknown,
)

ALL = "all"
HIGHEST_RATING = 100
_OTHER_ROLES = (
    *(*names.ID, *names.WRITER_ID, *names.PROMPT_ID, *names.PROMPT_EITHER, *names.FOLD),
    *(*names.FIRST_RATING, *names.SECOND_RATING, *names.MINIMUM, *names.MAXIMUM, *names.STEP),
)
_NO_TARGET = re.compile(
    r"((student|school|current) )?(grade|year|class|form)( level| group)?$|(age|period|section)$"
    r"|(group|cohort|set|index|no)$|(similarity|plagiarism|attendance)\b"
    r"|(num|n|rater ?\d+|machine|unnamed:?|points -) |.*\b(id|number|count|words|length|attempts?)$"
)
_TARGET_SCALE = re.compile(r"(.+?)[ _:-]+(?:score[ _-])?scale|scale[ _:-]+(.+)", re.IGNORECASE)


class Known(Protocol):
    @property
    def prompts_by_target(self) -> Mapping[str, Mapping[str, Prompt]]: ...


@in_context()
def read_corpus(
    source: Any,
    *,
    id_col: str | None = None,
    text_col: str | None = None,
    prompt_col: str | None = None,
    target: str | Sequence[str] | None = None,
    prompts: Any = None,
    labels: Any = None,
    scale: Scale | str | Sequence[str] | Mapping[str, Any] | None = None,
    only_prompts: Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
    second_rater: str | None = None,
    split_col: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    model: Known | None = None,
    known_prompts: Mapping[str, Prompt] | None = None,
    unrated: bool = False,
) -> Corpus:
    """Read essays from a file, a folder, a zip, "-" (standard input), a data frame or a list.

    Most keywords are the command-line options of the same name. `target` may be a list or "all",
    and `scale` may map targets to scales, with "all" for the rest. A saved `model` supplies its
    targets, and the wordings and scales that the files do not state; `known_prompts` supplies only
    the latter. With `unrated`, several targets need not be columns yet.
    """
    asked = Reading(
        id_col,
        text_col,
        prompt_col,
        prompts,
        labels,
        only_prompts,
        groups,
        second_rater,
        split_col,
        file=FileOptions(encoding, delimiter, sheet),
        known_prompts=known_prompts or {},
    )
    scales = dict(scale) if isinstance(scale, Mapping) else {ALL: scale}
    wanted = [target] if isinstance(target, str) else list(target or ())
    known = dict(model.prompts_by_target) if model else {}
    if len(known) == 1 and {*map(column_key, wanted)} - {ALL, *map(column_key, known)}:
        # A model of one target may be tested against a column of any name.
        asked, wanted, known = replace(asked, known_prompts=known.popitem()[1]), wanted[:1], {}
    wanted, own_scales = list(known or wanted), _with_target_scales(prompts)
    may_be_several = len(wanted) > 1 or any(t.lower() == ALL or "," in t for t in wanted)
    if may_be_several or own_scales or scales.keys() - {ALL}:
        return _read_targets(source, asked, wanted, scales, own_scales, known, unrated)
    asked, name = replace(asked, scale=scales.get(ALL)), next(iter(wanted), None)
    if name and known:
        return assemble(source, replace(asked, known_prompts=known[name]), None, name)
    return assemble(source, asked, name)


def _read_targets(
    source: Any,
    asked: Reading,
    wanted: list[str],
    scales: Mapping[str, Any],
    own_scales: Table | None,
    known: Mapping[str, Mapping[str, Prompt]],
    unrated: bool,
) -> Corpus:
    table, given = read_source(source, asked.file, is_table=bool(asked.text_col))
    if asked.prompts is None and given.prompts:
        asked = replace(asked, prompts={prompt.id: prompt for prompt in given.prompts})
        table.decisions += given.decisions
    labels = [] if asked.labels is None else read_sheets(asked.labels)
    # `all` may find a column whose ratings are all on prompts that are left out.
    may_be_unrated = wanted == [ALL] and asked.only_prompts and not known
    wanted = wanted if known else _columns(wanted, table, labels, scales, asked)
    for name in scales.keys() - {ALL}:
        if not any(part.find([name]) for part in (table, *labels)) and not _of(name, wanted):
            raise AesfeatError(f"{option('scale')}: {unknown('target', name, wanted)}")
    targets, told = {}, dict[str, list[str]]()
    for name in wanted:
        own, stated = deepcopy(table), _of(name, scales)
        if (known or unrated) and not own.find([name]):
            own.add_column(name, [""] * len(own))
        prompts = known.get(name, asked.known_prompts)
        reading = replace(asked, scale=scales.get(stated or ALL), known_prompts=prompts)
        if own_scales:
            reading = _with_own_scale(reading, own_scales, name, is_stated=bool(stated))
        with quietly() as context:
            corpus = assemble(own, reading, name)
        if corpus.rated() or not may_be_unrated:
            targets[name] = corpus
        for message in context.notices:
            told.setdefault(message, []).append(name)
        asked = replace(asked, second_rater=None)  # One column can repeat only the first target.
    for message, whose in told.items():
        notice(message if whose == wanted else f"{first_few(whose, 12)}: {message}")
    whole = Corpus.of(targets or {name: corpus})
    return replace(whole, decisions=(*whole.decisions, *map(_described, whole.others.items())))


def _described(item: tuple[str, Corpus]) -> str:
    (target, corpus), sharing = item, dict[str, list[str]]()
    for name, prompt in (rated := corpus.rated()).prompts.items():
        scale = prompt.known_scale
        sharing.setdefault(f"{scale}{' (inferred)' * scale.inferred}", []).append(name)
    where = "".join(f"; {scale} on prompt {first_few(on, 12)}" for scale, on in sharing.items())
    return f"Also the target {target!r}: {len(rated):,} rated{where}."


def _of(name: str, among: Iterable[str]) -> str | None:
    return next((other for other in among if column_key(other) == column_key(name)), None)


def _columns(
    wanted: Sequence[str],
    table: Table,
    labels: Sequence[Table],
    scales: Mapping[str, Any],
    asked: Reading,
) -> list[str]:
    """The targets as the headers spell them. A column's own name beats `all` and a list."""
    header = [column for part in (table, *labels) for column in part.columns]
    found: list[str] = []
    for name in wanted or [ALL]:
        if name.lower() == ALL and not _of(name, header):
            found += _rated_columns(labels or [table], scales, asked)
        else:
            found += [name] if _of(name, header) else filter(None, map(str.strip, name.split(",")))
    return list(dict.fromkeys(_of(name, [*header, *found]) or name for name in found))


def _rated_columns(tables: Sequence[Table], scales: Mapping[str, Any], asked: Reading) -> list[str]:
    roles = [asked.id_col, asked.prompt_col, asked.split_col, asked.second_rater]
    roles += names.listed(asked.groups or ())
    found, passed = list[str](), list[str]()
    for table in tables:
        taken = named_columns(table, [*_OTHER_ROLES, *filter(None, roles)])
        taken += named_columns(table, [f"{column}2" for column in table.columns])
        for column in (c for c in table.columns if c and table.columns.count(c) == 1):
            stated = _of(column, scales)
            if column not in taken and (
                values := _ratings(table, column, scales.get(stated or ALL))
            ):
                words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", column).lower()
                is_target = stated or (_is_rubric(values) and not _NO_TARGET.match(words))
                (found if is_target else passed).append(column)
    left_out = f" Not taken for ratings: {first_few(dict.fromkeys(passed), 8)}." if passed else ""
    if not found:
        raise AesfeatError(
            f"--target all finds no ratings in {first_few(table.name for table in tables)}."
            f"{left_out} Name each column: --target A --target B."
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
    return (
        set(values.values()) if sum(cell in values for cell in cells) > 0.8 * len(cells) else set()
    )


def _is_rubric(values: set[float]) -> bool:
    """Neither a tick, nor a count, nor a ratio. The mean of three raters may be in sixths."""
    is_round = all(round(x, 2) == x or abs(6 * x - round(6 * x)) < 0.01 for x in values)
    return is_round and 1 < max(map(abs, values)) <= HIGHEST_RATING


def _with_target_scales(prompts: Any) -> Table | None:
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


def _with_own_scale(asked: Reading, sheet: Table, target: str, *, is_stated: bool) -> Reading:
    """A target's own scale beats one for all targets, and an option beats the prompts file."""
    columns = _scale_columns(sheet)
    own, unused = _of(target, columns), list(columns.values())
    if own:
        unused += named_columns(sheet, (*names.SCALE, *names.MINIMUM, *names.MAXIMUM, "min", "max"))
    kept = [at for at, column in enumerate(sheet.columns) if column not in unused]
    rows = [[row[at] for at in kept] for row in sheet.rows]
    prompts = replace(deepcopy(sheet), columns=[sheet.columns[at] for at in kept], rows=rows)
    if own:
        prompts.add_column("scale", sheet.column(columns[own]))
    return replace(asked, prompts=prompts, scale=None if own and not is_stated else asked.scale)
