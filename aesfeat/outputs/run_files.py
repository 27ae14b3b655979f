"""The files that a scoring run leaves."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple, replace
from itertools import product, starmap
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.corpora.corpus import Essay
from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.in_use import second_reading
from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.results import NO_GROUP, TRIM_TOLERANCE, Evaluated, Results
from aesfeat.models.scores import (
    NO_TARGET,
    SCORE_COLUMNS,
    TARGET_AT,
    Score,
    describe_flags,
    with_none,
)
from aesfeat.models.storage import MANIFEST, target_folders
from aesfeat.outputs.advice import SECOND_READING
from aesfeat.outputs.report import write_report
from aesfeat.outputs.review import write_review
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.output_folders import Output

GRADEBOOK, LEFT_OUT = "gradebook.csv", "gradebook-left-out.csv"
FILES = (
    *("scores.csv", "metrics.json", "run.json", "review.xlsx", "report.html", "rsmtool/*"),
    *(GRADEBOOK, LEFT_OUT, SECOND_READING),
)
RESULTS = Output("results", FILES)
DOUBT_COLUMNS = ("id", "prompt", "human", "score", "unrounded", "gap", "advised", "target")


OWN_COLUMNS = ("id", "prompt", "system", "human", "second_human")
RESERVED_BY_RSMTOOL = re.compile(r"spkitemid|sc\d|length|candidate|(raw|scale)(_trim(_round)?)?")


def write_results(
    results: Results,
    folder: str | Path,
    *,
    rsmtool: bool = False,
    inputs: Iterable[Path] = (),
    more: Callable[[Path], None] | None = None,
) -> dict[str, Any]:
    """Write scores.csv, metrics.json, run.json, review.xlsx and report.html; give the metrics.

    A run that fitted a model to all its ratings saves it too, so the folder serves as a model.
    `more` writes further files into the folder that it is given, and they come and go with these.
    """
    folder = Path(folder)
    model_name = model_place(folder).name
    # A new model replaces all of the old one, which may have had other targets.
    output = replace(RESULTS, patterns=(*FILES, f"{model_name}/*")) if results.model else RESULTS
    with output.writing(folder, [*results.corpus.sources, *inputs]) as staging:
        has_overrides = any(own.overrides for own in results.targets.values())
        if not has_overrides and _earlier(folder / "metrics.json", "counts").get("overridden"):
            notice(
                f"The run that was in {folder} had overrides, and this one has none.",
                f"To keep them in final_score, give the same {option('overrides')} again.",
            )
        if results.model:
            results = replace(results, record={**results.record, "model_folder": model_name})
        measured = write_figures(results, staging)
        write_review(results, staging / "review.xlsx")
        write_second_reading(results, staging / SECOND_READING)
        write_report(results, staging / "report.html", measured)
        if more:
            more(staging)
        for name, own in _by_folder(results).items() if rsmtool else ():
            (staging / "rsmtool" / name).mkdir(parents=True)
            export_rsmtool(own, staging / "rsmtool" / name)
        if results.model:
            try:
                results.model.save(staging / model_name)
            except AesfeatError as error:  # A plugin's state may serve a run and not a file.
                notice(f"The run's model is not saved. {error}")
    return measured


def _by_folder(results: Results) -> dict[str, Results]:
    parts = results.parts
    return dict(zip(target_folders(parts), parts.values(), strict=True)) or {"": results}


def model_place(folder: Path) -> Path:
    """A run's model replaces an earlier run's, and never one that `train` or `demo` wrote."""
    usual = folder / "model"
    found = [_earlier(path, "agreement") for path in usual.rglob(MANIFEST)]
    is_a_runs = any(agreement and agreement.get("source") != "train" for agreement in found)
    return usual if is_a_runs or not usual.exists() else folder / "run-model"


def _earlier(path: Path, key: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(path.read_bytes())[key])
    return {}


def write_figures(results: Results, folder: Path) -> dict[str, Any]:
    """The files that programs read."""
    measured = metrics(results)
    write_scores(results, folder / "scores.csv")
    for name, content in (("metrics.json", measured), ("run.json", results.record)):
        (folder / name).write_text(json.dumps(content, indent=1, allow_nan=False, default=str))
    return measured


def write_second_reading(results: Results, path: Path) -> None:
    """Only for a saved model's run with ratings. Several targets share one order."""
    runs = results.targets
    readings = {target: second_reading(own) for target, own in runs.items() if own.batch_check}
    if any(reading.summary["n"] for reading in readings.values()):
        doubts = [(d, target) for target, reading in readings.items() for d in reading.essays]
        doubts.sort(key=lambda pair: -pair[0].gap)
        width = len(DOUBT_COLUMNS) - (not results.parts)
        rows = ((*astuple(d), int(d.is_advised), target)[:width] for d, target in doubts)
        write_csv(path, DOUBT_COLUMNS[:width], rows)


def write_scores(results: Results, path: Path) -> None:
    write_csv(path, *score_table(results))


def score_table(results: Results) -> tuple[list[str], Iterator[list[str]]]:
    """Numbers keep every digit. A column that no essay needs is left out."""
    corpus, parts = results.corpus, results.targets
    essays = [essay for part in parts.values() for essay in part.corpus]
    scales = [scale for part in parts.values() for scale in part.scales.values()]
    has_levels, has_raters = any(s.levels for s in scales), any(e.raters for e in essays)
    wanted = {
        **dict.fromkeys(("flag_details", "calibrated", "score_scale"), True),
        "level": has_levels,
        "override": any(part.overrides for part in parts.values()),
        "final_score": True,
        "final_level": has_levels,
        "held": True,
        "model": True,
        "student_name": bool(corpus.students),
        "cause": bool(corpus.unread),
        "rater1": has_raters,
        "rater2": has_raters,
        "rated_by": any(essay.rated_by for essay in essays),
    }
    header = [*SCORE_COLUMNS, *(column for column in wanted if wanted[column])]
    rows = {
        (essay.id, target): (part, essay, score)
        for target, part in parts.items()
        for essay, score in zip(part.corpus, part.scores, strict=True)
    }
    if results.parts:
        header.insert(TARGET_AT, "target")

    def row(essay: Essay, target: str) -> list[str]:
        found = rows.get((essay.id, target))
        cells = _cells(*found) if found else {"flags": NO_TARGET}
        cells |= {"id": essay.id, "prompt": essay.prompt, "target": target}
        return [cells.get(column, "") for column in header]

    return header, starmap(row, product(corpus, corpus.targets if results.parts else parts))


def _cells(results: Results, essay: Essay, score: Score) -> dict[str, str]:
    final = results.final[score.id]
    numbers = {
        **{name: getattr(score, name) for name in ("score", "raw_score", "calibrated", "human")},
        "low": score.low,
        "high": score.high,
        "override": results.overrides.get(score.id),
        "final_score": final.value,
        **dict(zip(("rater1", "rater2"), essay.raters, strict=False)),
    }
    return {name: _number(value) for name, value in numbers.items()} | {
        "flags": ";".join(flag.name for flag in score.flags),
        "flag_details": describe_flags(score.flags),
        "score_scale": final.scale.as_cell(),
        "level": final.scale.level_of(score.score),
        "final_level": final.scale.level_of(final.value),
        "held": final.held,
        "model": score.model,
        "student_name": results.corpus.students.get(score.id, ""),
        "cause": results.corpus.unread.get(score.id, ""),
        "rated_by": essay.rated_by,
    }


def _number(value: float | None) -> str:
    return "" if value is None else repr(float(value) + 0.0).removesuffix(".0")


def export_rsmtool(results: Results, folder: Path) -> list[Path]:
    """Write one experiment for each scale, as RSMTool takes only one; return the configurations."""
    by_scale: dict[Scale, list[int]] = {}
    for prompt, rows in results.evaluated.by_prompt.items():
        if len(rows):
            by_scale.setdefault(results.scales[prompt], []).extend(rows)
    if not by_scale:
        notice("Nothing is exported for RSMTool: no essay has both a rating and a score.")
    paths = []
    for number, (scale, own) in enumerate(by_scale.items(), start=1):
        paths.append(folder / ("rsmeval.json" if len(by_scale) == 1 else f"rsmeval-{number}.json"))
        _write_experiment(results.evaluated, np.sort(own), scale, paths[-1])
    return paths


def _write_experiment(evaluated: Evaluated, rows: np.ndarray, scale: Scale, path: Path) -> None:
    sample, essays = evaluated.sample.take(rows), [evaluated.essays[row] for row in rows]
    columns: dict[str, list] = {
        "id": [essay.id for essay in essays],
        "prompt": [essay.prompt for essay in essays],
        "system": _in_steps(sample.unrounded, scale),
        "human": _in_steps(sample.human, scale),
    }
    # RSMTool sets the second rating against the target, which a resolved score already contains.
    if np.isfinite(sample.second).any() and np.array_equal(sample.first, sample.human):
        columns["second_human"] = _in_steps(sample.second, scale)
    for group in evaluated.by_group:
        name = _safe_name(group, [*OWN_COLUMNS, *columns])
        columns[name] = [essay.groups.get(group) or NO_GROUP for essay in essays]
    groupings = (name for name in columns if name == "prompt" or name not in OWN_COLUMNS)
    low, high = _in_steps(np.array([scale.minimum, scale.maximum]), scale)
    moved = (low, high) != (scale.minimum, scale.maximum)
    predictions = path.with_name(f"{path.stem.replace('rsmeval', 'predictions')}.csv")
    configuration = {
        "experiment_id": path.stem.replace("rsmeval", "aesfeat").replace("-", "_"),
        "description": f"aesfeat's scores on the scale {scale.minimum:g} to {scale.maximum:g}"
        + (f", counted in steps as {low:g} to {high:g}" if moved else ""),
        "predictions_file": predictions.name,
        "id_column": "id",
        "system_score_column": "system",
        "human_score_column": "human",
        **({"second_human_score_column": "second_human"} if "second_human" in columns else {}),
        "trim_min": low,
        "trim_max": high,
        "trim_tolerance": TRIM_TOLERANCE if scale.step else 0,
        "exclude_zero_scores": False,
        "subgroups": [name for name in groupings if len(set(columns[name])) > 1],
    }
    write_csv(predictions, list(columns), zip(*columns.values(), strict=True))
    path.write_text(json.dumps(configuration, indent=2) + "\n", encoding="utf-8")


def _in_steps(values: np.ndarray, scale: Scale) -> list:
    """RSMTool rounds to whole numbers, so one step of the scale must be one unit."""
    if scale.step:
        values = (values - scale.minimum) / scale.step + round(scale.minimum / scale.step)
    return with_none(values.round(9))


def _safe_name(group: str, taken: list[str]) -> str:
    """RSMTool puts a group column's name into file names and generated code."""
    name = re.sub(r"\W+", "_", group, flags=re.ASCII).strip("_")[:40]
    lowered = {other.lower() for other in taken}
    while not name[:1].isalpha() or name.lower() in lowered or RESERVED_BY_RSMTOOL.fullmatch(name):
        name = f"group_{name}"
    return name
