"""A finished run, read back from its folder."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aesfeat.corpora.names import column_key
from aesfeat.corpora.traits import ALL, UNNAMED, Traits
from aesfeat.evaluation.metrics import FORMAT_VERSION
from aesfeat.evaluation.predictions import read_predictions
from aesfeat.evaluation.record import RUN_FORMAT
from aesfeat.evaluation.results import Results
from aesfeat.support.messages import AesfeatError, check_format, collect_notices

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


def runs_for(run: Run, traits: Traits) -> dict[str, Results]:
    """The run's results for each of these targets that it scored.

    A run on unrated essays names its lone target only if `--target` chose it.
    """
    with collect_notices(mute=True):
        runs = read_run(run)
    if list(runs) == [UNNAMED]:
        record = runs[UNNAMED].record
        chosen = record.get("corpus", {}).get("target") or record.get("options", {}).get("target")
        if isinstance(chosen, str) and chosen != ALL:
            runs = {chosen: runs[UNNAMED]}
        elif len(traits) == 1:
            return dict.fromkeys(traits, runs[UNNAMED])
    known = {column_key(name): results for name, results in runs.items()}
    keys = {t: (column_key(t), column_key(own.target or t)) for t, own in traits.items()}
    return {t: known[key] for t in traits for key in reversed(keys[t]) if key in known}


def _json(path: Path, newest: int) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        check_format(path, content.get("format_version", 1), newest)
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise AesfeatError(f"Cannot read {path}: {error}. Restore or remove it.") from error
    return content
