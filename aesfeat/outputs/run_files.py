"""The files that a scoring run leaves."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.results import Results
from aesfeat.models.storage import MANIFEST, target_folders
from aesfeat.outputs.in_use import SECOND_READING, write_second_reading
from aesfeat.outputs.report import write_report
from aesfeat.outputs.review import write_review
from aesfeat.outputs.rsmtool import export_rsmtool
from aesfeat.outputs.scores_file import write_scores
from aesfeat.support.messages import AesfeatError, notice
from aesfeat.support.output_folders import Output

GRADEBOOK, LEFT_OUT = "gradebook.csv", "gradebook-left-out.csv"
FILES = (
    *("scores.csv", "metrics.json", "run.json", "review.xlsx", "report.html", "rsmtool/*"),
    *(GRADEBOOK, LEFT_OUT, SECOND_READING),
)
RESULTS = Output("results", FILES)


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
                f"The run that was in {folder} had overrides, and this one has none. To keep them "
                "in final_score, give the same --overrides again."
            )
        if results.model:
            results = replace(results, record={**results.record, "model_folder": model_name})
        measured = write_figures(results, staging)
        write_review(results, staging / "review.xlsx")
        write_second_reading(results, staging / SECOND_READING)
        write_report(results, staging / "report.html", measured=measured)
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
