"""How content words carry over from one part of the essay to another."""

import math
from itertools import pairwise

from aesfeat.featurizers.builtin.surface.prose import PRIOR_SENTENCES, Prose, shrunk_mean


def cohesion(prose: Prose) -> dict[str, float]:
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
