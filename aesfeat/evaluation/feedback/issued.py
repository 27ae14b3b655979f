"""The marks that a run has already given, so that a student's page shows the same."""

from dataclasses import replace

from aesfeat.evaluation.explain.mark import issued_scores
from aesfeat.evaluation.results import TraitResults
from aesfeat.evaluation.runs import Run, runs_for
from aesfeat.models.bundle import Bundle
from aesfeat.models.scores import Score


def with_issued_marks(results: TraitResults, bundle: Bundle, run: Run) -> TraitResults:
    """With the run's scores, ratings, flags, overrides and holds, for the essays that it scored.

    Where it scored them all, the notices about the new scores are dropped with those scores.
    """
    runs = runs_for(run, {target: own.corpus for target, own in results.items()})
    targets, notices = dict(results), tuple[str, ...]()
    for target, own in results.items():
        now, issued = {score.id: score for score in own.scores}, {}
        if target in runs:
            issued = issued_scores(runs[target], bundle[target], own.corpus, own.corpus, now)
        overrides, recorded = {}, {}
        for name, row in issued.items():
            now[name], earlier = _as_issued(now[name], row), runs[target]
            if name in earlier.overrides:
                overrides[name] = earlier.overrides[name]
            if (doubt := earlier.final[name].doubt) or name in earlier.recorded:
                recorded[name] = doubt
        scores = tuple(now.values())
        targets[target] = replace(own, scores=scores, overrides=overrides, recorded=recorded)
        notices = results.notices if len(issued) < len(now) else notices
    return replace(results, targets=targets, notices=notices)


def _as_issued(now: Score, row: Score) -> Score:
    """What a run's file lacks, or its release did not look for, comes from the essay itself."""
    human = row.human if now.human is None else now.human
    issued = replace(row, human=human, discounted=now.discounted, set_aside=now.set_aside)
    return issued.with_passages(now.passages)
