"""Whether a trait's scores tell more than a copy of the essay's other scores would."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from aesfeat.evaluation.results import Evaluated, Results
from aesfeat.stats.agreement import centred, pearson
from aesfeat.stats.bootstrap import Resampler, interval
from aesfeat.stats.verdicts import FEWEST_FOR_ANY_VERDICT, TOO_FEW

ADDS, ADDS_NOTHING = "adds", "adds nothing"
LEAST_CORRELATION = 0.1
"""Below this, the scores explain under 1% of what sets the trait apart."""
WORTHWHILE_CORRELATION = 0.3
"""An interval that reaches this high cannot show that a trait adds nothing."""
FEWEST_ON_A_PROMPT = 5
MOST_ESSAYS = 0.9
"""The share of its essays on which a trait must repeat another."""

Standard = dict[str, dict[str, np.ndarray]]
"""By prompt and essay ID, the rating and the raw score, each standardised within the prompt."""


def differences(results: Mapping[str, Results]) -> dict[str, dict[str, Any]]:
    """For each target, how well its difference from the essay's other targets is predicted."""
    standard = {target: _standard_scores(own) for target, own in results.items()}
    found: dict[str, dict[str, Any]] = {}
    for target, own in standard.items():
        judged = _judged(target, own, [other for t, other in standard.items() if t != target])
        # Twins both differ from the rest, and yet the second adds nothing.
        earlier = [t for t in found if found[t]["verdict"] == ADDS == judged["verdict"]]
        twin = next((t for t in earlier if _repeats(target, own, standard[t], judged["n"])), None)
        found[target] = judged | {"repeats": twin} | ({"verdict": ADDS_NOTHING} if twin else {})
    return found


def _repeats(target: str, own: Standard, other: Standard, essays: int) -> bool:
    pair = _judged(target, own, [other])
    return pair["verdict"] == ADDS_NOTHING and pair["n"] >= MOST_ESSAYS * essays


def _standardised(values: np.ndarray) -> np.ndarray:
    values = centred(values)
    return values / values.std() if values.std() > 1e-5 else np.zeros(len(values))


def _standard_scores(results: Results) -> Standard:
    evaluated, found = Evaluated.of(results), {}
    for prompt, rows in evaluated.by_prompt.items():
        if len(scores := [results.scores[row] for row in evaluated.rows[rows]]):
            pairs = np.array([(s.human, s.raw_score) for s in scores], dtype=float).T
            table = np.column_stack([_standardised(np.nan_to_num(column)) for column in pairs])
            found[prompt] = {score.id: row for score, row in zip(scores, table, strict=True)}
    return found


def _beyond(values: np.ndarray, level: np.ndarray) -> np.ndarray:
    """What a straight line in `level` leaves of the values."""
    level = _standardised(level)
    return _standardised(values - level * (values @ level) / len(values))


def _judged(target: str, own: Standard, others: list[Standard]) -> dict[str, Any]:
    """Both sides lose what the other traits' machine scores predict, so that a copy earns 0."""
    parts = [np.empty((5, 0))]
    for prompt, essays in own.items():
        beside = [other[prompt] for other in others if prompt in other]
        rests = {i: rest for i in essays if (rest := [o[i] for o in beside if i in o])}
        if len(rests) >= FEWEST_ON_A_PROMPT:
            human, machine = np.array([essays[essay_id] for essay_id in rests]).T
            rest, copied = np.array([sum(rest) / len(rest) for rest in rests.values()]).T
            gaps = _beyond(human - rest, copied), _beyond(machine, copied)
            parts.append(np.array([*gaps, *map(_standardised, (human, machine, copied))]))
    rated_gap, scored_gap, human, machine, copied = np.hstack(parts)
    if len(human) < FEWEST_FOR_ANY_VERDICT:
        figures = dict.fromkeys(("pearson", "interval", "own_pearson", "copy_pearson"))
        return {"n": len(human), **figures, "verdict": TOO_FEW}
    resampler = Resampler(len(human), np.random.default_rng(zlib.crc32(ascii(target).encode())))
    ends = interval(resampler.moments(rated_gap, scored_gap).pearson)
    found = pearson(rated_gap, scored_gap), pearson(human, machine), pearson(human, copied), *ends
    value, own_value, copy_value, low, high = np.nan_to_num(found).tolist()
    verdict = TOO_FEW if high >= WORTHWHILE_CORRELATION else ADDS_NOTHING
    return {
        "n": len(human),
        "pearson": value,
        "interval": [low, high],
        "own_pearson": own_value,
        "copy_pearson": copy_value,
        "verdict": ADDS if low > 0 and value >= LEAST_CORRELATION else verdict,
    }
