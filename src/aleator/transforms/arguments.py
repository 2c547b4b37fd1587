"""Checks of what a caller passes in, for what NumPy would turn into wrong numbers in silence."""

from typing import Any

import numpy as np
import pandas as pd

from aleator.core.errors import InputError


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


def as_numbers(values: Any, name: str) -> Any:
    """Masked values become NaN. Dates and durations are refused, as they have no unit here."""
    types = values.dtypes if isinstance(values, pd.DataFrame) else [getattr(values, "dtype", None)]
    if any(getattr(each, "kind", "") in ("m", "M") for each in types):
        raise InputError(
            f"{name} holds dates or durations. Convert them to numbers in a unit of your choice, "
            "as dividing by pandas.Timedelta(hours=1) does."
        )
    return np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else values


def as_inputs(values: Any) -> Any:
    """The columns of a data frame keep their kinds."""
    return values if isinstance(values, pd.DataFrame) else as_numbers(values, "X")


def as_labels(values: Any, name: str) -> Any:
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise InputError(f"{name} has masked values. Leave those rows out, or give them a label.")
    return values
