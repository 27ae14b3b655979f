"""An essay cut into the stretches over which its marks stay the same, for any page."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from aesfeat.remarks.feedback import Feedback
from aesfeat.remarks.feedback.draft import Mark
from aesfeat.remarks.feedback.steps import NEEDS
from aesfeat.text.parts import PART_NAMES


class Passage(NamedTuple):
    start: int
    end: int
    label: str
    style: str = ""
    why: str = ""


class Piece(NamedTuple):
    text: str
    word: Mark | None
    passage: Passage | None
    opens_passage: bool


def pieces(one: Feedback, first: Iterable[Passage] = ()) -> Iterator[Piece]:
    """Where passages overlap, those given `first` are shown."""
    words = [mark for mark in one.marks if not mark.is_on_a_sentence]
    passages = [
        *first,
        *(
            Passage(part.start, part.stop, f"{PART_NAMES[part.kind]}: not scored", "aside")
            for part in one.set_aside
        ),
        *(Passage(m.start, m.end, NEEDS[m.kind].label) for m in one.marks if m.is_on_a_sentence),
    ]
    spans = [*((m.start, m.end) for m in words), *(passage[:2] for passage in passages)]
    for start, end in pairwise(sorted({0, len(one.text)}.union(*spans))):
        word = next((mark for mark in words if mark.start <= start < mark.end), None)
        passage = next((p for p in passages if p.start <= start < p.end), None)
        yield Piece(one.text[start:end], word, passage, bool(passage and passage.start == start))
