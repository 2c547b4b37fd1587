"""Distributions and their scores through scikit-learn's pipelines and searches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from aleator.core.errors import InputError, suggestion
from aleator.distributions.predictive import Predictive
from aleator.evaluation.scores import covered, events_at, log_scores
from aleator.transforms.arguments import as_numbers, check_same_order
from aleator.transforms.bounds import find_piles, infer_bounds

_NAMES = ("nll", "crps", "coverage")


def predict_distribution(estimator: Any, X: ArrayLike) -> Predictive:
    """The distribution from a `Regressor`, or from a `Pipeline` or search that ends in one."""
    if isinstance(estimator, Pipeline):
        inputs = estimator[:-1].transform(X) if len(estimator) > 1 else X
        return predict_distribution(estimator[-1], inputs)
    if hasattr(estimator, "best_estimator_"):
        return predict_distribution(estimator.best_estimator_, X)
    if not hasattr(estimator, "predict_distribution"):
        raise InputError(f"{type(estimator).__name__} gives no distribution. End in a Regressor.")
    predictive: Predictive = estimator.predict_distribution(X)
    return predictive


@dataclass(frozen=True)
class _Scorer:
    """A score of predictive distributions, called as scikit-learn calls its scorers."""

    name: str
    level: float

    def __call__(
        self, estimator: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        check_same_order(X=X, y=y, sample_weight=sample_weight)
        p, target = (
            predict_distribution(estimator, X),
            np.asarray(as_numbers(y, "y"), dtype=float).ravel(),
        )
        if not isinstance(p, Predictive):
            raise InputError("A scorer takes one target. Score a model for each target in turn.")
        if self.name == "coverage":
            values = covered(p, target, np.array([self.level]))[:, 0]
        elif self.name == "crps":
            values = -p.crps(target)
        else:
            # The targets' own piles, so that candidates without any are scored on the same events.
            piles = {*find_piles(target, *infer_bounds(target)), *target[p.mass(target) > 0]}
            values = -log_scores(p, target, events_at(piles, target))
        weights = None if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(values, weights=weights))

    def _accept_sample_weight(self) -> bool:
        """A search asks this of a scorer before it passes on the weights of the test rows."""
        return True


def scorer(name: str, level: float = 0.9) -> _Scorer:
    """A score for the `scoring` of `cross_validate` or `GridSearchCV`.

    "nll" and "crps" are negated, so that higher is better. "coverage" is the share of rows inside
    the model's own central interval of that `level`: watch it, and do not maximise it.
    """
    if name not in _NAMES:
        raise InputError(f'There is no scorer "{name}". {suggestion(name, _NAMES)}')
    if not 0 < level < 1:
        raise InputError(f"The level must be between 0 and 1, such as 0.9, not {level}.")
    return _Scorer(name, level)
