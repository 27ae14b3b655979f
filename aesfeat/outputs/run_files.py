"""The files that a scoring run leaves."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.results import Results, TraitResults
from aesfeat.models.bundle import Bundle
from aesfeat.models.storage import BUNDLE, MANIFEST, target_folders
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
    results: Results | TraitResults,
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
    results = results.settled() if isinstance(results, TraitResults) else results
    model_name = model_place(folder).name
    # A new model replaces all of the old one, which may have had other targets.
    output = replace(RESULTS, patterns=(*FILES, f"{model_name}/*")) if results.model else RESULTS
    with output.writing(folder, [*results.corpus.sources, *inputs]) as staging:
        has_overrides = any(own.overrides for own in _by_folder(results).values())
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
            bundle, by_target = Bundle.of(results.model), measured.get("targets", {})
            runs = dict.fromkeys(bundle, results) if isinstance(results, Results) else results
            models = {
                t: replace(model, agreement=_agreement(by_target.get(t, measured), runs[t]))
                for t, model in bundle.items()
            }
            try:
                Bundle(models).save(staging / model_name)
            except AesfeatError as error:  # A plugin's state may serve a run and not a file.
                notice(f"The run's model is not saved. {error}")
    return measured


def _by_folder(results: Results | TraitResults) -> dict[str, Results]:
    if isinstance(results, Results):
        return {"": results}
    return dict(zip(target_folders(results), results.values(), strict=True))


def model_place(folder: Path) -> Path:
    """A run's model replaces an earlier run's, and never one that `train` or `demo` wrote."""
    usual = folder / "model"
    is_a_runs = any(_earlier(usual / name, "agreement") for name in (MANIFEST, BUNDLE))
    return usual if is_a_runs or not usual.exists() else folder / "run-model"


def _earlier(path: Path, key: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(path.read_bytes())[key])
    return {}


def _agreement(measured: dict[str, Any], results: Results) -> dict[str, Any]:
    mean = measured["mean"]
    figures = {"n": mean["n"], "qwk": mean["qwk"], "interval": mean["intervals"].get("qwk")}
    if tested := [evidence.agreement or 0 for evidence in results.tested.values()]:
        figures["without_strays"] = fmean(tested)
    return {"protocol": measured["protocol"], "adapt": measured["adapt"], **figures}


def write_figures(results: Results | TraitResults, folder: Path) -> dict[str, Any]:
    """The files that programs read."""
    measured = metrics(results)
    write_scores(results, folder / "scores.csv")
    for name, content in (("metrics.json", measured), ("run.json", results.record)):
        (folder / name).write_text(json.dumps(content, indent=1, allow_nan=False, default=str))
    return measured
