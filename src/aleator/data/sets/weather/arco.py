"""One piece of ERA5 from the keyless ARCO store."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import xarray as xr

from aleator.core.errors import InputError
from aleator.data.patience import is_temporary_status, patiently
from aleator.data.sets.weather.reader import find_layers, select_times
from aleator.data.sets.weather.regrid import crop
from aleator.data.settings import Era5Settings

# Unlike requests, the store's HTTP library ignores HTTPS_PROXY unless it is told to trust it.
_REMOTE = {"token": "anon", "session_kwargs": {"trust_env": True}}


def from_arco(settings: Era5Settings, target: Path) -> None:
    remote = settings.store.startswith("gs://")
    if not find_spec("zarr") or (remote and not find_spec("gcsfs")):
        raise InputError("The ARCO store needs more packages: pip install '.[arco]'.")
    options: dict[str, Any] = {"storage_options": _REMOTE} if remote else {}
    parts: list[xr.DataArray] = []

    def read_the_rest() -> None:
        with xr.open_zarr(settings.store, chunks=None, **options) as store:
            # Its time axis runs on beyond the data.
            period = slice(store.attrs.get("valid_time_start"), store.attrs.get("valid_time_stop"))
            (whole,) = find_layers([store], settings.variable, settings.store)
            field = select_times(whole.sel(time=period), settings)
            # One time after another, as each is a chunk that holds the whole globe.
            for index in range(len(parts), len(field)):
                parts.append(crop(field[[index]], settings.region, settings.store))

    try:
        patiently(read_the_rest, _is_temporary)
    except InputError:
        raise
    except Exception as error:  # the store's libraries share no class of errors
        raise InputError(
            f"Could not read {settings.store} ({error}). Check the network, and run again later."
        ) from error
    if not parts:
        raise InputError(f"{settings.store} has none of the times asked for. Check the years.")
    xr.concat(parts, "time").drop_encoding().to_netcdf(target, engine="netcdf4")


def _is_temporary(error: BaseException) -> bool:
    """gcsfs gives an HTTP status as `code`, and aiohttp as `status`."""
    status = getattr(error, "code", None) or getattr(error, "status", None)
    return is_temporary_status(status) or isinstance(error, ConnectionError | TimeoutError)
