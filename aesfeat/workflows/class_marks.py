"""A class as it stands: the machine's scores beneath the teacher's marks, which always win."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.formats.table import grouped
from aesfeat.corpora.rubric import Rubric
from aesfeat.evaluation.results import Results
from aesfeat.models.final import NO_SKILL, Evidence, FinalScore
from aesfeat.models.outlook import NOT_YET, Outlook
from aesfeat.models.scores import FLAG_MEANINGS, WELLBEING, Passages, Score
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.models.teaching import Lesson
from aesfeat.outputs.feedback import Handouts
from aesfeat.outputs.run_files import write_scores
from aesfeat.outputs.totals import Total, total_of, totalled
from aesfeat.remarks.edits import Editable, Edits, editable, edited
from aesfeat.remarks.feedback import Feedback
from aesfeat.workflows.class_accuracy import Accuracy, Trust, trust

Ratings = Mapping[str, Mapping[str, float]]
"""By target and essay ID."""
NOT_SCORED = "It came after the scoring. Score the class again, or mark it yourself."
OUTDATED = "Your mark was for the earlier draft."


@dataclass(frozen=True)
class Scoring:
    """What the machine made of a class. It stays the same while the teacher changes marks."""

    scores: Mapping[str, Sequence[Score]]
    """By target."""
    feedback: Sequence[Feedback]
    accuracy: Mapping[str, Accuracy]
    warnings: Sequence[str]
    earlier_accuracy: Mapping[str, Accuracy] | None = None
    """How a saved model did on the class that it learned from."""
    outlooks: Mapping[str, Outlook] = field(default_factory=dict)
    """By target, what to expect of the starter, whose few ratings measure no accuracy."""
    lessons: Sequence[Lesson] = ()
    """What the ratings taught it, for the next assignment."""
    remembered: Ratings = field(default_factory=dict)
    """The marks that the teacher gave the same texts in an earlier assignment."""

    def with_late(self, later: "Scoring") -> Self:
        """With the essays that only `later` has. The others keep what they were given."""
        known = {one.id for one in self.feedback}
        scores = {
            target: [*own, *(score for score in later.scores[target] if score.id not in known)]
            for target, own in self.scores.items()
        }
        feedback = [*self.feedback, *(one for one in later.feedback if one.id not in known)]
        return replace(self, scores=scores, feedback=feedback)


@dataclass(frozen=True)
class MarkedEssay:
    essay: Essay
    name: str
    final: dict[str, FinalScore]
    machine: dict[str, Score]
    flags: dict[str, str]
    """What each means."""
    unedited: Feedback
    edits: Edits
    total: Total | None
    is_outdated: bool
    """Whether the teacher's mark was given to a text that has since been replaced."""

    @cached_property
    def feedback(self) -> Feedback:
        """With the teacher's edits."""
        return edited(self.unedited, self.edits)

    @property
    def editable(self) -> list[Editable]:
        return editable(self.unedited, self.edits)

    @property
    def is_scored(self) -> bool:
        return all(s.value is not None and not s.is_provisional for s in self.final.values())

    @property
    def shares_with(self) -> list[str]:
        """The IDs of the essays with which it shares a long passage."""
        flags = (flag for score in self.machine.values() for flag in score.flags)
        return list(dict.fromkeys(other for flag in flags for other in flag.others))

    @property
    def words(self) -> int:
        return len(self.essay.text.split())

    @property
    def is_teachers(self) -> bool:
        return all(score.by_person for score in self.final.values())

    @property
    def is_in_doubt(self) -> bool:
        """An essay that was rated before the scoring has its mark, whatever its flags."""
        unrated = (target for target, score in self.machine.items() if score.human is None)
        return self.is_outdated or any(_is_own(self.final[target].doubt) for target in unrated)

    @property
    def waits(self) -> bool:
        return bool(self.feedback.held)

    @property
    def needs_a_look(self) -> bool:
        """A doubt that holds the whole class is met by rating more."""
        return self.is_outdated or any(_is_own(score.held) for score in self.final.values())

    @property
    def reasons(self) -> list[str]:
        """Why it needs a look, beyond its flags."""
        unflagged = (target for target, score in self.machine.items() if not score.warnings)
        held = grouped(
            (why, target) for target in unflagged if _is_own(why := self.final[target].held)
        )
        return [OUTDATED] * self.is_outdated + [
            why if len(targets) == len(self.final) else f"{', '.join(targets)}: {why}"
            for why, targets in held.items()
        ]


def _is_own(doubt: str) -> bool:
    return doubt not in ("", NOT_YET)


@dataclass(frozen=True)
class Marks:
    """Made by `Classroom.marks`."""

    corpus: Corpus
    """With the teacher's ratings."""
    rubric: Rubric
    changes: Ratings
    scoring: Scoring
    passages: Mapping[str, Passages] = field(default_factory=dict)
    """`Classroom.passages_to_read`, for scores that were made without that check."""
    issued: Ratings = field(default_factory=dict)
    """The machine's marks that have gone out. They stand, whatever it gives now."""
    outdated: Collection[str] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    """By essay ID, the names to show in place of the download's."""
    edits: Mapping[str, Edits] = field(default_factory=dict)
    """By essay ID."""

    @property
    def provisional(self) -> set[str]:
        """The targets on which too few ratings have placed the starter's levels."""
        return {target for target, own in self.scoring.outlooks.items() if own.is_provisional}

    @property
    def is_first_look(self) -> bool:
        """Whether the machine has only levels to give, and some essay has no more than those."""
        is_open = any(mark.is_provisional for one in self.essays for mark in one.final.values())
        return is_open and self.provisional == self.rubric.scales.keys()

    @property
    def trust(self) -> list[Trust]:
        return trust(self.rubric.scales, self.accuracy, self.scoring.outlooks)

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
        said = {one.id: one for one in self.scoring.feedback}
        return [self._marked(at, essay, said.get(essay.id)) for at, essay in enumerate(self.corpus)]

    def totals(self, adopted: Collection[str] = ()) -> Results:
        """For a gradebook. Those `adopted`, or corrected in any row, count as the teacher's."""
        results = totalled(self.results, self.rubric)
        rows = [row.name for row in self.rubric.counting]
        own = {one.essay.id for one in self.essays if any(one.final[t].by_person for t in rows)}
        own |= results.final.keys() & adopted
        marks = {i: x for i in own if (x := results.final[i].released) is not None}
        return replace(results, overrides=marks)

    @property
    def released(self) -> Ratings:
        """The machine's marks that may go out."""
        return {
            target: {
                essay: mark.released
                for essay, mark in own.final.items()
                if mark.released is not None and not mark.by_person
            }
            for target, own in self.results.targets.items()
        }

    @property
    def kept(self) -> set[str]:
        """The IDs of the essays whose mark has gone out, and would otherwise have changed."""
        return {
            score.id
            for target, own in self.results.targets.items()
            for score in self.scoring.scores[target]
            if self.issued.get(target, {}).get(score.id, score.score) != score.score
            and score.id in own.final
            and not own.final[score.id].by_person
        }

    def name_of(self, essay_id: str) -> str:
        return self.names.get(essay_id) or self.corpus.name_of(essay_id)

    @property
    def feedback(self) -> list[Feedback]:
        return [one.feedback for one in self.essays]

    @property
    def lacks_skill(self) -> bool:
        """Whether a mark is held because the machine has too little of the teacher's."""
        causes = {NO_SKILL, *(own.doubt for own in self.scoring.outlooks.values())} - {""}
        return any(score.held in causes for one in self.essays for score in one.final.values())

    def ranked(self) -> list[MarkedEssay]:
        """The best first, by the machine's unrounded scores."""

        def worth(one: MarkedEssay) -> float:
            total = self.rubric.total({t: score.raw_score for t, score in one.machine.items()})
            return -math.inf if total is None else total

        return sorted(self.essays, key=worth, reverse=True)

    def by_doubt(self) -> list[MarkedEssay]:
        """In an order that the teacher's checking does not change."""
        return sorted(
            self.ranked() if self.is_first_look else self.essays,
            key=lambda e: (not e.feedback.passages, not e.is_in_doubt, not e.flags),
        )

    def write_scores(self, path: str | Path) -> None:
        """As `scores.csv`."""
        write_scores(self.results, Path(path))

    def handouts(self, title: str = "") -> Handouts:
        return Handouts(self.feedback, self.rubric, title)

    def _results(self, target: str, corpus: Corpus) -> Results:
        made = {score.id: score for score in self.scoring.scores[target]}
        issued, scores = self.issued.get(target, {}), []
        for essay in corpus:
            score = made.get(essay.id) or Score(essay.id, essay.prompt, None, None, target=target)
            score = replace(score, human=essay.human, score=issued.get(essay.id, score.score))
            scores.append(score.with_passages(self.passages.get(essay.id, ())))
        tested = self.accuracy.get(target)
        evidence = Evidence(tested.qwk, tested.given) if tested else Evidence(None)
        evidence = replace(evidence, outlook=self.scoring.outlooks.get(target))
        return Results(
            corpus,
            tuple(scores),
            overrides=self.changes.get(target, {}),
            evidence=dict.fromkeys(corpus.prompts, evidence),
            recorded=dict.fromkeys(set(corpus.ids) - made.keys(), NOT_SCORED)
            | dict.fromkeys(issued, ""),
        )

    def _marked(self, at: int, essay: Essay, said: Feedback | None) -> MarkedEssay:
        targets, name = self.results.targets, self.name_of(essay.id)
        machine = {target: own.scores[at] for target, own in targets.items()}
        final = {target: own.final[essay.id] for target, own in targets.items()}
        flags = {
            flag.name: self.corpus.unread.get(essay.id) or FLAG_MEANINGS.get(flag.name, "")
            for score in machine.values()
            for flag in score.warnings
            if flag.name == WELLBEING or not score.passages
        }
        said = said or Feedback(essay.id, self.corpus.prompts[essay.prompt], essay.text, {})
        said = replace(said, student=name if name != essay.id else "")
        said = said.of(essay, final, list(machine.values()))
        edits, total = self.edits.get(essay.id, {}), total_of(self.rubric, final)
        is_outdated = essay.id in self.outdated
        return MarkedEssay(essay, name, final, machine, flags, said, edits, total, is_outdated)
