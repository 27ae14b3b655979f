"""Learn what ordinary essays look like, and flag those that do not."""

import math

import numpy as np

from aesfeat.featurizers.encoder_vector import EncoderVector
from aesfeat.featurizers.selection import Selection
from aesfeat.models.base import CROSS_PROMPT, Examples, Task
from aesfeat.models.flags import limits
from aesfeat.models.flags.measures import FlagMeasures
from aesfeat.models.flags.topic import is_detailed, meanings, prompt_cosines, topic_similarity
from aesfeat.models.scores import Flag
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

    def fit(self, task: Task) -> State:
        """Thresholds and word statistics from the task's essays. Their ratings are not used."""
        corpus, features, across = task.corpus, task.train.features, task.protocol == CROSS_PROMPT
        corpus = corpus.with_essays(corpus.essays[:: math.ceil(len(corpus) / MOST_ESSAYS_FITTED)])
        measures = FlagMeasures.of(corpus, features)
        state = limits.fit_limits(measures, across_prompts=across)
        if not across:
            return state | limits.fit_known_topic(measures)
        by_encoder = self._has_vector(features.selection)
        state |= limits.fit_new_topic(corpus, features, by_encoder=by_encoder)
        if state["prompt_cosine"] is None:
            notice(NO_ENCODER_CHECK)
        return state

    def flags(self, state: State, examples: Examples) -> list[tuple[Flag, ...]]:
        """Each essay's flags, for one prompt's essays. None of them is empty."""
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

    def _has_vector(self, selection: Selection) -> bool:
        return selection.first(EncoderVector) is not None


class ScreenV1(Screen):
    version = 1

    def _has_vector(self, selection: Selection) -> bool:
        vector = selection.first(EncoderVector, plugins=False)
        return vector is not None and vector.name in selection.measured


def _raised(*checks: Found) -> list[tuple[Flag, ...]]:
    return [tuple(filter(None, outcomes)) for outcomes in zip(*checks, strict=True)]


def _off_topic(state: State, measures: FlagMeasures, examples: Examples) -> Found:
    if "topic" in state:
        similarities = topic_similarity(state["topic_words"], measures.topics)
        return _beyond("off-topic", similarities, state["topic"], side=-1)
    (prompt,) = examples.corpus.prompts.values()
    shared = measures.values["prompt_words"]
    judged = measures.values["words"] >= WORDS_TO_JUDGE_NEW_TOPIC
    if state["prompt_cosine"] is None:
        notice(NO_ENCODER_CHECK)
    elif prompt.text.strip():
        essays = meanings(examples.corpus, examples.features)
        cosines = prompt_cosines(essays, state["centre"], prompt, examples.features)
        cosines[~judged] = np.nan
        return _beyond("off-topic", cosines, state["prompt_cosine"], side=-1)
    limit = NO_PROMPT_WORDS if is_detailed(f"{prompt.text} {prompt.source}") else None
    return _beyond("off-topic", np.where(judged, shared, np.nan), limit, side=-1)


def _beyond(name: str, values: np.ndarray, threshold: float | None, side: int) -> Found:
    """NaN, or no threshold, means that the check does not apply."""
    return [
        Flag(name, value, float(threshold))
        if threshold is not None and side * (value - threshold) > 0
        else None
        for value in values.round(4).tolist()
    ]
