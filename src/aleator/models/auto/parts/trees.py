"""Extra trees as a part of `auto`."""

from functools import partial

from sklearn.ensemble import ExtraTreesRegressor

from aleator.core.arrays import Arrays
from aleator.core.seeds import derive_seed
from aleator.distributions.predictive import Predictive
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.classical.forest import (
    export_trees,
    fit_variance,
    forest_predictor,
    grow,
    tree_moments,
)
from aleator.models.folds import HeldOut, cross_fit
from aleator.models.interface import Fit, Predictor

_TREES = 160
# Leaves grow beyond this many rows, and inputs are sampled beyond this many, to bound the cost.
_FULL_TREE_ROWS, _TREE_INPUTS = 5000, 20
_MIN_VARIANCE = 1e-8


class Trees(Part):
    title = "extra trees"

    def predictor(self, state: Arrays) -> Predictor:
        return forest_predictor(state)

    def fit_one(self, rows: Screened) -> Fit:
        task = rows.warped
        count, inputs = task.x.shape
        forest = ExtraTreesRegressor(
            _TREES,
            min_samples_leaf=-(-count // _FULL_TREE_ROWS),
            max_features=min(inputs, max(_TREE_INPUTS, inputs // 3)),
            bootstrap=True,
            random_state=derive_seed(task.seed, "trees"),
        )
        moments = cross_fit(self.folds(task), partial(tree_moments, forest))
        mean, spread = moments.predicted.T
        variance = fit_variance((task.y - mean) ** 2, spread, task.training.counts)
        variance[0] += _MIN_VARIANCE
        state = export_trees(grow(forest, task.training)) | {"variance": variance}
        predicted = Predictive.gaussian(mean, variance[0] + variance[1] * spread)
        return Fit(
            state, len(state["value"]), held_out=HeldOut(moments.rows, moments.fold, predicted)
        )
