"""From a data frame with numbers, dates and text to a matrix."""

import re
import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from aleator.core.arrays import Array
from aleator.core.errors import InputError, suggestion
from aleator.core.names import (
    canonical,
    is_symbol,
    kept_apart,
    labels_of,
    quoted,
    spelling,
    spellings,
)

# The most common categories get an input each: as many as fit these cells, within these limits.
_CATEGORY_CELLS, _FEW_CATEGORIES, _MAX_CATEGORIES = 5_000_000, 30, 200
_MAX_INPUTS, _MAX_CELLS = 4000, 50_000_000
_WHOLE = re.compile(r"^(-?\d+)\.0$")


class Column(NamedTuple):
    """How one column becomes inputs. `low` and `high` span its training values.

    A date counts in days, and a duration in hours.

    With `blank_is_gap`, a blank label is one that is not known, and not a category of its own.
    Case counts in the labels that are `apart`. `symbols` has others whose case could count.
    `spelt` has each category as the table spelt it.
    """

    name: str
    kind: Literal["number", "date", "duration", "text", "unused"]
    low: float = 0.0
    high: float = 0.0
    categories: Sequence[str] = ()
    remark: str = ""
    blank_is_gap: bool = False
    apart: Sequence[str] = ()
    symbols: Sequence[str] = ()
    spelt: Sequence[str] = ()

    def describe(self) -> str:
        if self.kind in ("number", "duration"):
            what = f"{self.kind}, from {self.low:.6g} to {self.high:.6g}"
        elif self.kind == "date":
            first, last = (np.datetime64(int(day), "D") for day in (self.low, self.high))
            what = f"date, from {first} to {last}"
        else:
            what = f"text, {len(self.categories)} categories" if self.categories else "left out"
        return f'"{self.name}": {what}{self.remark}'

    def input_names(self) -> list[str]:
        if self.kind in ("number", "date", "duration"):
            return [self.name]
        return [f"{self.name} = {category}" for category in self.categories]

    def encode(self, values: pd.Series) -> Array:
        """Shape (rows, inputs). A missing number stays NaN; an unknown category is all zeros."""
        if self.kind == "unused":
            return np.empty((len(values), 0))
        if self.kind == "text":
            dummies = pd.get_dummies(self._known(values), dtype=float).to_numpy()
            return np.where(values.isna().to_numpy()[:, None] & self.blank_is_gap, np.nan, dummies)
        return _numbers(values, self.kind)[:, None]

    def is_outside(self, values: pd.Series) -> Array:
        """Beyond the training range, or of a category that the model has no input for."""
        if self.kind == "text":
            return self._known(values).isna() & values.notna().to_numpy()
        numbers = self.encode(values)
        return ((numbers < self.low) | (numbers > self.high)).sum(axis=1) > 0

    def _known(self, values: pd.Series) -> pd.Categorical:
        labels, seen = _labels(values, self.apart), {canonical(s): s for s in self.symbols}
        for new in map(spelling, values.dropna().unique() if seen else ()):
            if is_symbol(new) and (old := seen.get(new.casefold(), new)) != new:
                warnings.warn(
                    f'In "{self.name}", "{new}" is taken for the training label "{old}". If it is '
                    "something else, the model knows nothing of it.",
                    stacklevel=2,
                )
        # A gap turns a column of codes into floats, so 1.0 is 1 unless it is a label of its own.
        by_code = {_WHOLE.sub(r"\1", category): category for category in self.categories}
        known = {
            label: label if label in self.categories else by_code.get(_WHOLE.sub(r"\1", label))
            for label in labels.dropna().unique()
        }
        return pd.Categorical(labels.astype(object).map(known), self.categories)


def learn_columns(frame: pd.DataFrame) -> list[Column]:
    columns = [_learn(str(name), values) for name, values in frame.items()]
    if all(column.kind == "unused" for column in columns):
        reasons = "; ".join(column.describe() for column in columns) or "there is only the target"
        raise InputError(
            f"No column can serve as an input: {reasons}. If all rows are of one condition, add a "
            "column with the same number in each."
        )
    inputs = {column.name: len(column.input_names()) for column in columns}
    total, most = sum(inputs.values()), min(_MAX_INPUTS, _MAX_CELLS // len(frame))
    if total > max(most, 2 * len(columns)):
        raise InputError(
            f"Each label becomes an input, which makes {total:,} of these columns. With "
            f"{len(frame):,} rows, at most {most:,} fit in memory. Leave out columns with many "
            f"labels, such as {quoted(sorted(inputs, key=lambda name: -inputs[name])[:3])}."
        )
    return columns


def encode(columns: Sequence[Column], frame: pd.DataFrame) -> Array:
    """The frame's columns are in the order of `columns`."""
    if all(c.kind == "number" for c in columns) and all(t in (float, int) for t in frame.dtypes):
        numbers = np.array(frame, dtype=float, order="C")
        if not np.isinf(numbers).any():
            return numbers
    return np.hstack([column.encode(frame.iloc[:, i]) for i, column in enumerate(columns)])


def positions(columns: Sequence[Column]) -> dict[str, Array]:
    """By name, the inputs that each column becomes."""
    ends = np.cumsum([len(column.input_names()) for column in columns])
    parts = np.split(np.arange(ends[-1]), ends[:-1])
    return {column.name: inputs for column, inputs in zip(columns, parts, strict=True)}


def number_column(
    columns: Sequence[Column] | None, inputs: int, given: str | int, role: str
) -> int:
    """Where in the matrix a column of numbers or dates lies, given by its name or position."""
    columns = columns or [Column(str(i), "number") for i in range(inputs)]
    by_name = {column.name: column for column in columns}
    name = (
        dict(enumerate(by_name)).get(int(given), "") if isinstance(given, Integral) else str(given)
    )
    if name not in by_name:
        raise InputError(f'{role}: X has no column "{given}". {suggestion(str(given), by_name)}')
    if by_name[name].kind in ("text", "unused"):
        raise InputError(f'{role}: "{given}" must have a number or a date in every row.')
    return int(positions(columns)[name][0])


def _learn(name: str, values: pd.Series) -> Column:
    missing = int(values.isna().sum())
    if missing == len(values):
        return Column(name, "unused", remark=", as it is empty")
    values = values.infer_objects()
    if (kind := _kind_of_time(values)) or pd.api.types.is_numeric_dtype(values):
        kind = kind or "number"
        numbers = _numbers(values, kind)
        remark = f"; {missing:,} missing" if missing else ""
        return Column(name, kind, float(np.nanmin(numbers)), float(np.nanmax(numbers)), (), remark)
    distinct = values.dropna().unique()
    apart = kept_apart(distinct)
    labels = _labels(values, apart)
    numeric = pd.to_numeric(labels.dropna(), errors="coerce").notna()
    # pandas 3 calls its default type for text "str". Any other was chosen, so it means labels.
    is_plain = values.dtype.name in ("object", "str")
    if is_plain and numeric.mean() >= 0.5 and labels.nunique() > _FEW_CATEGORIES:
        raise InputError(
            f'Column "{name}" holds numbers as text. Convert it with pandas.to_numeric, or with '
            '.astype("category") if they are labels.'
        )
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    most = min(max(_CATEGORY_CELLS // len(values), _FEW_CATEGORIES), _MAX_CATEGORIES)
    common = counts[counts > 1].head(most)
    if len(counts) > len(values) / 2 or common.empty:
        if is_plain and labels.dropna().astype(str).str.match(r"\d{1,4}[-/.]\d\d?[-/.]\d").all():
            remedy = "Convert it with pandas.to_datetime."
            warnings.warn(f'Column "{name}" is text, and is left out. {remedy}', stacklevel=2)
        return Column(name, "unused", remark=", as it is text that hardly repeats")
    rare = len(counts) - len(common)
    remark = f"; {rare:,} rarer ones count as unknown" if rare else ""
    remark += f"; {missing:,} missing" if missing else ""
    groups = [group for key, group in spellings(distinct).items() if key in common.index]
    if merged := [group for group in groups if len(group) > 1]:
        remark += f"; case does not count, so {quoted(merged[0])} are one"
    remark += f"; {quoted(apart[:6])} are kept apart" if apart else ""
    symbols = [each for group in groups for each in group if is_symbol(each)]
    categories = sorted(common.index)
    spelling_of = {label: spelling(value) for value, label in labels_of(distinct, apart).items()}
    spelt = [spelling_of[category] for category in categories]
    return Column(name, "text", 0, 0, categories, remark, not missing, apart, symbols, spelt)


def _kind_of_time(values: pd.Series) -> Literal["number", "date", "duration"] | None:
    inferred = pd.api.types.infer_dtype(values)
    if inferred in ("date", "datetime", "datetime64"):
        return "date"
    return "duration" if inferred in ("timedelta", "timedelta64") else None


def _labels(values: pd.Series, apart: Sequence[str]) -> pd.Series:
    return values.astype(object).map(labels_of(values.dropna().unique(), apart))


def _dates(values: pd.Series) -> pd.Series:
    filled = values.dropna().infer_objects()
    if len(filled) and pd.api.types.is_numeric_dtype(filled):
        raise ValueError("it holds numbers. Convert them with pandas.to_datetime.")
    texts = [value for value in filled.unique() if isinstance(value, str)]
    if all(text.strip()[:4].isdigit() for text in texts):
        return pd.to_datetime(values, utc=True)
    with warnings.catch_warnings(action="ignore"):
        readings = [
            pd.to_datetime(values, utc=True, dayfirst=d, errors="coerce") for d in (False, True)
        ]
    whole = [reading for reading in readings if reading.count() == len(filled)]
    if not whole or not whole[0].equals(whole[-1]):
        raise ValueError(
            f'in text such as "{texts[0]}", the order of day and month is not clear. Convert it '
            "with pandas.to_datetime and a format."
        )
    return whole[0]


def _numbers(values: pd.Series, kind: str) -> Array:
    try:
        found = _kind_of_time(values) or "number"
        if found != kind and kind != "date" and values.notna().any():
            raise ValueError(f"it holds {found}s.")
        if kind == "duration":
            values = pd.to_timedelta(values) / pd.Timedelta(hours=1)
        if kind == "date":
            values = (_dates(values) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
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
