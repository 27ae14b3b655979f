"""Topics rated for how well they keep to the prompt: Persing and Ng's type 6."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import ON_TOPIC, Batch, Featurizer
from aesfeat.featurizers.builtin.lda import TopicFeaturizer, TopicSettings
from aesfeat.featurizers.builtin.ri import RandomIndexing, keywords_of, space_of
from aesfeat.featurizers.features import Features, fit_features
from aesfeat.featurizers.selection import select
from aesfeat.support.context import in_context
from aesfeat.support.messages import AesfeatError, command, first_few, notice, option
from aesfeat.support.state import State
from aesfeat.support.workspace import Workspace
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.encoder import Encoder
from aesfeat.text.topics import HIGHEST_RATING, check_new_topics, mixtures, read_topics, save_topics
from aesfeat.text.vectors import group_vectors


class RatedTopics(TopicFeaturizer):
    """How much of the essay is on topics close to the prompt, and how much on distant ones."""

    name = "rated-topics"
    writing_aspect = ON_TOPIC
    needs_prompt_text = True

    class Settings(TopicSettings):
        ratings: Path | None = None
        """A drafted topics file in which you have rated each topic from 0 to 5 for how well it fits
        the prompt. Its topics are used, and no new ones are found. Left unset, topics are rated
        automatically."""

    def needs(self, selected: Sequence[str]) -> Sequence[str]:
        return [RandomIndexing.name]

    def unavailable(self, corpus: Corpus) -> str | None:
        # Here the file's faults show before any long work, and even when the fit is cached.
        if path := self.settings.ratings:
            given = self._given(corpus)
            if missing := [prompt for prompt in corpus.prompts if prompt not in given]:
                notice(
                    f"{path} lacks prompt {first_few(missing)}, so its topics are rated "
                    "automatically."
                )
        return None

    def fit(self, batch: Batch) -> State:
        if given := self._given(batch.corpus):
            return given[batch.prompt.id]
        model = super().fit(batch)
        return {"prompt": batch.prompt.text, "model": model, "ratings": _suggest(batch, model)}

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        at_least = [f"rated_at_least_{rating}" for rating in range(1, HIGHEST_RATING + 1)]
        return [*at_least, *(f"rated_{rating}" for rating in range(HIGHEST_RATING))]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        shares = mixtures(state["model"], [content_lemmas(text) for text in batch.texts])
        ratings, levels = np.array(state["ratings"])[:, None], np.arange(HIGHEST_RATING)
        return shares @ np.hstack([ratings > levels, ratings == levels]).astype(float)

    def _given(self, corpus: Corpus) -> dict[str, State]:
        """The file's topics for these prompts."""
        path = self.settings.ratings
        listed = read_topics(path) if path else {}
        given = {prompt: state for prompt, state in listed.items() if prompt in corpus.prompts}
        for prompt, state in given.items():
            if state["prompt"].split() != corpus.prompts[prompt].text.split():
                raise AesfeatError(
                    f"{path} rates topics for another text of prompt {prompt!r}. Give the prompts "
                    "that it was drafted from.",
                    f"Or draft a new file with {command('topics')}.",
                )
        return given


def _suggest(batch: Batch, model: State) -> list[int]:
    """Six equal bands of similarity to the prompt and passage, from none to the best topic's."""
    ri = batch.fitted[RandomIndexing.name]
    material = content_lemmas(f"{keywords_of(batch.prompt, ri.state).core} {batch.prompt.source}")
    vectors = group_vectors(space_of(ri), [material, *model["top_words"]])
    similarity = np.maximum(vectors[1:] @ vectors[0], 0)
    bands = (HIGHEST_RATING + 1) * similarity / (similarity.max() or 1)
    return np.minimum(bands.astype(int), HIGHEST_RATING).tolist()


@in_context()
def write_topics(
    corpus: Corpus,
    path: str | Path,
    *,
    seed: int = 0,
    workspace: Workspace | None = None,
    rated_topics: Featurizer | None = None,
    ri: Featurizer | None = None,
) -> dict[str, list[int]]:
    """Draft a new topic ratings file, with its topic models beside it.

    `rated_topics` and `ri` carry any settings. Returns each prompt's automatic ratings.
    """
    path = Path(path)
    check_new_topics(path)
    built = {f.name: f for f in (rated_topics or RatedTopics(), ri or RandomIndexing())}
    if built[RatedTopics.name].settings.ratings:
        raise AesfeatError(
            "New topics cannot take ratings that were made for others.",
            f"Leave out {option('topic_ratings')}.",
        )
    corpus = corpus.written()
    if not corpus.essays:
        raise AesfeatError("Topics are learned from essays, and all of these are empty.")
    selection = select([RatedTopics.name], (), built.__getitem__, corpus, across_prompts=False)
    features = fit_features(Features(selection, Encoder(), workspace or Workspace(), seed), corpus)
    rated = {prompt: features.state(RatedTopics.name, prompt).state for prompt in corpus.prompts}
    save_topics(rated, path)
    return {prompt: state["ratings"] for prompt, state in rated.items()}
