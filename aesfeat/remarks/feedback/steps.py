"""From an essay's marks to its next steps, the most pressing first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aesfeat.remarks.feedback.draft import Draft, Mark, Remark, quoted


class Need(NamedTuple):
    label: str
    title: str
    advice: str
    weight: float
    """Of each mark, in choosing the steps."""


NEEDS = {
    "prompt": Need("Answering the task", "", "", 0),
    "thesis": Need("Main point", "Make your main point clear.", "", 100),
    "off-topic": Need("Off topic", "Keep to the task.", "Show the link, or cut it.", 20),
    "copied": Need("Copied", "Use your own words.", "Say it your way, or quote a short part.", 20),
    "repeated": Need(
        "Said before", "Say each thing once.", "Say it in a new way, or make a new point.", 3
    ),
    "run-on": Need(
        "Run-on",
        "Split long sentences.",
        "Read it aloud, and start a new sentence at each new idea.",
        6,
    ),
    "spelling": Need("Spelling", "Check your spelling.", "", 1),
    "grammar": Need("Grammar", "Check your grammar.", "", 1.5),
    "capitals": Need("Capital letters", "Use capital letters.", "", 0.8),
    "apostrophe": Need("Apostrophes", "Put in the apostrophes.", "", 0.8),
    "overused": Need(
        "Overused word",
        "Say exactly what you mean.",
        "Each time, cut it or use a word that tells us more.",
        0.4,
    ),
}
MOST_EXAMPLES, SHORT_WORD = 3, 5


def steps(draft: Draft, marks: Sequence[Mark]) -> Iterator[Remark]:
    by_kind: dict[str, list[Mark]] = {}
    for mark in marks:
        by_kind.setdefault(mark.kind, []).append(mark)
    for kind in sorted(by_kind, key=lambda kind: -NEEDS[kind].weight * len(by_kind[kind])):
        own = sorted(by_kind[kind], key=_is_unsure)
        first, need = own[0], NEEDS[kind]
        if first.fix:
            told = list(dict.fromkeys(mark.message for mark in own))[:MOST_EXAMPLES]
            others = sum(mark.message not in told for mark in own)
        elif kind == "overused":
            told, others = [first.message], 0
        else:
            told, others = (
                [quoted(draft.written[first.start : first.end], 8), first.message],
                len(own) - 1,
            )
        more = f"Look for {others} more like this." if others else ""
        message = " ".join(filter(None, [*told, need.advice, more]))
        yield Remark(kind, need.title, message, first.start, first.end)


def _is_unsure(mark: Mark) -> bool:
    """A short misspelling is close to many words, so it makes a poor example."""
    return mark.kind == "spelling" and mark.end - mark.start <= SHORT_WORD
