"""Slips in capitals, punctuation and grammar. Each rule sees few words and errs towards silence."""

import math
import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from aesfeat.featurizers.builtin.surface.prose import Prose, Word

MARKS = {
    "colons_and_semicolons": (":", ";"),
    "question_marks": ("?",),
    "exclamation_marks": ("!",),
    "quotation_marks": ('"',),
    "brackets_and_dashes": ("(", "--", "–", "—"),
    "hyphens": ("-",),
    "apostrophes": ("'s", "n't", "'re", "'ve", "'ll", "'d", "'m"),
}
_SPACING_SLIP = re.compile(r"[,.;!?](?:(?<=\w .)|(?<=[a-z]{2}.)(?=[A-Za-z]{2}))")
_ENDING = re.compile(r"[.!?…][\"'”’)\]]*$")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


MODALS = _set("can could will would should must might may 'll")
AUXILIARIES = MODALS | _set("do does did to not n't let make makes made help helps")
SINGULAR_VERBS = _set("is has does was")
PLURAL_VERBS = _set("are were have do")
CLAUSE_OPENERS = _set(", because that if when but so then")
COMMON_VERBS = _set("make get go take give say want need help know think feel come mean like")
INFLECTED = _set("is are was were has had does did been made makes goes gets takes gives says")
NO_PLURAL = _set(
    "informations advices homeworks knowledges peoples childrens womens mens equipments "
    "furnitures stuffs childs lifes everythings"
)
CONFUSIONS = {
    "their": _set("is are was were a the not going"),
    "there": _set("own self selves friends family parents life lives kids children homework"),
    "your": _set("a an the not going doing gonna"),
    "its": _set("a an the not because just so going"),
    "to": _set("much late"),
    **dict.fromkeys(["more", "less", "better", "rather", "worse"], _set("then")),
    **dict.fromkeys(["could", "would", "should", "must"], _set("of")),
}
Rule = Callable[[str, str, Word, Word | None], bool]
"""Given the token before the trigger, the trigger, the token after it, and the one after that."""


def _wrong_article(before: str, word: str, after: Word, then: Word | None) -> bool:
    if not after.is_vocabulary or after.lower in ("and", "or", "is"):
        return False
    if word == "a":
        return after.lower[0] in "aeio" and not after.lower.startswith(("one", "once", "eu"))
    return after.lower[0] not in "aeiouh" and not after.text.isupper()


def _plural_after_singular(before: str, word: str, after: Word, then: Word | None) -> bool:
    ends_phrase = then is None or not (then.topic or then.lower == "'")
    is_plural = after.form == "s" and "noun" in after.classes and ends_phrase
    if word == "this":  # "This shows" is a verb.
        is_plural = is_plural and "verb" not in after.classes
    return is_plural or after.lower in ("people", "children")


def _singular_after_plural(before: str, word: str, after: Word, then: Word | None) -> bool:
    is_noun = after.form == "base" and "noun" in after.classes and "adj" not in after.classes
    ends_phrase = then is None or not (then.topic or then.lower == "-")
    return is_noun and ends_phrase and after.lower != "people" and not after.lower.endswith("s")


def _bare_verb_after_singular(before: str, word: str, after: Word, then: Word | None) -> bool:
    is_subject = before in CLAUSE_OPENERS or not before or word != "it"
    is_bare = after.lower in PLURAL_VERBS or after.lower in COMMON_VERBS
    return is_subject and is_bare and before not in AUXILIARIES and after.lower != "were"


def _singular_verb_after_plural(before: str, word: str, after: Word, then: Word | None) -> bool:
    if word not in ("i", "we", "they") and before and before not in CLAUSE_OPENERS:
        return False
    if after.lower in SINGULAR_VERBS:
        return (word, after.lower) != ("i", "was")
    return after.form == "s" and (after.lemma in COMMON_VERBS or after.classes == {"verb"})


def _there_is_many(before: str, word: str, after: Word, then: Word | None) -> bool:
    if then is None or after.lower not in ("is", "was", "'s"):
        return False
    return (then.form == "s" and "noun" in then.classes) or then.lower in ("many", "people", "two")


def _inflected_after_modal(before: str, word: str, after: Word, then: Word | None) -> bool:
    if after.lower in ("not", "n't", "nt") and then is not None:
        after = then
    elif word in ("do", "does", "did"):
        return False
    is_inflected = after.form != "base" and "verb" in after.classes
    return is_inflected or after.lower in INFLECTED or after.lower == "to"


def _inflected_after_to(before: str, word: str, after: Word, then: Word | None) -> bool:
    is_past = after.form == "other" and "verb" in after.classes and not (then and then.topic)
    return is_past or (after.form == "s" and after.lemma in COMMON_VERBS)


def _bare_verb_after_be(before: str, word: str, after: Word, then: Word | None) -> bool:
    is_verb = after.classes == {"verb"} or after.lower in ("have", "make", "get", "go", "take")
    return after.form == "base" and is_verb


def _double_comparative(before: str, word: str, after: Word, then: Word | None) -> bool:
    is_compared = after.form == "other" and "adj" in after.classes
    return is_compared and after.lower.endswith(("er", "est"))


def _confusion(before: str, word: str, after: Word, then: Word | None) -> bool:
    return after.lower in CONFUSIONS[word]


_RULES: tuple[tuple[str, frozenset[str], Rule], ...] = (
    ("article_slips", _set("a an"), _wrong_article),
    ("number_slips", _set("a an each every another this"), _plural_after_singular),
    ("number_slips", _set("many these those several few two three"), _singular_after_plural),
    ("agreement_slips", _set("he she it everyone everybody someone"), _bare_verb_after_singular),
    ("agreement_slips", _set("i we they you people students"), _singular_verb_after_plural),
    ("agreement_slips", _set("there"), _there_is_many),
    ("verb_form_slips", MODALS | _set("do does did ca wo"), _inflected_after_modal),
    ("verb_form_slips", _set("to"), _inflected_after_to),
    ("verb_form_slips", _set("am is are was were 'm 're be for"), _bare_verb_after_be),
    ("word_slips", _set("more most"), _double_comparative),
    ("word_slips", frozenset(CONFUSIONS), _confusion),
)
_TRIGGERS = {word for _, words, _ in _RULES for word in words}
RULES = {w: [(name, rule) for name, words, rule in _RULES if w in words] for w in _TRIGGERS}
KINDS = ("article_slips", "number_slips", "agreement_slips", "verb_form_slips", "word_slips")
SUBJECTS = _set("i he she we they")
CONTRACTION_ENDS = _set("nt m ve s ll")
SUBORDINATORS = _set("because although when if while since which")
REPORTING_VERBS = _set("think believe know say feel hope mean guess time way thing reason day")


def _slips(prose: Prose) -> Counter[str]:
    found: Counter[str] = Counter()
    for sentence in prose.sentences:
        tokens = sentence.tokens
        for at, token in enumerate(tokens[:-1]):
            after = tokens[at + 1]
            if token.lower == after.lower and token.is_vocabulary:
                found["word_slips"] += token.lower not in ("had", "that", "very", "so")
            for name, rule in RULES.get(token.lower, ()):
                before = tokens[at - 1].lower if at else ""
                then = tokens[at + 2] if at + 2 < len(tokens) else None
                found[name] += rule(before, token.lower, after, then)
    found["number_slips"] += prose.count(NO_PLURAL)
    return found


def grammar(prose: Prose) -> dict[str, float]:
    found = _slips(prose)
    fused = sum(
        after.lower in SUBJECTS and "noun" in token.classes and token.lemma not in REPORTING_VERBS
        for token, after in pairwise(prose.tokens)
    )
    fragments = sum(
        sentence.words[0].lower in SUBORDINATORS and all(t.lower != "," for t in sentence.tokens)
        for sentence in prose.sentences
    )
    return {
        **{name: prose.rarely(found[name]) for name in KINDS},
        "all_slips": prose.per_word(found.total()),
        "missing_apostrophes": prose.per_word(prose.count(CONTRACTION_ENDS)),
        "fused_clauses": prose.per_word(fused),
        "unclosed_subordinate_openings": prose.per_sentence(fragments),
    }


def mechanics(prose: Prose) -> dict[str, float]:
    sentences = prose.sentences
    # Content words may be names; function words are not.
    stray_capitals = sum(
        after.text.istitle() and after.is_vocabulary and not after.topic and after.lower != "i"
        for sentence in sentences
        for before, after in pairwise(sentence.tokens)
        if before.is_word and after.is_word
    )
    inner = [w for sentence in sentences for w in sentence.words[1:] if w.topic]
    return {
        **{name: prose.rarely(prose.count(marks)) for name, marks in MARKS.items()},
        "commas": prose.per_word(prose.counts[","]),
        "root_commas": math.sqrt(prose.counts[","]),
        "kinds_of_mark": sum(prose.count(marks) > 0 for marks in [",", *MARKS.values()]),
        "lower_case_starts": prose.per_sentence(
            sum(s.words[0].text[0].islower() for s in sentences)
        ),
        "lower_case_i": prose.rarely(sum(w.text == "i" for w in prose.words)),
        "stray_capitals": prose.rarely(stray_capitals),
        "capitalised_content_words": prose.per_word(sum(w.text.istitle() for w in inner)),
        "words_in_capitals": prose.rarely(sum(w.text.isupper() for w in inner)),
        "spacing_slips": prose.rarely(len(_SPACING_SLIP.findall(prose.text))),
        "ends_with_a_stop": float(bool(_ENDING.search(prose.text[-10:]))),
        "numbers": prose.rarely(sum(w.lower[:1].isdigit() for w in prose.words)),
        "placeholders": prose.per_word(sum(w.is_placeholder for w in prose.words)),
    }
