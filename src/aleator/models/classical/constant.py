"""The training rows' mean and spread, whatever the input: the model that all others must beat."""

import numpy as np
from scipy.optimize import minimize

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.distributions.censoring import log_likelihood
from aleator.distributions.predictive import Predictive
from aleator.models.interface import Fit, Predictor, SequentialModel, Task
from aleator.models.settings import Settings

_MIN_VARIANCE = 1e-12


class Constant(SequentialModel[Settings]):
    def fit_one(self, task: Task) -> Fit:
        weights = task.training.weights
        mean = np.average(task.y, weights=weights)
        variance = max(float(np.average((task.y - mean) ** 2, weights=weights)), _MIN_VARIANCE)
        if task.training.censored is not None:
            mean, variance = _censored_moments(task.training)
        return Fit({"mean": np.array(mean), "variance": np.array(variance)}, parameters=2)

    def predictor(self, state: Arrays) -> Predictor:
        return lambda x: Predictive.gaussian(np.full(len(x), state["mean"]), state["variance"])


def _censored_moments(rows: Observations) -> tuple[float, float]:
    def nll(values: Array) -> float:
        gaussian = Predictive.gaussian(np.full(len(rows), values[0]), np.exp(values[1]))
        return float(-rows.counts @ log_likelihood(gaussian, rows.y, rows.censored) / rows.size)

    mean, log_variance = minimize(nll, [0, 1], method="Nelder-Mead").x
    return mean, np.exp(log_variance)
