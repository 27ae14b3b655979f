"""Marks on whole sentences: those that run on, and those that add nothing."""

import re
from collections.abc import Iterator

from aesfeat.evaluation.feedback.draft import WORD, Draft, Mark, Sentence, apart, words_of
from aesfeat.models.assignments import asks_for_a_story, sets_a_reading
from aesfeat.models.credit.sentences import general_stems
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.lexicon import stem
from aesfeat.text.repeats import runs, shared

RUN_ON_WORDS, RUN_ON_JOINS, MOST_RUN_ONS = 45, 2, 3
SHORTEST_COPY, COPIED_RUN, COPIED_SHARE = 10, 5, 0.85
STRAY_WORDS, STRAY_SHARE = 8, 0.1
_AN_EXAMPLE = re.compile(r"\b(?:for (?:example|instance)|let'?s say)\b", re.IGNORECASE)
# Stops that the sentence splitter passes over, as after `U.S.`, and lines that end without one.
_PIECE = re.compile(r"(?:[^.!?;:\n]|\n(?=[a-z]))+[.!?]?")
_NEW_CLAUSE = re.compile(
    r"(?:,|\b(?:and|but|so|then|also))\s+(?:i|you|he|she|it|its|we|they|there|that's|thats)\b",
    re.IGNORECASE,
)
_MESSAGES = {
    "repeated": "This says again what you said before.",
    "copied": "This is copied from the task or its text.",
    "off-topic": "A reader may not see how this part connects to the task.",
}


def sentence_marks(draft: Draft) -> list[Mark]:
    idle = [Mark(kind, s.start, s.end, _MESSAGES[kind]) for kind, s in _idle(draft)]
    longest = sorted(_run_ons(draft), key=lambda mark: mark.start - mark.end)[:MOST_RUN_ONS]
    return apart([*_strays(draft), *idle, *longest])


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


def _strays(draft: Draft) -> Iterator[Mark]:
    """Most of what credit finds off topic in honest essays is an example or part of a story."""
    prompt = draft.prompt
    if (
        not prompt.text
        or asks_for_a_story(prompt)
        or (sets_a_reading(prompt) and not prompt.source)
    ):
        return
    stretches: list[tuple[int, int]] = []
    for found in draft.discounted:
        if found.reason == "off-topic" and found.stop <= len(draft.text):
            goes_on = stretches and not draft.text[stretches[-1][1] : found.start].strip()
            stretches.append((stretches.pop()[0] if goes_on else found.start, found.stop))
    for start, end in stretches:
        text, rest = draft.text[start:end], f"{draft.text[:start]} {draft.text[end:]} {draft.given}"
        own = _stems(text) - general_stems()
        is_apart = len(own) >= STRAY_WORDS and len(own & _stems(rest)) <= STRAY_SHARE * len(own)
        if is_apart and not own & _stems(prompt.text) and not _AN_EXAMPLE.search(text):
            yield Mark("off-topic", start, end, _MESSAGES["off-topic"])


def _idle(draft: Draft) -> Iterator[tuple[str, Sentence]]:
    """Credit discounts whole stretches, so each sentence's own words must bear its reason out."""
    given = frozenset(runs(words_of(draft.given), COPIED_RUN))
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
        said = said.union(runs(sentence.words, COPIED_RUN))
        earlier.append(stems)


def _is_copy(sentence: Sentence, known: frozenset[tuple[str, ...]]) -> bool:
    is_long = len(sentence.words) >= SHORTEST_COPY
    return is_long and shared(sentence.words, known, COPIED_RUN).mean() >= COPIED_SHARE


def _stems(text: str) -> set[str]:
    return set(map(stem, content_lemmas(text)))
