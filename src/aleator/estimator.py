"""Any of Aleator's models as a scikit-learn regressor."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    check_X_y,
    validate_data,
)

from aleator import __version__
from aleator.arrays import Array, Arrays, nest, unnest
from aleator.distributions.predictive import Predictive
from aleator.errors import InputError, suggestion
from aleator.evaluation import conformal
from aleator.models.fitting import FittedModel, TrainingSet, fit_models
from aleator.models.folds import hold_out
from aleator.models.registry import MODELS, build
from aleator.observations import Observations
from aleator.preprocessing.clipping import COLUMNS, Clipping
from aleator.preprocessing.columns import Column, encode, learn_columns
from aleator.seeds import stream
from aleator.storage import read_model, write_model

if TYPE_CHECKING:
    import torch

_SIDES = ("both", "upper", "lower")
_MATRIX: dict[str, Any] = {"dtype": float, "ensure_all_finite": "allow-nan"}
_CHUNK_ROWS = 20_000


class Regressor(RegressorMixin, BaseEstimator):
    """A regression model that predicts a distribution, fitted exactly as the workflow fits it.

    Inputs may be missing (NaN). A data frame may also have text and date columns.

    Parameters
    ----------
    model
        A model's name, such as "auto", "hvbll" or "gp_matern", or the import path of your own.
    settings
        Settings that replace the model's defaults, such as `{"epochs": 200}`. In a grid search,
        `settings__epochs` names one of them.
    bounds
        The lowest and highest value that the target can have, with None for an open side. None
        alone is the whole line, and "infer" takes them from the training rows. By default the model
        "auto" infers them, and no other does.
    limit
        Winsorization: the share of training rows clipped in each tail of each column.
    clip
        Which columns `limit` applies to: "inputs", "target" or "both".
    calibration_fraction
        The share of rows kept out of training to make `predict_interval` conformal.
    device
        Where networks train: "cpu", "cuda", "cuda:1", a `torch.device`, or "auto" for a GPU if
        there is one.
    random_state
        The seed. With an integer, fitting again gives the same model.

    Attributes
    ----------
    columns_
        How each column of a data frame was treated; None after a fit to an array.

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
        model: str = "auto",
        *,
        settings: Mapping[str, Any] | None = None,
        bounds: tuple[float | None, float | None] | str | None = "default",
        limit: float = 0.0,
        clip: str = "both",
        calibration_fraction: float = 0.0,
        device: "str | torch.device" = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.model = model
        self.settings = settings
        self.bounds = bounds
        self.limit = limit
        self.clip = clip
        self.calibration_fraction = calibration_fraction
        self.device = device
        self.random_state = random_state

    def set_params(self, **params: Any) -> Self:
        names = [name for name in params if name.startswith("settings__")]
        own = {name.removeprefix("settings__"): params.pop(name) for name in names}
        super().set_params(**params)
        if own:
            self.settings = {**(self.settings or {}), **own}
        return self

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        censored: ArrayLike | None = None,
    ) -> Self:
        """Rows with the same label in `groups` stay together whenever the model holds rows out.

        `sample_weight` says how much each row counts beside the others. Only ratios matter.
        """
        model = build(self.model, {**(self.settings or {}), **self._bounds()}, str(self.device))
        if (
            str(self.device).startswith("cuda")
            and self.model in MODELS
            and "gpu" not in model.takes
        ):
            warnings.warn(
                f"The model {self.model} takes no GPU, and runs on the CPU.", stacklevel=2
            )
        if self.clip not in COLUMNS:
            raise InputError(f'clip cannot be "{self.clip}". {suggestion(str(self.clip), COLUMNS)}')
        if not 0 <= self.calibration_fraction <= 0.5:
            raise InputError("calibration_fraction must be from 0 to 0.5, such as 0.25.")
        validate_data(self, X, y, skip_check_array=True)
        columns = learn_columns(X) if isinstance(X, pd.DataFrame) and len(X) else None
        matrix = encode(columns, X) if columns else X
        x, target = check_X_y(
            matrix, y, y_numeric=True, ensure_min_samples=2, estimator=self, **_MATRIX
        )
        check_consistent_length(x, groups)
        seed = self._seed()
        rows = Observations(x, target.astype(float), _labels(groups))
        if censored is not None:
            rows = rows.with_censoring(np.asarray(censored))
        if sample_weight is not None:
            rows = rows.weighted(np.asarray(sample_weight, dtype=float))
        held = rows[:0]
        if self.calibration_fraction:
            rng = stream(seed, "calibration")
            kept, others = hold_out(len(rows), self.calibration_fraction, rng, rows.groups)
            rows, held = rows[kept], rows[others].thinned()
        (fitted,) = fit_models(
            model, [TrainingSet(rows, seed, None, Clipping(self.limit, self.clip))]
        )
        fitted.predict(x[:1])  # a fit that diverged fails here, not at first use
        self.fitted_, self.columns_, self.name_ = fitted, columns, self.model
        self.calibration_ = (
            conformal.residuals(fitted.predict(held.x), held.y) if len(held) else np.empty(0)
        )
        return self

    def predict_distribution(self, X: ArrayLike) -> Predictive:
        x = self._predictable(X)
        return self.fitted_.predict(x)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        x = self._predictable(X)
        # Two numbers a row are kept, and not the whole mixture.
        parts = (
            self.fitted_.predict(x[i : i + _CHUNK_ROWS]) for i in range(0, len(x), _CHUNK_ROWS)
        )
        mean, std = np.hstack([(part.mean, part.std) for part in parts])
        return (mean, std) if return_std else mean

    def predict_interval(
        self, X: ArrayLike, level: float = 0.9, side: str = "both"
    ) -> tuple[Array, Array]:
        """Lower and upper bounds. For the `side` "upper" or "lower", the other bound is infinite.

        With a `calibration_fraction` they are conformal, and are infinite if the calibration rows
        are too few for the level.
        """
        return interval(self.predict_distribution(X), self.calibration_, level, side)

    def novelty(self, X: ArrayLike) -> Array:
        """For each row, whether its inputs are jointly unlike those of the training rows."""
        x = self._matrix(X)
        if self.fitted_.inputs is None:
            raise InputError("This model was saved without what novelty needs. Fit it again.")
        return self.fitted_.is_novel(x)

    def explain(self) -> str:
        """What the fit chose, in words. Empty for a model that makes no choices."""
        check_is_fitted(self)
        return self.fitted_.explain()

    def export_arrays(self) -> Arrays:
        """The fitted state, with its preprocessing, as plain arrays."""
        check_is_fitted(self)
        if self.name_ not in MODELS:
            raise InputError(
                f"{self.name_} is not one of Aleator's models, so it could not be loaded without "
                "running its code. Save it with its own library, or fit a built-in model."
            )
        return self.fitted_.arrays()

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file that `aleator.load` reads on any machine, with or without a GPU."""
        arrays = nest("model", self.export_arrays()) | {"calibration": self.calibration_}
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else None
        names = getattr(self, "feature_names_in_", None)
        description = {
            "version": __version__,
            "parameters": {
                "model": self.name_,
                # All of them, so that a later change of defaults does not reach this model.
                "settings": self.fitted_.model.settings.model_dump(mode="json"),
                "limit": float(self.limit),
                "clip": self.clip,
                "calibration_fraction": float(self.calibration_fraction),
                "random_state": seed,
            },
            "inputs": self.n_features_in_,
            "names": None if names is None else list(names),
            "columns": [column._asdict() for column in self.columns_] if self.columns_ else None,
        }
        write_model(Path(path), description, arrays)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.regressor_tags.poor_score = self.model == "constant"
        return tags

    def _matrix(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        if self.columns_ is None:
            return validate_data(self, X, reset=False, **_MATRIX)
        if issparse(X):
            raise TypeError("Sparse data was passed, but dense data is required. Use '.toarray()'.")
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X))
        validate_data(self, X, reset=False, skip_check_array=True)
        if frame.empty:
            raise InputError("There are no rows to predict.")
        return encode(self.columns_, frame)

    def _predictable(self, X: ArrayLike) -> Array:
        x = self._matrix(X)
        unforeseen = np.isnan(x).any(axis=0) & ~self.fitted_.preprocessing.imputation.flagged
        if self.fitted_.inputs is None and unforeseen.any():
            warnings.warn(
                "This older model fills missing inputs with their median, and does not widen its "
                "error bars for them. Fit it again.",
                stacklevel=3,
            )
        return x

    def _bounds(self) -> dict[str, Any]:
        if isinstance(self.bounds, str):
            return {} if self.bounds == "default" else {"target_bounds": self.bounds}
        ends = np.ravel(
            np.array([None, None] if self.bounds is None else self.bounds, dtype=object)
        )
        if len(ends) != 2:
            raise InputError(f"bounds must be a pair, such as (0, None), not {self.bounds}.")
        given = [None if end is None or abs(float(end)) == np.inf else float(end) for end in ends]
        return {"target_bounds": None if given == [None, None] else given}

    def _seed(self) -> int:
        generator = check_random_state(self.random_state)
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(generator.randint(2**31))


def _labels(groups: ArrayLike | None) -> Array | None:
    if groups is None:
        return None
    values = np.asarray(groups)
    labels, distinct = pd.factorize(values, sort=True)
    if values.dtype.kind == "f" and (values % 1 > 0).any() and len(distinct) > 0.8 * len(values):
        warnings.warn(
            "The third argument of fit is groups, and these look like weights. If they are, give "
            "them as sample_weight.",
            stacklevel=3,
        )
    return labels


def interval(
    predictive: Predictive, calibration: Array, level: float, side: str
) -> tuple[Array, Array]:
    """Conformal if there are calibration residuals, and otherwise the model's own quantiles."""
    if side not in _SIDES:
        raise InputError(f'The side cannot be "{side}". {suggestion(side, _SIDES)}')
    if not 0 < level < 1:
        raise InputError(f"The level must be between 0 and 1, such as 0.9, not {level}.")
    if len(calibration):
        return conformal.interval(predictive, calibration, level, side)
    if side == "both":
        return predictive.interval(level)
    endless = np.full(len(predictive), np.inf)
    if side == "upper":
        return -endless, predictive.quantile(level)
    return predictive.quantile(1 - level), endless


def load(path: str | PathLike[str], device: "str | torch.device" = "cpu") -> Regressor:
    """Read a model that `Regressor.save` or `aleator fit` wrote. No code in the file is run."""
    description, arrays = read_model(Path(path))
    parameters = description["parameters"]
    name = parameters["model"]
    if name not in MODELS:
        raise InputError(f'{path} holds the model "{name}", which this Aleator lacks. Upgrade it.')
    schema = MODELS[name].settings
    parameters["settings"] = schema.added() | parameters["settings"]
    # A default would stand for a behaviour that the model was never fitted with.
    for setting in sorted(set(schema.model_fields) - set(parameters["settings"])):
        raise InputError(f'{path} lacks the setting "{setting}". Fit and save the model again.')
    regressor = Regressor(**parameters, device=device)
    model = build(name, parameters["settings"], str(device))
    regressor.fitted_ = FittedModel.from_arrays(model, unnest("model", arrays))
    regressor.name_, regressor.calibration_ = name, arrays["calibration"]
    regressor.columns_ = description["columns"] and [
        Column(**each) for each in description["columns"]
    ]
    regressor.n_features_in_ = description["inputs"]
    if description["names"]:
        regressor.feature_names_in_ = np.array(description["names"], dtype=object)
    return regressor
