"""Bilinear interpolation of weather fields onto a regular grid over a region."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.data.sets.weather.reader import open_layers, select_times, without_repeats
from aleator.data.settings import Region, WeatherSettings

# Coordinates stored in single precision miss round numbers by about this much, in degrees.
_TOLERANCE = 1e-4
_VALUES_AT_ONCE = 2**22


def target_grid(settings: WeatherSettings) -> tuple[Array, Array]:
    """Ascending latitudes and longitudes. The west edge lies in [-180, 180)."""
    region, (rows, columns) = settings.region, settings.grid
    return np.linspace(region.south, region.north, rows), np.linspace(*_span(region), columns)


def crop(field: xr.DataArray, region: Region, shown: str) -> xr.DataArray:
    """The least of the field that covers the region, on ascending axes like `target_grid`'s."""
    latitude, longitude = (field[axis].values.astype(float) for axis in ("latitude", "longitude"))
    # Whole turns either way, so that any convention and any seam lands on the region.
    turned = (longitude + 360 * np.arange(-2, 3)[:, None]).ravel()
    step = np.median(np.diff(np.sort(longitude))) if len(longitude) > 1 else 0
    rows = _covering(latitude, region.south, region.north, np.inf)
    columns = _covering(turned, *_span(region), 1.5 * step)
    if rows is None or columns is None:
        raise InputError(
            f"{shown} covers latitudes {latitude.min():g} to {latitude.max():g} and longitudes "
            f"{longitude.min():g} to {longitude.max():g}, which does not hold the region "
            f"({region}). Set the data set's region inside it, or use another file."
        )
    # Read as slices first: picking scattered indexes from a file is very slow.
    indexes = {"latitude": rows, "longitude": columns % len(longitude)}
    window = field.isel({axis: slice(i.min(), i.max() + 1) for axis, i in indexes.items()}).load()
    picked = window.isel({axis: i - i.min() for axis, i in indexes.items()})
    return picked.assign_coords(latitude=latitude[rows], longitude=turned[columns])


def regrid(field: xr.DataArray, settings: WeatherSettings, shown: str) -> Array:
    """Shape (times, *grid). Points next to a missing value are NaN."""
    result = np.empty((len(field), *settings.grid), dtype=np.float32)
    step = max(1, _VALUES_AT_ONCE // (field.shape[1] * field.shape[2]))
    for start in range(0, len(field), step):
        part = crop(field.isel(time=slice(start, start + step)), settings.region, shown)
        for axis, points in zip(("latitude", "longitude"), target_grid(settings), strict=True):
            part = part.interp(
                {axis: np.clip(points, *part[axis].values[[0, -1]])}, assume_sorted=True
            )
        result[start : start + step] = part.values
    return result


def regrid_piece(file: Path, recipe: Mapping[str, Any]) -> Arrays:
    settings = WeatherSettings.model_validate({k: v for k, v in recipe.items() if k != "requested"})
    with open_layers(file, settings.variable, "requested" in recipe) as layers:
        fields = [select_times(layer, settings) for layer in layers]
        times, values = without_repeats(
            np.concatenate([field["time"].values for field in fields]),
            np.concatenate([regrid(field, settings, str(file)) for field in fields]),
        )
        available = np.sort(np.concatenate([layer["time"].values for layer in layers]))
        return {
            "values": values,
            "time": times.astype("datetime64[s]"),
            "available": available[[0, -1]].astype("datetime64[h]"),
            "units": np.array(str(layers[0].attrs.get("units", ""))),
        }


def _span(region: Region) -> tuple[float, float]:
    west = (region.west + 180) % 360 - 180
    return west, west + ((region.east - region.west) % 360 or 360)


def _covering(values: Array, low: float, high: float, largest_step: float) -> Array | None:
    """Indexes of ascending values from `low` or just before to `high` or just after."""
    ordered, indexes = np.unique(values.round(6), return_index=True)
    first = np.searchsorted(ordered, low + _TOLERANCE) - 1
    last = np.searchsorted(ordered, high - _TOLERANCE)
    if first < 0 or last == len(ordered) or last <= first:
        return None
    return (
        None
        if np.diff(ordered[first : last + 1]).max() > largest_step
        else indexes[first : last + 1]
    )
