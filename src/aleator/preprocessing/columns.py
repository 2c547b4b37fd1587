"""From a data frame with numbers, dates and text to a matrix."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from aleator.arrays import Array
from aleator.errors import InputError
from aleator.names import canonical

_MAX_CATEGORIES = 30


class Column(NamedTuple):
    """How one column becomes inputs. `low` and `high` span its training values, dates in days."""

    name: str
    kind: Literal["number", "date", "text", "unused"]
    low: float = 0.0
    high: float = 0.0
    categories: Sequence[str] = ()
    remark: str = ""

    def describe(self) -> str:
        if self.kind == "number":
            what = f"number, from {self.low:.6g} to {self.high:.6g}"
        elif self.kind == "date":
            first, last = (np.datetime64(int(day), "D") for day in (self.low, self.high))
            what = f"date, from {first} to {last}"
        else:
            what = f"text, {len(self.categories)} categories" if self.categories else "left out"
        return f'"{self.name}": {what}{self.remark}'

    def input_names(self) -> list[str]:
        if self.kind in ("number", "date"):
            return [self.name]
        return [f"{self.name} = {category}" for category in self.categories]

    def encode(self, values: pd.Series) -> Array:
        """Shape (rows, inputs). A missing number stays NaN; an unknown category is all zeros."""
        if self.kind == "unused":
            return np.empty((len(values), 0))
        if self.kind == "text":
            return pd.get_dummies(self._known(values), dtype=float).to_numpy()
        return _numbers(values, self.kind)[:, None]

    def is_outside(self, values: pd.Series) -> Array:
        """Beyond the training range, or of a category that the model has no input for."""
        if self.kind == "text":
            return self._known(values).isna() & values.notna().to_numpy()
        numbers = self.encode(values)
        return ((numbers < self.low) | (numbers > self.high)).sum(axis=1) > 0

    def _known(self, values: pd.Series) -> pd.Categorical:
        labels = _labels(values)
        return pd.Categorical(labels.where(labels.isin(self.categories)), self.categories)


def learn_columns(frame: pd.DataFrame) -> list[Column]:
    columns = [_learn(str(name), values) for name, values in frame.items()]
    if all(column.kind == "unused" for column in columns):
        reasons = "; ".join(column.describe() for column in columns) or "there is only the target"
        raise InputError(f"No column can serve as an input: {reasons}.")
    return columns


def encode(columns: Sequence[Column], frame: pd.DataFrame) -> Array:
    """The frame's columns are in the order of `columns`."""
    return np.hstack([column.encode(frame.iloc[:, i]) for i, column in enumerate(columns)])


def _learn(name: str, values: pd.Series) -> Column:
    missing = int(values.isna().sum())
    if missing == len(values):
        return Column(name, "unused", remark=", as it is empty")
    values = values.infer_objects()
    is_date = pd.api.types.infer_dtype(values) in ("date", "datetime", "datetime64")
    if is_date or pd.api.types.is_numeric_dtype(values):
        kind: Literal["number", "date"] = "date" if is_date else "number"
        numbers = _numbers(values, kind)
        remark = f"; {missing:,} missing, filled with the median and flagged" if missing else ""
        return Column(name, kind, float(np.nanmin(numbers)), float(np.nanmax(numbers)), (), remark)
    labels = _labels(values)
    numeric = pd.to_numeric(labels.dropna(), errors="coerce").notna()
    # pandas 3 calls its default type for text "str". Any other was chosen, so it means labels.
    is_plain = values.dtype.name in ("object", "str")
    if is_plain and numeric.mean() >= 0.5 and labels.nunique() > _MAX_CATEGORIES:
        raise InputError(
            f'Column "{name}" holds numbers as text. Convert it with pandas.to_numeric, or with '
            '.astype("category") if they are labels.'
        )
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    common = counts[counts > 1].head(_MAX_CATEGORIES)
    if len(counts) > len(values) / 2 or common.empty:
        return Column(name, "unused", remark=", as it is text that hardly repeats")
    rare = len(counts) - len(common)
    remark = f"; {rare:,} rarer ones count as unknown" if rare else ""
    remark += f"; {missing:,} missing" if missing else ""
    return Column(name, "text", categories=sorted(common.index), remark=remark)


def _labels(values: pd.Series) -> pd.Series:
    return values.astype(object).map(
        {value: canonical(value) for value in values.dropna().unique()}
    )


def _numbers(values: pd.Series, kind: str) -> Array:
    try:
        if kind == "date":
            values = (pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(
                days=1
            )
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f'Column "{values.name}" must hold {kind}s, as in training: {error}'
        ) from None
    if np.isinf(numbers).any():
        raise InputError(
            f'Column "{values.name}" has infinite values. Correct them, or make them NaN.'
        )
    return numbers
