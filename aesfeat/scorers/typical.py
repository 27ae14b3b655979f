"""The average essay's columns, which explanations compare an essay with."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from aesfeat.featurizers.base import Block
from aesfeat.support.state import State

MOST_RANKED_COLUMNS = 200
QUANTILES = (np.arange(20) + 0.5) / 20


def typical_columns(*parts: Mapping[str, Block]) -> State:
    """Over the essays of all parts: each block's means and, if it is narrow, its quantiles."""
    state: State = {"means": {}, "quantiles": {}}
    for name in parts[0]:
        rows: Sequence[np.ndarray] = [part[name].values for part in parts]
        state["essays"] = sum(values.shape[0] for values in rows)
        total = sum(np.asarray(values.sum(axis=0, dtype=float)).ravel() for values in rows)
        state["means"][name] = np.asarray(total / state["essays"], dtype=np.float32)
        if not sparse.issparse(rows[0]) and rows[0].shape[1] <= MOST_RANKED_COLUMNS:
            # Values that occur, so that the many essays without a fault tie exactly.
            found = np.quantile(np.vstack(rows), QUANTILES, axis=0, method="inverted_cdf")
            state["quantiles"][name] = found.astype(np.float32)
    return state
