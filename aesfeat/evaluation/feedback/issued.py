"""The marks that a run has already given, so that a student's page shows the same."""

from dataclasses import replace

from aesfeat.evaluation.explain.mark import issued_scores
from aesfeat.evaluation.results import TraitResults
from aesfeat.evaluation.runs import Run, runs_for
from aesfeat.models.bundle import Bundle


def with_issued_marks(results: TraitResults, bundle: Bundle, run: Run) -> TraitResults:
    """With the run's scores, ratings, flags and overrides, for the essays that it scored.

    Where it scored them all, the notices about the new scores are dropped with those scores.
    """
    runs = runs_for(run, {target: own.corpus for target, own in results.items()})
    targets, notices = dict(results), tuple[str, ...]()
    for target, own in results.items():
        now, issued = {score.id: score for score in own.scores}, {}
        if target in runs:
            issued = issued_scores(runs[target], bundle[target], own.corpus, own.corpus, now)
        for name, row in issued.items():
            human = row.human if now[name].human is None else now[name].human
            now[name] = replace(row, human=human, discounted=now[name].discounted)
        overrides = {
            name: x for name in issued if (x := runs[target].overrides.get(name)) is not None
        }
        targets[target] = replace(own, scores=tuple(now.values()), overrides=overrides)
        notices = results.notices if len(issued) < len(now) else notices
    return replace(results, targets=targets, notices=notices)
