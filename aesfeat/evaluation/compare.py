"""Testing two runs against each other, essay by essay."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

from aesfeat.evaluation.metrics import FORMAT_VERSION, defined
from aesfeat.evaluation.predictions import read_predictions
from aesfeat.evaluation.record import RUN_FORMAT
from aesfeat.evaluation.results import Evaluated, Results
from aesfeat.models.scores import Score
from aesfeat.stats.agreement import CRITERIA, TOLERANCE
from aesfeat.stats.paired import Estimate, difference, estimate
from aesfeat.support.messages import AesfeatError, check_format, counted, shown, unknown

POOLED = "pc"
HOW_FIGURES_COMBINE = (
    "PC is pooled over prompts, with each scale mapped to [0, 1], as in Persing & Ng. "
    "The other metrics are means over prompts."
)
Run = Results | str | Path


@dataclass(frozen=True)
class ComparisonRow:
    """An undefined figure is None."""

    metric: str
    a: float | None
    b: float | None
    delta: float | None
    """B's value minus A's."""
    delta_low: float | None
    delta_high: float | None
    p: float | None

    @property
    def better(self) -> str | None:
        """`A` or `B`, where the interval leaves out 0."""
        if self.delta_low is None or self.delta_high is None:
            return None
        if self.delta_low <= 0 <= self.delta_high:
            return None
        return "B" if (self.delta_low > 0) == CRITERIA[self.metric].higher_is_better else "A"


@dataclass(frozen=True)
class Comparison:
    rows: tuple[ComparisonRow, ...]
    essays: int
    """The rated essays that both runs scored, anchors aside."""
    notes: tuple[str, ...]


def compare(
    run_a: Run, run_b: Run, *, metrics: str | Sequence[str] | None = None, seed: int = 0
) -> Comparison:
    """Compare two run folders, or two `Results`, on the rated essays that both scored."""
    listed = metrics.split(",") if isinstance(metrics, str) else metrics or CRITERIA
    names = list(dict.fromkeys(checked_metric(name.strip()) for name in listed))
    if seed < 0:
        raise AesfeatError(f"The seed must be 0 or more, not {seed}.")
    a, b = _read(run_a), _read(run_b)
    _check_ratings(a, b)
    usable_a, usable_b = _usable(a), _usable(b)
    shared = a.corpus.where(lambda essay: essay.id in usable_a and essay.id in usable_b)
    if not shared:
        raise AesfeatError(
            "The runs have no rated, scored essay in common. Essays are joined by ID: "
            "give two runs on the same corpus, with its ratings."
        )
    both = [Results(shared, tuple(map(u.__getitem__, shared.ids))) for u in (usable_a, usable_b)]
    rows = []
    for name in names:
        first, second = (estimate_of(run, name, seed) for run in both)
        figures = first.value, second.value, *astuple(difference(first, second))
        rows.append(ComparisonRow(name, *map(defined, figures)))
    notes = [*_differences(a, b, both[0]), *([HOW_FIGURES_COMBINE] if POOLED in names else [])]
    if max(len(usable_a), len(usable_b)) > len(shared):
        covered = f"A has {len(usable_a):,} and B {len(usable_b):,}"
        judged = f"Every figure is for the {len(shared):,} that they share."
        notes.insert(0, f"The runs cover different essays: {covered}. {judged}")
    return Comparison(tuple(rows), len(shared), tuple(notes))


def comparison_table(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            row.metric.upper(),
            *map(figure_text, (row.a, row.b)),
            *change_cells(row.delta, row.delta_low, row.delta_high, row.p),
            row.better or "unclear",
        ]
        for row in comparison.rows
    ]
    return ["metric", "A", "B", "B - A", "95% interval", "p", "better"], rows


def checked_metric(name: str) -> str:
    if name.lower() not in CRITERIA:
        raise unknown("metric", name, CRITERIA)
    return name.lower()


def estimate_of(results: Results, metric: str, seed: int) -> Estimate:
    """The figure that `metrics.json` gives under `mean`, or for `pc` as `pooled_unit_pc`."""
    evaluated = Evaluated.of(results)
    human = evaluated.sample.human
    system = evaluated.sample.score if CRITERIA[metric].uses_grid else evaluated.sample.raw
    if metric == POOLED:
        for prompt, rows in evaluated.by_prompt.items():
            scale = results.corpus.prompts[prompt].known_scale
            human[rows], system[rows] = scale.to_unit([human[rows], system[rows]])
    prompts = list(evaluated.by_prompt.values())
    return estimate(metric, human, system, prompts, pooled=metric == POOLED, seed=seed)


def figure_text(value: float | None, sign: str = "") -> str:
    return "undefined" if value is None else f"{value:{sign}z.3f}"


def change_cells(
    delta: float | None, low: float | None, high: float | None, p: float | None
) -> list[str]:
    ends = "undefined" if low is None else f"{figure_text(low, '+')} to {figure_text(high, '+')}"
    chance = "< 0.001" if p is not None and p < 0.001 else figure_text(p)
    return [figure_text(delta, "+"), ends, chance]


def _read(run: Run) -> Results:
    if isinstance(run, Results):
        return run
    path = Path(run)
    scores = path if path.is_file() and path.suffix == ".csv" else path / "scores.csv"
    if not scores.is_file():
        raise AesfeatError(f"{scores} does not exist. Give a folder that `aesfeat score` wrote.")
    results = read_predictions(scores, system_col="score", target="human")
    if scores.name != "scores.csv":
        return results
    measured = _json(scores.with_name("metrics.json"), FORMAT_VERSION)
    record, adapt = _json(scores.with_name("run.json"), RUN_FORMAT), measured.get("adapt") or "none"
    return replace(results, protocol=measured.get("protocol"), adapt=adapt, record=record)


def _json(path: Path, newest: int) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        check_format(path, content.get("format_version", 1), newest)
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise AesfeatError(f"Cannot read {path}: {error}. Restore or remove it.") from error
    return content


def _usable(results: Results) -> dict[str, Score]:
    return {results.scores[row].id: results.scores[row] for row in Evaluated.of(results).rows}


def _check_ratings(a: Results, b: Results) -> None:
    of_b = {score.id: score.human for score in b.scores}
    differing = [
        (score.id, score.human, other)
        for score in a.scores
        if score.human is not None and (other := of_b.get(score.id)) is not None
        if abs(score.human - other) > TOLERANCE
    ]
    if differing:
        name, first, second = differing[0]
        raise AesfeatError(
            f"The runs have different ratings for {counted(len(differing), 'essay')}: "
            f"{shown(name)} has {first:g} in A and {second:g} in B. "
            "Compare runs on the same corpus, with the same --target."
        )


def _differences(a: Results, b: Results, shared: Results) -> Iterator[str]:
    """What else than the models may account for a gap."""
    if a.protocol != b.protocol:
        first, second = (run.protocol or "unknown" for run in (a, b))
        yield (
            f"The protocols differ (A: {first}, B: {second}), so the runs may not have learned "
            "from the same ratings."
        )
    if a.protocol and b.protocol and a.adapt != b.adapt:
        yield (
            f"The adapt levels differ (A: {a.adapt}, B: {b.adapt}). The runs knew different things "
            "about the prompt, so the gap does not show which model is better."
        )
    prompts = shared.corpus.prompts
    folds_a, folds_b = (run.record.get("fold_hashes", {}) for run in (a, b))
    known = prompts.keys() & folds_a.keys() & folds_b.keys()
    if a.protocol == b.protocol and any(folds_a[name] != folds_b[name] for name in known):
        yield "The folds differ, which adds noise. Give both runs the same --folds and --seed."
    of_b = {essay.id: b.corpus.prompts[essay.prompt] for essay in b.corpus}
    if any(
        (of_b[essay.id].id, of_b[essay.id].scale) != (essay.prompt, prompts[essay.prompt].scale)
        for essay in shared.corpus
    ):
        yield "The runs give some essays different prompts or scales. A's are used for both."
