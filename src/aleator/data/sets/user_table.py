"""A user's own table as a data set."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.names import kept_apart, labels_of
from aleator.core.observations import units_of
from aleator.data.doubts import doubts
from aleator.data.misreadings import misreadings
from aleator.data.settings import TableSettings
from aleator.data.table import Table
from aleator.models.folds import time_blocks
from aleator.tables.reading import Reading, read_training_table
from aleator.transforms.columns import encode, learn_columns


def read(path: Path, settings: TableSettings) -> Reading:
    reading = read_training_table(path, settings, settings)
    if not settings.as_is and (found := list(misreadings(reading, settings))):
        remedy = "If the table is right as it stands, give --as-is."
        raise InputError("\n".join([f"{path} may not mean what it seems to.", *found, remedy]))
    return reading


def numbered(values: pd.Series) -> tuple[Array, Array]:
    """Each row's number, which spellings of one label share; and the first spelling of each."""
    names = values.dropna().unique()
    labels = values.map(labels_of(names, kept_apart(names)))
    numbers = pd.factorize(labels, sort=True, use_na_sentinel=False)[0]
    return numbers, values.to_numpy()[np.unique(numbers, return_index=True)[1]]


def groups(reading: Reading) -> Array | None:
    """For each row, a number that it shares with the rows that must stay with it."""
    if reading.group is not None:
        return numbered(reading.group)[0]
    return None if reading.time is None else time_blocks(reading.time.to_numpy())


def as_table(reading: Reading) -> Table:
    """Of the first target. Missing numbers stay missing: each fit fills them from its own rows."""
    warnings = list(doubts(reading))
    reading = reading.rows(reading.target.notna())
    columns = learn_columns(reading.inputs)
    if reading.count is not None:
        inputs = sum(len(column.input_names()) for column in columns)
        reading = reading.rows(reading.count.index[units_of(reading.count.to_numpy(), inputs)])
    extras = {
        "line": reading.target.index.to_numpy(),
        "notes": np.array([*reading.notes, *(column.describe() for column in columns)]),
        "doubts": np.array(warnings, dtype=str),
        "columns": np.array(json.dumps([column._asdict() for column in columns])),
    }
    if (sides := reading.sides.iloc[:, 0]).any():
        extras["censored"] = sides.to_numpy()
    if (labels := groups(reading)) is not None:
        extras["group"] = labels
    if reading.group is not None:
        extras["group_name"] = reading.group.to_numpy(str)
    if reading.weight is not None:
        extras["weight"] = reading.weight.to_numpy()
    if reading.time is not None:
        extras["time"] = encode(learn_columns(time := reading.time.to_frame()), time)[:, 0]
    names = tuple(name for column in columns for name in column.input_names())
    x, y = encode(columns, reading.inputs), reading.target.to_numpy()
    return Table(x, y, names, str(reading.target.name), extras)


def user_table(files: Mapping[str, Path], settings: TableSettings) -> Table:
    (path,) = files.values()
    return as_table(read(path, settings))
