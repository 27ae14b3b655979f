"""Confusion matrices, score distributions and quartiles by human rating."""

import math
from dataclasses import dataclass

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Evaluated, Results
from aesfeat.outputs.render import plain
from aesfeat.stats.summary import Sample

MOST_BANDS = 11
CONTINUOUS_BANDS = 10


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
