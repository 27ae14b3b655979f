"""A class as it stands: the machine's scores beneath the teacher's marks, which always win.

They leave as a table of scores, as pages of feedback, or in a copy of a platform's gradebook.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.formats.table import grouped
from aesfeat.corpora.platforms.gradebooks import Column, match_students, read_gradebook
from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.results import Results
from aesfeat.models.final import NO_SKILL, Evidence, FinalScore, is_a_test
from aesfeat.models.scores import FLAG_MEANINGS, WELLBEING, Flag, Passages, Score
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.outputs.feedback import ALL, write_feedback
from aesfeat.outputs.gradebook import Filled, counting, fill_gradebook
from aesfeat.outputs.points import Points, default_table, own_table
from aesfeat.outputs.run_files import write_scores
from aesfeat.remarks.feedback import Feedback
from aesfeat.stats.verdicts import FEWEST_FOR_ANY_VERDICT, THRESHOLDS, WEAK_QWK
from aesfeat.support.messages import first_few

Ratings = Mapping[str, Mapping[str, float]]
"""By target and essay ID."""
GOOD_QWK = THRESHOLDS["qwk"].least
FEW_STEPS = 3
"""On a scale of so few points, nearly any score is within a step of any other."""


@dataclass(frozen=True)
class Accuracy:
    """On the teacher's ratings, each against a model that had not seen it."""

    essays: int
    exact: float
    adjacent: float
    qwk: float | None
    qwk_low: float | None
    given: tuple[float, float] | None
    """The lowest and the highest of the ratings."""

    @classmethod
    def of(cls, results: Results) -> Self | None:
        """On the same ratings as decide whether the machine's marks are held."""
        scores = tuple(s if is_a_test(s) else replace(s, human=None) for s in results.scores)
        if not (given := [score.human for score in scores if score.human is not None]):
            return None
        mean = metrics(replace(results, scores=scores))["mean"]
        return cls(
            essays=mean["n"],
            exact=mean["exact"] or 0,
            adjacent=mean["adjacent"] or 0,
            qwk=mean["qwk"],
            qwk_low=mean["intervals"].get("qwk", [None])[0],
            given=(min(given), max(given)),
        )

    @property
    def verdict(self) -> tuple[str, str]:
        """`good`, `unsure` or `poor`, and a title."""
        if self.qwk is None:
            return "unsure", "Accuracy cannot be judged from these ratings"
        if self.qwk >= GOOD_QWK:
            return "good", "Good agreement with you"
        if self.qwk >= WEAK_QWK:
            return "unsure", "Fair agreement with you: treat the scores as a first draft"
        return "poor", "Weak agreement with you: do not rely on the scores"

    def sentences(self, scale: Scale) -> Iterator[str]:
        same, near = round(self.exact * self.essays), round(self.adjacent * self.essays)
        close = f", and came within one step for {near}" if scale.point_count > FEW_STEPS else ""
        yield (
            f"Tested on the {self.essays} essays that you rated, each with your score hidden, the "
            f"machine gave the same score to {same}{close}."
        )
        if self.qwk is None or self.qwk < GOOD_QWK:
            yield "Rating more essays, both weak and strong, usually helps."
        elif self.essays < FEWEST_FOR_ANY_VERDICT or (self.qwk_low or 0) < GOOD_QWK:
            yield "That is a small test, so it may do worse on the others."
        else:
            yield "Expect about the same on the others."


@dataclass(frozen=True)
class Scoring:
    """What the machine made of a class. It stays the same while the teacher changes marks."""

    scores: Mapping[str, Sequence[Score]]
    """By target, and like `feedback` in the essays' order."""
    feedback: Sequence[Feedback]
    accuracy: Mapping[str, Accuracy]
    warnings: Sequence[str]
    earlier_accuracy: Mapping[str, Accuracy] | None = None
    """How a saved model did on the class that it learned from."""


@dataclass(frozen=True)
class MarkedEssay:
    number: int
    """Its place in the class, from 1."""
    essay: Essay
    name: str
    final: dict[str, FinalScore]
    machine: dict[str, Score]
    flags: dict[str, str]
    """What each means."""
    feedback: Feedback

    @property
    def words(self) -> int:
        return len(self.essay.text.split())

    @property
    def is_teachers(self) -> bool:
        return all(score.by_person for score in self.final.values())

    @property
    def is_in_doubt(self) -> bool:
        """An essay that was rated before the scoring has its mark, whatever its flags."""
        return any(self.final[t].doubt for t, score in self.machine.items() if score.human is None)

    @property
    def waits(self) -> bool:
        return bool(self.feedback.held)

    @property
    def reasons(self) -> list[str]:
        """Why it waits, beyond its flags."""
        unflagged = (target for target, score in self.machine.items() if not score.warnings)
        held = grouped((why, target) for target in unflagged if (why := self.final[target].held))
        return [
            why if len(targets) == len(self.final) else f"{', '.join(targets)}: {why}"
            for why, targets in held.items()
        ]


@dataclass(frozen=True)
class Marks:
    """Made by `Classroom.marks`."""

    corpus: Corpus
    """With the teacher's ratings."""
    changes: Ratings
    scoring: Scoring
    passages: Mapping[str, Passages]

    @property
    def is_tested(self) -> bool:
        """A handful of ratings say less of a saved model than its own class did."""
        own = [accuracy.essays for accuracy in self.scoring.accuracy.values()]
        return len(own) == len(self.scoring.scores) and min(own) >= FEWEST_RATED

    @property
    def accuracy(self) -> Mapping[str, Accuracy]:
        """By target, the test that decides what is held."""
        earlier = self.scoring.earlier_accuracy
        return self.scoring.accuracy if earlier is None or self.is_tested else earlier

    @cached_property
    def results(self) -> Results:
        """As the library's writers take them."""
        targets = {name: self._results(name, own) for name, own in self.corpus.targets.items()}
        return Results.of(targets, self.corpus)

    @cached_property
    def essays(self) -> list[MarkedEssay]:
        return [self._marked(number, essay) for number, essay in enumerate(self.corpus, 1)]

    @property
    def feedback(self) -> list[Feedback]:
        return [one.feedback for one in self.essays]

    @property
    def lacks_skill(self) -> bool:
        """Whether a mark is held because the machine agreed too little with the teacher."""
        return any(score.held == NO_SKILL for one in self.essays for score in one.final.values())

    def by_doubt(self) -> list[MarkedEssay]:
        """In an order that the teacher's checking does not change."""
        return sorted(
            self.essays, key=lambda e: (not e.feedback.passages, not e.is_in_doubt, not e.flags)
        )

    def write_scores(self, path: str | Path) -> None:
        """As `scores.csv`."""
        write_scores(self.results, Path(path))

    def write_feedback(self, folder: str | Path) -> Path:
        """A page for each student. Gives the one that has them all, to print."""
        write_feedback(self.feedback, folder)
        return Path(folder) / ALL

    def _results(self, target: str, corpus: Corpus) -> Results:
        scores = tuple(
            replace(score, human=essay.human).with_passages(self.passages.get(essay.id, ()))
            for essay, score in zip(corpus, self.scoring.scores[target], strict=True)
        )
        tested = self.accuracy.get(target)
        evidence = Evidence(tested.qwk, tested.given) if tested else Evidence(None)
        return Results(
            corpus,
            scores,
            overrides=self.changes.get(target, {}),
            evidence=dict.fromkeys(corpus.prompts, evidence),
        )

    def _marked(self, number: int, essay: Essay) -> MarkedEssay:
        targets = self.results.targets
        machine = {target: own.scores[number - 1] for target, own in targets.items()}
        final = {target: own.final[essay.id] for target, own in targets.items()}
        flags = {
            flag.name: self.corpus.unread.get(essay.id) or self._meaning(flag)
            for score in machine.values()
            for flag in score.warnings
            if flag.name == WELLBEING or not score.passages
        }
        feedback = self.scoring.feedback[number - 1].of(essay, final, list(machine.values()))
        name = self.corpus.name_of(essay.id)
        return MarkedEssay(number, essay, name, final, machine, flags, feedback)

    def _meaning(self, flag: Flag) -> str:
        meaning, others = FLAG_MEANINGS.get(flag.name, ""), map(self.corpus.name_of, flag.others)
        return f"{meaning} See {first_few(others)}." if flag.others else meaning


class Gradebook:
    """Moodle's grading worksheet or Canvas's export. `assignment` names one of several columns."""

    def __init__(self, file: str | Path, assignment: str | None = None) -> None:
        self._book, self.assignment = read_gradebook(file), assignment

    @property
    def assignments(self) -> list[str]:
        return list(self._book.assignments.values())

    @property
    def column(self) -> Column:
        """The assignment's `title`, and the points or `levels` that it is `out_of`."""
        return self._book.column(self.assignment)

    @property
    def takes_comments(self) -> bool:
        return self._book.layout.comment is not None

    def check_students(self, essays: Corpus) -> None:
        """Refuse a file that lists another class."""
        match_students(self._book, essays)

    @staticmethod
    def scale_of(scales: Mapping[str, Scale]) -> Scale | None:
        """The scale of a table of points. Targets that count and differ in scale have none."""
        first, *others = set(counting(scales))
        return None if others else first

    def usual_points(self, scale: Scale) -> dict[str, str]:
        """What each level is worth unless the teacher says otherwise, as a table to edit."""
        return default_table(scale, self.column)

    def check_points(self, scale: Scale, points: Points) -> None:
        own_table(scale, self.column, points)

    def fill(
        self,
        results: Results,
        path: str | Path,
        feedback: Iterable[Feedback] = (),
        points: Points | None = None,
    ) -> Filled:
        """Write the rows that get a new mark. Gives their number, and the students left out."""
        comments = {one.id: one.comment for one in feedback}
        return fill_gradebook(results, self._book, Path(path), self.assignment, comments, points)
