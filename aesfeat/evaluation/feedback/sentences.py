"""Marks on whole sentences: those that run on, and those that add nothing."""

import re
from collections.abc import Iterator

from aesfeat.evaluation.feedback.draft import WORD, Draft, Mark, Sentence, apart, words_of
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.lexicon import stem
from aesfeat.text.repeats import runs, shared

RUN_ON_WORDS, RUN_ON_JOINS, MOST_RUN_ONS = 45, 2, 3
SHORTEST_COPY, COPIED_RUN, COPIED_SHARE = 10, 5, 0.85
# Stops that the sentence splitter passes over, as after `U.S.`, and lines that end without one.
_PIECE = re.compile(r"(?:[^.!?;:\n]|\n(?=[a-z]))+[.!?]?")
_NEW_CLAUSE = re.compile(
    r"(?:,|\b(?:and|but|so|then|also))\s+(?:i|you|he|she|it|its|we|they|there|that's|thats)\b",
    re.IGNORECASE,
)
_MESSAGES = {
    "repeated": "This says again what you said before.",
    "copied": "This is copied from the task or its text.",
    "off-topic": "It is hard to see how this connects to the task.",
}


def sentence_marks(draft: Draft) -> list[Mark]:
    idle = [Mark(kind, s.start, s.end, _MESSAGES[kind]) for kind, s in _idle(draft)]
    longest = sorted(_run_ons(draft), key=lambda mark: mark.start - mark.end)[:MOST_RUN_ONS]
    return apart([*idle, *longest])


def _run_ons(draft: Draft) -> Iterator[Mark]:
    """Length alone is no fault, so the sentence must also keep starting anew."""
    for sentence in draft.sentences:
        for piece in _PIECE.finditer(draft.text, sentence.start, sentence.end):
            words = list(WORD.finditer(draft.text, *piece.span()))
            if len(words) < RUN_ON_WORDS:
                continue
            own = sum(not draft.is_quoted(word.start()) for word in words)
            if own >= RUN_ON_WORDS and len(_NEW_CLAUSE.findall(piece[0])) >= RUN_ON_JOINS:
                message = f"This sentence runs on for {len(words)} words."
                yield Mark("run-on", words[0].start(), words[-1].end(), message)


def _idle(draft: Draft) -> Iterator[tuple[str, Sentence]]:
    """Credit discounts whole stretches, so each sentence's own words must bear its reason out."""
    given, topic = frozenset(runs(words_of(draft.given), COPIED_RUN)), _stems(draft.given)
    said: frozenset[tuple[str, ...]] = frozenset()
    earlier: list[set[str]] = []
    for sentence in draft.sentences:
        middle, stems = (sentence.start + sentence.end) // 2, _stems(sentence.text)
        reason = next((d.reason for d in draft.discounted if d.start <= middle < d.stop), None)
        if len(sentence.words) < 5 or draft.is_quoted(middle):
            pass
        elif reason == "copies-prompt" and _is_copy(sentence, given):
            yield "copied", sentence
        elif _is_copy(sentence, said) or (
            reason == "repeats" and any(len(stems & e) > 0.75 * len(stems | e) for e in earlier)
        ):
            yield "repeated", sentence
        elif reason == "off-topic" and topic and not stems & topic:
            yield "off-topic", sentence
        said = said.union(runs(sentence.words, COPIED_RUN))
        earlier.append(stems)


def _is_copy(sentence: Sentence, known: frozenset[tuple[str, ...]]) -> bool:
    is_long = len(sentence.words) >= SHORTEST_COPY
    return is_long and shared(sentence.words, known, COPIED_RUN).mean() >= COPIED_SHARE


def _stems(text: str) -> set[str]:
    return set(map(stem, content_lemmas(text)))
