import numpy as np
from scipy.spatial import KDTree

from aleator import Predictive
from aleator.models.interface import Fit, SequentialModel


class Neighbours(SequentialModel):
    def fit_one(self, task):
        assert task.seed >= 0
        return Fit({"x": task.x, "y": task.y})

    def predictor(self, state):
        tree, k = KDTree(state["x"]), self.settings.get("k", 10)

        def predict(x):
            near = state["y"][tree.query(x, k)[1]]
            noise = near.var(axis=1, ddof=1) + 1e-3
            return Predictive.gaussian(near.mean(axis=1), noise, noise / k)

        return predict
