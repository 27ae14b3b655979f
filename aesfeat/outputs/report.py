"""Gathers what `report.html` shows. Every list is capped, so the page stays light."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Essay
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.ablation import Ablation
from aesfeat.evaluation.in_use import second_reading
from aesfeat.evaluation.metrics import Json, metrics
from aesfeat.evaluation.results import Evaluated, Results
from aesfeat.models.scores import FLAG_MEANINGS, READ_TODAY, REASONS, Score, describe_flags
from aesfeat.outputs import verdicts as in_use
from aesfeat.outputs.concerns import concerns
from aesfeat.outputs.render import plain, render, write_page
from aesfeat.outputs.verdicts import TARGETS, headline, targets_headline
from aesfeat.stats import verdicts
from aesfeat.stats.agreement import CRITERIA, TOLERANCE
from aesfeat.stats.summary import Sample

MOST_FLAGGED = 20
MOST_DISAGREEMENTS = 12

Example = tuple[Essay, Score]
MOST_PROMPT_ROWS = 50
MOST_PANELS = 24
MOST_GROUP_ROWS = 25

MOST_BANDS = 11
CONTINUOUS_BANDS = 10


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


@dataclass(frozen=True)
class Bands:
    """The part of a scale that is in use, cut into few enough bands to draw."""

    labels: list[str]
    edges: np.ndarray
    """Where each band but the first begins."""
    merged: bool

    @classmethod
    def covering(cls, scale: Scale, values: np.ndarray) -> "Bands":
        if scale.step is None:
            cuts = np.linspace(scale.minimum, scale.maximum, CONTINUOUS_BANDS + 1)
            labels = [f"{plain(cuts[i])}–{plain(cuts[i + 1])}" for i in range(CONTINUOUS_BANDS)]
            return cls(labels, cuts[1:-1], merged=True)
        low, high = scale.minimum, scale.maximum
        if scale.point_count > MOST_BANDS:
            low, high = scale.snap([values.min(), values.max()])
        points = round((high - low) / scale.step) + 1
        width = math.ceil(points / MOST_BANDS)
        starts = low + scale.step * np.arange(0, points, width)
        stops = np.minimum(starts + scale.step * (width - 1), high)
        names = (
            dict.fromkeys(scale.level_of(end) or plain(end) for end in ends)
            for ends in zip(starts, stops, strict=True)
        )
        return cls(["–".join(name) for name in names], starts[1:] - scale.step / 2, width > 1)

    def index(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges, values, side="right")

    def shares(self, values: np.ndarray) -> list[float]:
        return (np.bincount(self.index(values), minlength=len(self.labels)) / len(values)).tolist()


@dataclass(frozen=True)
class Quartiles:
    label: str
    n: int
    rating: float
    """The band's mean human rating."""
    values: list[float]


@dataclass(frozen=True)
class Panel:
    prompt: str | None
    """None for all prompts together."""
    scale: Scale
    bands: Bands
    rated: int
    unrated: int
    confusion: list[list[int]]
    """A row for each human band and a column for each machine band."""
    distributions: dict[str, list[float]]
    quartiles: list[Quartiles]


def panels(results: Results, evaluated: Evaluated, prompts: list[str]) -> list[Panel]:
    """One for each of `prompts` that has scores, after one for the run if all share a scale."""
    unrated: dict[str, list[float]] = {prompt: [] for prompt in results.corpus.prompts}
    for score in results.scores:
        if score.human is None and score.score is not None:
            unrated[score.prompt].append(score.score)
    scales = {name: prompt.known_scale for name, prompt in results.corpus.prompts.items()}
    found = [
        _panel(name, scales[name], evaluated.sample.take(evaluated.by_prompt[name]), unrated[name])
        for name in prompts
    ]
    if (shared := evaluated.shared_scale) and len(scales) > 1:
        rest = [s for name, scores in unrated.items() if scales[name] == shared for s in scores]
        found.insert(0, _panel(None, shared, evaluated.sample, rest))
    return [panel for panel in found if panel]


def _panel(prompt: str | None, scale: Scale, sample: Sample, unrated: list[float]) -> Panel | None:
    series = {"human": sample.human, "machine": sample.score, "unrated": np.array(unrated)}
    series = {name: values for name, values in series.items() if len(values)}
    if not series:
        return None
    bands = Bands.covering(scale, np.concatenate(list(series.values())))
    size, human = len(bands.labels), bands.index(sample.human)
    cells = np.bincount(human * size + bands.index(sample.score), minlength=size * size)
    quartiles = [
        Quartiles(
            label,
            int(rows.sum()),
            float(sample.human[rows].mean()),
            np.quantile(sample.raw[rows], [0.25, 0.5, 0.75]).tolist(),
        )
        for band, label in enumerate(bands.labels)
        if (rows := human == band).any()
    ]
    confusion = cells.reshape(size, size).tolist()
    shares = {name: bands.shares(values) for name, values in series.items()}
    return Panel(prompt, scale, bands, len(sample), len(unrated), confusion, shares, quartiles)
