"""The `svr` scorer: a weighted sum of columns, tuned on held-out essays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat
from scipy import sparse

from aesfeat.corpora.folds import draw_folds
from aesfeat.featurizers.base import Block, Matrix
from aesfeat.featurizers.catalog import OnlyScores
from aesfeat.scorers.base import WITHIN_PROMPT, Examples, Explained, Fit, Scorer, Task
from aesfeat.scorers.scaling import USUAL_FEATURES, Scaler, WeightSettings, block_weights
from aesfeat.scorers.sharing import measured, shared
from aesfeat.scorers.svr.solvers import MOST_GRAM_ROWS, Solution, Solve, Solver
from aesfeat.stats.agreement import CRITERIA
from aesfeat.stats.spread import stretch_factor, trust_in
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.state import State

SMALL_TUNING_FOLD = 100
# The share of a weight's variance that goes into waves, their radians a standard deviation, and
# the standard deviations beyond which a weight stays as it is.
WAVE_SHARE, WAVE_FREQUENCY, WAVE_REACH = 0.35, 0.9, 2.5

STEPS_FOR_EACH_CANDIDATE = 60
RESTARTS = 4
HOTTEST, COLDEST = 0.05, 1e-5
# LIBSVM has no iteration limit to set, and its iterations grow about in line with C. So a C is
# tried only while the last one predicts at most this many iterations for each training essay.
MOST_EFFORT = 150
# The same for small problems, where many iterations an essay still take no time.
FREE_WORK = 5e7


class Svr(Scorer):
    """A support vector regressor for each prompt (Persing & Ng 2014)."""

    name = "svr"
    version = 2
    metric_setting = "tune"
    default_features = USUAL_FEATURES
    paper_features = (
        *("ri", "ngrams", "thesis-keywords", "prompt-keywords"),
        *("lda", "rated-topics", "thesis-errors"),
    )
    paper = {
        "c": tuple(10.0**power for power in range(7)),
        "epsilon": 0.1,
        "tune": "pc",
        "standardize": False,
        "refit": False,
        "vary_with": None,
    }

    class Settings(WeightSettings):
        c: tuple[PositiveFloat, ...] = Field((0.1, 0.16, 0.25, 0.5, 1.0, 3.0), min_length=1)
        """The values of C to try. A larger C fits the training essays more closely. The value that
        does best on essays kept back for tuning is used."""
        epsilon: NonNegativeFloat = 0.25
        """Training ignores errors smaller than this. It is in standard deviations of the ratings,
        or in score points if `standardize` is false."""
        tune: Literal["s1", "s2", "s3", "pc", "qwk"] = "s3"
        """The measure that chooses C: `s1` (share of wrong scores), `s2` (mean absolute error),
        `s3` (mean squared error), `qwk` (quadratic weighted kappa) or `pc` (correlation, over all
        prompts together)."""
        standardize: bool = True
        """Put features and ratings on a common scale first, so that no featurizer counts for more
        because of its units or its number of columns."""
        refit: bool = True
        """Once C is chosen, train again on the training and tuning essays together."""
        vary_with: str | None = "extent"
        """A featurizer whose mean value changes the weights of the others. With `extent`, a feature
        can count differently in short and long essays."""

    @property
    def tunes_jointly(self) -> bool:
        return self.settings.tune == "pc"

    def fit(self, task: Task) -> Fit:
        return self.fit_together([task])[0]

    def fit_together(self, tasks: Sequence[Task]) -> list[Fit]:
        searches = [_Search(self, task) for task in tasks]
        tuned = [search.candidates for search in searches]
        if self.tunes_jointly:
            ratings = [candidates.held_out.unit_ratings for candidates in tuned]
            choices = anneal([c.on_unit_scale() for c in tuned], ratings, tasks[0].seed)
        else:
            metric, stretch = self.settings.tune, self.settings.standardize
            choices = [candidates.best(metric, stretch=stretch) for candidates in tuned]
        return [search.fit(choice) for search, choice in zip(searches, choices, strict=True)]

    def predict(self, state: State, examples: Examples) -> np.ndarray:
        explained = self.explain(state, examples)
        return explained.baseline + np.sum(list(explained.by_block().values()), axis=0)

    def explain(self, state: State, examples: Examples) -> Explained:
        (prompt,) = examples.corpus.prompts.values()
        scale = prompt.known_scale
        scalers = {name: Scaler(**learned["scaler"]) for name, learned in state["blocks"].items()}
        scaled = {name: s.transform(examples.blocks[name].values) for name, s in scalers.items()}
        waves = _waves(scaled[guide]) if (guide := state.get("vary_with")) else None
        parts, rest = {}, {}
        for name, values in scaled.items():
            weights = state["blocks"][name]["weights"] * scale.span
            if sparse.issparse(values):
                values = values.copy()  # It may be the caller's own matrix.
                values.data *= weights[values.indices]
            else:
                values *= weights if waves is None else np.einsum("ik,kj->ij", waves, weights)
            parts[name] = Block(examples.blocks[name].columns, values)
            rest[name] = -scalers[name].offset(values, weights)
        return Explained(float(scale.from_unit(state["baseline"])), parts, rest)


class SvrV1(OnlyScores, Svr):
    version = 1

    class Settings(Svr.Settings):
        c: tuple[PositiveFloat, ...] = Field((0.1, 0.25, 0.5, 1.0, 3.0), min_length=1)
        vary_with: str | None = None


def _waves(scaled: Matrix) -> np.ndarray:
    """A constant, a cosine and a sine of each row's mean. Near essays then share their weights."""
    angles = WAVE_FREQUENCY * np.asarray(scaled.mean(axis=1)).ravel().clip(-WAVE_REACH, WAVE_REACH)
    heights = np.column_stack([np.ones_like(angles), np.cos(angles), np.sin(angles)])
    return heights * np.sqrt([1 - WAVE_SHARE, WAVE_SHARE, WAVE_SHARE], dtype=angles.dtype)


class _Search:
    """One task's regressors, for each C. The solver works on (unit rating - centre) / unit."""

    def __init__(self, scorer: Svr, task: Task) -> None:
        self.settings = settings = scorer.settings
        key = measured(task.train.features, task.train.corpus, task.tune.corpus)
        given, self.scalers, blocks = shared(("scaled", key), lambda: self._scaled(task))
        self.examples = Examples(task.corpus, given, task.train.features)
        ratings = self.examples.unit_ratings
        self.centre, self.unit = ratings.mean(), ratings.std() or 1.0
        if settings.standardize:
            weights = block_weights(scorer, self.examples)
            gains = {name: scaler.gain(weights[name]) for name, scaler in self.scalers.items()}
        else:
            if settings.weights:
                notice("svr.weights has no effect while svr.standardize is false.")
            # The paper's epsilon and C are in score points, and its blocks are taken as they are.
            spans = [prompt.known_scale.span for prompt in self.examples.corpus.prompts.values()]
            self.unit, gains = 1 / float(np.median(spans)), dict.fromkeys(given, 1.0)
        targets = (ratings - self.centre) / self.unit
        varies = (
            settings.vary_with in blocks
            and settings.standardize
            and task.protocol == WITHIN_PROMPT
            and len(targets) <= MOST_GRAM_ROWS
        )
        waves = _waves(blocks[settings.vary_with]) if varies else None
        self.solver = Solver(
            blocks, gains, targets, settings.epsilon, task.seed, task.scratch, waves, key
        )
        self.costs = sorted(set(settings.c))

        folds = self._tuning_folds(task)
        everything = np.arange(len(ratings))
        paths = [self._climb(np.setdiff1d(everything, fold)) for fold in folds]
        self.path, rows = paths[0], np.concatenate(folds)
        held_out = self.examples.take(rows)
        raw = [
            np.concatenate([s.predictions[f] for s, f in zip(solutions, folds, strict=True)])
            for solutions in zip(*paths, strict=False)
        ]
        unit = self.centre + self.unit * np.array(raw)
        self.candidates = Candidates(held_out, held_out.from_unit(unit))

    def _scaled(
        self, task: Task
    ) -> tuple[Mapping[str, Block], dict[str, Scaler], dict[str, Matrix]]:
        given, standardize = (task.train + task.tune).blocks, self.settings.standardize
        scalers = {name: Scaler.fit(b, standardize=standardize) for name, b in given.items()}
        blocks = {name: s.transform(given[name].values, np.float32) for name, s in scalers.items()}
        return given, scalers, blocks

    def _tuning_folds(self, task: Task) -> list[np.ndarray]:
        """The tuning fold; or, where that is too small to judge by, every fold in turn."""
        tuning = np.arange(len(task.train), len(self.examples))
        if (
            len(tuning) >= SMALL_TUNING_FOLD
            or task.protocol != WITHIN_PROMPT
            or not self.settings.refit
            or task.has_rated_columns
        ):
            return [tuning]
        fold_of = draw_folds(self.examples.corpus, 10, task.seed)
        folds = np.array([fold_of[essay.id] for essay in self.examples.corpus])
        used = np.unique(folds)
        return [np.flatnonzero(folds == fold) for fold in used] if len(used) > 1 else [tuning]

    def _climb(self, rows: np.ndarray) -> list[Solution]:
        solutions, stalled = climb(self.solver.on(rows), self.costs, len(rows))
        if not solutions:
            raise AesfeatError(
                f"The solver would not converge even at C = {self.costs[0]:g}.",
                f"Give smaller values with {option('set', 'svr.c=...')}",
            )
        if stalled and len(solutions) < len(self.costs):
            notice(
                "On some folds the solver would not converge in good time at the higher values of "
                "C, so they were not tried there. A run's run.json gives each fold's largest."
            )
        return solutions

    def fit(self, choice: int) -> Fit:
        solution = self.path[choice]
        if self.settings.refit:
            solution = self.solver.on(np.arange(len(self.examples)))(self.costs[choice])
        if not solution.converged:
            notice(f"The solver stopped short of convergence at C = {self.costs[choice]:g}.")
        blocks, baseline = {}, solution.bias
        for name, weights in solution.weights().items():
            scaler = self.scalers[name]
            baseline += scaler.offset(self.solver.blocks[name], weights)
            blocks[name] = {"scaler": vars(scaler), "weights": weights * self.unit}
        state = {"baseline": self.centre + baseline * self.unit, "blocks": blocks}
        if self.solver.waves is not None:
            state["vary_with"] = self.settings.vary_with
        tried = self.candidates
        chosen = {"c": self.costs[choice], "largest_c_tried": self.costs[len(tried.raw) - 1]}
        return Fit(state, tried.held_out, tried.raw[choice], chosen)


def anneal(
    predictions: Sequence[np.ndarray], ratings: Sequence[np.ndarray], seed: int
) -> list[int]:
    """For each prompt, the row of its stored tuning `predictions` (candidates x essays) to use.

    Simulated annealing that changes one prompt's choice at a time, as in Persing & Ng. Pearson's
    correlation needs only three sums from each candidate, so a step takes constant time.
    """
    pooled = np.concatenate(ratings)
    centre = pooled.mean()
    sums = []
    for rows, human in zip(predictions, ratings, strict=True):
        rows = rows - centre
        sums.append(np.column_stack([rows.sum(1), np.square(rows).sum(1), rows @ (human - centre)]))
    rating_squares = np.square(pooled - centre).sum()

    def correlation(total: np.ndarray) -> float:
        product = (total[1] - total[0] ** 2 / len(pooled)) * rating_squares
        return total[2] / np.sqrt(product) if product > 1e-18 else -1.0

    random = np.random.default_rng(seed)
    steps = STEPS_FOR_EACH_CANDIDATE * sum(map(len, sums))
    best, best_value = [0] * len(sums), -np.inf
    for _ in range(RESTARTS):
        choice = [int(random.integers(len(options))) for options in sums]
        total = np.sum([options[row] for options, row in zip(sums, choice, strict=True)], axis=0)
        value = correlation(total)
        prompts, draws = random.integers(len(sums), size=steps), random.random(steps)
        # A change is taken when it loses less than an exponential draw at that temperature.
        allowances = np.geomspace(HOTTEST, COLDEST, steps) * random.exponential(size=steps)
        for prompt, draw, allowance in zip(prompts, draws, allowances, strict=True):
            row = int(draw * len(sums[prompt]))
            changed = total - sums[prompt][choice[prompt]] + sums[prompt][row]
            if (new_value := correlation(changed)) >= value - allowance:
                choice[prompt], total, value = row, changed, new_value
            if value > best_value:
                best, best_value = choice.copy(), value
    return best


def climb(solve: Solve, costs: Sequence[float], essays: int) -> tuple[list[Solution], bool]:
    """Solutions for the first of the rising `costs`, and whether the rest would not converge."""
    budget = max(MOST_EFFORT, FREE_WORK / essays**2)
    solutions: list[Solution] = []
    # A grid that starts high is approached from below too, so that its first C cannot stall.
    approach = [10.0**power for power in range(int(np.ceil(np.log10(costs[0]))))]
    last: tuple[float, Solution] | None = None
    for cost in [*approach, *costs]:
        if last and last[1].is_final:
            return solutions or [last[1]], False
        if last and (not last[1].converged or last[1].effort * cost / last[0] > budget):
            return solutions, True
        last = cost, solve(cost)
        if cost >= costs[0] and (last[1].converged or not solutions):
            solutions.append(last[1])
    return solutions, bool(last and not last[1].converged)


@dataclass(frozen=True)
class Candidates:
    """Held-out raw scores for each C that was tried: (costs, essays)."""

    held_out: Examples
    raw: np.ndarray

    def best(self, metric: str, *, stretch: bool) -> int:
        """The best row by the metric's mean over prompts; ties go to the smaller C."""
        criterion, corpus = CRITERIA[metric], self.held_out.corpus
        values = []
        for prompt, rows in corpus.rows_by_prompt().items():
            scale = corpus.prompts[prompt].known_scale
            human, raw = corpus.human[rows], self.raw[:, rows]
            if criterion.uses_grid:
                raw = scale.snap(_stretched(raw, human) if stretch else raw)
            system, human = scale.to_unit(scale.clip(raw)), scale.to_unit(human)
            values.append(criterion.function(human, system))
        signed = np.array(values) * (1 if criterion.higher_is_better else -1)
        return int(np.argmax(np.nan_to_num(signed, nan=0.0).mean(axis=0).round(12)))

    def on_unit_scale(self) -> np.ndarray:
        zero, one = (self.held_out.from_unit(np.full(len(self.held_out), end)) for end in (0, 1))
        return ((self.raw - zero) / (one - zero)).clip(0, 1)


def _stretched(raw: np.ndarray, human: np.ndarray) -> np.ndarray:
    """No further than calibration will stretch, or a C that is far too small would look good."""
    factors = [[stretch_factor(row.std(), human.std(), trust_in(human, row))] for row in raw]
    return human.mean() + (raw - raw.mean(axis=1, keepdims=True)) * factors
