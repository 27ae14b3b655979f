"""Length, sentence variety, cohesion and readability."""

import math
from itertools import pairwise

import numpy as np

from aesfeat.featurizers.builtin.surface.prose import PRIOR_SENTENCES, Prose, shrunk_mean

USUAL_SENTENCE = 17
LONGEST_SENTENCE = 60
CLAUSE_BREAKS = frozenset(",;:()-–—") | {"--"}


def length(prose: Prose) -> dict[str, float]:
    words = len(prose.words)
    return {
        "log_words": math.log(words + 10),
        "root_words": math.sqrt(words),
        "words_up_to_150": 1 - math.exp(-words / 150),
        "root_letters": math.sqrt(sum(w.letters for w in prose.words)),
        "log_sentences": math.log1p(len(prose.sentences)),
        "root_sentences": math.sqrt(len(prose.sentences)),
        "log_paragraphs": math.log1p(min(8, sum(s.starts_paragraph for s in prose.sentences))),
        "log_distinct_words": math.log(len(prose.types) + 10),
        "root_distinct_correct_words": math.sqrt(sum(w.is_vocabulary for w in prose.types)),
        "root_distinct_content_words": math.sqrt(
            len({w.topic for w in prose.types if w.topic and w.is_vocabulary})
        ),
        "repeated_share": math.sqrt(min(0.1, prose.dropped / (words + prose.dropped + 1))),
    }


def sentence_variety(prose: Prose) -> dict[str, float]:
    lengths = prose.lengths
    logs = np.log(np.clip(lengths, 3, 2 * LONGEST_SENTENCE))
    mean = shrunk_mean(logs.tolist(), math.log(USUAL_SENTENCE), 1)
    openers = [sentence.words[0].lower for sentence in prose.sentences]
    pairs = [tuple(w.lower for w in sentence.words[:2]) for sentence in prose.sentences]
    breaks = [sum(t.lower in CLAUSE_BREAKS for t in s.tokens) for s in prose.sentences]
    stretches = len(lengths) + sum(breaks)
    return {
        "log_sentence_length": mean,
        "sentence_length_oddness": abs(mean - math.log(USUAL_SENTENCE)),
        "sentence_length_spread": math.sqrt(
            shrunk_mean(((logs - mean) ** 2).tolist(), 0.2, PRIOR_SENTENCES)
        ),
        "log_longest_sentence": math.log(np.clip(lengths.max(initial=0), 8, 150)),
        "short_sentences": prose.per_sentence(int((lengths < 8).sum())),
        "long_sentences": prose.per_sentence(int((lengths > 30).sum())),
        "words_in_run_ons": prose.per_word(float(np.maximum(lengths - 40, 0).sum())),
        "root_mid_length_sentences": math.sqrt(((lengths >= 10) & (lengths <= 30)).sum()),
        "log_words_between_marks": math.log(
            min(LONGEST_SENTENCE, (len(prose.words) + 12) / (stretches + 1))
        ),
        "sentences_with_breaks": prose.per_sentence(sum(map(bool, breaks))),
        "repeated_openers": prose.per_sentence(len(openers) - len(set(openers))),
        "repeated_opening_pairs": prose.per_sentence(len(pairs) - len(set(pairs))),
    }


def cohesion(prose: Prose) -> dict[str, float]:
    """How content words carry over from one part of the essay to another."""
    topics = [{w.topic for w in sentence.words if w.topic} for sentence in prose.sentences]
    overlaps = [_overlap(before, after) for before, after in pairwise(topics)]
    seen: set[str] = set()
    given = []
    for sentence in topics:
        if seen and sentence:
            given.append(len(sentence & seen) / len(sentence))
        seen |= sentence
    flow = [w.topic for w in prose.words if w.topic]
    fifth = math.ceil(len(flow) / 5)
    opening, body, ending = flow[:fifth], flow[fifth : len(flow) - fifth], flow[len(flow) - fifth :]
    return {
        "neighbour_overlap": math.sqrt(shrunk_mean(overlaps, 0.1, PRIOR_SENTENCES)),
        "linked_neighbours": shrunk_mean(map(bool, overlaps), 0.5, PRIOR_SENTENCES),
        "given_words": shrunk_mean(given, 0.35, PRIOR_SENTENCES),
        "opening_body_overlap": math.sqrt(_overlap(set(opening), set(body))),
        "opening_ending_overlap": math.sqrt(_overlap(set(opening), set(ending))),
    }


def _overlap(one: set[str], other: set[str]) -> float:
    """A cosine that stays small when the sets are."""
    return len(one & other) / math.sqrt((len(one) + 1) * (len(other) + 1))


def readability(prose: Prose) -> dict[str, float]:
    """The published formulas, over smoothed means, so that one run-on cannot dominate them."""
    words = prose.words
    sentence = min(LONGEST_SENTENCE, (len(words) + USUAL_SENTENCE) / (len(prose.sentences) + 1))
    syllables = shrunk_mean((w.syllables for w in words), 1.35)
    letters = shrunk_mean((w.letters for w in words), 4.2)
    hard = shrunk_mean((w.syllables >= 3 for w in words), 0.08)
    return {
        "flesch_kincaid_grade": 0.39 * sentence + 11.8 * syllables - 15.59,
        "coleman_liau_index": 5.88 * letters - 29.6 / max(sentence, 5) - 15.8,
        "smog_grade": 1.043 * math.sqrt(30 * hard * sentence) + 3.1291,
    }
