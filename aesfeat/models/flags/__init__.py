"""Learn what ordinary essays look like, and flag those that do not."""

import math

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.encoder_vector import EncoderVector
from aesfeat.featurizers.features import Features, measure_ahead
from aesfeat.featurizers.selection import Selection
from aesfeat.models.flags import limits, topic
from aesfeat.models.flags.measures import FlagMeasures
from aesfeat.models.flags.population import fit_populations
from aesfeat.models.flags.shared import shared_passages
from aesfeat.models.scores import Flag
from aesfeat.scorers.assignments import asks_for_a_short_answer, asks_for_a_story
from aesfeat.scorers.base import CROSS_PROMPT, Examples, Task
from aesfeat.scorers.subject import despite_spelling, has_sentence_encoder, subject_features
from aesfeat.scorers.typical import typical_columns
from aesfeat.support.messages import notice
from aesfeat.support.settings import Component
from aesfeat.support.state import State

MOST_ESSAYS_FITTED = 3000
# With fewer words, chance decides how natural their order looks and whether they meet the prompt's.
WORDS_TO_JUDGE_ORDER = 12
WORDS_TO_JUDGE_NEW_TOPIC = 50
NO_PROMPT_WORDS = 0.01
NO_ENCODER_CHECK = (
    "This model judges off-topic essays by the prompt's words alone, which misses many. To learn "
    "the encoder's check, it needs the encoder's vector among the features and two source prompts "
    "with text."
)

Found = list[Flag | None]
"""One check's outcome for each essay."""


class Screen(Component):
    """Flags the essays that a person should look at."""

    name = "flags"
    version = 2
    off_topic_rate = 0.01

    def measure_ahead(self, features: Features, corpus: Corpus) -> None:
        """What fits across prompts will need, while every worker is free."""
        if self._has_vector(features.selection) and self._has_subject_encoder(features):
            measure_ahead(subject_features(features), corpus, label="Reading topics")

    def fit(self, task: Task) -> State:
        """Thresholds and word statistics from the task's essays. Their ratings are not used."""
        corpus, features, across = task.corpus, task.train.features, task.protocol == CROSS_PROMPT
        corpus = corpus.with_essays(corpus.essays[:: math.ceil(len(corpus) / MOST_ESSAYS_FITTED)])
        measures = FlagMeasures.of(corpus, features)
        state = limits.fit_limits(measures, across_prompts=across)
        state["populations"] = fit_populations(corpus, measures)
        state["typical"] = typical_columns(task.train.blocks, task.tune.blocks)
        rate, is_lenient = self.off_topic_rate, self.version > 1
        if is_lenient:
            state["usual_words"] = [] if across else topic.usual_words(corpus.texts)
        if not across:
            return state | limits.fit_known_topic(measures, rate)
        told = corpus.where(lambda essay: bool(corpus.prompts[essay.prompt].text.strip()))
        if len(told.prompts) < 2 or not self._has_vector(features.selection):
            notice(NO_ENCODER_CHECK)
            return state | {"prompt_cosine": None}
        by_subject = self._has_subject_encoder(features)
        return state | limits.fit_new_topic(
            told, features, by_subject, rate, knows_stories=is_lenient
        )

    def flags(self, state: State, examples: Examples) -> list[tuple[Flag, ...]]:
        """Each essay's flags, for one prompt's essays. None of them is empty."""
        (prompt,) = examples.corpus.prompts.values()
        if self.version > 1 and "topic" not in state and asks_for_a_short_answer(prompt):
            # How much honest answers quote varies too widely to learn from other prompts.
            state = state | {"copied": limits.MOST_COPIED}
        measures = FlagMeasures.of(examples.corpus, examples.features)
        values, distances = measures.values, limits.distances(state["usual"], measures)
        order = limits.order_gain(state["order_table"], measures.pairs)
        order[values["words"] < WORDS_TO_JUDGE_ORDER] = np.nan

        def above(name: str, measure: str) -> Found:
            return _beyond(name, values[measure], state[measure], side=1)

        # The first of these that applies makes the later ones, and all of `readable`, meaningless.
        unreadable = _raised(
            above("not-english", "foreign"),
            _beyond("too-short", values["words"], state["words"], side=-1),
            above("gibberish", "unknown"),
        )
        readable = _raised(
            _off_topic(state, measures, examples),
            _beyond("scrambled", order, state["order"], side=-1),
            above("gibberish", "longest_list"),
            _beyond("unusual", distances, state["distance"], side=1),
        )
        copied = _raised(above("copies-prompt", "copied"), above("copies-prompt", "prompt_pasted"))
        repeated = _raised(above("repeated-text", "repeated"))
        return [
            (unreadable[row][:1] or readable[row]) + copied[row][:1] + repeated[row]
            for row in range(len(examples))
        ]

    def batch_flags(self, corpus: Corpus) -> dict[str, Flag]:
        """Those that depend on the other essays, by ID."""
        return shared_passages(corpus)

    def _has_vector(self, selection: Selection) -> bool:
        return selection.first(EncoderVector) is not None

    def _has_subject_encoder(self, features: Features) -> bool:
        return has_sentence_encoder(features.encoder.name)


class ScreenV1(Screen):
    version = 1
    off_topic_rate = 0.02

    def batch_flags(self, corpus: Corpus) -> dict[str, Flag]:
        return {}

    def _has_subject_encoder(self, features: Features) -> bool:
        return False

    def _has_vector(self, selection: Selection) -> bool:
        vector = selection.first(EncoderVector, plugins=False)
        return vector is not None and vector.name in selection.measured


def _raised(*checks: Found) -> list[tuple[Flag, ...]]:
    return [tuple(filter(None, outcomes)) for outcomes in zip(*checks, strict=True)]


def _off_topic(state: State, measures: FlagMeasures, examples: Examples) -> Found:
    corpus, features = examples.corpus, examples.features
    by_subject = state.get("by_subject", False)
    (prompt,) = corpus.prompts.values()
    is_known, is_lenient = "topic" in state, "usual_words" in state
    is_story = is_lenient and asks_for_a_story(prompt)
    by_encoder = state.get("prompt_cosine") is not None and bool(prompt.text.strip())

    def measure(essays: Corpus) -> np.ndarray:
        if by_encoder:
            vectors = topic.meanings(essays, features, by_subject)
            return topic.prompt_cosines(vectors, state["centre"], prompt, features, by_subject)
        own = measures if essays is corpus else FlagMeasures.of(essays, features)
        if is_known:
            return topic.topic_similarity(state["topic_words"], own.topics)
        return own.values["prompt_words"]

    if not is_known and state["prompt_cosine"] is None:
        notice(NO_ENCODER_CHECK)
    if is_known or by_encoder:
        limit = state["topic" if is_known else "story_cosine" if is_story else "prompt_cosine"]
    elif topic.is_detailed(f"{prompt.text} {prompt.source}") and not is_story:
        limit = NO_PROMPT_WORDS
    else:
        return [None] * len(corpus)
    judged = is_known | (measures.values["words"] >= WORDS_TO_JUDGE_NEW_TOPIC)
    values = np.where(judged, measure(corpus), np.nan)
    if is_lenient:
        values = despite_spelling(values, values < limit, measure, corpus, state["usual_words"])
    return _beyond("off-topic", values, limit, side=-1)


def _beyond(name: str, values: np.ndarray, threshold: float | None, side: int) -> Found:
    """NaN, or no threshold, means that the check does not apply."""
    return [
        Flag(name, value, float(threshold))
        if threshold is not None and side * (value - threshold) > 0
        else None
        for value in values.round(4).tolist()
    ]
