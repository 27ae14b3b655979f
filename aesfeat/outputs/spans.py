"""The stretches of an essay that a page points to. The macro in `annotated.html` draws them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from aesfeat.corpora.corpus import Prompt
from aesfeat.corpora.formats.table import grouped
from aesfeat.models.flags import RUN
from aesfeat.models.scores import REASONS, Discounted
from aesfeat.remarks.edits import TeachersAnnotation
from aesfeat.remarks.explain import Explanation
from aesfeat.remarks.feedback import Feedback
from aesfeat.remarks.feedback.needs import NEEDS
from aesfeat.support.messages import shorten
from aesfeat.text.argument.elements import LIKELY, Element
from aesfeat.text.parts import PART_NAMES
from aesfeat.text.repeats import plain_letters, runs
from aesfeat.text.repeats import shared as in_runs

ELEMENT_NAMES = {
    "lead": "Opening",
    "position": "Your position",
    "claim": "Reason",
    "evidence": "Support",
    "counterclaim": "Other side",
    "rebuttal": "Your reply",
    "conclusion": "Conclusion",
}
_WORD = re.compile(r"\w[\w\u0300-\u036f\xad\u200b-\u200f\u2060\ufeff]*")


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


class Pin(NamedTuple):
    """A label at one place, which covers no text."""

    at: int
    style: str
    label: str


def pieces(
    text: str, layers: Layers, pins: Sequence[Pin] = ()
) -> Iterator[tuple[int, str, list[Span], list[Pin]]]:
    """The whole text, cut at each edge and pin: every piece's offset, text, spans and pins."""
    edges = {edge for layer in layers for span in layer for edge in (span.start, span.end)}
    pinned = grouped((pin.at, pin) for pin in pins)
    for start, end in pairwise(sorted({0, len(text), *edges, *pinned})):
        over = (next((s for s in layer if s.start <= start < s.end), None) for layer in layers)
        yield start, text[start:end], [span for span in over if span], pinned.get(start, [])


def feedback_layers(
    feedback: Feedback,
    discounted: Sequence[Discounted] = (),
    shared: Mapping[str, str] | None = None,
) -> Layers:
    """Passages, and the words inside them.

    Only a teacher is shown what was `discounted`, or is `shared` with these texts, by their names.
    """
    passages = [Span(*place, style="today", label="Read today") for place in feedback.passages]
    passages = passages or [
        Span(cut.start, cut.stop, style="discounted", label="No credit", why=REASONS[cut.reason])
        for cut in discounted
    ]
    passages += [
        Span(*place, style="shared", label=f"Shared with {shorten(name, 30)}")
        for name, other in (shared or {}).items()
        for place in shared_spans(feedback.text, other, feedback.prompt)
    ]
    passages += [
        Span(part.start, part.stop, style="aside", label=f"{PART_NAMES[part.kind]}: not scored")
        for part in feedback.set_aside
    ]
    words = []
    for note in feedback.marks:
        if isinstance(note, TeachersAnnotation) and not note.fix:
            passages.insert(0, Span(note.start, note.end, style="teachers", label=note.message))
        elif note.is_on_a_sentence:
            label = NEEDS[note.kind].label if note.kind in NEEDS else ""
            passages.append(Span(note.start, note.end, label=label))
        elif note.fix:
            words.append(Span(note.start, note.end, "u", fix=note.fix))
        else:
            words.append(Span(note.start, note.end, "u", "overused", why="Used often"))
    return passages, words


def _likely(feedback: Feedback) -> list[Element]:
    """A doubtful label in the margin is worse than none."""
    return [element for element in feedback.elements if element.certainty >= LIKELY]


def argument_layer(feedback: Feedback) -> list[Span]:
    return [Span(e.start, e.end, "span", f"part {e.type}") for e in _likely(feedback)]


def feedback_pins(feedback: Feedback) -> list[Pin]:
    """The parts of the argument, for the margin, and the places of the remarks."""
    pins = []
    for part in _likely(feedback):
        pins.append(Pin(part.start, f"stroke {part.type}", ""))
        pins.append(Pin(part.start, f"margin {part.type}", ELEMENT_NAMES[part.type]))
    marked = {(note.kind, note.start) for note in feedback.marks if not note.is_on_a_sentence}
    pins += [Pin(r.start, "pin good", "✓") for r in feedback.strengths if r.start is not None]
    return pins + [
        Pin(step.start, "pin", str(number))
        for number, step in enumerate(feedback.steps, 1)
        if step.start is not None and (step.kind, step.start) not in marked
    ]


def shared_spans(text: str, other: str, prompt: Prompt | None = None) -> list[tuple[int, int]]:
    """Where `text` has a run of the other's words, which both did not take from the prompt."""

    def words_in(written: str) -> list[str]:
        return [plain_letters(word) for word in _WORD.findall(written)]

    given = runs(words_in(f"{prompt.text} {prompt.source}"), RUN) if prompt else ()
    theirs = set(runs(words_in(other), RUN)).difference(given)
    covered = zip(_WORD.finditer(text), in_runs(words_in(text), theirs, RUN), strict=True)
    found = ([word for word, _ in own] for is_in, own in groupby(covered, itemgetter(1)) if is_in)
    return [(words[0].start(), words[-1].end()) for words in found]


def changed_layers(stretches: Sequence[tuple[int, int]], element: str) -> Layers:
    """What one draft has and the other lacks."""
    return [[Span(start, end, element) for start, end in stretches]]


def explanation_layers(explanation: Explanation) -> Layers:
    """What earned no credit, and the least relevant sentences."""
    return (
        [Span(d.start, d.stop, "s", why=REASONS[d.reason]) for d in explanation.score.discounted],
        [Span(s.start, s.start + len(s.text)) for s in explanation.least_relevant],
    )
