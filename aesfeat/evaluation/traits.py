"""Scoring several targets of the same essays: by a protocol, or with a saved model."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.traits import Traits, essays_of
from aesfeat.evaluation.ablation import Ablation, ablate
from aesfeat.evaluation.experiment import Anchors, Experiment, Job, Played, averaged, play_round
from aesfeat.evaluation.protocols import evaluate, score
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.results import TraitResults as TraitResults
from aesfeat.evaluation.rounds import ALL_RATINGS, Folds, Round, essays_to_score
from aesfeat.models.base import CROSS_PROMPT
from aesfeat.models.bundle import Bundle
from aesfeat.models.calibration import Adapt
from aesfeat.models.model import Model
from aesfeat.models.prompt_matching import with_model_prompts
from aesfeat.models.recipe import Plan, Recipe
from aesfeat.models.scoring import score_corpus
from aesfeat.models.sharing import in_turn
from aesfeat.models.splits import FEWEST_RATED, learnable_traits, split_for
from aesfeat.support.messages import AesfeatError, collect_notices, first_few, notice
from aesfeat.support.workers import run_tasks
from aesfeat.support.workspace import Workspace

OWN_RECORD = ("corpus", "adapt", "fold_hashes", "tuning", "scales_from_test_ratings")
"""What `run.json` holds for each target."""


def evaluate_traits(
    traits: Traits,
    recipe: Recipe | None = None,
    *,
    folds: Folds = None,
    adapt: str = "none",
    anchors: Collection[str] | None = None,
    seeds: int = 1,
    workspace: Workspace | None = None,
) -> TraitResults:
    """As `evaluate`, for each target. They share their folds, anchors and measurements."""
    recipe, workspace = recipe or Recipe(), workspace or Workspace()
    with collect_notices() as notices:
        if len(traits) == 1:
            options: dict[str, Any] = {"adapt": adapt, "seeds": seeds, "workspace": workspace}
            alone = evaluate(essays_of(traits), recipe, folds=folds, anchors=anchors, **options)
            return gathered(dict.fromkeys(traits, alone), traits, notices)
        pooled, parts = learnable_traits(traits, recipe)
        plan = Plan.of(recipe, pooled)
        whole = Experiment(pooled, plan, folds, adapt, anchors, seeds, workspace)
        rounds = {target: _rounds_for(target, part, whole, plan) for target, part in parts.items()}
        own = {t: _narrowed(whole, parts[t], list(rounds[t].values())) for t in parts}
        if not (own := {target: one for target, one in own.items() if one.corpus.written()}):
            raise AesfeatError("No target is rated on two prompts. Use --protocol within-prompt.")
        runs = [_play(replace(plan, seed=plan.seed + n), whole, own, rounds) for n in range(seeds)]
        found = {target: averaged([run[target] for run in runs]) for target in own}
        found = {t: replace(r, record=own[t].record(plan, r), notices=()) for t, r in found.items()}
    return gathered(found, traits, notices)


def _rounds_for(target: str, part: Corpus, whole: Experiment, plan: Plan) -> dict[int, Round]:
    """The shared rounds that concern a target, by their number, with its ratings and scales."""
    rounds, rated = {}, part.rated()
    for number, round_ in enumerate(whole.rounds):
        test, seen = part.among(round_.test.ids), rated.among(round_.split.both.ids)
        if test and plan.protocol == CROSS_PROMPT and len(seen) < FEWEST_RATED:
            prompts = first_few(test.prompts)
            notice(f"{target} is not scored on prompt {prompts}: no other prompts teach it.")
        elif test or (seen and round_.name == ALL_RATINGS):
            split = split_for(rated, round_.split, plan.protocol, plan.seed)
            rounds[number] = Round(round_.name, split, test, round_.texts)
    return rounds


def _narrowed(whole: Experiment, part: Corpus, rounds: list[Round]) -> Experiment:
    """One target's experiment, without the prompts that none of its rounds could score."""
    asked = {prompt for round_ in whole.rounds for prompt in round_.test.prompts}
    lost = asked.difference(*(round_.test.prompts for round_ in rounds))
    own = copy(whole)
    own.corpus, own.rounds = part.on_prompts(part.prompts.keys() - lost), rounds
    return own


def _play(
    plan: Plan,
    whole: Experiment,
    own: Mapping[str, Experiment],
    rounds: Mapping[str, Mapping[int, Round]],
) -> dict[str, Results]:
    jobs = [
        {t: (plan, features, rounds[t][number], None) for t in own if number in rounds[t]}
        for number, (_, features, *_) in enumerate(whole.jobs(plan))
    ]
    work = partial(_play_in_turn, whole.adapt, {t: one.anchors for t, one in own.items()})
    sizes, workspace = list(map(len, whole.rounds)), plan.for_fitting(whole.workspace)
    played = list(run_tasks(work, jobs, workspace, "Training and scoring", sizes))
    found = in_turn(lambda t: own[t].gathered(plan, [p[t] for p in played if t in p], True), own)
    for target, results in found.items():
        own[target].anchors = [one.id for one in results.scores if one.is_anchor]
        for message in results.notices:
            notice(message)
    return found


def _play_in_turn(
    adapt: Adapt, anchors: Mapping[str, Anchors], jobs: Mapping[str, Job]
) -> dict[str, Played]:
    return in_turn(lambda target: play_round(adapt, anchors[target], True, jobs[target]), jobs)


def ablate_traits(
    traits: Traits, recipe: Recipe | None = None, **options: Any
) -> dict[str, Ablation]:
    """A study of each target, as `ablate` makes it. The essays are measured once."""
    with collect_notices():
        recipe = recipe or Recipe()
        parts = learnable_traits(traits, recipe)[1] if len(traits) > 1 else dict(traits)
        lone = [t for t, part in parts.items() if len(part.rated().prompts) < 2]
        if recipe.settled_protocol() == CROSS_PROMPT and 0 < len(lone) < len(parts):
            notice(f"Left out, since only one prompt teaches each: {first_few(lone)}.")
            parts = {target: part for target, part in parts.items() if target not in lone}
        return {target: ablate(part, recipe, **options) for target, part in parts.items()}


def score_traits(
    traits: Traits | Corpus,
    model: Bundle | Model,
    *,
    adapt: str | None = None,
    anchors: Collection[str] | None = None,
) -> TraitResults:
    """Score essays on each target of a fitted model."""
    bundle = Bundle.of(model)
    traits = bundle.traits_of(traits)
    with collect_notices() as notices:
        parts = {t: part for t in bundle if (part := bundle.essays_for(t, traits[t]))}
        if not parts:
            raise AesfeatError(f"These essays' prompts lack {first_few(bundle)}. Check --target.")
        if len(parts) > 1 and anchors is None and Adapt.parse(adapt or "none").level == "anchors":
            anchors = _same_anchors(parts, bundle, str(adapt))

        def scored(target: str) -> Results:
            part = parts[target]
            if anchors and len(parts) > 1 and not part.rated().among(anchors):
                notice(f"No anchor is rated for {target}, so its scores are not adapted.")
                return score(part, bundle[target], adapt="none")
            return score(part, bundle[target], adapt=adapt, anchors=anchors)

        found = in_turn(scored, parts)
    return gathered(found, traits, notices)


def _same_anchors(parts: Traits, bundle: Bundle, adapt: str) -> list[str] | None:
    """A person rates an essay on every trait, so each prompt's first target picks for all."""
    picked: list[str] = []
    for target, part in parts.items():
        rated = essays_to_score(part).rated()
        if prompts := rated.prompts.keys() - rated.among(picked).prompts.keys():
            batch = with_model_prompts(bundle[target], rated.on_prompts(prompts))
            scores = score_corpus(bundle[target], batch, adapt, None).scores
            picked += [one.id for one in scores if one.is_anchor]
    return picked or None


def gathered(found: Mapping[str, Results], traits: Traits, notices: Sequence[str]) -> TraitResults:
    """With one record for the run, which holds what differs by target under `targets`."""
    record = dict(next(iter(found.values())).record)
    if len(traits) > 1:
        for key in ("fold_hashes", "tuning", "scales_from_test_ratings"):
            record.pop(key, None)
        record["corpus"] = {"essays": len(essays_of(traits)), "targets": list(traits)}
        record["targets"] = {
            target: {key: results.record[key] for key in OWN_RECORD if key in results.record}
            for target, results in found.items()
        }
    return TraitResults(found, essays_of(traits), record, tuple(notices), tuple(traits))
