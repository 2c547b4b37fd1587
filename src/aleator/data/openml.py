"""Fetching an OpenML task: its table, its target and its splits, as one ZIP file."""

import io
import json
import re
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import pandas as pd
import requests
from requests.adapters import HTTPAdapter, Retry

from aleator.core.errors import InputError
from aleator.core.files import atomic
from aleator.core.schema import listed

_TIMEOUT_SECONDS = 60


def fetch_task(server: str, task: int, target: Path) -> None:
    try:
        members = _members(server, task)
    except requests.RequestException as error:
        reason = (
            type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        )
        raise InputError(
            f"Could not fetch task {task} from {server} ({reason}). Check its id and the network."
        ) from None
    except (KeyError, ValueError) as error:
        raise InputError(
            f"OpenML task {task} is not a whole task with a target and splits ({error!r}). Run "
            "again, or take it out of openml_tasks."
        ) from None
    with atomic(target) as temporary, ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content)  # undated, so that its checksum is the data's


def _members(server: str, task: int) -> dict[str, bytes]:
    session, retry = (
        requests.Session(),
        Retry(3, backoff_factor=1, status_forcelist=(502, 503, 504)),
    )
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))

    def get(url: str) -> bytes:
        response = session.get(url, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        return response.content

    described = json.loads(get(f"{server}/json/task/{task}"))["task"]
    if "Regression" not in described["task_type"]:
        raise ValueError(described["task_type"])
    inputs = {each["name"]: each for each in described["input"]}
    source = inputs["source_data"]["data_set"]
    data = json.loads(get(f"{server}/json/data/{source['data_set_id']}"))["data_set_description"]
    ignored = [
        n for key in ("row_id_attribute", "ignore_attribute") for n in listed(data.get(key, []))
    ]
    table = get(data["parquet_url"])
    pd.read_parquet(io.BytesIO(table), columns=[source["target_feature"]])
    arff = get(inputs["estimation_procedure"]["estimation_procedure"]["data_splits_url"]).decode()
    head, body = re.split(r"(?im)^@data\s*$", arff)
    names = re.findall(r"(?im)^@attribute\s+(\w+)", head)
    splits = pd.read_csv(io.StringIO(body), names=names, comment="%", skipinitialspace=True)
    return {
        "about.json": json.dumps({"target": source["target_feature"], "ignored": ignored}).encode(),
        "table.parquet": table,
        "splits.csv": splits[["type", "rowid", "repeat", "fold"]].to_csv(index=False).encode(),
    }
