"""Which ratings of one prompt's batch it is adapted to, and which essays stay out of that."""

from dataclasses import dataclass

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.models.calibration import Adapt
from aesfeat.models.calibration.anchors import pick_anchors
from aesfeat.models.recipe import Plan
from aesfeat.models.strays import (
    MOST_RATINGS,
    Strays,
    announce,
    rated_far_below,
    unlike_their_class,
    without,
)
from aesfeat.scorers.base import Examples
from aesfeat.scorers.sharing import shared


@dataclass(frozen=True)
class Anchoring:
    ratings: np.ndarray
    """The anchors' ratings, and NaN elsewhere."""
    apart: np.ndarray
    """Whether each essay is a stray, rated or not."""
    strays: Strays
    """Those that were given as anchors."""


def anchoring(
    plan: Plan,
    batch: Corpus,
    examples: Examples,
    raw: np.ndarray,
    adapt: Adapt,
    ids: set[str] | None,
) -> Anchoring:
    """`ids` name the anchors. Without them, `adapt.count` of the rated essays are picked."""
    ratings = np.full(len(batch), np.nan)
    if adapt.level != "anchors":
        return Anchoring(ratings, np.zeros(len(batch), dtype=bool), {})
    rated, is_wary = batch.rated(), plan.calibrator.passes_over_strays
    picks = ids is None and len(rated) > adapt.count
    # Earlier versions of calibration give the scores that they gave, unless handed a stray anchor.
    is_judged = len(rated) <= MOST_RATINGS and (is_wary or not picks)
    apart = unlike_their_class(batch, batch) if is_judged else {}
    if picks:
        rows = _picked(batch, _rows_of(without(rated, apart), batch), examples, raw, adapt, plan)
    else:
        rows = _rows_of(rated if ids is None else rated.among(ids), batch)
    ratings[rows], anchors = batch.human[rows], batch.take(rows)
    if is_judged:
        apart |= rated_far_below(without(anchors, apart))
    strays = {name: apart[name] for name in anchors.ids if name in apart}
    announce(strays, batch)
    return Anchoring(ratings, np.isin(batch.ids, list(apart if is_wary or strays else ())), strays)


def _rows_of(essays: Corpus, batch: Corpus) -> np.ndarray:
    return np.flatnonzero(np.isin(batch.ids, essays.ids))


def _picked(
    batch: Corpus, rated: np.ndarray, examples: Examples, raw: np.ndarray, adapt: Adapt, plan: Plan
) -> np.ndarray:
    def pick() -> np.ndarray:
        return rated[pick_anchors(examples.take(rated), raw[rated], adapt.count, plan.seed)]

    # A person rates an essay on every trait, so targets take the first one's picks if they can.
    picked = shared(("anchors", *batch.ids), pick)
    return picked if np.isin(picked, rated).all() else pick()
