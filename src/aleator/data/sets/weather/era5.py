"""Downloading one piece of ERA5, and the queue of the Climate Data Store."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import cdsapi
import requests
from ecmwf.datastores import Client, Remote, processing

from aleator.core.errors import InputError
from aleator.core.files import atomic, write_text
from aleator.data.sets.weather.arco import from_arco
from aleator.data.sets.weather.reader import open_layers, select_times
from aleator.data.sets.weather.regrid import crop
from aleator.data.settings import Era5Settings

T = TypeVar("T")

_DATASET = "reanalysis-era5-single-levels"
_SITE = "https://cds.climate.copernicus.eu"
_OTHER_WAYS = "Without an account, set datasets.era5.source to arco, or list your own files."
# The client's own defaults wait for 16 hours when there is no network.
_IMPATIENT: dict[str, Any] = {"maximum_tries": 2, "retry_after": 2}
# In seconds: how long an outage may last, and how long the account's queue may stay full.
_OUTAGE, _FULL_QUEUE = 3600, 24 * 3600
_RESOLUTION = 0.25


class UnreachableError(InputError):
    """The store did not answer, which says nothing about the key."""


def fetch_piece(request: Mapping[str, Any], target: Path) -> None:
    """Write the piece only if it opens and holds the variable, the region and some of the times."""
    settings = Era5Settings.model_validate({key: value for key, value in request.items() if value})
    with atomic(target) as temporary:
        if settings.source == "arco":
            from_arco(settings, temporary)
        else:
            with connected() as client:
                ticket = target.parent.parent / "requests" / target.stem
                _from_cds(client, cds_request(settings), ticket, temporary)
        shown = f"The download for {settings.years and settings.years[0]}"
        try:
            with open_layers(temporary, settings.variable, requested=True) as layers:
                crop(layers[0].isel(time=slice(1)), settings.region, shown)
                if not any(len(select_times(layer, settings)) for layer in layers):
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


@contextmanager
def connected() -> Iterator[Client]:
    """A client with the user's key. What goes wrong with it comes out in plain words."""
    try:
        url, key, verify = cdsapi.api.get_url_key_verify(None, None, None)
    except Exception:  # the client raises nothing more specific
        raise InputError(
            f"ERA5 needs a key for the Climate Data Store. Get one at {_SITE}/how-to-api and put "
            f"it in ~/.cdsapirc, or in CDSAPI_KEY and CDSAPI_URL. {_OTHER_WAYS}"
        ) from None
    if ":" in key:
        raise InputError(f"The CDS key is of the retired kind. Get a new one at {_SITE}/profile.")
    try:
        yield Client(url, key, bool(verify), timeout=10, progress=False, **_IMPATIENT)
    except (
        OSError,
        ValueError,
        processing.DownloadError,
        processing.ProcessingFailedError,
    ) as error:
        # Not chained, and with the key blanked: a server or a library may echo it.
        kind = UnreachableError if _is_outage(error) else InputError
        raise kind(_explained(error, url).replace(key.strip() or "\0", "<key>")) from None


def _from_cds(client: Client, request: dict[str, Any], ticket: Path, target: Path) -> None:
    """`ticket` keeps the request's id, so that a restart does not lose its place in the queue."""
    if ticket.exists():
        try:
            return _collect(client.get_remote(ticket.read_text(encoding="utf-8")), ticket, target)
        except (requests.HTTPError, processing.ProcessingFailedError) as error:
            if _is_outage(error):
                raise
            print("The earlier request has expired or failed, so a new one is made.", flush=True)
    # Without any network, this fails at once. From here on the store is known to be there.
    client.get_process(_DATASET)
    pauses = _pauses(30, 600, _FULL_QUEUE)
    while True:
        try:
            job = _patiently(lambda: client.submit(_DATASET, request))
            write_text(ticket, job.request_id)
            return _collect(job, ticket, target)
        except (requests.HTTPError, processing.ProcessingFailedError) as error:
            if not _is_outage(error):
                ticket.unlink(missing_ok=True)
            if "temporarily limited" not in str(error) or (pause := next(pauses, None)) is None:
                raise
        print(f"Your account's queue is full. Asking again in {pause:.0f} s.", flush=True)
        time.sleep(pause)


def _collect(job: Remote, ticket: Path, target: Path) -> None:
    pauses = _pauses(1, 60, float("inf"))
    while not _patiently(lambda: job.results_ready):
        time.sleep(next(pauses))
    _patiently(lambda: _download(job, target))
    ticket.unlink()


def _download(job: Remote, target: Path) -> None:
    try:
        job.get_results().download(str(target))
    except (processing.DownloadError, FileNotFoundError) as error:
        if target.exists() and target.stat().st_size:
            raise
        # The client swallows the status of a download that is refused.
        raise requests.ConnectionError from error


def _patiently(action: Callable[[], T]) -> T:
    for pause in _pauses(5, 60, _OUTAGE):
        try:
            return action()
        except OSError as error:
            if not _is_outage(error):
                raise
        print(f"The store does not answer. Trying again in {pause:.0f} s.", flush=True)
        time.sleep(pause)
    return action()


def _pauses(first: float, longest: float, total: float) -> Iterator[float]:
    while total > 0:
        yield first
        total, first = total - first, min(1.5 * first, longest)


def _is_outage(error: Exception) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in (408, 429) or error.response.status_code >= 500
    kinds = (requests.ConnectionError, requests.Timeout)
    return isinstance(error, kinds) and not isinstance(error, requests.exceptions.SSLError)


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
    if _is_outage(error):
        return f"Could not reach {url}. Check the network and run again: no request is lost."
    return f"The Climate Data Store did not deliver: {text} Check datasets.era5 and run again."
