"""Any of Aleator's models as a scikit-learn regressor."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from aleator.arrays import Array, Arrays
from aleator.distributions.predictive import Predictive
from aleator.errors import InputError, suggestion
from aleator.models.fitting import TrainingSet, fit_models
from aleator.models.registry import build
from aleator.preprocessing.clipping import COLUMNS, Clipping


class Regressor(RegressorMixin, BaseEstimator):
    """A regression model that predicts a distribution, fitted exactly as the workflow fits it.

    Parameters
    ----------
    model
        A model's name, such as "hvbll", "gp_matern" or "extra_trees".
    settings
        Settings that replace the model's defaults, such as `{"epochs": 200}`.
    limit
        Winsorization: the share of training rows clipped in each tail of each column.
    clip
        Which columns `limit` applies to: "inputs", "target" or "both".
    device
        Where networks train: "cpu", "cuda", or "auto" for a GPU if there is one.
    random_state
        The seed. With an integer, fitting again gives the same model.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(size=(300, 1))
    >>> y = 2 * X[:, 0] + 0.3 * X[:, 0] * rng.normal(size=300)
    >>> model = Regressor(model="hvbll", random_state=0).fit(X, y)
    >>> quiet, noisy = model.predict_distribution([[0.1], [0.9]]).std
    >>> bool(noisy > 2 * quiet)
    True
    """

    def __init__(
        self,
        model: str = "hvbll",
        *,
        settings: Mapping[str, Any] | None = None,
        limit: float = 0.0,
        clip: str = "both",
        device: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.model = model
        self.settings = settings
        self.limit = limit
        self.clip = clip
        self.device = device
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        model = build(self.model, self.settings or {}, self.device)
        x, target = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2)
        if self.clip not in COLUMNS:
            raise InputError(f'clip cannot be "{self.clip}". {suggestion(str(self.clip), COLUMNS)}')
        clipping = Clipping(self.limit, self.clip)
        rows = TrainingSet(x, target.astype(float), self._seed(), clipping=clipping)
        (fitted,) = fit_models(model, [rows])
        fitted.predict(x[:1])  # a fit that diverged fails here, not at first use
        self.fitted_ = fitted
        return self

    def predict_distribution(self, X: ArrayLike) -> Predictive:
        check_is_fitted(self)
        return self.fitted_.predict(validate_data(self, X, dtype=float, reset=False))

    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        predictive = self.predict_distribution(X)
        return (predictive.mean, predictive.std) if return_std else predictive.mean

    def export_arrays(self) -> Arrays:
        """The fitted state, with its scaling, as plain arrays."""
        check_is_fitted(self)
        return self.fitted_.arrays()

    def _seed(self) -> int:
        generator = check_random_state(self.random_state)
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(generator.randint(2**31))
