"""Fetching one source from a mirror or its publisher, and checking it."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from aleator.core.errors import InputError
from aleator.core.files import atomic, sha256
from aleator.data.sources import Source

_RETRIES = 2
_TIMEOUT_SECONDS = 15


def fetch(name: str, source: Source, mirrors: Sequence[Path], target: Path) -> None:
    """Write the source's file, or its member, to `target`. On any fault nothing is written."""
    with tempfile.TemporaryDirectory() as scratch, atomic(target) as temporary:
        copy = source.in_mirror(mirrors)
        origin = str(copy or source.url)
        remedy = "Replace or remove that copy" if copy else "Try again later"
        temporary.write_bytes(
            source.content(copy or _download(name, source, Path(scratch)), origin)
        )
        found = sha256(temporary)
        if source.sha256 not in (None, found):
            raise InputError(
                f"{source.member or 'The file'} from {origin} has the checksum {found}, not "
                f"{source.sha256}. {remedy}, or, if the publisher changed the file and you trust "
                f"it, set sources.{name}.sha256 in the config."
            )


def fetch_tabpfn(target: Path) -> None:
    """Through its own library, which gives the weights only to those who accepted their licence."""
    os.environ["TABPFN_NO_BROWSER"] = "1"
    from tabpfn.model_loading import download_model, resolve_model_version

    with tempfile.TemporaryDirectory() as scratch, atomic(target) as temporary:
        file, version = Path(scratch, target.name), resolve_model_version(target)
        errors = download_model(file, version=version, which="regressor", model_name=target.name)
        if errors != "ok":
            raise InputError(
                "Could not download the weights of tabpfn. Accept their licence at "
                "https://ux.priorlabs.ai and set TABPFN_TOKEN, or save them as "
                f"{target.name} in a folder listed under mirrors. Its library says: {errors[0]}"
            )
        shutil.copyfile(file, temporary)


def _download(name: str, source: Source, folder: Path) -> Path:
    # Imported here, as a run from a mirror should not pay for them.
    import pooch
    import requests

    file, url = Path(source.file).name, source.url
    if source.key_variable:
        if not os.environ.get(source.key_variable):
            raise InputError(
                f"Downloading {name} needs a key in the variable {source.key_variable}. "
                f"Set it, or save the file as {source.file} in a folder listed under mirrors."
            )
        url = url.replace("{key}", os.environ[source.key_variable].strip())
    pooch.get_logger().setLevel("WARNING")
    fetcher = pooch.create(
        folder, "", registry={file: None}, urls={file: url}, retry_if_failed=_RETRIES
    )
    try:
        return Path(fetcher.fetch(file, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)))
    except requests.RequestException as error:
        response = error.response
        reason = type(error).__name__ if response is None else f"HTTP {response.status_code}"
        raise InputError(
            f"Could not download {name} from {source.url} in {_RETRIES + 1} tries ({reason}). "
            f"Check the network, or save the file as {source.file} in a folder that the "
            "config lists under mirrors."
        ) from None  # the cause would show the URL with its key
