"""Forests as plain arrays, with a variance that is fitted on out-of-bag errors."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy.optimize import minimize

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.distributions.predictive import Predictive
from aleator.models.folds import Fold, cross_fit, make_folds
from aleator.models.interface import Fit, Predictor, Task

Forest = TypeVar("Forest", bound=Any)

_MIN_VARIANCE = 1e-8
# Walks through trees that stay in the processor's cache, and the levels between looks for leaves.
_WALKS, _FIRST_LEVELS, _LEVELS = 2**14, 8, 3


def fit_forest(forest: Any, task: Task, use_spread: bool) -> Fit:
    """Fit a bagged scikit-learn forest, and variance = a + b × (variance across its trees).

    Without `use_spread`, b is zero.
    """
    grow(forest, task.training)
    if task.training.groups is None:
        mean, spread, seen = out_of_bag(forest, task.x)
    else:
        # A tree that lacks a row has still seen the rest of its group.
        held = cross_fit(make_folds(task.training, task.seed), partial(tree_moments, forest))
        (mean, spread), seen = held.predicted.T, np.ones(len(task.y), dtype=bool)
    squared_error, counts = (task.y - mean)[seen] ** 2, task.training.counts[seen]
    if use_spread and seen.any():
        coefficients = fit_variance(squared_error, spread[seen], counts)
    else:
        constant = np.average(squared_error, weights=counts) if seen.any() else 1.0
        coefficients = np.array([constant, 0.0])
    state = export_trees(forest) | {"variance": coefficients + np.array([_MIN_VARIANCE, 0])}
    return Fit(state, parameters=len(state["value"]))


def grow(forest: Forest, rows: Observations) -> Forest:
    if rows.weights is not None:
        forest.set_params(min_weight_fraction_leaf=_lightest_leaf(rows))
    forest.fit(rows.x, rows.y, rows.weights)
    return forest


def extra_trees(rows: Observations, count: int, seed: int, **settings: int) -> list[Any]:
    """As scikit-learn's `ExtraTreesRegressor` grows them, without its checks and copies.

    On a small table those take several times as long as growing the trees.
    """
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    x = rows.x.astype(np.float32)
    seeds = np.random.RandomState(seed).randint(np.iinfo(np.int32).max, size=count)
    lightest = 0.0 if rows.weights is None else _lightest_leaf(rows)
    tree = partial(ExtraTreeRegressor, min_weight_fraction_leaf=lightest, **settings)
    with config_context(skip_parameter_validation=True):
        return [tree(random_state=s).fit(x, rows.y, rows.weights, check_input=False) for s in seeds]


def _lightest_leaf(rows: Observations) -> float:
    """As a share of all weight. A leaf of its own would give a light row the full say there."""
    return min(0.2 / rows.size, 0.5)


def out_of_bag(forest: Any, x: Array) -> tuple[Array, Array, Array]:
    """Each row's mean and variance over the trees that did not see it, and whether any did not."""
    sums = np.zeros((3, len(x)))
    single = x.astype(np.float32)
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.flatnonzero(np.bincount(drawn, minlength=len(x)) == 0)
        sums[:, unseen] += tree.predict(single[unseen], check_input=False) ** [[0], [1], [2]]
    mean, square = sums[1:] / np.maximum(sums[0], 1)
    return mean, np.maximum(square - mean**2, 0), sums[0] > 0


def tree_moments(forest: Any, fold: Fold) -> Array:
    """Shape (held rows, 2): their mean and variance over a smaller forest without them."""
    from sklearn.base import clone  # slow to import, and most jobs never need it

    smaller = clone(forest).set_params(n_estimators=max(10, forest.n_estimators // 4))
    x = fold.held.x
    trees = [tree.predict(x) for tree in grow(smaller, fold.training)]
    return np.column_stack([np.mean(trees, axis=0), np.var(trees, axis=0)])


def fit_variance(squared_error: Array, spread: Array, counts: Array) -> Array:
    """The (a, b) for which N(0, a + b × spread) gives the errors the highest likelihood."""

    def nll(logs: Array) -> float:
        variance = np.exp(logs[0]) + np.exp(logs[1]) * spread + _MIN_VARIANCE
        return float(np.average(np.log(variance) + squared_error / variance, weights=counts))

    start = np.log([np.average(squared_error, weights=counts) / 2 + _MIN_VARIANCE, 0.5])
    return np.exp(minimize(nll, start, bounds=[(-25, 5), (-10, 5)]).x)


def export_trees(forest: Any) -> Arrays:
    """The nodes of all trees in one table. A leaf has -1 for its children."""
    trees = [estimator.tree_ for estimator in forest]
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


def leaf_finder(state: Arrays) -> Callable[[Array], Array]:
    """The function from inputs to each row's leaf in each tree, shape (rows, trees)."""
    is_leaf, roots = state["children"][:, 0] < 0, state["roots"].astype(np.intp)
    # A leaf leads to itself, so that rows need not be sorted out at every level.
    children = np.where(is_leaf[:, None], np.arange(len(is_leaf))[:, None], state["children"])
    feature = np.where(is_leaf, 0, state["feature"]).astype(np.intp)
    # scikit-learn compares inputs in single precision. Rounding down keeps every decision.
    threshold = state["threshold"].astype(np.float32)
    threshold = np.where(
        threshold > state["threshold"], np.nextafter(threshold, -np.inf), threshold
    )

    def walk(x: Array, some_roots: Array) -> Array:
        at, start = (
            some_roots.repeat(len(x)),
            np.tile(np.arange(len(x)) * x.shape[1], len(some_roots)),
        )
        leaves, walking, levels = np.empty_like(at), np.arange(len(at)), _FIRST_LEVELS
        while len(at):
            for _ in range(levels):
                place = feature.take(at)
                place += start
                right = x.take(place) > threshold.take(at)
                at += at
                at += right
                at = children.take(at)
            leaves[walking], levels = at, _LEVELS
            going = (~is_leaf.take(at)).nonzero()[0]
            at, start, walking = at.take(going), start.take(going), walking.take(going)
        return leaves.reshape(len(some_roots), len(x))

    def find(x: Array) -> Array:
        single, step = np.ascontiguousarray(x, np.float32), _WALKS // (len(x) + 1) + 1
        return np.vstack([walk(single, roots[i : i + step]) for i in range(0, len(roots), step)]).T

    return find


def tree_predictions(state: Arrays, x: Array) -> Array:
    """Shape (trees, rows), and a last axis if leaves hold several values."""
    return state["value"][leaf_finder(state)(x).T]


def forest_predictor(state: Arrays) -> Predictor:
    """All variance counts as aleatoric: deep trees disagree over noise as much as over the mean."""
    leaves, (constant, slope) = leaf_finder(state), state["variance"]

    def predict(x: Array) -> Predictive:
        trees = state["value"].take(leaves(x))
        return Predictive.gaussian(trees.mean(axis=1), constant + slope * trees.var(axis=1))

    return predict
