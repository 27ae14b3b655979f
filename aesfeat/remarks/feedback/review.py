"""Everything that can truly be said of one essay, whatever its marks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from aesfeat.corpora.corpus import Prompt
from aesfeat.models.trained import Trained
from aesfeat.remarks.feedback.answers import answer_steps, answer_strengths
from aesfeat.remarks.feedback.argument import TERSE, argument_steps, argument_strengths, sure
from aesfeat.remarks.feedback.case import Case
from aesfeat.remarks.feedback.draft import Annotation, Draft, Remark, apart
from aesfeat.remarks.feedback.needs import MECHANICS, NEEDS, step
from aesfeat.remarks.feedback.sentences import sentence_annotations
from aesfeat.remarks.feedback.stories import story_steps, story_strengths, tells_a_story
from aesfeat.remarks.feedback.strengths import plain_strengths
from aesfeat.remarks.feedback.task import asks_for_an_argument, task_steps, thesis_annotations
from aesfeat.remarks.feedback.words import word_annotations
from aesfeat.scorers.assignments import asks_for_a_short_answer, asks_for_a_story, sets_a_reading
from aesfeat.text.argument.elements import LIKELY, Element, Reading

MOST_OF_A_KIND = 3
MOST_EXAMPLES, SHORT_WORD, FEW_WORDS = 3, 5, 60
NO_PROSE = frozenset(("gibberish", "scrambled"))
"""Flags of essays in which only single words can be judged."""
_FIRST = frozenset(("thesis", "off-topic", "copied"))


class Review(NamedTuple):
    marks: tuple[Annotation, ...]
    all_steps: tuple[Remark, ...]
    all_strengths: tuple[Remark, ...] = ()
    elements: tuple[Element, ...] = ()


def may_argue(prompt: Prompt) -> bool:
    is_other = asks_for_a_story(prompt) or asks_for_a_short_answer(prompt)
    return asks_for_an_argument(prompt) or not is_other


def review(
    draft: Draft,
    reading: Reading | None,
    flags: Sequence[str] = (),
    labels: Mapping[str, float] | None = None,
    model: Trained | None = None,
) -> Review:
    """`labels` are a person's, and overrule the reader."""
    notes, labels = word_annotations(draft), labels or {}
    if not NO_PROSE.isdisjoint(flags) or not draft.sentences:
        return Review(_in_order(notes), tuple(annotation_steps(draft, notes)))
    on_sentences = sentence_annotations(draft)
    draft = replace(draft, idle=tuple(n for n in on_sentences if n.kind not in MECHANICS))
    strengths, steps, elements = _by_kind_of_writing(draft, reading)
    main_point = next((e for e in elements if e.type == "position"), draft.sentences[0])
    notes += apart([*on_sentences, *thesis_annotations(main_point, labels)])
    marked = list(annotation_steps(draft, notes))
    first = [*task_steps(draft, notes, "off-topic" in flags, model)]
    first += [remark for remark in marked if remark.kind in _FIRST]
    if labels.get("writer_position") == 1:
        elements = tuple(element for element in elements if element.type != "position")
    steps = [
        *first,
        *steps,
        *_plain_steps(draft, elements, is_alone=not steps),
        *(r for r in marked if r.kind not in _FIRST),
    ]
    points = [e for kind in ("position", "claim") for e in elements if e.type == kind]
    strengths += plain_strengths(draft, notes, [e for e in points if e.certainty >= LIKELY])
    return Review(_in_order(notes), _a_few(steps, 1), _a_few(strengths, MOST_OF_A_KIND), elements)


def _by_kind_of_writing(
    draft: Draft, reading: Reading | None
) -> tuple[list[Remark], list[Remark], tuple[Element, ...]]:
    """What answers a call to argue is read as an argument, even if it only retells or reports."""
    prompt = draft.prompt
    if reading and may_argue(prompt) and (reading.elements or asks_for_an_argument(prompt)):
        case = Case(draft, reading)
        return sure(argument_strengths(case)), sure(argument_steps(case)), case.elements
    if sets_a_reading(prompt):
        return list(answer_strengths(draft)), list(answer_steps(draft)), ()
    if asks_for_a_story(prompt) or (tells_a_story(draft) and not asks_for_an_argument(prompt)):
        return list(story_strengths(draft)), list(story_steps(draft)), ()
    return [], [], ()


def _plain_steps(draft: Draft, elements: Sequence[Element], *, is_alone: bool) -> Iterator[Remark]:
    """In an argument it is a reason that gains from a detail, not a lead or the other side."""
    starts = {e.start for e in elements if e.type == "claim" and e.certainty >= LIKELY}
    reasons = (
        s for s in draft.sentences[::-1] if s.start in starts and draft.can_be_praised(s, TERSE)
    )
    point = next(chain(reasons, draft.most_specific()), draft.sentences[0])
    if is_alone and len(draft.words) < FEW_WORDS and draft.is_own(point):
        message = (
            f"You write {draft.quote(point)} Why is that, and what happens next or as a result? "
            "Answer each question in a sentence or two."
        )
        yield step("more", message, point)
    message = (
        f"You write {draft.quote(point, 25)} Why does that matter to your answer? Add one exact "
        "detail, and say what it tells us. Try: “This matters because …”"
    )
    yield step("deeper", message, point)


def _a_few(remarks: Iterable[Remark], most: int) -> tuple[Remark, ...]:
    """The first of each kind."""
    kept: list[Remark] = []
    for remark in remarks:
        if sum(other.kind == remark.kind for other in kept) < most:
            kept.append(remark)
    return tuple(kept)


def _in_order(annotations: Iterable[Annotation]) -> tuple[Annotation, ...]:
    return tuple(sorted(annotations, key=lambda note: (note.start, -note.end)))


def annotation_steps(draft: Draft, annotations: Sequence[Annotation]) -> Iterator[Remark]:
    """One for each kind of annotation, the most pressing first."""
    by_kind: dict[str, list[Annotation]] = {}
    for note in _in_order(annotations):
        by_kind.setdefault(note.kind, []).append(note)
    for kind in sorted(by_kind, key=lambda kind: -NEEDS[kind].weight * len(by_kind[kind])):
        own = sorted(by_kind[kind], key=_is_unsure)
        first, need = own[0], NEEDS[kind]
        if first.fix:
            told = list(dict.fromkeys(note.message for note in own))[:MOST_EXAMPLES]
            others = sum(note.message not in told for note in own)
        elif kind == "overused":
            told, others = [first.message], 0
        else:
            told = [draft.quote(first, 8), first.message]
            others = len(own) - 1
        more = f"Look for {others} more like this." if others else ""
        message = " ".join(filter(None, [*told, need.advice, more]))
        yield step(kind, message, first)


def _is_unsure(note: Annotation) -> bool:
    """A short misspelling is close to many words, so it makes a poor example."""
    return note.kind == "spelling" and note.end - note.start <= SHORT_WORD
