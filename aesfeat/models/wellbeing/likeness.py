"""How much a sentence is like the disclosures that weights.txt was fitted on."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement, pairwise

from aesfeat.models.wellbeing.lists import lines_of
from aesfeat.models.wellbeing.notation import word_classes

PERSONAL = frozenset({"i", "me", "my", "myself", "us", "our", "mom", "dad", "stepdad"})
"""Only a sentence with one of these words is weighed."""
UNLIKE = -5.0
"""The least likeness, which a sentence that is not weighed has too."""
BIAS, PARTS = "(bias)", 100
"""weights.txt holds whole numbers of these parts of one."""
REACH = 4


def likeness_of(words: Sequence[str]) -> float:
    """The log-odds of a logistic regression."""
    if PERSONAL.isdisjoint(words):
        return UNLIKE
    weights = _weights()
    total = sum(weights.get(feature, 0) for feature in features(words))
    return max((weights[BIAS] + total * per_word(words)) / PARTS, UNLIKE)


def per_word(words: Sequence[str]) -> float:
    """What each feature counts for, so that a long sentence gains nothing by its length."""
    return 16 / (len(words) + 4)


def features(words: Sequence[str]) -> set[str]:
    """Words, pairs of them side by side (`_`) and near (`~`), and pairs of classes (`&`)."""
    classes = word_classes()
    present = sorted({name for word in words for name in classes.get(word, ())})
    general = [classes[w][0] if w in classes and classes[w][0] != "$i" else w for w in words]
    return {
        *words,
        *(f"{first}_{second}" for first, second in pairwise(words)),
        *(f"{a}~{b}" for at, a in enumerate(general, 1) for b in general[at : at + REACH]),
        *(f"{first}&{second}" for first, second in combinations_with_replacement(present, 2)),
    }


@cache
def _weights() -> dict[str, int]:
    rows = (line.split() for line in lines_of("weights.txt"))
    return {feature: int(weight) for weight, *named in rows for feature in named}
