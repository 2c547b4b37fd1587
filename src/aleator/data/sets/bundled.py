"""The tables in `resources/mirror`: CSV files of numbers, with the target in the last column."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from aleator.data.table import Table


def bundled_table(files: Mapping[str, Path], settings: object) -> Table:
    (path,) = files.values()
    frame = pd.read_csv(path)
    values = frame.to_numpy(dtype=float)
    return Table(values[:, :-1], values[:, -1], tuple(frame.columns[:-1]), frame.columns[-1])
