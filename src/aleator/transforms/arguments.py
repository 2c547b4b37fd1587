"""What a caller passes in, as arrays and rows. NumPy alone would misread some of it in silence."""

import warnings
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.observations import Observations, units_of

Given = TypeVar("Given")


def check_same_order(**given: object) -> None:
    """Rows are paired by position, so pandas objects must not have the same rows in two orders."""
    indexed = [(n, v.index) for n, v in given.items() if isinstance(v, pd.Series | pd.DataFrame)]
    for name, index in indexed[1:]:
        first, order = indexed[0]
        if len(index) == len(order) and not index.equals(order) and set(index) == set(order):
            raise InputError(
                f"{first} and {name} have the same index in different orders. Align them with "
                f"{name}.loc[{first}.index], or give {name}.to_numpy() to pair rows by position."
            )


def as_numbers(values: Given, name: str) -> Given:
    """Masked values become NaN. Dates and durations are refused, as they have no unit here."""
    types = values.dtypes if isinstance(values, pd.DataFrame) else [getattr(values, "dtype", None)]
    if any(getattr(each, "kind", "") in ("m", "M") for each in types):
        raise InputError(
            f"{name} holds dates or durations. Convert them to numbers in a unit of your choice, "
            "as dividing by pandas.Timedelta(hours=1) does."
        )
    if isinstance(values, np.ma.MaskedArray):
        return cast(Given, np.ma.filled(values.astype(float), np.nan))
    return values


def target_rows(
    x: Array,
    targets: pd.DataFrame,
    groups: ArrayLike | None,
    sample_weight: ArrayLike | None,
    censored: ArrayLike | None,
    counts: ArrayLike | None,
    time: Array | None,
) -> dict[str, Observations]:
    """The arguments of `Regressor.fit` as all rows for each target, with NaN for its gaps."""
    labels, weights = _group_labels(groups), _for_each_row(sample_weight, len(x), "weight")
    units = _for_each_row(counts, len(x), "count")
    rows = slice(None) if units is None else units_of(units, x.shape[1])
    sides = _censoring(as_numbers(censored, "censored"), list(targets), len(x))
    return {
        name: Observations(
            x, y.to_numpy(float, na_value=np.nan), labels, weights, censoring, time=time
        )[rows]
        for (name, y), censoring in zip(targets.items(), sides.T, strict=True)
    }


def several_targets(y: ArrayLike) -> pd.DataFrame | None:
    """The targets, if there are two or more."""
    shape = getattr(y, "shape", None) or np.asarray(y).shape
    if len(shape) != 2 or shape[1] < 2:
        return None
    frame = pd.DataFrame(y).rename(columns=str)
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f'Two targets are named "{name}". Rename one.')
    for name, values in frame.infer_objects().items():
        if (
            not pd.api.types.is_numeric_dtype(values)
            or np.isinf(values.dropna().astype(float)).any()
        ):
            raise InputError(f'The target "{name}" must hold finite numbers, and NaN for a gap.')
        if values.count() < 2:
            raise InputError(f'The target "{name}" has fewer than two values. Leave it out.')
    return frame


def with_column(X: Any, column: str | int, names: list[str]) -> Any:
    """A data frame that lacks only this of a model's columns gets it, empty."""
    lacks_it = isinstance(X, pd.DataFrame) and set(names) ^ set(X) == {column}
    return X.reindex(columns=names) if lacks_it else X


def in_order_of(names: Sequence[str], y: Any) -> pd.DataFrame:
    """New values of a model's targets. A data frame of several says which is which."""
    frame = pd.DataFrame(as_numbers(y, "y")).rename(columns=str)
    if isinstance(y, pd.DataFrame) and len(names) > 1:
        for name in (name for name in names if name not in frame):
            raise InputError(f'y has no column "{name}". If it was not measured, fill it with NaN.')
        frame = frame[list(names)]
    if frame.shape[1] != len(names):
        raise InputError(f"y has {frame.shape[1]} columns, and the model {len(names)} targets.")
    return frame.set_axis(list(names), axis=1)


def _censoring(censored: Any, names: Sequence[str], rows: int) -> Array:
    """Shape (rows, targets). A data frame names the targets that it speaks of."""
    if censored is None:
        return np.zeros((rows, len(names)))
    if len(names) > 1 and isinstance(censored, pd.DataFrame):
        censored = censored.rename(columns=str)
        for name in censored.columns.difference(names):
            raise InputError(f'censored has the column "{name}", which is not a target.')
        censored = censored.reindex(columns=names, fill_value=0).astype(float)
    sides = np.asarray(censored)
    if sides.shape != (rows, len(names)) and (sides.shape, len(names)) != ((rows,), 1):
        each = f" and each of {len(names)} targets" if len(names) > 1 else ""
        raise InputError(
            f"Give censored one value for each of {rows} rows{each}, not {sides.shape}."
        )
    return sides.reshape(rows, -1)


def _group_labels(groups: ArrayLike | None) -> Array | None:
    if groups is None:
        return None
    if isinstance(groups, np.ndarray) and np.ma.is_masked(groups):
        raise InputError("groups has masked values. Leave those rows out, or give them a label.")
    values = np.asarray(groups)
    if values.size != len(values):
        raise InputError("groups takes one label for each row. Join its columns into one.")
    values = values.ravel()
    codes, distinct = pd.factorize(values, sort=True)
    if values.dtype.kind == "f" and (values % 1 > 0).any() and len(distinct) > 0.8 * len(values):
        warnings.warn(
            "The third argument of fit is groups, and these look like weights. If they are, give "
            "them as sample_weight.",
            stacklevel=4,
        )
    return codes


def _for_each_row(given: ArrayLike | None, rows: int, what: str) -> Array | None:
    if given is None:
        return None
    values = np.asarray(as_numbers(given, f"The {what}s"), dtype=float)
    if values.shape not in ((), (rows,)):
        raise InputError(f"Give one {what} for each of {rows} rows, not {values.shape}.")
    return np.broadcast_to(values, rows)
