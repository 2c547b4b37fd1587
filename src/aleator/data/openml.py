"""Fetching an OpenML task: its table, its target and its splits, as one ZIP file."""

import io
import json
import re
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import pandas as pd
import requests
from scipy.io import arff

from aleator.core.errors import InputError
from aleator.core.files import atomic
from aleator.core.schema import listed
from aleator.data.patience import TRIES, is_temporary_status, patiently

_TIMEOUT_SECONDS = 60


def fetch_task(server: str, task: int, target: Path) -> None:
    try:
        members = _members(server, task)
    except requests.RequestException as error:
        response = error.response
        reason = type(error).__name__ if response is None else f"HTTP {response.status_code}"
        remedy = "Check its id."
        if _is_temporary(error):
            remedy = f"It was tried {TRIES} times. Check the network, or run again later."
        raise InputError(
            f"Could not fetch task {task} from {server} ({reason}). {remedy}"
        ) from None
    except (KeyError, ValueError, NotImplementedError, arff.ArffError) as error:
        raise InputError(
            f"OpenML task {task} is not a whole task with a target and splits ({error!r}). Run "
            "again, or take it out of openml_tasks."
        ) from None
    with atomic(target) as temporary, ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content)  # undated, so that its checksum is the data's


def _is_temporary(error: BaseException) -> bool:
    """OpenML answers 412 for all of its own errors, of which 107 says that its database is busy."""
    if not isinstance(error, requests.RequestException):
        return False
    if (response := error.response) is None:
        return True
    is_busy = response.status_code == 412 and re.search(r'code["> :]+107\b', response.text)
    return bool(is_busy) or is_temporary_status(response.status_code)


def _get(url: str) -> bytes:
    def once() -> bytes:
        response = requests.get(url, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        return response.content

    return patiently(once, _is_temporary)


def _as_parquet(data: dict[str, str]) -> bytes:
    """Some data sets have only an ARFF file."""
    try:
        return _get(data["parquet_url"])
    except (KeyError, requests.HTTPError) as error:
        if _is_temporary(error) or "url" not in data:
            raise
    frame = pd.DataFrame(arff.loadarff(io.StringIO(_get(data["url"]).decode()))[0])
    for name in frame.columns[frame.dtypes == "O"]:
        frame[name] = frame[name].str.decode("utf-8").replace("?", None).astype("category")
    return bytes(frame.to_parquet())


def _members(server: str, task: int) -> dict[str, bytes]:
    described = json.loads(_get(f"{server}/json/task/{task}"))["task"]
    if "Regression" not in described["task_type"]:
        raise ValueError(described["task_type"])
    inputs = {each["name"]: each for each in described["input"]}
    source = inputs["source_data"]["data_set"]
    data = json.loads(_get(f"{server}/json/data/{source['data_set_id']}"))["data_set_description"]
    ignored = [
        n for key in ("row_id_attribute", "ignore_attribute") for n in listed(data.get(key, []))
    ]
    table = _as_parquet(data)
    pd.read_parquet(io.BytesIO(table), columns=[source["target_feature"]])
    listing = _get(
        inputs["estimation_procedure"]["estimation_procedure"]["data_splits_url"]
    ).decode()
    head, body = re.split(r"(?im)^@data\s*$", listing)
    names = re.findall(r"(?im)^@attribute\s+(\w+)", head)
    splits = pd.read_csv(io.StringIO(body), names=names, comment="%", skipinitialspace=True)
    return {
        "about.json": json.dumps({"target": source["target_feature"], "ignored": ignored}).encode(),
        "table.parquet": table,
        "splits.csv": splits[["type", "rowid", "repeat", "fold"]].to_csv(index=False).encode(),
    }
