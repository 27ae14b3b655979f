"""Testing runs against each other, essay by essay."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from itertools import count
from pathlib import Path
from string import ascii_uppercase

from aesfeat.evaluation.metrics import defined
from aesfeat.evaluation.results import Evaluated, Results
from aesfeat.evaluation.runs import Run, read_run
from aesfeat.models.scores import Score
from aesfeat.stats.agreement import CRITERIA, TOLERANCE
from aesfeat.stats.paired import Estimate, bounds, difference, estimate
from aesfeat.support.messages import AesfeatError, counted, first_few, shown, unknown

POOLED = "pc"
HOW_FIGURES_COMBINE = (
    "PC is pooled over prompts, with each scale mapped to [0, 1], as in Persing & Ng. "
    "The other metrics are means over prompts."
)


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
    run: str = "B"
    """The letter of the run that is tested against A, by its place among those given."""
    target: str | None = None
    """Where the runs have several."""

    @property
    def better(self) -> str | None:
        """`A` or the other run's letter, where the interval leaves out 0."""
        if self.delta_low is None or self.delta_high is None:
            return None
        if self.delta_low <= 0 <= self.delta_high:
            return None
        return self.run if (self.delta_low > 0) == CRITERIA[self.metric].higher_is_better else "A"


@dataclass(frozen=True)
class RunFigure:
    """One row of `comparison.csv`. The first run has no `delta`."""

    target: str
    run: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    delta: float | None
    delta_low: float | None
    delta_high: float | None
    p: float | None
    essays: int
    by_prompt: Mapping[str, float | None]


@dataclass(frozen=True)
class Comparison:
    rows: tuple[ComparisonRow, ...]
    essays: int
    """The rated essays that all runs scored, anchors aside; of the target that has most."""
    notes: tuple[str, ...]
    figures: tuple[RunFigure, ...] = field(default=(), compare=False)
    runs: Mapping[str, Mapping[str, Results]] = field(
        default_factory=dict, compare=False, repr=False
    )
    """By target and name."""

    def table(self) -> tuple[list[str], list[list[str]]]:
        other = "B" if {row.run for row in self.rows} == {"B"} else "run"
        rows = [
            [
                " ".join(filter(None, (row.target, row.metric.upper(), row.run * (other != "B")))),
                *map(figure_text, (row.a, row.b)),
                *change_cells(row.delta, row.delta_low, row.delta_high, row.p),
                row.better or "unclear",
            ]
            for row in self.rows
        ]
        return ["metric", "A", other, f"{other} - A", "95% interval", "p", "better"], rows


def compare(
    run_a: Run,
    run_b: Run,
    *others: Run,
    metrics: str | Sequence[str] | None = None,
    seed: int = 0,
    names: Sequence[str] | None = None,
) -> Comparison:
    """Compare run folders or `Results` with the first, on the rated essays that all scored.

    `names` are the runs' names in tables: by default their folders', or their letters.
    """
    listed = metrics.split(",") if isinstance(metrics, str) else metrics or CRITERIA
    wanted = list(dict.fromkeys(checked_metric(name.strip()) for name in listed))
    if seed < 0:
        raise AesfeatError(f"The seed must be 0 or more, not {seed}.")
    given = [run_a, run_b, *others]
    names = _names(given, names)
    by_target, notes = _by_target(list(map(read_run, given)))
    rows, figures = [], []
    for target, runs in by_target.items():
        shared, own = _on_shared_essays(runs)
        notes += [f"{target}: " * (len(by_target) > 1 and "cover" in note) + note for note in own]
        for metric in wanted:
            first, *rest = _figures(target, dict(zip(names, shared, strict=True)), metric, seed)
            figures += [first, *rest]
            for letter, f in zip(ascii_uppercase[1:], rest, strict=False):
                numbers = first.value, f.value, f.delta, f.delta_low, f.delta_high, f.p
                rows.append(
                    ComparisonRow(metric, *numbers, letter, target if len(by_target) > 1 else None)
                )
    notes += [HOW_FIGURES_COMBINE] * (POOLED in wanted)
    named = {target: dict(zip(names, runs, strict=True)) for target, runs in by_target.items()}
    essays = max(figure.essays for figure in figures)
    return Comparison(tuple(rows), essays, tuple(dict.fromkeys(notes)), tuple(figures), named)


def figures_by_prompt(results: Results, metric: str) -> dict[str, float | None]:
    evaluated, criterion = Evaluated.of(results), CRITERIA[metric]
    system = evaluated.sample.score if criterion.uses_grid else evaluated.sample.raw
    return {
        prompt: defined(criterion.function(evaluated.sample.human[rows], system[rows]))
        for prompt, rows in evaluated.by_prompt.items()
        if len(rows)
    }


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


def _figures(target: str, runs: dict[str, Results], metric: str, seed: int) -> Iterator[RunFigure]:
    estimates = [estimate_of(run, metric, seed) for run in runs.values()]
    for (name, run), own in zip(runs.items(), estimates, strict=True):
        value, low, high = map(defined, (own.value, *bounds(own)))
        changes = map(defined, astuple(difference(estimates[0], own)))
        delta, least, most, p = [None] * 4 if own is estimates[0] else changes
        numbers = value, low, high, delta, least, most, p, len(run.scores)
        yield RunFigure(target, name, metric, *numbers, figures_by_prompt(run, metric))


def _names(runs: Sequence[Run], given: Sequence[str] | None) -> Sequence[str]:
    if len(runs) > len(ascii_uppercase):
        raise AesfeatError(f"Up to {len(ascii_uppercase)} runs can be compared, not {len(runs)}.")
    if given and not len(runs) == len(given) == len(set(given)):
        raise AesfeatError(f"Give each of the {len(runs)} runs a --name of its own, or give none.")
    paths = [Path(run).resolve() for run in runs if isinstance(run, str | Path)]
    folders = [path.parent if path.name == "scores.csv" else path for path in paths]
    if given or len(set(folders)) < len(runs):
        return given or list(ascii_uppercase[: len(runs)])
    tails = (["/".join(folder.parts[-depth:]) for folder in folders] for depth in count(1))
    return next(names for names in tails if len(set(names)) == len(runs))


def _by_target(runs: list[dict[str, Results]]) -> tuple[dict[str, list[Results]], list[str]]:
    """Runs of one target each may name it differently: their ratings are compared instead."""
    if all(len(run) == 1 for run in runs):
        return {next(iter(runs[0])): [results for run in runs for results in run.values()]}, []
    shared = [target for target in runs[0] if all(target in run for run in runs)]
    lacking = first_few(dict.fromkeys(t for run in runs for t in run if t not in shared))
    if not shared:
        raise AesfeatError(
            f"No target is in every run: they have {lacking}. Give the same --target."
        )
    notes = [f"Left out, since not every run has it: {lacking}."] if lacking else []
    return {target: [run[target] for run in runs] for target in shared}, notes


def _on_shared_essays(runs: list[Results]) -> tuple[list[Results], list[str]]:
    (a, *others), usable = runs, list(map(_usable, runs))
    for letter, other in zip(ascii_uppercase[1:], others, strict=False):
        _check_ratings(a, other, letter)
    shared = a.corpus.where(lambda essay: all(essay.id in own for own in usable))
    if not shared:
        raise AesfeatError(
            "The runs have no rated, scored essay in common. Essays are joined by ID: "
            "give runs on the same corpus, with its ratings."
        )
    cut = [Results(shared, tuple(map(own.__getitem__, shared.ids))) for own in usable]
    lettered = list(zip(ascii_uppercase[1:], others, usable[1:], strict=False))
    notes = [note for letter, b, _ in lettered for note in _differences(a, b, cut[0], letter)]
    if max(map(len, usable)) > len(shared):
        covered = "".join(f" and {letter} {len(own):,}" for letter, _, own in lettered)
        judged = f"Every figure is for the {len(shared):,} that they share."
        notes.insert(
            0, f"The runs cover different essays: A has {len(usable[0]):,}{covered}. {judged}"
        )
    return cut, notes


def _usable(results: Results) -> dict[str, Score]:
    return {results.scores[row].id: results.scores[row] for row in Evaluated.of(results).rows}


def _check_ratings(a: Results, b: Results, letter: str) -> None:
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
            f"{shown(name)} has {first:g} in A and {second:g} in {letter}. "
            "Compare runs on the same corpus, with the same --target."
        )


def _differences(a: Results, b: Results, shared: Results, letter: str) -> Iterator[str]:
    """What else than the models may account for a gap."""
    if a.protocol != b.protocol:
        first, second = (run.protocol or "unknown" for run in (a, b))
        yield (
            f"The protocols differ (A: {first}, {letter}: {second}), so the runs may not have "
            "learned from the same ratings."
        )
    if a.protocol and b.protocol and a.adapt != b.adapt:
        yield (
            f"The adapt levels differ (A: {a.adapt}, {letter}: {b.adapt}). The runs knew different "
            "things about the prompt, so the gap does not show which model is better."
        )
    prompts = shared.corpus.prompts
    folds_a, folds_b = (run.record.get("fold_hashes", {}) for run in (a, b))
    known = prompts.keys() & folds_a.keys() & folds_b.keys()
    if a.protocol == b.protocol and any(folds_a[name] != folds_b[name] for name in known):
        yield "The folds differ, which adds noise. Give the same --folds, --seed and --target."
    of_b = {essay.id: b.corpus.prompts[essay.prompt] for essay in b.corpus}
    if any(
        (of_b[essay.id].id, of_b[essay.id].scale) != (essay.prompt, prompts[essay.prompt].scale)
        for essay in shared.corpus
    ):
        yield "The runs give some essays different prompts or scales. A's are used for all."
