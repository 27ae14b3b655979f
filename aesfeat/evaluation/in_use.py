"""A saved model in use: whether new essays are like its own, and which ratings to have checked."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.results import Results
from aesfeat.models.flags.limits import FEWEST_ESSAYS, Usual, measured, topic_similarity
from aesfeat.models.flags.measures import PRIOR_WORDS, PROFILE, FlagMeasures
from aesfeat.models.scores import with_none
from aesfeat.models.set_aside import essays_alone
from aesfeat.models.trained import Regressor, Trained
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.stats.agreement import mean
from aesfeat.stats.rereading import FEWEST_PAIRS, Rereading

MOVED, NEW_PROMPT, ALIKE, TOO_FEW = VERDICTS = ("moved", "new prompt", "alike", "too few essays")
"""A batch takes the first that any of its prompts has."""
KINDS = {"log_words": "length", "topic": "topic", "off_topic": "topic"}
"""Every other measure describes the `population`."""
TOLERANCE, TOPIC_TOLERANCE = 0.5, 1.0
"""The shift, in standard deviations, that is passed over however many essays show it. Weaker
writers use less of a topic's words too, so their similarity has more room."""
FALSE_ALARMS = 0.01
MOST_DEVIATIONS = 3
FEWEST_TO_WARN, MOST_ESSAYS = 3, 1000
USUALLY_OFF_TOPIC = Usual(0.0, 0.02, 0.2, math.inf)
ALL_NEW = "(all new prompts)"

Json = dict[str, Any]
Values = dict[str, np.ndarray]

GAPS = (2.0, 1.5, 1.0, 0.75, 0.5)
ADVISED = 1.0
MOST_STEPS = 8
"""Gaps are counted in one reader's steps, or on a finer scale in eighths of it."""


def check_batch(results: Results, model: Trained) -> Json:
    """`batch_check` in `metrics.json`, for the results of scoring with this model."""
    rows = [row for row, score in enumerate(results.scores) if score.score is not None]
    strays = {s.id for s in results.scores if any(flag.name == "off-topic" for flag in s.flags)}
    groups = {
        name: _beside_training(model, essays, strays)
        for name, essays in results.corpus.take(rows).by_prompt().items()
    }
    if len(new := [group for group in groups.values() if group[2]]) > 1:
        # Many small prompts may each be too few to show what they show together.
        together = {name: np.concatenate([g[0][name] for g in new]) for name in new[0][0]}
        groups[ALL_NEW] = together, new[0][1], True
    tests = sum(len(u) for v, u, _ in groups.values() if len(v["off_topic"]) >= FEWEST_TO_WARN)
    reach = -float(ndtri(FALSE_ALARMS / 2 / max(tests, 1)))
    prompts = {name: _entry(*group, reach) for name, group in groups.items()}
    verdicts = {entry["verdict"] for entry in prompts.values()}
    return {
        "verdict": min(verdicts, key=VERDICTS.index, default=TOO_FEW),
        "moved": sorted({kind for entry in prompts.values() for kind in entry["moved"]}),
        "in_full": all("unknown" in usual for _, usual, _ in groups.values()),
        "prompts": prompts,
    }


def _beside_training(
    model: Trained, essays: Corpus, strays: set[str]
) -> tuple[Values, dict[str, Usual], bool]:
    """One prompt's measures, what is usual for them, and whether the prompt is new."""
    (prompt,) = essays.prompts.values()
    essays = essays.take(np.random.default_rng(0).permutation(len(essays))[:MOST_ESSAYS])
    essays = essays_alone(essays, model.plan)
    regressor, measures = model.regressor(prompt.id), FlagMeasures.of(essays, model.features)
    values = measured(measures) | {"off_topic": np.isin(essays.ids, list(strays)).astype(float)}
    known = model.prompts.get(prompt.id)
    is_new = not known or known.text != prompt.text or known.source not in ("", prompt.source)
    populations = (regressor.screen or {}).get("populations", {})
    if prompt.id in populations and not is_new:
        own = populations[prompt.id]
        values["topic"] = topic_similarity(own["topic_words"], measures.topics)
        return values, {name: Usual(*row) for name, row in own["usual"].items()}, False
    usual = {"off_topic": USUALLY_OFF_TOPIC}
    if not populations:
        return values, usual | _from_flags(regressor, model.plan.protocol == CROSS_PROMPT), is_new
    for name in values.keys() - usual.keys():
        means, _, spreads, counts = np.array([p["usual"][name] for p in populations.values()]).T
        usual[name] = Usual(means.min(), means.max(), np.median(spreads), np.median(counts))
    return values, usual, is_new


def _from_flags(regressor: Regressor, is_pooled: bool) -> dict[str, Usual]:
    """All that an older model has. Pooled over prompts, it allows each a deviation of its own."""
    if regressor.screen is None:
        return {}
    usual, essays = regressor.screen["usual"], len(regressor.trained_on)
    return {
        name: Usual(mean - is_pooled * spread, mean + is_pooled * spread, spread, essays)
        for name, mean, spread in zip(PROFILE, usual["mean"], usual["spread"], strict=True)
    }


def _entry(values: Values, usual: dict[str, Usual], is_new: bool, reach: float) -> Json:
    """`reach` is how many standard errors chance may account for."""
    shifts: dict[str, Json] = {}
    n = len(values["off_topic"])
    for name in (name for name in values if name in usual):
        (low, high, spread, essays), kind = usual[name], KINDS.get(name, "population")
        # A few odd essays have flags of their own, and say little about the rest.
        slack = 1 if name == "off_topic" else MOST_DEVIATIONS * spread
        mean = values[name].clip(low - slack, high + slack).mean()
        shift = float((mean - np.clip(mean, low, high)) / spread)
        tolerance = TOPIC_TOLERANCE if name == "topic" else TOLERANCE
        limit = max(tolerance, reach * math.sqrt(1 / n + 1 / essays))
        is_moved = n >= FEWEST_TO_WARN and (-shift if name == "topic" else abs(shift)) > limit
        shifts[name] = {
            "kind": kind,
            "shift": round(shift, 3),
            "limit": round(limit, 3),
            "moved": is_moved,
        }
    moved = sorted({found["kind"] for found in shifts.values() if found["moved"]})
    verdict = NEW_PROMPT if is_new else ALIKE if n >= FEWEST_ESSAYS else TOO_FEW
    lengths = [values["log_words"].mean(), *usual.get("log_words", ())[:2]]
    words, *trained = (round(math.exp(length) - PRIOR_WORDS) for length in lengths)
    return {
        "n": n,
        "verdict": MOVED if moved else verdict,
        "moved": moved,
        "words": words,
        "training_words": trained,
        "measures": shifts,
    }


@dataclass(frozen=True, slots=True)
class Doubt:
    """A rating that the machine's score is far from."""

    id: str
    prompt: str
    human: float
    score: float
    unrounded: float
    gap: float
    """In steps."""

    @property
    def is_advised(self) -> bool:
        return self.gap >= ADVISED


@dataclass(frozen=True)
class SecondReading:
    essays: tuple[Doubt, ...]
    """Worst first, down to the lowest threshold. None has a second rating or an override."""
    summary: dict[str, Any]
    """`second_reader` in `metrics.json`."""


def second_reading(results: Results) -> SecondReading:
    """Takes each essay's rating, or its first where it has two, as that of a single reader."""
    sample, scores, prompts = results.evaluated.sample, results.evaluated.scores, []
    gaps = np.zeros(len(sample))
    for name, rows in results.evaluated.by_prompt.items():
        rows = rows[np.isfinite(sample.first[rows])]
        first, machine = sample.first[rows], sample.unrounded[rows]
        least_step = results.scales[name].span / MOST_STEPS
        gaps[rows] = np.abs(first - machine) / np.fmax(sample.rater_step[rows], least_step)
        if len(rows) >= FEWEST_PAIRS and np.ptp(first) > 0:
            prompts.append((rows, Rereading.of(first, machine, sample.second[rows])))
    gaps = gaps.round(4)
    waiting = np.isnan(sample.second) & ~np.isin([s.id for s in scores], list(results.overrides))

    def policy(threshold: float | None) -> dict[str, Any]:
        read = gaps >= (threshold or np.inf)
        outcomes = np.array([own.outcome(read[rows]) for rows, own in prompts]).reshape(-1, 2)
        share, qwk, found = with_none(np.array([mean(read), *mean(outcomes.T)]))
        cost = {"essays": int(read.sum()), "share": share, "waiting": int(np.sum(read & waiting))}
        return {"threshold": threshold, **cost, "qwk": qwk, "disagreement_found": found}

    numbers = np.column_stack([sample.first, sample.score, sample.unrounded, gaps]).tolist()
    listed = (at for at in np.argsort(-gaps, kind="stable") if gaps[at] >= GAPS[-1])
    doubts = (Doubt(scores[at].id, scores[at].prompt, *numbers[at]) for at in listed if waiting[at])
    summary = {
        "n": len(gaps),
        "basis": min((own.basis for _, own in prompts), default=None),
        "advised": policy(ADVISED),
        "thresholds": list(map(policy, (None, *GAPS))),
    }
    return SecondReading(tuple(doubts), summary)
