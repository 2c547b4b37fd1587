"""A random forest (Breiman 2001), with a constant variance from its out-of-bag errors."""

from sklearn.ensemble import RandomForestRegressor

from aleator.core.arrays import Arrays
from aleator.core.seeds import derive_seed
from aleator.models.classical.forest import fit_forest, forest_predictor
from aleator.models.interface import Fit, Predictor, SequentialModel, Task
from aleator.models.settings import RandomForestSettings


class RandomForest(SequentialModel[RandomForestSettings]):
    def fit_one(self, task: Task) -> Fit:
        forest = RandomForestRegressor(
            self.settings.trees,
            max_depth=self.settings.max_depth,
            random_state=derive_seed(task.seed, "trees"),
        )
        return fit_forest(forest, task, use_spread=False)

    def predictor(self, state: Arrays) -> Predictor:
        return forest_predictor(state)
