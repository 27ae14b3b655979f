"""The machine's part in marking a class: which essays to rate, how many, and the scoring."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation import protocols
from aesfeat.evaluation.anchors import choose_anchors
from aesfeat.evaluation.results import Results
from aesfeat.models import outlook, strays
from aesfeat.models.model import Model, load_model
from aesfeat.models.recipe import Recipe
from aesfeat.models.set_aside import essays_alone
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.models.teaching import Lesson
from aesfeat.outputs.advice import batch_sentences
from aesfeat.outputs.run_files import write_results
from aesfeat.remarks.feedback import feedback
from aesfeat.support.context import in_context
from aesfeat.support.workspace import Workspace
from aesfeat.text.argument.reader import chosen_reader
from aesfeat.workflows.class_accuracy import Accuracy
from aesfeat.workflows.class_marks import Scoring
from aesfeat.workflows.classroom import Classroom

STARTER = "starter"
ADVISED = {60: 20, 150: 30}
"""Ratings for a class of up to so many, where the machine starts from nothing."""
MOST_ADVISED, FURTHER_PICKS = 40, 10
GOLDEN = 0.618034


class Picks(NamedTuple):
    ids: list[str]
    """The essays to rate, in order."""
    strays: dict[str, str]
    """By essay ID, why it was passed over."""
    carried: int
    """How many ratings of earlier assignments count for every row."""


class Advice(NamedTuple):
    """How many essays to rate."""

    fewest: int
    advised: int


@dataclass(frozen=True)
class Marker:
    """The starter, unless the recipe has choices of its own or the argument reader is off."""

    recipe: Recipe = field(default_factory=Recipe)
    workspace: Workspace = field(default_factory=Workspace)
    lessons: Sequence[Lesson] = ()
    """Those of earlier scorings, oldest first. Only the starter learns from them."""

    @property
    def is_starter(self) -> bool:
        is_plain = self.recipe == Recipe(seed=self.recipe.seed, plugins=self.recipe.plugins)
        return is_plain and chosen_reader() is not None  # The two have the same terms.

    @cached_property
    def _starter(self) -> Model:
        return self.load(STARTER).with_lessons(self.lessons)

    def load(self, model: str | Path) -> Model:
        return load_model(model, plugins=self.recipe.plugins, workspace=self.workspace)

    def advice(
        self, classroom: Classroom, passed_over: Collection[str] = (), carried: int = 0
    ) -> Advice:
        size = len(set(classroom.essays.written().ids).difference(passed_over))
        if self.is_starter:
            fewest = outlook.Outlook(0, carried, 0, 0, contradicted=False).fewest
            return Advice(min(size, fewest), outlook.advised_ratings(size, carried))
        usual = next((count for most, count in ADVISED.items() if size <= most), MOST_ADVISED)
        return Advice(FEWEST_RATED, min(size, usual))

    @in_context()
    def pick(self, classroom: Classroom, earlier: Sequence[str] = ()) -> Picks:
        """The essays most worth rating. After `earlier` picks, it adds some more."""
        essays, taken = classroom.essays, classroom.marked.union(earlier)
        unlike, rows = strays.unlike_their_class(essays, essays), classroom.scales.items()
        carried = min(self._starter.earlier_ratings(*row) for row in rows) if self.is_starter else 0
        if set(essays_alone(essays).written().ids) <= taken.union(unlike):
            return Picks(list(earlier), unlike, carried)
        teaching = classroom.rated.union(earlier).intersection(essays.ids).difference(unlike)
        count = self.advice(classroom, unlike, carried).advised - len(teaching)
        if count < 1:
            count = outlook.FURTHER_RATINGS if self.is_starter else FURTHER_PICKS
        return Picks([*earlier, *self._picked(classroom, taken, count)], unlike, carried)

    def _picked(self, classroom: Classroom, taken: set[str], count: int) -> list[str]:
        """Those that are taken count as rated, so that they still show what the class wrote."""
        ratings = {t: dict.fromkeys(taken, scale.minimum) for t, scale in classroom.scales.items()}
        corpus, recipe = replace(classroom, ratings=ratings).corpus, self.recipe
        if self.is_starter:
            return [essay.id for essay in choose_anchors(corpus, count, model=self._starter)]
        names = recipe.feature_names() if recipe.features else None
        features = None if names is None else list(map(recipe.catalog().featurizer, names))
        given = {"seed": recipe.seed, "workspace": self.workspace, "encoder": recipe.encoder}
        picked = choose_anchors(corpus, count, features=features, **given)  # type: ignore[arg-type]
        # Whenever the teacher stops, those rated so far run from short to long.
        by_length = sorted(picked, key=lambda essay: len(essay.text))
        order = sorted(range(len(picked)), key=lambda place: (place * GOLDEN + 0.5) % 1)
        return [by_length[place].id for place in order]

    @in_context()
    def score(self, classroom: Classroom, out: str | Path, saved: Model | None = None) -> Scoring:
        """Learn from the ratings, or test a `saved` model on them, and score the class.

        `out` gets a run's files, and in `model` what was learned.
        """
        corpus = classroom.corpus
        if saved:
            results = protocols.score(corpus, saved, adapt="none")
            parts = results.targets.items()
            tests = {t: protocols.as_a_test(own, saved.trained[t]) for t, own in parts}
            return _scoring(results, saved, out, tests)
        if self.is_starter:
            return self._taught(corpus, out)
        results = protocols.evaluate(corpus, self.recipe, workspace=self.workspace)
        if results.model:
            return _scoring(results, results.model, out, results.targets)
        # Every essay is rated, so the run needed no model.
        fitted = protocols.train(corpus, self.recipe, self.workspace, folds=0)
        model = protocols.tested_by(results, fitted, "score")
        scoring = _scoring(results, model, out, results.targets)
        model.save(Path(out) / "model")
        return scoring

    def _taught(self, corpus: Corpus, out: str | Path) -> Scoring:
        rated = {essay.id for own in corpus.targets.values() for essay in own.rated()}
        results = protocols.score(corpus, self._starter, anchors=rated or None)
        (prompt,), targets = corpus.prompts, results.targets.items()
        return replace(
            _scoring(results, results.model or self._starter, out, {}),
            outlooks={t: found for t, own in targets if (found := own.evidence[prompt].outlook)},
            lessons=results.model.lessons if results.model else [],
            remembered={target: own.overrides for target, own in targets},
        )

    @in_context()
    def score_late(self, classroom: Classroom, scoring: Scoring, model: Model) -> Scoring:
        """Add the essays that `scoring` lacks, by the `model` that it learned."""
        (known,) = model.prompts.values()
        unrated = replace(classroom.with_wording(known.text, known.source), ratings={})
        # With the whole class, in which a late essay may have found its words.
        results = protocols.score(unrated.corpus, model, adapt="none")
        scores = {target: own.scores for target, own in results.targets.items()}
        return scoring.with_late(Scoring(scores, feedback(results, model), {}, []))


def _scoring(results: Results, model: Model, out: str | Path, tests: dict[str, Results]) -> Scoring:
    return Scoring(
        scores={target: own.scores for target, own in results.targets.items()},
        feedback=feedback(results, model),
        accuracy={t: found for t, own in tests.items() if (found := Accuracy.of(own))},
        warnings=batch_sentences(write_results(results, out), only_warnings=True),
    )
