"""What an essay says of its prompt: the components it covers and the sentences that stray."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aesfeat.corpora.corpus import Prompt
from aesfeat.featurizers.features import Features
from aesfeat.text.analysis import analyse, content_lemmas, sentence_contents
from aesfeat.text.keywords import Keywords, PromptComponent, Stems, draft_keywords
from aesfeat.text.lexicon import stem
from aesfeat.text.vectors import Space, Words, encoder_space, group_vectors

COVERED_SHARE = 0.5
MOST_SENTENCES = 3
FEWEST_WORDS = 2
"""A sentence with fewer content words has too little subject to stray from."""


@dataclass(frozen=True)
class Coverage:
    """One component of the prompt, and which of its keywords the essay uses."""

    component: str
    verdict: str
    """`covered`, `partly covered` or `not found`."""
    found: tuple[str, ...]
    missing: tuple[str, ...]
    closest: str | None
    """The sentence most like it, which may cover it in other words."""


@dataclass(frozen=True)
class RankedSentence:
    text: str
    start: int
    """Its offset in the essay's text."""
    similarity: float


class ContentReader:
    """Reads essays on one prompt, with the model's own keywords and word vectors if it has any."""

    def __init__(self, features: Features, prompt: Prompt) -> None:
        # The last in the order of needs speaks first: it has built on the others.
        used = [
            (f, features.state(n, prompt.id)) for n, f in features.selection.featurizers.items()
        ]
        offered = (f.prompt_keywords(prompt, fitted.state) for f, fitted in reversed(used))
        keywords = Keywords.model_validate(next(filter(None, offered), draft_keywords(prompt.text)))
        self.components = [c for c in keywords.components if c.primary or c.adherence]
        self.material: list[list[str]] | None = None
        if prompt.text.strip():
            sentences = [*sentence_contents(keywords.core), *sentence_contents(prompt.source)]
            self.material = [content_lemmas(keywords.core), *sentences]
        if features.selection.needs_encoder:
            self.space: Space | None = encoder_space(features.encoder)
        else:
            self.space = next(filter(None, (f.word_space(fitted) for f, fitted in used)), None)

    def coverage(self, text: str) -> tuple[Coverage, ...]:
        stems, sentences = Stems(text), analyse(text).sentence_texts
        subjects = [content_lemmas(", ".join(c.primary or c.adherence)) for c in self.components]
        cosines = self._cosines(subjects, sentence_contents(text) or [[]])
        return tuple(
            _coverage(component, stems, sentences[row.argmax()] if row.max() > 0 else None)
            for component, row in zip(self.components, cosines, strict=True)
        )

    def least_relevant(self, text: str) -> tuple[RankedSentence, ...]:
        """A few, and never more than half of the essay's."""
        contents = sentence_contents(text)
        kept = [at for at, words in enumerate(contents) if len(words) >= FEWEST_WORDS]
        if len(kept) < 2:
            return ()
        sentences = [contents[at] for at in kept]
        cosines = self._cosines(sentences, self.material or sentences)
        if not self.material:
            np.fill_diagonal(cosines, -1)
        nearest = cosines.max(axis=1)
        # Of sentences that are equally far off, the longer is the greater digression.
        ranked = np.lexsort(([-len(words) for words in sentences], nearest))
        spans = [analyse(text).sentence_spans[at] for at in kept]
        return tuple(
            RankedSentence(text[slice(*spans[at])], spans[at][0], float(nearest[at]))
            for at in ranked[: min(MOST_SENTENCES, len(kept) // 2)]
        )

    def _cosines(self, these: Sequence[Words], those: Sequence[Words]) -> np.ndarray:
        if self.space is not None:
            vectors = group_vectors(self.space, [*these, *those])
            return vectors[: len(these)] @ vectors[len(these) :].T
        rows, columns = ([set(map(stem, words)) for words in side] for side in (these, those))
        return np.array(
            [[len(a & b) / math.sqrt(len(a) * len(b) or 1) for b in columns] for a in rows]
        )


def _coverage(component: PromptComponent, stems: Stems, closest: str | None) -> Coverage:
    """Judged on the primary keywords, since the others are often shared among components."""
    keywords = list(dict.fromkeys(component.primary or component.adherence))
    found = tuple(stems.found(keywords))
    missing = tuple(keyword for keyword in keywords if keyword not in found)
    share = stems.coverage(keywords)
    verdict = "covered" if share >= COVERED_SHARE else "partly covered" if share else "not found"
    return Coverage(component.text, verdict, found, missing, closest)
