"""Scores that were made earlier, read back: a run's folder, or any system's predictions."""

import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.corpora import names
from aesfeat.corpora.corpus import UNNAMED, Corpus
from aesfeat.corpora.fields.columns import named_columns
from aesfeat.corpora.fields.ids import match_rows, read_ids
from aesfeat.corpora.fields.labels import find_id_column
from aesfeat.corpora.fields.ratings import parse_ratings, readable_ratings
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
from aesfeat.stats.agreement import TOLERANCE
from aesfeat.support.context import in_context, quietly
from aesfeat.support.messages import (
    AesfeatError,
    check_format,
    command,
    counted,
    first_few,
    notice,
    option,
    shown,
)

Run = Results | str | Path
"""Results, their folder, or its `scores.csv`."""
SYSTEM_NAMES = (
    *("prediction", "predictions", "predicted", "predicted_score", "pred", "y_pred"),
    *("system", "system_score", "machine", "machine_score", "model_score"),
)
HUMAN = "human"
SEVERAL_COLUMNS = (*SCORE_COLUMNS[:TARGET_AT], "target", *SCORE_COLUMNS[TARGET_AT:])


def read_predictions(source: Any, *, system_col: str, target: str, **options: Any) -> Results:
    """Read a table of a system's scores and human ratings; essay text is optional.

    The `options` are those of `read_corpus`, and `split_col` keeps only a split's test essays.
    aesfeat's own `scores.csv` also gives its targets, raw scores, flags, intervals and overrides.
    """
    with in_context() as context:
        table = read_table(source, FileOptions(*map(options.get, FileOptions._fields)))
        found = {
            name: _read_target(part, system_col, target, options)
            for name, part in _by_target(table).items()
        }
        results = (
            _joined(found, table) if found else _read_target(table, system_col, target, options)
        )
    return replace(results, notices=tuple(context.notices))


def _begins_with(table: Table, columns: tuple[str, ...]) -> bool:
    return tuple(table.columns[: len(columns)]) == columns


def is_a_runs(table: Table) -> bool:
    """Whether aesfeat wrote it as `scores.csv`."""
    return _begins_with(table, SCORE_COLUMNS) or _begins_with(table, SEVERAL_COLUMNS)


def _by_target(table: Table) -> dict[str, Table]:
    """Each target's own table, if this is the `scores.csv` of a run of several."""
    if not _begins_with(table, SEVERAL_COLUMNS):
        return {}
    rows: dict[str, list[int]] = {}
    for row, (cells, flags) in enumerate(zip(table.rows, table.column("flags"), strict=True)):
        if flags != NO_TARGET:
            rows.setdefault(unguarded(cells[TARGET_AT]), []).append(row)
    parts = {}
    for target, kept in rows.items():
        own = replace(table)
        own.keep_rows(kept)
        parts[target] = own = deepcopy(own)
        for cells in (own.columns, *own.rows):
            del cells[TARGET_AT]
    return parts


def _joined(found: dict[str, Results], table: Table) -> Results:
    """One run of these targets, with every essay that has any of them, in the table's order."""
    found = {t: replace(own, corpus=replace(own.corpus, target=t)) for t, own in found.items()}
    parts = {target: own.corpus for target, own in found.items()}
    whole = reduce(add, parts.values())
    essays = {essay.id: essay for essay in whole}
    order = dict.fromkeys(map(unguarded, table.column("id")))
    whole = whole.with_essays(essays[name] for name in order if name in essays)
    corpus = Corpus.of(replace(whole, others=parts).targets)
    return replace(Results.of(found, corpus), record=next(iter(found.values())).record)


def _read_target(table: Table, system_col: str, target: str, options: dict[str, Any]) -> Results:
    if not len(table):
        raise AesfeatError(f"{table.name} holds no predictions. It needs a row for each essay.")
    system_col = table.roles["system"] = table.resolve(system_col)
    if system_col in (table.find([c or ""]) for c in (target, options.get("second_rater"))):
        raise AesfeatError(
            f"{system_col!r} cannot be both the system's score and a human rating.",
            f"Give {option('system_col')} another column.",
        )
    if is_ours := is_a_runs(table):
        table.rows = [list(map(unguarded, row)) for row in table.rows]
    usual = {"id_col": table.find(["spkitemid"]), "text_col": table.find(names.TEXT), "groups": ()}
    options = options | {name: options.get(name) or value for name, value in usual.items()}
    corpus = read_corpus(table, target=target, **options)
    if table.roles["split"]:
        corpus = _test_essays(corpus, table)
    system = _system_scores(table, system_col, corpus)
    results = _on_the_grid(with_covering_scales(corpus, system), system)
    if is_ours:
        results = _with_own_columns(results, table, reported=system_col == "score")
    roles = {"system": "system", "human": "rating", "id": "ID", "prompt": "prompt"}
    columns: dict[str, Any] = {name: table.roles[role] for name, role in roles.items()}
    columns["groups"] = [table.resolve(name) for name in names.listed(options["groups"]) if name]
    record = provenance(corpus.sources) | {"predictions": table.name, "columns": columns}
    return replace(results, record=record)


def _test_essays(corpus: Corpus, table: Table) -> Corpus:
    column, kept = table.roles["split"], [r for r, e in enumerate(corpus) if e.split == "test"]
    if not kept:
        fix = f"Check {option('split_col')}."
        raise AesfeatError(f"{table.name}: {column!r} marks no essay as test.", fix)
    notice(f"Only the test essays of {column!r} are judged: {len(kept):,} of {len(table):,}.")
    table.keep_rows(kept)
    return corpus.take(kept)


def _numbers(table: Table, column: str, corpus: Corpus) -> np.ndarray:
    """The table has a row for each of these essays. A blank is NaN."""
    scales = {name: prompt.scale for name, prompt in corpus.prompts.items()}
    return np.array(parse_ratings(table, column, [e.prompt for e in corpus], scales), dtype=float)


def _system_scores(table: Table, column: str, corpus: Corpus) -> np.ndarray:
    system = _numbers(table, column, corpus)
    if np.isnan(system).all():
        fix = f"Check {option('system_col')}."
        raise AesfeatError(f"{table.name}: the column {column!r} is empty.", fix)
    return system


def _on_the_grid(corpus: Corpus, system: np.ndarray) -> Results:
    snapped = np.empty(len(corpus))
    for name, rows in corpus.rows_by_prompt().items():
        snapped[rows] = corpus.prompts[name].known_scale.snap(system[rows])
    scored = zip(corpus, with_none(snapped), with_none(system), strict=True)
    return Results(corpus, tuple(Score(e.id, e.prompt, x, raw, e.human) for e, x, raw in scored))


def _with_own_columns(results: Results, table: Table, *, reported: bool) -> Results:
    """`reported` says that the column being judged is `score`, which the others belong to."""

    def cells(column: str) -> list[str]:
        return table.column(column) if column in table.columns else [""] * len(table)

    def numbers(column: str) -> list[float | None]:
        return table.numbers(column) if column in table.columns else [None] * len(table)

    rows = zip(
        results.scores,
        map(parse_flags, cells("flags"), cells("flag_details")),
        *map(numbers, ("raw_score", "low", "high", "calibrated")),
        cells("model"),
        strict=True,
    )
    scores = []
    for score, flags, raw, low, high, calibrated, model in rows:
        own = replace(score, raw_score=raw, calibrated=calibrated, model=model)
        scores.append(replace(own if reported else score, flags=flags, low=low, high=high))
    ratings = zip(results.corpus.ids, numbers("override"), strict=True)
    overrides = {essay_id: rating for essay_id, rating in ratings if rating is not None}
    held = table.column("held") if reported and "held" in table.columns else []
    recorded = dict(zip(results.corpus.ids, held, strict=False))
    return replace(results, scores=tuple(scores), overrides=overrides, recorded=recorded)


def read_beside(
    table: Table, run: Mapping[str, Results], system_col: str | None
) -> dict[str, Results]:
    """By target, a system's bare scores, with the ratings, prompts and scales of a run."""
    columns: dict[str, str | None] = dict.fromkeys(run, system_col)
    if len(run) > 1:
        columns = {target: column for target in run if (column := table.find([target]))}
    if not columns:
        needed = f"a column of scores for any of {first_few(run, 12)}"
        raise table.lacks(needed, "Name each column after its target.")
    return {t: _beside(deepcopy(table), run[t].corpus, column) for t, column in columns.items()}


def _beside(table: Table, corpus: Corpus, column: str | None) -> Results:
    key = table.roles["ID"] = _id_column(table, corpus)
    ids, found = read_ids(table, key), match_rows(table, key, corpus, range(len(table)))
    places = {row: at for row, at in enumerate(found) if at is not None}
    if not places:
        raise AesfeatError(
            f"No ID in the column {key!r} of {table.name} is that of an essay in the run, such as "
            f"{first_few(map(shown, corpus.ids[:3]))}. Give scores for the same essays."
        )
    if strays := [shown(name) for row, name in enumerate(ids) if row not in places]:
        count = counted(len(strays), "ID")
        notice(f"{table.name}: the run has no essay for {count}: {first_few(strays)}.")
    table.keep_rows(list(places))
    corpus = corpus.take(places.values())
    table.roles["system"] = column  # With this role, a number stands for a level's point.
    column = table.resolve(column) if column else _score_column(table, corpus)
    system = _system_scores(table, column, corpus)
    if table.find([HUMAN]) not in (None, column):  # Its own ratings, for `compare` to check.
        ratings = zip(corpus, with_none(_numbers(table, HUMAN, corpus)), strict=True)
        corpus = corpus.with_essays(e if x is None else replace(e, human=x) for e, x in ratings)
    outside = 0
    for name, rows in corpus.rows_by_prompt().items():
        scale = corpus.prompts[name].known_scale
        outside += int(np.sum(abs(system[rows] - scale.clip(system[rows])) > (scale.step or 0) / 2))
    if outside:
        notice(
            f"{table.name}: {counted(outside, 'score')} outside the run's scale had to be clipped."
        )
    return replace(_on_the_grid(corpus, system), record={"predictions": table.name})


def _id_column(table: Table, corpus: Corpus) -> str:
    """One of a usual name, or else the only one that lists the run's essays."""
    ids, listing = set(corpus.ids), []
    if not table.find(names.ID):
        for column in filter(None, table.columns):
            if 2 * len(ids.intersection(map(str.strip, table.column(column)))) > len(table):
                listing.append(column)
    is_headed = ids.isdisjoint(table.columns[:1])
    return find_id_column(table, listing[0] if len(listing) == 1 and is_headed else None)


def _score_column(table: Table, corpus: Corpus) -> str:
    """The only one that could hold the system's scores, or the one whose name says so."""
    prompts = [essay.prompt for essay in corpus]
    scales = {name: prompt.scale for name, prompt in corpus.prompts.items()}
    others = (*names.ID, *names.PROMPT_ID, *names.PROMPT_EITHER, *names.FOLD, HUMAN)
    taken = {"", table.roles["ID"], *named_columns(table, others)}
    values = {
        column: np.array(readable_ratings(table, column, prompts, scales)[0], dtype=float)
        for column in table.columns
        if column not in taken
    }
    found = [column for column, own in values.items() if np.isfinite(own).any()] or list(values)
    # A file may carry the ratings too, under any name.
    found = [c for c in found if np.any(abs(values[c] - corpus.human) > TOLERANCE)] or found
    if len(found) == 1:
        return found[0]
    for usual in (SYSTEM_NAMES, names.SCORE):
        if len(named := [column for column in named_columns(table, usual) if column in found]) == 1:
            notice(
                f"{table.name}: the system's scores are taken from {named[0]!r}.",
                f"Choose others with {option('system_col')}.",
            )
            return named[0]
    raise AesfeatError(
        f"{table.name}: cannot tell which column holds the system's scores. It has "
        f"{first_few(map(shown, table.columns), 20)}.",
        f"Name it with {option('system_col')}.",
    )


def read_run(run: Run) -> dict[str, Results]:
    """By target. A folder keeps no text, so the essays read from one are empty."""
    if isinstance(run, Results):
        return run.targets
    path = Path(run)
    scores = path if path.is_file() else path / "scores.csv"
    if not scores.is_file():
        fix = f"Give a folder that {command('score')} wrote."
        raise AesfeatError(f"{scores if path.is_dir() else path} does not exist.", fix)
    found = read_predictions(scores, system_col="score", target=HUMAN)
    if scores.name != "scores.csv":
        return dict(found.parts) or {UNNAMED: found}
    measured = _json(scores.with_name("metrics.json"), FORMAT_VERSION)
    record = _json(scores.with_name("run.json"), RUN_FORMAT)
    lone = next(iter(record.get("targets", ())), record.get("corpus", {}).get("target") or UNNAMED)
    parts = {}
    for target, part in (found.parts or {lone: found}).items():
        figures = measured.get("targets", {}).get(target, measured)
        # All that a folder without the second ratings knows of its raters.
        raters = {name: own.get("human_qwk") for name, own in figures.get("prompts", {}).items()}
        parts[target] = replace(
            part,
            protocol=figures.get("protocol"),
            adapt=figures.get("adapt") or "none",
            record=record | record.get("targets", {}).get(target, {}) | {"human_qwk": raters},
        )
    return parts


def runs_for(run: Run, targets: Mapping[str, Corpus]) -> dict[str, Results]:
    """The run's results for each of these targets that it scored.

    A run on unrated essays names its lone target only if an option chose it.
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
