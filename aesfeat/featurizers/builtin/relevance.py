"""How closely an essay's sentences keep to the prompt and its passage."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from aesfeat.corpora.corpus import Prompt
from aesfeat.featurizers.base import ON_TOPIC, Batch, Featurizer, Meaning
from aesfeat.support.state import State
from aesfeat.text.analysis import analyse, content_lemmas, sentence_contents
from aesfeat.text.keywords import draft_keywords
from aesfeat.text.lexicon import stem
from aesfeat.text.vectors import Space, WordLookup, encoder_space, group_vectors, unit_rows

OFF_TOPIC_BELOW = 0.15
COLUMNS = (
    "essay_prompt",
    "sentence_max",
    "sentence_mean",
    "sentence_min",
    "sentence_lower_quartile",
    "sentence_upper_quartile",
    "first_sentence",
    "last_sentence",
    "component_min",
    "component_mean",
    "essay_material",
    "sentence_material_mean",
    "material_sentence_mean",
    "off_topic_share",
    "sentence_essay_mean",
    "sentence_essay_min",
    "prompt_words_echoed",
    "essay_words_near_material",
    "prompt_words_used",
    "material_words_used",
    "essay_words_from_material",
    "essay_pairs_from_material",
)
PLAINEST = {
    "off_topic_share": ("sentences far from the prompt", -1),
    "prompt_words_used": ("of the prompt’s key words", 1),
}


class Relevance(Featurizer):
    """How closely each sentence keeps to the prompt, and to its reading passage if it has one."""

    name = "relevance"
    writing_aspect = ON_TOPIC
    needs_prompt_text = True
    needs_encoder = True
    block_weight = 0.03

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return COLUMNS

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        assignment = _Assignment(encoder_space(batch.encoder), batch.prompt)
        measured = map(assignment.measure, batch.texts)
        return np.array([[values.get(name, 0.0) for name in COLUMNS] for values in measured])

    def column_meaning(self, column: str) -> Meaning:
        return Meaning(self.writing_aspect, *PLAINEST.get(column, ("closeness to the prompt", 0)))


class _Assignment:
    """A prompt's vectors. Its material is its core, and its passage if it has one."""

    def __init__(self, space: Space, prompt: Prompt) -> None:
        keywords = draft_keywords(prompt.text)
        core = content_lemmas(keywords.core)
        sentences = [*sentence_contents(keywords.core), *sentence_contents(prompt.source)]
        material = list(chain(*sentences))
        components = [content_lemmas(component.text) for component in keywords.components]
        self.space = space
        self.prompt, self.material = group_vectors(space, [core, material])
        self.components = group_vectors(space, components)
        self.sentences = group_vectors(space, [words for words in sentences if words] or [[]])
        self.prompt_words = self._word_vectors(core)
        self.material_words = self._word_vectors(material)
        self.prompt_stems = set(map(stem, core))
        self.material_stems = set(map(stem, material))
        self.pairs = {pair for text in (prompt.text, prompt.source) for pair in _word_pairs(text)}

    def _word_vectors(self, words: list[str]) -> np.ndarray:
        """Unit vectors of the distinct words; one zero vector if there are none."""
        return group_vectors(self.space, [[word] for word in dict.fromkeys(words)] or [[]])

    def measure(self, text: str) -> dict[str, float]:
        sentences = [words for words in sentence_contents(text) if words]
        if not sentences:
            return {"off_topic_share": 1.0}
        words = list(chain(*sentences))
        table = WordLookup(self.space, [words])
        vectors = group_vectors(table, [words, *sentences])
        return {
            **self._sentence_measures(vectors[0], vectors[1:], list(map(len, sentences))),
            **self._word_measures(unit_rows(table.vectors(list(dict.fromkeys(words))))),
            **self._overlap(set(map(stem, words)), _word_pairs(text)),
        }

    def _sentence_measures(
        self, essay: np.ndarray, sentences: np.ndarray, lengths: list[int]
    ) -> dict[str, float]:
        to_prompt, to_essay = sentences @ self.prompt, sentences @ essay
        to_components = (sentences @ self.components.T).max(0)
        to_material = sentences @ self.sentences.T
        nearest = np.maximum(to_material.max(1), to_prompt)
        lower, upper = np.quantile(to_prompt, [0.25, 0.75])
        return {
            "essay_prompt": essay @ self.prompt,
            "sentence_max": to_prompt.max(),
            "sentence_mean": to_prompt.mean(),
            "sentence_min": to_prompt.min(),
            "sentence_lower_quartile": lower,
            "sentence_upper_quartile": upper,
            "first_sentence": to_prompt[0],
            "last_sentence": to_prompt[-1],
            "component_min": to_components.min(),
            "component_mean": to_components.mean(),
            "essay_material": essay @ self.material,
            "sentence_material_mean": to_material.max(1).mean(),
            "material_sentence_mean": to_material.max(0).mean(),
            "off_topic_share": np.dot(nearest < OFF_TOPIC_BELOW, lengths) / sum(lengths),
            "sentence_essay_mean": to_essay.mean(),
            "sentence_essay_min": to_essay.min(),
        }

    def _word_measures(self, words: np.ndarray) -> dict[str, float]:
        return {
            "prompt_words_echoed": (words @ self.prompt_words.T).max(0).mean(),
            "essay_words_near_material": (words @ self.material_words.T).max(1).mean(),
        }

    def _overlap(self, stems: set[str], pairs: set[tuple[str, str]]) -> dict[str, float]:
        return {
            "prompt_words_used": _share(self.prompt_stems, stems),
            "material_words_used": _share(self.material_stems, stems),
            "essay_words_from_material": _share(stems, self.material_stems),
            "essay_pairs_from_material": _share(pairs, self.pairs),
        }


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(analyse(text).word_lemmas))


def _share(these: set, among: set) -> float:
    return len(these & among) / max(len(these), 1)
