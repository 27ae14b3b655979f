"""Ablations and comparisons as a paper shows them: as CSV, in LaTeX and as a picture."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.evaluation.ablation import BACKWARD, COMPONENTS, Ablation
from aesfeat.evaluation.compare import HOW_FIGURES_COMBINE, Cell, Comparison, raters_note
from aesfeat.evaluation.figures import POOLED, Figure, figure_text
from aesfeat.models.storage import target_folders
from aesfeat.outputs import latex
from aesfeat.outputs.render import write_page
from aesfeat.outputs.report import write_report
from aesfeat.outputs.run_files import write_figures
from aesfeat.stats.agreement import CRITERIA
from aesfeat.support.messages import first_few, shorten
from aesfeat.support.output_folders import Output

CHANGE = ("delta", "delta_low", "delta_high", "p")
ABLATION_COLUMNS = ("step", "removed", "features", "value", *CHANGE, "kept", "variant")
COMPARISON_COLUMNS = ("target", "run", "metric", "value", "low", "high", *CHANGE, "essays")
ABLATION = Output("ablation")
COMPARISON = Output("other", ("comparison.*",))
BETTER, WORSE, UNCLEAR = "#1a7f4b", "#b3261e", "#6b7280"
INCHES_A_ROW, TALLEST = 0.28, 100


def write_ablation(ablation: Ablation, folder: str | Path, *, inputs: Iterable[Path] = ()) -> None:
    """Write ablation.csv, ablation.tex, ablation.png, report.html and the full model's figures.

    Of several targets, each has its own files in a subfolder.
    """
    with ABLATION.writing(Path(folder), [*ablation.results.corpus.sources, *inputs]) as staging:
        _write_study(ablation, staging)


def _write_study(ablation: Ablation, folder: Path) -> None:
    results, studies = ablation.results, ablation.targets
    is_backward = ablation.strategy == BACKWARD
    rows = [
        (row, {"features": ";".join(row.features), "kept": int(row.kept) if is_backward else None})
        for row in ablation.rows
    ]
    columns = ("target", *ABLATION_COLUMNS) if results.parts else ABLATION_COLUMNS
    _write_rows(folder / "ablation.csv", columns, rows)
    if results.parts:
        for name, study in zip(target_folders(studies), studies.values(), strict=True):
            (folder / name).mkdir()
            _write_study(study, folder / name)
    else:
        write_page(latex_table(ablation), folder / "ablation.tex")
        _save_plot(ablation, folder / "ablation.png")
    write_report(results, folder / "report.html", write_figures(results, folder), ablation)


def _write_rows(
    path: Path, columns: Sequence[str], rows: Sequence[tuple[Figure, Mapping[str, object]]]
) -> None:
    """A row has these of its figure's fields, or of the cells beside it, and then each prompt's."""
    prompts = list(dict.fromkeys(prompt for figure, _ in rows for prompt in figure.by_prompt))
    # The prefix also keeps a spreadsheet from reading a prompt's name as a formula.
    header = [*columns, *(f"prompt:{prompt}" for prompt in prompts)]
    cells = (
        [*map({**vars(figure), **more}.get, columns), *map(figure.by_prompt.get, prompts)]
        for figure, more in rows
    )
    write_csv(path, header, cells)


def latex_table(ablation: Ablation) -> str:
    layout = {BACKWARD: _triangle, COMPONENTS: _by_prompt}.get(ablation.strategy, _changes)
    header, rows, explanation = layout(ablation)
    direction = "higher" if CRITERIA[ablation.metric].higher_is_better else "lower"
    results, full = ablation.results, ablation.rows[0]
    corpus = latex.describe_corpus(results, len(results.evaluated.essays), len(full.by_prompt))
    caption = (
        f"{ablation.metric.upper()} ({direction} is better) on {corpus}; "
        f"{latex.describe_method(results)}. The full model has {figure_text(full.value)}. "
    )
    names = ablation.strategy, ablation.metric, latex.corpus_name(results), results.corpus.target
    return latex.table(
        header, rows, caption + explanation, "-".join(filter(None, ("ablation", *names)))
    )


_TableParts = tuple[list[str], list[list[str]], str]
"""The header, the rows and the end of the caption."""


def _triangle(ablation: Ablation) -> _TableParts:
    """Persing & Ng's table 5: the block that a step drops is the last of its line."""
    kept = [row for row in ablation.rows[1:] if row.kept]
    order = [*kept[-1].features, *(row.removed for row in reversed(kept))]
    values = {(row.step, row.removed): row.value for row in ablation.rows}
    rows = [
        [str(step), *(figure_text(values[step, name]) for name in order if (step, name) in values)]
        for step in range(1, len(kept) + 1)
    ]
    explanation = "A cell is the result without its column's block. Each step drops the rightmost."
    return ["Step", *order], rows, explanation


def _by_prompt(ablation: Ablation) -> _TableParts:
    """Jiang et al.'s table 3."""
    rows = [
        [row.variant, *map(figure_text, (*row.by_prompt.values(), row.value))]
        for row in ablation.rows
    ]
    return ["Variant", *ablation.rows[0].by_prompt, "All"], rows, "A column is a prompt."


def _changes(ablation: Ablation) -> _TableParts:
    rows = [[ablation.label(row), figure_text(row.value), *row.change] for row in ablation.rows]
    header = ["Configuration", ablation.metric.upper(), "Change", "95% interval", "p"]
    return header, rows, "Intervals and t-tests are paired with the full model."


def _save_plot(ablation: Ablation, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure as Picture

    full, *rows = ablation.rows
    name, higher = ablation.metric.upper(), CRITERIA[ablation.metric].higher_is_better
    as_text = {"text.parse_math": False, "text.usetex": False, "axes.formatter.use_mathtext": False}
    with rc_context(as_text), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        height = min(1.7 + INCHES_A_ROW * len(rows), TALLEST)
        picture = Picture(figsize=(8, height), dpi=150, layout="constrained")
        axes = picture.subplots()
        axes.axvline(0, color="black", linewidth=0.8)
        for place, row in enumerate(rows):
            colour = (BETTER if row.is_better else WORSE) if row.significant else UNCLEAR
            if row.ends:
                axes.hlines(place, *row.ends, color=colour, linewidth=1.5)
            if row.delta is not None:
                axes.plot(row.delta, place, "D" if row.kept else "o", color=colour, markersize=5)
            if place and row.step != rows[place - 1].step:
                axes.axhline(place - 0.5, color="#d1d5db", linewidth=0.6)
        labels = [shorten(ablation.label(row), 40) for row in rows]
        better = "higher" if higher else "lower"
        legend = f"Change in {name}, with its 95% interval ({better} is better)"
        if ablation.strategy == BACKWARD:
            labels = [f"step {row.step}: {label}" for row, label in zip(rows, labels, strict=True)]
            legend += "\nA diamond marks the configuration that the next step starts from"
        axes.set_yticks(range(len(rows)), labels)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(legend)
        axes.set_title(f"Against the full model, whose {name} is {figure_text(full.value)}")
        axes.spines[["top", "right"]].set_visible(False)
        picture.savefig(path, format="png")


def write_comparison(
    comparison: Comparison, folder: str | Path, *, inputs: Iterable[Path] = ()
) -> None:
    """Write comparison.csv and comparison.tex."""
    rows = [
        (figure, {"best": int(is_best), "significant": int(figure.significant)})
        for target in comparison.runs
        for column in zip(*comparison.systems(target)[2].values(), strict=True)
        for _, is_best, figure in column
        if figure
    ]
    with COMPARISON.writing(Path(folder), inputs) as staging:
        _write_rows(staging / "comparison.csv", (*COMPARISON_COLUMNS, "best", "significant"), rows)
        tables = (_systems_table(comparison, target) for target in comparison.runs)
        write_page("\n".join(tables), staging / "comparison.tex")


def _systems_table(comparison: Comparison, target: str) -> str:
    runs, (prompts, metrics, systems) = comparison.runs[target], comparison.systems(target)

    def text(cell: Cell) -> str:
        found, figure = latex.BOLD + cell.text if cell.is_best else cell.text, cell.figure
        if figure and figure.significant:
            found += "*"
        if figure and figure.metric == metrics[0] and figure.low is not None:
            found += f"\n[{figure_text(figure.low)}, {figure_text(figure.high)}]"
        return found

    # A bare table of scores does not know which corpus it is for.
    rated = min(runs.values(), key=lambda run: "inputs" not in run.record)
    first = next(figure for figure in comparison.figures if figure.target == target)
    methods: dict[str, list[str]] = {}
    for name, results in runs.items():
        methods.setdefault(latex.describe_method(results), []).append(_short(name))
    each = [f"{first_few(names)}: {method}" for method, names in methods.items()]
    corpus = latex.describe_corpus(rated, first.essays or 0, len(first.by_prompt))
    caption = [
        f"Agreement with the ratings on {corpus}; {'; '.join(each if each[1:] else methods)}."
    ]
    if prompts:
        caption.append(f"The columns before {metrics[0].upper()} give it for each prompt.")
        caption.append(HOW_FIGURES_COMBINE if POOLED in metrics else "The rest are their means.")
    lower = [metric.upper() for metric in metrics if not CRITERIA[metric].higher_is_better]
    caption += [
        f"Lower is better for {', '.join(lower)}." if lower else "Higher is better.",
        "The best system is in bold, and brackets hold 95% bootstrap intervals.",
        f"* marks a difference from {_short(first.run)} whose paired 95% interval leaves out 0.",
        *{raters_note(figure) for figure in comparison.raters if figure.target == target},
    ]
    return latex.table(
        ["System", *prompts, *map(str.upper, metrics)],
        [[name, *map(text, cells)] for name, cells in systems.items()],
        " ".join(caption),
        f"runs-{latex.corpus_name(rated)}-{target}-{_short('-'.join(runs))}",
    )


def _short(name: str) -> str:
    return shorten(name, latex.LONGEST_IN_CAPTION)
