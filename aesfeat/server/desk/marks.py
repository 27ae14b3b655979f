"""The class as it stands: the machine's scores beneath the teacher's, which always win."""

import math
import re
from bisect import bisect
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from aesfeat import Corpus, Essay, Feedback, Results, Score
from aesfeat.models.final import NO_SKILL, Evidence, FinalScore
from aesfeat.models.scores import FLAG_MEANINGS, WELLBEING
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.server.desk.store import Accuracy, Card, Essays, Folder, Outcome
from aesfeat.server.desk.wording import score_name
from aesfeat.server.desk.work import traits_of, wellbeing_of
from aesfeat.support.messages import first_few

MOST_BARS = 13


@dataclass(frozen=True)
class Row:
    number: int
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
        held: dict[str, list[str]] = {}
        for trait, score in self.final.items():
            if score.held and not self.machine[trait].warnings:
                held.setdefault(score.held, []).append(trait)
        every = len(self.final)
        return [f"{', '.join(t)}: " * (len(t) < every) + why for why, t in held.items()]


class Bar(NamedTuple):
    label: str
    by_teacher: int
    essays: int


class Marks:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.outcome, self.ratings = folder, folder.get(Outcome), folder.ratings()
        self.scales, self.corpus = folder.get(Card).scales, folder.get(Essays).corpus

    @cached_property
    def rows(self) -> list[Row]:
        return [self._row(number, essay) for number, essay in enumerate(self.corpus, 1)]

    @property
    def is_tested(self) -> bool:
        """A handful of ratings say less of a saved model than its own class did."""
        own = [accuracy.essays for accuracy in self.outcome.accuracy.values()]
        return len(own) == len(self.scales) and min(own) >= FEWEST_RATED

    @property
    def accuracy(self) -> dict[str, Accuracy]:
        borrowed = self.outcome.borrowed
        return borrowed.accuracy if borrowed and not self.is_tested else self.outcome.accuracy

    @property
    def unskilled(self) -> list[str]:
        """The traits on which the machine's marks are held because it agreed too little."""
        held = {t: {score.held for score in own.final.values()} for t, own in self._results.items()}
        return [trait for trait, reasons in held.items() if NO_SKILL in reasons]

    def _row(self, number: int, essay: Essay) -> Row:
        machine = {trait: own.scores[number - 1] for trait, own in self._results.items()}
        final = {trait: own.final[essay.id] for trait, own in self._results.items()}
        flags = {
            flag.name: self.corpus.unread.get(essay.id)
            or FLAG_MEANINGS.get(flag.name, "")
            + f" See {first_few(map(self.corpus.name_of, flag.others))}." * bool(flag.others)
            for score in machine.values()
            for flag in score.warnings
            if flag.name == WELLBEING or not score.passages
        }
        feedback = self.outcome.feedback[number - 1].of(final, list(machine.values()))
        return Row(number, essay, self.corpus.name_of(essay.id), final, machine, flags, feedback)

    def by_doubt(self) -> list[Row]:
        """In an order that the teacher's checking does not change."""
        return sorted(
            self.rows, key=lambda r: (not r.feedback.passages, not r.is_in_doubt, not r.flags)
        )

    def ordered(self, by: str, *, reverse: bool = False) -> list[Row]:
        """`by` is `name`, `words` or a trait's place. Otherwise those that wait come first."""
        traits = {str(place): trait for place, trait in enumerate(self.scales, 1)}

        def key(row: Row) -> Any:
            if by in traits:  # Essays with no score come last either way.
                value = row.final[traits[by]].value
                return (value is None) != reverse, value or 0
            name = re.sub(r"\d+", lambda digits: digits[0].zfill(20), row.name.casefold())
            return {"name": name, "words": row.words}.get(by, not row.waits)

        rows = sorted(self.by_doubt(), key=key, reverse=reverse)
        return sorted(rows, key=lambda row: not row.feedback.passages)

    def bars(self, trait: str) -> list[Bar]:
        """A long scale's points are grouped, and a group is named by its lowest."""
        scale, scores = self.scales[trait], [row.final[trait] for row in self.rows]
        stride = math.ceil(scale.point_count / MOST_BARS)
        lows = scale.points[::stride].tolist()
        places = [(bisect(lows, s.value), s.by_person) for s in scores if s.value is not None]
        own, every = Counter(at for at, is_own in places if is_own), Counter(at for at, _ in places)
        return [
            Bar(score_name(scale, low) + "+" * (stride > 1), own[at], every[at])
            for at, low in enumerate(lows, 1)
        ]

    def results(self) -> Results:
        """For the library's writers."""
        return Results.of(self._results, Corpus.of({t: r.corpus for t, r in self._results.items()}))

    @cached_property
    def _results(self) -> dict[str, Results]:
        teaching, targets = self.folder.ratings(teaching=True), {}
        danger = wellbeing_of(self.folder).passages
        for trait, corpus in traits_of(self.folder, teaching).items():
            own, tested = teaching[trait], self.accuracy.get(trait)
            scores = tuple(
                replace(s, human=own.get(s.id)).with_passages(danger.get(s.id, ()))
                for s in self.outcome.scores[trait]
            )
            changed = {i: value for i, value in self.ratings[trait].items() if i not in own}
            evidence = Evidence(tested.qwk, tested.given) if tested else Evidence(None)
            targets[trait] = Results(
                corpus, scores, overrides=changed, evidence=dict.fromkeys(corpus.prompts, evidence)
            )
        return targets
