"""Extra trees whose leaves give a whole distribution (Meinshausen 2006), as a part of `auto`."""

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.core.seeds import derive_seed
from aleator.distributions.predictive import Predictive
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.classical.forest import export_trees, extra_trees, leaf_finder
from aleator.models.folds import Fold, cross_fit
from aleator.models.interface import Fit, Predictor

_TREES = {"quick": 48, "normal": 96, "best": 288}
# The shares of the trees, in order of their leaves' means, that merge into one component each.
_SHARES = np.array([1, 3, 4, 3, 1]) / 12
_FULL_TREE_ROWS, _TREE_INPUTS = 1500, 20


class QuantileTrees(Part):
    title = "trees that give a distribution"

    def predictor(self, state: Arrays) -> Predictor:
        borders = np.rint(len(state["roots"]) * np.cumsum([0, *_SHARES])).astype(int)
        groups = np.repeat(np.diag(1 / np.diff(borders)), np.diff(borders), axis=0)
        # Nodes are numbered by their means, so that sorting numbers sorts a row's leaves.
        order, leaves = state["value"][:, 0].argsort(kind="stable"), leaf_finder(state)
        place, (mean, variance) = (
            order.argsort().astype(np.int32),
            state["value"][order].T.astype(float),
        )
        square, weights = mean**2 + variance, groups.astype(bool).mean(axis=0)

        def predict(x: Array) -> Predictive:
            ordered = np.sort(np.ascontiguousarray(place.take(leaves(x).T).T)).astype(np.intp)
            leaf_means = mean.take(ordered)
            loc = leaf_means @ groups
            within = np.maximum(square.take(ordered) @ groups - loc**2, 0)
            between = np.maximum(
                np.vecdot(leaf_means, leaf_means) / len(groups) - (loc @ weights) ** 2, 0
            )
            # A little of the row's own spread and of the table's keeps a component from a spike.
            blur = 0.1 * between[:, None] + state["blur"]
            return Predictive.mixture(loc[:, None], np.sqrt(within + blur)[:, None], _SHARES)

        return predict

    def fit_one(self, rows: Screened) -> Fit:
        task = rows.warped
        trees = _TREES[self.settings.effort]

        def predict(fold: Fold) -> Predictive:
            return self.predictor(_forest(fold.training, trees // 3, task.seed))(fold.held.x)

        state = _forest(task.training, trees, task.seed)
        return Fit(state, len(state["value"]), held_out=cross_fit(self.folds(task), predict))


def _forest(rows: Observations, trees: int, seed: int) -> Arrays:
    """Each node's value is the mean and the variance of its rows."""
    inputs = rows.x.shape[1]
    forest = extra_trees(
        rows,
        trees,
        derive_seed(seed, "trees"),
        min_samples_leaf=-(-len(rows) // _FULL_TREE_ROWS),
        max_features=min(inputs, max(_TREE_INPUTS, inputs // 3)),
    )
    state = export_trees(forest)
    variance = np.maximum(np.concatenate([tree.tree_.impurity for tree in forest]), 0)
    state["value"] = np.column_stack([state["value"], variance]).astype(np.float32)
    return state | {"blur": np.array(0.05 * variance[state["children"][:, 0] < 0].mean() + 1e-8)}
