"""Opening a file of gridded weather, in any of the layouts that ERA5 and NCEP come in."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from aleator.data.settings import WeatherSettings
from aleator.errors import InputError

AXES = ("time", "latitude", "longitude")
_AXIS_NAMES = {"valid_time": "time", "date": "time", "lat": "latitude", "lon": "longitude"}
# Requests use long names, and the files that come back use short ones.
_SHORT_NAMES = {
    "2m_temperature": "t2m",
    "2m_dewpoint_temperature": "d2m",
    "10m_u_component_of_wind": "u10",
    "10m_v_component_of_wind": "v10",
    "mean_sea_level_pressure": "msl",
    "sea_surface_temperature": "sst",
    "skin_temperature": "skt",
    "surface_pressure": "sp",
    "total_cloud_cover": "tcc",
    "total_precipitation": "tp",
}


@contextmanager
def open_field(path: Path, variable: str) -> Iterator[xr.DataArray]:
    """One variable on AXES, not yet read. The content decides the format, whatever the name."""
    with ExitStack() as stack:
        files = [path]
        if zipfile.is_zipfile(path):
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            with zipfile.ZipFile(path) as archive:
                members = [name for name in archive.namelist() if name.endswith((".nc", ".grib"))]
                files = [Path(archive.extract(member, folder)) for member in members]
        datasets = [stack.enter_context(_open(file, path)) for file in files]
        yield find_field(datasets, variable, str(path))


def _open(file: Path, shown: Path) -> xr.Dataset:
    with file.open("rb") as handle:
        magic = handle.read(4)
    try:
        if magic == b"GRIB":
            if "cfgrib" not in xr.backends.list_engines():
                raise InputError(f"{shown} is GRIB. Install its reader: pip install '.[grib]'.")
            return xr.open_dataset(file, engine="cfgrib", indexpath="", errors="raise")
        # SciPy notices a cut NetCDF 3 file, where the C library reads zeros past its end.
        return xr.open_dataset(file, engine="scipy" if magic in (b"CDF\1", b"CDF\2") else "netcdf4")
    except InputError:
        raise
    except Exception as error:  # each backend has its own errors for a damaged file
        raise InputError(
            f"{shown} is not a whole NetCDF, GRIB or ZIP file. Download it again."
        ) from error


def find_field(datasets: list[xr.Dataset], variable: str, shown: str) -> xr.DataArray:
    for dataset in datasets:
        for name in (variable, _SHORT_NAMES.get(variable)):
            if name in dataset.data_vars:
                return _on_axes(dataset[name], shown)
    present = ", ".join(str(name) for dataset in datasets for name in dataset.data_vars)
    raise InputError(
        f'{shown} has no variable "{variable}", only: {present or "none"}. '
        "Set the data set's variable to one of them, or use another file."
    )


def _on_axes(field: xr.DataArray, shown: str) -> xr.DataArray:
    if not {"time", "valid_time", "date"} & set(field.dims):
        lone = next((name for name in ("valid_time", "time") if name in field.coords), None)
        field = field.expand_dims(lone) if lone and field[lone].ndim == 0 else field
    field = field.reset_coords(drop=True)
    field = field.rename({old: new for old, new in _AXIS_NAMES.items() if old in field.dims})
    field = field.squeeze([d for d in field.dims if d not in AXES and field.sizes[d] == 1])
    if set(field.dims) != set(AXES):
        raise InputError(
            f"{field.name} in {shown} has the axes {', '.join(map(str, field.dims))}. "
            "Select from it until only time, latitude and longitude are left."
        )
    if np.issubdtype(field["time"].dtype, np.integer):
        field = field.assign_coords(time=pd.to_datetime(field["time"].values, format="%Y%m%d"))
    return field.transpose(*AXES)


def select_times(field: xr.DataArray, settings: WeatherSettings) -> xr.DataArray:
    time = pd.DatetimeIndex(field["time"].values)
    wanted = np.ones(len(time), dtype=bool)
    asked = (settings.years, settings.months, settings.days, settings.hours)
    for values, part in zip(asked, (time.year, time.month, time.day, time.hour), strict=True):
        if values:
            wanted &= part.isin(values)
    return field.isel(time=np.flatnonzero(wanted))
