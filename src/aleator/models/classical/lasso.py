"""The Lasso, with its penalty and its constant variance from five-fold cross-validation."""

import numpy as np
from sklearn.linear_model import LassoCV

from aleator.core.arrays import Arrays
from aleator.distributions.predictive import Predictive
from aleator.models.folds import make_folds
from aleator.models.interface import Fit, Predictor, SequentialModel, Task
from aleator.models.settings import Settings

_MIN_VARIANCE = 1e-8


class Lasso(SequentialModel[Settings]):
    def fit_one(self, task: Task) -> Fit:
        folds = make_folds(task.training, task.seed, join_copies=False)
        splits = [(fold.training_at, fold.held_at) for fold in folds]
        # With more inputs than rows, the smallest penalties are slow and never chosen.
        smallest = 1e-2 if task.x.shape[1] > len(task.y) else 1e-3
        lasso = LassoCV(cv=splits, eps=smallest, tol=1e-3)
        lasso.fit(task.x, task.y, sample_weight=task.training.weights)
        state = {
            "coefficients": lasso.coef_,
            "intercept": np.array(lasso.intercept_),
            "variance": np.array(max(lasso.mse_path_.mean(axis=1).min(), _MIN_VARIANCE)),
        }
        return Fit(state, parameters=int(np.count_nonzero(lasso.coef_)) + 1)

    def predictor(self, state: Arrays) -> Predictor:
        slopes, intercept = state["coefficients"], state["intercept"]
        return lambda x: Predictive.gaussian(x @ slopes + intercept, state["variance"])
