"""The two protocols, as plain data: in each round, what a model sees and what it then scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.folds import draw_folds, group_prompts, read_folds
from aesfeat.models.recipe import Plan
from aesfeat.models.splits import (
    FEWEST_RATED,
    Split,
    check_learnable,
    essays_to_score,
    hold_out_for_tuning,
    split_for,
)
from aesfeat.models.strays import Strays, teachers
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.support.messages import AesfeatError, first_few, notice, option

Folds = int | str | Path | Mapping[str, int] | None
"""A number of folds to draw, a file of them, or each rated essay's fold."""

ALL_RATINGS = "all ratings"
DEFAULT_FOLDS = 5
MOST_PROMPTS_IN_TURN = 30
DEFAULT_PROMPT_GROUPS = 10


@dataclass(frozen=True)
class Round:
    name: str
    split: Split
    test: Corpus
    texts: Corpus
    """What featurizers that learn from text may read, if they are not fitted already."""

    def __len__(self) -> int:
        return len(self.split.train) + len(self.split.tune) + len(self.test)


def plan_rounds(
    corpus: Corpus, plan: Plan, folds: Folds, *, adapts: bool = False, strays: Strays | None = None
) -> list[Round]:
    """Rounds that score each essay once, by a model that never saw its rating.

    With an official split, only its test essays and the unrated ones are scored. `strays` are in
    no fold, and are scored with the unrated essays.
    """
    rated = teachers(check_learnable(corpus, plan.protocol), strays or {}, plan)
    corpus = corpus.written()
    official, tested = any(essay.split for essay in corpus), essays_to_score(corpus)
    if plan.protocol == CROSS_PROMPT:
        rounds = _across_prompts(corpus, rated, tested, plan, folds, adapts)
    elif official and folds is not None:
        raise AesfeatError(f"Give either {option('split_col')} or {option('folds')}, not both.")
    else:
        rounds = [] if official else _rotations(rated, _essay_folds(rated, folds, plan.seed), plan)
    scored = {essay.id for round_ in rounds for essay in round_.test}
    if rest := tested.where(lambda essay: essay.id not in scored):
        rounds += _with_all_ratings(corpus, rated, rest, plan)
    return rounds


def rounds_for(target: Corpus, shared: Sequence[Round], plan: Plan) -> dict[int, Round]:
    """The shared rounds that concern one target, by their place, with its ratings and scales."""
    rounds, rated = {}, target.rated()
    for at, round_ in enumerate(shared):
        test, seen = target.among(round_.test.ids), rated.among(round_.split.both.ids)
        if test and plan.protocol == CROSS_PROMPT and len(seen) < FEWEST_RATED:
            prompts = first_few(test.prompts)
            notice(f"{target.target} is not scored on prompt {prompts}: no other prompts teach it.")
        elif test or (seen and round_.name == ALL_RATINGS):
            split = split_for(rated, round_.split, plan.protocol, plan.seed)
            rounds[at] = Round(round_.name, split, test, round_.texts)
    return rounds


def _essay_folds(rated: Corpus, folds: Folds, seed: int) -> Mapping[str, int]:
    if isinstance(folds, str | Path):
        return read_folds(folds, rated)
    if not isinstance(folds, Mapping):
        return draw_folds(rated, DEFAULT_FOLDS if folds is None else folds, seed)
    if absent := [essay.id for essay in rated if essay.id not in folds]:
        raise AesfeatError(f"The folds lack the rated essay {first_few(absent)}. Give each a fold.")
    return folds


def _rotations(rated: Corpus, fold_of: Mapping[str, int], plan: Plan) -> list[Round]:
    """Fold k tests, the next one tunes, and the others train."""
    rounds, protocol, seed = [], plan.protocol, plan.seed
    for prompt, part in rated.by_prompt().items():
        used = sorted({fold_of[essay.id] for essay in part})
        if len(used) < 2:
            raise AesfeatError(
                f"All rated essays of prompt {prompt} fall in one fold.",
                f"Check {option('folds')}, and that {option('text_col')} names essays that differ.",
            )
        for fold, following in zip(used, [*used[1:], used[0]], strict=True):
            test = part.with_essays(e for e in part if fold_of[e.id] == fold)
            tune = part.with_essays(e for e in part if fold_of[e.id] == following)
            train = part.with_essays(e for e in part if fold_of[e.id] not in (fold, following))
            # With two folds none is left to train, so the one that does not test is divided.
            split = Split(train, tune) if train else hold_out_for_tuning(tune, protocol, seed)
            rounds.append(Round(f"fold {fold}", split, test, split.train))
    return _joined(rounds, rated) if plan.fits_prompts_together else rounds


def _joined(rounds: list[Round], corpus: Corpus) -> list[Round]:
    """All prompts' rounds of the same name as one."""
    joined = []
    for name in dict.fromkeys(round_.name for round_ in rounds):
        parts = [(r.split.train, r.split.tune, r.test) for r in rounds if r.name == name]
        train, tune, test = (
            corpus.with_essays(essay for part in column for essay in part)
            for column in zip(*parts, strict=True)
        )
        joined.append(Round(name, Split(train, tune), test, train))
    return joined


def _across_prompts(
    corpus: Corpus, rated: Corpus, tested: Corpus, plan: Plan, folds: Folds, adapts: bool
) -> list[Round]:
    if not isinstance(folds, int | None):
        _essay_folds(rated, folds, plan.seed)  # A mistyped file is an error here too.
        notice("Across prompts, whole prompts are held out, so the essays' folds are not used.")
        folds = None
    if folds is not None and folds < 2:
        fix = f"Raise {option('folds')}."
        raise AesfeatError(f"Prompts need at least 2 groups, not {folds}.", fix)
    prompts = list(tested.rated().prompts)
    if folds is None and len(prompts) > MOST_PROMPTS_IN_TURN:
        folds = DEFAULT_PROMPT_GROUPS
        fix = f"{option('folds', 'N')} changes that."
        notice(f"{len(prompts)} prompts are held out in {folds} groups.", fix)
    rounds = []
    for group in group_prompts(prompts, len(prompts) or 1 if folds is None else folds, plan.seed):
        others = corpus.prompts.keys() - group
        sources = rated.on_prompts(others)
        if len(sources) < FEWEST_RATED:
            raise AesfeatError(
                f"With prompt {first_few(group)} held out, other prompts have {len(sources)} rated "
                f"essays, and crossing prompts needs {FEWEST_RATED}.",
                f"To learn from a prompt's own ratings, use {option('model', 'svr')} or "
                f"{option('protocol', 'within-prompt')}.",
            )
        # Adapting takes a prompt's essays as one batch, so its unrated ones come along.
        test = (tested if adapts else tested.rated()).on_prompts(group)
        split = hold_out_for_tuning(sources, plan.protocol, plan.seed)
        rounds.append(Round(f"without {first_few(group)}", split, test, corpus.on_prompts(others)))
    return rounds


def _with_all_ratings(corpus: Corpus, rated: Corpus, test: Corpus, plan: Plan) -> list[Round]:
    """Every prompt gets its round, even with nothing left to test, as these models are kept."""
    split = hold_out_for_tuning(rated, plan.protocol, plan.seed)
    if plan.protocol == CROSS_PROMPT:
        # The essays being scored stay unread, so that each score depends on that essay alone.
        return [Round(ALL_RATINGS, split, test, rated)]
    tests, nothing = test.by_prompt(), test.with_essays(())
    rounds = [
        Round(ALL_RATINGS, part, tests.get(prompt, nothing), part.train)
        for prompt, part in split.by_prompt().items()
    ]
    return _joined(rounds, corpus) if plan.fits_prompts_together else rounds
