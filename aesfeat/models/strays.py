"""Strays: the few essays of a class that are no attempt at its task, or are not rated as one.

Among twenty ratings, one that the writing does not explain hides what the others show. So a stray
keeps its rating and teaches nothing. Among hundreds, such essays are a fair sample, and all teach.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection
from aesfeat.models.flags import WORDS_TO_JUDGE_NEW_TOPIC
from aesfeat.models.flags.limits import SHARPNESS
from aesfeat.models.flags.measures import FlagMeasures
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import Flag, Score
from aesfeat.models.set_aside import essays_alone
from aesfeat.models.splits import FEWEST_RATED, Split, split_for
from aesfeat.scorers.assignments import asks_for_a_story, sets_a_reading
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.support.messages import AesfeatError, counted, first_few, notice
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder import Encoder

Strays = Mapping[str, str]
"""By essay ID, why it is one: a key of `REASONS`."""

STRAY = "stray"
REASONS = {
    "too-short": "almost no words of its own",
    "not-english": "not in English",
    "gibberish": "not words",
    "off-topic": "on another subject",
    STRAY: "rated far below all others",
}
"""Each is also the name of a flag."""

MOST_RATINGS = 300
FEWEST_PEERS, MOST_PEERS = 8, 300
CHUNK_ESSAYS = 5000
MOST_SHARE = 0.25
"""Where more essays than this stand apart in one way, that is how the class writes."""
MOST_FOREIGN, MOST_UNKNOWN = 0.25, 0.5
# These are shares of the median in the class.
FEWEST_WORDS, NO_PROMPT_WORDS = 0.1, 0.1
APART, APART_WITHOUT_PROMPT_WORDS, APART_WITH_LOW_RATING = (0.16, 0.4), (0.25, 0.55), (0.35, 0.65)
"""Limits on using the words that the others share, and on being like one's nearest neighbours."""
NEIGHBOURS = 3
"""An essay that is like this many others has a subject that the class could choose."""
WORDS_TO_BE_SURE = 200
FAR_GAP, CLEAR_GAP = (2.0, 0.25, 3), (1.0, 0.1, 2)
"""Below all other ratings by so many of their standard deviations, of the span, and of steps."""


def unlike_their_class(judged: Corpus, corpus: Corpus) -> dict[str, str]:
    """Those of `judged` whose text alone sets them apart from their prompt's in `corpus`."""
    found: dict[str, str] = {}
    classes = corpus.written().by_prompt()
    for prompt, essays in essays_alone(judged).written().by_prompt().items():
        # Copies of a text do not vouch for each other.
        texts = {essay.text: essay for essay in classes[prompt]}
        spaced = sorted(texts)[:: math.ceil(len(texts) / MOST_PEERS)]
        peers = essays_alone(corpus.with_essays(texts[text] for text in spaced)).written()
        if len(peers) >= FEWEST_PEERS:
            for chunk in essays.chunks(CHUNK_ESSAYS):
                found |= _by_text(chunk, peers)
    return found


def _by_text(judged: Corpus, peers: Corpus) -> dict[str, str]:
    rows = {essay.text: essay for essay in (*peers, *judged)}
    row_of, size = {text: row for row, text in enumerate(rows)}, len(set(peers.texts))
    checks = _checks(peers.with_essays(rows.values()), size)
    usable = {why: met for why, met in checks.items() if met[:size].mean() <= MOST_SHARE}
    reasons = ((e.id, [why for why in usable if usable[why][row_of[e.text]]]) for e in judged)
    return {name: found[0] for name, found in reasons if found}


def _checks(essays: Corpus, peers: int) -> dict[str, np.ndarray]:
    """For each reason, the essays that it holds of. The first `peers` of them show the class."""
    (prompt,) = essays.prompts.values()
    measures = _measured(essays)
    values = measures.values
    own_words = values["words"] * (1 - np.maximum(values["repeated"], values["copied"]))
    likeness = _likeness(measures.topics, peers)
    # A brief answer can miss the usual words by chance, so more is asked before it counts.
    brevity = np.minimum(values["words"] / WORDS_TO_BE_SURE, 1)
    is_apart = (likeness < APART).all(axis=1) & (likeness[:, 0] < APART[0] * brevity)
    if not sets_a_reading(prompt):  # An answer may draw on its reading alone.
        is_apart |= (
            (likeness < APART_WITHOUT_PROMPT_WORDS).all(axis=1)
            & (_share_of_usual(values["prompt_words"], peers) < NO_PROMPT_WORDS)
            & (values["words"] >= WORDS_TO_JUDGE_NEW_TOPIC)
        )
    return {
        "not-english": values["foreign"] > MOST_FOREIGN,
        "gibberish": values["unknown"] > MOST_UNKNOWN,
        "too-short": _share_of_usual(own_words, peers) < FEWEST_WORDS,
        "off-topic": is_apart & (not asks_for_a_story(prompt)),
    }


def _share_of_usual(values: np.ndarray, peers: int) -> np.ndarray:
    """Where the class has none of something, no essay lacks it."""
    usual = np.median(values[:peers])
    return values / usual if usual else np.ones(len(values))


def _measured(essays: Corpus) -> FlagMeasures:
    """These measures are quick and use no encoder, so they need no cache and no workers."""
    features = Features(Selection((), {}, {}), Encoder(), Workspace(caching=False))
    return FlagMeasures.of(essays.without_ratings(), features)


def _likeness(topics: sparse.csr_matrix, peers: int) -> np.ndarray:
    """How much each essay uses the words that the others share, and is like its neighbours."""
    totals = np.asarray(topics[:peers].sum(axis=0)).ravel()
    cells = topics.tocoo()
    others = (totals[cells.col] - cells.data * (cells.row < peers)).clip(min=0)
    shared = np.bincount(cells.row, cells.data * others**SHARPNESS, topics.shape[0])
    cosines = (topics @ topics[:peers].T).toarray()
    np.fill_diagonal(cosines, 0)
    near = np.partition(cosines, -NEIGHBOURS)[:, -NEIGHBOURS]
    return np.column_stack([_share_of_usual(shared, peers), _share_of_usual(near, peers)])


def rated_far_below(rated: Corpus) -> dict[str, str]:
    """Those rated well below all others for something other than their writing, as for a penalty.

    This reads ratings, so it may be given only those that a model is about to learn from.
    """
    parts = essays_alone(rated).written().by_prompt().values()
    return {name: STRAY for part in parts for name in _far_below(part).ids}


def _far_below(rated: Corpus) -> Corpus:
    (scale,) = (prompt.known_scale for prompt in rated.prompts.values())
    rated = rated.take(np.argsort(rated.human))
    far, clear = (_below_a_gap(rated.human, scale, *gap) for gap in (FAR_GAP, CLEAR_GAP))
    if not clear:
        return rated.take(())
    measures, rows = _measured(rated), np.arange(len(rated))
    words, likeness = measures.values["words"], _likeness(measures.topics, len(rated))
    # One that is shorter than every other, and on the subject, is rated as it reads.
    is_penalised = (rows < far) & (words >= words[far:].min())
    seems_off_topic = (rows < clear) & (likeness < APART_WITH_LOW_RATING).all(axis=1)
    return rated.take(np.flatnonzero(is_penalised | seems_off_topic))


def _below_a_gap(
    rising: np.ndarray, scale: Scale, deviations: float, share: float, steps: int
) -> int:
    """How many of these ratings lie below such a gap."""
    least = max(share * scale.span, steps * (scale.step or 0))
    for low in range(min(int(MOST_SHARE * len(rising)), len(rising) - FEWEST_PEERS), 0, -1):
        spread = rising[low:].std()
        if spread and rising[low] - rising[low - 1] >= max(deviations * spread, least):
            return low
    return 0


def without(corpus: Corpus, strays: Strays) -> Corpus:
    return corpus.where(lambda essay: essay.id not in strays)


def listed(strays: Strays, corpus: Corpus) -> str:
    """Such as `Ana Ruiz (on another subject), 17 (not in English)`."""
    named = (f"{corpus.name_of(e.id)} ({REASONS[strays[e.id]]})" for e in corpus.among(strays))
    return first_few(named, 10)


def announce(strays: Strays, corpus: Corpus) -> None:
    if strays:
        notice(
            "Not learned from, because a few essays unlike the rest would distort the other "
            f"scores: {listed(strays, corpus)}. The ratings that were given stand."
        )


def with_stray_flags(scores: Iterable[Score], strays: Strays) -> list[Score]:
    """Each stray gets the flag `stray`, after the one that gives the reason."""

    def flagged(score: Score) -> Score:
        raised = {flag.name for flag in score.flags}
        names = [name for name in dict.fromkeys((strays[score.id], STRAY)) if name not in raised]
        return replace(score, flags=(*score.flags, *map(Flag, names)))

    return [flagged(score) if score.id in strays else score for score in scores]


def strays_by_text(corpus: Corpus, plan: Plan) -> Strays:
    """Among the essays that would teach. No rating's value is read."""
    return unlike_their_class(_among_few(corpus, plan), corpus)


def with_far_ratings(by_text: Strays, corpus: Corpus, plan: Plan) -> Strays:
    """All of one target's strays, as the model that is fitted to all its ratings finds them."""
    rated = _among_few(corpus, plan)
    own = {name: by_text[name] for name in rated.ids if name in by_text}
    return own | rated_far_below(without(rated, by_text))


def teachers(rated: Corpus, by_text: Strays, plan: Plan) -> Corpus:
    """The essays to divide into folds. Where too few of them will teach, the error says why."""
    strays = with_far_ratings(by_text, rated, plan)
    for part in [rated] if plan.protocol == CROSS_PROMPT else rated.by_prompt().values():
        if (left := len(without(part, strays))) < FEWEST_RATED:
            where = f" of prompt {part.essays[0].prompt}" if len(part) < len(rated) else ""
            raise AesfeatError(
                f"Only {left} of the {len(part)} rated essays{where} can teach, and a model needs "
                f"{FEWEST_RATED}. Unlike the rest of the class: {listed(strays, part)}. "
                f"Rate at least {counted(FEWEST_RATED - left, 'more essay')}."
            )
    return without(rated, by_text)


def without_far_ratings(split: Split, plan: Plan) -> Split:
    """Each fit judges its own ratings, so that no test essay's rating decides what teaches."""
    if not (far := rated_far_below(_among_few(split.both, plan))):
        return split
    return split_for(without(split.both, far), split, plan.protocol, plan.seed)


def _among_few(corpus: Corpus, plan: Plan) -> Corpus:
    """The essays that would teach a model which has few ratings to learn from."""
    rated = corpus.rated().where(lambda essay: essay.split != "test")
    if plan.protocol == CROSS_PROMPT:
        return rated if len(rated) <= MOST_RATINGS else corpus.with_essays(())
    sizes = rated.rows_by_prompt().items()
    return rated.on_prompts({prompt for prompt, rows in sizes if len(rows) <= MOST_RATINGS})
