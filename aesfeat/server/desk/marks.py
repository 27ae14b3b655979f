"""The class as it stands: the machine's scores beneath the teacher's, which always win."""

import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from aesfeat import Essay, Feedback, Results, Score, TraitResults
from aesfeat.evaluation.feedback import FinalScore
from aesfeat.evaluation.feedback.steps import NEEDS
from aesfeat.models.scores import FLAG_MEANINGS, REASONS
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.server.desk.store import Accuracy, Card, Essays, Folder, Outcome
from aesfeat.server.desk.wording import score_name
from aesfeat.server.desk.work import traits_of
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
    doubts: list[str]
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
        is_unrated = any(score.human is None for score in self.machine.values())
        return bool(self.flags or self.doubts) and is_unrated

    @property
    def waits(self) -> bool:
        return bool(self.flags or self.doubts) and not self.is_teachers


class Bar(NamedTuple):
    label: str
    by_teacher: int
    essays: int


class Piece(NamedTuple):
    """A stretch of an essay over which its marks stay the same."""

    text: str
    fix: str | None
    """Empty for a marked word that has none."""
    is_marked: bool
    is_discounted: bool
    label: str
    """Of a passage that starts here."""
    why: str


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

    def _row(self, number: int, essay: Essay) -> Row:
        machine = {trait: scores[number - 1] for trait, scores in self.outcome.scores.items()}
        final = {
            t: FinalScore(given.get(essay.id, machine[t].score), self.scales[t], essay.id in given)
            for t, given in self.ratings.items()
        }
        flags = {
            flag.name: self.corpus.unread.get(essay.id)
            or FLAG_MEANINGS.get(flag.name, "")
            + f" See {first_few(map(self.corpus.name_of, flag.others))}." * bool(flag.others)
            for score in machine.values()
            for flag in score.warnings
        }
        name, doubts = self.corpus.name_of(essay.id), self.outcome.doubts.get(essay.id, [])
        feedback = replace(self.outcome.feedback[number - 1], scores=final)
        return Row(number, essay, name, final, machine, flags, doubts, feedback)

    def by_doubt(self) -> list[Row]:
        """In an order that the teacher's checking does not change."""
        return sorted(self.rows, key=lambda r: (not r.is_in_doubt, not r.flags))

    def ordered(self, by: str, *, reverse: bool = False) -> list[Row]:
        """`by` is `name`, `words` or a trait's place. Otherwise those that wait come first."""
        traits = {str(place): trait for place, trait in enumerate(self.scales, 1)}

        def key(row: Row) -> Any:
            if by in traits:  # Essays with no score come last either way.
                value = row.final[traits[by]].value
                return (value is None) != reverse, value or 0
            name = re.sub(r"\d+", lambda digits: digits[0].zfill(20), row.name.casefold())
            return {"name": name, "words": row.words}.get(by, not row.waits)

        return sorted(self.by_doubt(), key=key, reverse=reverse)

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

    def results(self) -> TraitResults:
        """For the library's writers."""
        teaching, targets = self.folder.ratings(teaching=True), {}
        for trait, corpus in traits_of(self.folder, teaching).items():
            own = teaching[trait]
            scores = tuple(replace(s, human=own.get(s.id)) for s in self.outcome.scores[trait])
            changed = {i: value for i, value in self.ratings[trait].items() if i not in own}
            targets[trait] = Results(corpus, scores, overrides=changed)
        return TraitResults(targets, self.corpus)


def pieces(row: Row) -> Iterator[Piece]:
    marks, text = row.feedback.marks, row.essay.text
    words = [mark for mark in marks if not mark.is_on_a_sentence]
    # A discounted sentence's own reason comes before the feedback's on the same words.
    cut = next(iter(row.machine.values())).discounted
    passages = [(d.start, d.stop, True, "No credit", REASONS[d.reason]) for d in cut]
    passages += [
        (m.start, m.end, False, NEEDS[m.kind].label, m.message) for m in marks if m.is_on_a_sentence
    ]
    spans = [*((m.start, m.end) for m in words), *(passage[:2] for passage in passages)]
    for start, end in pairwise(sorted({0, len(text)}.union(*spans))):
        fix = next((mark.fix for mark in words if mark.start <= start < mark.end), None)
        over = next((p for p in passages if p[0] <= start < p[1]), None)
        label, why = over[3:] if over and over[0] == start else ("", "")
        yield Piece(text[start:end], fix, bool(over), bool(over and over[2]), label, why)
