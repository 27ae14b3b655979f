"""A finished run, read back from its folder."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import UNNAMED, Corpus
from aesfeat.corpora.names import column_key
from aesfeat.corpora.read import ALL
from aesfeat.evaluation.metrics import FORMAT_VERSION
from aesfeat.evaluation.predictions import read_predictions
from aesfeat.evaluation.record import RUN_FORMAT
from aesfeat.evaluation.results import Results
from aesfeat.support.context import quietly
from aesfeat.support.messages import AesfeatError, check_format

Run = Results | str | Path
"""Results, their folder, or its `scores.csv`."""


def read_run(run: Run) -> dict[str, Results]:
    """By target. A folder keeps no text, so the essays read from one are empty."""
    if isinstance(run, Results):
        return run.targets
    path = Path(run)
    scores = path if path.is_file() and path.suffix == ".csv" else path / "scores.csv"
    if not scores.is_file():
        raise AesfeatError(f"{scores} does not exist. Give a folder that `aesfeat score` wrote.")
    found = read_predictions(scores, system_col="score", target="human")
    if scores.name != "scores.csv":
        return dict(found.parts) or {UNNAMED: found}
    measured = _json(scores.with_name("metrics.json"), FORMAT_VERSION)
    record, adapt = _json(scores.with_name("run.json"), RUN_FORMAT), measured.get("adapt") or "none"
    own = record.get("targets") or {record.get("corpus", {}).get("target") or UNNAMED: {}}
    parts = found.parts or {next(iter(own)): found}
    protocol = measured.get("protocol")
    return {
        target: replace(part, protocol=protocol, adapt=adapt, record=record | own.get(target, {}))
        for target, part in parts.items()
    }


def runs_for(run: Run, targets: Mapping[str, Corpus]) -> dict[str, Results]:
    """The run's results for each of these targets that it scored.

    A run on unrated essays names its lone target only if `--target` chose it.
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
