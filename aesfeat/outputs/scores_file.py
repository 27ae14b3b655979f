"""`scores.csv`: one row an essay, in input order."""

from pathlib import Path

from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import SCORE_COLUMNS, Score, describe_flags


def write_scores(results: Results, path: Path) -> None:
    """Numbers keep every digit. `final_score` is an override, else a rating, else the score."""
    scales = {name: prompt.known_scale for name, prompt in results.corpus.prompts.items()}
    scale_texts = {name: _scale_text(scale) for name, scale in scales.items()}
    has_levels = any(scale.levels for scale in scales.values())
    header = [*SCORE_COLUMNS, "flag_details", "calibrated", "score_scale"]
    header += ["level"] if has_levels else []
    header += ["override", "final_score"] if results.overrides else ["final_score"]
    header += ["final_level"] if has_levels else []

    def cells(score: Score) -> list[str]:
        override, scale = results.overrides.get(score.id), scales[score.prompt]
        final = next((x for x in (override, score.human) if x is not None), score.score)
        row = [score.id, score.prompt, *map(_number, (score.score, score.raw_score, score.human))]
        row += [";".join(f.name for f in score.flags), _number(score.low), _number(score.high)]
        row += [describe_flags(score.flags), _number(score.calibrated), scale_texts[score.prompt]]
        row += [level_name(scale, score.score)] if has_levels else []
        row += [_number(override), _number(final)] if results.overrides else [_number(final)]
        return [*row, level_name(scale, final)] if has_levels else row

    write_csv(path, header, map(cells, results.scores))


def level_name(scale: Scale, score: float | None) -> str:
    """The word or letter for a score; empty if there is no score or the scale has no words."""
    if score is None or not scale.levels:
        return ""
    return scale.levels[round(float(scale.to_unit(scale.clip(score))) * (len(scale.levels) - 1))]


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
