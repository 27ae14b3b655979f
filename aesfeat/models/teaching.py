"""A pretrained scorer in use: what a class's ratings teach it, and what it keeps of them.

Its regressor for no prompt holds what was shipped and the lessons of earlier assignments. Each
prompt that it is to score gets a regressor of its own, whether or not any rating teaches it.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.corpora.names import column_key
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.cache import as_stored
from aesfeat.featurizers.catalog import Plugins
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection
from aesfeat.models import strays
from aesfeat.models.calibration.anchors import even_picks
from aesfeat.models.flags.limits import fit_populations
from aesfeat.models.flags.measures import FlagMeasures
from aesfeat.models.outlook import Outlook, advised_ratings, contradicts
from aesfeat.models.recipe import Plan, Recipe
from aesfeat.models.scoring import CHUNK_ESSAYS, raw_scores, settle_adapt
from aesfeat.models.set_aside import essays_alone, with_an_essay
from aesfeat.models.trained import Regressor, Trained, text_hashes, text_marks, with_model_prompts
from aesfeat.scorers.pretrained import Pretrained, Rated
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.state import digest
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder.files import encoder_folder, fingerprint_of

Lesson = dict[str, Any]
"""One target's ratings on one assignment, as JSON. It holds no text and no essay's ID."""
USUAL_SCALE = Scale(1, 6)
MOST_TEACHERS, MOST_PEERS = 1500, 300
MOST_LESSONS, MOST_PROFILES = 4, 40
"""The latest assignments that teach a new one, and the essays of each."""


def shipped_features(
    name: str, encoder: str | Path | None, plugins: Plugins, workspace: Workspace
) -> tuple[Plan, Features]:
    """Its featurizers come fitted too, so they learn from no essay here."""
    recipe = Recipe(name, encoder=encoder, plugins=plugins)
    catalog = recipe.catalog()
    selection = Selection.of(recipe.default_features(), catalog.featurizer)
    plan = Plan.with_selection(recipe, catalog, selection)
    features, none = plan.unfitted_features(workspace), Corpus((), {})
    fitted = {
        features.slot(own.name, None): as_stored(own.fit(features.batch(own.name, none)))
        for own in selection.featurizers.values()
        if own.learns_from != "nothing"
    }
    return plan, replace(features, fitted={slot: own.kept_ready() for slot, own in fitted.items()})


def shipped_model(
    name: str, encoder: str | Path | None, plugins: Plugins, workspace: Workspace
) -> Trained:
    plan, features = shipped_features(name, encoder, plugins, workspace)
    assert isinstance(plan.scorer, Pretrained)
    shipped = plan.scorer.shipped()
    if (
        fingerprint_of(encoder_folder(plan.encoder), with_config=False)
        != shipped["encoder_weights"]
    ):
        raise AesfeatError(
            f"{name} was fitted on the encoder {shipped['encoder']}, and the files of "
            f"{plan.encoder} differ from it.",
            f"Leave {option('encoder')} out, or name a copy of that very encoder.",
        )
    weights = {"shipped": shipped["weights"], "key": shipped["key"], "lessons": []}
    general = Regressor(weights, {}, shipped["screen"], {}, text_marks([]), shipped["credit"])
    return Trained(plan, features, {}, {None: general})


def own_lessons(model: Trained) -> list[Lesson]:
    found = (r.calibration["lesson"] for name, r in model.regressors.items() if name is not None)
    return [lesson for lesson in found if lesson["hashes"]]


def all_lessons(model: Trained) -> list[Lesson]:
    return [*model.regressors[None].weights["lessons"], *own_lessons(model)]


def with_lessons(model: Trained, lessons: Iterable[Lesson]) -> Trained:
    """As shipped, with all that it has been taught and then these lessons to start from."""
    general = model.regressors[None]
    every = [*all_lessons(model), *lessons]
    # A rating that was changed and then changed back must stay the latest.
    latest_first = {digest(own): own for own in reversed(every)}
    weights = general.weights | {"lessons": list(latest_first.values())[::-1]}
    return replace(model, prompts={}, regressors={None: replace(general, weights=weights)})


def earlier_ratings(model: Trained, target: str, scale: Scale) -> int:
    key = model.regressors[None].weights["key"]
    found = _earlier(_lessons_on(model, target, scale), key, set(), scale)
    return sum(len(past.ratings) for past in found)


def _lessons_on(model: Trained, target: str, scale: Scale) -> list[Lesson]:
    lessons = all_lessons(model)
    wanted = column_key(target), scale.as_cell()
    return [own for own in lessons if (column_key(own["target"]), own["scale"]) == wanted]


def with_scales(model: Trained, corpus: Corpus, *, keep_inferred: bool) -> Corpus:
    """A prompt takes the scale that the model was taught, or else the usual one."""

    def scaled(prompt: Prompt) -> Prompt:
        scale = prompt.scale or USUAL_SCALE
        fits = scale.inferred and not scale.levels and all(map(USUAL_SCALE.fits, scale.points))
        return replace(prompt, scale=USUAL_SCALE if fits and not keep_inferred else scale)

    if model.prompts:
        return with_model_prompts(model, corpus)
    return replace(corpus, prompts={name: scaled(own) for name, own in corpus.prompts.items()})


def teachers(
    model: Trained, corpus: Corpus, adapt: str | None, anchors: Collection[str] | None
) -> set[str]:
    """The IDs whose ratings teach. Unless told otherwise, a wholly rated corpus is a test."""
    rated = corpus.rated().where(lambda essay: essay.split != "test")
    if adapt is None and anchors is None:
        if len(rated) < len(corpus.written()) or corpus.labelled:
            return set(rated.ids)
        if rated:
            notice(
                "Every essay is rated, so the ratings test the model and do not teach it.",
                f"To let some teach it, add {option('adapt', 'anchors:8')}.",
            )
        return set()
    level = settle_adapt(adapt or "none", anchors, corpus)
    if level.level != "anchors" or anchors is not None:
        return set(anchors or ())
    candidates = strays.without(rated, _unlike(rated, corpus))
    return set(picked(taught(model, corpus, ()), candidates.without_ratings(), None, level.count))


def picked(
    model: Trained, corpus: Corpus, candidates: Collection[str] | None, count: int
) -> list[str]:
    """For each prompt, the IDs of `count` essays that span the class together with the rated."""
    free = set(corpus.ids if candidates is None else candidates)
    corpus = corpus.where(lambda essay: essay.id in free or essay.human is not None)
    # Ties go by ID, so that the order of the rows does not matter.
    corpus = with_model_prompts(model, corpus.with_essays(sorted(corpus, key=lambda e: e.id)))
    corpus, found = with_an_essay(corpus, model.plan), []
    model.measure_ahead(corpus)
    for name, part in corpus.by_prompt().items():
        raw = np.concatenate(
            [raw_scores(model, model.examples(c)) for c in part.chunks(CHUNK_ESSAYS)]
        )
        marked = list(model.regressor(name).calibration["marks"])
        taken = np.isfinite(part.human) | np.isin(text_hashes(part), marked)
        found += [part.essays[row].id for row in even_picks(raw, taken, count)]
    return found


def taught(
    model: Trained,
    corpus: Corpus,
    teaching: Collection[str],
    targets: int = 1,
    *,
    by_class: bool = True,
) -> Trained:
    """Ready for these essays, as one of so many `targets`.

    A prompt that it knows, with no new rating, stays as it was. With `by_class`, the unrated
    essays may show what kind of task it is.
    """
    corpus = with_scales(model, corpus, keep_inferred=bool(teaching))
    parts = corpus.by_prompt()
    kept = {
        name: model.regressors[name]
        for name, part in parts.items()
        if _is_known(model, part.prompts[name]) and not part.rated().among(teaching)
    }
    if len(kept) == len(parts):
        return model
    others = {name: own for name, own in model.regressors.items() if name not in kept}
    start = with_lessons(replace(model, regressors=others), ())
    new = {
        n: _regressor(start, p, teaching, targets, by_class)
        for n, p in parts.items()
        if n not in kept
    }
    regressors = dict([*start.regressors.items(), *kept.items(), *new.items()])
    return replace(start, prompts=corpus.prompts, regressors=regressors, agreement=None)


def _is_known(model: Trained, prompt: Prompt) -> bool:
    known = model.prompts.get(prompt.id)
    return bool(known and (known.text, known.scale) == (prompt.text, prompt.scale))


def _regressor(
    model: Trained, essays: Corpus, teaching: Collection[str], targets: int, by_class: bool
) -> Regressor:
    (prompt,), general, scorer = essays.prompts.values(), model.regressors[None], model.plan.scorer
    assert isinstance(scorer, Pretrained)
    target, scale, key = model.target or "", prompt.known_scale, general.weights["key"]
    lessons = _lessons_on(model, target, scale)
    marks = {h: x for own in lessons for h, x in zip(own["hashes"], own["ratings"], strict=True)}
    essays = _with_known_ratings(essays.written(), set(teaching), marks)
    rated, earlier = essays.rated(), _earlier(lessons, key, set(text_hashes(essays.rated())), scale)
    learning, examples = _class(model, essays), None
    if learning and (by_class or earlier or learning.rated()):
        model.measure_ahead(learning)
        examples = model.examples(learning)
    ratings = scale.to_unit(learning.human)
    found = scorer.teach(general.weights["shipped"], target, prompt, examples, ratings, earlier)
    teachers, before = learning.rated(), sum(len(past.ratings) for past in earlier)
    profiles = dict(zip(teachers.ids, found.profiles.astype(float).round(3).tolist(), strict=True))
    lesson: Lesson = {
        "target": target,
        "scale": scale.as_cell(),
        "model": key,
        "hashes": text_hashes(rated),
        "ratings": rated.human.tolist(),
        "profiles": [profiles.get(name) for name in rated.ids],
    }
    is_contradicted = len(teachers) > 1 and contradicts(found.agreement, len(teachers), targets)
    error = found.placing.mean_error * scale.span
    advised = advised_ratings(len(essays), before)
    calibration = {
        "placing": asdict(found.placing),
        "outlook": asdict(Outlook(len(teachers), before, advised, error, is_contradicted, [])),
        "lesson": lesson,
        "by_class": found.goes_by_class,
        "marks": marks | dict(zip(lesson["hashes"], lesson["ratings"], strict=True)),
        "left_out": dict(zip(text_hashes(teachers), found.left_out.tolist(), strict=True)),
    }
    if teachers:
        calibration["rated"] = [float(teachers.human.min()), float(teachers.human.max())]
    credit = general.credit and general.credit | {"spread": found.placing.spread}
    screen = _screen(model, learning if teachers else None)
    return Regressor(found.state, calibration, screen, {}, text_marks(rated.texts), credit)


def _with_known_ratings(essays: Corpus, teaching: set[str], marks: Mapping[str, float]) -> Corpus:
    """An essay that comes again with no rating has the one that it was given before."""
    return essays.with_essays(
        e if e.id in teaching and e.human is not None else replace(e, human=own)
        for e, name in zip(essays, text_hashes(essays), strict=True)
        for own in [marks.get(name) if e.human is None else None]
    )


def _class(model: Trained, essays: Corpus) -> Corpus:
    """The essays that teach, and enough of the others to show the class. None is a stray."""
    essays = with_an_essay(essays.with_essays(sorted(essays, key=lambda e: e.text)), model.plan)
    rated, unrated = essays.rated(), essays.where(lambda essay: essay.human is None)
    chosen = _spaced(rated, MOST_TEACHERS) + _spaced(unrated, MOST_PEERS)
    apart = _unlike(chosen, essays) if rated else {}
    if len(rated) <= strays.MOST_RATINGS:
        apart |= strays.rated_far_below(strays.without(rated, apart))
    strays.announce({name: apart[name] for name in rated.ids if name in apart}, essays)
    return strays.without(chosen, apart) or chosen


def _spaced(essays: Corpus, most: int) -> Corpus:
    return essays.with_essays(essays.essays[:: math.ceil(len(essays) / most) or 1])


def _unlike(judged: Corpus, corpus: Corpus) -> dict[str, str]:
    is_few = len(judged.rated()) <= strays.MOST_RATINGS
    return strays.unlike_their_class(judged, corpus) if is_few else {}


def _earlier(lessons: Sequence[Lesson], key: str, again: set[str], scale: Scale) -> list[Rated]:
    """Each essay counts once, with its latest rating. Other weights gave other profiles."""
    found, seen = [], set(again)
    for lesson in (own for own in reversed(lessons) if own["model"] == key):
        rows = zip(lesson["hashes"], lesson["profiles"], lesson["ratings"], strict=True)
        new = sorted((name, *rest) for name, *rest in rows if rest[0] and name not in seen)
        seen.update(lesson["hashes"])
        if new:
            _, profiles, ratings = zip(*new[:MOST_PROFILES], strict=True)
            found.append(Rated(np.array(profiles), scale.to_unit(ratings)))
    return found[:MOST_LESSONS]


def _screen(model: Trained, essays: Corpus | None) -> dict[str, Any]:
    """With a description of the class, by which a later batch is checked against it."""
    screen: dict[str, Any] = dict(model.regressors[None].screen or {}) | {"populations": {}}
    if essays:
        alone = essays_alone(essays, model.plan).without_ratings()
        screen["populations"] = fit_populations(alone, FlagMeasures.of(alone, model.features))
    return screen
