"""What is said of an answer to a question on a reading: how it uses the text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from aesfeat.remarks.feedback.draft import Draft, Remark, Span, words_of
from aesfeat.remarks.feedback.needs import step
from aesfeat.remarks.feedback.strengths import praise
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.repeats import runs

_INTERPRETS = re.compile(
    r"\b(?:(?:this|that|which|it)(?: \w+){0,2} (?:shows?|means|proves|suggests|tells us)"
    r"|showing|symboli[sz]es|represents|because(?! of))(?: \S+){5,}",
    re.IGNORECASE,
)
SHORTEST_QUOTATION, FROM_THE_TEXT, SHORT_ANSWER = 5, 3, 60


def answer_strengths(draft: Draft) -> Iterator[Remark]:
    for quotation in _quotations(draft):
        if draft.is_own(quotation):
            message = f"This lets a reader check what you say: {draft.quote(quotation, 25)}"
            yield praise("quotation", message, quotation)
    own = [s for s in draft.most_specific() if not draft.is_quoted(s.middle) and '"' not in s.text]
    for sentence in own:
        if _INTERPRETS.search(sentence.text) and draft.specifics(sentence):
            yield praise("thinking", draft.quote(sentence, 44), sentence)
    source = set(content_lemmas(draft.prompt.source)) - set(content_lemmas(draft.prompt.text))
    for sentence in own:
        if len(source.intersection(content_lemmas(sentence.text))) >= FROM_THE_TEXT:
            yield praise("details", draft.quote(sentence, 44), sentence)


def answer_steps(draft: Draft) -> Iterator[Remark]:
    sentences, quotations = draft.sentences, _quotations(draft)
    given = set(runs(words_of(draft.given), SHORTEST_QUOTATION))
    own = (
        s
        for s in (*draft.most_specific(), *sentences)
        if given.isdisjoint(runs(s.words, SHORTEST_QUOTATION))
    )
    point = next(own, sentences[0])
    if len(draft.words) < SHORT_ANSWER:
        message = (
            f"You start {draft.quote(sentences[0])} What else in the text helps to answer the "
            "question? Add another point, and explain it. Try: “Another thing is … because …”"
        )
        yield step("more", message, sentences[0])
    if not draft.has_quotation_marks:
        message = (
            f"You write {draft.quote(point, 25)} Which words in the text led you to that? Quote "
            "them, and say what they tell you. Try: “The text says … This shows …”"
        )
        yield step("support", message, point)
    for quotation, following in pairwise([*quotations, Span(len(draft.text), len(draft.text))]):
        if draft.length(Span(quotation.end, following.start)) < SHORTEST_QUOTATION:
            message = (
                f"You quote {draft.quote(quotation, 10)} and leave it there. How does it answer "
                "the question? Follow it with your own words. Try: “This shows that …”"
            )
            yield step("comment", message, quotation)
    for quotation in quotations[::-1]:
        message = (
            f"In {draft.quote(quotation, 20)} which word or fact matters most to the question? "
            "Name it, and say what would be different without it."
        )
        yield step("closer", message, quotation)


def _quotations(draft: Draft) -> list[Span]:
    """Of the reading, where that is known, and not of the question."""
    asked, passage = (" ".join(words_of(text)) for text in (draft.prompt.text, draft.given))
    found = []
    for quotation in draft.quotations_in(Span(0, len(draft.text)), SHORTEST_QUOTATION):
        words = words_of(draft.text[quotation.start : quotation.end])
        parts = [" ".join(run) for run in runs(words, 4)]
        is_read = not draft.prompt.source or any(run in passage for run in parts)
        if is_read and 2 * sum(run in asked for run in parts) < len(parts):
            found.append(quotation)
    return found
