"""Passages in which a writer tells of wanting to die, self-harm, abuse, neglect or a threat."""

from aesfeat.corpora.corpus import Corpus
from aesfeat.models.wellbeing.notation import signs_in
from aesfeat.models.wellbeing.reading import sentences
from aesfeat.support.workspace import Workspace

Passages = tuple[tuple[int, int], ...]
ENOUGH, NEIGHBOURS = 4, 3


def disclosures(corpus: Corpus, workspace: Workspace) -> dict[str, Passages]:
    """By essay ID, the passages that a teacher should read, as offsets into the essay's text."""
    found = {essay.id: _passages(essay.text) for essay in corpus}
    return {essay_id: passages for essay_id, passages in found.items() if passages}


def _passages(text: str) -> Passages:
    read = list(sentences(text))
    signs = []
    for sentence in read:
        found = signs_in(sentence.words)
        doubt = min([0, *found.values()])
        signs.append({sign: weight + doubt for sign, weight in found.items() if weight > -doubt})
    passages: list[tuple[int, int]] = []
    last = -2
    for at in range(len(read)):
        rows = [row for row in range(at, min(at + NEIGHBOURS, len(read))) if signs[row]]
        names = {name for row in rows for name in signs[row]}
        if sum(max(signs[row].get(name, 0) for row in rows) for name in names) >= ENOUGH:
            start = passages.pop()[0] if rows[0] <= last + 1 else read[rows[0]].start
            last = rows[-1]
            passages.append((start, read[last].end))
    return tuple(passages)
