"""Scores that were made earlier, read back: a run's folder, or any system's predictions."""

import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.corpora import names
from aesfeat.corpora.corpus import UNNAMED, Corpus
from aesfeat.corpora.fields.ratings import parse_ratings
from aesfeat.corpora.fields.scales import with_covering_scales
from aesfeat.corpora.formats import FileOptions, read_table
from aesfeat.corpora.formats.cells import unguarded
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key
from aesfeat.corpora.read import ALL, read_corpus
from aesfeat.evaluation.experiment import RUN_FORMAT, provenance
from aesfeat.evaluation.metrics import FORMAT_VERSION
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import NO_TARGET, SCORE_COLUMNS, TARGET_AT, Score, parse_flags, with_none
from aesfeat.support.context import in_context, quietly
from aesfeat.support.messages import AesfeatError, check_format, notice

Run = Results | str | Path
"""Results, their folder, or its `scores.csv`."""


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


def read_run(run: Run) -> dict[str, Results]:
    """By target. A folder keeps no text, so the essays read from one are empty."""
    if isinstance(run, Results):
        return run.targets
    path = Path(run)
    scores = path if path.is_file() and path.suffix == ".csv" else path / "scores.csv"
    if not scores.is_file():
        raise AesfeatError(f"{scores} does not exist. Give a folder that `aesfeat score` wrote.")
    found = read_predictions(scores, system_col="score", target="human")
    if scores.name != "scores.csv":
        return dict(found.parts) or {UNNAMED: found}
    measured = _json(scores.with_name("metrics.json"), FORMAT_VERSION)
    record, adapt = _json(scores.with_name("run.json"), RUN_FORMAT), measured.get("adapt") or "none"
    own = record.get("targets") or {record.get("corpus", {}).get("target") or UNNAMED: {}}
    parts = found.parts or {next(iter(own)): found}
    protocol = measured.get("protocol")
    return {
        target: replace(part, protocol=protocol, adapt=adapt, record=record | own.get(target, {}))
        for target, part in parts.items()
    }


def runs_for(run: Run, targets: Mapping[str, Corpus]) -> dict[str, Results]:
    """The run's results for each of these targets that it scored.

    A run on unrated essays names its lone target only if `--target` chose it.
    """
    with quietly():
        runs = read_run(run)
    if list(runs) == [UNNAMED]:
        record = runs[UNNAMED].record
        chosen = record.get("corpus", {}).get("target") or record.get("options", {}).get("target")
        if isinstance(chosen, str) and chosen != ALL:
            runs = {chosen: runs[UNNAMED]}
        elif len(targets) == 1:
            return dict.fromkeys(targets, runs[UNNAMED])
    known = {column_key(name): results for name, results in runs.items()}
    keys = {t: (column_key(t), column_key(own.target or t)) for t, own in targets.items()}
    return {t: known[key] for t in targets for key in reversed(keys[t]) if key in known}


def _json(path: Path, newest: int) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        check_format(path, content.get("format_version", 1), newest)
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise AesfeatError(f"Cannot read {path}: {error}. Restore or remove it.") from error
    return content
