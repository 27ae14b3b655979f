"""Gathers what `report.html` shows. Every list is capped, so the page stays light."""

from collections.abc import Mapping
from pathlib import Path

from aesfeat.evaluation.ablation import Ablation
from aesfeat.evaluation.metrics import Json, metrics
from aesfeat.evaluation.results import Evaluated, Results
from aesfeat.models.scores import describe_flags
from aesfeat.outputs.render import render, write_page
from aesfeat.outputs.report import examples
from aesfeat.outputs.report.headline import TARGETS, headline
from aesfeat.outputs.report.panels import panels
from aesfeat.outputs.scores_file import level_name
from aesfeat.stats import verdicts
from aesfeat.stats.agreement import CRITERIA

MOST_PROMPT_ROWS = 50
MOST_PANELS = 24
MOST_GROUP_ROWS = 25


def write_report(
    results: Results,
    path: Path,
    *,
    measured: Json | None = None,
    ablation: Ablation | None = None,
) -> None:
    """Write one self-contained page. `measured` is `metrics(results)`, if the caller has it."""
    measured = measured or metrics(results)
    evaluated = Evaluated.of(results)
    prompts = _most_telling(measured["prompts"], MOST_PROMPT_ROWS)
    page = render(
        "report.html",
        results=results,
        measured=measured,
        counts=measured["counts"],
        headline=headline(measured),
        prompts=prompts,
        panels=panels(results, evaluated, list(_most_telling(prompts, MOST_PANELS))),
        most_panels=MOST_PANELS,
        groups={
            column: _most_telling(values, MOST_GROUP_ROWS)
            for column, values in measured["groups"].items()
        },
        has_intervals=any(score.low is not None for score in results.scores),
        block_shares=_block_shares(results.contributions),
        flagged=examples.flagged(results),
        flag_meanings=examples.FLAG_MEANINGS,
        disagreements=examples.disagreements(results, evaluated),
        ablation=ablation,
        criteria=CRITERIA,
        verdicts=verdicts,
        targets=TARGETS,
        describe_flags=describe_flags,
        level_name=level_name,
    )
    write_page(page, path)


def _most_telling(entries: Json, most: int) -> Json:
    """The failing entries and then the largest, up to `most`, in their own order."""

    def rank(name: str) -> tuple[bool, int]:
        return verdicts.FAIL not in entries[name]["verdicts"].values(), -entries[name]["n"]

    kept = set(sorted(entries, key=rank)[:most])
    return {name: entry for name, entry in entries.items() if name in kept}


def _block_shares(contributions: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """Each block's share of the blocks' summed spreads, averaged over prompts, largest first."""
    varying = [blocks for blocks in contributions.values() if sum(blocks.values()) > 0]
    shares: dict[str, float] = {}
    for blocks in varying:
        for block, spread in blocks.items():
            shares[block] = shares.get(block, 0) + spread / sum(blocks.values()) / len(varying)
    return dict(sorted(shares.items(), key=lambda item: -item[1]))
