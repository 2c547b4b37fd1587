"""Four of the Winsorization paper's data sets: its sections 4.1.2 to 4.1.5."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.core.errors import InputError
from aleator.data.table import Table

Files = Mapping[str, Path]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# The paper's series runs from March 1958 to August 2021.
_MAUNA_LOA_MONTHS = 762


def california(files: Files, settings: object) -> Table:
    """The eight inputs in their usual form, with totals turned into means per household."""
    columns = np.loadtxt(files["california"], delimiter=",").T
    longitude, latitude, age, rooms, bedrooms, people, households, income, value = columns
    inputs = {
        "median income": income,
        "house age": age,
        "rooms": rooms / households,
        "bedrooms": bedrooms / households,
        "population": people,
        "occupants": people / households,
        "latitude": latitude,
        "longitude": longitude,
    }
    return _table(pd.DataFrame(inputs), value / 1e5, "house value ($100,000)")


def forest_fires(files: Files, settings: object) -> Table:
    frame = pd.read_csv(files["forest_fires"])
    frame["month"] = frame["month"].map(_MONTHS.index) + 1
    frame["day"] = frame["day"].map(_DAYS.index) + 1
    return _table(frame.drop(columns="area"), np.log1p(frame["area"]), "log(1 + area in ha)")


def mauna_loa(files: Files, settings: object) -> Table:
    path = files["mauna_loa"]
    try:
        frame = pd.read_csv(path, comment="#")[["decimal date", "average"]].astype(float).dropna()
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path} is not NOAA's co2_mm_mlo.csv as issued. Fetch it again."
        ) from error
    if len(frame) < _MAUNA_LOA_MONTHS:
        raise InputError(f"{path} ends before August 2021. Fetch it again.")
    frame = frame.head(_MAUNA_LOA_MONTHS)
    return _table(frame[["decimal date"]], frame["average"], "CO₂ (ppm)")


def mauna_loa_adjusted(files: Files, settings: object) -> Table:
    """The same rows, with the terms of Eq. 21 that each variant fits and subtracts."""
    table = mauna_loa(files, settings)
    year = table.x[:, 0]
    months = np.eye(12)[(year % 1 * 12).astype(int)]
    trend = np.column_stack([year - year[0], months])
    return replace(table, target="CO₂ less trend and season (ppm)", extras={"trend": trend})


def gdsc(files: Files, settings: object) -> Table:
    genes = pd.read_csv(files["gdsc_expression"], index_col=0)
    response = pd.read_csv(files["gdsc_response"], index_col=0).loc[genes.index, "YM155"]
    return _table(genes, response, "ln IC50 of YM155")


def _table(inputs: pd.DataFrame, target: pd.Series, name: str) -> Table:
    return Table(inputs.to_numpy(float), np.asarray(target, float), tuple(inputs.columns), name)
