"""Forests as plain arrays, with a variance that is fitted on out-of-bag errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.base import clone

from aleator.arrays import Array, Arrays
from aleator.distributions.predictive import Predictive
from aleator.models.folds import make_folds
from aleator.models.interface import Fit, Predictor, Task
from aleator.observations import Observations
from aleator.seeds import stream

_MIN_VARIANCE = 1e-8


def fit_forest(forest: Any, task: Task, use_spread: bool) -> Fit:
    """Fit a bagged scikit-learn forest, and variance = a + b × (variance across its trees).

    Without `use_spread`, b is zero.
    """
    grow(forest, task.training)
    if task.groups is None:
        mean, spread, seen = out_of_bag(forest, task.x)
    else:
        # A tree that lacks a row has still seen the rest of its group.
        folds = make_folds(len(task.y), 5, stream(task.seed, "folds"), task.groups)
        (mean, spread), seen = out_of_fold(forest, task, folds), np.ones(len(task.y), dtype=bool)
    squared_error, counts = (task.y - mean)[seen] ** 2, task.training.counts[seen]
    if use_spread and seen.any():
        coefficients = fit_variance(squared_error, spread[seen], counts)
    else:
        constant = np.average(squared_error, weights=counts) if seen.any() else 1.0
        coefficients = np.array([constant, 0.0])
    state = export_trees(forest) | {"variance": coefficients + np.array([_MIN_VARIANCE, 0])}
    return Fit(state, parameters=len(state["value"]))


def grow(forest: Any, rows: Observations) -> Any:
    if rows.weights is not None:
        # A leaf of its own would give a light row the full say there.
        forest.set_params(min_weight_fraction_leaf=min(0.2 / rows.size, 0.5))
    return forest.fit(rows.x, rows.y, rows.weights)


def out_of_bag(forest: Any, x: Array) -> tuple[Array, Array, Array]:
    """Each row's mean and variance over the trees that did not see it, and whether any did not."""
    sums = np.zeros((3, len(x)))
    single = x.astype(np.float32)
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.flatnonzero(np.bincount(drawn, minlength=len(x)) == 0)
        sums[:, unseen] += tree.predict(single[unseen], check_input=False) ** [[0], [1], [2]]
    mean, square = sums[1:] / np.maximum(sums[0], 1)
    return mean, np.maximum(square - mean**2, 0), sums[0] > 0


def out_of_fold(forest: Any, task: Task, folds: Sequence[Array]) -> Array:
    """Shape (2, rows): each row's mean and variance over a forest that never saw its fold."""
    moments = np.empty((2, len(task.y)))
    for fold in folds:
        rest = np.setdiff1d(np.arange(len(task.y)), fold)
        smaller = clone(forest).set_params(n_estimators=max(10, forest.n_estimators // 4))
        trees = [tree.predict(task.x[fold]) for tree in grow(smaller, task.training[rest])]
        moments[:, fold] = np.mean(trees, axis=0), np.var(trees, axis=0)
    return moments


def fit_variance(squared_error: Array, spread: Array, counts: Array) -> Array:
    """The (a, b) for which N(0, a + b × spread) gives the errors the highest likelihood."""

    def nll(logs: Array) -> float:
        variance = np.exp(logs[0]) + np.exp(logs[1]) * spread + _MIN_VARIANCE
        return float(np.average(np.log(variance) + squared_error / variance, weights=counts))

    start = np.log([np.average(squared_error, weights=counts) / 2 + _MIN_VARIANCE, 0.5])
    return np.exp(minimize(nll, start, bounds=[(-25, 5), (-10, 5)]).x)


def export_trees(forest: Any) -> Arrays:
    """The nodes of all trees in one table. A leaf has -1 for its children."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
    shifted = [np.where(c < 0, -1, c + root) for c, root in zip(children, roots, strict=True)]
    return {
        "roots": roots.astype(np.int32),
        "children": np.concatenate(shifted).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate([tree.value.ravel() for tree in trees]),
    }


def tree_predictions(state: Arrays, x: Array) -> Array:
    """Shape (trees, rows), and a last axis if leaves hold several values."""
    single = x.astype(np.float32)  # the precision in which scikit-learn chose the thresholds
    children, feature, threshold = state["children"], state["feature"], state["threshold"]
    node = np.repeat(state["roots"], len(x))
    moving = np.flatnonzero(children[node, 0] >= 0)
    while len(moving):
        at = node[moving]
        right = single[moving % len(x), feature[at]] > threshold[at]
        node[moving] = at = children[at, right.view(np.int8)]
        moving = moving[children[at, 0] >= 0]
    return state["value"][node].reshape(len(state["roots"]), len(x), *state["value"].shape[1:])


def forest_predictor(state: Arrays) -> Predictor:
    """All variance counts as aleatoric: deep trees disagree over noise as much as over the mean."""

    def predict(x: Array) -> Predictive:
        trees = tree_predictions(state, x)
        constant, slope = state["variance"]
        return Predictive.gaussian(trees.mean(axis=0), constant + slope * trees.var(axis=0))

    return predict
