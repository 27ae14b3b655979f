"""Predictions with a configuration that RSMTool's `rsmeval` runs unchanged."""

import json
import re
from pathlib import Path

import numpy as np

from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import NO_GROUP, TRIM_TOLERANCE, Evaluated, Results
from aesfeat.models.scores import with_none
from aesfeat.support.messages import notice

OWN_COLUMNS = ("id", "prompt", "system", "human", "second_human")
RESERVED_BY_RSMTOOL = re.compile(r"spkitemid|sc\d|length|candidate|(raw|scale)(_trim(_round)?)?")


def export_rsmtool(results: Results, folder: Path) -> list[Path]:
    """Write one experiment for each scale, as RSMTool takes only one; return the configurations."""
    evaluated = Evaluated.of(results)
    by_scale: dict[Scale, list[np.ndarray]] = {}
    for prompt, rows in evaluated.by_prompt.items():
        if len(rows):
            by_scale.setdefault(results.corpus.prompts[prompt].known_scale, []).append(rows)
    if not by_scale:
        notice("Nothing is exported for RSMTool: no essay has both a rating and a score.")
    paths = []
    for number, (scale, parts) in enumerate(by_scale.items(), start=1):
        paths.append(folder / ("rsmeval.json" if len(by_scale) == 1 else f"rsmeval-{number}.json"))
        _write_experiment(results, evaluated, np.sort(np.concatenate(parts)), scale, paths[-1])
    return paths


def _write_experiment(
    results: Results, evaluated: Evaluated, rows: np.ndarray, scale: Scale, path: Path
) -> None:
    sample = evaluated.sample.take(rows)
    essays = [results.corpus.essays[row] for row in evaluated.rows[rows]]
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
