"""Opening a file of gridded weather, in any of the layouts that ERA5 and NCEP come in."""

import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.names import quoted
from aleator.data.settings import WeatherSettings

AXES = ("time", "latitude", "longitude")
_AXIS_NAMES = {"valid_time": "time", "date": "time", "lat": "latitude", "lon": "longitude"}
# Requests use long names, and files short ones. Others are found by the files' own descriptions.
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
    "100m_u_component_of_wind": "u100",
    "100m_v_component_of_wind": "v100",
    "sea_ice_cover": "siconc",
    "surface_solar_radiation_downwards": "ssrd",
    "surface_thermal_radiation_downwards": "strd",
}
# Forecast steps, and final against preliminary data, which is final first.
_LAYERS = ("expver", "step")
# By a file's first bytes. SciPy notices a cut NetCDF 3 file, where the C library reads zeros.
_FORMATS = {b"GRIB": "cfgrib", b"CDF\1": "scipy", b"CDF\2": "scipy", b"PK\3\4": "zip"}
_FORMATS |= {b"CDF\5": "netcdf4", b"\x89HDF": "netcdf4"}
_SUFFIXES = (".nc", ".nc4", ".grib", ".grib2", ".grb", ".grb2", ".zip")


@contextmanager
def open_layers(path: Path, variable: str, requested: bool = False) -> Iterator[list[xr.DataArray]]:
    """One variable on AXES, not yet read. The content decides the format, whatever the name.

    There is a layer for each member of a ZIP file, each forecast step and each `expver`. A
    `requested` file is the answer to a request for this variable alone.
    """
    with ExitStack() as stack:
        yield find_layers(_open(path, str(path), stack), variable, str(path), requested)


def _open(file: Path, shown: str, stack: ExitStack) -> list[xr.Dataset]:
    """All that the file holds. They stay open as long as the `stack` does."""
    try:
        if _format(file) == "zip":
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            with zipfile.ZipFile(file) as archive:
                names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
                members = {name: Path(archive.extract(name, folder)) for name in names}
            # A licence or a list of contents is passed over, and a damaged member is not.
            return [
                dataset
                for name, member in members.items()
                if member.is_file() and (_format(member) or member.suffix.lower() in _SUFFIXES)
                for dataset in _open(member, f"{name} in {shown}", stack)
            ]
        if _format(file) == "cfgrib":
            if "cfgrib" not in xr.backends.list_engines():
                raise InputError(f"{shown} is GRIB. Install its reader: pip install '.[grib]'.")
            # One for each variable: instant and accumulated ones have different axes of time.
            from cfgrib.xarray_store import open_variable_datasets

            datasets = open_variable_datasets(str(file), {"indexpath": "", "errors": "raise"})
        else:
            datasets = [xr.open_dataset(file, engine=_format(file) or "netcdf4")]
    except (InputError, FileNotFoundError):
        raise
    except Exception as error:  # each backend has its own errors for a damaged file
        raise InputError(
            f"{shown} is not a whole NetCDF, GRIB or ZIP file. Download it again."
        ) from error
    return [stack.enter_context(dataset) for dataset in datasets]


def _format(file: Path) -> str | None:
    with file.open("rb") as handle:
        return _FORMATS.get(handle.read(4))


def check_same_units(units: Iterable[str], shown: str) -> None:
    """However they are spelt: "m s**-1" is "m s-1", and "degK" is "K"."""
    plain = {
        re.sub(
            r"^deg(?:rees?)?(?=[kc])|elvins?$|elsius$", "", re.sub(r"[\s*^_°]", "", u.lower())
        ): u
        for u in units
    }
    if len(plain) > 1:
        raise InputError(
            f"The fields of {shown} are in different units: {quoted(plain.values())}. Convert them "
            "to one, and name that in their attribute units."
        )


def find_layers(
    datasets: list[xr.Dataset], variable: str, shown: str, requested: bool = False
) -> list[xr.DataArray]:
    fields = [each for dataset in datasets for each in dataset.data_vars.values()]
    found = [f for f in fields if f.name in (variable, _SHORT_NAMES.get(variable))]
    found = found or [f for f in fields if _words(f.attrs.get("long_name", "")) == _words(variable)]
    if (
        requested
        and len({f.name for f in fields}) == 1
        and fields[0].name not in _SHORT_NAMES.values()
    ):
        found = fields
    if not found:
        present = ", ".join(str(field.name) for field in fields)
        raise InputError(
            f'{shown} has no variable "{variable}", only: {present or "none"}. '
            "Set the data set's variable to one of them, or use another file."
        )
    found = [field for field in found if field.name == found[0].name]
    check_same_units((str(field.attrs.get("units", "")) for field in found), shown)
    if len({field.attrs.get("GRIB_typeOfLevel") for field in found} - {None}) > 1:
        raise InputError(f'{shown} has "{variable}" on several kinds of level. Keep one of them.')
    return [layer for field in found for layer in _layers(field, shown)]


def _layers(field: xr.DataArray, shown: str) -> list[xr.DataArray]:
    axes = [axis for axis in _LAYERS if axis in field.dims]
    positions = product(*(np.argsort(field[axis].values) for axis in axes))
    return [_on_axes(field.isel(dict(zip(axes, at, strict=True))), shown) for at in positions]


def _words(name: str) -> list[str]:
    """The same for "10 metre U wind component" as for "10m_u_component_of_wind"."""
    text = re.sub(r"\w+-wave \(", "", name.lower().replace(" metre", "m"))
    return sorted(set(re.findall(r"[a-z0-9]+", text)) - {"of"})


def _on_axes(field: xr.DataArray, shown: str) -> xr.DataArray:
    # A forecast's time is when it began, and not when it holds.
    if {"time", "step"} <= set(field.coords) and field["step"].dtype.kind == "m":
        field = field.assign_coords(valid_time=field["time"] + field["step"])
    if "time" in field.dims and "valid_time" in field.coords:
        field = field.swap_dims(time="valid_time")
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
        field = field.assign_coords(
            time=pd.to_datetime(field["time"].values.astype(str), format="%Y%m%d")
        )
    return field.transpose(*AXES)


def select_times(field: xr.DataArray, settings: WeatherSettings) -> xr.DataArray:
    time = pd.DatetimeIndex(field["time"].values)
    wanted = np.ones(len(time), dtype=bool)
    asked = (settings.years, settings.months, settings.days, settings.hours)
    for values, part in zip(asked, (time.year, time.month, time.day, time.hour), strict=True):
        if values:
            wanted &= part.isin(values)
    return field.isel(time=np.flatnonzero(wanted))


def without_repeats(times: Array, values: Array) -> tuple[Array, Array]:
    """In order of time. Of a time's fields, the first with the fewest gaps: layers are padded."""
    order = np.argsort(np.isnan(values).sum(axis=(1, 2)), kind="stable")
    distinct, first = np.unique(times[order], return_index=True)
    return distinct, values[order[first]]
