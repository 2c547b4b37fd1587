"""Bayesian linear regression, with both precisions chosen by the evidence (scikit-learn)."""

import numpy as np
from sklearn import linear_model

from aleator.core.arrays import Array, Arrays
from aleator.distributions.predictive import Predictive
from aleator.models.interface import Fit, Predictor, SequentialModel, Task
from aleator.models.settings import Settings


class BayesianRidge(SequentialModel[Settings]):
    def fit_one(self, task: Task) -> Fit:
        ridge = linear_model.BayesianRidge().fit(task.x, task.y, task.training.weights)
        state = {
            "coefficients": ridge.coef_,
            "intercept": np.array(ridge.intercept_),
            "covariance": ridge.sigma_,
            "noise_variance": np.array(1 / ridge.alpha_),
        }
        return Fit(state, parameters=task.x.shape[1] + 3)

    def predictor(self, state: Arrays) -> Predictor:
        def predict(x: Array) -> Predictive:
            mean = x @ state["coefficients"] + state["intercept"]
            model_variance = np.maximum(((x @ state["covariance"]) * x).sum(axis=1), 0)
            return Predictive.gaussian(mean, state["noise_variance"], model_variance)

        return predict
