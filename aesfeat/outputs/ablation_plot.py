"""An ablation as a picture: each configuration's change from the full model, with its interval."""

import warnings
from pathlib import Path

from aesfeat.evaluation.ablation import BACKWARD, Ablation
from aesfeat.evaluation.compare import figure_text
from aesfeat.outputs.render import shorten
from aesfeat.stats.agreement import CRITERIA

BETTER, WORSE, UNCLEAR = "#1a7f4b", "#b3261e", "#6b7280"
INCHES_A_ROW, TALLEST = 0.28, 100


def save_plot(ablation: Ablation, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    full, *rows = ablation.rows
    name, higher = ablation.metric.upper(), CRITERIA[ablation.metric].higher_is_better
    as_text = {"text.parse_math": False, "text.usetex": False, "axes.formatter.use_mathtext": False}
    with rc_context(as_text), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        height = min(1.7 + INCHES_A_ROW * len(rows), TALLEST)
        figure = Figure(figsize=(8, height), dpi=150, layout="constrained")
        axes = figure.subplots()
        axes.axvline(0, color="black", linewidth=0.8)
        for place, row in enumerate(rows):
            colour = UNCLEAR
            if row.ends and row.ends[0] * row.ends[1] > 0:
                colour = BETTER if (row.ends[0] > 0) == higher else WORSE
            if row.ends:
                axes.hlines(place, *row.ends, color=colour, linewidth=1.5)
            if row.delta is not None:
                axes.plot(row.delta, place, "D" if row.kept else "o", color=colour, markersize=5)
            if place and row.step != rows[place - 1].step:
                axes.axhline(place - 0.5, color="#d1d5db", linewidth=0.6)
        steps = ablation.strategy == BACKWARD
        labels = [f"step {row.step}: " * steps + shorten(ablation.label(row), 40) for row in rows]
        axes.set_yticks(range(len(rows)), labels)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(
            f"Change in {name}, with its 95% interval ({'higher' if higher else 'lower'} is better)"
            + "\nA diamond marks the configuration that the next step starts from" * steps
        )
        axes.set_title(f"Against the full model, whose {name} is {figure_text(full.value)}")
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path, format="png")
