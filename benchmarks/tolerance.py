"""How often design values are safe and intervals hold, over many fits to known processes.

Targets: the B-basis is safe in 94 % of fits overall and 88 % for each process. From 100 rows on,
the A-basis is safe in 92 % overall and 80 % for each. 90 % intervals cover 87 to 95 % for each. On
normal data the B-basis lies at most 1.4 times as far below the true quantile as the exact formula's
for one condition, and twice as far for a linear model.
Usage: python benchmarks/tolerance.py [FITS] [MODEL]
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from aleator import Regressor
from aleator.core.arrays import Array

SIZES, CONFIDENCE, NEW_ROWS, DRAWS = (30, 30, 60, 100, 120, 300), 0.95, 50, 20_000
Curve = Callable[[Array], Array | float]


class Process(NamedTuple):
    """mean + scale × noise + the effect of a batch, from two inputs between 0 and 1.

    With `levels`, the second input is a label with the values 0, 1 and so on. `stop` is where tests
    are stopped.
    """

    mean: Curve
    scale: Curve
    noise: Callable[[np.random.Generator, int], Array] = lambda rng, n: rng.normal(size=n)
    between_batches: Curve | None = None
    batches: Callable[[int], int] = lambda rows: max(5, rows // 20)
    levels: int = 0
    is_logarithmic: bool = False
    stop: float = np.inf

    def values(self, x: Array, noise: Array, batch: Array) -> Array:
        y = self.mean(x) + self.scale(x) * noise
        y = y + (self.between_batches(x) * batch if self.between_batches else 0)
        return np.exp(y) if self.is_logarithmic else y


def _plane(x: Array) -> Array:
    return 100 + 30 * x[0] - 20 * x[1]


def _with_defects(rng: np.random.Generator, count: int) -> Array:
    return rng.normal(size=count) - (rng.random(count) < 0.05) * rng.uniform(4, 15, count)


PROCESSES = {
    "one condition": Process(lambda x: 100 + 0 * x[0], lambda x: 5),
    "linear": Process(_plane, lambda x: 5),
    "curved": Process(lambda x: 100 + 15 * np.sin(5 * x[0]) + 30 * (x[1] - 0.5) ** 2, lambda x: 4),
    "noise that grows": Process(lambda x: 100 + 30 * x[0] + 10 * x[1], lambda x: 2 + 8 * x[0]),
    "skewed down": Process(
        lambda x: 100 - 25 * x[0] ** 2 + 10 * x[1], lambda x: 4, lambda rng, n: -rng.gumbel(size=n)
    ),
    "skewed up": Process(lambda x: 6 - 2 * x[0] + 0.5 * x[1], lambda x: 0.5, is_logarithmic=True),
    "batches": Process(_plane, lambda x: 3.5, between_batches=lambda x: 3.5),
    "Weibull": Process(
        lambda x: 0 * x[0], lambda x: 500 + 200 * x[0], lambda r, n: r.weibull(12, n)
    ),
    "defects": Process(_plane, lambda x: 4, _with_defects),
    "one noisy label": Process(
        lambda x: 100 + 20 * x[0] + 3 * x[1], lambda x: np.where(x[1] == 0, 7, 2), levels=4
    ),
    "three batches": Process(_plane, lambda x: 4, between_batches=lambda x: 4, batches=lambda n: 3),
    "batches that differ by condition": Process(
        lambda x: 100 + 10 * x[0] - 15 * x[1],
        lambda x: 3,
        between_batches=lambda x: np.where(x[1] == 0, 7, 1),
        levels=2,
    ),
    "censored lives with growing scatter": Process(
        lambda x: 16.5 - 5 * x[0] + 0.5 * x[1],
        lambda x: 0.9 - 0.6 * x[0],
        is_logarithmic=True,
        stop=5e6,
    ),
}


class Trial(NamedTuple):
    """The arguments of one fit, new inputs, and sorted draws of the true target at each."""

    arguments: dict[str, Any]
    new: pd.DataFrame
    truth: Array


def draw(name: str, seed: int, rows: int) -> Trial:
    process, rng = PROCESSES[name], np.random.default_rng(seed)
    x, new = rng.uniform(size=(2, rows)), rng.uniform(size=(2, NEW_ROWS))
    groups = np.arange(rows) % process.batches(rows)
    if process.levels:
        x[1] = np.arange(rows) // process.batches(rows) % process.levels
        new[1] = np.arange(NEW_ROWS) % process.levels
    if name == "one condition":
        x[:], new[:] = 1, 1
    y = process.values(x, process.noise(rng, rows), rng.normal(size=rows)[groups])
    truth = process.values(new[..., None], process.noise(rng, DRAWS), rng.normal(size=DRAWS))

    def frame(inputs: Array) -> pd.DataFrame:
        second = [f"level {value:g}" for value in inputs[1]] if process.levels else inputs[1]
        return pd.DataFrame({"a": inputs[0], "b": second})

    arguments = {
        "X": frame(x),
        "y": np.minimum(y, process.stop),
        "censored": 1 * (y > process.stop),
    }
    arguments["groups"] = groups if process.between_batches else None
    return Trial(arguments, frame(new), np.sort(truth, axis=1))


def exact_bound(x: Array, y: Array, new: Array) -> Array:
    """The B-basis for a linear mean and Gaussian noise."""
    varies = np.ptp(x, axis=0) > 0
    a, b = (np.column_stack([np.ones(len(each)), each[:, varies]]) for each in (x, new))
    slopes, (squares,), *_ = np.linalg.lstsq(a, y)
    root, free = np.sqrt((b @ np.linalg.inv(a.T @ a) * b).sum(axis=1)), len(a) - a.shape[1]
    factor = root * stats.nct.ppf(CONFIDENCE, free, stats.norm.ppf(0.9) / root)
    return b @ slopes - factor * np.sqrt(squares / free)


def judge(name: str, model: Regressor, trial: Trial) -> dict[str, float]:
    """Shares of the new rows, and for normal data the margins below the true quantile."""
    x, y, (hundredth, tenth) = (
        trial.arguments["X"],
        trial.arguments["y"],
        np.quantile(trial.truth, [0.01, 0.1], axis=1),
    )
    with warnings.catch_warnings(action="ignore"):
        b, a = (model.tolerance_bound(trial.new, content) for content in (0.9, 0.99))
        lower, upper = model.predict_interval(trial.new)
    found = {"rows": len(y), "b_safe": np.mean(b < tenth)}
    found["a_safe"] = np.mean(a < hundredth) if len(y) >= 100 else np.nan
    found["coverage"] = np.mean((lower[:, None] < trial.truth) & (trial.truth < upper[:, None]))
    if name in ("one condition", "linear"):
        exact = exact_bound(x.to_numpy(), y, trial.new.to_numpy())
        found |= {"margin": np.mean(tenth - b), "exact": np.mean(tenth - exact)}
    return found


def run(name: str, model: str, seed: int, rows: int) -> dict[str, float]:
    trial = draw(name, seed, rows)
    return judge(name, Regressor(model).fit(**trial.arguments), trial)


def summary(frame: pd.DataFrame) -> pd.DataFrame:
    means = frame.drop(columns="rows").groupby("process", sort=False).mean()
    means["margin_over_exact"] = means.pop("margin") / means.pop("exact")
    means.loc["all"] = means[["b_safe", "a_safe", "coverage"]].mean()
    return means.round(3)


if __name__ == "__main__":
    fits, chosen = int([*sys.argv, 100][1]), [*sys.argv[2:], "auto"][0]
    records = [
        {"process": name} | run(name, chosen, seed, SIZES[seed % len(SIZES)])
        for name in PROCESSES
        for seed in range(fits)
    ]
    print(summary(pd.DataFrame(records)).to_string())
