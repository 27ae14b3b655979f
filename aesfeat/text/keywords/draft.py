"""An automatic draft of the components and keywords that Persing and Ng wrote by hand."""

import re
from collections import Counter
from functools import lru_cache

from aesfeat.text.keywords import Keywords, PromptComponent
from aesfeat.text.keywords.clauses import Clause, clauses, topic_words
from aesfeat.text.lexicon import stem

MOST_COMPONENTS = 3
MOST_PRIMARY = 5
_CONDITION = re.compile(r"^(?:if|when|although|while|because) [^,]+, ", re.IGNORECASE)


@lru_cache(maxsize=256)
def draft_keywords(prompt: str) -> Keywords:
    found = _distinct(clauses(prompt)) or [
        Clause(" ".join(prompt.split()).rstrip(".?!"), asked=True)
    ]
    chosen = _choose(found)
    uses = Counter(word for clause in chosen for word in _stems(clause.whole))
    return Keywords(
        text=prompt,
        core=" ".join(f"{clause.whole[:1].upper()}{clause.whole[1:]}." for clause in found),
        components=tuple(_component(clause, uses, _theme(found)) for clause in chosen),
    )


def _stems(text: str) -> set[str]:
    return set(map(stem, topic_words(text)))


def _distinct(found: list[Clause]) -> list[Clause]:
    """Without clauses that repeat another's words. If either is asked for, the one left is."""
    kept: dict[frozenset[str], Clause] = {}
    for clause in found:
        words = frozenset(_stems(clause.whole))
        if words not in kept or (clause.asked and not kept[words].asked):
            kept[words] = clause
    return list(kept.values())


def _choose(found: list[Clause]) -> list[Clause]:
    """All that is asked for, then the claims that add most words, in the prompt's order."""
    chosen = [clause for clause in found if clause.asked]
    if len(chosen) > MOST_COMPONENTS:
        rest = "; ".join(clause.whole for clause in chosen[MOST_COMPONENTS - 1 :])
        return [*chosen[: MOST_COMPONENTS - 1], Clause(rest, asked=True)]
    while len(chosen) < MOST_COMPONENTS:
        covered = _stems(" ".join(clause.whole for clause in chosen))
        gains = [len(_stems(clause.whole) - covered) for clause in found]
        if not any(gains):
            break
        chosen.append(found[gains.index(max(gains))])
    return [clause for clause in found if clause in chosen] or found[:1]


def _theme(found: list[Clause]) -> list[str]:
    """The words that more than half of the clauses share, which any part of an essay may need."""
    uses = Counter(word for clause in found for word in _stems(clause.whole))
    words = topic_words(" ".join(clause.whole for clause in found))
    return [word for word in words if uses[stem(word)] > max(1, len(found) / 2)]


def _component(clause: Clause, uses: Counter[str], theme: list[str]) -> PromptComponent:
    """Primary keywords are the main clause's rarest words that no other component has."""
    from wordfreq import word_frequency

    words = topic_words(clause.whole)
    main = _stems(_CONDITION.sub("", clause.whole))
    own = [word for word in words if stem(word) in main and uses[stem(word)] == 1] or words
    ranked = sorted(own, key=lambda word: (word.endswith("ly"), word_frequency(word, "en")))
    primary = ranked[:MOST_PRIMARY]
    return PromptComponent(
        text=clause.whole,
        primary=tuple(word for word in words if word in primary),
        secondary=tuple(word for word in words if word not in primary),
        adherence=(*words, *(word for word in theme if stem(word) not in _stems(clause.whole))),
    )
