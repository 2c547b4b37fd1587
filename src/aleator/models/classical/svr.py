"""Support vector regression, with a constant variance from held-out residuals."""

import numpy as np
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.svm import SVR

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.distributions.predictive import Predictive
from aleator.models.interface import Fit, Predictor, SequentialModel, Task
from aleator.models.settings import SvrSettings

_MIN_VARIANCE = 1e-8
_MAX_ITERATIONS = 2_000_000


class Svr(SequentialModel[SvrSettings]):
    def fit_one(self, task: Task) -> Fit:
        if len(task.y) > self.settings.max_rows:
            raise InputError(
                f"svr takes at most {self.settings.max_rows:,} training rows, and got "
                f"{len(task.y):,}. Use another model, or raise its max_rows setting."
            )
        part = task.with_validation(0.2)
        trial = self._solve(part)
        errors = part.held.y - self._mean(trial, part.held.x)
        variance = np.average(errors**2, weights=part.held.weights)
        state = trial if part is task else self._solve(task)
        return Fit(
            state | {"variance": np.array(max(variance, _MIN_VARIANCE))}, len(state["dual"]) + 1
        )

    def predictor(self, state: Arrays) -> Predictor:
        return lambda x: Predictive.gaussian(self._mean(state, x), state["variance"])

    def _gamma(self, inputs: int) -> float:
        # (1 + γ x·x')⁸ stays of order one for standardised inputs, and keeps its lower powers.
        return 1 / inputs / (1 if self.settings.kernel == "rbf" else self.settings.degree)

    def _solve(self, task: Task) -> Arrays:
        settings = self.settings
        machine = SVR(
            kernel="rbf" if settings.kernel == "rbf" else "poly",
            degree=settings.degree,
            gamma=self._gamma(task.x.shape[1]),
            coef0=1,
            C=settings.c,
            epsilon=settings.epsilon,
            max_iter=_MAX_ITERATIONS,
        ).fit(task.x, task.y, task.training.weights)
        support, dual = machine.support_vectors_, machine.dual_coef_[0]
        return {"support": support, "dual": dual, "intercept": machine.intercept_}

    def _mean(self, state: Arrays, x: Array) -> Array:
        if len(state["dual"]) == 0:
            return np.full(len(x), state["intercept"][0])
        gamma = self._gamma(x.shape[1])
        if self.settings.kernel == "rbf":
            kernel = rbf_kernel(x, state["support"], gamma)
        else:
            kernel = polynomial_kernel(x, state["support"], self.settings.degree, gamma, coef0=1)
        return kernel @ state["dual"] + state["intercept"]
