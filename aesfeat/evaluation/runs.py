"""A finished run, read back from its folder."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aesfeat.corpora.traits import UNNAMED
from aesfeat.evaluation.metrics import FORMAT_VERSION
from aesfeat.evaluation.predictions import read_predictions
from aesfeat.evaluation.record import RUN_FORMAT
from aesfeat.evaluation.results import Results
from aesfeat.support.messages import AesfeatError, check_format

Run = Results | Mapping[str, Results] | str | Path
"""Results of one target or several, their folder, or its `scores.csv`."""


def read_run(run: Run) -> dict[str, Results]:
    """By target. A folder keeps no text, so the essays read from one are empty."""
    if isinstance(run, Results):
        return {run.corpus.target or UNNAMED: run}
    if isinstance(run, Mapping):
        return dict(run)
    path = Path(run)
    scores = path if path.is_file() and path.suffix == ".csv" else path / "scores.csv"
    if not scores.is_file():
        raise AesfeatError(f"{scores} does not exist. Give a folder that `aesfeat score` wrote.")
    if scores.name != "scores.csv":
        return {UNNAMED: read_predictions(scores, system_col="score", target="human")}
    measured = _json(scores.with_name("metrics.json"), FORMAT_VERSION)
    record, adapt = _json(scores.with_name("run.json"), RUN_FORMAT), measured.get("adapt") or "none"

    def read(own: dict[str, Any], **which: str) -> Results:
        results = read_predictions(scores, system_col="score", target="human", **which)
        return replace(results, protocol=measured.get("protocol"), adapt=adapt, record=record | own)

    if "targets" in record:
        return {target: read(own, trait=target) for target, own in record["targets"].items()}
    return {record.get("corpus", {}).get("target") or UNNAMED: read({})}


def _json(path: Path, newest: int) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        check_format(path, content.get("format_version", 1), newest)
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise AesfeatError(f"Cannot read {path}: {error}. Restore or remove it.") from error
    return content
