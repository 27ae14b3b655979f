"""Fitted state as JSON plus arrays, so that storing it never needs a pickle."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors.numpy import load, save
from scipy import sparse

from aesfeat.support.messages import AesfeatError

State = dict[str, Any]
"""Nested dicts (with text keys) and lists of numbers, text, numeric arrays and sparse matrices."""


def digest(*parts: Any) -> str:
    """A short hash of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def pack(state: Any) -> tuple[Any, dict[str, np.ndarray]]:
    """Split state into a JSON tree and the arrays that the tree refers to."""
    arrays: dict[str, np.ndarray] = {}

    def walk(value: Any) -> Any:
        if sparse.issparse(value):
            rows = sparse.csr_matrix(value)
            return {"$csr": walk([rows.data, rows.indices, rows.indptr, rows.shape])}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            name = str(len(arrays))
            arrays[name] = np.asarray(value, order="C")
            return {"$array": name}
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            plain = {key: walk(item) for key, item in value.items()}
            return {"$dict": plain} if any(key.startswith("$") for key in plain) else plain
        if isinstance(value, list | tuple):
            return [item if type(item) is str else walk(item) for item in value]
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        raise AesfeatError(
            f"Fitted state cannot hold this {type(value).__name__}. Use numbers, text, lists, "
            "dicts with text keys, numeric numpy arrays and scipy sparse matrices."
        )

    return walk(state), arrays


def unpack(tree: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(tree, list):
        return [item if type(item) is str else unpack(item, arrays) for item in tree]
    if not isinstance(tree, dict):
        return tree
    if "$array" in tree:
        return arrays[tree["$array"]]
    if "$csr" in tree:
        data, indices, indptr, shape = unpack(tree["$csr"], arrays)
        matrix = sparse.csr_matrix((data, indices, indptr), shape=tuple(shape))
        matrix.check_format()
        return matrix
    return {key: unpack(item, arrays) for key, item in tree.get("$dict", tree).items()}


def to_bytes(state: Any) -> bytes:
    """One safetensors file, the same for the same state."""
    tree, arrays = pack(state)
    return save({**arrays, "tree": np.frombuffer(json.dumps(tree).encode(), dtype=np.uint8)})


def from_bytes(data: bytes) -> Any:
    arrays = load(data)
    return unpack(json.loads(arrays.pop("tree").tobytes()), arrays)
