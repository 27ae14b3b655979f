"""A block's Gram matrix: the inner products of its essays."""

from pathlib import Path

import joblib
import numpy as np
from scipy import sparse

from aesfeat.featurizers.base import Matrix
from aesfeat.featurizers.cache import CacheEntry
from aesfeat.support.context import tally

# A column that more essays than this share is quicker in a dense product than a sparse one.
DENSE_ABOVE = 0.03
DENSE_CELLS_AT_ONCE = 20_000_000


def gram(name: str, values: Matrix, scratch: Path | None = None) -> np.ndarray:
    """`values @ values.T`, kept in `scratch` so that an ablation computes it once."""
    cells = (values.data, values.indices, values.indptr) if sparse.issparse(values) else values
    entry = CacheEntry(scratch, "gram", joblib.hash(cells)) if scratch else None
    if entry and (stored := entry.load_state()):
        return stored.state["gram"]
    products = _sparse_gram(values.tocsc()) if sparse.issparse(values) else values @ values.T
    tally("gram", name)
    if entry:
        entry.save_state({"gram": products})
    return products


def _sparse_gram(values: sparse.csc_matrix) -> np.ndarray:
    is_common = np.diff(values.indptr) > DENSE_ABOVE * values.shape[0]
    rare, common = values[:, ~is_common], np.flatnonzero(is_common)
    products = (rare.tocsr() @ rare.T).toarray()
    width = max(1, DENSE_CELLS_AT_ONCE // values.shape[0])
    for start in range(0, len(common), width):
        dense = values[:, common[start : start + width]].toarray()
        products += dense @ dense.T
    return products
