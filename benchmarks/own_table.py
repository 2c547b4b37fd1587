"""Time and peak memory of the commands on a user's table.

Targets on 2 cores: compare on 500 rows in 3 minutes, with a first ranking in a quarter of its time;
fit in 2 GB; predict in 1 GB, and in 6 times what pyarrow needs to read and write the file.
Usage: python benchmarks/own_table.py [compare | predict]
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
    process = subprocess.Popen(arguments, cwd=folder, stderr=subprocess.PIPE, text=True)
    for line in process.stderr or ():
        if line.startswith("Ranking"):
            print(f"After {time.perf_counter() - started:.0f} s: {line}", end="")
    _, code, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    print(f"{command}: exit {code}, {seconds:.0f} s, {usage.ru_maxrss // 1024} MB", flush=True)


def copy(path: Path) -> float:
    started = time.perf_counter()
    pyarrow.csv.write_csv(pyarrow.csv.read_csv(path), path.with_stem("copy"))
    return time.perf_counter() - started


if __name__ == "__main__":
    # Files are made in another process, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as pool:
        if "compare" not in sys.argv:
            for rows in (100_000, 1_000_000):
                pool.submit(write, Path(scratch, f"{rows}.csv"), rows, 50).result()
            measure(scratch, "fit 100000.csv --target y --model hvbll --out model")
            measure(scratch, "predict model 1000000.csv --out predictions.csv")
            print(f"pyarrow: {pool.submit(copy, Path(scratch, '1000000.csv')).result():.1f} s")
        if "predict" not in sys.argv:
            pool.submit(write, Path(scratch, "500.csv"), 500, 8).result()
            measure(scratch, "compare 500.csv --target y --out report --cores 2")
