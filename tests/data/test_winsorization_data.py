from dataclasses import replace
from urllib.parse import parse_qs, urlparse

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from aleator.core.errors import InputError
from aleator.data.catalogue import DATASETS
from aleator.data.download import fetch
from aleator.data.recipe import Recipe
from aleator.data.sets.crop_yield import crop_yield, read_yields
from aleator.data.settings import CropSettings
from aleator.data.sources import manifest
from aleator.data.variants import make_variant
from aleator.study.config.files import parse_config
from aleator.study.planning.plan import Plan
from project import MIRROR, needs_mirror, small_study
from servers import Handler, serve

EXPORT = MIRROR / "crop-yield/county_corn_yield.csv"
SPLIT = Recipe((), None, 0.1, 0.2, seed=0)


@pytest.mark.parametrize(
    ("name", "statistic", "value"),
    [
        ("california", np.mean, 2.0685582),
        ("forest_fires", np.max, np.log(1091.84)),
        ("mauna_loa", lambda y: y[-1], 414.42),
    ],
)
def test_tables_have_their_documented_values(name, statistic, value, publishers_table):
    table = publishers_table(name)
    assert table.x.shape == DATASETS[name].shape
    assert statistic(table.y) == pytest.approx(value)


def test_gdsc_has_its_documented_values(publishers_table):
    table = publishers_table("gdsc")
    assert table.x.shape == DATASETS["gdsc"].shape
    assert table.y.mean() == pytest.approx(-2.609, abs=1e-3)


def test_trend_and_season_are_fitted_on_training_rows_only(publishers_table):
    table = publishers_table("mauna_loa_adjusted")
    sets = make_variant("co2", table, SPLIT)
    x, y = sets["training"].x, sets["training"].y
    assert np.corrcoef(x[:, 0], y)[0, 1] == pytest.approx(0, abs=1e-9)
    assert pd.Series(y).groupby((x[:, 0] % 1 * 12).astype(int)).mean().abs().max() < 1e-8
    spoiled = table.y.copy()
    spoiled[sets["untouched"].positions] += 1000
    np.testing.assert_array_equal(
        make_variant("co2", replace(table, y=spoiled), SPLIT)["training"].y, y
    )


def test_the_stand_in_has_real_yields_and_is_split_by_county(publishers_table):
    table = publishers_table("crop_yield_ncep")
    assert table.x.shape[1] == 6 + 2 * 365
    assert (table.x[:, 6:371] >= table.x[:, 371:]).all()
    assert table.x[:, 6 + 195].mean() > table.x[:, 6 + 15].mean() + 15  # July against January
    sets = make_variant("crop", table, SPLIT)
    counties = [set(table.extras["group"][rows.positions]) for rows in sets.values()]
    assert sum(map(len, counties)) == len(set.union(*counties)) > 150
    shares = [len(rows.y) / len(table.y) for rows in sets.values()]
    assert shares == pytest.approx([0.7, 0.1, 0.2], abs=0.01)


@needs_mirror
def test_the_export_has_its_documented_counties_and_the_api_layout_reads_the_same(tmp_path):
    yields = read_yields(EXPORT)
    assert (len(yields), yields["geoid"].nunique()) == (1601, 184)
    names = {"Year": "year", "State ANSI": "state_ansi", "County ANSI": "county_ansi"}
    names |= {"Data Item": "short_desc", "Period": "reference_period_desc"}
    api = pd.read_csv(EXPORT, dtype=str).rename(columns=names)
    api["county_ansi"] = api["county_ansi"].str.zfill(3)
    withheld = api.tail(5).assign(Value="                 (D)", year="2030")
    pd.concat([api, withheld]).to_csv(tmp_path / "api.csv", index=False, quoting=1)
    pd.testing.assert_frame_equal(read_yields(tmp_path / "api.csv"), yields)


def test_the_nass_key_reaches_the_server_and_no_message(tmp_path, monkeypatch):
    class Refusing(Handler):
        def do_GET(self):
            seen.append(parse_qs(urlparse(self.path).query))
            self.reply(401, b"")

    seen, source = [], manifest({})["nass"]
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    with serve(Refusing) as url:
        local = source.model_copy(update={"url": f"{url}/?{urlparse(source.url).query}"})
        monkeypatch.delenv("NASS_API_KEY", raising=False)
        with pytest.raises(InputError, match="NASS_API_KEY"):
            fetch("nass", local, [], tmp_path / "nass.csv")
        monkeypatch.setenv("NASS_API_KEY", "top-secret")
        with pytest.raises(InputError, match="HTTP 401") as raised:
            fetch("nass", local, [], tmp_path / "nass.csv")
    assert seen[0]["key"] == ["top-secret"]
    assert seen[0]["short_desc"] == ["CORN, GRAIN - YIELD, MEASURED IN BU / ACRE"]
    assert "top-secret" not in str(raised.value)


def cpc_files(folder, year, days=None):
    """NOAA's layout over the Midwest. A value is 1000 × day of the year + longitude."""
    time = pd.date_range(f"{year}-01-01", f"{year}-12-31")[:days]
    lat, lon = np.arange(54.75, 30, -0.5), np.arange(255.25, 280, 0.5)
    values = (
        np.zeros((len(time), len(lat), len(lon)))
        + lon
        + 1000 * time.dayofyear.values[:, None, None]
    )
    values[:, :, lon > 272] = np.nan  # a lake, over which the easternmost counties lie
    values[20] = np.nan  # a day that was not analysed
    for name in ("tmax", "tmin", "precip"):
        dataset = xr.Dataset(
            {name: (("time", "lat", "lon"), values)}, {"time": time, "lat": lat, "lon": lon}
        )
        dataset.to_netcdf(
            folder / f"{name}.{year}.nc", encoding={name: {"_FillValue": -9.96921e36}}
        )
    return {
        f"cpc_{name}.{year}": folder / f"{name}.{year}.nc" for name in ("tmax", "tmin", "precip")
    }


def county_files(folder, years):
    """Twenty made-up counties that yield 180 bushels an acre, in the agencies' layouts."""
    codes = np.arange(1, 21)
    places = {"INTPTLAT": np.linspace(37.2, 48.7, 20), "INTPTLONG  ": np.linspace(-87.6, -96.8, 20)}
    pd.DataFrame({"GEOID": 17000 + codes} | places).to_csv(folder / "places", sep="\t", index=False)
    item = "CORN, GRAIN - YIELD, MEASURED IN BU / ACRE"
    rows = [(year, "YEAR", 17, code, item, 180) for year in years for code in codes]
    columns = ["Year", "Period", "State ANSI", "County ANSI", "Data Item", "Value"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "yields.csv", index=False)
    return {"nass": folder / "yields.csv", "gazetteer": folder / "places"}


def test_cpc_grids_give_1101_inputs_across_leap_years_and_lakes(tmp_path):
    files = county_files(tmp_path, [2015, 2016])
    files |= cpc_files(tmp_path, 2015) | cpc_files(tmp_path, 2016)
    table = crop_yield(files, CropSettings(years=[2015, 2016]))
    assert table.x.shape[1] == len(table.inputs) == 1101
    assert table.y.mean() == pytest.approx(11.3, abs=0.01)

    day, longitude = np.divmod(table.x[:, 6:371], 1000)
    leap = table.extras["year"] == 2016
    assert (day[~leap] == np.arange(1, 366)).all()
    assert (day[leap] == np.delete(np.arange(1, 367), 59)).all()
    assert (table.x[:, 0] + 360 > 272).any()
    np.testing.assert_allclose(longitude[:, 0], np.minimum(table.x[:, 0] + 360, 271.75), atol=0.25)

    with pytest.raises(InputError, match="has 40 days of 2016"):
        crop_yield(files | cpc_files(tmp_path, 2016, days=40), CropSettings(years=[2016]))
    with pytest.raises(InputError, match=r"no county corn yields.*for 1999"):
        crop_yield(files, CropSettings(years=[1999]))


def test_offline_leaves_out_what_needs_the_network_and_plans_the_rest():
    study = small_study(cases=[{"dataset": name} for name in ("crop_yield", "gdsc", "diabetes")])
    online, offline = (
        Plan(parse_config({"studies": [study], "offline": o})) for o in (False, True)
    )
    urls = {file.source.url for file in online.downloads.values()}
    assert "https://downloads.psl.noaa.gov/Datasets/cpc_global_precip/precip.2021.nc" in urls
    assert list(offline.skipped) == ["crop_yield", "gdsc"]
    assert [dataset.name for dataset in offline.datasets.values()] == ["diabetes"]
