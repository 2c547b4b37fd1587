"""How fast a fitted `auto` answers, beside scikit-learn's random forest, on one thread.

Targets, with 600 training rows of concrete: intervals for 50,000 rows in 10 times what the forest
needs for means, and means in 5 times; one row with its interval in 3 ms; and a new process loads
the model and predicts a row, without torch, in 1.5 times what importing scikit-learn takes. The
compact model's intervals take no longer than the forest's means, and its file is under 500 kB.
"""

import argparse
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

from aleator import Regressor, load
from aleator.data.table import Table
from aleator.study.config.files import parse_config
from aleator.study.jobs.preparing import download, prepare
from aleator.study.planning.plan import Plan


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def process(code: str) -> float:
    return seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "--mirror", type=Path, action="append", default=[], help="a folder with the UCI files"
)
mirrors = parser.parse_args().mirror

with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
    config = parse_config({"studies": ["uci"], "results": Path(scratch), "mirrors": mirrors})
    (dataset,) = (each for each in Plan(config).datasets.values() if each.name == "concrete")
    download(dataset.files[0], config.mirrors)
    prepare(dataset)
    table, rng, path = Table.load(dataset.path), np.random.default_rng(0), f"{scratch}/model"
    known = rng.permutation(len(table.y))[:600]
    Regressor().fit(table.x[known], table.y[known]).save(path)
    model, forest = load(path), RandomForestRegressor().fit(table.x[known], table.y[known])
    new = rng.choice(table.x, 50_000) * rng.normal(1, 0.02, (50_000, table.x.shape[1]))
    print(model.explain())
    peer = seconds(lambda: forest.predict(new))
    for name, answer in (("Intervals", model.predict_interval), ("Means", model.predict)):
        own = seconds(lambda: answer(new))  # noqa: B023
        print(f"{name}: {own:.2f} s, {own / peer:.1f} times the forest's {peer:.2f} s")
    print(f"One row: {1e3 * seconds(lambda: model.predict_interval(new[:1]), 200):.1f} ms")
    start = f"import sys, aleator; aleator.load({path!r}).predict([{new[0].tolist()}])"
    own = process(f"{start}; assert 'torch' not in sys.modules")
    peer = process("import sklearn.ensemble, pandas")
    print(f"A new process: {own:.2f} s, {own / peer:.2f} times the imports' {peer:.2f} s")
    Path(f"{path}.private").unlink()
    compact, peer = load(path), seconds(lambda: forest.predict(new))
    own, size = seconds(lambda: compact.predict_interval(new)), Path(path).stat().st_size
    print(f"Compact: {own:.2f} s, {own / peer:.2f} times the forest's, in {size / 1e3:.0f} kB")
