"""An ablation's files, and its table for the terminal."""

from collections.abc import Iterable
from pathlib import Path

from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.evaluation.ablation import BACKWARD, COMPONENTS, Ablation
from aesfeat.evaluation.compare import change_cells, figure_text
from aesfeat.outputs.ablation_latex import latex_table
from aesfeat.outputs.ablation_plot import save_plot
from aesfeat.outputs.render import write_page
from aesfeat.outputs.report import write_report
from aesfeat.outputs.run_files import write_figures
from aesfeat.support.output_folders import Output

COLUMNS = ("step", "removed", "features", "value", "delta", "delta_low", "delta_high", "p")
MOST_PROMPTS_SHOWN = 8
ABLATION = Output("ablation")


def write_ablation(ablation: Ablation, folder: str | Path, *, inputs: Iterable[Path] = ()) -> None:
    """Write ablation.csv, ablation.tex, ablation.png, report.html and the full model's figures."""
    results = ablation.results
    with ABLATION.writing(Path(folder), [*results.corpus.sources, *inputs]) as staging:
        _write_rows(ablation, staging / "ablation.csv")
        write_page(latex_table(ablation), staging / "ablation.tex")
        save_plot(ablation, staging / "ablation.png")
        measured = write_figures(results, staging)
        write_report(results, staging / "report.html", measured=measured, ablation=ablation)


def ablation_table(ablation: Ablation) -> tuple[list[str], list[list[str]]]:
    prompts = list(ablation.rows[0].by_prompt)
    if ablation.strategy != COMPONENTS or len(prompts) > MOST_PROMPTS_SHOWN:
        prompts = []
    header = ["configuration", *prompts, ablation.metric.upper(), "change", "95% interval", "p"]
    rows = [
        [
            ablation.label(row),
            *map(figure_text, (*(row.by_prompt[prompt] for prompt in prompts), row.value)),
            *(
                change_cells(row.delta, row.delta_low, row.delta_high, row.p)
                if row.step
                else [""] * 3
            ),
        ]
        for row in ablation.rows
    ]
    if ablation.strategy != BACKWARD:
        return header, rows
    return ["step", *header, "dropped"], [
        [str(row.step), *cells, row.removed if row.kept else ""]
        for row, cells in zip(ablation.rows, rows, strict=True)
    ]


def _write_rows(ablation: Ablation, path: Path) -> None:
    # The prefix also keeps a spreadsheet from reading a prompt's name as a formula.
    prompts = [f"prompt:{prompt}" for prompt in ablation.rows[0].by_prompt]
    rows = (
        [
            *(row.step, row.removed, ";".join(row.features), row.value),
            *(row.delta, row.delta_low, row.delta_high, row.p),
            *(int(row.kept) if ablation.strategy == BACKWARD else None, row.variant),
            *row.by_prompt.values(),
        ]
        for row in ablation.rows
    )
    write_csv(path, [*COLUMNS, "kept", "variant", *prompts], rows)
