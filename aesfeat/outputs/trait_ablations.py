"""The ablations of several targets, in one folder."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path

from aesfeat.corpora.formats.cells import unguarded
from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.corpora.traits import Traits
from aesfeat.evaluation.ablation import Ablation
from aesfeat.evaluation.traits import gathered
from aesfeat.models.storage import target_folders
from aesfeat.outputs.ablation import ABLATION, write_ablation
from aesfeat.outputs.report import write_report
from aesfeat.outputs.run_files import write_figures


def write_ablations(
    studies: Mapping[str, Ablation],
    traits: Traits,
    folder: str | Path,
    *,
    inputs: Iterable[Path] = (),
) -> None:
    """One ablation.csv and one report for all targets, and each one's own files in a subfolder."""
    if len(traits) == 1:
        write_ablation(next(iter(studies.values())), folder, inputs=inputs)
        return
    notices = dict.fromkeys(text for study in studies.values() for text in study.results.notices)
    results = gathered({t: study.results for t, study in studies.items()}, traits, list(notices))
    rows: list[dict[str, str]] = []
    with ABLATION.writing(Path(folder), [*results.corpus.sources, *inputs]) as staging:
        for name, (target, study) in zip(target_folders(studies), studies.items(), strict=True):
            write_ablation(study, staging / name)
            with (staging / name / "ablation.csv").open(encoding="utf-8", newline="") as file:
                rows += [
                    {"target": target} | {k: unguarded(v) for k, v in row.items()}
                    for row in csv.DictReader(file)
                ]
        header = list(dict.fromkeys(column for row in rows for column in row))
        write_csv(staging / "ablation.csv", header, ([r.get(c, "") for c in header] for r in rows))
        measured = write_figures(results, staging)
        write_report(results, staging / "report.html", measured=measured, ablations=studies)
