"""Marks on a word or two: spelling, apostrophes, capitals, grammar and overuse."""

import re
from collections import Counter
from collections.abc import Iterator

from aesfeat.evaluation.feedback.draft import Draft, Mark, apart
from aesfeat.text.dictionary import is_misspelt, zipf
from aesfeat.text.proofreader import slips
from aesfeat.text.spelling import corrections

COMMON = 4.5
"""The Zipf value of a word that shows its neighbours to be English."""
LEAST_USES, LEAST_SHARE = 6, 0.015
_VAGUE = re.compile(r"\b(?:very|really|things?|stuff|good|bad|nice|just|also|a ?lot)\b", re.I)
_NO_APOSTROPHE = re.compile(
    r"((?:do|does|did|is|are|was|were|has|have|had|[cw]ould|should|wo|ca)n(?=t)"
    r"|(?:that|there|what|s?he)(?=s)|(?:you|they)(?=re|ve|ll|d)|i(?=m|ve)|(?:[cw]|sh)ould(?=ve))"
    r"(t|s|re|ve|ll|m|d)"
)
_CLOSED = "Myself Yourself Himself Itself Everybody Anywhere Nowhere Somewhere Nowadays Furthermore"
# Harper's rules that are right on students' essays, each with what must stand at its place.
_RULES = {
    **dict.fromkeys(_CLOSED.split(), ("spelling", "")),
    "OpenCompounds": ("spelling", ""),
    "EveryTime": ("spelling", ""),
    "CapitalizePersonalPronouns": ("capitals", r"(?<![^\s,])i(?: [a-z]|'[a-z])"),
    "SentenceCapitalization": ("capitals", r"(?:\A|(?<=[a-z]{3}[.!?] )(?<!\be[tc]{2}. ))[a-z]+ "),
    "OrthographicConsistency": ("capitals", r"[a-z]{3,6}days?\b|(?:english|spanish)\b"),
    "ItsContraction": ("apostrophe", r"[Ii]ts (?:an?|the|not|because|going|just|so|like) "),
    "AnA": ("grammar", r"(?<![A-Z] )a (?!an?\b|every|and\b|in\b|on\b|is\b|of\b|or\b)[a-z]{3}"),
    "ThereOwn": ("grammar", ""),
    "ThereToTheir": ("grammar", ""),
    "TheirToThere": ("grammar", r"[Tt]heir (?:is|are|was|were|will be) (?!\w+ing\b)"),
    "ThenThan": ("grammar", "then"),
    "ModalOf": ("grammar", r"(?:[cw]ould|should|must) of (?!course)"),
    "SupposedTo": ("grammar", ""),
    "UseToUsedTo": ("grammar", r"(?:get|got|am) "),
    "MoreBetter": ("grammar", r"more (?:better|worse|\w+ier|faster|safer|smarter|harder)\b"),
    "DidPast": ("grammar", r"(?:(?<=n't )|(?<=not ))"),
    "WasAloud": ("grammar", ""),
    "DoesOrDose": ("grammar", ""),
    "RepeatedWords": ("grammar", r"(the|a|an|of|they|we|with|are|will) \1\b"),
    "PronounVerbAgreement": (
        "grammar",
        r"(?:(?<=\b[Hh]e )|(?<=\b[Ss]he ))(?:have|don't|do|want|need|know|like|get|make|go|say)\b"
        r"|(?:(?<=\b[Tt]hey )|(?<=\b[Ww]e ))(?:has|does|doesn't|wants|needs|knows|likes|gets)\b",
    ),
}
_CARRIES_ON = frozenset(("that", "which", "who", "like", "such", "because", "than", "of", "or"))
_ASKS_OR_JOINS = re.compile(r"\b(?:do|does|did|can|could|will|would|should|and|or)(?:n'?t)? \w+ $")


def word_marks(draft: Draft) -> list[Mark]:
    found = (*_proofread(draft), *_misspelt(draft), *_overused(draft))
    return apart(mark for mark in found if not draft.is_quoted(mark.start))


def _change(draft: Draft, kind: str, start: int, end: int, fixes: list[str]) -> Mark:
    written = draft.text[start:end]
    # `there` is no fault by itself, so the next word is shown with it, if that can be copied.
    is_real_word = kind == "grammar" or written.lower() == "its"
    after = "".join(re.findall(r"^ [\w'@]+", draft.text[end : end + 30])) * is_real_word
    after *= not is_misspelt(after.strip().lower())
    choices = " or ".join(f"“{fix}{after}”" for fix in fixes)
    return Mark(kind, start, end, f"Change “{written}{after}” to {choices}.", "/".join(fixes))


def _proofread(draft: Draft) -> Iterator[Mark]:
    for rule, start, end, fixes in slips(draft.text, tuple(_RULES)):
        kind, context = _RULES[rule]
        if not (fixes and re.compile(context).match(draft.text, start)):
            continue
        if rule == "SentenceCapitalization" and _is_doubtful(draft.text[start:end]):
            continue
        if rule != "PronounVerbAgreement":
            yield _change(draft, kind, start, end, fixes[:1])
        elif not _ASKS_OR_JOINS.search(draft.text[max(start - 20, 0) : start].lower()):
            pair = draft.text[max(start - 5, 0) : end].split()[-2:]
            message = f"“{' '.join(pair)}” does not match. Write “{fixes[0]}”, or the past tense."
            yield Mark(kind, start, end, message, fixes[0])


def _is_doubtful(word: str) -> bool:
    """Whether its spelling matters more, or the fault may be the full stop before it."""
    return zipf(word) < COMMON or word in _CARRIES_ON or bool(_NO_APOSTROPHE.fullmatch(word))


def _misspelt(draft: Draft) -> Iterator[Mark]:
    firsts = {sentence.start for sentence in draft.sentences}
    lowered = [word[0].lower() for word in draft.words]
    names = {w[0].lower() for w in draft.words if not w[0].islower() and w.start() not in firsts}
    nearby = draft.given_words.union(lowered)
    for at, found in enumerate(draft.words):
        word, opens = lowered[at], found.start() in firsts and found[0].istitle()
        if word in draft.given_words or not (word.isascii() and word.isalpha()):
            continue
        if (parts := _NO_APOSTROPHE.fullmatch(word)) and (found[0] == word or opens or word < "j"):
            fix = f"{found[0][: parts.end(1)]}'{parts[2]}"
            if not found[0].isupper():
                yield _change(draft, "apostrophe", *found.span(), [re.sub("^i'", "I'", fix)])
        elif len(word) > 2 and word not in names and (found[0] == word or opens):
            fixes = corrections(word, nearby)
            # A capital may be a name's, so the word must be an everyday one, and barely changed.
            if opens and not (len(word) > 5 and fixes and zipf(fixes[0]) >= COMMON):
                continue
            if fixes and _stands_alone(draft, lowered, at):
                fixes = [fix.capitalize() if opens else fix for fix in fixes]
                yield _change(draft, "spelling", *found.span(), fixes)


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


def _overused(draft: Draft) -> Iterator[Mark]:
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
            yield from (Mark("overused", *found.span(), message) for found in own)
