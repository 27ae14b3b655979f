"""Dividing the rated essays that a model may see into those that train and those that tune."""

from dataclasses import dataclass, replace

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.folds import draw_folds, group_prompts
from aesfeat.featurizers.selection import check_some_text
from aesfeat.models.base import CROSS_PROMPT
from aesfeat.support.errors import AesfeatError, some

TUNING_FOLDS = 5
FEWEST_RATED = 10
MOST_RATED_IN_A_PROMPT = 200_000


@dataclass(frozen=True)
class Split:
    train: Corpus
    tune: Corpus

    @property
    def both(self) -> Corpus:
        prompts = {**self.train.prompts, **self.tune.prompts}
        return replace(self.train, essays=self.train.essays + self.tune.essays, prompts=prompts)

    def by_prompt(self) -> dict[str, "Split"]:
        tune = self.tune.by_prompt()
        return {name: Split(part, tune[name]) for name, part in self.train.by_prompt().items()}


def hold_out_for_tuning(rated: Corpus, protocol: str, seed: int) -> Split:
    """A fifth tunes: whole prompts when crossing prompts, else the official part or a drawn one."""
    if protocol == CROSS_PROMPT and len(rated.prompts) > 1:
        held = set(group_prompts(rated.prompts, TUNING_FOLDS, seed)[0])
        tuning = {essay.id for essay in rated if essay.prompt in held}
    else:
        tuning = set()
        for part in rated.by_prompt().values():
            tuning |= _tuning_essays(part, seed)
    return Split(rated.where(lambda e: e.id not in tuning), rated.where(lambda e: e.id in tuning))


def _tuning_essays(rated: Corpus, seed: int) -> set[str]:
    official = {essay.id for essay in rated if essay.split == "tune"}
    if 0 < len(official) < len(rated):
        return official
    folds = draw_folds(rated, TUNING_FOLDS, seed)
    used = sorted(set(folds.values()))
    if len(used) < 2:
        raise AesfeatError(
            f"The rated essays of prompt {some(rated.prompts)} are all the same text. "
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
            f"Prompt {some(crowded)} has more than {MOST_RATED_IN_A_PROMPT:,} rated essays, the "
            "most that one prompt may have. Train on a sample of them."
        )
    if len(rated) < FEWEST_RATED:
        raise AesfeatError(
            f"Only {len(rated)} essays are rated, and a model needs at least {FEWEST_RATED}. "
            "`aesfeat anchors` picks the essays most worth rating."
        )
    written = corpus.where(lambda essay: not essay.is_empty).prompts
    few = [prompt for prompt in written if counts.get(prompt, 0) < FEWEST_RATED]
    if few and protocol != CROSS_PROMPT:
        raise AesfeatError(
            f"A model for each prompt needs {FEWEST_RATED} rated essays on each, and prompt "
            f"{some(few)} has fewer. Use --protocol cross-prompt (or --model pann) to learn from "
            "all prompts together, or leave these out with --only-prompts."
        )
    return rated
