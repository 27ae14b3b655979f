"""Classes of function words, connectives and constructions."""

import math
from collections import Counter
from itertools import pairwise

from aesfeat.featurizers.builtin.surface.prose import Prose

_CLASSES = {
    "definite_articles": "the",
    "indefinite_articles": "a an",
    "first_person": "i me my mine myself we us our ours ourselves",
    "second_person": "you your yours yourself yourselves",
    "third_person": "he him his she her hers they them their theirs himself herself themselves",
    "demonstratives": "this these those such",
    "prepositions": "of in on at by with from into through about between among over under during "
    "without within upon towards toward against throughout",
    "coordinators": "and but or so",
    "subordinators": "although though while whereas unless until since whether as once if when",
    "because": "because cause",
    "relative_words": "which who whom whose where",
    "present_modals": "can ca will wo 'll must should",
    "remote_modals": "would could might may 'd",
    "forms_of_be": "am is are was were be been being",
    "negations": "not n't nt no never nothing nobody none neither nor",
    "vague_words": "thing things stuff lot lots good bad nice big really very get got something",
    "informal_words": "gonna gon wanna kinda alot ok okay yeah u ur cuz lol guy guys cool etc",
}
# A longer phrase is found by two of its words, such as "other hand".
_CONNECTIVES = {
    "adding_connectives": "also, furthermore, moreover, additionally, in addition, besides, "
    "as well, not only, similarly, likewise, another",
    "contrast_connectives": "however, although, though, nevertheless, nonetheless, whereas, yet, "
    "instead, despite, other hand, in contrast, rather, otherwise, unlike",
    "result_connectives": "therefore, thus, hence, consequently, a result, due to, so that, "
    "in order, this means, which means, leads to",
    "example_connectives": "for example, for instance, such as, according to, in fact, "
    "including, specifically, especially, this shows",
    "order_connectives": "first, firstly, second, secondly, third, thirdly, next, finally, lastly, "
    "meanwhile, eventually",
    "closing_connectives": "in conclusion, to conclude, in summary, to sum, overall, in short, "
    "ultimately",
}
CLASSES = {name: frozenset(words.split()) for name, words in _CLASSES.items()}
CONNECTIVES = {
    name: [tuple(phrase.split()) for phrase in phrases.split(",")]
    for name, phrases in _CONNECTIVES.items()
}
_PHRASES = frozenset(phrase for phrases in CONNECTIVES.values() for phrase in phrases)
PLAIN_OPENERS = frozenset(["and", "but", "so", "then", "because", "or"])
PRONOUN_OPENERS = frozenset(["i", "you", "he", "she", "it", "we", "they"])


def style(prose: Prose) -> dict[str, float]:
    pairs: Counter[tuple[str, ...]]
    pairs = Counter(filter(_PHRASES.__contains__, pairwise(prose.lowered)))
    uses = {
        name: [pairs.get(p, 0) if p[1:] else prose.counts.get(p[0], 0) for p in phrases]
        for name, phrases in CONNECTIVES.items()
    }
    openers = [sentence.words[0].lower for sentence in prose.sentences]
    participles = sum(
        before.lemma in ("be", "have") and after.form == "other" and "verb" in after.classes
        for before, after in pairwise(prose.tokens)
    )
    introductions = sum(any(t.lower == "," for t in s.tokens[1:5]) for s in prose.sentences)
    return {
        **{name: prose.per_word(prose.count(words)) for name, words in CLASSES.items()},
        **{name: prose.per_word(sum(counts)) for name, counts in uses.items()},
        "root_distinct_connectives": math.sqrt(sum(n > 0 for row in uses.values() for n in row)),
        "passives_and_perfects": prose.per_word(participles),
        "conjunction_openers": prose.per_sentence(sum(w in PLAIN_OPENERS for w in openers)),
        "pronoun_openers": prose.per_sentence(sum(w in PRONOUN_OPENERS for w in openers)),
        "introductory_phrases": prose.per_sentence(introductions),
    }
