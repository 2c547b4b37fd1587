"""`suggest` and `explain` at their stated limits: under 1 GB, and under two minutes."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from aleator import Regressor

MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
rng = np.random.default_rng(0)


def table(rows: int, columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.uniform(size=(rows, columns)).round(4)).add_prefix("x")


def aleator(line: str, folder: Path) -> tuple[float, float]:
    """Seconds, and the peak of memory in MB."""
    started, command = time.perf_counter(), [sys.executable, "-m", "aleator", *line.split()]
    # Through a small process: a child of this one would count the memory that it was forked with.
    command = [sys.executable, "-c", MEASURE, *command]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - started, int(done.stdout.split()[-1]) / 1024


def fit(rows: int, columns: int, folder: Path, **settings: object) -> None:
    x = table(rows, columns)
    y = np.exp(2 * x["x0"] + np.sin(5 * x["x1"]) + 0.2 * rng.normal(size=rows))
    Regressor(settings=settings).fit(x, y.rename("y")).save(
        folder / "model.aleator", keep_rows=True
    )


with tempfile.TemporaryDirectory() as scratch:
    folder, met = Path(scratch), True
    fit(1000, 50, folder)
    table(200_000, 50).to_csv(folder / "new.csv", index=False)
    seconds, memory = aleator("suggest model.aleator new.csv --require y>=5 --out next.csv", folder)
    print(
        f"suggest, 200,000 candidates of 50 inputs: {memory:.0f} MB (under 1,000), {seconds:.0f} s"
    )
    met &= memory < 1000
    # The parts that are slowest to predict, at their full size but hardly trained.
    fit(
        5000,
        1999,
        folder,
        parts=["multiscale", "embedded"],
        weights="equal",
        skip_parts=False,
        epochs=2,
    )
    seconds, memory = aleator("explain model.aleator --out explained", folder)
    print(f"explain, 5,000 rows of 2,000 columns: {seconds:.0f} s (under 120), {memory:.0f} MB")
sys.exit(0 if met and seconds < 120 else "A target was missed.")
