"""The training rows' mean and spread, whatever the input: the model that all others must beat."""

import numpy as np

from aleator.arrays import Arrays
from aleator.distributions.predictive import Predictive
from aleator.models.interface import Fit, Predictor, SequentialModel, Task
from aleator.models.settings import Settings

_MIN_VARIANCE = 1e-12


class Constant(SequentialModel[Settings]):
    def fit_one(self, task: Task) -> Fit:
        weights = task.training.weights
        mean = np.average(task.y, weights=weights)
        variance = max(float(np.average((task.y - mean) ** 2, weights=weights)), _MIN_VARIANCE)
        return Fit({"mean": np.array(mean), "variance": np.array(variance)}, parameters=2)

    def predictor(self, state: Arrays) -> Predictor:
        return lambda x: Predictive.gaussian(np.full(len(x), state["mean"]), state["variance"])
