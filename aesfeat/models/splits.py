"""Dividing the rated essays that a model may see into those that train and those that tune."""

from dataclasses import dataclass, replace

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.folds import draw_folds, group_prompts
from aesfeat.corpora.scale import Scale
from aesfeat.featurizers.selection import check_some_text
from aesfeat.models.recipe import Recipe
from aesfeat.scorers.base import CROSS_PROMPT, OTHER_TARGETS
from aesfeat.support.messages import AesfeatError, command, first_few, notice, option

TUNING_FOLDS = 5
FEWEST_RATED = 10
MANY_PROMPTS, SMALL_PROMPT = 5, 100
MOST_STRAY_SHARE = 0.1
MOST_RATED_IN_A_PROMPT = 200_000


@dataclass(frozen=True)
class Split:
    train: Corpus
    tune: Corpus

    @property
    def both(self) -> Corpus:
        return self.train + self.tune

    def by_prompt(self) -> dict[str, "Split"]:
        tune = self.tune.by_prompt()
        return {name: Split(part, tune[name]) for name, part in self.train.by_prompt().items()}


def hold_out_for_tuning(rated: Corpus, protocol: str, seed: int) -> Split:
    """A fifth tunes: whole prompts when crossing prompts, else the official part or a drawn one."""
    tuning: set[str] = set()
    if protocol == CROSS_PROMPT:
        rated = _without_stray_prompts(rated)
        tuning = _tuning_prompts(rated, seed)
    if not tuning:
        for part in rated.by_prompt().values():
            tuning |= _tuning_essays(part, seed)
    return Split(rated.where(lambda e: e.id not in tuning), rated.where(lambda e: e.id in tuning))


def split_for(rated: Corpus, shared: Split, protocol: str, seed: int) -> Split:
    """One target's part of a split of all targets. It is divided anew if that cannot serve."""
    split = Split(rated.among(shared.train.ids), rated.among(shared.tune.ids))
    if not (split.train or split.tune):
        raise AesfeatError(
            f"All ratings of {rated.target} fall in one fold.", f"Check {option('folds')}."
        )
    if protocol == CROSS_PROMPT or split.train.prompts.keys() != split.tune.prompts.keys():
        return hold_out_for_tuning(rated.among(split.both.ids), protocol, seed)
    return split


def _without_stray_prompts(rated: Corpus) -> Corpus:
    """Beside large prompts, one of an essay or two (often a mistyped name) would count as much."""
    sizes = {prompt: len(rows) for prompt, rows in rated.rows_by_prompt().items()}
    stray = {prompt: size for prompt, size in sizes.items() if size < FEWEST_RATED}
    if not stray or sum(stray.values()) > MOST_STRAY_SHARE * len(rated):
        return rated
    notice(
        f"Prompt {first_few(stray)} has fewer than {FEWEST_RATED} rated essays, too few to learn "
        "from beside the others. Its essays are still scored."
    )
    return rated.where(lambda essay: essay.prompt not in stray)


def _tuning_prompts(rated: Corpus, seed: int) -> set[str]:
    """The essays of the first group of prompts that leaves most essays to train on, if any does."""
    for group in map(set, group_prompts(rated.prompts, TUNING_FOLDS, seed)):
        held = {essay.id for essay in rated if essay.prompt in group}
        if len(held) <= len(rated) / 2:
            return held
    return set()


def _tuning_essays(rated: Corpus, seed: int) -> set[str]:
    official = {essay.id for essay in rated if essay.split == "tune"}
    if 0 < len(official) < len(rated):
        return official
    folds = draw_folds(rated, TUNING_FOLDS, seed)
    used = sorted(set(folds.values()))
    if len(used) < 2:
        raise AesfeatError(
            f"The rated essays of prompt {first_few(rated.prompts)} are all the same text.",
            f"Check {option('text_col')}.",
            option="text_col",
        )
    # Copies of a text stay together, so folds may be uneven: never tune on the largest.
    sizes = {fold: list(folds.values()).count(fold) for fold in used}
    chosen = sorted(used, key=sizes.__getitem__)[(len(used) - 1) // 2]
    return {essay for essay, fold in folds.items() if fold == chosen}


def essays_to_score(corpus: Corpus) -> Corpus:
    """All; or, with an official split, its test essays and the unrated ones."""
    if not any(essay.split for essay in corpus):
        return corpus
    if not any(essay.split == "test" for essay in corpus):
        raise AesfeatError(
            "The split column marks no essay as test.", f"Leave {option('split_col')} out."
        )
    return corpus.where(lambda essay: essay.human is None or essay.split == "test")


def check_learnable(corpus: Corpus, protocol: str) -> Corpus:
    """The essays to learn from. Where they are too few, the error says what would serve."""
    check_some_text(corpus)
    rated = corpus.rated().where(lambda essay: essay.split != "test")
    if not rated:
        raise AesfeatError(
            "The corpus has no ratings to learn from.",
            f"If it has them, name their column with {option('target')}.",
            f"If they are in a file of their own, give it with {option('labels')}.",
            f"If not, {command('anchors')} picks the essays most worth rating; or score with a "
            f"saved model ({option('model', 'FOLDER')}).",
            option="target",
        )
    counts = {prompt: len(rows) for prompt, rows in rated.rows_by_prompt().items()}
    if crowded := [prompt for prompt, count in counts.items() if count > MOST_RATED_IN_A_PROMPT]:
        raise AesfeatError(
            f"Prompt {first_few(crowded)} has more than {MOST_RATED_IN_A_PROMPT:,} rated essays, "
            "the most that one prompt may have. Train on a sample of them."
        )
    if len(rated) < FEWEST_RATED:
        raise AesfeatError(
            f"Only {len(rated)} essays are rated, and a model needs at least {FEWEST_RATED}.",
            f"{command('anchors')} picks the essays most worth rating.",
        )
    written = corpus.written().prompts
    few = [prompt for prompt in written if counts.get(prompt, 0) < FEWEST_RATED]
    if few and protocol != CROSS_PROMPT:
        raise AesfeatError(
            f"A model for each prompt needs {FEWEST_RATED} rated essays on each, and prompt "
            f"{first_few(few)} has fewer.",
            f"Use {option('protocol', CROSS_PROMPT)} (or {option('model', 'pann')}) to learn from "
            f"all prompts together, or leave these out with {option('only_prompts')}.",
        )
    scales = {str(rated.prompts[prompt].scale) for prompt in counts}
    small = sum(count < SMALL_PROMPT for count in counts.values())
    many_small = len(counts) >= MANY_PROMPTS and small > len(counts) / 2
    if protocol != CROSS_PROMPT and len(scales) == 1 and many_small:
        notice(
            f"Most of these {len(counts):,} prompts have under {SMALL_PROMPT} rated essays, and "
            "each gets a model of its own.",
            f"If they share a rubric, {option('model', 'pann')} or "
            f"{option('protocol', CROSS_PROMPT)} learns from all of them and may score better.",
        )
    return rated


def learnable_targets(corpus: Corpus, recipe: Recipe) -> tuple[Corpus, dict[str, Corpus]]:
    """The essays with their mean rating, and each target's on the prompts that have it."""
    targets, protocol = corpus.targets, recipe.settled_protocol()
    if len(targets) == 1:
        check_learnable(corpus, protocol)
        return corpus, targets
    units = np.ma.masked_invalid([_unit_ratings(own) for own in targets.values()])
    pooled = _pooled(list(targets.values()), units)
    check_learnable(pooled, protocol)
    unrated = pooled.prompts.keys() - pooled.rated().prompts.keys()
    parts = {}
    for at, (target, corpus) in enumerate(targets.items()):
        if protocol != CROSS_PROMPT and not recipe.is_paper:  # Across prompts it gained nothing.
            corpus = _with_others(corpus, units[np.arange(len(units)) != at].mean(axis=0).tolist())
        rated = corpus.rated()
        taught = rated.where(lambda essay: essay.split != "test").rows_by_prompt()
        kept = {prompt for prompt, rows in taught.items() if len(rows) >= FEWEST_RATED}
        if protocol == CROSS_PROMPT and sum(map(len, taught.values())) >= FEWEST_RATED:
            kept = set(rated.prompts)
        if few := [prompt for prompt in rated.prompts or corpus.prompts if prompt not in kept]:
            notice(
                f"{target} is not scored on prompt {first_few(few)}, since learning it needs "
                f"{FEWEST_RATED} ratings."
            )
        if kept:
            parts[target] = corpus.on_prompts(
                kept | {p for p in unrated if corpus.prompts[p].scale}
            )
    if not parts:
        raise AesfeatError(f"No target has the {FEWEST_RATED} ratings that a model needs.")
    return pooled, parts


def _unit_ratings(corpus: Corpus) -> np.ndarray:
    units = corpus.human
    for name, rows in corpus.rows_by_prompt().items():
        if not np.isnan(units[rows]).all():
            units[rows] = corpus.prompts[name].known_scale.to_unit(units[rows])
    return units


def _pooled(targets: list[Corpus], units: np.ma.MaskedArray) -> Corpus:
    corpus = targets[0]
    scaled = (p for own in targets for p in own.prompts.values() if p.scale)
    prompts = {**corpus.prompts, **{p.id: replace(p, scale=Scale(0, 1, None)) for p in scaled}}
    essays = (replace(e, human=x) for e, x in zip(corpus, units.mean(axis=0).tolist(), strict=True))
    return replace(corpus, essays=tuple(essays), prompts=prompts)


def _with_others(corpus: Corpus, means: list[float | None]) -> Corpus:
    """They travel with the essay, so they are hidden wherever its own rating is."""
    return corpus.with_essays(
        essay if mean is None else replace(essay, labels={**essay.labels, OTHER_TARGETS: mean})
        for essay, mean in zip(corpus, means, strict=True)
    )
