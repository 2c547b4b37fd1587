"""Bagged extremely randomised trees (Geurts et al. 2006), less sure where they disagree."""

from sklearn.ensemble import ExtraTreesRegressor

from aleator.core.arrays import Arrays
from aleator.core.seeds import derive_seed
from aleator.models.classical.forest import fit_forest, forest_predictor
from aleator.models.interface import Fit, Predictor, SequentialModel, Task
from aleator.models.settings import ExtraTreesSettings


class ExtraTrees(SequentialModel[ExtraTreesSettings]):
    def fit_one(self, task: Task) -> Fit:
        forest = ExtraTreesRegressor(
            self.settings.trees,
            min_samples_leaf=self.settings.min_leaf_rows,
            bootstrap=True,
            random_state=derive_seed(task.seed, "trees"),
        )
        return fit_forest(forest, task, use_spread=True)

    def predictor(self, state: Arrays) -> Predictor:
        return forest_predictor(state)
