"""The probability that several targets all pass their medians, against the product of each one's.

Target: over the tables, the joint probability has the lower Brier score on average.
Usage: python benchmarks/joint.py FOLDER

The folder's `index.csv` names each `file` and its `targets`, with semicolons between them.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from aleator import Regressor

FOLDS = 5


def brier_scores(x: pd.DataFrame, y: pd.DataFrame) -> dict[str, float]:
    fold, parts = np.random.default_rng(0).permutation(len(x)) % FOLDS, []
    for test in (fold == each for each in range(FOLDS)):
        # Halfway to the next lower value, so that rounded targets do not sit on their limit.
        lower = y[~test].where(y[~test] < y[~test].median()).max()
        limits = (y[~test].median() + lower.fillna(y.min() - 1)) / 2
        rows = test & y.notna().all(axis=1)
        joint = Regressor().fit(x[~test], y[~test]).predict_distribution(x[rows])
        together = joint.probability({name: (limit, None) for name, limit in limits.items()})
        apart = np.prod([joint.probability({n: (v, None)}) for n, v in limits.items()], axis=0)
        passed = (y[rows] >= limits).all(axis=1).to_numpy()
        parts.append((np.array([together, apart]) - passed) ** 2)
    return dict(zip(("joint", "product"), np.hstack(parts).mean(axis=1), strict=True))


if __name__ == "__main__":
    folder, records = Path(sys.argv[1]), {}
    for name, listed in pd.read_csv(folder / "index.csv", index_col="file")["targets"].items():
        if len(targets := listed.split(";")) > 1:
            table = pd.read_csv(folder / name)
            records[name] = brier_scores(table.drop(columns=targets), table[targets])
    frame = pd.DataFrame(records).T
    frame.loc["mean"] = frame.mean()
    print(frame.round(4).to_string())
