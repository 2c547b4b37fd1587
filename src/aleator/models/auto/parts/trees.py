"""Extra trees as a part of `auto`."""

from collections.abc import Sequence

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
    out_of_fold,
)
from aleator.models.interface import Fit, Predictor, Task
from aleator.models.networks.folded import CrossFit, folds_of

_TREES = 160
# Leaves grow beyond this many rows, and inputs are sampled beyond this many, to bound the cost.
_FULL_TREE_ROWS, _TREE_INPUTS = 5000, 20
_MIN_VARIANCE = 1e-8


class Trees(Part):
    title = "extra trees"

    def cross_fit(self, tasks: Sequence[Screened]) -> list[CrossFit]:
        return [self._cross_fit(rows.warped) for rows in tasks]

    def predictor(self, state: Arrays) -> Predictor:
        return forest_predictor(state)

    def _cross_fit(self, task: Task) -> CrossFit:
        rows, inputs = task.x.shape
        forest = ExtraTreesRegressor(
            _TREES,
            min_samples_leaf=-(-rows // _FULL_TREE_ROWS),
            max_features=min(inputs, max(_TREE_INPUTS, inputs // 3)),
            bootstrap=True,
            random_state=derive_seed(task.seed, "trees"),
        )
        mean, spread = out_of_fold(forest, task, folds_of(task, self.settings.folds))
        variance = fit_variance((task.y - mean) ** 2, spread, task.training.counts)
        variance[0] += _MIN_VARIANCE
        state = export_trees(grow(forest, task.training)) | {"variance": variance}
        held_out = Predictive.gaussian(mean, variance[0] + variance[1] * spread)
        return CrossFit(Fit(state, len(state["value"])), held_out)
