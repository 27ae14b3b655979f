"""Small runs for the tests of statistics, reports and exports."""

from dataclasses import replace

import numpy as np

from aesfeat import Corpus, Essay, Prompt, Results, Scale, Score
from aesfeat.evaluation.ablation import AblationRow

SIX = Scale(1, 6)


def given(human, raw, scale=SIX, *, prompt="p", second=None, groups=None):
    """One prompt's run from its ratings and raw scores."""
    essays, scores = [], []
    for row, (rating, value) in enumerate(zip(human, raw, strict=True)):
        name = f"{prompt}-{row}"
        rating, value = (None if x is None else float(x) for x in (rating, value))
        raters = () if second is None else (rating, second[row])
        group = {} if groups is None else {"group": str(groups[row])}
        essays.append(Essay(name, prompt, f"Essay {row}.", rating, raters, group))
        score = None if value is None else float(scale.snap(value))
        scores.append(Score(name, prompt, score, value, rating))
    corpus = Corpus(tuple(essays), {prompt: Prompt(prompt, scale=scale)}, "human")
    return Results(corpus, tuple(scores), "within-prompt")


def simulated(n=200, scale=SIX, *, prompt="p", noise=0.05, bias=0.0, seed=0):
    """Two raters and a system see true quality with noise; the system adds `bias` for group b."""
    rng = np.random.default_rng(seed)
    truth, groups = rng.normal(0.5, 0.22, n), np.resize(["a", "b"], n)
    first, second = scale.snap(scale.from_unit(truth + rng.normal(0, 0.05, (2, n))))
    raw = scale.from_unit(truth + rng.normal(0, noise, n) + bias * (groups == "b"))
    return given(first, raw, scale, prompt=prompt, second=second.tolist(), groups=groups)


def joined(*runs):
    essays = tuple(essay for run in runs for essay in run.corpus)
    prompts = {name: prompt for run in runs for name, prompt in run.corpus.prompts.items()}
    scores = tuple(score for run in runs for score in run.scores)
    return replace(runs[0], corpus=Corpus(essays, prompts, "human"), scores=scores)


def changed(results, row, *, essay=None, **score):
    """The run with other values in one essay and its score."""
    essays, scores = list(results.corpus), list(results.scores)
    essays[row] = replace(essays[row], **(essay or {}))
    scores[row] = replace(scores[row], id=essays[row].id, **score)
    corpus = replace(results.corpus, essays=tuple(essays))
    return replace(results, corpus=corpus, scores=tuple(scores))


def with_scores(results, **values):
    return replace(results, scores=tuple(replace(score, **values) for score in results.scores))


def ablation_row(step, removed, features, value, *change, **more):
    """`change` is the delta, the ends of its interval, and p."""
    return AblationRow(
        "qwk", value, None, None, *change, step=step, removed=removed, features=features, **more
    )
