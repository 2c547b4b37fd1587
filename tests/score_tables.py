"""Tables of scores with a known truth."""

from itertools import product

import numpy as np
import pandas as pd

FIXED = {"noise_site": "none", "noise_fraction": 0.0, "limit": 0.0, "test_set": "untouched"}


def scores(values, share=0.0, coverage=0.9):
    """`values` maps each label to an array of (data sets, variants, seeds)."""
    return pd.DataFrame(
        {"label": label, "dataset": f"d{d}", "omitted": str(v), "n_samples": 100, "seed": seed}
        | {
            "nll": value,
            "nll_no_copies": value,
            "mae": value,
            "coverage_90": coverage,
            "test_share": share,
            "status": "done",
        }
        | FIXED
        for label, array in values.items()
        for (d, v, seed), value in np.ndenumerate(array)
    )


def grid(truth, seeds, **axes):
    """Every combination of the axes on three data sets. Each score is the `truth` of its row,
    plus scatter whose mean over the seeds is zero. Errors are the exponentials of that.
    """
    axes = {"dataset": ["a", "b", "c"], **axes, "seed": range(seeds)}
    rows = pd.DataFrame(product(*axes.values()), columns=list(axes))
    fixed = FIXED | {"omitted": "", "n_samples": 100, "test_share": 0.05, "status": "done"}
    rows = rows.assign(**{name: value for name, value in fixed.items() if name not in axes})
    scatter = pd.Series(np.random.default_rng(0).normal(0, 0.05, len(rows)))
    value = truth(rows) + scatter - scatter.groupby(rows.index // seeds).transform("mean")
    errors = dict.fromkeys(["mse", "median_ae", "r2"], np.exp(value))
    return rows.assign(model=rows["label"], nll=value, validation_mae=truth(rows) * 1.0, **errors)
