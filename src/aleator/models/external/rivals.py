"""Other libraries' models, set up as a careful user would. Settings go to their constructors."""

import os
from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.core.seeds import derive_seed
from aleator.distributions.from_quantiles import LEVELS, from_quantiles
from aleator.distributions.predictive import Predictive
from aleator.models.external.estimators import (
    Estimator,
    Learner,
    by_errors,
    error_quantiles,
    fit,
    held_out_errors,
)
from aleator.models.external.importing import load_own
from aleator.models.folds import Fold
from aleator.models.interface import Predictor, Task
from aleator.models.settings import ExternalSettings

_PATIENCE = 50


class Rival(Estimator):
    path: ClassVar[str]
    defaults: ClassVar[dict[str, Any]] = {}
    # A default gives way to a setting under any other name that its library has for it.
    synonyms: ClassVar[dict[str, set[str]]] = {}

    def __init__(self, settings: ExternalSettings, device: str = "cpu") -> None:
        given = settings.model_extra or {}
        self._replaced = {name for name, others in self.synonyms.items() if others & set(given)}
        given = {k: v for k, v in self.defaults.items() if k not in self._replaced} | given
        path = given.pop("estimator", self.path)
        super().__init__((path, load_own(path), given), device)


class _Boosted(Rival):
    """Five models, each stopped early on its fold. Their held-out errors are the spread."""

    def stopping(self, held: Observations) -> dict[str, Any]:
        return {"eval_set": [(held.x, held.y)]}

    def fitted(self, task: Task) -> Predictor:
        def trained(fold: Fold) -> Learner:
            seed = {"random_state": derive_seed(task.seed, "estimator")}
            seed = {} if "random_state" in self._replaced else seed
            return fit(self.make(task.seed, **seed), fold.training, **self.stopping(fold.held))

        errors, estimators = held_out_errors(task, trained)
        return partial(by_errors, estimators, error_quantiles(errors, task.training))


class CatBoost(_Boosted):
    path = "catboost:CatBoostRegressor"
    defaults: ClassVar = {
        "iterations": 1000,
        "learning_rate": 0.06,
        "early_stopping_rounds": _PATIENCE,
        "thread_count": 1,
        "verbose": False,
        "allow_writing_files": False,
    }
    synonyms: ClassVar = {
        "iterations": {"n_estimators", "num_boost_round", "num_trees"},
        "learning_rate": {"eta"},
        "early_stopping_rounds": {"od_wait", "od_type"},
        "verbose": {"silent", "logging_level"},
        "random_state": {"random_seed"},
    }


class LightGbm(_Boosted):
    path = "lightgbm:LGBMRegressor"
    defaults: ClassVar = {
        "n_estimators": 2000,
        "learning_rate": 0.04,
        "min_child_samples": 5,
        "subsample": 0.8,
        "subsample_freq": 1,
        "early_stopping_round": _PATIENCE,
        "n_jobs": 1,
        "verbose": -1,
    }

    def stopping(self, held: Observations) -> dict[str, Any]:
        return {"eval_X": held.x, "eval_y": held.y}


class NgBoost(Rival):
    """Stopped early, without which its variance shrinks onto the training rows."""

    path = "ngboost:NGBRegressor"
    defaults: ClassVar = {"n_estimators": 1000, "learning_rate": 0.02, "verbose": False}

    def fitted(self, task: Task) -> Predictor:
        part, estimator = task.with_validation(0.2), self.make(task.seed)
        held = {"X_val": part.held.x, "Y_val": part.held.y}
        fit(estimator, part.training, **held, early_stopping_rounds=_PATIENCE)
        return partial(self._predict, estimator)

    @staticmethod
    def _predict(estimator: Any, x: Array) -> Predictive:
        distribution = estimator.pred_dist(x, max_iter=estimator.best_val_loss_itr + 1).dist
        return Predictive.gaussian(distribution.mean(), distribution.var())


class QuantileForest(Rival):
    path = "quantile_forest:RandomForestQuantileRegressor"
    defaults: ClassVar = {"n_estimators": 300, "min_samples_leaf": 3, "max_samples_leaf": None}


class Conformal(Rival):
    """A cross-conformal predictive system around the setting `estimator` (Vovk et al. 2020).

    Held-out errors are divided by the size that a forest expects of them, so widths follow the row.
    """

    path = "sklearn.ensemble:ExtraTreesRegressor"

    def fitted(self, task: Task) -> Predictor:
        errors = held_out_errors(task, lambda fold: fit(self.make(task.seed), fold.training))[0]
        seed = derive_seed(task.seed, "sizes")
        sizes = RandomForestRegressor(min_samples_leaf=15, max_features=0.5, random_state=seed)
        absolute, least = task.changed(y=np.abs(errors)), 0.1 * np.abs(errors).mean() + 1e-9
        misses, forests = held_out_errors(absolute, lambda fold: fit(clone(sizes), fold.training))
        ratios = error_quantiles(errors / (absolute.y - misses + least), task.training)
        return partial(
            self._predict, fit(self.make(task.seed), task.training), forests, least, ratios
        )

    @staticmethod
    def _predict(
        estimator: Any, forests: list[Any], least: float, ratios: Array, x: Array
    ) -> Predictive:
        size = np.mean([forest.predict(x) for forest in forests], axis=0) + least
        return from_quantiles(
            LEVELS, np.reshape(estimator.predict(x), (-1, 1)) + np.outer(size, ratios)
        )


class _Pretrained(Rival):
    def fitted(self, task: Task) -> Predictor:
        # Or TabPFN would wait at the terminal for its licence to be accepted.
        os.environ.setdefault("TABPFN_NO_BROWSER", "1")
        device = {} if self.device == "auto" else {"device": self.device}
        return partial(self.predict, fit(self.make(task.seed, **device), task.training))

    def device_name(self) -> str:
        from aleator.training.devices import device_name  # torch is slow to import

        return device_name(self.device)

    @staticmethod
    @abstractmethod
    def predict(estimator: Any, x: Array) -> Predictive: ...


class TabPfn(_Pretrained):
    path = "tabpfn:TabPFNRegressor"
    defaults: ClassVar = {"ignore_pretraining_limits": True}

    @staticmethod
    def predict(estimator: Any, x: Array) -> Predictive:
        by_level = estimator.predict(x, output_type="quantiles", quantiles=LEVELS.tolist())
        return from_quantiles(LEVELS, np.column_stack(by_level))


class TabIcl(_Pretrained):
    path = "tabicl:TabICLRegressor"

    @staticmethod
    def predict(estimator: Any, x: Array) -> Predictive:
        return from_quantiles(
            LEVELS, estimator.predict(x, output_type="quantiles", alphas=LEVELS.tolist())
        )
