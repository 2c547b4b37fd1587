"""From a table of specimens to the files of `aleator basis`."""

import warnings

import numpy as np
import pandas as pd

from aleator.cli import flags
from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.names import find_column, quoted
from aleator.core.observations import Observations
from aleator.core.outputs import BASIS, REPORT
from aleator.data.sets.user_table import numbered
from aleator.decisions.allowables import describe
from aleator.decisions.tolerance import CONTENT_OF_BASIS
from aleator.estimator import Regressor
from aleator.report.page.basis import basis_page
from aleator.tables.reading import Reading
from aleator.tables.writing import csv_lines, joined

_COLUMNS = [
    *("n", "batches", "mean", "std", "b_basis", "a_basis", "note"),
    *("b_normal", "a_normal", "b_anova", "a_anova"),
]
_MAX_CONDITIONS = 60
# Unless --by names them, the conditions are the columns with so many rows for each value.
_ROWS_PER_VALUE = 3


def basis_files(reading: Reading, by: list[str], source: str) -> dict[str, bytes]:
    inputs = reading.inputs
    by = list(
        dict.fromkeys(find_column(name, inputs, f"Among its inputs, {source}") for name in by)
    )
    by = by or [n for n in inputs if 1 < inputs[n].nunique() <= len(inputs) / _ROWS_PER_VALUE]
    condition = _condition_numbers(inputs[by])
    first = np.unique(condition, return_index=True)[1]
    if len(first) > min(_MAX_CONDITIONS, len(inputs) / 2):
        raise InputError(
            f"{source} has {len(first):,} conditions of {quoted(by)} in {len(inputs):,} rows. A "
            f"table of basis values takes up to {_MAX_CONDITIONS}, each tested several times. Name "
            "fewer columns with --by, or use aleator fit and then predict --basis."
        )
    flags.say(
        [f"Conditions: {len(first)}, by {quoted(by)}." if by else "All rows are one condition."]
    )
    groups, batches = (None, np.array([""])) if reading.group is None else numbered(reading.group)
    sides = reading.sides.iloc[:, 0].to_numpy()
    rows = Observations(condition[:, None], reading.target.to_numpy(), groups, censored=sides)
    specimens = [rows[condition == number] for number in range(len(first))]
    values = pd.DataFrame(map(describe, specimens))
    labels = pd.DataFrame({"condition": pd.Categorical(condition.astype(str)) if by else condition})
    # The cautions of the bounds speak of the whole table, and the notes of each condition.
    with warnings.catch_warnings(action="ignore"):
        model = Regressor().fit(labels, rows.y, groups, censored=sides)
        for basis, content in CONTENT_OF_BASIS.items():
            bounds = model.tolerance_bound(labels.iloc[first], content)
            # A single specimen has no input of its own, and would get the others' values.
            values[f"{basis.lower()}_basis"] = np.where(values["n"] > 1, bounds, np.nan)
    conditions = inputs[by].iloc[first].reset_index(drop=True).convert_dtypes()
    page = basis_page(conditions, values, specimens, batches, str(reading.target.name), source)
    return {REPORT: page.encode(), BASIS: csv_lines(joined(conditions, values[_COLUMNS]), True)}


def _condition_numbers(columns: pd.DataFrame) -> Array:
    """In the order in which the table has them."""
    levels = [numbered(values)[0] for _, values in columns.items()]
    combined = np.unique(
        np.column_stack([np.zeros(len(columns)), *levels]), axis=0, return_inverse=True
    )[1]
    return np.asarray(pd.factorize(combined)[0])
