"""An estimator in scikit-learn's style as a model, whatever it says of its own errors."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, cast

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import derive_seed
from aleator.distributions.from_quantiles import LEVELS, from_quantiles
from aleator.distributions.predictive import Predictive
from aleator.models.folds import Fold, cross_fit, make_folds
from aleator.models.interface import Fit, Predictor, SequentialModel, Task

# For an estimator that needs a fit for each.
_FEW_LEVELS = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
_QUANTILE_LOSSES = ("quantile", "reg:quantileerror")


class Learner(Protocol):
    """Another library's estimator."""

    fit: Callable[..., object]
    predict: Callable[..., Array]


class Estimator(SequentialModel[tuple[str, Any, dict[str, Any]]]):
    """Its settings are a name, what makes the estimator, and the arguments for that.

    All of its spread counts as noise. The state holds Python objects, so it cannot be saved.
    """

    def __str__(self) -> str:
        return self.settings[0]

    def fit_one(self, task: Task) -> Fit:
        holder = np.empty((), dtype=object)
        holder[()] = self.fitted(task)
        return Fit({"estimator": holder})

    def predictor(self, state: Arrays) -> Predictor:
        predict: Predictor = state["estimator"].item()
        return predict

    def make(self, seed: int, **changes: Any) -> Learner:
        name, maker, settings = self.settings
        try:
            estimator = maker(**settings | changes)
        except TypeError as error:
            raise InputError(f"{name} does not take the settings {settings}: {error}") from error
        seeds = [
            n for n in _parameters(estimator) if n.endswith("random_state") and n not in settings
        ]
        if seeds:
            estimator.set_params(**dict.fromkeys(seeds, derive_seed(seed, "estimator")))
        return cast(Learner, estimator)

    def fitted(self, task: Task) -> Predictor:
        estimator = self.make(task.seed)
        if level := _level_parameter(estimator):
            each = [
                fit(self.make(task.seed, **{level: float(q)}), task.training) for q in _FEW_LEVELS
            ]
            return partial(_by_several, each)
        fit(estimator, task.training)
        if hasattr(estimator, "pred_dist"):
            return partial(_by_ngboost, estimator)
        for way in (_by_std, _by_quantiles):
            try:
                way(estimator, task.x[:2])
            except (TypeError, ValueError):  # it has no such argument, or ignored it
                continue
            return partial(way, estimator)
        if (shape := np.shape(estimator.predict(task.x[:2]))) not in ((2,), (2, 1)):
            return partial(_by_columns, estimator, self._stated_levels(estimator, shape))
        errors = held_out_errors(task, lambda fold: fit(self.make(task.seed), fold.training))[0]
        return partial(by_errors, [estimator], error_quantiles(errors, task.training))

    def _stated_levels(self, estimator: Any, shape: tuple[int, ...]) -> Array:
        given = _parameters(estimator) | vars(estimator) | self.settings[2]
        names = ("quantiles", "default_quantiles", "quantile_alpha", "q", "loss_function")
        for value in (given.get(name) for name in names):
            levels = re.findall(r"0?\.\d+", value) if isinstance(value, str) else value
            if np.shape(levels) == shape[1:]:
                return np.array(levels, dtype=float)
        raise InputError(
            f"{self} predicts several numbers for a row. If they are quantiles, give their levels "
            "in a setting or an attribute named quantiles."
        )


def fit(estimator: Learner, rows: Observations, **options: Any) -> Learner:
    weights = {} if rows.weights is None else {"sample_weight": rows.weights}
    estimator.fit(rows.x, rows.y, **weights, **options)
    return estimator


def takes_weights(maker: Any) -> bool:
    return hasattr(maker, "fit") and "sample_weight" in inspect.signature(maker.fit).parameters


def held_out_errors(task: Task, trained: Callable[[Fold], Any]) -> tuple[Array, list[Any]]:
    """Each row's error under the estimator that is `trained` without its fold, and those five."""
    folds = make_folds(task.training, task.seed, join_copies=False)
    estimators = [trained(fold) for fold in folds]
    held = cross_fit(folds, lambda fold: np.ravel(estimators[fold.number].predict(fold.held.x)))
    return task.y - held.predicted, estimators


def error_quantiles(errors: Array, rows: Observations) -> Array:
    """At LEVELS. The k-th of n errors has the level k / (n + 1), as in conformal prediction."""
    if rows.weights is None:
        return np.quantile(errors, LEVELS, method="weibull")
    return np.quantile(errors, LEVELS, weights=rows.weights, method="inverted_cdf")


def by_errors(estimators: list[Any], errors: Array, x: Array) -> Predictive:
    mean = np.mean([np.ravel(each.predict(x)) for each in estimators], axis=0)
    return from_quantiles(LEVELS, mean[:, None] + errors)


def _parameters(estimator: Any) -> dict[str, Any]:
    return dict(estimator.get_params()) if hasattr(estimator, "get_params") else {}


def _level_parameter(estimator: Any) -> str | None:
    """The name of the level, for an estimator that is set to learn a single quantile."""
    given = _parameters(estimator)
    losses = [given.get(name) for name in ("loss", "objective")]
    if any(loss in _QUANTILE_LOSSES for loss in losses if isinstance(loss, str)):
        name = next((n for n in ("quantile", "quantile_alpha") if n in given), "alpha")
        return name if np.ndim(given.get(name, 0)) == 0 else None
    return "quantile" if isinstance(given.get("quantile"), float) and losses == [None] * 2 else None


def _by_std(estimator: Any, x: Array) -> Predictive:
    answer = estimator.predict(x, return_std=True)
    if not isinstance(answer, tuple | list):
        raise TypeError("return_std was ignored")
    mean, std = answer
    return Predictive.gaussian(mean, np.square(std))


def _by_quantiles(estimator: Any, x: Array) -> Predictive:
    quantiles = np.asarray(estimator.predict(x, quantiles=LEVELS.tolist()))
    if quantiles.shape != (len(x), len(LEVELS)):
        quantiles = quantiles.reshape(len(LEVELS), len(x)).T
    return from_quantiles(LEVELS, quantiles)


def _by_columns(estimator: Any, levels: Array, x: Array) -> Predictive:
    return from_quantiles(levels, np.reshape(estimator.predict(x), (len(x), -1)))


def _by_several(estimators: list[Any], x: Array) -> Predictive:
    return from_quantiles(_FEW_LEVELS, np.column_stack([each.predict(x) for each in estimators]))


def _by_ngboost(estimator: Any, x: Array) -> Predictive:
    distribution = estimator.pred_dist(x).dist
    return Predictive.gaussian(distribution.mean(), distribution.var())
