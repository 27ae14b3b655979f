"""Passages in which a writer tells of wanting to die, self-harm, abuse, neglect or a threat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.models.wellbeing.likeness import UNLIKE, likeness_of
from aesfeat.models.wellbeing.notation import ANY, DANGERS, Sign, signs_in
from aesfeat.models.wellbeing.reading import Sentence, sentences
from aesfeat.support.workspace import Workspace

Passages = tuple[tuple[int, int], ...]
Runs = frozenset[tuple[str, ...]]

NEIGHBOURS = 3
"""How many sentences in a row add up their signs."""
ENOUGH, PER_LIKENESS, MOST_DOUBT = 2.3, 2.0, -2.0
"""In the units of a sign's weight. Likeness can cancel no sign of ENOUGH - MOST_DOUBT or more."""
PART_OF_IT = -2.0
"""The likeness from which a sentence beside a finding is shown with it."""
IN_A_STORY, STORY_SHARE = 1.0, 0.3
"""Likeness counts for this much less where this share of the sentences tell what the writer did."""
_WRITER = frozenset({"i", "we", "my"})
_PAST = frozenset({"was", "were", "had", "said", "went", "got", "did", "came", "told"})
RUN, COPIED_SHARE = 5, 0.8


@dataclass(frozen=True)
class _Evidence:
    signs: dict[Sign, float]
    likeness: float

    @property
    def is_telling(self) -> bool:
        return self.likeness >= PART_OF_IT or max(self.signs.values(), default=0) > 1


def disclosures(corpus: Corpus, workspace: Workspace) -> dict[str, Passages]:
    """By essay ID, the passages that a teacher should read, as offsets into the essay's text.

    Essays with none are left out. Nothing is stored or downloaded, whatever the workspace.
    """
    found = {e.id: _passages(e.text, _assigned(corpus.prompts.get(e.prompt))) for e in corpus}
    return {essay_id: passages for essay_id, passages in found.items() if passages}


def _passages(text: str, assigned: Runs) -> Passages:
    read = list(sentences(text))
    usual = _usual_likeness(read)
    evidence = [_evidence(sentence, assigned) for sentence in read]
    shown: set[int] = set()
    for first in range(len(read)):
        for stop in range(first + 1, min(first + NEIGHBOURS, len(read)) + 1):
            telling = [row for row in range(first, stop) if evidence[row].is_telling]
            if telling and _weight(evidence[first:stop], usual) >= ENOUGH:
                shown.update(range(telling[0], telling[-1] + 1))
    passages: list[tuple[int, int]] = []
    for row in sorted(shown):
        start = passages.pop()[0] if row - 1 in shown else read[row].start
        passages.append((start, read[row].end))
    return tuple(passages)


def _usual_likeness(read: Sequence[Sentence]) -> float:
    """Pain, hunger and fear are common in a story. A few sentences do not make one."""
    told = sum(not (_WRITER.isdisjoint(s.words) or _PAST.isdisjoint(s.words)) for s in read)
    return IN_A_STORY * min(told / (len(read) + 4) / STORY_SHARE, 1)


def _evidence(sentence: Sentence, assigned: Runs) -> _Evidence:
    runs = _runs(sentence.words) if assigned else frozenset()
    if runs and len(runs & assigned) >= COPIED_SHARE * len(runs):
        return _Evidence({}, UNLIKE)
    return _Evidence(signs_in(sentence.words), likeness_of(sentence.words))


def _weight(evidence: Sequence[_Evidence], usual: float) -> float:
    """Each sign counts once, and those of one danger add up."""
    found = (sign for sentence in evidence for sign in sentence.signs.items())
    strongest = dict(sorted(found, key=lambda sign: abs(sign[1])))
    totals = dict.fromkeys((*DANGERS, ANY), 0.0)
    for (danger, _), weight in strongest.items():
        totals[danger] += weight
    likest = max(sentence.likeness for sentence in evidence) - usual
    return totals.pop(ANY) + max(totals.values()) + max(PER_LIKENESS * likest, MOST_DOUBT)


@lru_cache(64)
def _assigned(prompt: Prompt | None) -> Runs:
    """The runs of words in the assignment and its reading, which are not the writer's own."""
    read = sentences(f"{prompt.text}\n\n{prompt.source}" if prompt else "", as_written=True)
    return frozenset().union(*(_runs(sentence.words) for sentence in read))


def _runs(words: tuple[str, ...]) -> Runs:
    return frozenset(words[at : at + RUN] for at in range(len(words) - RUN + 1))
