"""Tables with about as many inputs as rows, against the simple models that suit them.

The rivals are partial least squares and ridge, each tuned by cross-validation. Their intervals are
conformal: the quantiles of their errors on rows that they left out.
Targets: 90 % intervals cover at least 85 %, and the CRPS is at most 1.05 times the better rival's.
Usage: python benchmarks/wide.py TABLE ...    (CSV files whose last column is the target)
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aleator import Regressor
from aleator.core.arrays import Array
from aleator.evaluation.scores import covered

SIZES, SEEDS, TEST_ROWS = (35, 60, 120), range(5), 500
LEVELS = (np.arange(99) + 0.5) / 99


def crps(quantiles: Array, y: Array) -> float:
    errors = y[:, None] - quantiles
    return float(2 * np.maximum(LEVELS * errors, (LEVELS - 1) * errors).mean())


def conformal(choices: Iterable[object], x: Array, y: Array, new: Array) -> Array:
    """The quantiles of the choice with the least squared error out of fold."""
    models = [make_pipeline(SimpleImputer(), StandardScaler(), each) for each in choices]
    errors = [y - cross_val_predict(m, x, y, cv=KFold(10)).ravel() for m in models]
    best = int(np.square(errors).mean(axis=1).argmin())
    return models[best].fit(x, y).predict(new).reshape(-1, 1) + np.quantile(errors[best], LEVELS)


def trial(table: Array, rows: int, seed: int) -> dict[str, float]:
    shuffled = np.random.default_rng(seed).permutation(table)
    (x, y), (new, truth) = (
        (p[:, :-1], p[:, -1]) for p in np.split(shuffled[: rows + TEST_ROWS], [rows])
    )
    predicted = Regressor().fit(x, y).predict_distribution(new)
    rivals = {
        "least squares": [PLSRegression(count) for count in range(1, 21)],
        "ridge": [Ridge(penalty) for penalty in np.geomspace(1e-6, 1e4, 21)],
    }
    return {
        "auto": crps(predicted.quantiles(LEVELS), truth),
        "coverage": covered(predicted, truth, np.array([0.9])).mean(),
    } | {name: crps(conformal(each, x, y, new), truth) for name, each in rivals.items()}


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        table = pd.read_csv(path).to_numpy(float)
        for rows in SIZES:
            mean = pd.DataFrame([trial(table, rows, seed) for seed in SEEDS]).mean()
            ratio = mean["auto"] / mean[["least squares", "ridge"]].min()
            print(
                f"{path.name}, {rows} rows: CRPS {ratio:.3f}, coverage {mean['coverage']:.1%}",
                flush=True,
            )
