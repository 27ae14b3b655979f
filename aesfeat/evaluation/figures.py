"""A run's figure on one metric, and its change from another run's on the same essays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field

from aesfeat.evaluation.metrics import defined
from aesfeat.evaluation.results import Results
from aesfeat.stats.agreement import CRITERIA
from aesfeat.stats.paired import Estimate, bounds, difference, estimate
from aesfeat.support.messages import unknown

POOLED = "pc"


@dataclass(frozen=True)
class Figure:
    """An undefined number is None."""

    metric: str
    value: float | None
    """As `metrics.json` gives it under `mean`, or for `pc` as `pooled_unit_pc`."""
    low: float | None = None
    high: float | None = None
    delta: float | None = None
    """The value minus that of the run which it is tested against."""
    delta_low: float | None = None
    delta_high: float | None = None
    p: float | None = None
    essays: int | None = None
    by_prompt: Mapping[str, float | None] = field(default_factory=dict)
    target: str = ""
    run: str = ""

    @property
    def ends(self) -> tuple[float, float] | None:
        low, high = self.delta_low, self.delta_high
        return None if low is None or high is None else (low, high)

    @property
    def significant(self) -> bool:
        return self.ends is not None and self.ends[0] * self.ends[1] > 0

    @property
    def is_better(self) -> bool:
        """To be asked of a significant change."""
        return ((self.delta_low or 0) > 0) == CRITERIA[self.metric].higher_is_better

    @property
    def change(self) -> list[str]:
        """A table's cells for the change, its interval and p."""
        ends = " to ".join(figure_text(end, "+") for end in self.ends or [None])
        chance = "< 0.001" if self.p is not None and self.p < 0.001 else figure_text(self.p)
        return [figure_text(self.delta, "+"), ends, chance]


def figures_of(runs: Sequence[Results], metric: str, seed: int) -> Iterator[Figure]:
    """Each run's, with the later ones tested against the first."""
    estimates, by_prompt = zip(*(_measured(run, metric, seed) for run in runs), strict=True)
    for run, own, prompts in zip(runs, estimates, by_prompt, strict=True):
        change = map(defined, astuple(difference(estimates[0], own)))
        delta, least, most, p = [None] * 4 if own is estimates[0] else change
        value, low, high = map(defined, (own.value, *bounds(own)))
        essays = len(run.evaluated.essays)
        yield Figure(metric, value, low, high, delta, least, most, p, essays, prompts)


def _measured(run: Results, metric: str, seed: int) -> tuple[Estimate, dict[str, float | None]]:
    """The figure of the whole run, and each prompt's."""
    criterion, sample, prompts = CRITERIA[metric], run.evaluated.sample, run.evaluated.by_prompt
    human, system = sample.human, sample.score if criterion.uses_grid else sample.raw
    by_prompt = {
        prompt: defined(criterion.function(human[rows], system[rows]))
        for prompt, rows in prompts.items()
        if len(rows)
    }
    if pooled := metric == POOLED:
        human, system = run.evaluated.on_unit_scales(run.scales)
    whole = estimate(metric, human, system, list(prompts.values()), pooled=pooled, seed=seed)
    return whole, by_prompt


def checked_metric(name: str) -> str:
    if name.lower() not in CRITERIA:
        raise unknown("metric", name, CRITERIA)
    return name.lower()


def figure_text(value: float | None, sign: str = "") -> str:
    return "undefined" if value is None else f"{value:{sign}z.3f}"
