"""Gathers what `report.html` shows. Every list is capped, so the page stays light."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Essay
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.ablation import Ablation
from aesfeat.evaluation.in_use import second_reading
from aesfeat.evaluation.levels import Bands
from aesfeat.evaluation.metrics import Json
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import FLAG_MEANINGS, READ_TODAY, REASONS, Score, describe_flags
from aesfeat.outputs import advice
from aesfeat.outputs import verdicts as words
from aesfeat.outputs.concerns import concerns
from aesfeat.outputs.render import render, write_page
from aesfeat.stats import verdicts
from aesfeat.stats.agreement import CRITERIA, TOLERANCE
from aesfeat.stats.severity import HARSH, LENIENT
from aesfeat.stats.summary import Sample

MOST_FLAGGED = 20
MOST_DISAGREEMENTS = 12
MOST_PROMPT_ROWS = 50
MOST_PANELS = 24
MOST_GROUP_ROWS = 25
MOST_RATER_ROWS = 50

Example = tuple[Essay, Score]


@dataclass(frozen=True)
class Flagged:
    counts: dict[str, int]
    """Essays with each flag, the commonest first."""
    examples: list[Example]


def _flagged(results: Results) -> Flagged:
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


def _discounts(results: Results) -> Flagged:
    """Essays with each reason for discounting, and those that lost most text."""
    cut = [(e, s) for e, s in zip(results.corpus, results.scores, strict=True) if s.discounted]
    cut.sort(key=lambda pair: sum(found.start - found.stop for found in pair[1].discounted))
    counts = Counter(r for _, s in cut for r in dict.fromkeys(d.reason for d in s.discounted))
    return Flagged(dict(counts.most_common()), cut[:MOST_FLAGGED])


def _disagreements(results: Results) -> list[Example]:
    """Ranked by the gap as a share of the scale, so that wide scales don't fill the list."""
    evaluated, sample = results.evaluated, results.evaluated.sample
    spans = np.array([results.scales[essay.prompt].span for essay in evaluated.essays])
    gaps = np.abs(sample.score - sample.human) / spans
    order = np.lexsort((-np.abs(sample.unrounded - sample.human) / spans, -gaps))
    chosen = order[gaps[order] > TOLERANCE][:MOST_DISAGREEMENTS]
    return [(evaluated.essays[row], evaluated.scores[row]) for row in chosen]


def write_report(
    results: Results, path: Path, measured: Json, study: Ablation | None = None
) -> None:
    """Write one self-contained page. `measured` is `metrics(results)`."""
    context = _opening(results, measured) | {"concerns": concerns(results)}
    if not results.parts:
        write_page(_sections(results, measured, study, context), path)
        return
    parts, headlines = {}, {}
    for number, (target, own) in enumerate(results.parts.items(), start=1):
        figures = measured["targets"][target]
        opening = _opening(own, figures) | {"prefix": f"t{number}-"}
        parts[target] = _sections(own, figures, study and study.targets[target], opening)
        headlines[target] = opening["headline"]
    write_page(render("targets.html", parts=parts, headlines=headlines, **context), path)


def _opening(results: Results, measured: Json) -> Json:
    """What every page's verdict needs. A part of a page has a `prefix` for its anchors."""
    return {
        "prefix": "",
        "concerns": [],
        "read_today": READ_TODAY,
        "results": results,
        "corpus": results.corpus,
        "measured": measured,
        "counts": measured["counts"],
        "headline": words.headline(measured),
        "warnings": advice.batch_sentences(measured, only_warnings=True),
        "verdicts": verdicts,
        "words": words,
    }


def _sections(results: Results, measured: Json, study: Ablation | None, opening: Json) -> str:
    prompts = _most_telling(measured["prompts"], MOST_PROMPT_ROWS)
    charted = _most_telling(prompts, MOST_PANELS)
    return render(
        "report.html",
        **opening,
        prompts=prompts,
        charted=charted,
        panels=_panels(results, charted),
        groups={
            column: _most_telling(values, MOST_GROUP_ROWS)
            for column, values in measured["groups"].items()
        },
        raters=_most_telling(measured["raters"], MOST_RATER_ROWS),
        has_intervals=any(score.low is not None for score in results.scores),
        block_shares=_block_shares(results.contributions),
        flagged=_flagged(results),
        flag_meanings=FLAG_MEANINGS,
        discounts=_discounts(results),
        reasons=REASONS,
        disagreements=_disagreements(results),
        second_reading=measured.get("second_reader") and second_reading(results),
        ablation=study,
        advice=advice,
        criteria=CRITERIA,
        describe_flags=describe_flags,
    )


def _most_telling(entries: Json, most: int) -> Json:
    """The failing entries and then the largest, up to `most`, in their own order."""

    def rank(name: str) -> tuple[bool, int]:
        entry = entries[name]
        found = {entry.get("verdict"), *entry.get("verdicts", {}).values()}
        return found.isdisjoint((verdicts.FAIL, HARSH, LENIENT)), -entry["n"]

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


def _panels(results: Results, prompts: Iterable[str]) -> list[Panel]:
    """One for each of `prompts` that has scores, after one for the run if all share a scale."""
    unrated: dict[str, list[float]] = {prompt: [] for prompt in results.corpus.prompts}
    for score in results.scores:
        if score.human is None and score.score is not None:
            unrated[score.prompt].append(score.score)
    evaluated, scales = results.evaluated, results.scales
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
