"""Learn what ordinary essays look like, and flag those that do not."""

import math
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.catalog import OnlyScores
from aesfeat.featurizers.encoder_vector import EncoderVector
from aesfeat.featurizers.features import Features, measure_ahead
from aesfeat.models.flags import limits
from aesfeat.models.flags.limits import fit_populations, typical_columns
from aesfeat.models.flags.measures import FlagMeasures
from aesfeat.models.scores import Flag
from aesfeat.scorers.assignments import asks_for_a_short_answer, asks_for_a_story
from aesfeat.scorers.base import CROSS_PROMPT, Examples, Task
from aesfeat.scorers.subject import despite_spelling, has_sentence_encoder, subject_features
from aesfeat.support.messages import notice
from aesfeat.support.settings import Component
from aesfeat.support.state import State
from aesfeat.text.repeats import plain_letters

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

RUN = 8
# Classmates who quote one reading seldom share this many runs, unless more of them do.
LONG_PASSAGE, MOST_HOLDERS = 60, 4
NEARLY_ALL, FEWEST_RUNS = 0.8, 8
MOST_NAMED = 3
MOST_CHARACTERS = 30_000_000
"""A larger batch is searched by a sample of its runs, which bounds memory."""
_WORD = re.compile(r"\w+")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Screen(Component):
    """Flags the essays that a person should look at, such as very short or off-topic ones."""

    name = "flags"
    version = 2
    lets_answers_quote = True
    """How much honest short answers quote varies too widely to learn from other prompts."""

    def measure_ahead(self, features: Features, corpus: Corpus) -> None:
        """What fits across prompts will need, while every worker is free."""
        if features.selection.first(EncoderVector) and has_sentence_encoder(features.encoder.name):
            measure_ahead(subject_features(features), corpus, label="Reading topics")

    def fit(self, task: Task) -> State:
        """Thresholds and word statistics from the task's essays. Their ratings are not used."""
        corpus, features, across = task.corpus, task.train.features, task.protocol == CROSS_PROMPT
        corpus = corpus.with_essays(corpus.essays[:: math.ceil(len(corpus) / MOST_ESSAYS_FITTED)])
        measures = FlagMeasures.of(corpus, features)
        state = limits.fit_limits(measures, across_prompts=across)
        state["populations"] = fit_populations(corpus, measures)
        state["typical"] = typical_columns(task.train.blocks, task.tune.blocks)
        state["usual_words"] = [] if across else limits.usual_words(corpus.texts)
        if not across:
            return state | limits.fit_known_topic(measures)
        told = corpus.where(lambda essay: bool(corpus.prompts[essay.prompt].text.strip()))
        if len(told.prompts) < 2 or not features.selection.first(EncoderVector):
            notice(NO_ENCODER_CHECK)
            return state | {"prompt_cosine": None}
        return state | limits.fit_new_topic(told, features)

    def flags(self, state: State, examples: Examples) -> list[tuple[Flag, ...]]:
        """Each essay's flags, for one prompt's essays. None of them is empty."""
        (prompt,) = examples.corpus.prompts.values()
        if self.lets_answers_quote and "topic" not in state and asks_for_a_short_answer(prompt):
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


class ScreenV1(OnlyScores, Screen):
    version = 1
    lets_answers_quote = False

    def batch_flags(self, corpus: Corpus) -> dict[str, Flag]:
        return {}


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
            vectors = limits.meanings(essays, features, by_subject)
            return limits.prompt_cosines(vectors, state["centre"], prompt, features, by_subject)
        own = measures if essays is corpus else FlagMeasures.of(essays, features)
        if is_known:
            return limits.topic_similarity(state["topic_words"], own.topics)
        return own.values["prompt_words"]

    if not is_known and state["prompt_cosine"] is None:
        notice(NO_ENCODER_CHECK)
    if is_known or by_encoder:
        limit = state["topic" if is_known else "story_cosine" if is_story else "prompt_cosine"]
    elif limits.is_detailed(f"{prompt.text} {prompt.source}") and not is_story:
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


def shared_passages(corpus: Corpus) -> dict[str, Flag]:
    """By ID, for both essays of each pair: the text cannot tell who copied."""
    given = [text for prompt in corpus.prompts.values() for text in (prompt.text, prompt.source)]
    quoted = np.unique(np.concatenate([_runs(text) for text in ("", *given)]))
    # Ties go by ID, so that the order of the rows does not matter.
    essays = sorted(corpus, key=lambda essay: (len(essay.text), essay.id))
    if len(essays) < 2:
        return {}

    @lru_cache(1024)
    def own_runs(row: int) -> np.ndarray:
        runs = _runs(essays[row].text)
        return runs[np.searchsorted(quoted, runs) == np.searchsorted(quoted, runs, "right")]

    one_in = 1 + sum(len(essay.text) for essay in essays) // MOST_CHARACTERS
    sampled = [runs[(runs >> 32) % one_in == 0] for runs in map(own_runs, range(len(essays)))]
    found: dict[int, list[tuple[int, int, str]]] = {}
    for longer, shorter, rare in _candidates(sampled, one_in):
        limit = max(math.ceil(NEARLY_ALL * len(own_runs(shorter))), FEWEST_RUNS)
        limit = min(limit, LONG_PASSAGE) if rare >= LONG_PASSAGE else limit
        count = len(np.intersect1d(own_runs(longer), own_runs(shorter), assume_unique=True))
        if count >= limit:
            for row, other in ((longer, shorter), (shorter, longer)):
                found.setdefault(row, []).append((-count, limit, essays[other].id))
    flags = {}
    for row, pairs in found.items():
        counts, limits, others = zip(*sorted(pairs)[:MOST_NAMED], strict=True)
        flags[essays[row].id] = Flag("shared-passage", -float(counts[0]), float(limits[0]), others)
    return flags


def _runs(text: str) -> np.ndarray:
    """The distinct hashes of every `RUN` words in a row, whatever their case and punctuation."""
    words = _WORD.findall(plain_letters(text))
    codes = np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint64, len(words))
    runs = np.zeros(max(len(words) - RUN + 1, 0), dtype=np.uint64)
    for offset in range(RUN):
        runs = (runs + codes[offset : offset + len(runs)]) * _MIXER
    return np.unique(runs)


def _candidates(runs: list[np.ndarray], one_in: int) -> Iterator[tuple[int, int, int]]:
    """Pairs worth comparing, with about how many runs they share that few others hold.

    `runs` has the shortest essay first. A common run pairs its holders with the shortest alone,
    so the work stays linear, and an essay that many have copied is still found.
    """
    sizes = np.array([len(own) for own in runs])
    every = np.concatenate(runs)
    order = np.argsort(every, kind="stable")
    every, holder = every[order], np.repeat(np.arange(len(runs), dtype=np.int32), sizes)[order]
    later = np.flatnonzero(every[1:] == every[:-1]) + 1
    first = np.searchsorted(every, every[later])
    is_rare = np.searchsorted(every, every[later], "right") - first <= MOST_HOLDERS

    def tally(longer: np.ndarray, shorter: np.ndarray) -> sparse.csr_matrix:
        cells = np.ones(len(longer), np.int32), (holder[longer], holder[shorter])
        return sparse.csr_matrix(cells, shape=(len(runs), len(runs)))

    apart = {gap: later[is_rare & (later - first >= gap)] for gap in range(1, MOST_HOLDERS)}
    rare = one_in * tally(*np.hstack([(places, places - gap) for gap, places in apart.items()]))
    votes = (rare + one_in * tally(later[~is_rare], first[~is_rare])).tocoo()
    # Generous, since the votes for a passage that both quote go to a still shorter essay.
    likely = votes.data >= np.minimum(one_in * sizes[votes.col] / 5, LONG_PASSAGE)
    for longer, shorter in zip(votes.row[likely].tolist(), votes.col[likely].tolist(), strict=True):
        yield longer, shorter, rare[longer, shorter]
