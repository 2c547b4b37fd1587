"""Regridded fields as rows. Month and place are the inputs; year, day and hour are hidden."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.data.sets.weather.reader import check_same_units, without_repeats
from aleator.data.sets.weather.regrid import target_grid
from aleator.data.settings import WeatherSettings
from aleator.data.table import Table

# Models predict a map with at most this many points along each side.
_MAP_SIDE = 32


def weather_table(pieces: Mapping[str, Path], settings: WeatherSettings) -> Table:
    parts = [dict(np.load(path)) for path in pieces.values()]
    check_same_units((str(part["units"]) for part in parts), f"{settings.variable}'s files")
    # Sorted and without repeats, so that it does not matter how the times fell into files.
    times, values = without_repeats(
        *(np.concatenate([part.pop(name) for part in parts]) for name in ("time", "values"))
    )
    if len(times) == 0:
        available = np.concatenate([part["available"] for part in parts])
        raise InputError(
            f"The files run from {available.min()} to {available.max()}, and hold none of the "
            "years, months, days and hours asked for. Set those keys, or null for all."
        )
    time = pd.DatetimeIndex(times)
    x = _points(time.month.to_numpy(), *target_grid(settings))
    known = np.isfinite(values).ravel()
    if not known.any():
        raise InputError(f"{settings.variable} is missing all over the region. Choose another.")
    target = f"{settings.variable.replace('_', ' ')} ({parts[0]['units']})"
    inputs = ("month", "latitude", "longitude")
    return Table(x[known], values.ravel()[known], inputs, target, _maps(values, time, settings))


def _points(*axes: Array) -> Array:
    grids = np.meshgrid(*(axis.astype(np.float32) for axis in axes), indexing="ij", copy=False)
    return np.stack(grids, axis=-1).reshape(-1, len(axes))


def _maps(values: Array, time: pd.DatetimeIndex, settings: WeatherSettings) -> Arrays:
    """For the first month of the year: its mean in the last year, and its spread over all years."""
    latitude, longitude = target_grid(settings)
    month = time.month == time.month.min()
    year = time.year[month].max()
    rows, columns = (slice(None, None, -(-size // _MAP_SIDE)) for size in settings.grid)
    return {
        "latitude": latitude,
        "longitude": longitude,
        "period": np.array([time.min(), time.max()], "datetime64[D]").astype(str),
        "hidden": np.array(
            [p for p in ("year", "day", "hour") if getattr(time, p).nunique() > 1], str
        ),
        "date": np.array([year, time.month.min()]),
        "mean": values[month & (time.year == year)].mean(axis=0),
        "observed_noise": values[month].std(axis=0)[rows, columns],
        "grid": _points(np.array([time.month.min()]), latitude[rows], longitude[columns]),
    }
