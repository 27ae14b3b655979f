"""`scores.csv`: one row an essay, in input order."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import Flag, Score
from aesfeat.support.files import atomic_file

COLUMNS = ("id", "prompt", "score", "raw_score", "human", "flags", "low", "high")
_NUMBER = r"-?(?:\d+(?:\.\d+)?(?:e[+-]\d+)?|inf|nan)"
FLAG_DETAIL = re.compile(rf"([^;()]+) \(value ({_NUMBER}), threshold ({_NUMBER})\)")


def write_scores(results: Results, path: Path) -> None:
    """IDs and prompts are written exactly as read, and numbers with every digit."""
    scales = {name: prompt.known_scale for name, prompt in results.corpus.prompts.items()}
    scale_texts = {name: _scale_text(scale) for name, scale in scales.items()}
    has_levels = any(scale.levels for scale in scales.values())
    header = [*COLUMNS, "flag_details", "calibrated", "score_scale"]
    header += ["level"] if has_levels else []
    header += ["override", "final_score"] if results.overrides else []

    def cells(score: Score) -> list[str]:
        row = [score.id, score.prompt, *map(_number, (score.score, score.raw_score, score.human))]
        row += [";".join(f.name for f in score.flags), _number(score.low), _number(score.high)]
        row += [describe_flags(score.flags), _number(score.calibrated), scale_texts[score.prompt]]
        if has_levels:
            row.append(level_name(scales[score.prompt], score.score))
        if results.overrides:
            override = results.overrides.get(score.id)
            row += [_number(override), _number(score.score if override is None else override)]
        return row

    write_csv(path, header, map(cells, results.scores))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with (
        atomic_file(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerows(chain([header], rows))


def with_none(values: np.ndarray) -> list[float | None]:
    """Arrays mark a missing score with NaN; scores and files mark it with None."""
    return [None if math.isnan(value) else value for value in values.tolist()]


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


def _scale_text(scale: Scale) -> str:
    """As `--scale` takes it. Whole steps avoid the colon, which a spreadsheet reads as a time."""
    if scale.levels:
        return str(scale)
    low, high = _number(scale.minimum), _number(scale.maximum)
    if scale.step == 1:
        return f"{low} to {high}"
    return f"{low}:{high}:{_number(scale.step) or 'continuous'}"
