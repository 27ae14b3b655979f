"""A pretrained model's run: the marks that it remembers, those to check, and the model to keep."""

from collections.abc import Mapping
from dataclasses import replace

from aesfeat.evaluation.in_use import check_batch
from aesfeat.evaluation.results import Results
from aesfeat.models.model import Model
from aesfeat.models.outlook import advised_ratings, essays_to_check, worth_of_looks
from aesfeat.models.trained import Trained


def as_taught(scored: Mapping[str, Results], given: Model, taught: Model) -> dict[str, Results]:
    """By target. `taught` is what these essays' ratings made of the `given` model."""
    has_learned = any(lesson not in given.lessons for lesson in taught.lessons)
    checks = _checks(scored)
    return {
        target: _finished(own, taught.trained[target], checks, has_learned)
        for target, own in scored.items()
    }


def _checks(scored: Mapping[str, Results]) -> dict[str, tuple[str, ...]]:
    """By prompt."""
    worth: dict[str, list[dict[str, float]]] = {}
    for own in scored.values():
        for prompt, rows in own.corpus.rows_by_prompt().items():
            evidence, scores = own.evidence[prompt], (own.scores[row] for row in rows)
            assert evidence.outlook
            worth.setdefault(prompt, []).append(
                worth_of_looks(scores, evidence.outlook, evidence.given)
            )
    return {prompt: essays_to_check(own) for prompt, own in worth.items()}


def _finished(
    run: Results, model: Trained, checks: Mapping[str, tuple[str, ...]], has_learned: bool
) -> Results:
    evidence = {
        prompt: replace(own, outlook=replace(own.outlook, checks=checks[prompt]))
        for prompt, own in run.evidence.items()
        if own.outlook
    }
    # A classmate's copy of a rated essay has the same text, and waits for a person all the same.
    remembered = {
        one.id: one.score
        for one in run.scores
        if one.is_anchor and one.human is None and one.score is not None
        if not any(flag.others for flag in one.flags)
    }
    ratings = max((own.outlook.ratings for own in evidence.values() if own.outlook), default=0)
    by_class = any(model.regressor(prompt).calibration["by_class"] for prompt in evidence)
    adapt = f"anchors:{ratings}" if ratings else "cohort" if by_class else "none"
    run = replace(run, evidence=evidence, overrides=remembered, adapt=adapt)
    if not has_learned:
        screens = (model.regressor(prompt).screen or {} for prompt in evidence)
        knows_class = all(screen.get("populations") for screen in screens)
        return _beside_its_class(run, model) if knows_class else run
    # Its source tells a later run in the same folder that it may replace this model.
    agreement = {"source": "score", "protocol": run.protocol, "adapt": adapt, "n": 0, "qwk": None}
    kept = replace(model, agreement=agreement | {"interval": None})
    return replace(run, model=Model({str(model.target): kept}))


def _beside_its_class(run: Results, model: Trained) -> Results:
    """Essays on another topic are no late work, so their assignment needs ratings of its own."""
    check, evidence, advised = check_batch(run, model), dict(run.evidence), []
    for prompt, own in run.evidence.items():
        assert own.outlook
        earlier = own.outlook.earlier + own.outlook.ratings
        advised.append(advised_ratings(len(run.corpus.on_prompts({prompt})), earlier))
        if check["prompts"].get(prompt, {}).get("measures", {}).get("topic", {}).get("moved"):
            anew = replace(own.outlook, ratings=0, earlier=earlier, advised=advised[-1], checks=())
            evidence[prompt] = replace(own, outlook=anew)
    check["ratings_advised"] = max(advised, default=0)
    return replace(run, evidence=evidence, batch_check=check)
