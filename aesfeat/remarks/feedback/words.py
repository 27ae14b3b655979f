"""Annotations on a word or two: spelling, apostrophes, capitals, grammar and overuse."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from aesfeat.remarks.feedback.draft import Annotation, Draft, apart
from aesfeat.remarks.feedback.rules import NAMES, RULES
from aesfeat.text.lexicon import is_misspelt, zipf
from aesfeat.text.spelling import correction, is_a_word

COMMON = 4.5
"""The Zipf value of a word that shows its neighbours to be English."""
MOST_DOUBTS = 300
"""How many unknown words are looked into. Each takes milliseconds, and no essay has so many."""
LEAST_USES, LEAST_SHARE = 6, 0.015
_VAGUE = re.compile(r"\b(?:very|really|things?|stuff|good|bad|nice|just|also|a ?lot)\b", re.I)


def word_annotations(draft: Draft) -> list[Annotation]:
    return [note for _, note in annotations_by_rule(draft)]


def annotations_by_rule(draft: Draft) -> list[tuple[str, Annotation]]:
    """Each with the name of the rule that made it."""
    found = [*_by_rules(draft), *((m.kind, m) for m in (*_misspelt(draft), *_overused(draft)))]
    rules = {note: rule for rule, note in found if not draft.is_quoted(note.start)}
    return [(rules[note], note) for note in apart(rules)]


def _change(draft: Draft, kind: str, start: int, end: int, fix: str) -> Annotation:
    written = draft.text[start:end]
    # `there` is no fault by itself, so the next word is shown with it, if that can be copied.
    is_real_word = kind == "grammar" or written.lower() == "its"
    found = re.match(r" [\w'@]+", draft.text[end : end + 30]) if is_real_word else None
    after = found[0] if found and not is_misspelt(found[0].strip().lower()) else ""
    return Annotation(kind, start, end, f"Change “{written}{after}” to “{fix}{after}”.", fix)


def _by_rules(draft: Draft) -> Iterator[tuple[str, Annotation]]:
    for rule in RULES:
        for start, end, fix in rule.fixes(draft.text):
            yield rule.name, _change(draft, rule.kind, start, end, fix)


def _misspelt(draft: Draft) -> Iterator[Annotation]:
    lowered = [word[0].lower() for word in draft.words]
    nearby = draft.given_words.union(lowered)
    for at in islice(_doubts(draft, lowered), MOST_DOUBTS):
        found = draft.words[at]
        fix = correction(lowered[at], _beside(draft, at, -1), _beside(draft, at, 1), nearby)
        opens = found[0].istitle()
        # A capital may be a name's, so the word must be a long and everyday one.
        if fix and (not opens or (len(found[0]) > 5 and zipf(fix) >= COMMON)):
            has_capital = opens or re.fullmatch(rf"{NAMES}|i\b.*", fix)
            fix = fix.capitalize() if has_capital else fix
            yield _change(draft, "spelling", *found.span(), fix)


def _doubts(draft: Draft, lowered: list[str]) -> Iterator[int]:
    """The places of unknown words that are not the prompt's, and not names."""
    firsts = {sentence.start for sentence in draft.sentences}
    names = {w[0].lower() for w in draft.words if not w[0].islower() and w.start() not in firsts}
    for at, (found, word) in enumerate(zip(draft.words, lowered, strict=True)):
        is_plain = len(word) > 2 and word.isascii() and word.isalpha() and found[0][1:].islower()
        is_known = not is_plain or word in names or word in draft.given_words or is_a_word(word)
        if not is_known and _stands_alone(draft, lowered, at):
            yield at


def _beside(draft: Draft, at: int, step: int) -> str:
    """The word before or after, unless punctuation stands between."""
    first, second = sorted((at, at + step))
    if first < 0 or second == len(draft.words):
        return ""
    between = draft.text[draft.words[first].end() : draft.words[second].start()]
    return draft.words[at + step][0].lower() if between.isspace() else ""


def _stands_alone(draft: Draft, lowered: list[str], at: int) -> bool:
    """Whether it is among English words, and is no piece of a broken word or an address."""
    start, end = draft.words[at].span()
    before, after = draft.text[max(start - 2, 0) : start], draft.text[end : end + 5]
    if re.search(r"[/#\\=\xad]$|w\.$|-\s$", before) or re.match(r"[-/@\xad\u0300-\u036f]", after):
        return False
    if re.match(r"\.(?:com|org|net|edu|gov|co)\b|\?\?| n't", after):
        return False
    joined = ("".join(lowered[first : first + 2]) for first in (at - 1, at) if first >= 0)
    if any(pair != lowered[at] and zipf(pair) > 3.5 for pair in joined):
        return False
    around = lowered[max(at - 3, 0) : at] + lowered[at + 1 : at + 4]
    return 2 * sum(zipf(word) >= COMMON for word in around) >= len(around)


def _overused(draft: Draft) -> Iterator[Annotation]:
    """Only a vague word, since the words of an essay's subject must be repeated."""

    def name(word: str) -> str:
        return word.lower().replace("alot", "a lot").replace("things", "thing")

    given = set(map(name, draft.given_words))
    uses = [found for found in _VAGUE.finditer(draft.text) if not draft.is_quoted(found.start())]
    counts = Counter(word for found in uses if (word := name(found[0])) not in given)
    for word, count in counts.most_common(1):
        if count >= max(LEAST_USES, LEAST_SHARE * len(draft.words)):
            own = [found for found in uses if name(found[0]) == word]
            shown = Counter(found[0].lower() for found in own).most_common(1)[0][0]
            message = f"You use “{shown}” {count} times."
            yield from (Annotation("overused", *found.span(), message) for found in own)
