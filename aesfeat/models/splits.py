"""Dividing the rated essays that a model may see into those that train and those that tune."""

from dataclasses import dataclass

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.folds import draw_folds, group_prompts
from aesfeat.featurizers.selection import check_some_text
from aesfeat.models.base import CROSS_PROMPT
from aesfeat.support.messages import AesfeatError, first_few, notice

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
            f"The rated essays of prompt {first_few(rated.prompts)} are all the same text. "
            "Check --text-col."
        )
    # Copies of a text stay together, so folds may be uneven: never tune on the largest.
    sizes = {fold: list(folds.values()).count(fold) for fold in used}
    chosen = sorted(used, key=sizes.__getitem__)[(len(used) - 1) // 2]
    return {essay for essay, fold in folds.items() if fold == chosen}


def check_learnable(corpus: Corpus, protocol: str) -> Corpus:
    """The essays to learn from. Where they are too few, the error says what would serve."""
    check_some_text(corpus)
    rated = corpus.rated().where(lambda essay: essay.split != "test")
    if not rated:
        raise AesfeatError(
            "The corpus has no ratings to learn from. If it has them, name their column with "
            "--target or their file with --labels. If not, `aesfeat anchors` picks the essays most "
            "worth rating; or score with a saved model (--model FOLDER)."
        )
    counts = {prompt: len(rows) for prompt, rows in rated.rows_by_prompt().items()}
    if crowded := [prompt for prompt, count in counts.items() if count > MOST_RATED_IN_A_PROMPT]:
        raise AesfeatError(
            f"Prompt {first_few(crowded)} has more than {MOST_RATED_IN_A_PROMPT:,} rated essays, "
            "the most that one prompt may have. Train on a sample of them."
        )
    if len(rated) < FEWEST_RATED:
        raise AesfeatError(
            f"Only {len(rated)} essays are rated, and a model needs at least {FEWEST_RATED}. "
            "`aesfeat anchors` picks the essays most worth rating."
        )
    written = corpus.written().prompts
    few = [prompt for prompt in written if counts.get(prompt, 0) < FEWEST_RATED]
    if few and protocol != CROSS_PROMPT:
        raise AesfeatError(
            f"A model for each prompt needs {FEWEST_RATED} rated essays on each, and prompt "
            f"{first_few(few)} has fewer. Use --protocol cross-prompt (or --model pann) to learn "
            "from all prompts together, or leave these out with --only-prompts."
        )
    scales = {str(rated.prompts[prompt].scale) for prompt in counts}
    small = sum(count < SMALL_PROMPT for count in counts.values())
    many_small = len(counts) >= MANY_PROMPTS and small > len(counts) / 2
    if protocol != CROSS_PROMPT and len(scales) == 1 and many_small:
        notice(
            f"Most of these {len(counts):,} prompts have under {SMALL_PROMPT} rated essays, and "
            "each gets a model of its own. If they share a rubric, --model pann or --protocol "
            "cross-prompt learns from all of them and may score better."
        )
    return rated
