"""The real `cdsapi` client against a loopback server, and the Zarr route against a local store."""

import io
import logging
import zipfile
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from aleator.core.errors import InputError
from aleator.data.pieces import era5_pieces
from aleator.data.sets.weather import era5
from aleator.data.sets.weather.regrid import crop, regrid_piece
from aleator.data.settings import Era5Settings
from project import small_study
from servers import closed_url, serve
from weather import KEY, climate_data_store, made_up, netcdf

SMALL = {"years": [2020], "months": [1, 2], "days": [1, 5], "hours": [0, 12], "grid": [8, 8]}


@pytest.fixture(autouse=True)
def _no_real_account(monkeypatch, tmp_path):
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "absent"))
    monkeypatch.setenv("CDSAPI_URL", closed_url())
    monkeypatch.setenv("CDSAPI_KEY", KEY)
    monkeypatch.setitem(era5._IMPATIENT, "retry_after", 0)


def fetched(folder, **settings):
    (part,) = era5_pieces(Era5Settings(**SMALL | settings))
    era5.fetch_piece(part.request, folder / "out" / "piece.nc")
    return regrid_piece(folder / "out" / "piece.nc", part.recipe)


def zipped(request):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data_0.nc", netcdf(request, variable="tp"))
        archive.writestr("data_1.nc", netcdf(request, time_name="time"))
    return buffer.getvalue()


def test_the_pieces_add_up_to_the_papers_request():
    requests = [
        era5.cds_request(Era5Settings(**part.request | {"store": "-"}))
        for part in era5_pieces(Era5Settings())
    ]
    assert (
        sum(np.prod([len(r[k]) for k in ("year", "month", "day", "time")]) for r in requests)
        == 1440
    )
    assert requests[0]["area"] == [83, -169, 7, -35]
    assert requests[0]["time"] == ["00:00", "06:00", "12:00", "18:00"]
    off_grid = era5.cds_request(Era5Settings(region=[50.1, 190.1, 40.1, 200.1]))
    assert off_grid["area"] == [50.25, -170, 40, -159.75]


def test_a_plain_and_a_zipped_download_give_the_same_fields(tmp_path, monkeypatch):
    pieces = []
    for make in (netcdf, zipped):
        with serve(climate_data_store(make)) as url:
            monkeypatch.setenv("CDSAPI_URL", url)
            pieces.append(fetched(tmp_path))
    assert pieces[0]["values"].shape == (8, 8, 8)
    np.testing.assert_equal(*pieces)


FAULTS = {
    "no key": ({}, "needs a key.*cdsapirc"),
    "wrong key": ({}, "refused the key"),
    "no network": ({}, "Could not reach"),
    "licence": ({"refuse": lambda r: (403, "required licences not accepted")}, "#manage-licences"),
    "too large": ({"refuse": lambda r: (403, "cost limits exceeded")}, "months_per_request"),
    "other refusal": (
        {"refuse": lambda r: (400, "invalid request")},
        "invalid request token <key>",
    ),
    "cut": ({"cut": True}, "cut short"),
    "cut at the source": ({"make": lambda r: netcdf(r)[:5000]}, "download for 2020 is not a whole"),
    "no region": ({"make": lambda r: netcdf(r, area=[9, 0, 0, 9])}, "does not hold the region"),
    "no variable": ({"make": lambda r: netcdf(r, variable="tp")}, 'no variable "2m_temperature"'),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_explained_leaves_no_file_and_shows_no_key(fault, tmp_path, monkeypatch, caplog):
    behaviour, message = FAULTS[fault]
    store = climate_data_store(**behaviour)
    caplog.set_level(logging.INFO)
    with serve(store) as url:
        if fault != "no network":
            monkeypatch.setenv("CDSAPI_URL", url)
        if fault == "no key":
            monkeypatch.delenv("CDSAPI_KEY")
        if fault == "wrong key":
            monkeypatch.setenv("CDSAPI_KEY", f"wrong-{KEY}")
        with pytest.raises(InputError, match=message) as raised:
            fetched(tmp_path)
    assert KEY not in str(raised.value) + caplog.text
    assert not list((tmp_path / "out").iterdir())
    assert len(store.requests) <= 1


@pytest.fixture
def clock(monkeypatch):
    """Sleeping takes no time. The list holds every pause."""
    pauses = []
    monkeypatch.setattr(era5, "time", SimpleNamespace(sleep=pauses.append))
    return pauses


@contextmanager
def running(monkeypatch, **behaviour):
    store = climate_data_store(**behaviour)
    with serve(store) as url:
        monkeypatch.setenv("CDSAPI_URL", url)
        yield store.requests


def test_a_request_that_finds_the_queue_full_is_made_again_later(tmp_path, monkeypatch, clock):
    with running(monkeypatch, status=lambda job: "rejected" if job < 3 else "successful") as made:
        assert fetched(tmp_path)["values"].shape == (8, 8, 8)
    assert len(made) == 4
    assert sum(clock) > 120
    assert not list(tmp_path.glob("requests/*"))


@pytest.mark.parametrize("fault", ["503", "no answer"])
@pytest.mark.parametrize("step", ["0", "results", "file"])
def test_an_outage_of_five_minutes_loses_no_request(tmp_path, monkeypatch, clock, fault, step):
    with running(monkeypatch, down=lambda at: at == step and sum(clock) < 300 and fault) as made:
        assert fetched(tmp_path)["values"].shape == (8, 8, 8)
    assert len(made) == 1
    assert 300 <= sum(clock) < 400


@pytest.mark.parametrize(("later", "requests"), [("successful", 1), ("expired", 2)])
def test_a_restart_picks_up_its_request(tmp_path, monkeypatch, clock, later, requests):
    def interrupt(seconds):
        raise KeyboardInterrupt

    states = {0: "accepted", 1: "successful"}
    with running(monkeypatch, status=states.get) as made:
        monkeypatch.setattr(era5.time, "sleep", interrupt)
        with pytest.raises(KeyboardInterrupt):
            fetched(tmp_path)
        states[0] = later
        assert fetched(tmp_path)["values"].shape == (8, 8, 8)
    assert len(made) == requests


def test_an_outage_without_end_keeps_the_request_for_the_next_run(tmp_path, monkeypatch, clock):
    with running(monkeypatch, down=lambda at: at == "0" and sum(clock) < 4000 and "503") as made:
        with pytest.raises(InputError, match="Could not reach"):
            fetched(tmp_path)
        clock.append(4000)
        fetched(tmp_path)
    assert len(made) == 1


def test_the_only_field_of_a_download_is_the_one_that_was_asked_for(tmp_path, monkeypatch):
    with running(monkeypatch, make=lambda request: netcdf(request, variable="avg_tprate")):
        assert fetched(tmp_path, variable="mean_total_precipitation_rate")["values"].size


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_the_arco_route_reads_a_global_store_up_to_its_valid_time(tmp_path, monkeypatch):
    times = pd.date_range("2020-01-01", "2020-02-06", freq="12h")
    globe = made_up(
        times, np.arange(90, -91.0, -5), np.arange(0.0, 360, 5), "2m_temperature", "time"
    )
    globe.attrs = {"valid_time_start": "2020-01-01", "valid_time_stop": "2020-02-03"}
    globe.to_zarr(tmp_path / "store")
    globe.to_netcdf(tmp_path / "globe.nc")
    piece = fetched(tmp_path, source="arco", store=str(tmp_path / "store"))
    np.testing.assert_allclose(
        piece["values"], regrid_piece(tmp_path / "globe.nc", SMALL)["values"][:6]
    )
    with pytest.raises(InputError, match="none of the times"):
        fetched(tmp_path, source="arco", store=str(tmp_path / "store"), years=[2021])
    with pytest.raises(InputError, match="Could not read"):
        fetched(tmp_path, source="arco", store=str(tmp_path / "nothing"))

    class HttpError(Exception):  # as gcsfs has it
        code = 503

    def flaky(*arguments):
        if next(faults, False):
            raise HttpError
        return crop(*arguments)

    monkeypatch.setattr("aleator.data.patience._FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr("aleator.data.sets.weather.arco.crop", flaky)
    faults = iter([True, False, True])
    again = fetched(tmp_path, source="arco", store=str(tmp_path / "store"))
    assert again.keys() == piece.keys()
    np.testing.assert_array_equal(again["values"], piece["values"])
    faults = iter([True] * 9)
    with pytest.raises(InputError, match="run again later"):
        fetched(tmp_path, source="arco", store=str(tmp_path / "store"))


@pytest.mark.slow
def test_the_workflow_keeps_finished_pieces_and_goes_from_download_to_report(project, monkeypatch):
    models = {"models": ["hvbll", "vbll"], "networks": {"epochs": 30}}
    weather = {"extends": "era5", "cases": [{"dataset": "era5", "sizes": 200}], "seeds": 2} | models
    datasets = {"era5": SMALL | {"months_per_request": 1}}
    project.configure(
        "hvbll_summary",
        weather,
        small_study(name="uci", **models),
        datasets=datasets,
        jobs={"group_by": []},
    )
    refusals = [(403, "required licences not accepted")]
    store = climate_data_store(
        refuse=lambda r: refusals and r["month"] == ["02"] and refusals.pop()
    )
    with serve(store) as url:
        monkeypatch.setenv("CDSAPI_URL", url)
        first = project.run(succeeds=False)
        assert len(first.trained) == 4
        assert "The data set era5 is missing" in project.report()
        assert "#manage-licences" in project.report()
        second = project.run()
    assert sorted(request["month"] for request in store.requests) == [["01"], ["02"], ["02"]]
    assert len(second.trained) == 4
    assert set(project.scores().query("status == 'done'")["dataset"]) == {
        "era5",
        "concrete_rounded",
    }
    assert "Observed and learned noise" in project.report()
    assert "over 2 cases" in project.report()
    logs = [*project.results.rglob("*.log"), *project.folder.glob(".snakemake/log/*")]
    assert not any(KEY in text for text in [first.output, *(log.read_text() for log in logs)])


@pytest.mark.slow
def test_own_files_are_keyed_by_their_content(project):
    def save(offset):
        field = made_up(["2020-01-01"], np.arange(90, -91.0, -5), np.arange(0.0, 360, 5))
        (field + offset).to_netcdf(project.folder / "my era5.nc")

    study = small_study(cases=[{"dataset": "era5", "sizes": 50}], models="constant", seeds=1)
    project.configure(study, datasets={"era5": SMALL | {"files": "my*.nc"}}, offline=True)
    save(0)
    assert len(project.train()) == 1
    save(1)
    assert len(project.train()) == 1
