"""The words that an essay uses: their rarity, diversity, classes and spelling."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from aesfeat.featurizers.builtin.surface.prose import PRIOR_WORDS, Prose, shrunk_mean
from aesfeat.text.repeats import runs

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
ZIPF_BANDS = {"rare": (0, 3.5), "uncommon": (3.5, 4.25), "mid": (4.25, 5), "common": (5, 5.75)}
ABSTRACT_ENDINGS = ("tion", "sion", "ment", "ness", "ity", "ance", "ence", "ism", "ship")
ADJECTIVE_ENDINGS = ("ous", "ive", "ful", "less", "able", "ible", "ical", "ial", "ic", "ent", "ant")
WINDOW = 40


def vocabulary(prose: Prose) -> dict[str, float]:
    words = [w for w in prose.words if w.is_vocabulary]
    types = [w for w in prose.types if w.is_vocabulary]
    content = [w for w in types if w.topic]
    values = {
        "word_length": shrunk_mean((w.letters for w in words), 4.2),
        "distinct_word_length": shrunk_mean((w.letters for w in types), 5),
        "syllables_per_word": shrunk_mean((w.syllables for w in words), 1.35),
        "long_words": prose.per_word(sum(w.letters >= 7 for w in words)),
        "root_distinct_long_words": math.sqrt(sum(w.letters >= 7 for w in types)),
        "root_distinct_very_long_words": math.sqrt(sum(w.letters >= 10 for w in types)),
        "word_frequency": shrunk_mean((w.zipf for w in words), 6),
        "content_word_frequency": shrunk_mean((w.zipf for w in content), 4.8),
        "content_words": prose.per_word(sum(bool(w.topic) for w in words)),
        "root_distinct_function_words": math.sqrt(len(types) - len(content)),
    }
    for band, (low, high) in ZIPF_BANDS.items():
        count = sum(low <= w.zipf < high for w in content)
        values[f"{band}_words"] = math.sqrt(count / (len(content) + PRIOR_WORDS / 2))
        values[f"root_distinct_{band}_words"] = math.sqrt(count)
    kinds = {
        "abstract_nouns": sum(
            w.letters > 6 and w.lemma.endswith(ABSTRACT_ENDINGS) for w in content
        ),
        "derived_adjectives": sum(
            "adj" in w.classes and w.lower.endswith(ADJECTIVE_ENDINGS) for w in content
        ),
        "ly_adverbs": sum("adv" in w.classes and w.lower.endswith("ly") for w in content),
        "ing_forms": sum(w.form == "ing" for w in content),
        "past_forms": sum(w.form == "other" and "verb" in w.classes for w in content),
        "s_forms": sum(w.form == "s" for w in content),
    }
    return values | {name: prose.per_word(count) for name, count in kinds.items()}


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


def diversity(prose: Prose) -> dict[str, float]:
    words = [w.lower for w in prose.words]
    topics = Counter(w.topic for w in prose.words if w.topic and w.is_vocabulary)
    counts = np.array([prose.counts[w.lower] for w in prose.types], dtype=float)
    size = len(words) + PRIOR_WORDS
    return {
        "guiraud_index": len(counts) / math.sqrt(size),
        "content_guiraud_index": len(topics) / math.sqrt(topics.total() + PRIOR_WORDS / 2),
        "moving_type_token_ratio": max(0.5, _moving_type_token_ratio(words)),
        "log_repeat_chance": math.log(min(0.05, ((counts * (counts - 1)).sum() + 4) / size**2)),
        "words_used_once": prose.per_word(int((counts == 1).sum())),
        "repeated_pairs": prose.per_word(_repeats(words, 2)),
        "repeated_triples": prose.per_word(_repeats(words, 3)),
        "top_content_words": prose.per_word(sum(count for _, count in topics.most_common(3))),
    }


def _repeats(words: Sequence[str], length: int) -> int:
    every = runs(words, length)
    return len(every) - len(set(every))


def _moving_type_token_ratio(words: Sequence[str]) -> float:
    """The mean share of distinct words in each window. Shorter texts are filled up at 0.8."""
    if len(words) < WINDOW:
        return (len(set(words)) + 0.8 * (WINDOW - len(words))) / WINDOW
    last: dict[str, int] = {}
    previous = []
    for at, word in enumerate(words):
        previous.append(last.get(word, -1))
        last[word] = at
    # A word is new in the windows that hold it and start after its previous use.
    places, windows = np.arange(len(words)), len(words) - WINDOW + 1
    new_in = np.minimum(places, windows - 1) - np.maximum(previous, places - WINDOW)
    return float(np.maximum(new_in, 0).sum() / (windows * WINDOW))


def spelling(prose: Prose) -> dict[str, float]:
    """A capital inside a sentence marks a name, unless the whole word is in capitals."""
    wrong = [
        w
        for sentence in prose.sentences
        for at, w in enumerate(sentence.words)
        if w.is_misspelt and not (at and w.text.istitle())
    ]
    distinct = {w.lower: w for w in wrong}.values()
    return {
        "misspellings": prose.per_word(len(wrong)),
        "distinct_misspellings": math.sqrt(len(distinct) / (len(prose.types) + PRIOR_WORDS)),
        "short_misspellings": prose.per_word(sum(w.letters <= 6 for w in distinct)),
        "unheard_of_misspellings": prose.per_word(sum(w.zipf == 0 for w in distinct)),
    }
