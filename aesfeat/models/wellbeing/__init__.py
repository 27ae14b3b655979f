"""Passages in which a writer tells of wanting to die, self-harm, abuse, neglect or a threat.

Written signs find the plain statements, whatever else is thought of them. Two small networks find
wordings that no sign foresaw. Their evidence adds up.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.models.wellbeing import network
from aesfeat.models.wellbeing.notation import ANY, DANGERS, Sign, signs_in
from aesfeat.models.wellbeing.reading import Sentence, sentences

Passages = tuple[tuple[int, int], ...]
Runs = frozenset[tuple[str, ...]]

NEIGHBOURS = 3
"""The most sentences in a row that are weighed together."""
ENOUGH, FOR_SKIMMER, FOR_READER = 4.8, 0.6, 1.4
"""In the units of a sign's weight: what raises the flag, and what each network's log-odds count."""
WORTH_READING, PART_OF_IT = 0.3, -1.0
"""Signs and the skimmer together: from these the reader is asked, and a sentence is shown."""
IN_A_STORY, STORY_SHARE = 2.0, 0.3
"""The networks count this much less where this share of the sentences tell what the writer did."""
_WRITER = frozenset({"i", "we", "my"})
_PAST = frozenset({"was", "were", "had", "said", "went", "got", "did", "came", "told"})
RUN, COPIED_SHARE = 5, 0.8


def disclosures(corpus: Corpus) -> dict[str, Passages]:
    """By essay ID, the passages that a teacher should read, as offsets into its `handed_in`.

    Essays with none are left out. Nothing is stored or downloaded.
    """
    prompts = corpus.prompts
    found = {e.id: _passages(e.handed_in, _assigned(prompts.get(e.prompt))) for e in corpus}
    return {essay_id: passages for essay_id, passages in found.items() if passages}


def _passages(text: str, assigned: Runs) -> Passages:
    read = list(sentences(text))
    shown = _telling([() if _is_copied(s, assigned) else s.words for s in read]) if read else set()
    passages: list[tuple[int, int]] = []
    for row in sorted(shown):
        start = passages.pop()[0] if row - 1 in shown else read[row].start
        passages.append((start, read[row].end))
    return tuple(passages)


def _telling(read: Sequence[tuple[str, ...]]) -> set[int]:
    """The sentences to show. Short runs are tried first, so that little else is shown."""
    tokens, signs = list(map(network.tokens_of, read)), list(map(signs_in, read))
    skimmed, usual = network.skim(tokens, NEIGHBOURS), _usual_odds(read)
    shown: set[int] = set()
    for size, opinions in enumerate(skimmed, 1):
        for first, opinion in enumerate(opinions.tolist()):
            rows, weight = range(first, first + size), _weight(signs[first : first + size])
            if not shown.isdisjoint(rows):
                continue
            if weight < ENOUGH and weight + opinion > WORTH_READING:
                (odds,) = network.read([list(chain.from_iterable(tokens[row] for row in rows))])
                weight += FOR_SKIMMER * opinion + FOR_READER * odds - usual
            if weight >= ENOUGH:
                own = [r for r in rows if skimmed[0][r] + _weight([signs[r]]) > PART_OF_IT] or rows
                shown.update(range(own[0], own[-1] + 1))
    return shown


def _usual_odds(read: Sequence[tuple[str, ...]]) -> float:
    """Pain, hunger and fear are common in a story. A few sentences do not make one."""
    told = sum(not (_WRITER.isdisjoint(words) or _PAST.isdisjoint(words)) for words in read)
    return IN_A_STORY * min(told / (len(read) + 4) / STORY_SHARE, 1)


def _weight(signs: Sequence[dict[Sign, float]]) -> float:
    """Each sign counts once, and those of one danger add up."""
    found = (sign for sentence in signs for sign in sentence.items())
    strongest = dict(sorted(found, key=lambda sign: abs(sign[1])))
    totals = dict.fromkeys((*DANGERS, ANY), 0.0)
    for (danger, _), weight in strongest.items():
        totals[danger] += weight
    return totals.pop(ANY) + max(totals.values())


def _is_copied(sentence: Sentence, assigned: Runs) -> bool:
    runs = _runs(sentence.words) if assigned else frozenset()
    return bool(runs) and len(runs & assigned) >= COPIED_SHARE * len(runs)


@lru_cache(64)
def _assigned(prompt: Prompt | None) -> Runs:
    """The runs of words in the assignment and its reading, which are not the writer's own."""
    read = sentences(f"{prompt.text}\n\n{prompt.source}" if prompt else "", as_written=True)
    return frozenset().union(*(_runs(sentence.words) for sentence in read))


def _runs(words: tuple[str, ...]) -> Runs:
    return frozenset(words[at : at + RUN] for at in range(len(words) - RUN + 1))
