"""Replaying a search for the best rows of a table: how many tests until one of the top 2 %.

Each replay starts from 20 random rows that are not among those, and tests five at a time.
Target: in the median, `suggest` needs at most half the tests that random choice does.
Usage: python benchmarks/suggest.py TABLE ...    (CSV files whose last column is to be maximised)
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

from aleator import Regressor
from aleator.core.arrays import Array

START, BATCH, TOP, MOST, REPLAYS = 20, 5, 0.02, 60, 10
Picker = Callable[[pd.DataFrame, Array, pd.DataFrame], Array]


def by_suggest(x: pd.DataFrame, y: Array, candidates: pd.DataFrame) -> Array:
    return Regressor().fit(x, y).suggest(candidates, BATCH)


def by_expected_improvement(x: pd.DataFrame, y: Array, candidates: pd.DataFrame) -> Array:
    """A Matérn GP, which is fitted again after every single test."""
    p = Regressor("gp_matern").fit(x, y).predict_distribution(candidates)
    spread = np.sqrt(p.epistemic_variance) + 1e-12
    z = (p.mean - y.max()) / spread
    return np.argsort(-spread * (z * stats.norm.cdf(z) + stats.norm.pdf(z)))[:1]


def replay(x: pd.DataFrame, y: Array, pick: Picker, seed: int) -> int:
    """A whole batch counts, wherever in it the hit is. A search that fails counts as MOST."""
    top = y >= np.quantile(y, 1 - TOP)
    known = np.random.default_rng(seed).permutation(np.flatnonzero(~top))[:START]
    while not top[known].any() and len(known) < START + MOST:
        rest = np.setdiff1d(np.arange(len(y)), known)
        known = np.append(known, rest[pick(x.iloc[known], y[known], x.iloc[rest])])
    return len(known) - START


def random_median(y: Array) -> float:
    top = int((y >= np.quantile(y, 1 - TOP)).sum())
    return 1 + float(stats.nhypergeom(len(y) - START, len(y) - START - top, 1).median())


if __name__ == "__main__":
    for path in sys.argv[1:]:
        inputs = pd.read_csv(path)
        target = inputs.pop(inputs.columns[-1]).to_numpy(float)
        own, peer = (
            np.median([replay(inputs, target, pick, seed) for seed in range(REPLAYS)])
            for pick in (by_suggest, by_expected_improvement)
        )
        tests = f"suggest {own:g}, GP {peer:g}, random {random_median(target):g}"
        print(f"{path.rpartition('/')[2]}: {tests}", flush=True)
