from dataclasses import replace

import numpy as np
import pytest

from aesfeat import Corpus, Essay, Examples, Fit, Prompt, Scale, Task
from aesfeat.models.calibration import Adapt, Calibrator, consensus
from aesfeat.scorers.base import CROSS_PROMPT

SHORT, WHOLE = "Explain the ending of the story.", "Write an essay on rivers."
VOCABULARY = [a + b + c + "ox" for a in "bcdfghj" for b in "aeiou" for c in "klmnprst"]


def answers(seed, wording):
    """Ratings count an answer's key points; raw scores see them only through noise."""
    random, name = np.random.default_rng(seed), str(seed)
    keys, others = np.split(random.permutation(VOCABULARY), [20])
    points = random.integers(0, 21, 200)
    texts = [" ".join([*random.choice(keys, n, False), *random.choice(others, 9)]) for n in points]
    essays = [Essay(f"{name}-{n}", name, texts[n], float(points[n])) for n in range(200)]
    corpus = Corpus(tuple(essays), {name: Prompt(name, wording, scale=Scale(0, 20))})
    return Examples(corpus, {}, None), 5 + 0.5 * (points + random.normal(0, 6, 200))


def agreement(sources, wording, adapt):
    (first, raw), (second, more) = answers(1, sources), answers(2, sources)
    fit = Fit({}, first + second, np.r_[raw, more])
    state = Calibrator().fit(fit, Task(first, second, CROSS_PROMPT, 0))
    new, raw = answers(3, wording)
    human, hidden = new.corpus.human, replace(new, corpus=new.corpus.without_ratings())
    anchors = np.where(np.arange(200) < 30, human, np.nan)
    placed = Calibrator().place(state, hidden, raw, Adapt.parse(adapt), anchors).calibrated
    return np.corrcoef(placed, human)[0, 1] - np.corrcoef(raw, human)[0, 1]


@pytest.mark.parametrize(
    ("sources", "wording", "adapt", "gains"),
    [
        (SHORT, SHORT, "cohort", True),
        (WHOLE, WHOLE, "anchors:30", True),
        (SHORT, SHORT, "none", False),
        (SHORT, WHOLE, "cohort", False),
        (WHOLE, SHORT, "cohort", False),
    ],
)
def test_consensus_counts_where_short_answers_or_anchors_show_its_worth(
    sources, wording, adapt, gains
):
    gain = agreement(sources, wording, adapt)
    assert gain > 0.1 if gains else abs(gain) < 0.02


def test_words_that_no_other_essay_has_earn_nothing_and_nor_does_repeating():
    examples, raw = answers(0, SHORT)
    texts = list(examples.corpus.texts)
    padded = [f"{texts[0]} {texts[0]} quintessential juxtaposition", *texts[1:]]
    assert consensus(padded, raw) == pytest.approx(consensus(texts, raw))


@pytest.mark.parametrize("texts", [["Alone."], ["...", "!"], ["Same words"] * 3])
def test_a_batch_with_nothing_to_compare_is_left_alone(texts):
    assert consensus(texts, np.ones(len(texts))).tolist() == [0] * len(texts)
