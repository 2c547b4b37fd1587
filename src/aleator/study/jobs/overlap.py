"""How much the seeds of a case have in common, which decides how little more seeds can show."""

from collections import Counter

import numpy as np
import pandas as pd

_SPLIT = ["dataset", "omitted", "n_samples"]
# The share of noisy scores' variance that clean ones have is known only roughly, so it is doubled.
_CAUTION = 2


def overlaps(done: pd.DataFrame) -> pd.Series:
    """The correlation to expect between two seeds' scores. `test_rows` has each cell's positions.

    It starts from the share of the table that is tested (Nadeau and Bengio 2003).
    """
    overlap = done["test_share"].astype(float)
    for _, rows in done.groupby(_SPLIT):
        tested = [frozenset(each.tolist()) for each in rows.drop_duplicates("seed")["test_rows"]]
        if len(set(tested)) < len(tested):  # a split is repeated
            counts = np.array(list(Counter(row for each in tested for row in each).values()))
            shared = counts @ (counts - 1) / (counts.sum() * (len(tested) - 1))
            overlap[rows.index] = np.maximum(overlap[rows.index], shared)
    return _under_noise(done, overlap)


def _under_noise(done: pd.DataFrame, overlap: pd.Series) -> pd.Series:
    """Added noise is drawn anew for each seed, so the variance that it causes is not shared."""
    fit = [*_SPLIT, "noise_site", "noise_fraction", "limit", "test_set"]
    logs = np.log(done["mse"].astype(float)).fillna(done["nll"].astype(float))
    variance = logs.groupby([done[name] for name in (*fit, "label")]).transform("var")
    is_clean = done["noise_site"] == "none"
    # The label that varies most without noise, against the one that varies least with it.
    clean = variance.where(is_clean).groupby([done[name] for name in _SPLIT]).transform("max")
    noisy = variance.groupby([done[name] for name in fit]).transform("min")
    share = (_CAUTION * clean / noisy).clip(upper=1).fillna(1).where(~is_clean & (overlap < 1), 1)
    return overlap * share / (1 - overlap + overlap * share)
