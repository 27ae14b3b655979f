"""The files that a scoring run leaves."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.results import Results
from aesfeat.models.storage import MANIFEST, save_model
from aesfeat.outputs.report import write_report
from aesfeat.outputs.review import write_review
from aesfeat.outputs.rsmtool import export_rsmtool
from aesfeat.outputs.scores_file import write_scores
from aesfeat.support.messages import AesfeatError, notice
from aesfeat.support.output_folders import Output

FILES = ("scores.csv", "metrics.json", "run.json", "review.xlsx", "report.html", "rsmtool/*")
RESULTS = Output("results", FILES)


def write_results(
    results: Results, folder: str | Path, *, rsmtool: bool = False, inputs: Iterable[Path] = ()
) -> dict[str, Any]:
    """Write scores.csv, metrics.json, run.json, review.xlsx and report.html; give the metrics.

    A run that fitted a model to all its ratings saves it too, so the folder serves as a model.
    """
    folder = Path(folder)
    with RESULTS.writing(folder, [*results.corpus.sources, *inputs]) as staging:
        if not results.overrides and _earlier(folder / "metrics.json", "counts").get("overridden"):
            notice(
                f"The run that was in {folder} had overrides, and this one has none. To keep them "
                "in final_score, give the same --overrides again."
            )
        model_name = model_place(folder).name
        if results.model:
            results = replace(results, record={**results.record, "model_folder": model_name})
        measured = write_figures(results, staging)
        write_review(results, staging / "review.xlsx")
        write_report(results, staging / "report.html", measured=measured)
        if rsmtool:
            (staging / "rsmtool").mkdir()
            export_rsmtool(results, staging / "rsmtool")
        if results.model:
            model = replace(results.model, agreement=_agreement(measured))
            try:
                save_model(model, staging / model_name)
            except AesfeatError as error:  # A plugin's state may serve a run and not a file.
                notice(f"The run's model is not saved. {error}")
    return measured


def model_place(folder: Path) -> Path:
    """A run's model replaces an earlier run's, and never one that `train` or `demo` wrote."""
    usual = folder / "model"
    is_free = not usual.exists() or _earlier(usual / MANIFEST, "agreement")
    return usual if is_free else folder / "run-model"


def _earlier(path: Path, key: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(path.read_bytes())[key])
    return {}


def _agreement(measured: dict[str, Any]) -> dict[str, Any]:
    mean = measured["mean"]
    figures = {"n": mean["n"], "qwk": mean["qwk"], "interval": mean["intervals"].get("qwk")}
    return {"protocol": measured["protocol"], "adapt": measured["adapt"], **figures}


def write_figures(results: Results, folder: Path) -> dict[str, Any]:
    """The files that programs read."""
    measured = metrics(results)
    write_scores(results, folder / "scores.csv")
    for name, content in (("metrics.json", measured), ("run.json", results.record)):
        (folder / name).write_text(json.dumps(content, indent=1, allow_nan=False, default=str))
    return measured
