"""Replaying a search for the best rows of a table: how many tests until one of the top 2 %.

Each replay starts from 20 random rows that are not among those, and tests five at a time.
Targets: `suggest` needs fewer tests than BoTorch's qLogNEI in geometric mean, and fewer than random
choice on every table. Install botorch for this benchmark; nothing else uses it.

Usage: python benchmarks/suggest.py TABLE ... [--minimize TABLE ...]
The last column is the target. Rows that repeat their inputs are averaged.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from aleator import Regressor
from aleator.core.arrays import Array

START, BATCH, TOP, MOST, REPLAYS, RANDOM_REPLAYS = 20, 5, 0.02, 60, 20, 2000
Picker = Callable[[Array, Array, Array], Array]


def by_suggest(x: Array, y: Array, candidates: Array) -> Array:
    return Regressor().fit(x, y).suggest(candidates, BATCH)


def by_qlognei(x: Array, y: Array, candidates: Array) -> Array:
    """BoTorch's default model, and its greedy choice of a batch from a finite set."""
    import torch
    from botorch.acquisition.logei import qLogNoisyExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf_discrete
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(len(y))
    both = np.vstack([x, candidates])
    unit = torch.tensor((both - both.min(axis=0)) / np.maximum(np.ptp(both, axis=0), 1e-12))
    tested, choices = unit[: len(x)], unit[len(x) :]
    gp = SingleTaskGP(tested, torch.tensor(y[:, None]))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(gp.likelihood, gp))
    picked, _ = optimize_acqf_discrete(qLogNoisyExpectedImprovement(gp, tested), BATCH, choices)
    return torch.cdist(picked, choices).argmin(dim=1).numpy()


def by_chance(x: Array, y: Array, candidates: Array) -> Array:
    return np.random.default_rng(abs(hash(y.sum()))).permutation(len(candidates))[:BATCH]


def replay(x: Array, y: Array, pick: Picker, seed: int) -> int:
    """A whole batch counts, wherever in it the hit is. A search that fails counts as MOST."""
    top = y >= np.quantile(y, 1 - TOP)
    known = np.random.default_rng(seed).permutation(np.flatnonzero(~top))[:START]
    while not top[known].any() and len(known) < START + MOST:
        rest = np.setdiff1d(np.arange(len(y)), known)
        known = np.append(known, rest[pick(x[known], y[known], x[rest])])
    return len(known) - START


def read_pool(path: Path, sign: int) -> tuple[Array, Array]:
    table = pd.read_csv(path)
    rows = table.groupby(list(table.columns[:-1]), as_index=False).mean().to_numpy(float)
    return rows[:, :-1], sign * rows[:, -1]


def mean_tests(x: Array, y: Array, pick: Picker) -> float:
    count = RANDOM_REPLAYS if pick is by_chance else REPLAYS
    with warnings.catch_warnings(action="ignore"):
        return float(np.mean([replay(x, y, pick, seed) for seed in range(count)]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("maximize", nargs="*", type=Path)
    parser.add_argument("--minimize", nargs="*", type=Path, default=[])
    given = parser.parse_args()
    pickers = {"suggest": by_suggest, "qLogNEI": by_qlognei, "random": by_chance}
    tests = {}
    for path in given.maximize + given.minimize:
        pool = read_pool(path, -1 if path in given.minimize else 1)
        tests[path.name] = {name: mean_tests(*pool, pick) for name, pick in pickers.items()}
    means = pd.DataFrame(tests).T
    means.loc["geometric mean"] = stats.gmean(means)
    print(means.round(1).to_string())
