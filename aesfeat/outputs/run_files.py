"""The files that a scoring run leaves."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.results import Results
from aesfeat.outputs.report import write_report
from aesfeat.outputs.review import write_review
from aesfeat.outputs.rsmtool import export_rsmtool
from aesfeat.outputs.scores_file import write_scores
from aesfeat.support.files import output_folder


def write_results(
    results: Results, folder: str | Path, *, rsmtool: bool = False, inputs: Iterable[Path] = ()
) -> dict[str, Any]:
    """Write scores.csv, metrics.json, run.json, review.xlsx and report.html; give the metrics."""
    with output_folder(Path(folder), [*results.corpus.sources, *inputs], "results") as staging:
        measured = write_figures(results, staging)
        write_review(results, staging / "review.xlsx")
        write_report(results, staging / "report.html", measured=measured)
        if rsmtool:
            (staging / "rsmtool").mkdir()
            export_rsmtool(results, staging / "rsmtool")
    return measured


def write_figures(results: Results, folder: Path) -> dict[str, Any]:
    """The files that programs read."""
    measured = metrics(results)
    write_scores(results, folder / "scores.csv")
    for name, content in (("metrics.json", measured), ("run.json", results.record)):
        (folder / name).write_text(json.dumps(content, indent=1, allow_nan=False, default=str))
    return measured
