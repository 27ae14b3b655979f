"""Any system's predictions, read as the results of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.corpora.fields.columns import choose_id, choose_prompt
from aesfeat.corpora.fields.extras import group_columns, read_groups, read_raters, read_splits
from aesfeat.corpora.fields.ids import read_ids
from aesfeat.corpora.fields.labels import join_labels, read_label_tables
from aesfeat.corpora.fields.prompt_files import GivenPrompts, read_prompts
from aesfeat.corpora.fields.prompts import describe_prompts, keep_prompts, name_prompts
from aesfeat.corpora.fields.ratings import parse_ratings
from aesfeat.corpora.fields.scales import infer_scales, settle_scales
from aesfeat.corpora.formats.cells import counted, shown
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.formats.tables import read_table
from aesfeat.corpora.known import recognise
from aesfeat.corpora.scale import Scale, parse_scale
from aesfeat.evaluation.evaluated import positions
from aesfeat.evaluation.record import provenance
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import Score
from aesfeat.outputs.scores_file import COLUMNS, parse_flags, with_none
from aesfeat.support.console import collect_notices, notice
from aesfeat.support.errors import AesfeatError


def read_predictions(
    source: Any,
    *,
    system_col: str,
    target: str,
    id_col: str | None = None,
    prompt_col: str | None = None,
    text_col: str | None = None,
    scale: Scale | str | Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
    second_rater: str | None = None,
    prompts: Any = None,
    labels: Any = None,
    only_prompts: Sequence[str] | None = None,
    split_col: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> Results:
    """Read a table of a system's scores and human ratings; essay text is optional.

    `labels` brings ratings from another file, and `split_col` keeps only a split's test essays.
    aesfeat's own `scores.csv` also gives its raw scores, flags, intervals and overrides.
    """
    with collect_notices() as notices:
        table = read_table(source, encoding=encoding, delimiter=delimiter, sheet=sheet)
        if not len(table):
            raise AesfeatError(f"{table.name} holds no predictions. It needs a row for each essay.")
        system_col = table.resolve(system_col)
        text_col = table.resolve(text_col) if text_col else table.find(names.TEXT)
        id_col = choose_id(table, id_col or table.find(["spkitemid"]), text_col or "")
        ids = read_ids(table, id_col)
        if labels is not None:
            join_labels(
                table, ids, read_label_tables(labels), id_col, (id_col, text_col, system_col)
            )
        target = table.resolve(target)
        if system_col in (target, second_rater and table.resolve(second_rater)):
            raise AesfeatError(
                f"{system_col!r} cannot be both the system's score and a human rating. "
                "Give --system-col another column."
            )
        known = recognise(table)
        name_col, wording_col = choose_prompt(table, prompt_col, known, (id_col, text_col))
        given = GivenPrompts() if prompts is None else read_prompts(prompts, name_col)
        prompt_ids = name_prompts(table, name_col, given, {})
        if only_prompts:
            ids, prompt_ids = keep_prompts(table, only_prompts, ids, prompt_ids)
        if split_col:
            ids, prompt_ids = _keep_test_essays(table, split_col, ids, prompt_ids)
        found = describe_prompts(table, prompt_ids, name_col, wording_col, given, {})
        stated = None if scale is None else parse_scale(scale)
        found, human = settle_scales(table, target, prompt_ids, found, stated, known, {})
        system = _system_scores(table, system_col, prompt_ids, found)
        found = _scales_covering(table, system, prompt_ids, found)
        # Hidden, since a system's column may bear a usual name for a second rating.
        others = replace(table, columns=["" if c == system_col else c for c in table.columns])
        raters, found = read_raters(others, target, second_rater, known, prompt_ids, found)
        group_cols = group_columns(table, groups, None)
        texts = table.column(text_col) if text_col else [""] * len(table)
        essays = map(Essay, ids, prompt_ids, texts, human, raters, read_groups(table, group_cols))
        corpus = Corpus(tuple(essays), found, target, tuple(table.decisions), tuple(table.sources))
        results = Results(corpus, _scores(corpus, system))
        if table.columns[: len(COLUMNS)] == list(COLUMNS):
            results = _with_own_columns(results, table, reported=system_col == "score")
    columns = {"system": system_col, "human": target, "id": id_col, "prompt": name_col}
    record = {"predictions": table.name, "columns": columns | {"groups": group_cols}}
    return replace(results, record=provenance(corpus.sources) | record, notices=tuple(notices))


def _keep_test_essays(
    table: Table, column: str, ids: list[str], prompt_ids: list[str]
) -> tuple[list[str], list[str]]:
    parts = read_splits(table, table.resolve(column))
    kept = [row for row, part in enumerate(parts) if part == "test"]
    if not kept:
        raise AesfeatError(f"{table.name}: {column!r} marks no essay as test. Check --split-col.")
    notice(f"Only the test essays of {column!r} are judged: {len(kept):,} of {len(table):,}.")
    table.keep_rows(kept)
    return [ids[row] for row in kept], [prompt_ids[row] for row in kept]


def _system_scores(
    table: Table, column: str, prompt_ids: list[str], prompts: Mapping[str, Prompt]
) -> np.ndarray:
    scales = {name: prompt.scale for name, prompt in prompts.items()}
    has_words = any(scale and scale.levels for scale in scales.values())
    values = (
        parse_ratings(table, column, prompt_ids, scales) if has_words else table.numbers(column)
    )
    if all(value is None for value in values):
        raise AesfeatError(f"{table.name}: the column {column!r} is empty. Check --system-col.")
    return np.array(values, dtype=float)


def _scales_covering(
    table: Table, system: np.ndarray, prompt_ids: list[str], prompts: Mapping[str, Prompt]
) -> dict[str, Prompt]:
    """Scales that nobody stated grow to hold rounded scores, since clipping would flatter them."""
    sharing: dict[Scale | None, list[np.ndarray]] = {}
    for name, rows in positions(prompt_ids).items():
        sharing.setdefault(prompts[name].scale, []).append(system[rows])
    scales: dict[Scale | None, Scale] = {}
    for old, parts in sharing.items():
        values = np.concatenate(parts)
        values = values[np.isfinite(values)]
        scale = old or infer_scales({"": values.tolist()}).get("")
        if scale is None:
            raise AesfeatError(f"{table.name} has a prompt without any score. Give --scale.")
        steps = (values - scale.minimum) / (scale.step or 1)
        rounded = scale.step is None or np.allclose(steps, steps.round(), atol=1e-6)
        if scale.inferred and rounded and not scale.levels:
            low, high = values.min(initial=scale.minimum), values.max(initial=scale.maximum)
            scale = replace(scale, minimum=float(low), maximum=float(high))
            if old and scale != old:
                notice(f"The inferred scale {old} was widened to {scale} for the system's scores.")
        if outside := int((np.abs(values - scale.clip(values)) > (scale.step or 0) / 2).sum()):
            notice(
                f"{table.name}: {counted(outside, 'system score')} outside the scale "
                f"{shown(str(scale))} had to be clipped. If that scale is wrong, give --scale."
            )
        scales[old] = scale
    return {name: replace(prompt, scale=scales[prompt.scale]) for name, prompt in prompts.items()}


def _scores(corpus: Corpus, system: np.ndarray) -> tuple[Score, ...]:
    snapped = np.empty(len(corpus))
    for name, rows in corpus.rows_by_prompt().items():
        snapped[rows] = corpus.prompts[name].known_scale.snap(system[rows])
    on_grid, raw = map(with_none, (snapped, system))
    return tuple(
        Score(essay.id, essay.prompt, score, raw_score, essay.human)
        for essay, score, raw_score in zip(corpus, on_grid, raw, strict=True)
    )


def _with_own_columns(results: Results, table: Table, *, reported: bool) -> Results:
    """`reported` says that the column being judged is `score`, which the others belong to."""

    def numbers(column: str) -> list[float | None]:
        return table.numbers(column) if column in table.columns else [None] * len(table)

    details = table.column("flag_details") if "flag_details" in table.columns else [""] * len(table)
    rows = zip(
        results.scores,
        map(parse_flags, table.column("flags"), details),
        *map(numbers, ("raw_score", "low", "high", "calibrated")),
        strict=True,
    )
    scores = tuple(
        Score(s.id, s.prompt, s.score, raw, s.human, flags, low, high, calibrated)
        if reported
        else replace(s, flags=flags, low=low, high=high)
        for s, flags, raw, low, high, calibrated in rows
    )
    ratings = zip(results.corpus.ids, numbers("override"), strict=True)
    overrides = {essay_id: rating for essay_id, rating in ratings if rating is not None}
    return replace(results, scores=scores, overrides=overrides)
