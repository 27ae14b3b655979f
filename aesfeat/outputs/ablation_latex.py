"""An ablation as a LaTeX table that needs no package."""

import re
from collections.abc import Sequence

from aesfeat.evaluation.ablation import BACKWARD, COMPONENTS, Ablation, AblationRow
from aesfeat.evaluation.compare import change_cells, figure_text
from aesfeat.stats.agreement import CRITERIA

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # Braces keep these from joining a neighbour, or being read as an option of a row's end.
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def escaped(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"-(?=-)", "-{}", printable.translate(ESCAPES))


def latex_table(ablation: Ablation) -> str:
    layout = {BACKWARD: _triangle, COMPONENTS: _by_prompt}.get(ablation.strategy, _changes)
    header, rows, explanation = layout(ablation)
    direction = "higher" if CRITERIA[ablation.metric].higher_is_better else "lower"
    results = ablation.results
    caption = (
        f"{ablation.metric.upper()} ({direction} is better; {results.protocol}, adapt "
        f"{results.adapt}). The full model has {_number(ablation.rows[0].value)}. {explanation}"
    )
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        r"\hline",
        _line([escaped(name) for name in header]),
        r"\hline",
        *(_line([*row, *[""] * (len(header) - len(row))]) for row in rows),
        r"\hline",
        r"\end{tabular}",
        rf"\caption{{{caption}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


_TableParts = tuple[list[str], list[list[str]], str]
"""A header of plain text, rows of LaTeX, and the end of the caption."""


def _triangle(ablation: Ablation) -> _TableParts:
    """Persing & Ng's table 5: the block that a step drops is the last of its line."""
    kept = [row for row in ablation.rows[1:] if row.kept]
    order = [*kept[-1].features, *(row.removed for row in reversed(kept))]
    values = {(row.step, row.removed): row.value for row in ablation.rows}
    rows = [
        [str(step), *(_number(values[step, name]) for name in order if (step, name) in values)]
        for step in range(1, len(kept) + 1)
    ]
    explanation = "A cell is the result without its column's block. Each step drops the rightmost."
    return ["Step", *order], rows, explanation


def _by_prompt(ablation: Ablation) -> _TableParts:
    """Jiang et al.'s table 3."""
    rows = [
        [escaped(row.variant), *map(_number, (*row.by_prompt.values(), row.value))]
        for row in ablation.rows
    ]
    return ["Variant", *ablation.rows[0].by_prompt, "All"], rows, "A column is a prompt."


def _changes(ablation: Ablation) -> _TableParts:
    rows = [
        [escaped(ablation.label(row)), _number(row.value), *(_change(row) if row.step else [])]
        for row in ablation.rows
    ]
    header = ["Configuration", ablation.metric.upper(), "Change", "95% interval", "p"]
    return header, rows, "Intervals and t-tests are paired with the full model."


def _change(row: AblationRow) -> list[str]:
    return list(map(_in_math, change_cells(row.delta, row.delta_low, row.delta_high, row.p)))


def _number(value: float | None) -> str:
    return _in_math(figure_text(value))


def _in_math(text: str) -> str:
    return re.sub(r"(< )?[-+]?\d+\.\d+", r"$\g<0>$", text)


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
