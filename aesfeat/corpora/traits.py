"""Several rated traits of the same essays, as one corpus for each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.corpora.fields.columns import named_columns
from aesfeat.corpora.fields.ids import match_rows
from aesfeat.corpora.fields.labels import find_id_column, read_sheets
from aesfeat.corpora.fields.levels import infer_levels
from aesfeat.corpora.fields.marks import rated_rows, rating_of
from aesfeat.corpora.fields.ratings import read_ratings, with_ratings
from aesfeat.corpora.formats import FileOptions, is_document, read_file, read_table
from aesfeat.corpora.formats.cells import YES_NO
from aesfeat.corpora.formats.files import is_folder, is_path, load
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key
from aesfeat.corpora.read import read_corpus
from aesfeat.corpora.scale import Draft, draft_scale, is_unrated, parse_mark
from aesfeat.corpora.sources import read_source
from aesfeat.support.messages import (
    AesfeatError,
    collect_notices,
    first_few,
    notice,
    shown,
    unknown,
)

Traits = Mapping[str, Corpus]
"""For each target, the same essays with that target's ratings and scales."""
Known = Mapping[str, Mapping[str, Prompt]]

ALL, UNNAMED = "all", "score"
HIGHEST_RATING = 100
_OTHER_ROLES = (
    *(*names.ID, *names.WRITER_ID, *names.PROMPT_ID, *names.PROMPT_EITHER, *names.FOLD),
    *(*names.FIRST_RATING, *names.SECOND_RATING, *names.MINIMUM, *names.MAXIMUM, *names.STEP),
)
_NO_TRAIT = re.compile(
    r"((student|school|current) )?(grade|year|class|form)( level| group)?$|(age|period|section)$"
    r"|(group|cohort|set|index|no)$|(similarity|plagiarism|attendance)\b"
    r"|(num|n|rater ?\d+|machine|unnamed:?|points -) |.*\b(id|number|count|words|length|attempts?)$"
)
_TRAIT_SCALE = re.compile(r"(.+?)[ _:-]+(?:score[ _-])?scale|scale[ _:-]+(.+)", re.IGNORECASE)


def read_traits(
    source: Any,
    target: str | Sequence[str] | None = ALL,
    *,
    scale: Any = None,
    known: Known | None = None,
    unrated: bool = False,
    **options: Any,
) -> dict[str, Corpus]:
    """Read a corpus for each target, or for `all` that are rated. The rest is `read_corpus`'s.

    `scale` may map targets to scales, with `all` for the others. `known` is a bundle's `prompts`:
    its targets are read, and the files need not rate them. Nor need they with `unrated`.
    """
    scales = dict(scale) if isinstance(scale, Mapping) else {ALL: scale}
    wanted = list(known or ([target] if isinstance(target, str) else target or ()))
    with collect_notices():
        sheet = _with_trait_scales(options.get("prompts"))
        may_be_several = len(wanted) > 1 or any(t.lower() == ALL or "," in t for t in wanted)
        if not (may_be_several or sheet or scales.keys() - {ALL}):
            return _read_one(source, next(iter(wanted), None), scales.get(ALL), known, options)
        file = FileOptions(*map(options.get, FileOptions._fields))
        table, given = read_source(source, file, is_table=bool(options.get("text_col")))
        if options.get("prompts") is None and given.prompts:
            options["prompts"] = {prompt.id: prompt for prompt in given.prompts}
            table.decisions += given.decisions
        labels = [] if options.get("labels") is None else read_sheets(options["labels"])
        if not known:
            wanted = _columns(wanted, table, labels, scales, options)
        for name in scales.keys() - {ALL}:
            if not any(part.find([name]) for part in (table, *labels)) and not _of(name, wanted):
                raise AesfeatError(f"--scale: {unknown('target', name, wanted)}")
        traits, told = {}, dict[str, list[str]]()
        for name in wanted:
            own, stated = deepcopy(table), _of(name, scales)
            if (known or unrated) and not own.find([name]):
                own.add_column(name, [""] * len(own))
            stating = {"scale": scales.get(stated or ALL)}
            if sheet:
                stating = _scale_options(sheet, name, stating["scale"], is_own=bool(stated))
            prompts = known[name] if known else None
            with collect_notices(mute=True) as notices:
                corpus = read_corpus(own, target=name, known_prompts=prompts, **options | stating)
            # `all` may find a column whose ratings are all on prompts that are left out.
            if not (
                options.get("only_prompts") and target == ALL and not (known or corpus.rated())
            ):
                traits[name] = corpus
            for message in notices:
                told.setdefault(message, []).append(name)
            options["second_rater"] = None  # One column can repeat only the first target.
        for message, whose in told.items():
            notice(message if whose == wanted else f"{first_few(whose, 12)}: {message}")
        return traits or {name: corpus}


def _read_one(
    source: Any, target: str | None, scale: Any, known: Known | None, options: dict[str, Any]
) -> dict[str, Corpus]:
    if known and target:
        options |= {"known_prompts": known[target], "known_target": target}
        return {target: read_corpus(source, scale=scale, **options)}
    corpus = read_corpus(source, target=target, scale=scale, **options)
    return {corpus.target or UNNAMED: corpus}


def _of(name: str, among: Iterable[str]) -> str | None:
    return next((other for other in among if column_key(other) == column_key(name)), None)


def _columns(
    wanted: Sequence[str],
    table: Table,
    labels: Sequence[Table],
    scales: Mapping[str, Any],
    options: Mapping[str, Any],
) -> list[str]:
    """The targets as the headers spell them. A column's own name beats `all` and a list."""
    header = [column for part in (table, *labels) for column in part.columns]
    found: list[str] = []
    for name in wanted or [ALL]:
        if name.lower() == ALL and not _of(name, header):
            found += _rated_columns(labels or [table], scales, options)
        else:
            found += [name] if _of(name, header) else filter(None, map(str.strip, name.split(",")))
    return list(dict.fromkeys(_of(name, [*header, *found]) or name for name in found))


def _rated_columns(
    tables: Sequence[Table], scales: Mapping[str, Any], options: Mapping[str, Any]
) -> list[str]:
    roles = [options.get(key) for key in ("id_col", "prompt_col", "split_col", "second_rater")]
    roles += names.listed(options.get("groups") or ())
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
                is_trait = stated or (_is_rubric(values) and not _NO_TRAIT.match(words))
                (found if is_trait else passed).append(column)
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


def _with_trait_scales(prompts: Any) -> Table | None:
    """The prompts file, if it has columns such as `Content scale`."""
    if prompts is None or isinstance(prompts, Mapping) or is_folder(prompts):
        return None
    with collect_notices(mute=True):
        if not is_path(prompts):
            table = read_table(prompts)
        elif str(prompts) == "-" or is_document(file := load(prompts)):
            return None
        else:
            table = read_file(file)
    return table if _scale_columns(table) else None


def _scale_columns(sheet: Table) -> dict[str, str]:
    usual = named_columns(sheet, (*names.SCALE, *names.MINIMUM, *names.MAXIMUM, *names.STEP))
    matches = (_TRAIT_SCALE.fullmatch(column) for column in sheet.columns if column not in usual)
    return {found[1] or found[2]: found[0] for found in matches if found}


def _scale_options(sheet: Table, target: str, scale: Any, *, is_own: bool) -> dict[str, Any]:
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
    return {"prompts": prompts, "scale": None if own and not is_own else scale}


def read_trait_ratings(source: Any, traits: Traits, essays: Corpus) -> dict[str, dict[str, float]]:
    """By target and essay ID, the ratings of a sheet with a column for some of the targets.

    Of all the `essays`, a target's corpus holds those whose prompts have it.
    """
    sheet = read_table(source)
    columns = {target: column for target in traits if (column := sheet.find([target]))}
    if not columns:
        needed = f"a column of ratings for any of {first_few(traits, 12)}"
        raise sheet.lacks(needed, "Name each column after its target.")
    for target, column in columns.items():
        filled = rated_rows(
            sheet.column(column), [p.scale for p in traits[target].prompts.values()]
        )
        found = match_rows(sheet, find_id_column(sheet), essays, set(filled))
        for row, at in ((row, found[row]) for row in filled):
            if at is not None and (name := essays.essays[at].prompt) not in traits[target].prompts:
                complaint = f"is for a trait that is not scored on the prompt {shown(name)}"
                raise sheet.bad_cell(row, column, f"{complaint}. Leave the cell empty.")
    return {t: read_ratings(deepcopy(sheet), traits[t], column) for t, column in columns.items()}


def with_trait_ratings(traits: Traits, source: Any) -> tuple[dict[str, Corpus], list[str]]:
    """As `with_ratings`, for a sheet with a column for each target."""
    if len(traits) == 1:
        corpus, ids = with_ratings(essays_of(traits), source)
        return dict.fromkeys(traits, corpus), ids
    sheet, rated = read_table(source), dict(traits)
    if not any((ratings := read_trait_ratings(sheet, traits, essays_of(traits))).values()):
        raise AesfeatError(f"{sheet.name} holds no ratings yet. Fill in its columns.")
    for target, own in ratings.items():
        corpus = traits[target]
        essays = tuple(replace(essay, human=own.get(essay.id, essay.human)) for essay in corpus)
        rated[target] = replace(corpus, essays=essays, sources=(*corpus.sources, *sheet.sources))
    return rated, list(dict.fromkeys(essay_id for own in ratings.values() for essay_id in own))


def essays_of(traits: Traits) -> Corpus:
    """The essays that the traits share."""
    first, *others = traits.values()
    if any(other.ids != first.ids for other in others):
        raise AesfeatError("Every target's corpus must hold the same essays. Use read_traits.")
    return first


def described(traits: Traits) -> Corpus:
    """The first target's corpus, whose decisions also say what was read for each of the others."""
    corpus, lines = essays_of(traits), []
    for target, own in list(traits.items())[1:]:
        rated, sharing = own.rated(), dict[str, list[str]]()
        for name, prompt in rated.prompts.items():
            scale = prompt.known_scale
            sharing.setdefault(f"{scale}{' (inferred)' * scale.inferred}", []).append(name)
        where = "".join(f"; {scale} on prompt {first_few(on, 12)}" for scale, on in sharing.items())
        lines.append(f"Also the target {target!r}: {len(rated):,} rated{where}.")
    return replace(corpus, decisions=(*corpus.decisions, *lines))
