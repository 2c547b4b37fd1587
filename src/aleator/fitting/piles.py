"""The probability of each value at which targets pile up, whichever model fits the other rows."""

import warnings
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from aleator.core.arrays import Array, Arrays, nest, unnest
from aleator.core.observations import Observations
from aleator.core.seeds import derive_seed, subsample
from aleator.models.classical.forest import export_trees, extra_trees, tree_predictions
from aleator.models.folds import Fold, cross_fit, make_folds
from aleator.transforms.warping import Warp

_TREES, _LEAVES, _PENALTIES = 100, (1, 8), (0.003, 0.03, 0.3, 3.0, 100.0)
_MAX_ROWS, _MAX_FEATURES = 10_000, 30


def fit_piles(rows: Observations, seed: int) -> Arrays:
    """`rows.y` is 0 for an ordinary row, or its pile's number from 1. `rows.x` is standardised.

    A blend of the piles' shares, a logistic regression and two forests, weighted out of fold.
    """
    rows = rows[subsample(len(rows), _MAX_ROWS, seed, "pile rows")]
    warp = Warp.learn(rows.x)
    rows = replace(rows, x=warp.apply(rows.x))
    classes = int(rows.y.max()) + 1
    names = ["shares", *(f"linear {c}" for c in _PENALTIES), *(f"trees {n}" for n in _LEAVES)]

    def of_true_class(fold: Fold) -> Array:
        """Shape (held rows, classifiers)."""
        training, held = fold.training, fold.held
        states = (_fit(name, training, classes, seed, _TREES // 2) for name in names)
        return np.column_stack([_predict(s, held.x)[np.arange(len(held)), held.y] for s in states])

    held = cross_fit(make_folds(rows, seed), of_true_class).predicted
    linear = 1 + int(np.argmax(rows.counts @ np.log(held[:, 1 : -len(_LEAVES)] + 1e-6)))
    kept = [0, linear, *range(len(names) - len(_LEAVES), len(names))]
    weights = np.full(len(kept), 1 / len(kept))
    for _ in range(100):
        parts = weights * held[:, kept] + 1e-12
        # Each starts with half a row to its credit, so no value is ever ruled out.
        weights = rows.counts @ (parts / parts.sum(axis=1, keepdims=True)) + 0.5
        weights /= weights.sum()
    state = nest("warp", warp._asdict()) | {"weights": weights}
    for position, index in enumerate(kept):
        state |= nest(str(position), _fit(names[index], rows, classes, seed, _TREES))
    return state


def pile_probabilities(state: Arrays, x: Array) -> Array:
    """Shape (rows, piles)."""
    x = Warp(**unnest("warp", state)).apply(x)
    parts = [w * _predict(unnest(str(i), state), x) for i, w in enumerate(state["weights"])]
    return np.sum(parts, axis=0)[:, 1:]


def _fit(name: str, rows: Observations, classes: int, seed: int, trees: int) -> Arrays:
    from sklearn.linear_model import LogisticRegression  # slow to import, and seldom needed

    kind, _, setting = name.partition(" ")
    counts = np.bincount(rows.y, rows.counts, classes) + 0.5
    state = {"slopes": np.zeros((rows.x.shape[1], classes)), "intercepts": np.log(counts)}
    if kind == "trees":
        forest = extra_trees(
            Observations(rows.x, np.eye(classes)[rows.y], weights=rows.weights),
            trees,
            derive_seed(seed, "pile trees"),
            min_samples_leaf=int(setting) * -(-len(rows) // 3000),
            max_features=min(rows.x.shape[1], _MAX_FEATURES),
        )
        state = export_trees(forest)
        state["value"] = state["value"].reshape(-1, classes)
    elif kind == "linear" and len(np.unique(rows.y)) == classes:
        with warnings.catch_warnings(action="ignore"):  # a rough optimum will do
            model = LogisticRegression(C=float(setting)).fit(rows.x, rows.y, rows.weights)
        # With two classes there is one row of coefficients, that of the second.
        state["intercepts"] = np.zeros(classes)
        state["slopes"][:, -len(model.coef_) :] = model.coef_.T
        state["intercepts"][-len(model.coef_) :] = model.intercept_
    return state


def _predict(state: Arrays, x: Array) -> Array:
    if "roots" in state:
        return tree_predictions(state, x).mean(axis=0)
    return softmax(x @ state["slopes"] + state["intercepts"], axis=1)
