"""Gathers what `report.html` shows. Every list is capped, so the page stays light."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Essay
from aesfeat.evaluation.ablation import Ablation
from aesfeat.evaluation.metrics import Json, metrics
from aesfeat.evaluation.results import Evaluated, Results
from aesfeat.evaluation.second_reader import second_reading
from aesfeat.models.scores import FLAG_MEANINGS, READ_TODAY, REASONS, Score, describe_flags
from aesfeat.outputs import in_use
from aesfeat.outputs.concerns import concerns
from aesfeat.outputs.render import render, write_page
from aesfeat.outputs.report.headline import TARGETS, headline, targets_headline
from aesfeat.outputs.report.panels import panels
from aesfeat.stats import verdicts
from aesfeat.stats.agreement import CRITERIA, TOLERANCE

MOST_FLAGGED = 20
MOST_DISAGREEMENTS = 12

Example = tuple[Essay, Score]
MOST_PROMPT_ROWS = 50
MOST_PANELS = 24
MOST_GROUP_ROWS = 25


@dataclass(frozen=True)
class Flagged:
    counts: dict[str, int]
    """Essays with each flag, the commonest first."""
    examples: list[Example]


def flagged(results: Results) -> Flagged:
    """Examples take turns by flag, so that a common flag doesn't hide a rare one."""
    rows: dict[str, list[int]] = {}
    for row, score in enumerate(results.scores):
        for name in dict.fromkeys(flag.name for flag in score.warnings):
            rows.setdefault(name, []).append(row)
    rows = dict(sorted(rows.items(), key=lambda item: -len(item[1])))
    turns = chain.from_iterable(islice(zip_longest(*rows.values()), MOST_FLAGGED))
    chosen = list(dict.fromkeys(row for row in turns if row is not None))[:MOST_FLAGGED]
    return Flagged(
        {name: len(found) for name, found in rows.items()},
        [(results.corpus.essays[row], results.scores[row]) for row in chosen],
    )


def discounts(results: Results) -> Flagged:
    """Essays with each reason for discounting, and those that lost most text."""
    cut = [(e, s) for e, s in zip(results.corpus, results.scores, strict=True) if s.discounted]
    cut.sort(key=lambda pair: sum(found.start - found.stop for found in pair[1].discounted))
    counts = Counter(r for _, s in cut for r in dict.fromkeys(d.reason for d in s.discounted))
    return Flagged(dict(counts.most_common()), cut[:MOST_FLAGGED])


def disagreements(results: Results, evaluated: Evaluated) -> list[Example]:
    """Ranked by the gap as a share of the scale, so that wide scales don't fill the list."""
    sample = evaluated.sample
    spans = np.ones(len(sample))
    for prompt, rows in evaluated.by_prompt.items():
        spans[rows] = results.corpus.prompts[prompt].known_scale.span
    gaps = np.abs(sample.score - sample.human) / spans
    order = np.lexsort((-np.abs(sample.unrounded - sample.human) / spans, -gaps))
    chosen = evaluated.rows[order[gaps[order] > TOLERANCE][:MOST_DISAGREEMENTS]]
    return [(results.corpus.essays[row], results.scores[row]) for row in chosen]


def write_report(
    results: Results,
    path: Path,
    *,
    measured: Json | None = None,
    ablation: Ablation | None = None,
) -> None:
    """Write one self-contained page. `measured` is `metrics(results)`, if the caller has it."""
    measured = measured or metrics(results)
    if not results.parts:
        write_page(_page(results, measured, ablation), path)
        return
    parts = {
        target: _page(
            results.parts[target], own, ablation and ablation.targets[target], f"t{number}-"
        )
        for number, (target, own) in enumerate(measured["targets"].items(), start=1)
    }
    headlines = {target: headline(own) for target, own in measured["targets"].items()}
    context = {"results": results, "measured": measured, "parts": parts, "headlines": headlines}
    warnings = in_use.batch_sentences(measured, only_warnings=True)
    page = render(
        "targets.html",
        headline=targets_headline(measured),
        verdicts=verdicts,
        warnings=warnings,
        concerns=concerns(results),
        read_today=READ_TODAY,
        **context,
    )
    write_page(page, path)


def _page(results: Results, measured: Json, ablation: Ablation | None, prefix: str = "") -> str:
    """With a `prefix` for its anchors, only what belongs in a page of several targets."""
    evaluated = Evaluated.of(results)
    prompts = _most_telling(measured["prompts"], MOST_PROMPT_ROWS)
    return render(
        "report.html",
        prefix=prefix,
        concerns=[] if prefix else concerns(results),
        read_today=READ_TODAY,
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
        flagged=flagged(results),
        flag_meanings=FLAG_MEANINGS,
        discounts=discounts(results),
        reasons=REASONS,
        disagreements=disagreements(results, evaluated),
        in_use=in_use,
        warnings=in_use.batch_sentences(measured, only_warnings=True),
        second_reading=measured.get("second_reader") and second_reading(results),
        ablation=ablation,
        criteria=CRITERIA,
        verdicts=verdicts,
        targets=TARGETS,
        describe_flags=describe_flags,
    )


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
