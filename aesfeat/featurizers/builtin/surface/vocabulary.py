"""Word choice, lexical diversity and spelling."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from aesfeat.featurizers.builtin.surface.prose import PRIOR_WORDS, Prose, shrunk_mean
from aesfeat.text.repeats import runs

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


def diversity(prose: Prose) -> dict[str, float]:
    words = [w.lower for w in prose.words]
    topics = Counter(w.topic for w in prose.words if w.topic and w.is_vocabulary)
    counts = np.array([prose.counts[w.lower] for w in prose.types], dtype=float)
    size = len(words) + PRIOR_WORDS
    return {
        "guiraud_index": len(counts) / math.sqrt(size),
        "content_guiraud_index": len(topics) / math.sqrt(topics.total() + PRIOR_WORDS / 2),
        "moving_type_token_ratio": max(0.5, moving_type_token_ratio(words)),
        "log_repeat_chance": math.log(min(0.05, ((counts * (counts - 1)).sum() + 4) / size**2)),
        "words_used_once": prose.per_word(int((counts == 1).sum())),
        "repeated_pairs": prose.per_word(_repeats(words, 2)),
        "repeated_triples": prose.per_word(_repeats(words, 3)),
        "top_content_words": prose.per_word(sum(count for _, count in topics.most_common(3))),
    }


def _repeats(words: Sequence[str], length: int) -> int:
    every = runs(words, length)
    return len(every) - len(set(every))


def moving_type_token_ratio(words: Sequence[str]) -> float:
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
