"""A run's stored predictions as a data frame."""

from os import PathLike
from os.path import getmtime
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.core.errors import InputError, suggestion
from aleator.core.outputs import SCORES
from aleator.core.schema import listed
from aleator.study.jobs.scoring import COLUMNS, read_table
from aleator.study.store.cells import Store
from aleator.study.store.predictions import stored_predictive

_AXES = COLUMNS[: COLUMNS.index("key") + 1]
_PERCENTILES = (5, 25, 50, 75, 95)


def predictions(results: str | PathLike[str] = "results", **axes: object) -> pd.DataFrame:
    """A line for each test row of each finished cell in a folder of results.

    Keywords choose cells by the axes of `scores.csv`, such as `study="uci"` or `seed=[0, 1]`.
    Beside those axes are the `row` in the table, from 0; the true `y`, and `censored` if the table
    has such rows; the `mean` and `std`; and the quantiles `q05`, `q25`, `q50`, `q75` and `q95`.
    """
    cells = _scores(Path(results))
    for axis, wanted in axes.items():
        if axis not in _AXES:
            raise InputError(f'Cells have no axis "{axis}". {suggestion(axis, _AXES)}')
        for value in listed(wanted) if wanted is not None else ():
            if not (cells[axis] == value).any():
                known = map(str, cells[axis].unique())
                raise InputError(
                    f'No cell has the {axis} "{value}". {suggestion(str(value), known)}'
                )
        cells = cells if wanted is None else cells[cells[axis].isin(listed(wanted))]
    store, frames = Store(Path(results)), []
    for cell in cells[_AXES].to_dict("records"):
        if not store.has(cell["key"]):
            raise InputError(
                f"{store.path(cell['key'])} is no longer stored. Run the workflow again."
            )
        arrays, name = store.read(cell["key"])[1], cell["test_set"]
        p = stored_predictive(arrays, name)
        rows = {
            n: arrays[f"{name}/{n}"] for n in ("row", "y", "censored") if f"{name}/{n}" in arrays
        }
        quantiles = p.quantiles(np.array(_PERCENTILES) / 100).T
        rows |= {"mean": p.mean, "std": p.std}
        rows |= {f"q{level:02}": q for level, q in zip(_PERCENTILES, quantiles, strict=True)}
        frames.append(pd.DataFrame(cell | rows))
    return pd.concat(frames, ignore_index=True)


def _scores(results: Path) -> pd.DataFrame:
    """Those of the last report, and the latest of each study that it lacks."""
    tables = [read_table(results / SCORES)] if (results / SCORES).is_file() else []
    reported = set(tables[0]["study"]) if tables else set()
    for folder in sorted(results.glob("scores/*/")):
        if folder.name not in reported and (files := list(folder.glob("[!.]*.csv"))):
            tables.append(read_table(max(files, key=getmtime)))
    done = [table[table["status"] == "done"] for table in tables]
    if not sum(map(len, done)):
        raise InputError(
            f"{results} has no scores. Check the path, or run the workflow to its end."
        )
    return pd.concat(done, ignore_index=True)
