"""An ablation study: the full model, then each configuration, tested against it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.experiment import Experiment
from aesfeat.evaluation.figures import POOLED, Figure, checked_metric, figure_text, figures_of
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.reuse import ReusingExperiment, scratch_folder
from aesfeat.evaluation.rounds import Folds
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.selection import Selection
from aesfeat.models.recipe import Plan, Recipe
from aesfeat.models.splits import learnable_targets
from aesfeat.stats.agreement import CRITERIA
from aesfeat.support.context import Tally, in_context
from aesfeat.support.messages import AesfeatError, notice, option, unknown
from aesfeat.support.workspace import Workspace

DEFAULT_METRIC, MOST_PROMPTS_SHOWN = "qwk", 8
BACKWARD, LEAVE_ONE_OUT, EACH_ALONE, COMPONENTS = STRATEGIES = (
    "backward",
    "leave-one-out",
    "each-alone",
    "components",
)


@dataclass(frozen=True, kw_only=True)
class AblationRow(Figure):
    """One row of `ablation.csv`, tested against the full model. That is step 0."""

    step: int
    removed: str
    features: tuple[str, ...]
    kept: bool = False
    """Backward elimination went on from this configuration."""
    variant: str = ""

    @property
    def change(self) -> list[str]:
        return super().change if self.step else ["", "", ""]


@dataclass(frozen=True)
class Ablation:
    metric: str
    strategy: str
    rows: tuple[AblationRow, ...]
    """For each target in turn, the full model first."""
    notes: tuple[str, ...]
    results: Results
    """The full model's, as `evaluate` gives them."""

    @property
    def targets(self) -> dict[str, "Ablation"]:
        """Each target's study."""
        return {
            name: replace(self, rows=tuple(r for r in self.rows if r.target == name), results=own)
            for name, own in self.results.targets.items()
        }

    @property
    def reach(self) -> float:
        """Half the width of a chart that holds every change and its interval."""
        values = (value for row in self.rows for value in (row.delta, *(row.ends or ())))
        return 1.05 * max((abs(value) for value in values if value), default=0.01)

    def table(self) -> tuple[list[str], list[list[str]]]:
        prompts = list(self.rows[0].by_prompt)
        if self.strategy != COMPONENTS or len(prompts) > MOST_PROMPTS_SHOWN:
            prompts = []
        header = ["configuration", *prompts, self.metric.upper(), "change", "95% interval", "p"]
        rows = []
        for row in self.rows:
            figures = map(figure_text, (*(row.by_prompt[prompt] for prompt in prompts), row.value))
            rows.append([self.label(row), *figures, *row.change])
        if self.strategy != BACKWARD:
            return header, rows
        return ["step", *header, "dropped"], [
            [str(row.step), *cells, row.removed if row.kept else ""]
            for row, cells in zip(self.rows, rows, strict=True)
        ]

    def label(self, row: AblationRow) -> str:
        if row.variant or not row.step:
            return row.variant or "full model"
        alone = self.strategy == EACH_ALONE
        return f"{row.features[0]} alone" if alone else f"without {row.removed}"


@dataclass(frozen=True)
class Configuration:
    plan: Plan
    removed: tuple[str, ...] = ()
    """What this step takes away: featurizers, or settings as `name=value`."""
    variant: str = ""
    """Its name among the scorer's components."""

    @property
    def features(self) -> tuple[str, ...]:
        return self.plan.selection.names


def ablate(
    corpus: Corpus,
    recipe: Recipe | None = None,
    *,
    metric: str = DEFAULT_METRIC,
    strategy: str = BACKWARD,
    folds: Folds = None,
    adapt: str = "none",
    anchors: Collection[str] | None = None,
    seeds: int = 1,
    workspace: Workspace | None = None,
) -> Ablation:
    """Refit and retune the model for each configuration, on the folds that `evaluate` uses."""
    metric, workspace = checked_metric(metric), workspace or Workspace()
    if strategy not in STRATEGIES:
        raise unknown("strategy", strategy, STRATEGIES)
    recipe = _tuned_for(metric, recipe or Recipe())
    with in_context() as context:
        before, catalog = context.work.copy(), recipe.catalog()
        pooled, parts = learnable_targets(corpus, recipe)
        # A scorer's components may be blocks of its paper that its defaults do without.
        blocks = (recipe.scorer_kind().paper_features or ()) if strategy == COMPONENTS else ()
        full, *others = _first_step(Plan.of(recipe, pooled, blocks), strategy, catalog)
        whole = ReusingExperiment(pooled, parts, full.plan, folds, adapt, anchors, seeds, workspace)
        studies = []
        with scratch_folder(workspace.cache) as scratch:
            for target in whole.targets:
                study = _Study(whole.only(target, scratch), metric, full)
                if strategy == BACKWARD:
                    study.eliminate(others, catalog)
                else:
                    study.rows += study.step(1, others)
                studies.append(study)
        found = {s.target: whole.recorded(full.plan, s.target, s.results) for s in studies}
    results = Results.of(found, corpus)
    record = {**results.record, "ablation": {"metric": metric, "strategy": strategy}}
    results = replace(results, record=record, notices=tuple(context.notices))
    tried = [configuration for study in studies for configuration in study.tried]
    work = _work(tried, context.work - before)
    notes = (*_method_notes(whole, results, full, metric, strategy), *side_effects(tried), work)
    return Ablation(metric, strategy, tuple(r for s in studies for r in s.rows), notes, results)


def _tuned_for(metric: str, recipe: Recipe) -> Recipe:
    """The full model is the run that is studied. A paper tunes for each of its own metrics."""
    scorer = recipe.scorer_kind()
    if scorer.metric_setting is None or not recipe.is_paper or metric == DEFAULT_METRIC:
        return recipe
    own = {scorer.metric_setting: metric, **recipe.settings.get(scorer.name, {})}
    return replace(recipe, settings={**recipe.settings, scorer.name: own})


def _first_step(plan: Plan, strategy: str, catalog: Catalog) -> list[Configuration]:
    """The full model, and the configurations that are known before any result is."""
    if strategy == COMPONENTS:
        return scorer_variants(plan, catalog)
    names = plan.selection.names
    if len(names) < 2:
        raise AesfeatError(
            f"An ablation needs two featurizers or more, and this model has only {names[0]}.",
            f"Name more with {option('features')}.",
        )
    left_out = [set(names) - {name} if strategy == EACH_ALONE else {name} for name in names]
    return [Configuration(plan), *(without(plan, blocks, catalog) for blocks in left_out)]


class _Study:
    def __init__(self, experiment: ReusingExperiment, metric: str, full: Configuration) -> None:
        self.experiment, self.metric = experiment, metric
        self.seed, self.tried = full.plan.seed, [full]
        (self.target,) = experiment.targets
        self.results = experiment.run([full.plan], "The full model")[0][self.target]
        self.rows = self._rows(0, [full], [self.results])

    def step(self, number: int, configurations: Sequence[Configuration]) -> list[AblationRow]:
        self.tried += configurations
        title = f"Step {number}, {len(configurations)} configurations"
        plans = [configuration.plan for configuration in configurations]
        runs = [run[self.target] for run in self.experiment.run(plans, title, with_flags=False)]
        return self._rows(number, configurations, runs)

    def eliminate(self, candidates: Sequence[Configuration], catalog: Catalog) -> None:
        """Drop the block that is missed least, until one is left. A tie drops the later block."""
        self.rows[0] = replace(self.rows[0], kept=True)
        sign = 1 if CRITERIA[self.metric].higher_is_better else -1
        for number in range(1, len(candidates)):
            rows = self.step(number, candidates)
            ranks = [(r.value is not None, sign * (r.value or 0), i) for i, r in enumerate(rows)]
            best = max(ranks)[-1]
            self.rows += [replace(row, kept=i == best) for i, row in enumerate(rows)]
            plan = candidates[best].plan
            candidates = [without(plan, {name}, catalog) for name in plan.selection.names]

    def _rows(
        self, step: int, configurations: Sequence[Configuration], runs: list[Results]
    ) -> list[AblationRow]:
        _, *figures = figures_of([self.results, *runs], self.metric, self.seed)
        return [
            AblationRow(
                **vars(replace(figure, target=self.target)),
                step=step,
                removed=";".join(tried.removed),
                features=tried.features,
                variant=tried.variant,
            )
            for tried, figure in zip(configurations, figures, strict=True)
        ]


def _method_notes(
    experiment: Experiment, results: Results, full: Configuration, metric: str, strategy: str
) -> Iterator[str]:
    scorer, name = full.plan.scorer, metric.upper()
    combined = "the mean over prompts"
    if metric == POOLED:
        combined = "pooled over prompts, with each scale mapped to [0, 1], as in Persing & Ng"
    setting = scorer.metric_setting
    tuned = f" for {getattr(scorer.settings, setting).upper()}" if setting else ""
    yield (
        f"{name} is {combined} ({results.protocol}, adapt {results.adapt}). Every configuration "
        f"is fitted and tuned{tuned} anew on the same folds."
    )
    yield (
        "Changes are from the full model, with 95% paired bootstrap intervals and paired t-tests "
        "over essays. Neither is corrected for the number of configurations."
    )
    if strategy == BACKWARD:
        yield (
            "Blocks are dropped by their test scores, so the best row is optimistic. The order "
            "describes this corpus; it is no way to choose features."
        )
    if experiment.seeds > 1:
        yield f"Each configuration's scores are the average of {experiment.seeds} seeds."
    if any(target.anchors for target in experiment.targets.values()):
        yield "Every configuration takes the full model's anchors."


def _work(tried: Sequence[Configuration], work: Tally) -> str:
    names = {name for configuration in tried for name in configuration.plan.selection.featurizers}

    def total(kind: str) -> int:
        return sum(work[kind, name] for name in names)

    return (
        f"Runs trained: {work['runs', 'played']:,}; "
        f"taken from the cache: {work['runs', 'resumed']:,}. "
        f"Gram matrices computed: {total('gram'):,}; featurizers fitted: {total('fitted'):,}; "
        f"rows of features measured: {total('measured'):,}."
    )


def without(
    plan: Plan, left_out: Collection[str], catalog: Catalog, changed: Collection[str] = ()
) -> Configuration:
    """The plan of the other featurizers. Only those whose settings are `changed` are made anew."""
    names = plan.selection.names
    made = {name: own for name, own in plan.selection.featurizers.items() if name not in changed}
    kept = [name for name in names if name not in left_out]
    selection = Selection.of(kept, lambda name: made.get(name) or catalog.featurizer(name))
    selection = replace(selection, replaced=tuple(plan.scorer.replaced(selection)))
    removed = tuple(name for name in names if name in left_out)
    return Configuration(replace(plan, selection=selection), removed)


def scorer_variants(plan: Plan, catalog: Catalog) -> list[Configuration]:
    """The scorer's components, the full variant first."""
    scorer, names = plan.scorer, set(plan.selection.names)
    if len(scorer.components) < 2:
        raise AesfeatError(
            f"The scorer {scorer.name} has no components to switch off.",
            f"Ablate its features instead, or give {option('model', 'pann')}.",
        )
    found: list[Configuration] = []
    for variant, changes in scorer.components.items():
        listed = changes.get("features", ())
        left_out = set(listed) if isinstance(listed, tuple | list | set) else {str(listed)}
        if names <= left_out or (left_out and not names & left_out):
            notice(f"Left out the variant {variant}: the features lack a block that sets it apart.")
            continue
        switches = {name: value for name, value in changes.items() if name != "features"}
        others = {name: switches.pop(name) for name in list(switches) if "." in name}
        varied = type(scorer)(**dict(scorer.settings) | switches)
        changed, told = {name.partition(".")[0] for name in others}, catalog.with_settings(others)
        reduced = without(replace(plan, scorer=varied), left_out, told, changed)
        full = _settings(found[0].plan if found else reduced.plan)
        switched = [
            f"{name}={value}"
            for name, value in _settings(reduced.plan).items()
            if value != full.get(name, value)
        ]
        found.append(Configuration(reduced.plan, (*reduced.removed, *switched), variant))
    if len(found) < 2:
        fix = f"Leave {option('features')} out."
        raise AesfeatError("These features leave no variants to compare.", fix)
    return found


def _settings(plan: Plan) -> dict[str, object]:
    """By the names that a scorer's components use."""
    return dict(plan.scorer.settings) | {
        f"{owner}.{name}": value
        for owner, featurizer in plan.selection.featurizers.items()
        for name, value in featurizer.settings
    }


def side_effects(configurations: Sequence[Configuration]) -> Iterator[str]:
    """What removing a block did to those that read it, in the configurations that were tried."""
    full = configurations[0].plan.selection
    still_read: dict[str, dict[str, None]] = {}
    refitted: dict[str, dict[str, None]] = {}
    for selection in (configuration.plan.selection for configuration in configurations):
        for name in selection.names:
            before, now = (_inputs(s, name, full.names) for s in (full, selection))
            for block in (block for block in full.names if block not in selection.names):
                if block in now:
                    still_read.setdefault(block, {})[name] = None
                elif block in before:
                    refitted.setdefault(name, {})[block] = None
    for block, readers in still_read.items():
        optional = [name for name in readers if block in refitted.get(name, {})]
        if always := [name for name in readers if name not in optional]:
            yield (
                f"Removing {block} takes away only its own columns: it is still fitted, for "
                f"{', '.join(always)}. So its rows understate what it gives."
            )
        if optional:
            yield f"In some configurations without {block}, {', '.join(optional)} still reads it."
    for name, blocks in refitted.items():
        yield (
            f"{name} reads {', '.join(blocks)} only while they are in the model. Removing one "
            f"also refits {name} without it."
        )


def _inputs(selection: Selection, name: str, blocks: Collection[str]) -> set[str]:
    """Those of the `blocks` that a featurizer reads, itself or through its private steps."""
    return {
        found
        for need in selection.needs.get(name, ())
        for found in ({need} if need in blocks else _inputs(selection, need, blocks))
    }
