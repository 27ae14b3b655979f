"""The slow steps: picking the essays to rate, and scoring the class."""

import secrets
import shutil
from collections.abc import Collection
from dataclasses import replace

import aesfeat
from aesfeat import Corpus, Recipe, Results, Workspace
from aesfeat.evaluation.protocols import as_a_test, tested_by
from aesfeat.models.final import is_a_test
from aesfeat.models.set_aside import essays_alone
from aesfeat.models.strays import unlike_their_class
from aesfeat.models.wellbeing import disclosures
from aesfeat.outputs.verdicts import batch_sentences
from aesfeat.server.desk.store import (
    Accuracy,
    Card,
    Essays,
    Folder,
    Job,
    Outcome,
    Picks,
    Ratings,
    Wellbeing,
)
from aesfeat.server.desk.wording import for_the_page

ADVISED = {60: 20, 150: 30}
"""Ratings for a class of up to so many."""
MOST_ADVISED, FURTHER_PICKS = 40, 10
GOLDEN = 0.618034


def advised(corpus: Corpus, strays: Collection[str] = ()) -> int:
    size = len(corpus.written()) - len(strays)
    return min(size, next((n for most, n in ADVISED.items() if size <= most), MOST_ADVISED))


def fully_rated(corpus: Corpus, ratings: Ratings) -> set[str]:
    return set(corpus.written().ids).intersection(*ratings.values())


def wellbeing_of(folder: Folder) -> Wellbeing:
    """Looked for when first needed, which is before any rating, and in folders that lack it."""
    if not (found := folder.find(Wellbeing)):
        passages = disclosures(folder.get(Essays).corpus, Workspace(caching=False))
        folder.put(found := Wellbeing(passages=passages))
    return found


def traits_of(folder: Folder, ratings: Ratings) -> dict[str, Corpus]:
    card, corpus = folder.get(Card), folder.get(Essays).corpus
    return {
        trait: replace(
            corpus,
            essays=tuple(replace(e, human=ratings[trait].get(e.id)) for e in corpus),
            prompts={card.prompt.id: replace(card.prompt, scale=scale)},
            target=trait,
        )
        for trait, scale in card.scales.items()
    }


def carry_out(folder: Folder, job: Job, recipe: Recipe, workspace: Workspace) -> None:
    workspace = replace(workspace, cache_dir=folder.path / "cache")
    if job.kind == "pick":
        folder.put(_pick(folder, recipe, workspace), drop=Job)
        return
    outcome = _score(folder, recipe, workspace, folder.borrowed if job.kind == "reuse" else None)
    folder.put(outcome, drop=Job)
    for earlier in set(folder.path.glob("run-*")) - {folder.path / outcome.run}:
        shutil.rmtree(earlier)


def _pick(folder: Folder, recipe: Recipe, workspace: Workspace) -> Picks:
    corpus, earlier = folder.get(Essays).corpus, (folder.find(Picks) or Picks()).ids
    taken = fully_rated(corpus, folder.ratings(teaching=True)).union(earlier)
    strays = unlike_their_class(corpus, corpus)
    if set(essays_alone(corpus).written().ids) <= taken.union(strays):
        return Picks(ids=earlier, strays=strays)
    count = max(advised(corpus, strays) - len(taken.difference(strays)), FURTHER_PICKS)
    # Those that are taken count as rated, so that they still show what the class wrote about.
    marked = corpus.with_essays(replace(e, human=0 if e.id in taken else None) for e in corpus)
    features = recipe.features and list(map(recipe.catalog().featurizer, recipe.feature_names()))
    picked = aesfeat.choose_anchors(
        marked,
        count,
        seed=recipe.seed,
        workspace=workspace,
        features=features,
        encoder=recipe.encoder,
    )
    # Whenever the teacher stops, those rated so far run from short to long.
    by_length = sorted(picked, key=lambda essay: len(essay.text))
    order = sorted(range(len(picked)), key=lambda place: (place * GOLDEN + 0.5) % 1)
    return Picks(ids=[*earlier, *(by_length[place].id for place in order)], strays=strays)


def _score(
    folder: Folder, recipe: Recipe, workspace: Workspace, borrowed: Folder | None
) -> Outcome:
    ratings, run = folder.ratings(teaching=True), folder.path / f"run-{secrets.token_hex(8)}"
    corpus = Corpus.of(traits_of(folder, ratings))
    if borrowed:
        model = aesfeat.load_model(
            borrowed.path / "model", plugins=recipe.plugins, workspace=workspace
        )
        results = aesfeat.score(corpus, model, adapt="none")
    else:
        results = aesfeat.evaluate(corpus, recipe, workspace=workspace)
        model = results.model or tested_by(
            results, aesfeat.train(corpus, recipe, workspace, folds=0), "score"
        )
    measured = aesfeat.write_results(results, run)
    if not (borrowed or results.model):
        model.save(run / "model")
    tests = {
        t: as_a_test(own, model.trained[t]) if borrowed else own
        for t, own in results.targets.items()
    }
    return Outcome(
        run=run.name,
        scores={trait: list(own.scores) for trait, own in results.targets.items()},
        feedback=aesfeat.feedback(results, model),
        accuracy={t: found for t, own in tests.items() if (found := _accuracy(own))},
        warnings=list(map(for_the_page, batch_sentences(measured, only_warnings=True))),
        ratings=ratings,
        borrowed=borrowed.get(Card) if borrowed else None,
    )


def _accuracy(results: Results) -> Accuracy | None:
    """On the same ratings as decide whether the machine's marks are held."""
    scores = tuple(s if is_a_test(s) else replace(s, human=None) for s in results.scores)
    if not (given := [score.human for score in scores if score.human is not None]):
        return None
    mean = aesfeat.metrics(replace(results, scores=scores))["mean"]
    return Accuracy(
        essays=mean["n"],
        exact=mean["exact"] or 0,
        adjacent=mean["adjacent"] or 0,
        qwk=mean["qwk"],
        qwk_low=mean["intervals"].get("qwk", [None])[0],
        given=(min(given), max(given)),
    )
