"""A comparison as a paper shows it: as CSV and in LaTeX."""

from collections.abc import Callable, Iterable
from dataclasses import astuple
from pathlib import Path

from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.evaluation.compare import HOW_FIGURES_COMBINE, Comparison, RunFigure, figure_text
from aesfeat.outputs import latex
from aesfeat.outputs.render import write_page
from aesfeat.stats.agreement import CRITERIA
from aesfeat.support.messages import first_few, shorten
from aesfeat.support.output_folders import Output

COLUMNS = (
    *("target", "run", "metric", "value", "low", "high"),
    *("delta", "delta_low", "delta_high", "p", "essays"),
)
COMPARISON = Output("other", ("comparison.*",))


def write_comparison(
    comparison: Comparison, folder: str | Path, *, inputs: Iterable[Path] = ()
) -> None:
    """Write comparison.csv and comparison.tex."""
    figures = comparison.figures
    prompts = list(dict.fromkeys(prompt for figure in figures for prompt in figure.by_prompt))
    rows = ([*astuple(f)[: len(COLUMNS)], *map(f.by_prompt.get, prompts)] for f in figures)
    with COMPARISON.writing(Path(folder), inputs) as staging:
        write_csv(staging / "comparison.csv", [*COLUMNS, *(f"prompt:{p}" for p in prompts)], rows)
        tables = (_tables(comparison, target) for target in comparison.runs)
        write_page("\n".join(tables), staging / "comparison.tex")


def _tables(comparison: Comparison, target: str) -> str:
    """The values, the differences from the first run, and the first metric on each prompt."""
    runs = comparison.runs[target]
    figures = {
        name: [f for f in comparison.figures if (f.target, f.run) == (target, name)]
        for name in runs
    }
    (base, own), *others = figures.items()
    metric, prompts = own[0].metric.upper(), list(own[0].by_prompt)
    methods: dict[str, list[str]] = {}
    for name, results in runs.items():
        methods.setdefault(latex.describe_method(results), []).append(_short(name))
    each = (f"{first_few(names)}: " * (len(methods) > 1) + how for how, names in methods.items())
    study = (
        f"on {latex.describe_corpus(runs[base], own[0].essays, len(prompts))}; {'; '.join(each)}."
    )
    lower = [f.metric.upper() for f in own if not CRITERIA[f.metric].higher_is_better]
    reading = f"Lower is better for {', '.join(lower)}." if lower else "Higher is better."
    if len(prompts) > 1:
        reading += (
            f" {HOW_FIGURES_COMBINE}"
            if HOW_FIGURES_COMBINE in comparison.notes
            else " Figures are means over prompts."
        )
    label = f"{latex.corpus_name(runs[base])}-{target}-{_short('-'.join(runs))}"

    def table(kind: str, rows: list, cell: Callable[[RunFigure], str], caption: str) -> str:
        header = ["Run", *(figure.metric.upper() for figure in own)]
        cells = [[name, *map(cell, found)] for name, found in rows]
        return latex.table(header, cells, f"{caption} {reading}", f"{kind}-{label}")

    values = f"Agreement with the ratings {study} Brackets hold 95% bootstrap intervals."
    differences = (
        f"Differences from {_short(base)} {study} Brackets hold 95% paired bootstrap intervals, "
        "and * marks those without 0."
    )
    tables = [
        table("runs", [*figures.items()], _value, values),
        table("differences", others, _difference, differences),
    ]
    if len(prompts) > 1:
        cells = [
            [name, *map(figure_text, (*f.by_prompt.values(), f.value))]
            for name, (f, *_) in figures.items()
        ]
        caption = f"{metric} for each prompt {study}"
        tables.append(latex.table(["Run", *prompts, "All"], cells, caption, f"prompts-{label}"))
    return "\n".join(tables)


def _short(name: str) -> str:
    return shorten(name, latex.LONGEST_IN_CAPTION)


def _value(figure: RunFigure) -> str:
    return figure_text(figure.value) + _brackets(figure.low, figure.high)


def _difference(figure: RunFigure) -> str:
    low, high = figure.delta_low, figure.delta_high
    return (
        figure_text(figure.delta, "+") + "*" * ((low or 0) * (high or 0) > 0) + _brackets(low, high)
    )


def _brackets(low: float | None, high: float | None) -> str:
    return "" if low is None else f"\n[{figure_text(low)}, {figure_text(high)}]"
