"""Learn what ordinary essays look like, and flag those that do not."""

import math

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.models.base import CROSS_PROMPT, Examples, Task
from aesfeat.models.flags.limits import (
    distances,
    fit_known_topic,
    fit_limits,
    fit_new_topic,
    order_gain,
)
from aesfeat.models.flags.signs import Signs
from aesfeat.models.flags.topic import is_detailed, meanings, prompt_cosines, topic_similarity
from aesfeat.models.scores import Flag
from aesfeat.support.errors import AesfeatError
from aesfeat.support.settings import Component
from aesfeat.support.state import State

FORMAT_VERSION = 1
MOST_ESSAYS_FITTED = 3000
# With fewer words, chance decides how natural their order looks and whether they meet the prompt's.
WORDS_TO_JUDGE_ORDER = 12
WORDS_TO_JUDGE_NEW_TOPIC = 50
NO_PROMPT_WORDS = 0.01

Found = list[Flag | None]
"""One check's outcome for each essay."""


class Screen(Component):
    """Flags the essays that a person should look at."""

    name = "flags"

    def fit(self, task: Task) -> State:
        return fit_screen(task)

    def flags(self, state: State, examples: Examples) -> list[tuple[Flag, ...]]:
        return screen(state, examples)


def fit_screen(task: Task) -> State:
    """Thresholds and word statistics from the task's essays. Their ratings are not used."""
    train, tune = task.train.corpus, task.tune.corpus
    essays = train.essays + tune.essays
    corpus = Corpus(essays, {**train.prompts, **tune.prompts})
    corpus = corpus.with_essays(essays[:: math.ceil(len(essays) / MOST_ESSAYS_FITTED)])
    signs, across = Signs.of(corpus, task.train.features), task.protocol == CROSS_PROMPT
    return {
        "format_version": FORMAT_VERSION,
        **fit_limits(signs, across_prompts=across),
        **(fit_new_topic(corpus, task.train.features) if across else fit_known_topic(signs)),
    }


def screen(state: State, examples: Examples) -> list[tuple[Flag, ...]]:
    """Each essay's flags, for one prompt's essays. None of them is empty."""
    if state["format_version"] > FORMAT_VERSION:
        raise AesfeatError(
            f"The model's flags have format_version {state['format_version']}, and this aesfeat "
            f"reads up to {FORMAT_VERSION}. Upgrade aesfeat."
        )
    signs = Signs.of(examples.corpus, examples.features)
    values = signs.values
    order = order_gain(state["order_table"], signs.pairs)
    order[values["words"] < WORDS_TO_JUDGE_ORDER] = np.nan

    def above(name: str, sign: str) -> Found:
        return _beyond(name, values[sign], state[sign], side=1)

    # The first of these that applies makes the later ones, and all of `readable`, meaningless.
    unreadable = [
        above("not-english", "foreign"),
        _beyond("too-short", values["words"], state["words"], side=-1),
        above("gibberish", "unknown"),
    ]
    readable = [
        _off_topic(state, signs, examples),
        _beyond("scrambled", order, state["order"], side=-1),
        above("gibberish", "longest_list"),
        _beyond("unusual", distances(state["usual"], signs), state["distance"], side=1),
    ]
    copied = [above("copies-prompt", "copied"), above("copies-prompt", "prompt_pasted")]
    repeated = [above("repeated-text", "repeated")]

    def found(checks: list[Found], row: int) -> list[Flag]:
        return [flag for check in checks if (flag := check[row])]

    return [
        (
            *(found(unreadable, row)[:1] or found(readable, row)),
            *found(copied, row)[:1],
            *found(repeated, row),
        )
        for row in range(len(examples))
    ]


def _off_topic(state: State, signs: Signs, examples: Examples) -> Found:
    if "topic" in state:
        similarities = topic_similarity(state["topic_words"], signs.topics)
        return _beyond("off-topic", similarities, state["topic"], side=-1)
    (prompt,) = examples.corpus.prompts.values()
    shared = signs.values["prompt_words"]
    judged = signs.values["words"] >= WORDS_TO_JUDGE_NEW_TOPIC
    if state["prompt_cosine"] is not None and prompt.text.strip():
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
