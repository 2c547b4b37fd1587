from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from aleator.core.errors import InputError
from aleator.data.sets.weather.regrid import regrid_piece, target_grid
from aleator.data.sets.weather.rows import weather_table
from aleator.data.settings import WeatherSettings
from project import MIRROR, ROOT
from weather import analytic, made_up

SAMPLES = MIRROR / "era5"
ANY_TIME = dict.fromkeys(("years", "months", "days", "hours"))
GLOBE = np.arange(90, -90.5, -1), np.arange(0.0, 360)


def regridded(folder, dataset, **recipe):
    dataset.to_netcdf(folder / "field.nc")
    return regrid_piece(folder / "field.nc", ANY_TIME | recipe)


def table_of(folder, *pieces, **recipe):
    for index, piece in enumerate(pieces):
        np.savez(folder / f"{index}.npz", **piece)
    paths = {str(index): folder / f"{index}.npz" for index in range(len(pieces))}
    return weather_table(paths, WeatherSettings(**ANY_TIME | recipe))


@pytest.mark.parametrize(
    "region",
    [[83, -169, 7, -35], [60.3, -20.2, 30.1, 40.7], [10, 170, -10, -170], [90, -180, -90, 180]],
    ids=["the paper's", "across Greenwich", "across the date line", "the globe"],
)
def test_regridding_reproduces_an_analytic_field_in_every_layout(tmp_path, region):
    latitude, longitude = target_grid(WeatherSettings(region=region))
    expected = analytic(latitude[:, None], longitude) + np.sin(1) * latitude[:, None] / 20
    results = [
        regridded(
            tmp_path, made_up(["2020-01-01"], GLOBE[0][::order], GLOBE[1] - shift), region=region
        )
        for order in (1, -1)
        for shift in (0, 180)
    ]
    np.testing.assert_allclose(results[0]["values"][0], expected, atol=3e-3)
    for other in results[1:]:
        np.testing.assert_allclose(other["values"], results[0]["values"], atol=1e-4)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"region": [50, -10, 40, 20]}, "latitudes 30 to 60 and longitudes 0 to 30.*region inside"),
        ({"region": [70, 5, 40, 20]}, "does not hold the region"),
        ({"region": [50, 20, 40, 10]}, "does not hold the region"),
        ({"variable": "total_precipitation"}, 'no variable "total_precipitation", only: t2m'),
    ],
)
def test_a_file_that_lacks_the_region_or_variable_is_explained(tmp_path, recipe, message):
    dataset = made_up(["2020-01-01"], np.arange(30.0, 61), np.arange(31.0))
    with pytest.raises(InputError, match=message):
        regridded(tmp_path, dataset, **recipe)


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT"])
def test_a_file_cut_short_is_refused(tmp_path, kind):
    path = tmp_path / "field.nc"
    made_up(["2020-01-01"], *GLOBE).to_netcdf(path, format=kind)
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InputError, match="not a whole"):
        regrid_piece(path, ANY_TIME)


def test_rows_hold_month_and_place_once_for_each_time_asked_for(tmp_path):
    times = ["2020-03-01T06", "2020-01-05", "2020-01-02", "2019-01-01"]
    piece = regridded(tmp_path, made_up(times, *GLOBE), years=2020, days=[1, 5], grid=[4, 5])
    table = table_of(tmp_path, piece, piece, grid=[4, 5])
    month, latitude, longitude = table.x.T
    assert month.tolist() == [1] * 20 + [3] * 20
    daily = np.where(month == 1, np.sin(5), np.sin(7)) * latitude / 20
    np.testing.assert_allclose(table.y, analytic(latitude, longitude) + daily, atol=3e-3)


def test_files_without_the_times_asked_for_say_what_they_hold(tmp_path):
    piece = regridded(tmp_path, made_up(["1999-01-01", "1999-02-01"], *GLOBE), years=2020)
    with pytest.raises(InputError, match="from 1999-01-01T00 to 1999-02-01T00"):
        table_of(tmp_path, piece)


def test_the_bundled_stand_in_has_five_days_of_four_hours(bundled_table):
    table = bundled_table("ncep_five_days")
    assert table.x.shape == (5 * 4 * 64 * 64, 3)
    with xr.open_dataset(ROOT / "resources/mirror/ncep_five_days.nc") as original:
        assert table.y[0] == pytest.approx(original["air"].sel(lat=15, lon=200)[0].item())


def test_the_stand_in_has_the_papers_days_and_hours(publishers_table):
    table = publishers_table("ncep")
    assert table.x.shape == (2 * 12 * 6 * 4 * 64 * 64, 3)
    with xr.open_dataset(MIRROR / "ncep-air-temperature/air_temperature.nc") as original:
        assert table.y[0] == pytest.approx(original["air"].sel(lat=15, lon=200)[0].item())


@pytest.mark.skipif(not SAMPLES.is_dir(), reason=f"real ERA5 files are not in {SAMPLES}")
@pytest.mark.parametrize(
    ("name", "region", "times", "first"),
    [
        ("new-cds_global_2024-01-01T00.nc", [83, -169, 7, -35], 1, "2024-01-01"),
        ("new-cds_colorado_2021-01-01.nc", [41, -109, 36, -102], 3, "2021-01-01"),
        ("new-cds_vietnam_monthly-means_2005-2024.nc", [23.5, 102, 8, 110.5], 240, "2005-01-01"),
        (
            "new-cds_zip-named-nc_monthly-means.nc",
            [40.74, -74.27, 40.49, -73.77],
            490,
            "1984-01-01",
        ),
        ("old-cds_new-jersey_hourly_2024-06.nc", [42.25, -76.5, 38, -73], 720, "2024-06-01"),
        ("old-cds_iberia_monthly_1991-1992.nc", [44, -10, 35, 4], 24, "1991-01-01"),
        ("era5-2mt-2019-03-uk.grib", [58, -10, 50, 2], 744, "2019-03-01"),
        ("england_hourly_2025-01_2025-05.grib", [52, -1, 51, 0], 3117, "2025-01-01"),
    ],
)
def test_real_era5_files_are_read(tmp_path, name, region, times, first):
    recipe = {"region": region, "grid": [8, 8]}
    piece = regrid_piece(SAMPLES / name, ANY_TIME | recipe)
    assert (len(piece["time"]), str(piece["time"][0])[:10]) == (times, first)
    table = table_of(tmp_path, piece, **recipe)
    assert (len(table.y) < 64 * times) == ("iberia" in name)  # its sea is missing
    assert 220 < table.y.min() < table.y.max() < 320
    assert table.target == "2m temperature (K)"


def in_layers(field, layout):
    if layout == "expver":
        final = field["time"] < field["time"][5]
        return xr.concat([field.where(~final), field.where(final)], pd.Index([5, 1], name="expver"))
    steps = pd.to_timedelta([6, 12] if layout == "steps" else [6], unit="h")
    layers = [field[i :: len(steps)] for i in range(len(steps))]
    starts = layers[0]["time"].values - steps[0].to_timedelta64()
    both = xr.concat([each.assign_coords(time=starts) for each in layers], steps.rename("step"))
    return both.squeeze()


@pytest.mark.parametrize("layout", ["steps", "one step", "expver"])
def test_forecast_steps_and_preliminary_data_give_the_plain_files_fields(tmp_path, layout):
    times = pd.date_range("2020-01-31", periods=8, freq="6h")
    field = made_up(times, np.arange(90, -91.0, -5), np.arange(0.0, 360, 5), time_name="time")[
        "t2m"
    ]
    field.to_netcdf(tmp_path / "plain.nc")
    in_layers(field, layout).to_netcdf(tmp_path / "other.nc")
    plain, other = (regrid_piece(tmp_path / f"{n}.nc", {"days": None}) for n in ("plain", "other"))
    assert len(plain["time"]) == 8
    np.testing.assert_equal(other, plain)


@pytest.mark.parametrize(
    ("variable", "description"),
    [
        ("boundary_layer_height", "Boundary layer height"),
        ("10m_u_component_of_neutral_wind", "10 metre u-component of neutral wind"),
        ("surface_net_solar_radiation", "Surface net short-wave (solar) radiation"),
    ],
)
def test_a_variable_is_found_by_its_description(tmp_path, variable, description):
    data = made_up(["2020-01-01"], np.arange(90, -91.0, -5), np.arange(0.0, 360, 5))
    data["other"] = (0 * data["t2m"]).assign_attrs(long_name=description)
    data.to_netcdf(tmp_path / "two.nc")
    assert not regrid_piece(tmp_path / "two.nc", {"variable": variable})["values"].any()


COARSE = np.arange(90, -91.0, -10), np.arange(0.0, 360, 10)


def test_every_member_of_a_zip_is_read(tmp_path):
    made_up(["2020-01-01", "2020-04-01", "2020-07-01"], *COARSE).to_netcdf(tmp_path / "all.nc")
    with ZipFile(tmp_path / "parts.zip", "w") as archive:
        archive.writestr("README.txt", "Three months")
        for month, name in ((1, "a.nc"), (4, "spring/b.NC4"), (7, "data_0")):
            made_up([f"2020-{month:02}-01"], *COARSE).to_netcdf(tmp_path / "one.nc")
            archive.write(tmp_path / "one.nc", name)
    whole, parts = (regrid_piece(tmp_path / name, ANY_TIME) for name in ("all.nc", "parts.zip"))
    np.testing.assert_equal(parts, whole)


def test_files_in_different_units_are_refused_and_spellings_of_one_are_not(tmp_path):
    piece = regridded(tmp_path, made_up(["2020-01-01"], *COARSE))
    table_of(tmp_path, *(piece | {"units": units} for units in ("K", "degK", "kelvin")))
    with pytest.raises(InputError, match='different units: "K" and "degC"'):
        table_of(tmp_path, piece | {"units": "K"}, piece | {"units": "degC"})


def test_grib_may_mix_instant_and_accumulated_variables(tmp_path):
    eccodes = pytest.importorskip("eccodes")
    grid = {"Ni": 4, "Nj": 4, "iDirectionIncrementInDegrees": 5, "jDirectionIncrementInDegrees": 5}
    for end, latitude, longitude in (("First", 60, 0), ("Last", 45, 15)):
        grid[f"latitudeOf{end}GridPointInDegrees"] = latitude
        grid[f"longitudeOf{end}GridPointInDegrees"] = longitude
    warmth = [({"paramId": 167, "dataTime": time}, 280) for time in (0, 600, 1200)]
    rain = [({"paramId": 228, "stepType": "accum", "stepRange": s}, 1) for s in ("0-1", "1-2")]
    with (tmp_path / "both.grib").open("wb") as file:
        for keys, value in warmth + rain:
            message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib1")
            for pair in (grid | {"dataDate": 20200101, "dataTime": 600} | keys).items():
                eccodes.codes_set(message, *pair)
            eccodes.codes_set_values(message, np.full(16, float(value)))
            eccodes.codes_write(message, file)
    for variable, hours, value in (("t2m", [0, 6, 12], 280), ("tp", [7, 8], 1)):
        recipe = ANY_TIME | {"variable": variable, "region": [55, 5, 50, 10]}
        piece = regrid_piece(tmp_path / "both.grib", recipe)
        assert list(pd.DatetimeIndex(piece["time"]).hour) == hours
        np.testing.assert_allclose(piece["values"], value)
