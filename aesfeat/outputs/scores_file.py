"""`scores.csv`: one row an essay, or an essay and target, in input order."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path

from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import NO_TARGET, SCORE_COLUMNS, TARGET_AT, Score, describe_flags


def write_scores(results: Results, path: Path) -> None:
    write_csv(path, *score_table(results))


def score_table(results: Results) -> tuple[list[str], Iterator[list[str]]]:
    """Numbers keep every digit."""
    parts = results.targets.values()
    has_levels = any(p.known_scale.levels for part in parts for p in part.corpus.prompts.values())
    has_overrides = any(part.overrides for part in parts)
    header = [*SCORE_COLUMNS, "flag_details", "calibrated", "score_scale"]
    header += ["level"] if has_levels else []
    header += ["override", "final_score"] if has_overrides else ["final_score"]
    header += ["final_level", "held"] if has_levels else ["held"]
    header += ["model"]
    notes = {"student_name": results.corpus.students, "cause": results.corpus.unread}
    notes = {column: by_id for column, by_id in notes.items() if by_id}
    header += notes

    def cells(part: Results, score: Score) -> list[str]:
        override, decided = part.overrides.get(score.id), part.final[score.id]
        final, scale = decided.value, decided.scale
        row = [score.id, score.prompt, *map(_number, (score.score, score.raw_score, score.human))]
        row += [";".join(f.name for f in score.flags), _number(score.low), _number(score.high)]
        row += [describe_flags(score.flags), _number(score.calibrated), _scale_text(scale)]
        row += [scale.level_of(score.score)] if has_levels else []
        row += [_number(override), _number(final)] if has_overrides else [_number(final)]
        row += [scale.level_of(final)] if has_levels else []
        return [
            *row,
            decided.held,
            score.model,
            *(by_id.get(score.id, "") for by_id in notes.values()),
        ]

    def by_target() -> Iterator[list[str]]:
        scores = {(score.id, score.target): score for score in results.scores}
        for essay, target in product(results.corpus, results.corpus.targets):
            blank = {"id": essay.id, "prompt": essay.prompt, "flags": NO_TARGET}
            row = [blank.get(column, "") for column in header]
            if score := scores.get((essay.id, target)):
                row = cells(results.parts[target], score)
            yield [*row[:TARGET_AT], target, *row[TARGET_AT:]]

    if results.parts:
        return [*header[:TARGET_AT], "target", *header[TARGET_AT:]], by_target()
    return header, (cells(results, score) for score in results.scores)


def _number(value: float | None) -> str:
    return "" if value is None else repr(float(value) + 0.0).removesuffix(".0")


@lru_cache(256)
def _scale_text(scale: Scale) -> str:
    """As `--scale` takes it. Whole steps avoid the colon, which a spreadsheet reads as a time."""
    if scale.levels:
        return str(scale)
    low, high = _number(scale.minimum), _number(scale.maximum)
    if scale.step == 1:
        return f"{low} to {high}"
    return f"{low}:{high}:{_number(scale.step) or 'continuous'}"
