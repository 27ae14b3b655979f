"""The stretches of an essay that a page points to. The macro in `annotated.html` draws them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from aesfeat.models.scores import REASONS, Discounted
from aesfeat.remarks.explain import Explanation
from aesfeat.remarks.feedback import Feedback
from aesfeat.remarks.feedback.needs import NEEDS
from aesfeat.text.parts import PART_NAMES


class Span(NamedTuple):
    start: int
    end: int
    element: str = "mark"
    style: str = ""
    label: str = ""
    """Stands before it."""
    why: str = ""
    fix: str = ""
    """Stands above it."""


Layers = Sequence[Sequence[Span]]
"""Each layer is drawn inside the one before. Of spans that overlap in a layer, the first shows."""


def pieces(text: str, layers: Layers) -> Iterator[tuple[int, str, list[Span]]]:
    """The whole text, cut at each edge of a span: every piece's offset, its text and its spans."""
    edges = {edge for layer in layers for span in layer for edge in (span.start, span.end)}
    for start, end in pairwise(sorted({0, len(text), *edges})):
        over = (next((s for s in layer if s.start <= start < s.end), None) for layer in layers)
        yield start, text[start:end], [span for span in over if span]


def feedback_layers(feedback: Feedback, discounted: Sequence[Discounted] = ()) -> Layers:
    """Passages, and the words inside them. Only a teacher is shown what was `discounted`."""
    passages = [Span(*place, style="today", label="Read today") for place in feedback.passages]
    passages = passages or [
        Span(cut.start, cut.stop, style="discounted", label="No credit", why=REASONS[cut.reason])
        for cut in discounted
    ]
    passages += [
        Span(part.start, part.stop, style="aside", label=f"{PART_NAMES[part.kind]}: not scored")
        for part in feedback.set_aside
    ]
    words = []
    for note in feedback.marks:
        if note.is_on_a_sentence:
            passages.append(Span(note.start, note.end, label=NEEDS[note.kind].label))
        elif note.fix:
            words.append(Span(note.start, note.end, "u", fix=note.fix))
        else:
            words.append(Span(note.start, note.end, "u", "overused", why="Used often"))
    return passages, words


def explanation_layers(explanation: Explanation) -> Layers:
    """What earned no credit, and the least relevant sentences."""
    return (
        [Span(d.start, d.stop, "s", why=REASONS[d.reason]) for d in explanation.score.discounted],
        [Span(s.start, s.start + len(s.text)) for s in explanation.least_relevant],
    )
