"""`scores.csv`: one row an essay, in input order."""

import csv
import re
from pathlib import Path

from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import Flag
from aesfeat.support.files import atomic_file

COLUMNS = ("id", "prompt", "score", "raw_score", "human", "flags", "low", "high")
FLAG_DETAIL = re.compile(r"([^;()]+) \(value (\S+), threshold (\S+)\)")


def write_scores(results: Results, path: Path) -> None:
    """IDs and prompts are written exactly as read, and numbers with every digit."""
    prompts = results.corpus.prompts
    has_levels = any(prompt.scale and prompt.scale.levels for prompt in prompts.values())
    header = [*COLUMNS, "flag_details", "calibrated"]
    header += ["level"] if has_levels else []
    header += ["override", "final_score"] if results.overrides else []
    with (
        atomic_file(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(header)
        for score in results.scores:
            row = [score.id, score.prompt]
            row += map(_number, (score.score, score.raw_score, score.human))
            row += [";".join(f.name for f in score.flags), _number(score.low), _number(score.high)]
            row += [describe_flags(score.flags), _number(score.calibrated)]
            if has_levels:
                row.append(level_name(prompts[score.prompt].known_scale, score.score))
            if results.overrides:
                override = results.overrides.get(score.id)
                row += [_number(override), _number(score.score if override is None else override)]
            writer.writerow(row)


def level_name(scale: Scale, score: float | None) -> str:
    """The word or letter for a score; empty if there is no score or the scale has no words."""
    if score is None or not scale.levels:
        return ""
    return scale.levels[round(float(scale.to_unit(scale.clip(score))) * (len(scale.levels) - 1))]


def describe_flags(flags: tuple[Flag, ...]) -> str:
    """Such as `too-short (value 12, threshold 25); anchor`."""
    return "; ".join(
        flag.name
        if flag.value is None or flag.threshold is None
        else f"{flag.name} (value {flag.value:.4g}, threshold {flag.threshold:.4g})"
        for flag in flags
    )


def parse_flags(names: str, details: str = "") -> tuple[Flag, ...]:
    """The flags of one row, from its `flags` and `flag_details` cells."""
    measured = {name.strip(): numbers for name, *numbers in FLAG_DETAIL.findall(details)}
    found = filter(None, map(str.strip, names.split(";")))
    return tuple(Flag(name, *map(float, measured.get(name, ()))) for name in found)


def _number(value: float | None) -> str:
    return "" if value is None else repr(float(value) + 0.0).removesuffix(".0")
