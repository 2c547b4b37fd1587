"""A user's own model, named by its import path."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from aleator.arrays import Array, Arrays
from aleator.distributions.predictive import Predictive
from aleator.errors import InputError
from aleator.models.importing import import_own
from aleator.models.interface import Fit, Model, Predictor, SequentialModel, Task
from aleator.models.paths import locate
from aleator.seeds import derive_seed


def build_external(path: str, settings: Mapping[str, Any], device: str) -> Model[Any]:
    module, folder, attribute = locate(path)
    imported = import_own(module, folder)
    if not hasattr(imported, attribute):
        raise InputError(f'{path}: {module} has no "{attribute}". Check the name after the colon.')
    maker = getattr(imported, attribute)
    if inspect.isclass(maker) and issubclass(maker, Model):
        return maker(dict(settings), device)
    model = Estimator((path, maker, dict(settings)))
    if hasattr(maker, "fit") and "sample_weight" in inspect.signature(maker.fit).parameters:
        model.takes = {"weights"}
    return model


class Estimator(SequentialModel[tuple[str, Any, dict[str, Any]]]):
    """A scikit-learn style estimator that gives a standard deviation. All of it counts as noise."""

    def __str__(self) -> str:
        return self.settings[0]

    def fit_one(self, task: Task) -> Fit:
        path, maker, settings = self.settings
        try:
            estimator = maker(**settings)
        except TypeError as error:
            raise InputError(f"{path} does not take the settings {settings}: {error}") from error
        parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
        seeds = [
            name for name in parameters if name.endswith("random_state") and name not in settings
        ]
        if seeds:
            estimator.set_params(**dict.fromkeys(seeds, derive_seed(task.seed, "estimator")))
        weights = task.training.weights
        estimator.fit(task.x, task.y, **({} if weights is None else {"sample_weight": weights}))
        holder = np.empty((), dtype=object)
        holder[()] = estimator
        return Fit({"estimator": holder})

    def predictor(self, state: Arrays) -> Predictor:
        estimator = state["estimator"].item()

        def predict(x: Array) -> Predictive:
            if hasattr(estimator, "pred_dist"):  # NGBoost
                distribution = estimator.pred_dist(x).dist
                return Predictive.gaussian(distribution.mean(), distribution.var())
            try:
                mean, std = estimator.predict(x, return_std=True)
            except TypeError as error:
                raise InputError(
                    f"{self.settings[0]} gives no standard deviation ({error}). "
                    "It needs predict(X, return_std=True)."
                ) from error
            return Predictive.gaussian(mean, np.square(std))

        return predict
