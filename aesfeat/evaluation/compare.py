"""Testing systems against each other, essay by essay."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, cycle, product
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.formats import read_table
from aesfeat.evaluation.figures import POOLED, Figure, checked_metric, figure_text, figures_of
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.runs import HUMAN, Run, is_a_runs, read_beside, read_predictions, read_run
from aesfeat.models.scores import Score
from aesfeat.stats.agreement import CRITERIA, TOLERANCE
from aesfeat.support.messages import (
    AesfeatError,
    command,
    counted,
    first_few,
    option,
    shorten,
    shown,
    told,
)

RATERS = "human raters"
MOST_PROMPTS_SHOWN = 12
HOW_FIGURES_COMBINE = (
    "PC is pooled over prompts, with each scale mapped to [0, 1], as in Persing & Ng. "
    "The other metrics are means over prompts."
)


@dataclass(frozen=True, kw_only=True)
class ComparisonRow(Figure):
    """A later run's figure beside A's. `run` is its letter, and a lone `target` is left blank."""

    a: float | None

    @property
    def b(self) -> float | None:
        return self.value

    @property
    def better(self) -> str | None:
        """`A` or the other run's letter, where the interval leaves out 0."""
        return (self.run if self.is_better else "A") if self.significant else None


class Cell(NamedTuple):
    """One figure of the table of systems."""

    text: str
    is_best: bool
    figure: Figure | None
    """None in a prompt's column."""


@dataclass(frozen=True)
class Comparison:
    rows: tuple[ComparisonRow, ...]
    essays: int
    """The rated essays that all runs scored, anchors aside; of the target that has most."""
    notes: tuple[str, ...]
    figures: tuple[Figure, ...] = field(compare=False)
    """The rows of `comparison.csv`. The first run has no `delta`."""
    raters: tuple[Figure, ...] = field(compare=False)
    """One rater's agreement with another, where essays were rated twice."""
    runs: Mapping[str, Mapping[str, Results]] = field(compare=False, repr=False)
    """By target and name."""

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Each later run's difference from the first."""
        is_pair = {row.run for row in self.rows} == {"B"}
        other, rows = "B" if is_pair else "run", []
        for row in self.rows:
            label = f"{row.target} {row.metric.upper()} {'' if is_pair else row.run}".strip()
            values = map(figure_text, (row.a, row.b))
            rows.append([label, *values, *row.change, row.better or "unclear"])
        return ["metric", "A", other, f"{other} - A", "95% interval", "p", "better"], rows

    def systems(self, target: str) -> tuple[list[str], list[str], dict[str, list[Cell]]]:
        """The table of a paper: its prompts, its metrics, and a row for each system and the raters.

        A row has the first metric on each prompt, if there are several, and then each metric.
        """
        found = {(f.run, f.metric): f for f in (*self.figures, *self.raters) if f.target == target}
        names, metrics = (list(dict.fromkeys(keys)) for keys in zip(*found, strict=True))
        prompts = list(found[names[0], metrics[0]].by_prompt)
        prompts = prompts if len(prompts) > 1 else []
        rows: dict[str, list[Cell]] = {name: [] for name in names}
        for prompt, metric in [*product(prompts, metrics[:1]), *product([None], metrics)]:
            figures = [found[name, metric] for name in names]
            values = [f.value if prompt is None else f.by_prompt.get(prompt) for f in figures]
            best = _best(metric, values[: len(self.runs[target])])
            for figure, value in zip(figures, values, strict=True):
                text, is_rater = figure_text(value), figure.run == RATERS
                if value is None and is_rater:
                    text = "-"
                is_best = text == best and not is_rater
                rows[figure.run].append(Cell(text, is_best, figure if prompt is None else None))
        return prompts, metrics, rows

    def summary(self, target: str) -> tuple[list[str], list[list[str]]]:
        """`systems` for a terminal, which has no bold: a last row names the best by letter."""
        prompts, metrics, systems = self.systems(target)
        header = [f"{metrics[0].upper()} {shorten(prompt, 12)}" for prompt in prompts]
        header += [metric.upper() for metric in metrics]
        letters = dict(zip(self.runs[target], ascii_uppercase, strict=False))
        rows = []
        for name, cells in systems.items():
            label = name if letters.get(name, name) == name else f"{letters[name]} {name}"
            marks = ("*" if cell.figure and cell.figure.significant else "" for cell in cells)
            rows.append([label, *(c.text + mark for c, mark in zip(cells, marks, strict=True))])
        best = (
            " ".join(letters[name] for name in letters if systems[name][at].is_best)
            for at in range(len(header))
        )
        rows = [["system", *header], *rows, ["best", *best]]
        first = 1 + len(prompts) if len(prompts) > MOST_PROMPTS_SHOWN else 1
        header, *rows = ([row[0], *row[first:]] for row in rows)
        return header, rows


def compare(
    run_a: Run,
    run_b: Run,
    *others: Run,
    metrics: str | Sequence[str] | None = None,
    seed: int = 0,
    names: Sequence[str] | None = None,
    system_col: str | Sequence[str] | None = None,
) -> Comparison:
    """Compare systems with the first, on the rated essays that all scored.

    Each is a run's folder, `Results`, or a table of essay IDs and scores, which takes its ratings,
    prompts and scales from the first run. `system_col` names those tables' scores: one for all, or
    one for each. `names` are the systems' names: by default their files', or their letters.
    """
    listed = metrics.split(",") if isinstance(metrics, str) else metrics or CRITERIA
    wanted = list(dict.fromkeys(checked_metric(name.strip()) for name in listed))
    if seed < 0:
        raise AesfeatError(f"The seed must be 0 or more, not {seed}.")
    given = [run_a, run_b, *others]
    names = _names(given, names)
    by_target, notes = _by_target(_read(given, system_col))
    rows, figures, raters = [], [], []
    for target, runs in by_target.items():
        label = target if len(by_target) > 1 else ""
        shared, coverage = _on_shared_essays(runs)
        notes += [f"{label}: {note}" if label else note for note in coverage]
        notes += _caveats(runs, shared[0].corpus)
        for metric in wanted:
            found = list(figures_of(shared, metric, seed))
            figures += [replace(f, target=target, run=n) for f, n in zip(found, names, strict=True)]
            for letter, figure in zip(ascii_uppercase[1:], found[1:], strict=False):
                lettered = replace(figure, target=label, run=letter)
                rows.append(ComparisonRow(**vars(lettered), a=found[0].value))
        between = _between_raters(runs, shared[0].corpus, wanted, seed)
        raters += [replace(figure, target=target, run=RATERS) for figure in between]
    if POOLED in wanted:
        notes.append(HOW_FIGURES_COMBINE)
    notes += map(raters_note, raters)
    named = {target: dict(zip(names, runs, strict=True)) for target, runs in by_target.items()}
    essays = max(figure.essays or 0 for figure in figures)
    distinct = tuple(dict.fromkeys(notes))
    return Comparison(tuple(rows), essays, distinct, tuple(figures), tuple(raters), named)


def raters_note(figure: Figure) -> str:
    essays = "as the run measured it on all its essays"
    if figure.essays:
        essays = f"on the {counted(figure.essays, 'essay')} rated twice"
    return f"The row of {RATERS} is one rater's agreement with another, {essays}."


def _best(metric: str, values: Sequence[float | None]) -> str | None:
    """As it is printed, so that figures that look alike share the honour."""
    pick = max if CRITERIA[metric].higher_is_better else min
    known = [value for value in values if value is not None]
    return figure_text(pick(known)) if known else None


def _between_raters(
    runs: Sequence[Results], shared: Corpus, metrics: Sequence[str], seed: int
) -> list[Figure]:
    """The second rater as a system that is tested against the first."""
    for own in (run.evaluated for run in runs):
        pairs = zip(own.essays, np.column_stack([own.sample.first, own.sample.second]), strict=True)
        twice = {essay.id: pair for essay, pair in pairs if np.isfinite(pair).all()}
        if essays := shared.among(twice):
            scores = tuple(
                Score(essay.id, essay.prompt, second, second, first)
                for essay in essays
                for first, second in [twice[essay.id]]
            )
            return [next(figures_of([Results(essays, scores)], metric, seed)) for metric in metrics]
    for kept in (run.record.get("human_qwk", {}) for run in runs if "qwk" in metrics):
        if known := {name: kept[name] for name in shared.prompts if kept.get(name) is not None}:
            qwk = Figure("qwk", fmean(known.values()), by_prompt=known)
            return [qwk if name == "qwk" else Figure(name, None) for name in metrics]
    return []


def _names(runs: Sequence[Run], given: Sequence[str] | None) -> Sequence[str]:
    if len(runs) > len(ascii_uppercase):
        raise AesfeatError(f"Up to {len(ascii_uppercase)} runs can be compared, not {len(runs)}.")
    if given and not len(runs) == len(given) == len(set(given) - {RATERS}):
        raise AesfeatError(f"Give each of the {len(runs)} runs a name of its own, or give none.")
    paths = [Path(run).resolve() for run in runs if isinstance(run, str | Path)]
    paths = [
        p.parent if p.name == "scores.csv" and p.with_name("run.json").exists() else p
        for p in paths
    ]
    paths = [path.with_suffix("") if path.is_file() else path for path in paths]
    if given or len(set(paths)) < len(runs):
        return given or list(ascii_uppercase[: len(runs)])
    tails = (["/".join(path.parts[-depth:]) for path in paths] for depth in count(1))
    return next(names for names in tails if len(set(names) - {RATERS}) == len(runs))


def _read(given: Sequence[Run], system_col: str | Sequence[str] | None) -> list[dict[str, Results]]:
    """Each system's results by target."""
    files = {at: x for at, x in enumerate(given) if isinstance(x, str | Path) and Path(x).is_file()}
    tables = {at: read_table(file) for at, file in files.items()}
    tables = {at: table for at, table in tables.items() if not is_a_runs(table)}
    named = [system_col] if isinstance(system_col, str) else list(system_col or ())
    if named and not (tables and len(named) in (1, len(tables))):
        raise AesfeatError(
            f"{option('system_col')} is for tables of scores, of which there are {len(tables)}.",
            "Give one for all, or one for each." if tables else "Leave it out.",
        )
    columns = dict(zip(tables, cycle(named), strict=False))
    runs = {at: read_run(run) for at, run in enumerate(given) if at not in tables}
    if not runs:  # A table that has the ratings can stand in for a run.
        if (first := next((at for at in tables if tables[at].find([HUMAN])), None)) is None:
            raise AesfeatError(
                "These tables hold scores, and no ratings to test them against.",
                f"Add a folder that {command('score')} or {command('report')} wrote.",
            )
        column = columns.get(first, "score")
        runs[first] = read_predictions(tables.pop(first), system_col=column, target=HUMAN).targets
    rated = next(iter(runs.values()))
    runs |= {at: read_beside(table, rated, columns.get(at)) for at, table in tables.items()}
    return [runs[at] for at in sorted(runs)]


def _by_target(runs: list[dict[str, Results]]) -> tuple[dict[str, list[Results]], list[str]]:
    """Runs of one target each may name it differently: their ratings are compared instead."""
    if all(len(run) == 1 for run in runs):
        return {next(iter(runs[0])): [results for run in runs for results in run.values()]}, []
    shared = [target for target in runs[0] if all(target in run for run in runs)]
    lacking = first_few(dict.fromkeys(t for run in runs for t in run if t not in shared))
    if not shared:
        fix = f"Give them the same {option('target')}."
        raise AesfeatError(f"No target is in every run: they have {lacking}.", fix)
    notes = [f"Left out, since not every run has it: {lacking}."] if lacking else []
    return {target: [run[target] for run in runs] for target in shared}, notes


def _on_shared_essays(runs: list[Results]) -> tuple[list[Results], list[str]]:
    """The runs cut to the essays that all can be judged on, and a note if that loses any."""
    by_id = ({score.id: score for score in run.evaluated.scores} for run in runs)
    usable = dict(zip(ascii_uppercase, by_id, strict=False))
    for letter, other in zip(ascii_uppercase[1:], runs[1:], strict=False):
        _check_ratings(runs[0], other, letter)
    shared = runs[0].corpus.where(lambda essay: all(essay.id in own for own in usable.values()))
    if not shared:
        raise AesfeatError(
            "The runs have no rated, scored essay in common. Essays are joined by ID: "
            "give runs on the same corpus, with its ratings."
        )
    cut = [Results(shared, tuple(map(own.__getitem__, shared.ids))) for own in usable.values()]
    every = dict.fromkeys(chain(*usable.values()))
    if len(every) == len(shared):
        return cut, []
    lacks = (
        f"{letter} lacks {len(missing):,} ({first_few(map(shorten, missing), 3)})"
        for letter, own in usable.items()
        if (missing := [name for name in every if name not in own])
    )
    return cut, [
        f"The runs cover different essays: of {len(every):,}, {' and '.join(lacks)}. "
        f"Every figure is for the {len(shared):,} that they share."
    ]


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
            f"{shown(name)} has {first:g} in A and {second:g} in {letter}.",
            f"Compare runs on the same corpus, with the same {option('target')}.",
        )


def _caveats(runs: list[Results], shared: Corpus) -> Iterator[str]:
    """What else than the models may account for a gap."""
    lettered = dict(zip(ascii_uppercase, runs, strict=False))
    if from_files := [letter for letter, run in lettered.items() if not run.protocol]:
        yield (
            f"Nothing is known of how the scores of {first_few(from_files)} were made. The figures "
            "hold only for a system that never saw these essays' ratings."
        )
    known = [(letter, run) for letter, run in lettered.items() if run.protocol]
    for (first, a), (second, b) in product(known[:1], known[1:]):
        folds_a, folds_b = (run.record.get("fold_hashes", {}) for run in (a, b))
        prompts = shared.prompts.keys() & folds_a.keys() & folds_b.keys()
        if a.protocol != b.protocol:
            yield (
                f"The protocols differ ({first}: {a.protocol}, {second}: {b.protocol}), so the "
                "runs may not have learned from the same ratings."
            )
        elif any(folds_a[name] != folds_b[name] for name in prompts):
            same = ", ".join(map(option, ("folds", "seed", "target")))
            yield told("The folds differ, which adds noise.", f"Give the same {same}.")
        if a.adapt != b.adapt:
            yield (
                f"The adapt levels differ ({first}: {a.adapt}, {second}: {b.adapt}). The runs knew "
                "different things about the prompt, so the gap does not show which model is better."
            )
    asked = {(e.id, e.prompt, shared.prompts[e.prompt].scale) for e in shared}
    for corpus in (run.corpus for run in runs[1:]):
        if asked - {(e.id, e.prompt, corpus.prompts[e.prompt].scale) for e in corpus}:
            yield "The runs give some essays different prompts or scales. A's are used for all."
