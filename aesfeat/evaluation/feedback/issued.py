"""The marks that a run has already given, so that a student's page shows the same."""

from dataclasses import replace

from aesfeat.evaluation.explain.mark import issued_scores
from aesfeat.evaluation.results import Results, TraitResults
from aesfeat.evaluation.runs import Run, read_run
from aesfeat.models.bundle import Bundle
from aesfeat.support.messages import collect_notices


def with_issued_marks(results: TraitResults, bundle: Bundle, run: Run) -> TraitResults:
    """With the run's scores, ratings, flags and overrides, for the essays that it scored."""
    with collect_notices(mute=True):
        runs = read_run(run)

    def marked(target: str, own: Results) -> Results:
        now = {score.id: score for score in own.scores}
        issued = issued_scores(runs[target], bundle[target], own.corpus, own.corpus, now)
        for name, row in issued.items():
            human = row.human if now[name].human is None else now[name].human
            now[name] = replace(row, human=human, discounted=now[name].discounted)
        overrides = {name: x for name, x in runs[target].overrides.items() if name in issued}
        return replace(own, scores=tuple(now.values()), overrides=overrides)

    targets = {t: marked(t, own) if t in runs else own for t, own in results.items()}
    return replace(results, targets=targets)
