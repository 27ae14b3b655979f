"""Any system's predictions, read as the results of a run."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.fields.ratings import parse_ratings
from aesfeat.corpora.fields.scales import with_covering_scales
from aesfeat.corpora.formats import FileOptions, read_table
from aesfeat.corpora.formats.cells import unguarded
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.read import read_corpus
from aesfeat.evaluation.record import provenance
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import NO_TARGET, SCORE_COLUMNS, TARGET_AT, Score, parse_flags, with_none
from aesfeat.support.context import in_context
from aesfeat.support.messages import AesfeatError, notice


def read_predictions(source: Any, *, system_col: str, target: str, **options: Any) -> Results:
    """Read a table of a system's scores and human ratings; essay text is optional.

    The `options` are those of `read_corpus`, and `split_col` keeps only a split's test essays.
    aesfeat's own `scores.csv` also gives its targets, raw scores, flags, intervals and overrides.
    """
    with in_context() as context:
        table = read_table(source, FileOptions(*map(options.get, FileOptions._fields)))
        if not (rows := _rows_by_target(table)):
            results = _read_target(table, system_col, target, options)
            return replace(results, notices=tuple(context.notices))
        found = {t: _read_target(_part(table, rows[t]), system_col, target, options) for t in rows}
    found = {t: replace(own, corpus=replace(own.corpus, target=t)) for t, own in found.items()}
    whole, *others = (own.corpus for own in found.values())
    whole = sum(others, whole)
    essays, order = {essay.id: essay for essay in whole}, map(unguarded, table.column("id"))
    whole = whole.with_essays(essays[name] for name in dict.fromkeys(order) if name in essays)
    corpus = Corpus.of(dict.fromkeys(found, whole.without_ratings()))
    record = next(iter(found.values())).record
    return replace(Results.of(found, corpus), record=record, notices=tuple(context.notices))


def _read_target(table: Table, system_col: str, target: str, options: dict[str, Any]) -> Results:
    if not len(table):
        raise AesfeatError(f"{table.name} holds no predictions. It needs a row for each essay.")
    system_col = table.roles["system"] = table.resolve(system_col)
    if system_col in (table.find([c or ""]) for c in (target, options.get("second_rater"))):
        raise AesfeatError(
            f"{system_col!r} cannot be both the system's score and a human rating. "
            "Give --system-col another column."
        )
    if is_ours := tuple(table.columns[: len(SCORE_COLUMNS)]) == SCORE_COLUMNS:
        table.rows = [list(map(unguarded, row)) for row in table.rows]
    usual = {"id_col": table.find(["spkitemid"]), "text_col": table.find(names.TEXT)}
    options = options | {
        k: options.get(k) or value for k, value in (usual | {"groups": ()}).items()
    }
    corpus = read_corpus(table, target=target, **options)
    if table.roles["split"]:
        corpus = _test_essays(corpus, table)
    results = _scored(corpus, table, system_col)
    if is_ours:
        results = _with_own_columns(results, table, reported=system_col == "score")
    roles = {"system": "system", "human": "rating", "id": "ID", "prompt": "prompt"}
    columns: dict[str, Any] = {name: table.roles[role] for name, role in roles.items()}
    columns["groups"] = [table.resolve(name) for name in names.listed(options["groups"]) if name]
    record = provenance(corpus.sources) | {"predictions": table.name, "columns": columns}
    return replace(results, record=record)


def _rows_by_target(table: Table) -> dict[str, list[int]]:
    """Each target's rows, if this is the `scores.csv` of a run of several."""
    ours = (*SCORE_COLUMNS[:TARGET_AT], "target", *SCORE_COLUMNS[TARGET_AT:])
    rows: dict[str, list[int]] = {}
    if tuple(table.columns[: len(ours)]) == ours:
        for row, (cells, flags) in enumerate(zip(table.rows, table.column("flags"), strict=True)):
            if flags != NO_TARGET:
                rows.setdefault(unguarded(cells[TARGET_AT]), []).append(row)
    return rows


def _part(table: Table, rows: list[int]) -> Table:
    own = replace(table)
    own.keep_rows(rows)
    own = deepcopy(own)
    for cells in (own.columns, *own.rows):
        del cells[TARGET_AT]
    return own


def _test_essays(corpus: Corpus, table: Table) -> Corpus:
    column, kept = table.roles["split"], [r for r, e in enumerate(corpus) if e.split == "test"]
    if not kept:
        raise AesfeatError(f"{table.name}: {column!r} marks no essay as test. Check --split-col.")
    notice(f"Only the test essays of {column!r} are judged: {len(kept):,} of {len(table):,}.")
    table.keep_rows(kept)
    return corpus.take(kept)


def _scored(corpus: Corpus, table: Table, column: str) -> Results:
    scales = {name: prompt.scale for name, prompt in corpus.prompts.items()}
    system = np.array(parse_ratings(table, column, [e.prompt for e in corpus], scales), dtype=float)
    if np.isnan(system).all():
        raise AesfeatError(f"{table.name}: the column {column!r} is empty. Check --system-col.")
    corpus, snapped = with_covering_scales(corpus, system), np.empty(len(corpus))
    for name, rows in corpus.rows_by_prompt().items():
        snapped[rows] = corpus.prompts[name].known_scale.snap(system[rows])
    scored = zip(corpus, with_none(snapped), with_none(system), strict=True)
    return Results(corpus, tuple(Score(e.id, e.prompt, x, raw, e.human) for e, x, raw in scored))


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
    if reported and "model" in table.columns:
        scores = tuple(
            replace(s, model=m) for s, m in zip(scores, table.column("model"), strict=True)
        )
    held = table.column("held") if reported and "held" in table.columns else []
    recorded = dict(zip(results.corpus.ids, held, strict=False))
    return replace(results, scores=scores, overrides=overrides, recorded=recorded)
