"""`auto` under wild targets, and its time and memory as rows grow.

Targets on 2 cores: CRPS rises by at most 10 %; 500 rows in 15 s and 10,000 in 180 s; and time and
memory grow no faster than the rows from 10,000 to 100,000.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from aleator import Regressor
from aleator.data.recipe import Recipe
from aleator.data.table import Table
from aleator.data.variants import make_variant
from aleator.study.config.files import parse_config
from aleator.study.jobs.preparing import download, prepare
from aleator.study.planning.plan import Plan


def wild_targets(scratch: str, mirrors: list[Path]) -> None:
    """5 % of the training targets are moved by 10 to 100 standard deviations."""
    config = parse_config({"studies": ["uci"], "results": Path(scratch), "mirrors": mirrors})
    for dataset in Plan(config).datasets.values():
        download(dataset.files[0], config.mirrors)
        prepare(dataset)
        crps = np.zeros(2)
        for seed in range(3):
            recipe = Recipe((), 500, 0, 0.2, seed)
            sets = make_variant(dataset.name, Table.load(dataset.path), recipe)
            x, y, test = sets["training"].x, sets["training"].y, sets["untouched"]
            rng, spoiled, count = np.random.default_rng(seed), y.copy(), len(y) // 20
            spoiled[:count] += rng.choice([-1, 1], count) * rng.uniform(10, 100, count) * y.std()
            model = Regressor(settings={"wild_values": "mistakes"}, random_state=seed)
            fits = (model.fit(x, target) for target in (y, spoiled))
            crps += [fit.predict_distribution(test.x).crps(test.y).mean() for fit in fits]
        print(f"{dataset.name}: CRPS changes by {crps[1] / crps[0] - 1:+.1%}", flush=True)


def growth() -> None:
    for rows in (500, 10_000, 100_000):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(rows, 8))
        y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.3 * np.abs(x[:, 3]) * rng.normal(size=rows)
        started = time.perf_counter()
        model = Regressor().fit(x, y)
        seconds, peak = (
            time.perf_counter() - started,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        )
        print(f"{rows:,} rows: {seconds:.0f} s, {peak // 1024} MB. {model.explain()}", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("only", nargs="?", choices=["wild", "growth"])
parser.add_argument(
    "--mirror", type=Path, action="append", default=[], help="a folder with the UCI files"
)
arguments = parser.parse_args()
if arguments.only != "growth":
    with tempfile.TemporaryDirectory() as folder:
        wild_targets(folder, arguments.mirror)
if arguments.only != "wild":
    growth()
