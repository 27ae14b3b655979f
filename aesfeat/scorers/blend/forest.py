"""Extremely randomised trees, grown by scikit-learn and kept as plain arrays."""

import numpy as np

from aesfeat.support.state import State

SMALLEST_LEAF = 4
COLUMNS_TRIED = 0.3


def fit_forest(
    columns: np.ndarray, targets: np.ndarray, trees: int, seed: int
) -> tuple[State, np.ndarray]:
    """The state, and each essay's prediction by the trees that did not see it."""
    from sklearn.ensemble import ExtraTreesRegressor

    forest = ExtraTreesRegressor(
        trees,
        min_samples_leaf=SMALLEST_LEAF,
        max_features=COLUMNS_TRIED,
        bootstrap=True,
        random_state=seed,
    ).fit(columns, targets)
    grown = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
    children = []
    for tree, root in zip(grown, roots, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        # A leaf leads to itself, so every tree can be walked for the same number of steps.
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
    state = {
        "roots": roots,
        "depth": max(tree.max_depth for tree in grown),
        "children": np.concatenate(children).astype(np.int32),
        "column": np.concatenate([tree.feature.clip(0) for tree in grown]).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in grown]),
        "value": np.concatenate([tree.value.ravel() for tree in grown]),
    }
    unseen = np.ones((len(targets), trees), dtype=bool)
    for tree, rows in enumerate(forest.estimators_samples_):
        unseen[rows, tree] = False
    # An essay that every tree saw gets the mean target.
    prior = ~unseen.any(axis=1)
    totals = (_leaves(state, columns) * unseen).sum(axis=1) + prior * targets.mean()
    return state, totals / (unseen.sum(axis=1) + prior)


def predict_forest(state: State, columns: np.ndarray) -> np.ndarray:
    return _leaves(state, columns).mean(axis=1)


def _leaves(state: State, columns: np.ndarray) -> np.ndarray:
    """Each tree's value for each essay."""
    nodes = np.tile(state["roots"], (len(columns), 1))
    for _ in range(state["depth"]):
        values = np.take_along_axis(columns, state["column"][nodes], axis=1)
        nodes = state["children"][nodes, (values > state["threshold"][nodes]).astype(int)]
    return state["value"][nodes]
