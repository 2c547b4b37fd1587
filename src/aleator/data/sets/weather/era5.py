"""Downloading one piece of ERA5, from the Climate Data Store or from the keyless ARCO store."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cdsapi
import requests
import xarray as xr
from ecmwf.datastores import processing

from aleator.data.sets.weather.reader import find_field, open_field, select_times
from aleator.data.sets.weather.regrid import crop
from aleator.data.settings import Era5Settings
from aleator.errors import InputError
from aleator.files import atomic

_DATASET = "reanalysis-era5-single-levels"
_SITE = "https://cds.climate.copernicus.eu"
_OTHER_WAYS = "Without an account, set datasets.era5.source to arco, or list your own files."
# The client's own defaults wait for 16 hours when there is no network.
_IMPATIENT = {"maximum_tries": 2, "retry_after": 2}
# Once a request is queued, which may last hours, a short outage should not lose its place.
_PATIENT = {"maximum_tries": 4, "retry_after": 10}
_RESOLUTION = 0.25


def fetch_piece(request: Mapping[str, Any], target: Path) -> None:
    """Write the piece only if it opens and holds the variable, the region and some of the times."""
    settings = Era5Settings.model_validate({key: value for key, value in request.items() if value})
    with atomic(target) as temporary:
        (_from_arco if settings.source == "arco" else _from_cds)(settings, temporary)
        shown = f"The download for {settings.years and settings.years[0]}"
        try:
            with open_field(temporary, settings.variable) as field:
                crop(field.isel(time=slice(1)), settings.region, shown)
                if len(select_times(field, settings)) == 0:
                    raise InputError(f"{shown} has none of the times asked for. Check the years.")
        except InputError as error:
            raise InputError(str(error).replace(str(temporary), shown)) from error


def cds_request(settings: Era5Settings) -> dict[str, Any]:
    region = settings.region
    west = (region.west + 180) % 360 - 180
    east = west + ((region.east - region.west) % 360 or 360)
    # Outwards to the next points of ERA5's grid, so that the region's edges can be interpolated.
    edges = zip((region.north, west, region.south, east), (-1, 1, 1, -1), strict=True)
    return {
        "product_type": ["reanalysis"],
        "variable": [settings.variable],
        "year": [str(year) for year in settings.years or ()],
        "month": [f"{month:02}" for month in settings.months or ()],
        "day": [f"{day:02}" for day in settings.days or ()],
        "time": [f"{hour:02}:00" for hour in settings.hours or ()],
        "area": [sign * (sign * edge // _RESOLUTION) * _RESOLUTION for edge, sign in edges],
        "data_format": "netcdf",
        "download_format": "unarchived",
    }


def _from_cds(settings: Era5Settings, target: Path) -> None:
    try:
        url, key, _ = cdsapi.api.get_url_key_verify(None, None, None)
    except Exception:  # the client raises nothing more specific
        raise InputError(
            f"ERA5 needs a key for the Climate Data Store. Get one at {_SITE}/how-to-api and put "
            f"it in ~/.cdsapirc, or in CDSAPI_KEY and CDSAPI_URL. {_OTHER_WAYS}"
        ) from None
    if ":" in key:
        raise InputError(f"The CDS key is of the retired kind. Get a new one at {_SITE}/profile.")
    try:
        client = cdsapi.Client(
            timeout=10,
            progress=False,
            retry_max=_IMPATIENT["maximum_tries"],
            sleep_max=_IMPATIENT["retry_after"],
            wait_until_complete=False,
        )
        job = client.retrieve(_DATASET, cds_request(settings))
        job.sleep_max, job.retry_options = 60, _PATIENT
        results = job.get_results()
        results.retry_options = _IMPATIENT
        results.download(str(target))
    except (
        OSError,
        ValueError,
        processing.DownloadError,
        processing.ProcessingFailedError,
    ) as error:
        # Not chained, and with the key blanked: a server or a library may echo it.
        raise InputError(_explained(error, url).replace(key.strip() or "\0", "<key>")) from None


def _explained(error: Exception, url: str) -> str:
    text = " ".join(str(error).split())
    response = error.response if isinstance(error, requests.HTTPError) else None
    if isinstance(error, requests.exceptions.InvalidHeader | UnicodeError) or (
        response is not None and response.status_code == 401
    ):
        return f"The Climate Data Store refused the key. Copy it again from {_SITE}/profile."
    if "licences not accepted" in text:
        page = f"{_SITE}/datasets/{_DATASET}?tab=download#manage-licences"
        return f"Your account has not accepted ERA5's own licence. Accept it at {page}."
    if "cost limits exceeded" in text:
        return "The request is too large for the store. Lower datasets.era5.months_per_request."
    if isinstance(error, processing.DownloadError | requests.exceptions.ChunkedEncodingError):
        return "The download of ERA5 was cut short. Run again: finished pieces are kept."
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return f"Could not reach {url}. Check the network and run again: finished pieces are kept."
    return f"The Climate Data Store did not deliver: {text} Check datasets.era5 and run again."


def _from_arco(settings: Era5Settings, target: Path) -> None:
    remote = settings.store.startswith("gs://")
    if not find_spec("zarr") or (remote and not find_spec("gcsfs")):
        raise InputError("The ARCO store needs more packages: pip install '.[arco]'.")
    options: dict[str, Any] = {"storage_options": {"token": "anon"}} if remote else {}
    try:
        with xr.open_zarr(settings.store, chunks=None, **options) as store:
            # Its time axis runs on beyond the data.
            period = slice(store.attrs.get("valid_time_start"), store.attrs.get("valid_time_stop"))
            whole = find_field([store], settings.variable, settings.store).sel(time=period)
            field = select_times(whole, settings)
            # One time after another, as each is a chunk that holds the whole globe.
            parts = [crop(field[[i]], settings.region, settings.store) for i in range(len(field))]
    except OSError as error:
        raise InputError(
            f"Could not read {settings.store}. Check the network and run again."
        ) from error
    if not parts:
        raise InputError(f"{settings.store} has none of the times asked for. Check the years.")
    xr.concat(parts, "time").drop_encoding().to_netcdf(target, engine="netcdf4")
