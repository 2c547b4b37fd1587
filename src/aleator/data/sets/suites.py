"""Tables of a benchmark suite, from a folder or from OpenML, perhaps with fixed splits."""

import gzip
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.seeds import subsample
from aleator.data.settings import OpenmlSettings, SuiteSettings
from aleator.data.table import Table
from aleator.transforms.columns import encode, learn_columns

Splits = Iterable[tuple[Array, Array]]

# Not pandas' own list, in which the label "None" is missing too.
_MISSING = ["", "NA", "NaN", "nan", "?"]


def suite_table(files: Mapping[str, Path], settings: SuiteSettings) -> Table:
    """The target comes last. Every row is kept in its place, since fixed splits count on that."""
    path, *split_files = files.values()
    splits: Splits = ()
    try:
        if path.suffix == ".npz":
            with np.load(path) as file:
                frame = pd.DataFrame(file["X"]).add_prefix("x").assign(y=file["y"].ravel())
                if "test_idx" in file:
                    splits = list(zip(file["train_idx"], file["test_idx"], strict=True))
        elif path.suffix == ".parquet":
            frame = pd.read_parquet(path)
        else:
            frame = pd.read_csv(path, keep_default_na=False, na_values=_MISSING, low_memory=False)
    except (ValueError, KeyError, EOFError, BadZipFile, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path} is no table of a suite ({error}). Save it as CSV in UTF-8, or with the arrays "
            "X and y."
        ) from None
    if split_files:
        splits = _listed_splits(split_files[0], path.name.partition(".")[0])
    return _table(frame, frame.columns[-1], splits, settings.max_rows, str(path))


def openml_table(files: Mapping[str, Path], settings: OpenmlSettings) -> Table:
    (path,) = files.values()
    with ZipFile(path) as archive:
        about = json.loads(archive.read("about.json"))
        frame = pd.read_parquet(archive.open("table.parquet"))
        rows = pd.read_csv(archive.open("splits.csv"))
    splits = [
        (
            fold["rowid"][fold["type"] == "TRAIN"].to_numpy(),
            fold["rowid"][fold["type"] == "TEST"].to_numpy(),
        )
        for _, fold in rows.groupby(["repeat", "fold"])
    ]
    frame = frame.drop(columns=about["ignored"], errors="ignore")
    return _table(frame, about["target"], splits, settings.max_rows, f"OpenML task {settings.task}")


def _listed_splits(path: Path, name: str) -> Splits:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            listed = json.load(file)[name]
        return [(np.array(each["train"]), np.array(each["test"])) for each in listed]
    except (ValueError, KeyError, TypeError, EOFError, gzip.BadGzipFile):
        raise InputError(
            f'{path} has no splits of "{name}". It must be JSON of the form '
            f'{{"{name}": [{{"train": [0, 2], "test": [1]}}]}}.'
        ) from None


def _table(
    frame: pd.DataFrame, target: str, splits: Splits, max_rows: int | None, origin: str
) -> Table:
    y = pd.to_numeric(frame.pop(target), errors="coerce").to_numpy(float)
    if frame.columns.empty or not np.isfinite(y).all():
        raise InputError(
            f'{origin} needs inputs, and a number in every row of its target "{target}". Correct '
            "it, and separate its fields by commas."
        )
    columns = learn_columns(frame)
    names = tuple(name for column in columns for name in column.input_names())
    table, roles = Table(encode(columns, frame), y, names, str(target)), []
    for training, test in splits:
        both = np.concatenate([training, test])
        if both.dtype.kind not in "iu" or len(np.intersect1d(both, np.arange(len(y)))) < len(both):
            raise InputError(
                f"A split of {origin} repeats a row, or has one that is not from 0 to "
                f"{len(y) - 1}. Correct the splits."
            )
        roles.append(np.zeros(len(y), dtype=np.int8))
        roles[-1][training], roles[-1][test] = 1, 2
    kept = np.sort(subsample(len(y), max_rows, 0, "suite rows"))
    extras = {"roles": np.array(roles)[:, kept]} if roles else {}
    return replace(table, x=table.x[kept], y=y[kept], extras=extras)
