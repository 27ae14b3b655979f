"""A block's Gram matrix: the inner products of its essays."""

import hashlib
from pathlib import Path

import numpy as np
from scipy import sparse

from aesfeat.featurizers.base import Matrix
from aesfeat.featurizers.cache import CacheEntry
from aesfeat.support.tally import tally

# A column that more essays than this share is quicker in a dense product than a sparse one.
DENSE_ABOVE = 0.03
DENSE_CELLS_AT_ONCE = 20_000_000


def gram(name: str, values: Matrix, scratch: Path | None = None) -> np.ndarray:
    """`values @ values.T`, kept in `scratch` so that an ablation computes it once."""
    entry = CacheEntry(scratch, "gram", _content_key(values)) if scratch else None
    if entry and (stored := entry.load_state()):
        return stored.state["gram"]
    products = inner_products(values, values)
    tally("gram", name)
    if entry:
        entry.save_state({"gram": products})
    return products


def inner_products(left: Matrix, right: Matrix) -> np.ndarray:
    if not sparse.issparse(right):
        return left @ right.T
    same = left is right
    right = right.tocsc()
    left = right if same else left.tocsc()
    is_common = np.diff(right.indptr) > DENSE_ABOVE * right.shape[0]
    rare, common = np.flatnonzero(~is_common), np.flatnonzero(is_common)
    products = (left[:, rare].tocsr() @ right[:, rare].T).toarray()
    width = max(1, DENSE_CELLS_AT_ONCE // max(left.shape[0], right.shape[0]))
    for start in range(0, len(common), width):
        columns = common[start : start + width]
        dense = right[:, columns].toarray()
        products += (dense if same else left[:, columns].toarray()) @ dense.T
    return products


def _content_key(values: Matrix) -> str:
    parts = (values.data, values.indices, values.indptr) if sparse.issparse(values) else (values,)
    content = hashlib.sha256(str(values.shape).encode())
    for part in parts:
        content.update(np.ascontiguousarray(part).data)
    return content.hexdigest()[:32]
