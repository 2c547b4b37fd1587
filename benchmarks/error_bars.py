"""Coverage, negative bounds and CRPS of `auto` on a folder of CSV tables whose target comes last.

Targets: at most 2 % of the lower bounds of a target that is never negative are below zero, and no
table's 90 % intervals cover less than 87 % by more than chance explains.
Usage: python benchmarks/error_bars.py FOLDER OUT.csv [SETTINGS_AS_JSON] [TABLE ...]
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from aleator import Predictive, Regressor
from aleator.core.arrays import Array
from aleator.evaluation.scores import covered

LEVELS = (np.arange(99) + 0.5) / 99


def splits(rows: int) -> Iterator[tuple[Array, Array]]:
    """600 rows against at most 1,500, or three folds of a smaller table."""
    order = np.random.default_rng(0).permutation(rows)
    if rows >= 1000:
        yield order[:600], order[600:2100]
        return
    for fold in range(3):
        yield np.delete(order, np.s_[fold::3]), order[fold::3]


def scores(p: Predictive, y: Array) -> dict[str, Array]:
    error = y[:, None] - p.quantiles(LEVELS)
    crps = 2 * np.maximum(LEVELS * error, (LEVELS - 1) * error).mean(axis=1)
    return {"crps": crps, "coverage": covered(p, y, np.array([0.9]))[:, 0]}


def measure(path: Path, settings: dict[str, Any]) -> dict[str, Any]:
    frame = pd.read_csv(path)
    y, parts, seconds = frame.pop(frame.columns[-1]).to_numpy(float), [], []
    for training, test in splits(len(y)):
        started = time.perf_counter()
        model = Regressor(settings=settings).fit(frame.iloc[training], y[training])
        seconds.append(time.perf_counter() - started)
        p = model.predict_distribution(frame.iloc[test])
        rows = scores(p, y[test]) | {
            "negative": (p.quantile(0.05) < 0) & (y.min() >= 0),
            "r2": 1 - (y[test] - p.mean) ** 2 / y.var(),
        }
        parts.append(pd.DataFrame(rows))
    rows = pd.concat(parts)
    short = binom.cdf(rows["coverage"].sum(), len(rows), 0.87) < 0.025
    about = {"too_narrow": short, "seconds": np.mean(seconds), "explanation": model.explain()}
    return {"table": path.name.partition(".")[0]} | rows.mean().to_dict() | about


if __name__ == "__main__":
    folder, out, *more = sys.argv[1:]
    records = []
    for file in sorted(Path(folder).glob("*.csv.gz")):
        if not more[1:] or file.name.partition(".")[0] in more[1:]:
            records.append(measure(file, json.loads(more[0]) if more else {}))
            pd.DataFrame(records).to_csv(out, index=False, float_format="%.5g")
    print(pd.DataFrame(records).drop(columns="explanation").round(3).to_string(index=False))
