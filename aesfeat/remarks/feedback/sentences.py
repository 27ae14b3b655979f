"""Annotations on whole sentences: those that run on, and those that add nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from itertools import chain

import numpy as np

from aesfeat.models.credit.sentences import SENTENCE_TOKENS, Meaning, general_stems, unit
from aesfeat.remarks.feedback.draft import WORD, Annotation, Draft, Sentence, apart, words_of
from aesfeat.scorers.assignments import asks_for_a_story, sets_a_reading
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.lexicon import is_misspelt, stem
from aesfeat.text.repeats import runs, shared

RUN_ON_WORDS, RUN_ON_JOINS, MOST_RUN_ONS = 45, 3, 3
SHORTEST_COPY, COPIED_RUN, COPIED_SHARE = 10, 5, 0.85
SHORTEST_IDLE, SAME_STEMS = 5, 0.75
STRAY_WORDS, STRAY_SHARE = 8, 0.1
LONE_STRAY_WORDS, FEWEST_SENTENCES = 4, 5
FAR_FROM_ALL, FAR_FROM_EACH = 0.1, 0.25
"""Cosines with the mean of the other sentences, and with each of them and the prompt."""
_AN_EXAMPLE = re.compile(r"\b(?:for (?:example|instance)|let'?s say)\b", re.IGNORECASE)
# Stops that the sentence splitter passes over, as after `U.S.`, and lines that end without one.
_PIECE = re.compile(r"(?:[^.!?;:\n]|\n(?=[a-z]))+[.!?]?")
_NEW_CLAUSE = re.compile(
    r"(,|\b(?:and|but|so|then|also))\s++(?:i|you|he|she|it|its|we|they|there|that's|thats)\b",
    re.IGNORECASE,
)
# Each of these rightly ends in a comma before a clause.
_LEAD_IN = re.compile(
    r"\b(?:if|when(?:ever)?|while|(?:al)?though|since|once|unless|after|before|whereas)\b[^,]{0,200},"
    r"|^\W*+(?:[\w']++ ){0,9}[\w']++,|\b(?:however|for example|therefore|of course),",
    re.IGNORECASE,
)
_MESSAGES = {
    "repeated": "This says again what you said before.",
    "copied": "This is copied from the task or its text.",
    "off-topic": "A reader may not see how this part connects to the task.",
}


def sentence_annotations(draft: Draft) -> list[Annotation]:
    found = (*_idle(draft), *(("off-topic", sentence) for sentence in _lone_strays(draft)))
    idle = [Annotation(kind, s.start, s.end, _MESSAGES[kind]) for kind, s in found]
    longest = sorted(_run_ons(draft), key=lambda note: note.start - note.end)[:MOST_RUN_ONS]
    return apart([*_strays(draft), *idle, *longest])


def _run_ons(draft: Draft) -> Iterator[Annotation]:
    """Length alone is no fault, so the sentence must also keep starting anew."""
    for sentence in draft.sentences:
        for piece in _PIECE.finditer(draft.text, sentence.start, sentence.end):
            words = list(WORD.finditer(draft.text, *piece.span()))
            if len(words) < RUN_ON_WORDS:
                continue
            own = sum(not draft.is_quoted(word.start()) for word in words)
            if own >= RUN_ON_WORDS and _keeps_starting_anew(piece[0]):
                message = f"This sentence runs on for {len(words)} words."
                yield Annotation("run-on", words[0].start(), words[-1].end(), message)


def _keeps_starting_anew(text: str) -> bool:
    """A clause that only a comma joins on counts twice, as one with `and` or `but` is no fault."""
    led_in = {found.end() for found in _LEAD_IN.finditer(text)}
    joins = [found for found in _NEW_CLAUSE.finditer(text) if found.end(1) not in led_in]
    return len(joins) + sum(found[1] == "," for found in joins) >= RUN_ON_JOINS


def _strays(draft: Draft) -> Iterator[Annotation]:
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
            yield Annotation("off-topic", start, end, _MESSAGES["off-topic"])


def _lone_strays(draft: Draft) -> Iterator[Sentence]:
    """Credit passes over single sentences. These share no word and no subject with the rest."""
    sentences, given = draft.sentences, _stems(draft.given)
    if not draft.encoder or len(sentences) < FEWEST_SENTENCES or asks_for_a_story(draft.prompt):
        return
    stems = [_stems(sentence.text) - general_stems() for sentence in sentences]
    uses = Counter(chain(given, *stems))
    suspects = [
        at
        for at, (sentence, own) in enumerate(zip(sentences, stems, strict=True))
        if len(own) >= LONE_STRAY_WORDS and all(uses[word] == 1 for word in own)
        if not draft.is_quoted(sentence.middle)
        if _is_plain(sentence) and not _AN_EXAMPLE.search(sentence.text)
    ]
    if not suspects:
        return
    meaning = Meaning.of([s.text for s in sentences], draft.prompt.text, draft.encoder)
    for at in suspects:
        others = np.delete(meaning.vectors, at, axis=0)
        nearest = (np.vstack([others, meaning.prompt]) @ meaning.vectors[at]).max()
        if (
            unit(others.mean(axis=0)) @ meaning.vectors[at] < FAR_FROM_ALL
            and nearest < FAR_FROM_EACH
        ):
            yield sentences[at]


def _is_plain(sentence: Sentence) -> bool:
    """The encoder misreads fragments, misspellings and lists of names, and reads only so far."""
    words = WORD.findall(sentence.text)
    is_whole = sentence.text[0].isupper() and len(words) <= SENTENCE_TOKENS
    names = sum(not word.islower() for word in words[1:])
    return is_whole and names <= len(words) / 3 and not any(map(is_misspelt, sentence.words))


def _idle(draft: Draft) -> Iterator[tuple[str, Sentence]]:
    """Credit discounts whole stretches, so each sentence's own words must bear its reason out."""
    given = frozenset(runs(words_of(draft.given), COPIED_RUN))
    said: set[tuple[str, ...]] = set()
    earlier: list[set[str]] = []
    for sentence in draft.sentences:
        middle, stems = sentence.middle, _stems(sentence.text)
        reason = next((d.reason for d in draft.discounted if d.start <= middle < d.stop), None)
        if len(sentence.words) >= SHORTEST_IDLE and not draft.is_quoted(middle):
            alike = (len(stems & other) > SAME_STEMS * len(stems | other) for other in earlier)
            if reason == "copies-prompt" and _is_copy(sentence, given):
                yield "copied", sentence
            elif _is_copy(sentence, said) or (reason == "repeats" and any(alike)):
                yield "repeated", sentence
        said.update(runs(sentence.words, COPIED_RUN))
        earlier.append(stems)


def _is_copy(sentence: Sentence, known: Set[tuple[str, ...]]) -> bool:
    is_long = len(sentence.words) >= SHORTEST_COPY
    return is_long and shared(sentence.words, known, COPIED_RUN).mean() >= COPIED_SHARE


def _stems(text: str) -> set[str]:
    return set(map(stem, content_lemmas(text)))
