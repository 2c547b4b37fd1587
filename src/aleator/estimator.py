"""Any of Aleator's models as a scikit-learn regressor."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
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
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    check_X_y,
    validate_data,
)

from aleator import __version__
from aleator.core.arrays import Array, Arrays, in_chunks, nest, unnest
from aleator.core.errors import InputError, suggestion
from aleator.core.observations import Observations, one_for_each, units_of
from aleator.decisions.experiments import check_request, choose
from aleator.decisions.importance import Inputs, importance
from aleator.decisions.joint import Joint, Limits, error_correlation
from aleator.decisions.tolerance import Tolerance, remarks
from aleator.distributions.predictive import Predictive
from aleator.fitting import conformal
from aleator.fitting.table import Target, censoring, fit_targets, labels, several
from aleator.models.registry import MODELS, build
from aleator.saving.file import read_model, write_model
from aleator.transforms.arguments import as_inputs, as_labels, as_numbers, check_same_order
from aleator.transforms.clipping import COLUMNS, Clipping
from aleator.transforms.columns import Column, encode, learn_columns, positions

if TYPE_CHECKING:
    import torch

_SIDES = ("both", "upper", "lower")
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
        counts: ArrayLike | None = None,
    ) -> Self:
        """Rows with the same label in `groups` stay together whenever the model holds rows out.

        `sample_weight` says how much each row counts beside the others. Only ratios matter.
        `counts` says how many units each row stands for, as if it were repeated that often.
        `censored` is 0 for a measured value, 1 if the true one is above `y` and -1 if it is below.
        A data frame `y` holds several targets, which may have gaps. `censored` then has its shape.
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
        check_same_order(
            X=X, y=y, groups=groups, sample_weight=sample_weight, censored=censored, counts=counts
        )
        X, y, groups = as_inputs(X), as_numbers(y, "y"), as_labels(groups, "groups")
        sample_weight, censored = (
            as_numbers(sample_weight, "sample_weight"),
            as_numbers(censored, "censored"),
        )
        validate_data(self, X, y, skip_check_array=True)
        columns = learn_columns(X) if isinstance(X, pd.DataFrame) and len(X) else None
        matrix = encode(columns, X) if columns else X
        x, frame = self._checked(matrix, y)
        check_consistent_length(x, groups, frame)
        weights, batches = None, labels(groups)
        if sample_weight is not None:
            weights = one_for_each(np.asarray(sample_weight, dtype=float), len(x))
        sides = censoring(censored, list(frame), len(x))
        tables = {
            name: Observations(x, values.to_numpy(float, na_value=np.nan), batches, weights, own)
            for (name, values), own in zip(frame.items(), sides.T, strict=True)
        }
        if counts is not None:
            given = one_for_each(np.asarray(as_numbers(counts, "counts"), float), len(x), "count")
            tables = {name: rows[units_of(given, x.shape[1])] for name, rows in tables.items()}
        clipping = Clipping(self.limit, self.clip)
        targets = fit_targets(model, tables, self._seed(), clipping, self.calibration_fraction)
        correlation = np.eye(1)
        if len(targets) > 1:
            correlation = error_correlation([target.record for target in targets])
        self._keep(self.model, columns, targets, correlation)
        self.parameters_ = {
            "limit": float(self.limit),
            "clip": self.clip,
            "calibration_fraction": float(self.calibration_fraction),
            "random_state": int(self.random_state)
            if isinstance(self.random_state, Integral)
            else None,
        }
        return self

    def predict_distribution(self, X: ArrayLike) -> Any:
        """A `Predictive`, or a `Joint` for several targets."""
        joint = self._joint(self._predictable(X))
        return joint if len(self.targets_) > 1 else joint[self.targets_[0].name]

    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        x = self._predictable(X)
        if not return_std:
            return self._for_each(lambda target: in_chunks(target.fitted.mean, x))

        def moments(target: Target, rows: Array) -> tuple[Array, Array]:
            p = target.fitted.predict(rows)
            return p.mean, p.std

        mean, std = self._for_each(lambda target: in_chunks(partial(moments, target), x))
        return mean, std

    def predict_interval(
        self, X: ArrayLike, level: float = 0.9, side: str = "both"
    ) -> tuple[Array, Array]:
        """Lower and upper bounds. For the `side` "upper" or "lower", the other bound is infinite.

        With a `calibration_fraction` they are conformal, and are infinite if the calibration rows
        are too few for the level.
        """
        x = self._predictable(X)

        def ends(target: Target, rows: Array) -> tuple[Array, Array]:
            return interval(target.fitted.predict(rows), target.calibration, level, side)

        lower, upper = self._for_each(lambda target: in_chunks(partial(ends, target), x))
        return lower, upper

    def tolerance_bound(
        self, X: ArrayLike, content: float = 0.9, confidence: float = 0.95, side: str = "lower"
    ) -> Array:
        """With this `confidence`, at least the share `content` of new specimens is above the bound.

        For the `side` "upper" it is below. The defaults give the B-basis, and a content of 0.99
        the A-basis. After a fit with `groups` the specimens are of a new batch.
        """
        x = self._predictable(X)

        def bound(target: Target) -> Array:
            tolerance = Tolerance(target.record, content, confidence, side)
            values = tolerance.bound(x, target.fitted.predict(x))
            self._warn(target, tolerance.cautions(x, values))
            return values

        return self._for_each(bound)

    def importance(self) -> pd.DataFrame:
        """Each input's share in the variation of the "mean", and in that of the "noise".

        With several targets, the index has the target and the input.
        """
        check_is_fitted(self)
        shares, numbered = {}, enumerate(np.arange(self.n_features_in_)[:, None])
        inputs: Inputs = positions(self.columns_) if self.columns_ else dict(numbered)
        for target in self.targets_:
            result = importance(target.record.fitted, inputs)
            self._warn(target, result.cautions())
            shares[target.name] = result.shares
        return pd.concat(shares, names=["target"]) if len(shares) > 1 else result.shares

    def suggest(
        self,
        candidates: ArrayLike,
        count: int = 5,
        goal: str = "maximize",
        *,
        target: str | None = None,
        require: Limits | None = None,
    ) -> Array:
        """The positions of the candidates to test next, best first.

        The goal is to "maximize" or "minimize" the `target`, by default the first, or to "learn"
        most about it. `require` has limits, such as `{"elongation": (8, None)}`.
        """
        x = self._predictable(candidates)
        check_request(count, goal, len(x))
        names = [each.name for each in self.targets_]
        if target is not None and target not in names:
            raise InputError(f'There is no target "{target}". {suggestion(target, names)}')
        record = self.targets_[0 if target is None else names.index(target)].record
        feasible, were_feasible = (
            in_chunks(lambda some: self._joint(some).probability(require), rows)
            if require
            else np.ones(len(rows))
            for rows in (x, record.rows.x)
        )
        return choose(record, x, count, goal, feasible, were_feasible)

    def novelty(self, X: ArrayLike) -> Array:
        """For each row, whether its inputs are jointly unlike any one target's training rows."""
        x = self._matrix(X)
        if self.fitted_.inputs is None:
            raise InputError("This model was saved without what novelty needs. Fit it again.")
        return np.any([target.fitted.is_novel(x) for target in self.targets_], axis=0)

    def explain(self) -> str:
        """What the fit chose, in words. Empty for a model that makes no choices."""
        check_is_fitted(self)
        return " ".join(
            self._about(target, text)
            for target in self.targets_
            if (text := " ".join(filter(None, [target.fitted.explain(), *remarks(target.kept)])))
        )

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
        self.export_arrays()  # which refuses another library's model
        arrays = self.targets_[0].arrays() | {"correlation": self.correlation_}
        for number, target in enumerate(self.targets_[1:], 1):
            arrays |= nest(f"target{number}", target.arrays())
        names = getattr(self, "feature_names_in_", None)
        description = {
            "version": __version__,
            "parameters": {
                "model": self.name_,
                # All of them, so that a later change of defaults does not reach this model.
                "settings": self.fitted_.model.settings.model_dump(mode="json"),
                **self.parameters_,
            },
            "targets": [target.name for target in self.targets_],
            "reading": self.reading_,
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

    def _checked(self, matrix: ArrayLike, y: ArrayLike) -> tuple[Array, pd.DataFrame]:
        rules = {"ensure_min_samples": 2, "estimator": self, **_MATRIX}
        if (frame := several(y)) is not None:
            return check_array(matrix, **rules), frame
        x, values = check_X_y(matrix, y, y_numeric=True, **rules)
        name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
        return x, pd.DataFrame({_UNNAMED if name is None else str(name): values})

    def _keep(
        self, name: str, columns: list[Column] | None, targets: list[Target], correlation: Array
    ) -> None:
        self.name_, self.columns_ = name, columns
        self.reading_: dict[str, Any] = {}  # how `aleator fit` read its file
        self.targets_, self.correlation_ = targets, correlation
        self.fitted_, self.calibration_ = targets[0].fitted, targets[0].calibration

    def _joint(self, x: Array) -> Joint:
        return Joint({t.name: t.fitted.predict(x) for t in self.targets_}, self.correlation_)

    def _for_each(self, answer: Callable[[Target], Any]) -> Array:
        """Several targets lie along a last axis."""
        answers = np.stack([answer(target) for target in self.targets_], axis=-1)
        return answers if len(self.targets_) > 1 else answers[..., 0]

    def _about(self, target: Target, text: str) -> str:
        return f'"{target.name}": {text}' if len(self.targets_) > 1 else text

    def _warn(self, target: Target, cautions: Iterable[str]) -> None:
        for caution in cautions:
            warnings.warn(self._about(target, caution), stacklevel=3)

    def _matrix(self, X: ArrayLike) -> Array:
        if self.__sklearn_is_fitted__() and (plain := self._as_it_is(X)) is not None:
            return plain
        check_is_fitted(self)
        X = as_inputs(X) if self.columns_ else as_numbers(X, "X")
        if self.columns_ is None:
            return validate_data(self, X, reset=False, **_MATRIX)
        if issparse(X):
            raise TypeError("Sparse data was passed, but dense data is required. Use '.toarray()'.")
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X))
        validate_data(self, X, reset=False, skip_check_array=True)
        if frame.empty:
            raise InputError("There are no rows to predict.")
        return encode(self.columns_, frame)

    def _as_it_is(self, X: Any) -> Array | None:
        """Numbers in the training's form. For one row, scikit-learn's checks outlast the model."""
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
        unforeseen = np.isnan(x).any(axis=0) & ~self.fitted_.preprocessing.imputation.flagged
        if self.fitted_.inputs is None and unforeseen.any():
            warnings.warn(
                "This older model fills missing inputs with their median, and does not widen its "
                "error bars for them. Fit it again.",
                stacklevel=3,
            )
        for name in self._with_unknown_labels(x):
            warnings.warn(
                f'"{name}" has labels that the model has never seen. Do not trust its answers or '
                "their error bars for those rows.",
                stacklevel=3,
            )
        return x

    def _with_unknown_labels(self, x: Array) -> list[str]:
        """Unless rare labels in training have shown what to expect of one."""
        texts = [column.name for column in self.columns_ or () if column.kind == "text"]
        inputs = positions(self.columns_ or ()) if texts else {}

        def has_unknown(rows: Array, name: str) -> bool:
            return bool((rows[:, inputs[name]].sum(axis=1) == 0).any())

        seen = [target.kept.rows.x for target in self.targets_ if target.kept]
        return [
            name
            for name in texts
            if has_unknown(x, name) and not all(has_unknown(rows, name) for rows in seen)
        ]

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
    clipping = Clipping(regressor.limit, regressor.clip)
    targets = [
        Target.from_arrays(own, model, clipping, unnest(f"target{i}", arrays) if i else arrays)
        for i, own in enumerate(description["targets"])
    ]
    columns = description["columns"] and [Column(**each) for each in description["columns"]]
    regressor._keep(name, columns, targets, arrays["correlation"])
    regressor.parameters_ = {k: v for k, v in parameters.items() if k not in ("model", "settings")}
    regressor.n_features_in_, regressor.reading_ = description["inputs"], description["reading"]
    if description["names"]:
        regressor.feature_names_in_ = np.array(description["names"], dtype=object)
    return regressor
