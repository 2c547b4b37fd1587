"""County corn yields and daily weather in Minnesota and Illinois (Winsorization, 4.1.1)."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.data.sets.weather.reader import open_layers
from aleator.data.sets.weather.regrid import crop
from aleator.data.settings import CPC_VARIABLES, CropSettings, Region
from aleator.data.table import Table

Files = Mapping[str, Path]

STATES = {17: "Illinois", 27: "Minnesota"}
_REGION = Region(north=50, west=-100, south=35, east=-85)
_ITEM = "CORN, GRAIN - YIELD, MEASURED IN BU / ACRE"
# A bushel of corn is 56 lb. The paper's errors suggest this unit, and Cauchy noise is added in it.
_TONNES_PER_HECTARE = 56 * 0.45359237 / 1000 / 0.40468564
# The API's names for the columns of a saved export, after both are put in lower case.
_API_NAMES = {"short_desc": "data_item", "reference_period_desc": "period"}


def crop_yield(files: Files, settings: CropSettings) -> Table:
    def weather(year: int, counties: pd.DataFrame) -> dict[str, Array]:
        return {
            name: _at_counties(files[f"cpc_{name}.{year}"], name, year, counties).values.T
            for name in CPC_VARIABLES
        }

    return _table(files, settings, weather)


def crop_yield_ncep(files: Files, settings: CropSettings) -> Table:
    """The highest and lowest of each day's four temperatures. There is no precipitation."""

    def weather(year: int, counties: pd.DataFrame) -> dict[str, Array]:
        celsius = _at_counties(files["ncep_midwest"], "air", year, counties, per_day=4) - 273.15
        by_day = celsius.values.reshape(365, 4, len(counties))
        return {"tmax": by_day.max(axis=1).T, "tmin": by_day.min(axis=1).T}

    return _table(files, settings, weather)


def read_yields(path: Path) -> pd.DataFrame:
    """Columns geoid, year and value (bushels per acre), from the API's CSV or a saved export."""
    try:
        frame = pd.read_csv(path, dtype=str, sep=None, engine="python", encoding="utf-8-sig")
    except ValueError as error:
        raise InputError(
            f"{path} is not CSV in UTF-8. Export it from Quick Stats again."
        ) from error
    frame.columns = frame.columns.str.strip().str.lower().str.replace(" ", "_")
    frame = frame.rename(columns=_API_NAMES)
    needed = ["year", "state_ansi", "county_ansi", "value", "data_item", "period"]
    if missing := [name for name in needed if name not in frame]:
        raise InputError(f"{path} has no column {missing[0]}. Export it from Quick Stats again.")
    frame = frame[needed].apply(lambda column: column.str.strip().str.upper()).replace("", None)
    # Combined counties have no code, and a withheld value reads like "(D)".
    frame = frame[(frame["data_item"] == _ITEM) & (frame["period"] == "YEAR")].dropna()
    frame = frame.loc[~frame["value"].str.startswith("("), needed[:4]]
    try:
        year, state, county, value = frame.astype(float).to_numpy().T
    except ValueError as error:
        raise InputError(f"{path}: {error}. Export it from Quick Stats again.") from error
    yields = pd.DataFrame({"geoid": 1000 * state + county, "year": year}, dtype=int).assign(
        value=value
    )
    return yields[np.isin(state, list(STATES))].drop_duplicates(["geoid", "year"])


def _table(
    files: Files, settings: CropSettings, weather: Callable[[int, pd.DataFrame], dict[str, Array]]
) -> Table:
    places = pd.read_csv(files["gazetteer"], sep="\t", encoding="latin-1")
    places.columns = places.columns.str.strip()
    places = places.rename(
        columns={"GEOID": "geoid", "INTPTLAT": "latitude", "INTPTLONG": "longitude"}
    )
    yields = read_yields(files["nass"])
    if absent := sorted(set(settings.years) - set(yields["year"])):
        raise InputError(
            f"{files['nass']} has no county corn yields of Minnesota or Illinois for {absent[0]}. "
            "Export that year too, or leave it out of the data set's years."
        )
    rows = yields[yields["year"].isin(settings.years)].merge(
        places[["geoid", "longitude", "latitude"]]
    )
    rows = rows.sort_values(["year", "geoid"], ignore_index=True)
    inputs = {name: rows[name].to_numpy(float) for name in ("longitude", "latitude")}
    for name in ("longitude", "latitude"):
        inputs |= {f"{f.__name__} {name}": f(np.radians(inputs[name])) for f in (np.sin, np.cos)}
    if settings.weather:
        yearly = [weather(year, counties) for year, counties in rows.groupby("year")]
        for name in yearly[0]:
            days = np.vstack([each[name] for each in yearly]).T
            inputs |= {f"{name} day {day}": values for day, values in enumerate(days, 1)}
    else:
        inputs["year"] = rows["year"].to_numpy(float)
    x, y = np.column_stack(list(inputs.values())), rows["value"].to_numpy() * _TONNES_PER_HECTARE
    # A county's years share its soil and its weather cell, so they stay on one side of a split.
    extras = {"group": rows["geoid"].to_numpy(), "year": rows["year"].to_numpy()}
    return Table(x, y, tuple(inputs), "corn yield (t/ha)", extras)


def _at_counties(
    path: Path, variable: str, year: int, counties: pd.DataFrame, per_day: int = 1
) -> xr.DataArray:
    """Shape (times, counties): 365 days from the nearest cell that has data, as lakes have none."""
    with open_layers(path, variable) as (whole, *_):
        time = pd.DatetimeIndex(whole["time"].values)
        kept = (time.year == year) & ~((time.month == 2) & (time.day == 29))
        if kept.sum() != 365 * per_day:
            raise InputError(
                f"{path} has {kept.sum() // per_day} days of {year}, not all. "
                "Fetch it again, or leave that year out of the data set's years."
            )
        field = crop(whole, _REGION, str(path)).isel(time=kept)
    cells = field.stack(cell=("latitude", "longitude"))
    cells = cells.isel(cell=(cells.notnull().mean("time") > 0.5).values)
    if cells.sizes["cell"] == 0:
        raise InputError(f"{path} has no {variable} over Minnesota and Illinois. Fetch it again.")
    latitude, longitude = (counties[name].to_numpy()[:, None] for name in ("latitude", "longitude"))
    east = (cells["longitude"].values - longitude) * np.cos(np.radians(latitude))
    nearest = cells.isel(cell=np.hypot(east, cells["latitude"].values - latitude).argmin(axis=1))
    return nearest.copy(
        data=pd.DataFrame(nearest.values).interpolate(limit_direction="both").values
    )
