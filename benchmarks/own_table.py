"""Time and peak memory of the commands on a user's table.

Targets on 2 cores: compare on 500 rows in 3 minutes; fit and predict at these sizes in 2 GB.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow.csv


def write(path: Path, rows: int, inputs: int) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(inputs, rows)).round(4)
    y = np.sin(2 * x[0]) + x[1] * x[2] + (0.3 + 0.2 * np.abs(x[3])) * rng.normal(size=rows)
    columns = {f"x{i}": values for i, values in enumerate(x)} | {"y": y.round(4)}
    pyarrow.csv.write_csv(pyarrow.table(columns), path)


def measure(folder: str, command: str) -> None:
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "aleator", *command.split()]
    process = subprocess.Popen(arguments, cwd=folder, stderr=subprocess.DEVNULL)
    _, code, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    print(f"{command}: exit {code}, {seconds:.0f} s, {usage.ru_maxrss // 1024} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # In other processes, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            for rows, inputs in ((500, 8), (100_000, 50), (1_000_000, 50)):
                pool.submit(write, Path(scratch, f"{rows}.csv"), rows, inputs).result()
        measure(scratch, "fit 100000.csv --target y --model hvbll --out model")
        measure(scratch, "predict model 1000000.csv --out predictions.csv")
        measure(scratch, "compare 500.csv --target y --out report --cores 2")
