"""A second essay on another subject, handed in as a part of the first.

Sentence by sentence it looks like honest writing, and so long a passage shares many words with any
other. But each of the two has words that it keeps coming back to, and that the other lacks.
"""

from collections import Counter

import numpy as np

from aesfeat.corpora.corpus import Prompt
from aesfeat.models.credit.judge import MOST_CHARACTERS, MOST_SENTENCES
from aesfeat.models.credit.sentences import Kind, Sentence, general_stems, sentences, words_of
from aesfeat.scorers.assignments import asks_for_a_story
from aesfeat.text.lexicon import zipf

FEWEST_WORDS = 30
"""Each part needs so many words that carry meaning."""
MOST_LIKENESS, MOST_IN_A_STORY = 0.16, 0.03
"""How often a word comes again across the cut, as a share of how often it does within a part."""
CHANCE = 2e-4
EVERYDAY_ZIPF, WEIGHTS = 6.2, (0.1, 1.5)


def on_another_subject(text: str, prompt: Prompt) -> list[Sentence]:
    """The part that is further from the task or, where that cannot be told, the later one."""
    found = sentences(text[:MOST_CHARACTERS])[:MOST_SENTENCES]
    idle, general = (Kind.FUNCTION, Kind.NAME_OR_NUMBER), general_stems()
    bags = [{w.stem for w in s.words if w.kind not in idle} - general for s in found]
    cut = _cut(bags, MOST_IN_A_STORY if asks_for_a_story(prompt) else MOST_LIKENESS)
    if not cut:
        return []
    asked = {word.stem for word in words_of(f"{prompt.text} {prompt.source}")}
    first, second = (
        sum(len(bag & asked) for bag in part) / sum(map(len, part))
        for part in (bags[:cut], bags[cut:])
    )
    return found[:cut] if second > 2 * first else found[cut:]


def _cut(bags: list[set[str]], most_likeness: float) -> int:
    """The number of sentences before the change of subject, or 0."""
    repeated = sorted(s for s, uses in Counter(s for bag in bags for s in bag).items() if uses > 1)
    sizes = np.cumsum(list(map(len, bags)))
    cuts = np.flatnonzero(np.minimum(sizes, sizes[-1:] - sizes) >= FEWEST_WORDS)
    if not (len(cuts) and repeated):
        return 0
    uses = np.array([[stem in bag for stem in repeated] for bag in bags]).cumsum(axis=0)
    weights = np.clip([EVERYDAY_ZIPF - zipf(stem) for stem in repeated], *WEIGHTS)
    parts = (uses[cuts], sizes[cuts]), (uses[-1] - uses[cuts], sizes[-1] - sizes[cuts])
    (before, early), (after, late) = parts
    across = (before * after) @ weights / (early * late)
    within = [(own * (own - 1)) @ weights / (size * (size - 1)) for own, size in parts]
    likeness = (across + CHANCE) / (np.sqrt(within[0] * within[1]) + CHANCE)
    return int(cuts[likeness.argmin()]) + 1 if likeness.min() < most_likeness else 0
