"""The marks that a run has already given, so that feedback and explanations show the same."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.runs import Run, runs_for
from aesfeat.models.model import Model
from aesfeat.models.scores import Score
from aesfeat.models.trained import Trained
from aesfeat.support.context import quietly
from aesfeat.support.files import input_hashes
from aesfeat.support.messages import first_few, notice, option

SAME_RAW_SCORE = 1e-5


def with_issued_marks(results: Results, model: Model, run: Run) -> Results:
    """Where the run scored every essay, the notices about the new scores are dropped with them."""
    runs = runs_for(run, {target: own.corpus for target, own in results.targets.items()})
    new: set[str] = set()

    def issued(target: str, own: Results) -> Results:
        now, ids = {score.id: score for score in own.scores}, set[str]()
        if target in runs:
            ids = issued_ids(runs[target], model.trained[target], own.corpus, own.corpus, now)
            own = as_issued(own, runs[target], ids)
        new.update(now.keys() - ids)
        return own

    found = results.with_targets(issued)
    return found if new else replace(found, notices=())


def with_marks_given(results: Results, model: Model, run: Run) -> Results:
    """What a person gave in the run stands above the machine's new score, as an override."""
    runs = runs_for(run, {target: own.corpus for target, own in results.targets.items()})

    def given(target: str, own: Results) -> Results:
        if not (earlier := runs.get(target)):
            return own
        now, rated = {s.id: s for s in own.scores}, {s.id: s.human for s in earlier.scores}
        marks = {name: x for name, x in rated.items() if x is not None} | dict(earlier.overrides)
        with quietly():  # A new class often has the same IDs.
            same = issued_ids(
                earlier, model.trained[target], own.corpus, own.corpus.among(marks), now
            )
        # A rating that was given since then is the latest word.
        kept = (name for name in same if now[name].human in (None, rated[name]))
        new = {name: marks[name] for name in kept if marks[name] != now[name].human}
        return replace(own, overrides={**own.overrides, **new})

    return results.with_targets(given)


def as_issued(results: Results, run: Results, ids: Collection[str]) -> Results:
    """With the run's scores, ratings, flags, overrides and holds for these essays."""
    rows = {score.id: score for score in run.scores}
    doubts = {name: run.final[name].doubt for name in ids}
    return replace(
        results,
        scores=tuple(_with_row(s, rows[s.id]) if s.id in doubts else s for s in results.scores),
        overrides={name: x for name, x in run.overrides.items() if name in doubts},
        recorded={name: why for name, why in doubts.items() if why or name in run.recorded},
    )


def _with_row(now: Score, row: Score) -> Score:
    """What a run's file lacks, or its release did not look for, comes from the essay itself."""
    human = row.human if now.human is None else now.human
    issued = replace(row, human=human, discounted=now.discounted, set_aside=now.set_aside)
    return issued.with_passages(now.passages)


def issued_ids(
    run: Results, model: Trained, corpus: Corpus, wanted: Corpus, scores: dict[str, Score]
) -> set[str]:
    """The `wanted` essays that the run scored. A new class has the same IDs, so more must match.

    A run's folder holds no text. It knows an essay by the file, by its raw score or, since a rated
    essay's came from another model, by the model having learned from it.
    """
    rows = {
        score.id: (essay.text, score) for essay, score in zip(run.corpus, run.scores, strict=True)
    }
    hashes = input_hashes(list(corpus.sources[:1])).values()
    is_same_file = bool({*hashes} & {*run.record.get("inputs", {}).values()})
    has_own_ids = corpus.ids != [str(number + 1) for number in range(len(corpus))]
    found, others = set(), []
    wanted = wanted.among(rows)
    learned = set(model.among_learned(wanted).ids)
    for essay in wanted:
        text, row = rows[essay.id]
        raws = np.array([row.raw_score, scores[essay.id].raw_score], dtype=float)
        is_rated_alike = essay.id in learned and has_own_ids and row.human is not None
        is_known = is_same_file or np.ptp(raws) < SAME_RAW_SCORE or is_rated_alike
        if (text == essay.text) if text else is_known:
            found.add(essay.id)
        else:
            others.append(essay.id)
    if others:
        notice(
            f"The run's marks are not used for {first_few(others)}, since it seems to have scored "
            "other essays of that ID.",
            f"Name the right run with {option('run')}, or give {option('overrides')}.",
        )
    return found
