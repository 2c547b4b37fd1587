"""How often the B-basis is on the safe side of the true 10 % quantile, over many simulated fits.

Targets: in at least 94 % of cases overall, and in no process below 95 % by more than chance
explains (a binomial test at 1 %). On linear Gaussian data it lies at most twice as far below that
quantile as the exact formula's bound does.
Usage: python benchmarks/tolerance.py [FITS] [MODEL]
"""

import sys
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from aleator import Regressor
from aleator.core.arrays import Array

SIZES, CONTENT, CONFIDENCE = (30, 30, 60, 60, 120, 300), 0.9, 0.95


class Process(NamedTuple):
    """mean + scale × noise, from inputs between 0 and 1. Batches hold a share of the variance."""

    inputs: int
    mean: Callable[[Array], Array]
    scale: Callable[[Array], Array | float]
    noise: stats.rv_continuous = stats.norm()
    between_batches: float = 0.0


def _life(x: Array) -> Array:
    return np.exp(6 - 2 * x[0] + 0.5 * x[1])


PROCESSES = {
    "linear": Process(2, lambda x: 100 + 30 * x[0] - 20 * x[1], lambda x: 5),
    "curved": Process(
        2, lambda x: 100 + 15 * np.sin(5 * x[0]) + 30 * (x[1] - 0.5) ** 2, lambda x: 4
    ),
    "noise that grows": Process(2, lambda x: 100 + 30 * x[0] + 10 * x[1], lambda x: 2 + 8 * x[0]),
    "skewed down": Process(
        2, lambda x: 100 - 25 * x[0] ** 2 + 10 * x[1], lambda x: 4, stats.gumbel_l()
    ),
    "skewed up": Process(2, lambda x: 0 * x[0], _life, stats.lognorm(0.5)),
    "batches": Process(2, lambda x: 100 + 30 * x[0] - 20 * x[1], lambda x: 5, between_batches=0.5),
}


def draw(process: Process, seed: int, rows: int) -> tuple[Array, Array, Array | None, Array, Array]:
    """Training inputs, targets and batches; new inputs, and the true quantile at each."""
    rng = np.random.default_rng(seed)
    x, new = rng.uniform(size=(rows, process.inputs)), rng.uniform(size=(50, process.inputs))
    noise, groups = process.noise.rvs(rows, random_state=rng), None
    if share := process.between_batches:
        groups = np.arange(rows) % max(5, rows // 20)
        noise = np.sqrt(1 - share) * noise + np.sqrt(share) * rng.normal(size=rows)[groups]
    truth = process.mean(new.T) + process.scale(new.T) * process.noise.ppf(1 - CONTENT)
    return x, process.mean(x.T) + process.scale(x.T) * noise, groups, new, truth


def exact_bound(x: Array, y: Array, new: Array) -> Array:
    """For a linear mean and Gaussian noise."""
    a, b = (np.column_stack([np.ones(len(each)), each]) for each in (x, new))
    slopes, (squares,), *_ = np.linalg.lstsq(a, y)
    root, free = np.sqrt((b @ np.linalg.inv(a.T @ a) * b).sum(axis=1)), len(a) - a.shape[1]
    factor = root * stats.nct.ppf(CONFIDENCE, free, stats.norm.ppf(CONTENT) / root)
    return b @ slopes - factor * np.sqrt(squares / free)


def trial(process: Process, model: str, seed: int, rows: int) -> dict[str, float]:
    x, y, groups, new, truth = draw(process, seed, rows)
    with warnings.catch_warnings(action="ignore"):
        bound = Regressor(model).fit(x, y, groups).tolerance_bound(new)
    margins = {"margin": np.mean(truth - bound), "exact": np.mean(truth - exact_bound(x, y, new))}
    return {"rows": rows, "safe": np.mean(bound < truth)} | margins


if __name__ == "__main__":
    fits, chosen = int([*sys.argv, 100][1]), [*sys.argv[2:], "auto"][0]
    for name, each in PROCESSES.items():
        frame = pd.DataFrame([trial(each, chosen, i, SIZES[i % len(SIZES)]) for i in range(fits)])
        safe, by_size = frame["safe"].mean(), frame.groupby("rows").mean()
        chance = stats.binom.cdf(round(safe * fits), fits, CONFIDENCE)
        print(
            f"{name}: safe in {safe:.1%} (p = {chance:.2g}); {by_size['safe'].round(3).to_dict()}"
        )
        if name == "linear":
            ratios = (by_size["margin"] / by_size["exact"]).round(2).to_dict()
            ratio = frame["margin"].mean() / frame["exact"].mean()
            print(f"  its margin is {ratio:.2f} times the exact formula's; {ratios}", flush=True)
