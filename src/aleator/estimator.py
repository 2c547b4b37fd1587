"""Any of Aleator's models as a scikit-learn regressor."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from joblib import cpu_count
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    check_X_y,
    validate_data,
)

from aleator.core.arrays import Array
from aleator.core.errors import InputError, suggestion
from aleator.decisions import answers, batches
from aleator.decisions.joint import Joint, Requirements
from aleator.distributions.predictive import Predictive
from aleator.fitting.dependence import Dependence
from aleator.fitting.table import Answering, FitOptions, FittedTable, fit_targets
from aleator.fitting.trend.laws import by_name, knowledge
from aleator.models.folds import time_blocks
from aleator.models.registry import MODELS, build
from aleator.saving.table import load_table, save_table
from aleator.transforms.arguments import (
    as_numbers,
    check_same_order,
    in_order_of,
    several_targets,
    target_rows,
    with_column,
)
from aleator.transforms.clipping import COLUMNS
from aleator.transforms.columns import Column, encode, learn_columns, number_column

if TYPE_CHECKING:
    import torch

_MATRIX: dict[str, Any] = {"dtype": float, "ensure_all_finite": "allow-nan"}
_UNNAMED = "target"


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
    monotone
        By an input's name or position: 1 if the target rises with it, and -1 if it falls.
    laws
        By an input's name or position: "power", "exponential", "arrhenius_celsius" or
        "arrhenius_kelvin". The law carries the trend beyond the tested range.
    limit
        Winsorization: the share of training rows clipped in each tail of each column.
    clip
        Which columns `limit` applies to: "inputs", "target" or "both".
    calibration_fraction
        The share of rows kept out of training to make `predict_interval` conformal.
    device
        Where networks train: "cpu", "cuda", "cuda:1", a `torch.device`, or "auto" for a GPU if
        there is one.
    n_jobs
        How many cores "auto" uses to fit. None or -1 is all, and -2 all but one. The result is the
        same for any number.
    random_state
        The seed. With an integer, fitting again gives the same model.

    Attributes
    ----------
    columns_
        How each column of a data frame was treated; None after a fit to an array.
    compact_
        None, unless the model was loaded without its companion. Then it says in words how closely
        the compact model follows the full one.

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
        monotone: Mapping[Any, int] | None = None,
        laws: Mapping[Any, str] | None = None,
        limit: float = 0.0,
        clip: str = "both",
        calibration_fraction: float = 0.0,
        device: "str | torch.device" = "auto",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.model = model
        self.settings = settings
        self.bounds = bounds
        self.monotone = monotone
        self.laws = laws
        self.limit = limit
        self.clip = clip
        self.calibration_fraction = calibration_fraction
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state

    def set_params(self, **params: Any) -> Self:
        names = [name for name in params if name.startswith("settings__")]
        overrides = {name.removeprefix("settings__"): params.pop(name) for name in names}
        super().set_params(**params)
        if overrides:
            self.settings = {**(self.settings or {}), **overrides}
        return self

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        time: str | int | None = None,
        counts: ArrayLike | None = None,
    ) -> Self:
        """Fit the model to the rows of `X` and their targets `y`.

        Rows with the same label in `groups` stay together whenever the model holds rows out.
        `sample_weight` says how much each row counts beside the others. Only ratios matter.
        `time` is a column of `X`, by name or position: the level may then drift as time goes on.
        `counts` says how many units each row stands for, as if it were repeated that often.
        `censored` is 0 for a measured value, 1 if the true one is above `y` and -1 if it is below.
        A data frame `y` holds several targets, which may have gaps. `censored` then has its shape.
        """
        settings = {**(self.settings or {}), **self._bounds()}
        model = build(self.model, settings, str(self.device), self._threads())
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
        check_same_order(
            X=X, y=y, groups=groups, sample_weight=sample_weight, censored=censored, counts=counts
        )
        X, y = X if isinstance(X, pd.DataFrame) else as_numbers(X, "X"), as_numbers(y, "y")
        validate_data(self, X, y, skip_check_array=True)
        columns = learn_columns(X) if isinstance(X, pd.DataFrame) and len(X) else None
        x, frame = self._checked(encode(columns, X) if columns else X, y)
        check_consistent_length(x, groups, frame)
        if time is not None and groups is not None:
            raise InputError("Give groups or time, not both.")
        times = None if time is None else _time(x, columns, time)
        groups = groups if times is None else time_blocks(times)
        tables = target_rows(x, frame, groups, sample_weight, censored, counts, times)
        given_seed = int(self.random_state) if isinstance(self.random_state, Integral) else None
        seed = int(check_random_state(self.random_state).randint(2**31))
        fraction = float(self.calibration_fraction)
        seed = seed if given_seed is None else given_seed
        known = knowledge(self.monotone, self.laws, columns, self.n_features_in_)
        options = FitOptions(
            self.model, float(self.limit), self.clip, fraction, given_seed, *by_name(known)
        )
        targets = fit_targets(model, tables, seed, options, known)
        names = list(getattr(self, "feature_names_in_", ())) or None
        dependence = Dependence.of(list(targets.values()))
        settings = model.target.model_dump(mode="json")
        self._adopt(
            FittedTable(options, settings, targets, dependence, self.n_features_in_, names, columns)
        )
        answers.warn_of_contradictions(self.fitted_)
        return self

    def predict_distribution(self, X: ArrayLike) -> Predictive | Joint:
        """A `Predictive`, or a `Joint` for several targets."""
        x = self._predictable(X)
        if len(self.fitted_.targets) > 1:
            return answers.joint(self.fitted_, x)
        return self.fitted_.first.predict(x)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The predictive mean, and with `return_std` its standard deviation too."""
        x = self._predictable(X)
        if not return_std:
            return answers.for_each(self.fitted_, x, lambda fitted, rows: fitted.mean(rows))

        def moments(fitted: Answering, rows: Array) -> tuple[Array, Array]:
            p = fitted.predict(rows)
            return p.mean, p.std

        mean, std = answers.for_each(self.fitted_, x, moments)
        return mean, std

    def predict_interval(
        self, X: ArrayLike, level: float = 0.9, side: str = "both"
    ) -> tuple[Array, Array]:
        """Lower and upper bounds. For the `side` "upper" or "lower", the other bound is infinite.

        With a `calibration_fraction` they are conformal, and are infinite if the calibration rows
        are too few for the level.
        """
        x = self._predictable(X)
        lower, upper = answers.for_each(
            self.fitted_, x, lambda fitted, rows: fitted.interval(rows, level, side)
        )
        return lower, upper

    def tolerance_bound(
        self,
        X: ArrayLike,
        content: float = 0.9,
        confidence: float = 0.95,
        side: str = "lower",
        shape: str | None = None,
    ) -> Array:
        """With this `confidence`, at least the share `content` of new specimens is above the bound.

        For the `side` "upper" it is below. The defaults give the B-basis, and a content of 0.99
        the A-basis. After a fit with `groups` the specimens are of a new batch. A `shape`
        of "normal", "lognormal" or "weibull" assumes that law, as a handbook does.
        """
        x = self._predictable(X)
        return answers.tolerance_bounds(self.fitted_, x, content, confidence, side, shape)

    def solve(
        self,
        X: ArrayLike,
        column: str | int,
        limit: float,
        content: float = 0.9,
        confidence: float = 0.95,
        side: str = "lower",
        *,
        target: str | None = None,
    ) -> Array:
        """For each row, the value of `column` at which `tolerance_bound` is `limit`; or NaN.

        The column's own values in `X` do not count, and a data frame need not have it. The search
        goes a quarter of the training range beyond each end, and with a law much further.
        """
        x = self._predictable(with_column(X, column, list(getattr(self, "feature_names_in_", ()))))
        found = answers.solution(self.fitted_, x, column, limit, content, confidence, side, target)
        return found.values

    def check(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        censored: ArrayLike | None = None,
    ) -> batches.Check:
        """Whether new rows are `.consistent` with the model, with their `.shift` and `.spread`.

        Each group is a new batch, and without `groups` all rows are one. The result also has their
        `.coverage`, and `.batches` with a row for each.
        """
        check_same_order(X=X, y=y, groups=groups, censored=censored)
        x = self._predictable(X)
        targets = self.fitted_.whole("A check")
        frame = in_order_of(list(targets), y)
        check_consistent_length(x, groups, frame)
        tables = target_rows(x, frame, groups, None, censored, None, None)
        names = (
            [None]
            if groups is None
            else pd.factorize(np.ravel(groups), sort=True, use_na_sentinel=False)[1]
        )
        return batches.check(targets, tables, np.asarray(names))

    def importance(self) -> pd.DataFrame:
        """Each input's share in the variation of the "mean", and in that of the "noise".

        With several targets, the index has the target and the input.
        """
        check_is_fitted(self)
        return answers.importances(self.fitted_)

    def suggest(
        self,
        candidates: ArrayLike,
        count: int = 5,
        goal: str = "maximize",
        *,
        target: str | None = None,
        require: Requirements | None = None,
    ) -> Array:
        """The positions of the candidates to test next, best first.

        The goal is to "maximize" or "minimize" the `target`, by default the first, or to "learn"
        most about it. `require` has limits, such as `{"elongation": (8, None)}`, and the goal
        "meet" asks only for those.
        """
        x = self._predictable(candidates)
        return answers.next_tests(self.fitted_, x, count, goal, target, require)

    def novelty(self, X: ArrayLike) -> Array:
        """For each row, whether its inputs are jointly unlike any one target's training rows."""
        x = self._matrix(X)
        return answers.novelty(self.fitted_, x)

    def explain(self) -> str:
        """What the fit chose, in words. Empty for a model that makes no choices."""
        check_is_fitted(self)
        return answers.explanation(self.fitted_)

    def save(self, path: str | PathLike[str], keep_rows: bool = False) -> None:
        """Write `path`, which holds no training row, and its companion `path + ".private"`.

        With `keep_rows`, write one file that holds everything. A model without folds of its own
        is first fitted to five, unless a question has done that.
        """
        check_is_fitted(self)
        save_table(self.fitted_, Path(path), keep_rows)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.regressor_tags.poor_score = self.model == "constant"
        return tags

    def _checked(self, matrix: ArrayLike, y: ArrayLike) -> tuple[Array, pd.DataFrame]:
        rules = {"ensure_min_samples": 2, "estimator": self, **_MATRIX}
        if (frame := several_targets(y)) is not None:
            return check_array(matrix, **rules), frame
        x, values = check_X_y(matrix, y, y_numeric=True, **rules)
        name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
        return x, pd.DataFrame({_UNNAMED if name is None else str(name): values})

    def _adopt(self, fitted: FittedTable) -> Self:
        self.fitted_, self.columns_, self.n_features_in_ = fitted, fitted.columns, fitted.inputs
        self.compact_ = answers.compact_note(fitted)
        if fitted.names:
            self.feature_names_in_ = np.array(fitted.names, dtype=object)
        return self

    def _matrix(self, X: ArrayLike) -> Array:
        if self.__sklearn_is_fitted__() and (plain := self._skip_validation(X)) is not None:
            return plain
        check_is_fitted(self)
        if self.columns_ is None:
            return validate_data(self, as_numbers(X, "X"), reset=False, **_MATRIX)
        if issparse(X):
            raise TypeError("Sparse data was passed, but dense data is required. Use '.toarray()'.")
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(as_numbers(X, "X")))
        validate_data(self, X, reset=False, skip_check_array=True)
        if frame.empty:
            raise InputError("There are no rows to predict.")
        return encode(self.columns_, frame)

    def _skip_validation(self, X: Any) -> Array | None:
        """The input matrix, if `X` needs no checks: for one row they take longer than the model."""
        names = list(X.columns) if isinstance(X, pd.DataFrame) else []
        if names != list(getattr(self, "feature_names_in_", ())):
            return None
        if names and self.columns_ and len(X):
            return encode(self.columns_, X)
        is_plain = type(X) is np.ndarray and X.dtype == float and self.columns_ is None
        fits = is_plain and X.shape[1:] == (self.n_features_in_,) and len(X)
        return X if fits and not np.isinf(X).any() else None

    def _predictable(self, X: ArrayLike) -> Array:
        x = self._matrix(X)
        answers.warn_of_inputs(self.fitted_, x)
        return x

    def _threads(self) -> int:
        count = -1 if self.n_jobs is None else self.n_jobs
        if not isinstance(count, Integral) or count == 0:
            raise InputError(f"n_jobs must be a number of cores, or None for all, not {count!r}.")
        return int(count if count > 0 else max(cpu_count() + 1 + count, 1))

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


def _time(x: Array, columns: list[Column] | None, column: str | int) -> Array:
    values = x[:, number_column(columns, x.shape[1], column, "time")]
    if np.isnan(values).any():
        raise InputError(f'time: "{column}" must have a number or a date in every row.')
    return values


def load(path: str | PathLike[str], device: "str | torch.device" = "cpu") -> Regressor:
    """Read a model that `Regressor.save` or `aleator fit` wrote. No code in the file is run.

    With its companion beside it, this is the fitted model. Without, a compact one answers.
    """
    fitted = load_table(Path(path), str(device))
    settings = dict(fitted.settings)
    return Regressor(**fitted.options._asdict(), settings=settings, device=device)._adopt(fitted)
