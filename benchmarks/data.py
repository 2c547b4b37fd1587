"""Time and memory of preparing the two engineering data sets at full size, through the workflow."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from netCDF4 import Dataset

from aleator.core.locations import ROOT


def made_up_request(path: Path) -> None:
    """The paper's 1,440 fields of 305 × 537 points, in one file: the worst case for memory."""
    hours = pd.date_range("2020-01-01", "2024-12-31T18", freq="6h")
    seconds = hours[hours.day.isin([1, 5, 10, 15, 20, 25])].as_unit("s").astype("int64")
    axes = {
        "valid_time": seconds,
        "latitude": np.linspace(83, 7, 305),
        "longitude": np.linspace(-169, -35, 537),
    }
    with Dataset(path, "w") as file:
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = np.asarray(values)
        file["valid_time"].units = "seconds since 1970-01-01"
        field, rng = file.createVariable("t2m", "f4", tuple(axes)), np.random.default_rng(0)
        for index in range(len(seconds)):
            field[index] = rng.normal(280, 10, (305, 537))


def run(folder: str, dataset: str, settings: dict[str, object]) -> None:
    study = {"name": dataset, "cases": [{"dataset": dataset, "sizes": 4000}], "models": "constant"}
    config = {"studies": [study | {"seeds": 1}], "datasets": {dataset: settings}}
    Path(folder, "run.yaml").write_text(yaml.safe_dump(config))
    workflow = ["--snakefile", ROOT / "workflow/Snakefile", "--configfile", "run.yaml"]
    started = time.perf_counter()
    command = [sys.executable, "-m", "snakemake", "cells", "--cores", "2", *workflow]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{dataset}: {time.perf_counter() - started:.0f} s, largest process so far {peak:.0f} MB")


with tempfile.TemporaryDirectory() as scratch:
    run(scratch, "laminate", {})  # target: 600 s
    made_up_request(Path(scratch, "era5.nc"))
    run(scratch, "era5", {"files": "era5.nc"})  # target: 1,000 MB
