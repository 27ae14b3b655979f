"""Every kind of strength, and those that any kind of writing can have."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aesfeat.remarks.feedback.draft import Annotation, Draft, Place, Remark, Span, quoted
from aesfeat.text.lexicon import is_listed, is_misspelt, stem, zipf


class Praise(NamedTuple):
    title: str
    aspect: str = ""
    """The side of the writing, which a rubric's row may mark."""
    least_mark: float = 0
    """The share of the scale below which a mark would belie it."""
    denied_by: str = ""
    """The kinds of step that say the opposite."""
    is_modest: bool = False
    """It is said only where nothing else can be."""


PRAISE = {
    "convincing": Praise("You support a point convincingly.", "support", 0.5),
    "objection": Praise("You consider the other side.", "other side", 0.1, "other-side"),
    "backed": Praise("You back up a point.", "support", 0.1),
    "position": Praise("You take a position.", "position", 0, "thesis"),
    "rounded": Praise("You round off your argument.", "order", 0.1, "conclusion ending thesis"),
    "point": Praise("You put forward a point.", is_modest=True),
    "picture": Praise("You give exact details.", "support", 0.1),
    "dialogue": Praise("You let us hear what people say.", "voice"),
    "order": Praise("You guide your reader through events.", "order"),
    "event": Praise("You tell your reader what happened.", is_modest=True),
    "quotation": Praise("You use the words of the text.", "support", 0.1, "support"),
    "thinking": Praise("You explain, as well as tell.", "reasons", 0.1),
    "details": Praise("You draw on details from the text.", "support", 0.1),
    "specific": Praise("You get down to specifics.", "support", 0.25, "prompt", is_modest=True),
    "paragraphs": Praise("You set out your ideas in paragraphs.", "order", is_modest=True),
    "spelling": Praise("You spell tricky words well.", "mechanics", is_modest=True),
    "sentences": Praise(
        "Your sentences have capital letters and end marks.", "mechanics", 0, "run-on", True
    ),
    "start": Praise("You have an idea to build on.", is_modest=True),
}
HARD_WORD, SPECIFIC = 9, 5
EVERYDAY = 5.0
"""The Zipf value from which a long word, such as `something`, is no feat to spell."""
_TIDY = re.compile(r"[^\w@]*+[A-Z@].*[.!?]\W{0,3}", re.DOTALL)


def praise(kind: str, message: str, place: Place) -> Remark:
    return Remark(kind, PRAISE[kind].title, message, place.start, place.end)


def plain_strengths(
    draft: Draft, annotations: Sequence[Annotation], points: Sequence[Place]
) -> Iterator[Remark]:
    """`points` are where the writer seems to state a view."""
    ranked = draft.most_specific()
    for sentence in ranked[:1]:
        if draft.specifics(sentence) >= SPECIFIC:
            yield praise("specific", draft.quote(sentence, 44), sentence)
    for point in [*filter(draft.can_be_praised, map(draft.around, points))][:1]:
        yield praise("start", draft.quote(point, 44), point)
    yield from _of_paragraphs(draft)
    yield from _of_accuracy(draft, annotations)
    for sentence in sorted(filter(draft.is_own, draft.sentences), key=draft.specifics)[-1:]:
        yield praise("start", draft.quote(sentence, 30), sentence)


def _of_paragraphs(draft: Draft) -> Iterator[Remark]:
    paragraphs = [p.strip() for p in re.split(r"\n\s*\n", draft.text) if len(p.split()) > 25]
    whole = [text for text in paragraphs if re.search(r"[.!?]\W*$", text[-9:])]
    if len(whole) >= max(3, 0.75 * len(paragraphs)):
        start = draft.text.index(whole[1])
        place = Span(start, start + len(whole[1]))
        yield praise("paragraphs", f"One starts {quoted(whole[1], 8)}", place)


def _of_accuracy(draft: Draft, annotations: Sequence[Annotation]) -> Iterator[Remark]:
    words = [word for word in draft.words if word[0].islower() and word[0].isalpha()]
    # Where words are misused, some are likely to be misspellings that make another word.
    faults = {note.kind for note in annotations}
    is_clean = faults.isdisjoint(("spelling", "grammar", "apostrophe"))
    is_clean = is_clean and not any(is_misspelt(word[0]) for word in words)
    given = set(map(stem, draft.given_words))
    own = (w for w in words if stem(w[0]) not in given and not draft.is_quoted(w.start()))
    long = (w for w in own if len(w[0]) >= HARD_WORD and is_listed(w[0]))
    tricky = (w for w in long if zipf(w[0]) < EVERYDAY)
    hard = list({stem(word[0]): word for word in tricky}.values())
    if is_clean and len(hard) >= 3:
        message = "You got {}, {} and {} right.".format(*(quoted(word[0]) for word in hard))
        yield praise("spelling", message, Span(*hard[0].span()))
    tidy = [len(s.words) < 35 and _TIDY.fullmatch(s.text) for s in draft.sentences]
    if all(tidy) and len(tidy) > 2 and "capitals" not in faults:
        place = Span(draft.sentences[0].start, draft.sentences[-1].end)
        yield praise("sentences", f"All {len(tidy)} of them do.", place)
