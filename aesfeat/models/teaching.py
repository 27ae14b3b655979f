"""Which rated essays teach a model that has few: all but the strays."""

from aesfeat.corpora.corpus import Corpus
from aesfeat.models.recipe import Plan
from aesfeat.models.splits import FEWEST_RATED, Split, split_for
from aesfeat.models.strays import (
    MOST_RATINGS,
    Strays,
    listed,
    rated_far_below,
    unlike_their_class,
    without,
)
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.support.messages import AesfeatError, counted


def strays_by_text(corpus: Corpus, plan: Plan) -> Strays:
    """Among the essays that would teach. No rating's value is read."""
    return unlike_their_class(_among_few(corpus, plan), corpus)


def with_far_ratings(by_text: Strays, corpus: Corpus, plan: Plan) -> Strays:
    """All of one target's strays, as the model that is fitted to all its ratings finds them."""
    rated = _among_few(corpus, plan)
    own = {name: by_text[name] for name in rated.ids if name in by_text}
    return own | rated_far_below(without(rated, by_text))


def teachers(rated: Corpus, by_text: Strays, plan: Plan) -> Corpus:
    """The essays to divide into folds. Where too few of them will teach, the error says why."""
    strays = with_far_ratings(by_text, rated, plan)
    for part in [rated] if plan.protocol == CROSS_PROMPT else rated.by_prompt().values():
        if (left := len(without(part, strays))) < FEWEST_RATED:
            where = f" of prompt {part.essays[0].prompt}" if len(part) < len(rated) else ""
            raise AesfeatError(
                f"Only {left} of the {len(part)} rated essays{where} can teach, and a model needs "
                f"{FEWEST_RATED}. Unlike the rest of the class: {listed(strays, part)}. "
                f"Rate at least {counted(FEWEST_RATED - left, 'more essay')}."
            )
    return without(rated, by_text)


def without_far_ratings(split: Split, plan: Plan) -> Split:
    """Each fit judges its own ratings, so that no test essay's rating decides what teaches."""
    if not (far := rated_far_below(_among_few(split.both, plan))):
        return split
    return split_for(without(split.both, far), split, plan.protocol, plan.seed)


def _among_few(corpus: Corpus, plan: Plan) -> Corpus:
    """The essays that would teach a model which has few ratings to learn from."""
    if not plan.calibrator.passes_over_strays:
        return corpus.with_essays(())
    rated = corpus.rated().where(lambda essay: essay.split != "test")
    if plan.protocol == CROSS_PROMPT:
        return rated if len(rated) <= MOST_RATINGS else corpus.with_essays(())
    sizes = rated.rows_by_prompt().items()
    return rated.on_prompts({prompt for prompt, rows in sizes if len(rows) <= MOST_RATINGS})
